import { type ActionContent, type Identity, isWrite, type Principal, type Repeat } from "../../core/action.js";
import { callDigest, identityKeys, identityOf } from "../../core/identity.js";
import { completePrincipal } from "../../core/principal.js";
import type { Candidate } from "../../core/related.js";
import { createMasker, withCarriedSecrets } from "../../core/sensitive.js";
import type { Draft, Refusal } from "../../core/steps/propose.js";
import { describeMisspelling } from "../../policy/tool-names.js";
import {
  applySchema,
  type BadArguments,
  decodeArguments,
  describeProblems,
  type Reader,
} from "../../tools/arguments/read.js";
import { callerContext } from "../../tools/context.js";
import { isExternal } from "../../tools/define.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { resolveSettings } from "../../tools/settings.js";
import { sha256 } from "../../util/digest.js";
import { environmentHider } from "../../util/environment.js";
import { newActionId, randomHex } from "../../util/ids.js";
import { formatPath } from "../../util/json.js";
import { clip, didYouMean } from "../../util/text.js";
import type { Context } from "../context.js";
import { isObstacle, keyOf, type Obstacle } from "../execute/tool-calls.js";
import { isOffered } from "../tools.js";
import type { Proposal } from "../types.js";

/** A proposal that is past the allowlist and the schema. */
export interface Admitted {
  draft: Draft;
  candidate: Candidate;
  tool: GatedTool;
  reader: Reader;
  /** What the tool receives. */
  value: unknown;
  refusal?: undefined;
}

export interface Refused {
  draft: Draft;
  refusal: Refusal;
  /** For a write whose arguments are JSON: what finds the same call, if it was taken before. */
  candidate?: Candidate;
}

/** Everything that can be decided about a proposal without the ledger. `ownTool` came with the call. */
export async function admit(context: Context, proposal: Proposal, ownTool?: GatedTool): Promise<Admitted | Refused> {
  const principal = completePrincipal(proposal.principal);
  const { tenant } = principal;
  const { requestKey } = proposal;
  const tool = ownTool ?? context.tools.find(proposal.tool, { tenant, session: proposal.session });
  const draft = draftOf(context, proposal, principal, tool);
  // No tool that is added for a tenant or the whole gate may run it in place of the caller's own.
  if (ownTool) draft.state.scope = "session";

  const isCallable = tool && proposal.only?.has(tool.name) !== false;
  const reader = isCallable ? readerFor(context, tool, tenant) : unknownTool(context, draft, proposal.only);
  const decoded = decodeArguments(
    proposal.args,
    isObstacle(reader) ? { coerce: true, bounds: context.policy.bounds } : reader,
  );
  const refuse = (refusal: Refusal): Refused => {
    if (decoded.problems || !isWrite(draft.state.tier)) return { draft, refusal };
    const identity = identityOf({ tenant, tool: draft.state.tool, args: decoded.args }, { requestKey });
    return {
      draft,
      refusal,
      candidate: candidateOf(draft, proposal, identity, identity.call, tool?.settings.repeat ?? "block"),
    };
  };
  if (!tool || isObstacle(reader)) {
    // A misspelt name may stand for a tool that has secrets.
    if (!tool && context.tools.visibleIn(draft).some(({ settings }) => settings.sensitive))
      draft.content.reason = undefined;
    else keepAsGiven(draft, proposal.args, decoded);
    return refuse({ status: "denied", ...(reader as Obstacle) });
  }

  const read = decoded.problems ? decoded : await applySchema(decoded, reader);
  if (read.problems) {
    keepAsGiven(draft, proposal.args, read);
    return refuse(refusalOf(read, draft.state.sensitive));
  }
  const { args, input, exact, repairs, value } = read;
  Object.assign(draft.content, { args, input: input ?? undefined, repairs: repairs.length > 0 ? repairs : undefined });
  draft.state.sensitive = withCarriedSecrets(draft.state.sensitive, read);
  if (draft.state.confidence === undefined && (proposal.confidence ?? undefined) !== undefined) {
    const detail = "confidence: must be a number from 0 to 1.";
    return refuse({ status: "invalid", code: "invalid_arguments", detail });
  }
  draft.state.confidence ??= asConfidence(args.confidence);

  const key = keyOf(tool, value, args);
  if (isObstacle(key)) return refuse({ status: "denied", ...key });
  const compared = exact ? { args: exact, input: input ?? args } : { args, input };
  const identity = identityOf({ tenant, tool: tool.name, ...compared }, { key, requestKey });
  if (repairs.length > 0 && decoded.args) draft.state.sent = callDigest(tool.name, decoded.args);
  const sent = isWrite(draft.state.tier) ? (draft.state.sent ?? identity.given ?? identity.call) : undefined;
  return { draft, candidate: candidateOf(draft, proposal, identity, sent, tool.settings.repeat), tool, reader, value };
}

function candidateOf(
  draft: Draft,
  { resumed }: Proposal,
  identity: Identity,
  sent: string | undefined,
  repeat: Repeat,
): Candidate {
  const { id, tenant, session, state } = draft;
  const keys = identityKeys({ tenant, session, identity }, { sent, callId: state.callId });
  // A read takes its call id from any earlier action, but is made afresh unless it is known to be resumed.
  return {
    id,
    identity,
    keys,
    sent,
    repeat,
    proposer: state.principal.id,
    resumed,
    callId: isWrite(state.tier) || resumed ? state.callId : undefined,
  };
}

/** How the tool's arguments are read, if it may be called at all. */
export function readerFor({ policy, tools }: Context, tool: GatedTool, tenant: string): Reader | Obstacle {
  if (!policy.allows(tool.name)) return { code: "not_allowed", detail: "It is not on the allowlist." };
  if (!isOffered({ policy }, tool))
    return { code: "read_only", detail: "The gate is read-only, and this tool writes." };
  const misspelt = policy.lookalikesOf(tool.name).find(({ pattern }) => !tools.knows(pattern));
  if (misspelt) {
    const { path, pattern } = misspelt;
    return {
      code: "tool_disabled",
      detail: `In the policy, at ${formatPath(path)}, ${describeMisspelling(pattern, tool.name)}`,
    };
  }
  const reader = tool.readerFor(tenant);
  return "fault" in reader ? { code: "tool_disabled", detail: reader.fault } : reader;
}

/** Why arguments were not taken, with secrets masked. */
export function refusalOf({ problems, args, forbidden }: BadArguments, sensitive: string[] | undefined): Refusal {
  const detail = createMasker(sensitive, [args]).quoted(environmentHider().hide(describeProblems(problems)));
  return forbidden
    ? { status: "denied", code: "path", detail }
    : { status: "invalid", code: "invalid_arguments", detail };
}

function unknownTool({ policy, tools }: Context, draft: Draft, only: Proposal["only"]): Obstacle {
  const offered = tools
    .visibleIn(draft)
    .filter((tool) => isOffered({ policy }, tool) && only?.has(tool.name) !== false)
    .map(({ name }) => name);
  return { code: "unknown_tool", detail: `There is no such tool.${didYouMean(draft.state.tool, offered)}` };
}

function draftOf(
  { policy, ledger, tools }: Context,
  proposal: Proposal,
  principal: Principal,
  tool?: GatedTool,
): Draft {
  const { session, callId, confidence, reason } = proposal;
  const name = tool?.name ?? clip(proposal.tool, 128);
  const settings = tool?.settings ?? resolveSettings({}, policy.settingsFor(name));
  const scope = { tenant: principal.tenant, session };
  // A sub-agent's task is free text, from which it is to fill in other tools' arguments.
  const mayQuoteSecrets =
    tool?.definition.subAgent && tools.visibleIn(scope).some((each) => each.settings.sensitive?.length);
  const content: ActionContent = { salt: randomHex(), args: {}, reason: reason ? clip(reason, 4000) : undefined };
  if (proposal.context !== undefined) content.context = callerContext(proposal.context, policy.bounds, "propose");
  return {
    id: newActionId(ledger.store.now()),
    tenant: principal.tenant,
    session,
    state: {
      gate: policy.name,
      policy: policy.digest,
      policyVersion: policy.version,
      principal,
      onBehalfOf: proposal.onBehalfOf,
      tool: name,
      scope: tools.levelOf(name, scope),
      tier: settings.tier,
      external: (tool && isExternal(tool.definition)) || undefined,
      after: proposal.after && [...proposal.after],
      untrusted: settings.untrusted,
      ownHold: proposal.hold ? "always" : undefined,
      forReal: proposal.dryRun === false || undefined,
      sensitive: mayQuoteSecrets ? ["task"] : settings.sensitive,
      callId: callId ? boundedCallId(callId) : undefined,
      remote: (proposal.isConnected && isWrite(settings.tier)) || undefined,
      confidence: asConfidence(confidence),
    },
    content,
  };
}

function asConfidence(given: unknown): number | undefined {
  return typeof given === "number" && given >= 0 && given <= 1 ? given : undefined;
}

// Some providers pack a long signature into the id. Cutting it must not make two ids one.
function boundedCallId(callId: string): string {
  return callId.length <= 256 ? callId.toWellFormed() : `${clip(callId, 200)}${sha256(callId).slice(0, 32)}`;
}

// A secret under a misspelt key would escape its mask, so a tool that has secrets keeps nothing of a refused call.
function keepAsGiven({ state, content }: Draft, raw: unknown, { args }: Pick<BadArguments, "args">): void {
  if (state.sensitive) content.reason = undefined;
  else if (args) content.args = args;
  else if (typeof raw === "string") content.rawArgs = clip(raw, 2000);
}
