import { type ActionRecord, type ActionState, leaseMsOf } from "../action.js";
import { isAhead } from "../clock.js";
import { isHeld, isLive } from "../lifecycle.js";
import { type Recorded, record } from "../record.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";

/** Expires a held action, or gives up on a run whose lease or result is overdue. Undefined if the action is not overdue. */
export function lapse(world: World): Recorded | undefined {
  const action = subjectOf(world);
  const { state, dueAt } = action;
  if (isHeld(state.status)) return expire(world);
  if (dueAt === null || world.now < dueAt) return undefined;
  if (state.status === "unknown") return record(world, { type: "failed", state: { status: "failed" } });
  if (state.status !== "running" && state.status !== "accepted") return undefined;
  const [code, detail] =
    state.status === "running"
      ? (["lease_lapsed", "The process that was running it stopped answering."] as const)
      : (["overdue", "It was accepted, and its result did not come in time."] as const);
  return record(world, {
    type: "unknown",
    state: { status: "unknown", code, quietAt: quietTime(action, world.now) },
    content: { detail },
  });
}

/** Undefined while its hold lasts. */
export function expire(world: World): Recorded | undefined {
  if (world.now < (subjectOf(world).state.hold?.expiresAt ?? 0)) return undefined;
  return record(world, { type: "expired", state: { status: "expired", code: null } });
}

/** A person's decision on an action. An action that is overdue or has expired is returned undecided. */
export function unlessExpired(
  decide: (world: World, action: ActionRecord) => Decided<ActionRecord>,
): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    return lapse(world) ?? (action.state.status === "expired" ? { value: action } : decide(world, action));
  };
}

/** When a running attempt's lease and timeout will both have passed. */
export function quietTime({ state, dueAt }: ActionRecord, now: number): number {
  // Nothing stops a worker at the timeout, so it may have sent its request just before it fell silent.
  if (state.external) return now + longestWaitMs(state);
  return Math.min(Math.max(dueAt ?? 0, state.timeoutAt ?? 0), now + longestWaitMs(state));
}

/** From when an attempt in doubt may be ruled out. A jump of the clock is not time that passed, so it restarts the wait. */
export function ruleOutAt(state: ActionState, jumpedAt: number): number {
  return Math.max(state.quietAt ?? Infinity, jumpedAt + longestWaitMs(state));
}

/** For how long an attempt can still take effect, after any moment at which it was running. */
function longestWaitMs(state: ActionState): number {
  const { startedAt = 0, timeoutAt = startedAt } = state;
  return Math.max(leaseMsOf(state), timeoutAt - startedAt);
}

/** Whether any of its deadlines counts from a time in the future, because the clock has gone back. */
export function isMisdated(action: ActionRecord, now: number): boolean {
  const { state, dueAt } = action;
  return (
    isAhead(state.updatedAt, now) ||
    (state.status === "running" && isAhead((dueAt ?? 0) - leaseMsOf(state), now)) ||
    Object.keys(correctedTimes(state, now)).length > 0
  );
}

function correctedTimes(state: ActionState, now: number): Partial<ActionState> {
  const { status, hold, createdAt, updatedAt, quietAt = 0, acceptedUntil = 0 } = state;
  const times: Partial<ActionState> = {};
  if (status === "unknown" && isAhead(quietAt - longestWaitMs(state), now)) times.quietAt = now + longestWaitMs(state);
  if (status === "accepted" && isAhead(updatedAt, now)) times.acceptedUntil = now + acceptedUntil - updatedAt;
  if (hold && isLive(status) && isAhead(createdAt, now)) {
    times.createdAt = now;
    times.hold = { ...hold, expiresAt: now + hold.expiresAt - createdAt };
  }
  return times;
}

/** Restarts those deadlines. Like any event, it also restarts a lease, and the windows that count from an ending. */
export function redate(world: World): Recorded | undefined {
  const action = subjectOf(world);
  const { state } = action;
  if (!isMisdated(action, world.now)) return undefined;
  return record(world, { type: "redated", state: { status: state.status, ...correctedTimes(state, world.now) } });
}

export const settleTimes: Step<ActionRecord> = (world) => lapse(world) ?? redate(world) ?? { value: subjectOf(world) };

/** A lease is bookkeeping, so renewing one records no event. */
export function renewLease(attempt: number, leaseMs: number): Step<undefined> {
  return (world) => {
    const action = subjectOf(world);
    if (action.state.status !== "running" || action.state.attempt !== attempt) return { value: undefined };
    return { value: undefined, writes: { action: { ...action, dueAt: world.now + leaseMs } } };
  };
}
