import { DAY } from "../util/duration.js";
import { type ActionRecord, type ActionState, proposedIndexOf } from "./action.js";
import { isLive, type Status } from "./lifecycle.js";
import type { Session, World } from "./step.js";

/** An action's ending was handed to a caller that was still there. */
export interface DeliveryMark {
  id: string;
  /** An action can end twice, as when it turns out to have executed after all. */
  status: Status;
  at: number;
}

const COLLECTABLE_MS = DAY;
/** Past this many in one session, the oldest ending can be collected once more. */
const MOST_MARKS = 256;

/** Whether it has ended, and its proposer may have left before that: it was held, was deferred, or came over a connection. */
export function owesDelivery({ status, hold, remote, acceptedUntil }: ActionState): boolean {
  return !isLive(status) && (hold !== undefined || acceptedUntil !== undefined || remote === true);
}

/** Whether an identical call in its session should get its ending. After a later write, the call is a new action. */
export function awaitsCollection({ session, now }: World, { state }: ActionRecord): "yes" | "no" | "unclear" {
  if (!owesDelivery(state) || state.session !== session?.id || now - state.updatedAt >= COLLECTABLE_MS) return "no";
  if (session.delivered?.some(({ id, status }) => id === state.id && status === state.status)) return "no";
  const endedIndex = state.executedIndex ?? state.endedIndex ?? Infinity;
  const { lastWriteProposedIndex, lastWriteIndex } = session;
  // Ledger format 1 says when a write executed, and not when it was proposed.
  if (lastWriteProposedIndex === undefined) return lastWriteIndex <= endedIndex ? "yes" : "unclear";
  return lastWriteProposedIndex <= endedIndex ? "yes" : "no";
}

/** The session with these marks, and without those whose endings are too old to collect. */
export function withMarks(session: Session, marks: readonly DeliveryMark[], now: number): Session {
  const kept = (session.delivered ?? []).filter(
    ({ id, at }) => now - at < COLLECTABLE_MS && !marks.some((mark) => mark.id === id),
  );
  return { ...session, delivered: [...kept, ...marks].slice(-MOST_MARKS) };
}

/** A session's changes when a write executes. Endings from before that write's proposal can no longer be collected. */
export function afterWrite(
  session: Session,
  write: ActionState,
): Pick<Session, "lastWriteProposedIndex" | "delivered"> {
  const proposedIndex = proposedIndexOf(write);
  if (proposedIndex === undefined) return {};
  return {
    lastWriteProposedIndex: Math.max(session.lastWriteProposedIndex ?? 0, proposedIndex),
    delivered: session.delivered?.filter(({ at }) => at >= write.createdAt),
  };
}
