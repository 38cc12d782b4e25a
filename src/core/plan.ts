// A plan is its steps, which are ordinary actions. Everything about it is derived from them.
import { digestOf } from "../util/digest.js";
import type { ActionState } from "./action.js";
import { isLive, type Status } from "./lifecycle.js";
import { requesterOf } from "./people.js";

export const MOST_STEPS = 100;

/** An action's place in a plan. */
export interface PlanPlace {
  id: string;
  /** From 0. */
  position: number;
  /** How many steps the plan has. */
  size: number;
  onFailure: "stop" | "continue";
}

// biome-ignore format: a list
export const PLAN_STATUSES = [
  "invalid", "denied", "pending", "running", "executed", "partial", "rejected", "expired", "cancelled", "failed", "undone",
] as const;

export type PlanStatus = (typeof PLAN_STATUSES)[number];

/** A step's id is its plan's, with its position. So either leads to the other with no lookup, and steps sort in order. */
export function stepId(planId: string, position: number): string {
  return `act_${planId.slice("plan_".length)}_${String(position).padStart(2, "0")}`;
}

export function stepIds(planId: string, count: number): string[] {
  return Array.from({ length: count }, (_, position) => stepId(planId, position));
}

/** Undefined for an action that is no step. */
export function planIdOf(actionId: string): string | undefined {
  return actionId.at(-3) === "_" ? `plan_${actionId.slice("act_".length, -3)}` : undefined;
}

export type StepState = Pick<ActionState, "id" | "status" | "code" | "awaitsPlan">;

/** A person rejected it before the plan was approved, so the plan goes on without it. */
export function isSkipped({ status, awaitsPlan }: StepState): boolean {
  return status === "rejected" && awaitsPlan === true;
}

/** It was passed over, because the action that it `repeats` does the same. */
export function isDuplicate({ status, code }: Pick<StepState, "status" | "code">): boolean {
  return status === "cancelled" && code === "same_action";
}

/** A step that was passed over is undone along with the action that it repeats. */
export function withOriginal(step: ActionState, original: Pick<ActionState, "status"> | undefined): ActionState {
  return original?.status === "undone" ? { ...step, status: "undone" } : step;
}

/** It was meant to run, and has ended without being in effect. */
export function hasFallenShort(step: StepState): boolean {
  return !isLive(step.status) && step.status !== "executed" && !isSkipped(step) && !isDuplicate(step);
}

export function planStatus(steps: readonly ActionState[]): PlanStatus {
  const next = steps.find(({ status }) => isLive(status));
  if (next) return next.status === "pending" ? "pending" : "running";
  const has = (status: Status): boolean => steps.some((step) => step.status === status);
  const wasRefused = steps.some((step) => !step.hold && !isDuplicate(step) && step.status !== "undone");
  if (wasRefused) return has("invalid") ? "invalid" : "denied";

  const own = steps.filter((step) => !isDuplicate(step));
  if (own.length > 0 && own.every(isSkipped)) return "rejected";
  const short = steps.find(hasFallenShort);
  if (!short) return "executed";
  if (has("executed")) return "partial";
  if (has("undone")) return "undone";
  const wasDoneBefore = steps.some((step) => isDuplicate(step) && planIdOf(step.repeats ?? "") !== step.plan?.id);
  return wasDoneBefore && !short.awaitsPlan ? "partial" : (short.status as PlanStatus);
}

/**
 * What `approvePlan` approves. It changes when a step is edited, held again, dropped or skipped by the requester, but not
 * by an approver's skip. `knownTo` leaves out that person's own skips.
 */
export function planDigest(steps: readonly ActionState[], knownTo?: string): string {
  const isDropped = (step: ActionState): boolean =>
    isSkipped(step)
      ? step.endedBy === requesterOf(step) && step.endedBy !== knownTo
      : step.awaitsPlan === true && (step.status === "cancelled" || step.status === "expired");
  const versions = steps.map((step) => [step.id, step.digest ?? null, isDropped(step)]);
  return digestOf(["countersign.plan.1", versions]);
}
