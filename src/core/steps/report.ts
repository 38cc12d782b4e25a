// News of an attempt from outside the gate: from the worker that holds its claim, or from the outside system.
import { CountersignError } from "../../util/errors.js";
import { type ActionRecord, type ActionState, isWrite, leaseMsOf } from "../action.js";
import { hasHappened, mayHaveHappened } from "../lifecycle.js";
import { record } from "../record.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";
import { lapse } from "./lapse.js";
import { type AttemptEnding, conclude, recordSuccess } from "./settle.js";

/** Which attempt a caller speaks of. */
export interface Standing {
  /** Absent in news from the outside system, which is about the action as a whole. */
  attempt?: number;
  /** The caller may speak only of an attempt that was claimed under this name. */
  claimant?: string;
}

export interface Reported {
  action: ActionRecord;
  /** The action has another ending, which stands. */
  isRefused?: boolean;
}

/** Ends a claimed action. News may come twice or out of order, so an ending on record gives way only to a success. */
export function report(by: string, standing: Standing, ending: AttemptEnding): Step<Reported> {
  return (world) => {
    const action = subjectOf(world);
    const { state } = action;
    const { attempt } = standing;
    const source = { by, state: { settledBy: by } };
    requireClaim(state, standing, ending.status === "executed");
    if (ending.status === "executed") {
      if (attempt !== undefined) return taken(recordSuccess(world, attempt, ending, source));
      return hasHappened(state.status) ? { value: { action } } : taken(conclude(world, ending, source));
    }
    if (hasHappened(state.status)) return refuseFailure(world, by, ending);
    if (!mayHaveHappened(state.status)) return { value: { action, isRefused: ending.status !== "failed" } };
    // A failure does not end the doubt if an earlier attempt may have taken effect, or may be the one that it means.
    const mayMeanEarlier = attempt === undefined && state.attempt !== 1;
    const status = state.blind || mayMeanEarlier ? "unknown" : ending.status;
    return status === state.status ? { value: { action } } : taken(conclude(world, { ...ending, status }, source));
  };
}

function taken({ value: action, writes }: Decided<ActionRecord>): Decided<Reported> {
  return { value: { action }, writes };
}

/** The success stands, and a person is told once. Doubt that comes late conflicts with nothing. */
function refuseFailure(world: World, by: string, { status, detail }: AttemptEnding): Decided<Reported> {
  const action = subjectOf(world);
  const { state } = action;
  const conflicts = status === "failed" && isWrite(state.tier) && !state.blind && state.contradiction === undefined;
  if (!conflicts) return { value: { action, isRefused: true } };
  const { value, writes } = record(world, {
    type: "late_failure",
    by,
    state: { status: state.status, contradiction: "refused_after_all" },
    content: state.erased ? undefined : { detail },
  });
  return { value: { action: value, isRefused: true }, writes };
}

/** Extends a worker's lease. One that has lapsed stays lapsed, and the action shows the worker that it has. */
export function renewClaim(standing: Standing): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    const { state } = action;
    if (!state.external) throw notExternal(state);
    requireClaim(state, standing, false);
    if (state.status !== "running") return { value: action };
    const renewed = { ...action, dueAt: world.now + leaseMsOf(state) };
    return lapse(world) ?? { value: renewed, writes: { action: renewed } };
  };
}

function requireClaim(state: ActionState, { attempt, claimant }: Standing, mayBeEarlier: boolean): void {
  const { id, status, attempt: latest, external, claimedBy } = state;
  if (claimant !== undefined && !external) {
    throw new CountersignError("forbidden", `Action ${id} is run by the gate, so settling it takes an admin.`);
  }
  if (latest === undefined) {
    throw new CountersignError("not_claimed", `Action ${id} is ${status}, and has never been claimed.`);
  }
  if (attempt !== undefined && (attempt > latest || (attempt < latest && !mayBeEarlier))) {
    throw new CountersignError("stale_attempt", `The latest attempt at action ${id} is ${latest}, not ${attempt}.`);
  }
  if (claimant !== undefined && claimedBy?.[(attempt ?? latest) - 1] !== claimant) {
    throw new CountersignError("forbidden", `${claimant} did not claim that attempt at action ${id}.`);
  }
}

export function notExternal({ id, tool }: ActionState): CountersignError {
  return new CountersignError("not_claimable", `Action ${id} is run by the gate, because ${tool} is not external.`);
}
