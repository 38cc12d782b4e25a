// Decisions on a whole plan. Each is the ordinary step on every action that it concerns, in one commit.
import { CountersignError } from "../../util/errors.js";
import type { ActionRecord, ActionState } from "../action.js";
import { stillNeededFor } from "../approvers.js";
import { isHeld } from "../lifecycle.js";
import { isNewNote } from "../notes.js";
import { stoppedBy } from "../order.js";
import { requesterOf } from "../people.js";
import { hasFallenShort, isSkipped, planDigest, planStatus } from "../plan.js";
import { record } from "../record.js";
import { Sequence } from "../sequence.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";
import { lapse } from "./lapse.js";
import { type Ballot, endHold, hasItsVotes, recordEnd, requireRole, requireVoter, vote } from "./vote.js";

interface PlanBallot extends Ballot {
  /** The positions of the steps to leave out. */
  skip: readonly number[];
}

/** The steps of `world.steps`, as a decision changes them. They start with their expiries and any stop applied. */
class Steps {
  readonly #sequence: Sequence;
  readonly #actions: ActionRecord[];
  readonly id: string;

  constructor(world: World) {
    this.#sequence = new Sequence(world);
    this.#actions = [...(world.steps ?? [])];
    const plan = this.#actions[0]?.state.plan;
    if (!plan || plan.size !== this.#actions.length) throw new Error("A step of the plan is missing from the ledger.");
    this.id = plan.id;
    this.changeAll(this.held, (each) => lapse(each) ?? { value: subjectOf(each) });
    const short = plan.onFailure === "stop" ? this.states.find(hasFallenShort) : undefined;
    if (!short) return;
    const later = this.held.filter((state) => positionOf(state) > positionOf(short));
    this.changeAll(later, (each) => record(each, stoppedBy(short)));
  }

  get states(): ActionState[] {
    return this.#actions.map(({ state }) => state);
  }

  get held(): ActionState[] {
    return this.states.filter(({ status }) => isHeld(status));
  }

  change(state: ActionState, step: Step<ActionRecord>, isQuiet = false): ActionState {
    const position = positionOf(state);
    const changed = this.#sequence.run(state, { action: this.#actions[position], isQuiet }, step);
    this.#actions[position] = changed;
    return changed.state;
  }

  /** Only the first that changes gives a notice, which stands for them all. */
  changeAll(states: ActionState[], step: Step<ActionRecord>): void {
    let isQuiet = false;
    for (const state of states) if (this.change(state, step, isQuiet) !== state) isQuiet = true;
  }

  decide(): Decided<ActionRecord[]> {
    return this.#sequence.decide(this.#actions);
  }

  requireDigest(digest: string | undefined, by: string): void {
    if (digest === planDigest(this.states) || digest === planDigest(this.states, by)) return;
    const message = `Plan ${this.id} is not the version that this digest names. Look at it again before you decide.`;
    throw new CountersignError("stale_digest", message);
  }

  /** Whether it has been rejected, and no step has this note. */
  wouldLose(note: string | undefined): boolean {
    const rejected = this.#actions.filter(({ state }) => state.status === "rejected");
    return this.held.length === 0 && rejected.length > 0 && rejected.every((step) => isNewNote(step, note));
  }

  notPending(): CountersignError {
    const message = `Plan ${this.id} is ${planStatus(this.states)}, so it is not waiting for a decision.`;
    return new CountersignError("not_pending", message);
  }
}

function positionOf({ plan }: ActionState): number {
  return plan?.position ?? 0;
}

/** The position of the stage that takes the next vote, or 0 if the action has all its votes. */
function openStageOf(state: ActionState): number {
  return stillNeededFor(state)[0]?.stage ?? 0;
}

function asksPerson({ hold }: ActionState): boolean {
  return Boolean(hold?.approvers.length);
}

/** Expires what is overdue, and cancels what comes after a step that has stopped the plan. */
export const settlePlan: Step<ActionRecord[]> = (world) => new Steps(world).decide();

/** Rejects the skipped steps, votes for each other one that this person may decide, and releases the plan if that was all. */
export function voteForPlan({ skip, digest, ...ballot }: PlanBallot): Step<ActionRecord[]> {
  return (world) => {
    const steps = new Steps(world);
    const size = steps.states.length;
    const outside = skip.find((position) => position >= size);
    if (outside !== undefined) {
      const message = `approvePlan: skip has ${outside}, and the plan's positions are 0 to ${size - 1}.`;
      throw new CountersignError("invalid_usage", message);
    }
    const wasApproved = steps.states.some((state) => state.hold && !state.awaitsPlan);
    const skipped = steps.states.filter((state) => skip.includes(positionOf(state)) && isHeld(state.status));
    if (!wasApproved && steps.held.length === 0) {
      const isRepeated = steps.states.every((state) => !state.hold || skip.includes(positionOf(state)));
      const status = planStatus(steps.states);
      if (status === "expired" || (status === "rejected" && isRepeated)) return steps.decide();
      throw steps.notPending();
    }
    steps.requireDigest(digest, ballot.by);
    const tooLate = steps.states.find((state) => skip.includes(positionOf(state)) && state.awaitsPlan !== true);
    if (tooLate?.hold) {
      const message = `Plan ${steps.id} is already approved, so step ${positionOf(tooLate) + 1} cannot be skipped. Reject the plan to stop what has not started.`;
      throw new CountersignError("not_pending", message);
    }

    // The notice of the plan's approval covers its skips.
    const skipsAll = skipped.length === steps.held.length;
    if (skipped.length > 0 && !skipsAll) requireFreeToSkip(steps, ballot);
    for (const state of skipped) steps.change(state, endHold("rejected", ballot), !skipsAll || state !== skipped[0]);
    let hasOpenedStage = false;
    requireAny(steps.states.filter(asksPerson), (state) => {
      if (isSkipped(state)) return requireVoter(state, ballot);
      const voted = steps.change(state, vote({ ...ballot, digest: state.digest, isForPlan: true }), hasOpenedStage);
      hasOpenedStage ||= openStageOf(voted) > openStageOf(state);
    });

    const waiting = steps.held.filter(({ awaitsPlan }) => awaitsPlan);
    if (waiting.every(hasItsVotes)) {
      const state = { status: "approved", awaitsPlan: false } as const;
      steps.changeAll(waiting, (each) => record(each, { type: "released", by: ballot.by, state }));
    }
    return steps.decide();
  };
}

/** Rejects one step. Before the plan is approved that is a skip, which takes a say in the plan. */
export function rejectStep(position: number, ballot: Ballot): Step<ActionRecord[]> {
  return (world) => {
    const steps = new Steps(world);
    const state = steps.states[position] as ActionState;
    if (state.awaitsPlan && isHeld(state.status)) {
      requireSay(steps, ballot);
      requireFreeToSkip(steps, ballot);
    }
    steps.change(state, endHold("rejected", ballot));
    return steps.decide();
  };
}

/** Throws unless this person may edit a step of the waiting plan. Votes on other steps may rest on that one. */
export function checkEditor(ballot: Ballot): Step<ActionRecord[]> {
  return (world) => {
    const steps = new Steps(world);
    requireSay(steps, ballot);
    return steps.decide();
  };
}

/** Throws unless this person is the requester, or has a role that could approve some step. */
function requireSay(steps: Steps, ballot: Ballot): void {
  const asked = steps.states.filter((state) => asksPerson(state) && ballot.by !== requesterOf(state));
  requireAny(asked, (state) => requireRole(state, ballot));
}

/** An approver may have voted for one step only because of another, such as a refund and the cancellation of its order. */
function requireFreeToSkip({ id, states }: Steps, { by }: Ballot): void {
  const isBound = (state: ActionState): boolean | undefined =>
    by === requesterOf(state) && state.votes?.some((each) => each.by !== by);
  if (!states.some(isBound)) return;
  const message = `An approver has voted for plan ${id} as it stands, so its requester cannot leave a step out. Confirm or reject the whole plan.`;
  throw new CountersignError("in_plan", message);
}

/** Ends every step that has not started. The requester may reject, and so may a role that could approve any step. */
export function endPlan(status: "rejected" | "cancelled", ballot: Ballot): Step<ActionRecord[]> {
  return (world) => {
    const steps = new Steps(world);
    if (status === "rejected") requireSay(steps, ballot);
    const hasEndedSo = (state: ActionState): boolean =>
      state.status === "expired" || (state.status === status && state.endedBy !== undefined);
    const last = steps.states.findLast(({ hold }) => hold);
    if (steps.held.length === 0 && !(last && hasEndedSo(last))) throw steps.notPending();
    if (steps.wouldLose(ballot.note)) throw steps.notPending();
    if (ballot.ifDigest !== undefined && steps.held.length > 0) steps.requireDigest(ballot.ifDigest, ballot.by);
    steps.changeAll(steps.held, (each) => recordEnd(each, status, ballot));
    return steps.decide();
  };
}

/** Tries every step, and throws the first refusal if all of them refuse. */
function requireAny(states: ActionState[], attempt: (state: ActionState) => void): void {
  const refusals = states.flatMap((state) => {
    try {
      attempt(state);
      return [];
    } catch (error) {
      if (error instanceof CountersignError) return error;
      throw error;
    }
  });
  if (refusals.length > 0 && refusals.length === states.length) throw refusals[0];
}
