import { setTimeout as sleep } from "node:timers/promises";
import type { ActionRecord } from "../../core/action.js";
import { isLive } from "../../core/lifecycle.js";
import { awaitsItsRun } from "../../core/order.js";
import { pauseOver } from "../../core/pause.js";
import { createMasker } from "../../core/sensitive.js";
import { backoffMs, isJustified, mayRunAgain, noteNotExecuted, type RetryReason } from "../../core/steps/restart.js";
import { confirm, settle } from "../../core/steps/settle.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { messageOf } from "../../util/errors.js";
import { matcher } from "../../util/globs.js";
import { isObject } from "../../util/json.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";
import { awaitedBy } from "../query/earlier.js";
import { toolFor } from "../tools.js";
import { claimAndRun } from "./claim.js";
import { successOf } from "./ending.js";
import type { Run } from "./execute.js";
import { mementoOf, storedValue } from "./stored-value.js";
import { callTool } from "./tool-calls.js";

type Progress = Run & { ran?: boolean };

type ApprovedRun = Run & {
  wasClaimedHere?: boolean;
  /** The earlier action that must end first, and that this gate could not bring to its end. */
  waitsFor?: ActionRecord;
};

export async function runApproved(
  context: Context,
  seen: ActionRecord,
  tool: GatedTool,
  isForRun = false,
): Promise<ApprovedRun> {
  if (awaitsItsRun(seen.state) && !isForRun) return { action: seen };
  // This is outside the shared job, so that a caller whose turn has come never joins a job that began too early.
  const waitsFor = (seen.state.after ?? seen.state.plan) && (await finishEarlier(context, seen));
  if (waitsFor) return { action: seen, waitsFor };
  const { work } = context;
  const joins = work.jobFor(seen.state.id) !== undefined;
  const job = async (): Promise<ApprovedRun> => {
    const first = await claimAndRun(context, seen, tool);
    return { ...(await keepRecovering(context, first, tool)), wasClaimedHere: first.ran };
  };
  const run = await work.share(seen.state.id, job);
  // A job that began earlier may have been refused for a reason that has gone, such as a missing vote or a pause.
  return joins && !run.wasClaimedHere && !work.closing ? work.share(seen.state.id, job) : run;
}

/** Runs or joins the earlier actions that need nobody, so that a chain waits for no timer. Gives the first that stays live. */
async function finishEarlier(context: Context, { state }: ActionRecord): Promise<ActionRecord | undefined> {
  for (let id = await awaitedBy(context, state); id !== undefined; id = await awaitedBy(context, state)) {
    let earlier = await current(context, await context.ledger.find(id));
    if (earlier.state.status === "approved") earlier = (await startApproved(context, earlier)).action;
    else if (earlier.state.status === "running" && context.work.jobFor(id)) {
      await Promise.allSettled([context.work.jobFor(id)]);
      earlier = await context.ledger.find(id);
    }
    if (isLive(earlier.state.status)) return earlier;
  }
  return undefined;
}

/** Runs an action that was approved earlier, if this gate has its tool and nothing holds it back. */
export async function startApproved(context: Context, action: ActionRecord): Promise<ApprovedRun> {
  const tool = await toolFor(context, action);
  if (!tool) return { action, isForAnotherGate: true };
  // A pause or the gate's close may have begun while it waited for its tool.
  if (pauseOver(await context.ledger.store.pauses(), action.state, matcher) || context.work.closing) return { action };
  return runApproved(context, action, tool);
}

/** Whether the action is in doubt, and its tool can reconcile or safely retry it. */
function canRecover({ state }: ActionRecord, tool: GatedTool): boolean {
  const canRetry = tool.settings.retrySafe && mayRunAgain(state, true);
  return state.status === "unknown" && (tool.definition.reconcile !== undefined || canRetry);
}

/** Does what this gate can to settle an `unknown` action. Never rejects: what cannot be settled stays as it is. */
export async function recoverAction(context: Context, action: ActionRecord): Promise<Run> {
  const tool = await toolFor(context, action);
  if (!tool || !canRecover(action, tool) || context.work.closed) return { action };
  return context.work.share(action.state.id, () => keepRecovering(context, { action }, tool)).catch(() => ({ action }));
}

async function keepRecovering(context: Context, start: Run, tool: GatedTool): Promise<Run> {
  let run: Progress = { ...start, ran: true };
  try {
    while (run.ran && canRecover(run.action, tool) && tool.definition.isAvailable?.() !== false) {
      if (tool.definition.reconcile) run = await reconcile(context, run.action, tool);
      else run = await runAgain(context, run.action, tool, { kind: "retry_safe" });
    }
  } catch (error) {
    // The effect may have happened, so the caller must hear `unknown`, not an error that invites another try.
    if (!context.work.closed) context.warn(`Action ${run.action.state.id} could not be settled: ${messageOf(error)}`);
  }
  return run;
}

async function reconcile(context: Context, action: ActionRecord, tool: GatedTool): Promise<Progress> {
  const { state, content } = action;
  const stored = await storedValue(context, action, tool);
  if (stored.fault !== undefined) throw new Error(stored.fault);
  const memento = await mementoOf(context, action);
  const askedAt = context.ledger.store.now();
  const answer = await callTool(tool, action, (toolContext) =>
    tool.definition.reconcile?.(stored.value, Object.assign(toolContext, { memento, salt: content.salt })),
  );
  if (answer.kind !== "returned") {
    const mask = createMasker(state.sensitive, [content.args, content.input]);
    throw new Error(`reconcile failed: ${mask.quoted(messageOf(answer.error))}`);
  }
  if (answer.deferral) {
    const step = settle(state.attempt ?? 1, { status: "accepted", deferral: answer.deferral });
    return { action: await context.ledger.run(state, step) };
  }
  const { status, result } = isObject(answer.value) ? answer.value : { status: undefined, result: undefined };
  if (status === "unknown") return { action };
  if (status === "not_executed") return runAgain(context, action, tool, { kind: "not_executed", askedAt });
  if (status !== "executed")
    throw new Error('reconcile must give a status of "executed", "not_executed" or "unknown".');
  const { ending, whole } = await successOf(context, state, tool, result);
  return { action: await context.ledger.run(state, confirm(ending)), whole };
}

async function runAgain(
  context: Context,
  action: ActionRecord,
  tool: GatedTool,
  reason: RetryReason,
): Promise<Progress> {
  const { ledger, policy, work } = context;
  const now = ledger.store.now();
  if (!isJustified(action.state, reason, policy, { now, jumpedAt: ledger.clock.observe(now) })) return { action };
  if (!mayRunAgain(action.state, tool.settings.retrySafe))
    return { action: await ledger.run(action.state, noteNotExecuted(action)) };
  const delayMs = reason.kind === "retry_safe" ? backoffMs(action.state, policy) : 0;
  if (performance.now() + delayMs >= context.claimUntil) return { action };
  if (reason.kind === "retry_safe" && !work.closing) await sleep(delayMs);
  if (work.closing) return { action };
  return claimAndRun(context, action, tool, reason);
}
