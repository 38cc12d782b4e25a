// What a plan means for the same plan, proposed again. Its steps count as one write, whose parts do not outdate each other.
import { DAY } from "../util/duration.js";
import { type ActionRecord, isWrite } from "./action.js";
import { awaitsCollection } from "./delivery.js";
import { isDuplicate, isSkipped, planStatus } from "./plan.js";
import type { Candidate } from "./related.js";
import type { World } from "./step.js";

const EXECUTED_ANSWERS_MS = DAY;

export interface EarlierPlan {
  steps: readonly ActionRecord[];
  /** It is the session's latest call with the new proposal's call id. */
  isRedelivered: boolean;
  /** No other write has executed in the session since its last step did, or since it was proposed. */
  isLatest: boolean;
}

/** The new plan's first step, which has its call id. */
interface FirstStep {
  draft: { state: { callId?: string } };
  candidate?: Candidate;
}

export function earlierPlan(
  world: World,
  steps: readonly ActionRecord[],
  { draft, candidate }: FirstStep,
): EarlierPlan {
  const { id, repeats, callId } = (steps[0] as ActionRecord).state;
  // A step that was passed over is not filed by its call id.
  const latest = world.matches.find(({ identity }) => identity === candidate?.keys.callId)?.action.state.id ?? id;
  const lastIndex = Math.max(...steps.map(({ state }) => state.executedIndex ?? state.hold?.index ?? 0));
  return {
    steps,
    isRedelivered: callId !== undefined && callId === draft.state.callId && (latest === id || latest === repeats),
    isLatest: (world.session?.lastWriteIndex ?? 0) <= lastIndex,
  };
}

/** Whether the new proposal is that plan. With `collects`, so is one that fell short, until its proposer has heard that. */
export function answersForItsRepeat(world: World, earlier: EarlierPlan, collects: boolean): boolean {
  const states = earlier.steps.map(({ state }) => state);
  const status = planStatus(states);
  const wasRejected = states.some((step) => step.status === "rejected" && !isSkipped(step));
  if (wasRejected || ["pending", "running", "rejected"].includes(status)) return true;
  const isUncollected = earlier.steps.some((step) => awaitsCollection(world, step) === "yes");
  if (status !== "executed") return collects && isUncollected;
  const writes = states.filter((step) => step.status === "executed" && isWrite(step.tier));
  const isRecent = writes.some(({ updatedAt }) => world.now - updatedAt < EXECUTED_ANSWERS_MS);
  return isUncollected || (writes.length > 0 && earlier.isRedelivered) || (isRecent && earlier.isLatest);
}

/** The id of the write that did a step's work for the earlier plan, if that is still in effect. */
export function doneBy({ matches }: World, { steps }: EarlierPlan, position: number): string | undefined {
  const { state } = steps[position] as ActionRecord;
  const id = isDuplicate(state) ? state.repeats : state.id;
  const done = matches.find(({ action }) => action.state.id === id)?.action.state;
  return done?.status === "executed" && isWrite(done.tier) ? done.id : undefined;
}
