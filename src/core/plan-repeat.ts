// What a plan means for the same plan, proposed again. Its steps count as one write, whose parts do not outdate each other.
import { DAY } from "../util/duration.js";
import { type ActionRecord, type ActionState, isWrite } from "./action.js";
import { awaitsCollection } from "./delivery.js";
import { isLive } from "./lifecycle.js";
import { isDuplicate, isSkipped, planStatus } from "./plan.js";
import type { World } from "./step.js";

const EXECUTED_ANSWERS_MS = DAY;

export interface EarlierPlan {
  steps: ActionRecord[];
  /** The session's latest call with the new proposal's call id had the same steps. */
  isRedelivered: boolean;
  /** No other write has executed in the session since its last step did, or since it was proposed. */
  isLatest: boolean;
  /** Nor has any since it was proposed, which is when it passed over its duplicates. */
  isAlone: boolean;
}

/** The keys of the new proposal's call id: alone, and together with its steps. */
export type CallKeys = [callId: string | undefined, planCall: string | undefined];

export function earlierPlan(world: World, steps: ActionRecord[], callKeys: CallKeys): EarlierPlan {
  const { plan } = (steps[0] as ActionRecord).state;
  const [byId, bySteps] = callKeys.map(
    (key) => world.matches.find(({ identity }) => identity === key)?.action.state.id,
  );
  const { lastWriteIndex = 0, latestPlan } = world.session ?? {};
  const lastOtherIndex = latestPlan && latestPlan.id === plan?.id ? latestPlan.writeBefore : lastWriteIndex;
  const latest = (indexOf: (step: ActionState) => number | undefined): number =>
    Math.max(...steps.map(({ state }) => indexOf(state) ?? 0));
  return {
    steps,
    isRedelivered: byId !== undefined && byId === bySteps,
    isLatest: lastOtherIndex <= latest(({ executedIndex, hold }) => executedIndex ?? hold?.index),
    isAlone: lastOtherIndex <= latest(({ hold }) => hold?.index),
  };
}

/** Whether the new proposal is that plan. With `collects`, so is one that fell short, until its proposer has heard that. */
export function answersForItsRepeat(world: World, earlier: EarlierPlan, collects: boolean): boolean {
  const states = earlier.steps.map(({ state }) => state);
  const status = planStatus(states);
  const wasRejected = states.some((step) => step.status === "rejected" && !isSkipped(step));
  if (wasRejected || ["pending", "running", "rejected"].includes(status)) return true;
  const isBeingUndone = world.matches.some(
    ({ action: { state } }) => isLive(state.status) && states.some(({ id }) => id === state.undoes),
  );
  if (isBeingUndone) return false;
  const isUncollected = earlier.steps.some((step) => awaitsCollection(world, step) === "yes");
  if (status !== "executed") return collects && isUncollected;
  const writes = states.filter((step) => step.status === "executed" && isWrite(step.tier));
  const isRecent = writes.some(({ updatedAt }) => world.now - updatedAt < EXECUTED_ANSWERS_MS);
  return isUncollected || (writes.length > 0 && earlier.isRedelivered) || (isRecent && earlier.isLatest);
}

/** A write that did a step's work for the earlier plan, and is still in effect. */
interface DoneStep {
  id: string;
  /** Only that plan has written since. */
  isCurrent: boolean;
}

export function doneStep({ matches }: World, earlier: EarlierPlan, position: number): DoneStep | undefined {
  const { state } = earlier.steps[position] as ActionRecord;
  const [id, isCurrent] = isDuplicate(state) ? [state.repeats, earlier.isAlone] : [state.id, earlier.isLatest];
  const done = matches.find(({ action }) => action.state.id === id)?.action.state;
  return done?.status === "executed" && isWrite(done.tier) ? { id: done.id, isCurrent } : undefined;
}
