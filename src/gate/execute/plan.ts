import type { ActionRecord } from "../../core/action.js";
import { isLive, isRunning, isUnderWay } from "../../core/lifecycle.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import type { Context } from "../context.js";
import { currentSteps, viewPlan } from "../query/plan.js";
import { waitForAction, waitFrom } from "../query/wait.js";
import type { WaitOptions } from "../types.js";
import { recoverAction, startApproved } from "./recover.js";

export interface PlanRun {
  /** How many steps this gate ran. */
  ran: number;
  /** The first step that is still live. */
  waitsFor?: ActionRecord;
}

/**
 * Takes a plan as far as this gate can: up to a step that needs a person, a worker, another gate or the end of a pause.
 * With `follows`, it also waits for a step that another gate is running.
 */
export async function runPlan(context: Context, id: string, follows: boolean): Promise<PlanRun> {
  // A run that began earlier may already have given up on the step that can now start.
  for (let job = context.work.jobFor(id); job; job = context.work.jobFor(id)) await Promise.allSettled([job]);
  return context.work.share(id, async () => {
    let steps = await currentSteps(context, id);
    let ran = 0;
    for (let position = 0; position < steps.length; position += 1) {
      const { state } = steps[position] as ActionRecord;
      if (!isLive(state.status)) continue;
      let step = await context.ledger.find(state.id);
      if (step.state.status === "unknown") step = (await recoverAction(context, step)).action;
      if (step.state.status === "approved") {
        const run = await startApproved(context, step);
        step = run.action;
        if (run.wasClaimedHere) ran += 1;
      }
      if (follows && !step.state.external) step = await waitFrom(context, step, isRunning, { recover: false });
      if (isLive(step.state.status)) return { ran, waitsFor: step };
      if (step.state.status !== "executed") steps = await currentSteps(context, id);
    }
    return { ran };
  });
}

/** For a caller that has just changed a plan: runs it if its next step needs nobody, and gives the steps after that. */
export async function carryOn(context: Context, steps: ActionRecord[]): Promise<ActionRecord[]> {
  const next = steps.find(({ state }) => isLive(state.status))?.state;
  if (!next?.plan || next.status === "pending") return steps;
  await runPlan(context, next.plan.id, true);
  return currentSteps(context, next.plan.id);
}

/** Waits for each step in turn, as `wait` does, and gives the plan at the first that is still live after that. */
export async function waitPlan(
  context: Context,
  id: string,
  { timeoutMs = Infinity, signal, isConnected }: WaitOptions,
): Promise<PlanOutcome> {
  const deadline = performance.now() + timeoutMs;
  let steps = await currentSteps(context, id);
  const live = steps.filter(({ state }) => isLive(state.status));
  for (const { state } of live) {
    context.backlog.retryAction(state.id);
    const limits = { timeoutMs: deadline - performance.now(), signal, untilClaimable: true };
    const { status } = (await waitForAction(context, state.id, isUnderWay, limits)).state;
    if (isLive(status) || performance.now() >= deadline) break;
    // The next step may be one that nobody would start, and so nobody would cancel.
    if (status !== "executed" && status !== "cancelled") await currentSteps(context, id);
  }
  if (live.length > 0) steps = await currentSteps(context, id);
  if (isConnected?.() ?? !steps.some(({ state }) => state.remote)) noteDelivered(context, steps);
  return viewPlan(context, steps);
}

/** Call as the steps' outcomes are handed to their proposer. */
export function noteDelivered({ ledger }: Context, steps: ActionRecord[]): void {
  for (const { state } of steps) if (state.hold) ledger.deliveries.note(state);
}
