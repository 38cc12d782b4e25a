import type { ActionRecord, Identity, Repeat } from "./action.js";
import { type IdentityKeys, sentDigest } from "./identity.js";
import type { World } from "./step.js";

/** A proposal, or a held action's new arguments, as it is compared with earlier actions. */
export interface Candidate {
  id: string;
  identity: Identity;
  keys: IdentityKeys;
  repeat: Repeat;
  /** For a proposed write: the digest of its arguments exactly as they were sent, which no change of schema affects. */
  sent?: string;
  /** For a proposed write. */
  callId?: string;
  /** For a step of a plan that has come again under its call id: the action that did this step's work then. */
  redelivers?: string;
  /** For a proposal: its principal, who may collect an ending that they missed. */
  proposer?: string;
  /** Its caller knows that it has sent this very call before. */
  resumed?: boolean;
}

/** An earlier action that matches a candidate, and in what way. */
export interface Related {
  action: ActionRecord;
  sameCall: boolean;
  /** Found by a key of either kind. */
  keyed: boolean;
  /** It is the same call, and answered the session's latest call with the candidate's call id. */
  redelivered: boolean;
  /** It was proposed under this key in another session, and an approver's edit has given it another. */
  editedAway: boolean;
}

/** Newest first. An edit leaves old links in the index, so each match is checked against the action's own identity. */
export function relatedActions(world: World, candidate: Candidate): Related[] {
  const { id, identity, keys, sent, callId, redelivers } = candidate;
  // An action of ledger format 1 is not filed by its call id, and counts as the latest until one is.
  const latestWithCallId = world.matches.find((match) => match.identity === keys.callId)?.action.state.id;
  return world.matches.flatMap(({ identity: foundBy, action }) => {
    const { state } = action;
    const { identity: theirs, proposedCall, proposedGiven } = state;
    if (state.id === id || state.undoes !== undefined) return [];
    const keyed = foundBy === keys.key || foundBy === keys.request;
    const hasOtherRequest = differ(identity.request, theirs?.request);
    if (hasOtherRequest && !keyed) return [];

    // A call that was a duplicate may be sent again with a request key, to repeat it on purpose.
    const mayHaveAnswered =
      state.callId === callId || (latestWithCallId !== undefined && identity.request === undefined);
    const isLatest = mayHaveAnswered && (latestWithCallId ?? state.id) === state.id;
    const hasCallId = state.id === redelivers || (callId !== undefined && isLatest && isInSession(world, action));
    const sameAsSent =
      (sent !== undefined && sent === sentDigest(state)) ||
      (identity.given !== undefined && identity.given === (proposedGiven ?? theirs?.given));
    // A default such as today's date may give the same arguments another key, and so make them another action.
    const sameItem = !differ(identity.key, theirs?.key) || proposedCall !== undefined || hasCallId;
    const sameCall = identity.call === theirs?.call || identity.call === proposedCall || (sameAsSent && sameItem);
    // A request key replaces the match by arguments, unless the call is a redelivery.
    if (identity.request !== undefined && !keyed && !hasCallId) return [];

    const holdsKey = foundBy === theirs?.key || foundBy === theirs?.request;
    // From the same session this is a retry, which gets the edited action's outcome.
    const editedAway = keyed && !holdsKey && proposedCall !== undefined && !isInSession(world, action);
    if (!sameCall && !holdsKey && !editedAway) return [];
    return [{ action, sameCall, keyed, redelivered: sameCall && hasCallId && !hasOtherRequest, editedAway }];
  });
}

export function isInSession({ session }: World, { state }: ActionRecord): boolean {
  return state.session === session?.id;
}

function differ(left: string | undefined, right: string | undefined): boolean {
  return left !== undefined && right !== undefined && left !== right;
}
