import { type ActionState, failedPartly, isWrite } from "../../core/action.js";
import { isLive, isRunning, mayBeInEffect, mayHaveHappened } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { endPlan } from "../../core/steps/decide-plan.js";
import { pages } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";
import { toMillis } from "../../util/time.js";
import type { Context } from "../context.js";
import { changePlan, currentSteps } from "../query/plan.js";
import { waitFrom } from "../query/wait.js";
import type { Rollback, RollbackOptions, RollbackStep } from "../types.js";
import { undo } from "./undo.js";

const STEP_STATUS: Partial<Record<Outcome["status"], RollbackStep["status"]>> = {
  executed: "undone",
  duplicate: "undone",
  previewed: "would_undo",
  unknown: "in_doubt",
  running: "in_doubt",
  accepted: "in_doubt",
};

type StepResult = Omit<RollbackStep, "actionId" | "tool">;

/** Each inverse is claimed and awaited before the next, so two rollbacks at once still go in order. */
export async function rollback(context: Context, given: RollbackOptions): Promise<Rollback> {
  const dryRun = given.dryRun ?? context.policy.dryRun;
  const options = { ...given, ...(await scopeOf(context, given)), dryRun };
  const isWanted = await testForBoundary(context, options);
  if (given.plan !== undefined && !dryRun) await cancelRest(context, given.plan, given.by);
  const isInPlan = ({ plan }: ActionState): boolean => given.plan === undefined || plan?.id === given.plan;
  let seen = await readWrites(context, options);
  if (seen.chainLength === 0)
    throw new CountersignError("not_found", `The tenant "${options.tenant}" has no session "${options.session}".`);
  const firstStarts = new Map(seen.writes.map(({ id, startedIndex }) => [id, startedIndex]));
  const steps: RollbackStep[] = [];
  let stoppedAt: RollbackStep | undefined;
  const stopAtNewerWrite = async (current?: string): Promise<void> => {
    seen = await readWrites(context, options);
    // It has started, started again or turned out to have happened since the first read.
    const newer = seen.writes.find(({ id, startedIndex }) => id !== current && firstStarts.get(id) !== startedIndex);
    if (!newer) return;
    const message = `The session wrote again during the rollback, in action ${newer.id}. Stop its agent, and roll back again.`;
    stoppedAt = { actionId: newer.id, tool: newer.tool, status: "newer_write", message };
    steps.push(stoppedAt);
  };

  for (const { id: actionId, tool } of seen.writes.filter((write) => isInPlan(write) && isWanted(write))) {
    let result: StepResult | "outdated" | undefined = "outdated";
    while (result === "outdated") {
      if (stoppedAt && !options.dryRun) result = { status: "not_reached" };
      else result = await undoOne(context, actionId, options, options.dryRun ? Infinity : seen.chainLength);
      if (result === "outdated") await stopAtNewerWrite(actionId);
    }
    if (!result) continue;
    const step = { actionId, tool, ...result };
    steps.push(step);
    if (!isUndone(step) && step.status !== "partly_done") stoppedAt ??= step;
  }
  if (!stoppedAt && !options.dryRun) await stopAtNewerWrite();
  return { ok: steps.every(isUndone), steps, ...(stoppedAt && { stoppedAt }) };
}

function isUndone({ status }: RollbackStep): boolean {
  return status === "undone" || status === "would_undo";
}

/** The session to roll back in. */
async function scopeOf(
  context: Context,
  { plan, session = "", tenant = DEFAULT_TENANT }: RollbackOptions,
): Promise<{ tenant: string; session: string }> {
  const step = plan === undefined ? undefined : (await currentSteps(context, plan))[0]?.state;
  return { tenant: step?.tenant ?? tenant, session: step?.session ?? session };
}

/** Cancels the plan's steps that are still held, if any, so that none starts during the rollback. */
async function cancelRest(context: Context, plan: string, by: string): Promise<void> {
  await changePlan(context, plan, endPlan("cancelled", { by, roles: [] })).catch((error: unknown) => {
    if (!(error instanceof CountersignError) || error.code !== "not_pending") throw error;
  });
}

/** The session's writes that are or may be in effect, the latest to start first, and its chain's length just before. */
async function readWrites(
  { ledger: { store } }: Context,
  { tenant, session }: { tenant: string; session: string },
): Promise<{ writes: ActionState[]; chainLength: number }> {
  const needs = { session: { tenant, id: session } };
  const chainLength = await store.transact(needs, (snapshot) => ({ value: snapshot.session?.length ?? 0 }));
  const writes: ActionState[] = [];
  for await (const rows of pages((page) => store.actions({ ...page, tenant, session }))) {
    for (const { state } of rows.map(({ action }) => action)) {
      const mayStand = mayBeInEffect(state.status) || failedPartly(state);
      if (mayStand && isWrite(state.tier) && state.undoes === undefined) writes.push(state);
    }
  }
  return { writes: writes.sort((left, right) => (right.startedIndex ?? 0) - (left.startedIndex ?? 0)), chainLength };
}

/** Undefined for a write that turns out not to have happened. `outdated` if the session has written since it was seen. */
async function undoOne(
  context: Context,
  id: string,
  { by, dryRun, despitePause }: RollbackOptions,
  seenLength: number,
): Promise<StepResult | "outdated" | undefined> {
  const found = await context.ledger.find(id);
  const { state } = dryRun ? found : await waitFrom(context, found, isRunning);
  const { status } = state;
  if (failedPartly(state))
    return { status: "partly_done", message: `Action ${id} failed, and may be partly done. Check what it changed.` };
  if (!mayHaveHappened(status)) return undefined;
  if (isLive(status)) return { status: "in_doubt", message: `Action ${id} is ${status}. It must be settled first.` };
  try {
    const outcome = await undo(context, id, { by, dryRun, despitePause }, seenLength);
    if (!outcome) return "outdated";
    const stepStatus = STEP_STATUS[outcome.status] ?? "failed";
    if (stepStatus === "would_undo") return { status: stepStatus };
    return {
      status: stepStatus,
      ...(outcome.actionId !== id && { inverseId: outcome.actionId }),
      ...(stepStatus !== "undone" && { message: outcome.message }),
    };
  } catch (error) {
    if (!(error instanceof CountersignError) || error.code !== "not_undoable") throw error;
    return { status: "no_inverse", message: error.message };
  }
}

/** Tells whether a write started after `to`. */
async function testForBoundary(
  { ledger }: Context,
  { to, session, tenant }: RollbackOptions,
): Promise<(state: ActionState) => boolean> {
  if (to === undefined) return () => true;
  if (typeof to !== "string" || !to.startsWith("act_")) return ({ startedAt = 0 }) => startedAt > toMillis(to);
  const mark = (await ledger.find(to)).state;
  if (mark.session !== session || mark.tenant !== tenant) {
    throw new CountersignError("invalid_usage", `rollback: action ${to} belongs to another session.`);
  }
  const { startedIndex: index, createdAt } = mark;
  return ({ startedIndex = 0, startedAt = 0 }) => (index === undefined ? startedAt > createdAt : startedIndex > index);
}
