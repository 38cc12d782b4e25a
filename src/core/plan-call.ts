// A plan as one call of `propose_plan`, so that each door treats it as it does any other call.
import { isHeld, isLive } from "./lifecycle.js";
import type { Outcome } from "./outcome.js";
import type { PlanOutcome } from "./plan-outcome.js";

export function isPlanId(id: unknown): boolean {
  return typeof id === "string" && id.startsWith("plan_");
}

/** The step that a live plan has reached. */
export function nextStep({ steps }: PlanOutcome): Outcome | undefined {
  return steps.find(({ status }) => isLive(status));
}

/** Whether the action, or any step of the plan, has yet to start and still may. */
export function isStillHeld(outcome: Outcome): boolean {
  return (outcome.plan?.steps ?? [outcome]).some(({ status }) => isHeld(status));
}

/** The results that a model may see, each with its step's number from 1, as the plan's message counts them. */
export function stepResults({ steps }: PlanOutcome): { step: number; result: NonNullable<Outcome["result"]> | null }[] {
  return steps.flatMap(({ result }, position) => (result === undefined ? [] : { step: position + 1, result }));
}

/** It is `executed` or `duplicate` only if every step is. A live plan has the status of the step that it has reached. */
export function outcomeOfPlanCall(plan: PlanOutcome): Outcome {
  const { planId: actionId, message, digest } = plan;
  const results = stepResults(plan);
  return {
    status: statusOf(plan),
    actionId,
    message,
    ...(results.length > 0 && { result: results }),
    digest,
    ...(nextStep(plan)?.external && { external: true }),
    plan,
  };
}

function statusOf(plan: PlanOutcome): Outcome["status"] {
  const { status, steps, skipped } = plan;
  if (status !== "executed") return nextStep(plan)?.status ?? status;
  if (skipped.length > 0) return "partial";
  return steps.every((step) => step.status === "duplicate") ? "duplicate" : "executed";
}
