import type { ActionRecord } from "../action.js";
import { isHeld } from "../lifecycle.js";
import { type Recorded, record } from "../record.js";
import { type Step, subjectOf, type World } from "../step.js";

/** Expires a held action, or gives up on a run whose lease has lapsed. Undefined if the action is not overdue. */
export function lapse(world: World): Recorded | undefined {
  const action = subjectOf(world);
  const { state, dueAt } = action;
  if (isHeld(state.status)) {
    if (world.now < (state.hold?.expiresAt ?? 0)) return undefined;
    return record(world, { type: "expired", state: { status: "expired", code: null } });
  }
  if (dueAt === null || world.now < dueAt) return undefined;
  if (state.status === "unknown") return record(world, { type: "failed", state: { status: "failed" } });
  if (state.status !== "running") return undefined;
  return record(world, {
    type: "unknown",
    state: { status: "unknown", code: "lease_lapsed", quietAt: quietTime(action) },
    content: { detail: "The process that was running it stopped answering." },
  });
}

/** When a running attempt's lease and timeout will both have passed. */
export function quietTime({ state, dueAt }: ActionRecord): number {
  return Math.max(dueAt ?? 0, state.timeoutAt ?? 0);
}

export const settleOverdue: Step<ActionRecord> = (world) => lapse(world) ?? { value: subjectOf(world) };

/** A lease is bookkeeping, so renewing one is no event. */
export function renewLease(attempt: number, leaseMs: number): Step<undefined> {
  return (world) => {
    const action = subjectOf(world);
    if (action.state.status !== "running" || action.state.attempt !== attempt) return { value: undefined };
    return { value: undefined, writes: { action: { ...action, dueAt: world.now + leaseMs } } };
  };
}
