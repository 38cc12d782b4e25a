import { DAY, MINUTE } from "../util/duration.js";
import { type ActionRecord, type ActionState, failedPartly, isWrite, proposedIndexOf, type Repeat } from "./action.js";
import { awaitsCollection } from "./delivery.js";
import { inverseIdentity, keysToFile } from "./identity.js";
import { hasHappened, isLive, isLiveOrExecuted } from "./lifecycle.js";
import { type Candidate, isInSession, type Related, relatedActions } from "./related.js";
import type { Rulebook } from "./rulebook.js";
import { type Snapshot, subjectOf, type World, type Writes } from "./step.js";
import { iso } from "./views.js";

const REJECTION_HOLDS_MS = DAY;
const PARTLY_DONE_HOLDS_MS = 10 * MINUTE;
/** For how long an executed action that is its session's latest write makes an identical call a duplicate. */
const UNTIL_CHANGE_MS: Partial<Record<Repeat, number>> = { after_change: 10 * MINUTE, ask_after_change: DAY };

/** Why a person must see a new action first. */
export interface Warning {
  detail: string;
  /** The earlier action that it would repeat. */
  repeats?: string;
  /** It rests on nothing but a match by arguments. */
  byArguments?: boolean;
}

export type Precedent =
  /** The caller gets the earlier action's outcome. That may be an inverse which is undoing the same call. */
  | { kind: "same"; action: ActionRecord }
  | { kind: "conflict"; action: ActionRecord; detail: string }
  /** `duplicates` is the action that would have answered for it, but for observe mode. */
  | { kind: "new"; warning?: Warning; duplicates?: string };

type Terms = Pick<Rulebook, "name" | "repeatWindowMs">;

/** What the ledger's earlier actions mean for this one. While `observing`, a match by arguments alone is no duplicate. */
export function findPrecedent(world: World, candidate: Candidate, terms: Terms, observing = false): Precedent {
  if (world.matches.length === 0) return { kind: "new" };
  const related = relatedActions(world, candidate);
  const earlier = related.filter(({ editedAway }) => !editedAway);

  const conflict = earlier.find(({ action, sameCall }) => !sameCall && isLiveOrExecuted(action.state.status))?.action;
  if (conflict) return { kind: "conflict", action: conflict, detail: describeConflict(conflict, candidate) };

  const repeated = earlier.find(
    ({ action }) => action.state.status === "executed" && age(world, action) < (terms.repeatWindowMs ?? Infinity),
  )?.action;
  const blocking = repeated && blocksRepeat(world, repeated, candidate.repeat) ? repeated : undefined;
  const action = answeringAction(world, earlier, candidate, observing ? undefined : blocking);
  // Another policy's tool of the same name may do something else, and its result is not for this one's agents.
  if (action && action.state.gate !== terms.name && isLiveOrExecuted(action.state.status)) {
    const { id, status, gate } = action.state;
    const detail = `Action ${id} (${status}) already covers it, under the policy named "${gate}". Give one of the two tools another name.`;
    return { kind: "conflict", action, detail };
  }
  if (action) return { kind: "same", action };
  return { kind: "new", warning: warningOf(world, related, candidate, repeated), duplicates: blocking?.state.id };
}

/** `blocking` is the latest identical action that executed, if the tool's `repeat` makes this call its duplicate. */
function answeringAction(
  world: World,
  earlier: Related[],
  { resumed, proposer }: Candidate,
  blocking: ActionRecord | undefined,
): ActionRecord | undefined {
  const find = (test: (each: Related) => boolean | undefined): ActionRecord | undefined => earlier.find(test)?.action;
  const latest = find(({ action, sameCall }) => sameCall && action.state.principal.id === proposer);
  return (
    find(({ action }) => isLive(action.state.status)) ??
    liveInverse(world, earlier) ??
    find(({ action, keyed, redelivered }) => action.state.status === "executed" && (keyed || redelivered)) ??
    find(({ redelivered }) => redelivered && resumed) ??
    (latest && awaitsCollection(world, latest) === "yes" ? latest : undefined) ??
    blocking ??
    find(({ action, sameCall }) => sameCall && isRecentRejection(world, action))
  );
}

function warningOf(
  world: World,
  related: Related[],
  { repeat }: Candidate,
  repeated: ActionRecord | undefined,
): Warning | undefined {
  const earlier = related.filter(({ editedAway }) => !editedAway);
  const lastRun = earlier.find(({ action: { state } }) => hasHappened(state.status));
  if (lastRun?.action.state.status === "undone") {
    const byArguments = !earlier.some(
      ({ action, keyed, redelivered }) => action.state.id === lastRun.action.state.id && (keyed || redelivered),
    );
    return { detail: "The same action was undone before.", repeats: lastRun.action.state.id, byArguments };
  }
  const edited = related.find(({ action, editedAway }) => editedAway && isLiveOrExecuted(action.state.status))?.action
    .state;
  if (edited) {
    return { detail: `Action ${edited.id} was proposed for the same item, and an approver changed it to another.` };
  }
  const failed = earlier.find(({ action, sameCall }) => sameCall && isPartlyDone(world, action))?.action.state;
  if (failed && repeat !== "allow") {
    const detail = `The same call has just failed as action ${failed.id}, and may be partly done.`;
    return { detail, repeats: failed.id, byArguments: true };
  }
  if (!repeated) return undefined;
  const mayBeUndelivered = isWrite(repeated.state.tier) && awaitsCollection(world, repeated) === "unclear";
  if (repeat !== "ask" && repeat !== "ask_after_change" && !mayBeUndelivered) return undefined;
  const { id, startedAt, createdAt } = repeated.state;
  return {
    detail: `The same action has already run, at ${iso(startedAt ?? createdAt)}, as ${id}.`,
    repeats: id,
    byArguments: true,
  };
}

/** The keys under which `findPrecedent` looks for inverses. They are known only once the matches have been loaded. */
export function inverseKeys({ matches }: Snapshot): string[] {
  const executed = matches.filter(({ action: { state } }) => state.status === "executed" && isWrite(state.tier));
  return executed.flatMap(({ action: { state } }) => (state.undoes === undefined ? inverseIdentity(state.id) : []));
}

/** While an action's inverse is running or in doubt, nobody knows whether the action is still in effect. */
function liveInverse({ matches }: World, earlier: Related[]): ActionRecord | undefined {
  const executed = earlier.filter(({ action }) => action.state.status === "executed");
  return matches.find(
    ({ action: { state } }) => isLive(state.status) && executed.some(({ action }) => action.state.id === state.undoes),
  )?.action;
}

function describeConflict({ state }: ActionRecord, { keys }: Candidate): string {
  const sameRequest = keys.request !== undefined && state.identity?.request === keys.request;
  return sameRequest
    ? `Its request key belongs to action ${state.id} (${state.status}), which has other arguments or another tool.`
    : `Action ${state.id} (${state.status}) already covers the same item with other arguments.`;
}

function blocksRepeat(world: World, action: ActionRecord, repeat: Repeat): boolean {
  const untilChangeMs = UNTIL_CHANGE_MS[repeat];
  return untilChangeMs === undefined ? repeat === "block" : isLatestWrite(world, action, untilChangeMs);
}

function isPartlyDone(world: World, action: ActionRecord): boolean {
  return failedPartly(action.state) && isLatestWrite(world, action, PARTLY_DONE_HOLDS_MS);
}

/** Whether it ended within that time, and no write has executed in its session since. */
function isLatestWrite(world: World, action: ActionRecord, withinMs: number): boolean {
  const { executedIndex, endedIndex = 0 } = action.state;
  const lastWriteIndex = isInSession(world, action) ? (world.session?.lastWriteIndex ?? 0) : 0;
  return lastWriteIndex <= (executedIndex ?? endedIndex) && age(world, action) < withinMs;
}

function isRecentRejection(world: World, action: ActionRecord): boolean {
  return action.state.status === "rejected" && age(world, action) < REJECTION_HOLDS_MS;
}

function maySucceedLate({ state: { status, tier, quietAt } }: ActionRecord): boolean {
  return quietAt !== undefined && isWrite(tier) && !hasHappened(status);
}

/** The same action, ruled out before `world.action` was proposed, that has since executed or been accepted. */
export function overtakenBy(world: World, candidate: Candidate): ActionRecord | undefined {
  const own = subjectOf(world).state;
  const proposedIndex = proposedIndexOf(own);
  // Without a key, both are in one session, so its chain gives their order even if the clock has jumped.
  const executedSince = ({ executedIndex = 0, updatedAt }: ActionState): boolean =>
    proposedIndex === undefined ? updatedAt > own.createdAt : executedIndex > proposedIndex;
  return relatedActions(world, candidate).find(({ action: { state }, keyed, editedAway }) => {
    // An acknowledged contradiction is null.
    if (editedAway || (state.quietAt === undefined && state.contradiction === undefined)) return false;
    if (isLive(state.status)) return state.acceptedUntil !== undefined;
    return state.status === "executed" && (keyed || executedSince(state));
  })?.action;
}

function age(world: World, { state }: ActionRecord): number {
  return world.now - state.updatedAt;
}

/** Makes an action the only one that is filed under each of these keys. Undefined if it already is. */
export function refile({ matches }: World, keys: (string | undefined)[], actionId: string): Writes | undefined {
  const filed = matches.map(({ identity, action }) => ({ identity, actionId: action.state.id }));
  const isNew = (key: string): boolean => !filed.some((link) => link.identity === key && link.actionId === actionId);
  const link = keys.flatMap((identity) => (identity !== undefined && isNew(identity) ? { identity, actionId } : []));
  const unlink = filed.filter(({ identity }) => link.some((each) => each.identity === identity));
  return link.length > 0 ? { link, unlink } : undefined;
}

/**
 * Adds the candidate to the index, and drops the links that `findPrecedent` can never need again, so that a call
 * repeated ten thousand times is as quick to look up as the first.
 */
export function fileCandidate(world: World, { id, keys }: Candidate): Pick<Writes, "link" | "unlink"> {
  const newest = new Set<string>();
  const superseded = world.matches.filter(({ identity, action }) => {
    const { status, identity: theirs, undoes } = action.state;
    if (identity === keys.callId) return true;
    if (undoes !== undefined || isLive(status) || isRecentRejection(world, action)) return false;
    if (maySucceedLate(action) || isPartlyDone(world, action)) return false;
    // News may come out of order, so the newest failure that was only reported stays too.
    if (!hasHappened(status) && action.state.settledBy === undefined) return true;
    const group = `${identity} ${status} ${theirs?.given ?? theirs?.call} ${action.state.proposedCall} ${theirs?.key} ${action.state.sent}`;
    if (newest.has(group)) return true;
    newest.add(group);
    return false;
  });
  return {
    link: keysToFile(keys).map((identity) => ({ identity, actionId: id })),
    unlink: superseded.map(({ identity, action }) => ({ identity, actionId: action.state.id })),
  };
}
