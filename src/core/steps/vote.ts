import { CountersignError } from "../../util/errors.js";
import type { ActionRecord, ActionState, Vote } from "../action.js";
import {
  canRule,
  canVote,
  describeApprovers,
  neededNow,
  staffOf,
  stillNeeded,
  stillNeededFor,
  tally,
} from "../approvers.js";
import { isHeld } from "../lifecycle.js";
import { isNewNote, withNote } from "../notes.js";
import { isProposer, isSamePerson, requesterOf } from "../people.js";
import { type Recorded, record } from "../record.js";
import type { Step, World } from "../step.js";
import { unlessExpired } from "./lapse.js";

export interface Ballot {
  by: string;
  roles: string[];
  /** The digest of the version that the approver saw. */
  digest?: string;
  /** For a rejection, which otherwise ends every version. */
  ifDigest?: string;
  note?: string;
  /** It is cast by a vote on the action's whole plan. */
  isForPlan?: boolean;
  /** The voter is no approver, so may only confirm an action of their own. */
  asRequester?: boolean;
}

/** A vote for the action as it stands. One that comes again, or after the last one needed, changes nothing. */
export function vote(ballot: Ballot): Step<ActionRecord> {
  return unlessExpired((world, action) => {
    const { state } = action;
    if (state.status !== "pending" && !wasApproved(state)) throw notPending(state);
    if (state.awaitsPlan && !ballot.isForPlan) {
      const message = `Action ${state.id} is a step of plan ${state.plan?.id}, and cannot be approved alone. Approve the plan.`;
      throw new CountersignError("in_plan", message);
    }

    const cast = voteFor(state, ballot, world.now);
    const own = state.votes?.find(({ by }) => isSamePerson(by, ballot.by));
    const votes = [...(state.votes ?? []).filter((each) => each !== own), cast];
    requireVoter(state, ballot);
    const repeated = own && (state.status !== "pending" || !addsTo(state, own, votes));
    if (ballot.digest !== undefined || !repeated) requireDigest(state, ballot);
    if (repeated || state.status !== "pending") return { value: action };
    requireTurn(state, cast);

    const [wasOpen] = stillNeededFor(state);
    const [open] = stillNeededFor({ hold: state.hold, votes });
    // A vote that opens a stage restates the hold, so that its event alone says who is asked next.
    const hold = open && open.stage !== wasOpen?.stage ? state.hold : undefined;
    const content = withNote(action.content, ballot, state.digest);
    const status = statusWithVotes({ ...state, votes });
    return record(world, { type: "voted", by: ballot.by, state: { status, votes, hold, code: null }, content });
  });
}

/**
 * Whether a person's new vote does more than their first: the policy may since have come to need another role, or
 * another order. A vote that closed an earlier stage stays there.
 */
function addsTo({ hold, votes: before = [] }: ActionState, own: Vote, after: readonly Vote[]): boolean {
  const approvers = hold?.approvers ?? [];
  const missing = (votes: readonly Vote[]): number =>
    stillNeeded(approvers, votes).reduce((sum, { quorum }) => sum + quorum, 0);
  const isSpent = tally(approvers, before).some(({ needed, votes }) => needed.length === 0 && votes.includes(own));
  return !isSpent && missing(after) < missing(before);
}

/** The requester may reject, and so may a role of any stage. Cancelling withdraws the proposal, and takes no role. */
export function endHold(status: "rejected" | "cancelled", ballot: Ballot): Step<ActionRecord> {
  return unlessExpired((world, action) => {
    const { state } = action;
    if (state.status === status) {
      if (!isNewNote(action, ballot.note)) return { value: action };
      const message = `Action ${state.id} was already ${status} by ${state.endedBy}. Your note was not recorded.`;
      throw new CountersignError("not_pending", message);
    }
    if (!isHeld(state.status)) throw notPending(state);
    if (status === "rejected" && ballot.by !== requesterOf(state)) requireRole(state, ballot);
    if (ballot.ifDigest !== undefined && ballot.ifDigest !== state.digest) throw staleDigest(state);
    return recordEnd(world, status, ballot);
  });
}

export function recordEnd(world: World, status: "rejected" | "cancelled", { by, note = "" }: Ballot): Recorded {
  return record(world, { type: status, by, state: { status, endedBy: by, code: null }, content: { note } });
}

export function hasItsVotes(state: ActionState): boolean {
  return stillNeededFor(state).length === 0;
}

export function statusWithVotes(state: ActionState): "approved" | "pending" {
  return hasItsVotes(state) && !state.awaitsPlan ? "approved" : "pending";
}

export function voteFor(state: ActionState, { by, roles }: Ballot, at: number): Vote {
  const digest = state.digest ?? "";
  return confirms(state, by) ? { by, roles: [], digest, at, requester: true } : { by, roles, digest, at };
}

function confirms(state: ActionState, by: string): boolean {
  return by === requesterOf(state) && canVote(state.hold?.approvers ?? [], [], true);
}

/** Whether they may vote as an approver. Someone whose confirmation is needed must keep their one vote for that. */
export function isApprover(state: ActionState, { by, asRequester }: Ballot): boolean {
  const mustConfirm = isSamePerson(by, requesterOf(state)) && confirms(state, requesterOf(state));
  return !asRequester && !mustConfirm && (state.hold?.self === true || !isProposer(state, by));
}

/** Whether the ballot counts for the open stage. */
export function isInTurn(state: ActionState, ballot: Ballot): boolean {
  const open = neededNow(state.hold?.approvers ?? [], state.votes ?? []);
  return confirms(state, ballot.by)
    ? canVote(open, [], true)
    : isApprover(state, ballot) && canVote(open, ballot.roles);
}

export function hasVoted({ votes = [] }: ActionState, by: string): boolean {
  return votes.some((each) => isSamePerson(each.by, by));
}

function wasApproved({ status, hold, startedAt }: ActionState): boolean {
  return status === "approved" || (hold !== undefined && startedAt !== undefined);
}

export function notPending({ id, status }: ActionState): CountersignError {
  return new CountersignError("not_pending", `Action ${id} is ${status}, so it is not waiting for a decision.`);
}

/** Throws unless the person has a part in some stage. */
export function requireVoter(state: ActionState, ballot: Ballot): void {
  const { id, hold, principal } = state;
  const { by } = ballot;
  if (confirms(state, by)) return;
  if (!isApprover(state, ballot)) {
    const part = isSamePerson(by, principal.id) ? "proposed" : "asked for";
    throw new CountersignError("self_approval", `${by} ${part} action ${id}, so cannot approve it.`);
  }
  if (hold?.approvers.length && staffOf(hold.approvers).length === 0)
    throw new CountersignError(
      "missing_role",
      `Only ${requesterOf(state)}, who asked for action ${id}, can confirm it.`,
    );
  requireRole(state, ballot);
}

/** A vote that its stage does not need is still taken, while that stage is open. */
function requireTurn({ id, hold, votes = [] }: ActionState, { by, roles, requester }: Vote): void {
  const open = tally(hold?.approvers ?? [], votes).find(({ needed }) => needed.length > 0);
  if (!open || canVote(open.approvers, roles, requester)) return;
  const message = `It is not the turn of ${by}. Action ${id} now needs ${describeApprovers(open.needed)}.`;
  throw new CountersignError("out_of_turn", message);
}

export function requireRole({ id, hold }: ActionState, { by, roles }: Pick<Ballot, "by" | "roles">): void {
  if (!hold || canRule(hold.approvers, roles)) return;
  const wanted = [...new Set(staffOf(hold.approvers).map(({ role }) => role))].join(" or ");
  throw new CountersignError("missing_role", `Deciding action ${id} takes the role ${wanted}, which ${by} lacks.`);
}

export function requireDigest(state: ActionState, { digest }: Ballot): void {
  // In ledger format 1, only the code of a pending action shows that it was reopened.
  const wasReopened = state.reopenings !== undefined || (state.status === "pending" && Boolean(state.code));
  if (digest === undefined && (wasReopened || state.proposedCall !== undefined)) {
    const message = `Action ${state.id} was ${wasReopened ? "held again" : "edited"}. Look at it again, and name its digest with your vote.`;
    throw new CountersignError("digest_required", message);
  }
  if (digest !== undefined && digest !== state.digest) throw staleDigest(state);
}

export function staleDigest({ id }: ActionState): CountersignError {
  const message = `Action ${id} is not the version that this digest names. Look at it again before you decide.`;
  return new CountersignError("stale_digest", message);
}
