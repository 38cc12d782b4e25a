import type { ActionRecord } from "../../core/action.js";
import { keysToSearch } from "../../core/identity.js";
import { ALTERED, claimApproved, type Examination } from "../../core/steps/claim.js";
import { type RetryReason, restart } from "../../core/steps/restart.js";
import { rereadArguments } from "../../tools/arguments/read.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { sameJson } from "../../util/digest.js";
import { heldSchema } from "../approve/contract.js";
import { revise } from "../approve/revise.js";
import type { Context } from "../context.js";
import { readerFor, refusalOf } from "../propose/admit.js";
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
  const { won, value, ...left } = await claimStored(context, seen, tool, reason);
  return won ? { ...(await execute(context, left.action, tool, value)), ran: true } : { ...left, ran: false };
}

/**
 * Checks a stored action afresh and claims it: an `approved` one, or with `reason` an `unknown` one. `value` is its
 * arguments as the tool takes them.
 */
export async function claimStored(
  context: Context,
  seen: ActionRecord,
  tool: GatedTool,
  reason?: RetryReason,
  worker?: string,
): Promise<Run & { won: boolean; value?: unknown }> {
  const { ledger, leaseMs, work } = context;
  const found = await authenticity(context, seen);
  if (found === "stale") return { action: await ledger.find(seen.state.id), won: false };
  const { examination, value } =
    found === "altered" ? { examination: ALTERED, value: undefined } : await examine(context, seen, tool, reason);
  if (work.closed) return { action: seen, won: false };
  if (!examination) return { action: seen, won: false, isForAnotherGate: true };

  // Read only now, since the policy may have been reloaded while the preview was made.
  const rulebook = context.policy;
  const identities = isObstacle(examination) ? [] : keysToSearch(examination.candidate.keys);
  const { timeoutMs, tier } = tool.settings;
  const claiming = { seen, examination, rulebook, leaseMs, timeoutMs, tier, worker };
  const claim = reason ? restart(claiming, reason) : claimApproved(claiming);
  const step: typeof claim = (world) =>
    performance.now() < context.claimUntil ? claim(world) : { value: { action: seen, won: false } };
  // A gate that is stopping leaves the action for another.
  const { action, won } = await ledger.run(seen.state, step, { identities, rulebook }).catch((error: unknown) => {
    if (ledger.mayClaim) throw error;
    return { action: seen, won: false };
  });
  return { action, won, value };
}

/** No examination means that this gate must leave the action alone. */
async function examine(
  context: Context,
  action: ActionRecord,
  tool: GatedTool,
  reason: RetryReason | undefined,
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
  const isChanged = state.unchecked === true || !sameJson(read.args, content.args);
  // An attempt that may have taken effect may itself have changed the preview's basis, so that is not read again.
  const freshPreview = isChanged || (Boolean(content.preview) && reason?.kind !== "retry_safe");
  return { examination: await revise(action, tool, read, freshPreview), value: read.value };
}
