// What a call and a plan's step both need before they can be judged.
import { isWrite, type Preview } from "../../core/action.js";
import { callerToolKey, completePrincipal } from "../../core/principal.js";
import type { Draft, Proposing } from "../../core/steps/propose.js";
import { type AnyTool, checkTool } from "../../tools/define.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { CountersignError } from "../../util/errors.js";
import { sentence } from "../../util/text.js";
import { contractOf } from "../approve/contract.js";
import type { Context } from "../context.js";
import { contextOf, isObstacle, type Obstacle, previewOf } from "../execute/tool-calls.js";
import type { Subject } from "../ledger/transaction.js";
import { applyPolicy } from "../tools.js";
import type { Proposal } from "../types.js";
import type { Admitted } from "./admit.js";
import { readablePaths } from "./readable.js";

/** During this call, the caller's tool may also settle that caller's earlier actions. */
export function useCallerTool(context: Context, { session, principal }: Proposal, tool: AnyTool): GatedTool {
  checkTool(tool);
  const { name } = tool;
  const { id, tenant } = completePrincipal(principal);
  if (context.tools.findAt("session", name, { session, tenant }))
    throw new CountersignError("invalid_tool", `Two tools in one scope are named "${name}".`);
  context.tools.noteNames([name]);
  const key = callerToolKey({ tenant, session, principal: { id }, tool: name, scope: "session" });
  context.resolvers = [({ state }) => (callerToolKey(state) === key ? tool : undefined), ...context.resolvers];
  return applyPolicy(context, tool);
}

/** What the judging of a call needs, and no round changes. */
export function termsOf(
  { policy, leaseMs, spotChecks }: Context,
  proposal: Proposal,
  admitted: Admitted,
): Omit<Proposing, "earlier" | "preview" | "swept"> {
  const { draft, candidate, tool, value, reader } = admitted;
  const dryRun = proposal.dryRun ?? (policy.dryRun && isWrite(draft.state.tier));
  return {
    draft,
    candidate,
    rulebook: policy,
    leaseMs,
    timeoutMs: tool.settings.timeoutMs,
    dryRun,
    asks: reasonsToAsk(admitted, proposal),
    holdIfAllowed: proposal.holdIfAllowed?.toWellFormed(),
    caution: tool.definition.caution?.(value),
    minConfidence: tool.settings.minConfidence,
    spotCheck: spotChecks && !dryRun ? tool.settings.spotCheck : undefined,
    contract: () => contractOf(reader, tool),
  };
}

export function previewFor(context: Context, { draft, tool, value }: Admitted): Promise<Preview | null | Obstacle> {
  const caller = { ...draft, ...draft.state };
  return previewOf(tool, { state: caller, content: draft.content }, value, {
    readable: (paths) => readablePaths(context, { ...caller, context: draft.content.context }, paths),
  });
}

/** Lays the tool's context over the draft's. Gives the reason if that failed. */
export async function addContext({ draft, tool, value }: Admitted): Promise<Obstacle | undefined> {
  const found = await contextOf(tool, { state: { ...draft, ...draft.state }, content: draft.content }, value);
  if (isObstacle(found)) return found;
  Object.assign(draft.content, found);
  return undefined;
}

export function reasonOfHold(hold: Proposal["hold"]): string | undefined {
  return hold === true ? "The caller asked for a person." : hold || undefined;
}

function reasonsToAsk({ tool, value }: Admitted, { hold }: Proposal): string[] {
  const reasons = [tool.definition.hold?.(value), reasonOfHold(hold)];
  return reasons.filter((reason) => reason).map((reason = "") => sentence(reason.toWellFormed()));
}

export function subjectOfDraft({ tenant, session, state: { tool, principal } }: Draft): Subject {
  return { tenant, session, tool, principal };
}
