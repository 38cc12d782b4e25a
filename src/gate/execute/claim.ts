import { type ActionRecord, isWrite } from "../../core/action.js";
import { keysToSearch } from "../../core/identity.js";
import { needsNoVote } from "../../core/order.js";
import type { Step } from "../../core/step.js";
import {
  ALTERED,
  type Claimed,
  claimApproved,
  type Examination,
  hasNewArguments,
  unclaimed,
} from "../../core/steps/claim.js";
import { type RetryReason, restart } from "../../core/steps/restart.js";
import { rereadArguments } from "../../tools/arguments/read.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { sameJson } from "../../util/digest.js";
import { heldSchema } from "../approve/contract.js";
import { revise } from "../approve/revise.js";
import type { Context } from "../context.js";
import { readerFor, refusalOf } from "../propose/admit.js";
import { readEarlier, readPlanSteps } from "../query/earlier.js";
import { authenticity } from "../query/history.js";
import { execute, type Run } from "./execute.js";
import { isObstacle } from "./tool-calls.js";

/** Claims a stored action for this gate, and runs it. `ran` is false if it was refused or claimed elsewhere. */
export async function claimAndRun(
  context: Context,
  seen: ActionRecord,
  tool: GatedTool,
  reason?: RetryReason,
): Promise<Run & { ran: boolean }> {
  if (seen.state.external) return { action: seen, ran: false, isForAnotherGate: true };
  const { won, value, ...left } = await claimStored(context, seen, tool, { reason });
  return won ? { ...(await execute(context, left.action, tool, value)), ran: true } : { ...left, ran: false };
}

interface ClaimTerms {
  /** Present for an `unknown` action, and absent for an `approved` one. */
  reason?: RetryReason;
  /** Who claims an external action. */
  worker?: string;
  /** The action was allowed, so it has no preview, and a person must now be asked. */
  forApprover?: boolean;
}

/** Checks a stored action afresh and claims it. `value` is its arguments as the tool takes them. */
export async function claimStored(
  context: Context,
  seen: ActionRecord,
  tool: GatedTool,
  terms: ClaimTerms,
): Promise<Run & { won: boolean; value?: unknown }> {
  const { reason, worker, forApprover } = terms;
  const { ledger, leaseMs, work } = context;
  // Read before the tool's preview, which must see what the earlier actions did.
  const earlier = await readEarlier(context, seen.state);
  const found = await authenticity(context, seen);
  if (found === "stale") return { action: await ledger.find(seen.state.id), won: false };
  const { examination, value } =
    found === "altered" ? { examination: ALTERED, value: undefined } : await examine(context, seen, tool, terms);
  if (work.closed) return { action: seen, won: false };
  if (!examination) return { action: seen, won: false, isForAnotherGate: true };
  const steps = await readPlanSteps(context, seen.state);

  // Read only now, since the policy may have been reloaded while the preview was made.
  while (!ledger.policies.isRecorded(context.policy)) await ledger.policies.record(context.policy);
  const rulebook = context.policy;
  const identities = "code" in examination ? [] : keysToSearch(examination.candidate.keys);
  const { timeoutMs, tier } = tool.settings;
  const caution = value === undefined ? undefined : tool.definition.caution?.(value);
  const claiming = { seen, examination, rulebook, leaseMs, timeoutMs, tier, worker, earlier, steps, caution };
  const claim = reason ? restart(claiming, reason) : claimApproved(claiming);
  const lacksPreview = !forApprover && needsNoVote(seen.state) && !seen.content.preview && tool.definition.preview;
  const step: Step<Claimed | undefined> = (world) => {
    if (performance.now() >= context.claimUntil) return unclaimed(seen);
    const decided = claim(world);
    return lacksPreview && decided.writes?.action?.state.status === "pending" ? { value: undefined } : decided;
  };
  // A gate that is stopping leaves the action for another.
  const claimed = await ledger.run(seen.state, step, { identities, rulebook }).catch((error: unknown) => {
    if (ledger.mayClaim) throw error;
    return { action: seen, won: false };
  });
  return claimed ? { ...claimed, value } : claimStored(context, seen, tool, { ...terms, forApprover: true });
}

/** No examination means that this gate must leave the action alone. */
async function examine(
  context: Context,
  action: ActionRecord,
  tool: GatedTool,
  { reason, forApprover }: ClaimTerms,
): Promise<{ examination?: Examination; value?: unknown }> {
  const { state, content } = action;
  const reader = readerFor(context, tool, state.tenant);
  if (isObstacle(reader)) return { examination: reader };
  const read = await rereadArguments(content, reader);
  if (read.problems) {
    const { code, detail } = refusalOf(read, state.sensitive);
    // In a rolling deploy, this gate's schema may be the older one.
    if (state.hold && !read.forbidden && !sameJson(await heldSchema(context, state.id), reader.schema.json)) {
      context.warnOnce(`Action ${state.id} is left for a gate with the schema that it was held under. Here: ${detail}`);
      return {};
    }
    return { examination: { code, detail: `Its arguments no longer pass. ${detail}` } };
  }
  const isChanged = hasNewArguments(action, read.args);
  // An attempt that may have taken effect may itself have changed the preview's basis and the context, so
  // those are not read again.
  const isBlind = reason?.kind === "retry_safe";
  const afresh = {
    preview: isChanged || forApprover || (Boolean(content.preview) && !isBlind),
    context: isChanged || !isBlind || !isWrite(state.tier),
  };
  return { examination: await revise(action, tool, read, afresh), value: read.value };
}
