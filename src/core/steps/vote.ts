import { CountersignError } from "../../util/errors.js";
import type { ActionRecord, ActionState, Vote } from "../action.js";
import { canVote, stillNeeded } from "../approvers.js";
import { isHeld } from "../lifecycle.js";
import { isSamePerson } from "../people.js";
import { record } from "../record.js";
import type { Step } from "../step.js";
import { unlessExpired } from "./lapse.js";

export interface Ballot {
  by: string;
  roles: string[];
  /** The digest of the version that the approver saw. */
  digest?: string;
  note?: string;
}

/** A vote for the action as it stands. One that comes again, or after the last one needed, changes nothing. */
export function vote(ballot: Ballot): Step<ActionRecord> {
  return unlessExpired((world, action) => {
    const { state } = action;
    if (state.status !== "pending" && !wasApproved(state)) throw notPending(state);

    requireVoter(state, ballot);
    // The policy may have come to need a role that the first vote did not name.
    const own = state.votes?.find(({ by }) => isSamePerson(by, ballot.by));
    const repeated = own && (state.status !== "pending" || ballot.roles.every((role) => own.roles.includes(role)));
    if (ballot.digest !== undefined || !repeated) requireDigest(state, ballot);
    if (repeated || state.status !== "pending") return { value: action };

    const votes = [
      ...(state.votes ?? []).filter((each) => each !== own),
      voteFor(state.digest ?? "", ballot, world.now),
    ];
    const status = stillNeeded(state.hold?.approvers ?? [], votes).length === 0 ? "approved" : "pending";
    const content = ballot.note === undefined ? undefined : { note: ballot.note };
    return record(world, { type: "voted", by: ballot.by, state: { status, votes, code: null }, content });
  });
}

/** Rejecting takes a role that could approve. Cancelling withdraws the proposal, and takes no role. */
export function endHold(status: "rejected" | "cancelled", ballot: Ballot): Step<ActionRecord> {
  return unlessExpired((world, action) => {
    const { state } = action;
    if (state.status === status) return { value: action };
    if (!isHeld(state.status)) throw notPending(state);
    if (status === "rejected") requireRole(state, ballot);
    return record(world, {
      type: status,
      by: ballot.by,
      state: { status, endedBy: ballot.by, code: null },
      content: { note: ballot.note ?? "" },
    });
  });
}

export function voteFor(digest: string, { by, roles }: Ballot, at: number): Vote {
  return { by, roles, digest, at };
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

export function requireVoter(state: ActionState, ballot: Ballot): void {
  if (isSamePerson(ballot.by, state.principal.id) && !state.hold?.self) {
    throw new CountersignError("self_approval", `${ballot.by} proposed action ${state.id}, so cannot approve it.`);
  }
  requireRole(state, ballot);
}

/** An action that no person was asked about asks for no role. */
export function requireRole({ id, hold }: ActionState, { by, roles }: Pick<Ballot, "by" | "roles">): void {
  if (!hold?.approvers.length || canVote(hold.approvers, roles)) return;
  const wanted = hold.approvers.map(({ role }) => role).join(" or ");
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
