import { type ActionRecord, type Identity, isLive, isWrite, type Repeat, stands } from "./action.js";
import { DAY, MINUTE } from "./duration.js";
import { deliveryMark, type IdentityKeys, inverseIdentity, keysToFile, sentDigest } from "./identity.js";
import { type Snapshot, subjectOf, type World, type Writes } from "./step.js";

const REJECTION_HOLDS_MS = DAY;
const AFTER_CHANGE_HOLDS_MS = 10 * MINUTE;

export interface Candidate {
  id: string;
  identity: Identity;
  keys: IdentityKeys;
  /** For a proposed write: the digest of its arguments exactly as they were sent, which no change of schema moves. */
  sent?: string;
  repeat: Repeat;
}

export type Precedent =
  /** The earlier action answers for this one: it is live, it executed, it was rejected, or it is an inverse at work. */
  | { kind: "same"; action: ActionRecord }
  | { kind: "conflict"; action: ActionRecord; detail: string }
  /** A new action. With `ask`, a person must see it first, for that reason. */
  | { kind: "new"; ask?: string };

interface Earlier {
  action: ActionRecord;
  sameCall: boolean;
  /** Found by a key of either kind. */
  keyed: boolean;
  redelivered: boolean;
  /** It was proposed under this key in another session, and an approver's edit has given it another. */
  leftKey: boolean;
}

/** What the ledger's earlier actions mean for this one. */
export function findPrecedent(world: World, candidate: Candidate, repeatWindowMs: number | undefined): Precedent {
  if (world.matches.length === 0) return { kind: "new" };
  const related = relatedActions(world, candidate);
  const earlier = related.filter(({ leftKey }) => !leftKey);

  const conflict = earlier.find(({ action, sameCall }) => !sameCall && stands(action.state.status))?.action;
  if (conflict) return { kind: "conflict", action: conflict, detail: describeConflict(conflict, candidate) };

  const live = earlier.find(({ action }) => isLive(action.state.status));
  if (live) return { kind: "same", action: live.action };

  const executed = earlier.filter(({ action }) => action.state.status === "executed");
  const inverse = liveInverse(world, executed);
  if (inverse) return { kind: "same", action: inverse };

  const binding = executed.find(({ keyed, redelivered }) => keyed || redelivered);
  if (binding) return { kind: "same", action: binding.action };

  const repeated = executed.find(({ action }) => age(world, action) < (repeatWindowMs ?? Infinity))?.action;
  if (repeated && blocksRepeat(world, repeated, candidate.repeat)) return { kind: "same", action: repeated };

  const rejected = earlier.find(({ action, sameCall }) => sameCall && isRecentRejection(world, action));
  if (rejected) return { kind: "same", action: rejected.action };

  const lastRun = earlier.find(({ action: { state } }) => state.status === "executed" || state.status === "undone");
  if (lastRun?.action.state.status === "undone") return { kind: "new", ask: "The same action was undone before." };
  const edited = related.find(({ action, leftKey }) => leftKey && stands(action.state.status))?.action;
  if (edited) {
    const ask = `Action ${edited.state.id} was proposed for the same item, and an approver changed it to another.`;
    return { kind: "new", ask };
  }
  const partlyDone = earlier.find(({ action, sameCall }) => sameCall && isPartlyDone(world, action))?.action;
  if (partlyDone && candidate.repeat !== "allow") {
    return {
      kind: "new",
      ask: `The same call has just failed as action ${partlyDone.state.id}, and may be partly done.`,
    };
  }
  if (repeated && candidate.repeat === "ask") return { kind: "new", ask: "The same action has already run." };
  return { kind: "new" };
}

/** The keys under which `findPrecedent` looks for inverses. They are known only once the matches have been loaded. */
export function inverseKeys({ matches }: Snapshot): string[] {
  const executed = matches.filter(({ action: { state } }) => state.status === "executed" && isWrite(state.tier));
  return executed.flatMap(({ action: { state } }) => (state.undoes === undefined ? inverseIdentity(state.id) : []));
}

/** While an action's inverse is running or in doubt, nobody knows whether the action still stands. */
function liveInverse({ matches }: World, executed: Earlier[]): ActionRecord | undefined {
  return matches.find(
    ({ action: { state } }) => isLive(state.status) && executed.some(({ action }) => action.state.id === state.undoes),
  )?.action;
}

// The index may point at an action that an edit has since moved elsewhere, so the action's own identity decides.
function relatedActions(world: World, { id, identity, keys, sent }: Candidate): Earlier[] {
  return world.matches.flatMap(({ identity: foundBy, action }) => {
    const { identity: theirs, proposedCall, proposedGiven } = action.state;
    if (action.state.id === id || action.state.undoes !== undefined) return [];
    const isByDelivery = foundBy === keys.delivery || foundBy === keys.sent?.delivery;
    if (isByDelivery && differ(identity.request, theirs?.request)) return [];
    // A default such as today's date may give the same words another key, and so make them another action.
    const sameWords =
      (sent !== undefined && sent === sentDigest(action.state)) ||
      (identity.given !== undefined && identity.given === (proposedGiven ?? theirs?.given));
    const sameGiven =
      sameWords && (!differ(identity.key, theirs?.key) || proposedCall !== undefined || isRedelivery(keys, action));
    const sameCall = identity.call === theirs?.call || identity.call === proposedCall || sameGiven;
    const redelivered = isByDelivery || (sameGiven && isRedelivery(keys, action));
    const keyed = foundBy === keys.key || foundBy === keys.request;
    const holdsKey = foundBy === theirs?.key || foundBy === theirs?.request;
    // Its own session is only trying again, and is told of the edit.
    const leftKey = keyed && !holdsKey && proposedCall !== undefined && !isInSession(world, action);
    return sameCall || holdsKey || leftKey ? [{ action, sameCall, keyed, redelivered, leftKey }] : [];
  });
}

function differ(left: string | undefined, right: string | undefined): boolean {
  return left !== undefined && right !== undefined && left !== right;
}

function isRedelivery({ delivery }: IdentityKeys, { state: { callId } }: ActionRecord): boolean {
  return callId !== undefined && delivery?.endsWith(deliveryMark(callId)) === true;
}

function describeConflict({ state }: ActionRecord, { keys }: Candidate): string {
  const sameRequest = keys.request !== undefined && state.identity?.request === keys.request;
  return sameRequest
    ? `Its request key belongs to action ${state.id} (${state.status}), which has other arguments or another tool.`
    : `Action ${state.id} (${state.status}) already covers the same item with other arguments.`;
}

function blocksRepeat(world: World, action: ActionRecord, repeat: Repeat): boolean {
  // An action that ran after a hold keeps answering for a while, so that the caller's retry collects its result.
  const untilChange = repeat === "after_change" || (repeat === "allow" && action.state.hold !== undefined);
  if (!untilChange) return repeat === "block";
  return isLatestWrite(world, action, action.state.executedIndex);
}

function isPartlyDone(world: World, action: ActionRecord): boolean {
  const { status, partlyDone, failedIndex } = action.state;
  return status === "failed" && partlyDone === true && isLatestWrite(world, action, failedIndex);
}

/** Whether it ended a short while ago, at this place in its session's chain, and no write has executed there since. */
function isLatestWrite(world: World, action: ActionRecord, endedIndex = 0): boolean {
  const isWrittenOver = isInSession(world, action) && (world.session?.lastWriteIndex ?? 0) > endedIndex;
  return !isWrittenOver && age(world, action) < AFTER_CHANGE_HOLDS_MS;
}

function isInSession({ session }: World, { state }: ActionRecord): boolean {
  return state.session === session?.id;
}

function isRecentRejection(world: World, action: ActionRecord): boolean {
  return action.state.status === "rejected" && age(world, action) < REJECTION_HOLDS_MS;
}

function maySucceedLate({ state: { status, tier, quietAt } }: ActionRecord): boolean {
  return quietAt !== undefined && isWrite(tier) && status !== "executed" && status !== "undone";
}

/** The same action, written off before `world.action` was proposed, that has since turned out to have executed. */
export function overtakenBy(world: World, candidate: Candidate): ActionRecord | undefined {
  const { createdAt } = subjectOf(world).state;
  return relatedActions(world, candidate).find(
    ({ action: { state }, keyed, leftKey }) =>
      !leftKey && state.status === "executed" && state.quietAt !== undefined && (keyed || state.updatedAt > createdAt),
  )?.action;
}

function age(world: World, { state }: ActionRecord): number {
  return world.now - state.updatedAt;
}

/**
 * Files the candidate in the index, and drops the links that `findPrecedent` can never need again, so that a call
 * repeated ten thousand times is as quick to look up as the first.
 */
export function fileCandidate(world: World, { id, keys }: Candidate): Pick<Writes, "link" | "unlink"> {
  const newest = new Set<string>();
  const superseded = world.matches.filter(({ identity, action }) => {
    const { status, identity: theirs, undoes } = action.state;
    if (undoes !== undefined) return false;
    if (isLive(status) || isRecentRejection(world, action) || maySucceedLate(action)) return false;
    if (isPartlyDone(world, action)) return false;
    if (status !== "executed" && status !== "undone") return true;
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
