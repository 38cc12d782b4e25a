import { type ActionRecord, isWrite, RESULT_LOST } from "../action.js";
import { inverseIdentity } from "../identity.js";
import { isLiveOrExecuted } from "../lifecycle.js";
import type { Snapshot, Step } from "../step.js";
import { type AttemptTimes, type Draft, firstAttempt, openAction, refusedBy } from "./propose.js";

/** Why the ledger's record of an action is not enough to undo it, if so. */
export function whyNotUndoable({ state, content }: ActionRecord): string | undefined {
  if (state.undoes !== undefined) return "it is itself an inverse";
  if (!isWrite(state.tier)) return "it is a read";
  if (state.status !== "executed") return `it is ${state.status}`;
  if (state.erased) return "its arguments and result were erased";
  const isLost = RESULT_LOST.includes(state.code ?? "") && !content.exactResult;
  return isLost ? "the ledger does not hold its whole result" : undefined;
}

interface Undoing extends AttemptTimes {
  /** Its `state.undoes` names the original, which the snapshot holds as `linked`. */
  draft: Draft;
  despitePause: boolean;
  /** For a rollback: how long the session's chain was when it last looked for writes. */
  seenLength?: number;
}

/** `outdated` means that the session has written since the rollback looked, so nothing was claimed. */
type InverseClaim = { kind: "new" | "earlier"; action: ActionRecord } | { kind: "outdated" };

/** Claims the inverse, unless an earlier one has run, may have, or is running. The caller then gets that one. */
export function claimInverse(undoing: Undoing): Step<InverseClaim> {
  const { draft, despitePause, seenLength = Infinity } = undoing;
  return (world) => {
    const earlier = world.matches.find(({ action }) => isLiveOrExecuted(action.state.status));
    if (earlier) return { value: { kind: "earlier", action: earlier.action } };
    if (hasWrittenSince(world, seenLength)) return { value: { kind: "outdated" } };
    const { value: action, writes } =
      world.pause && !despitePause
        ? openAction(world, draft, ...refusedBy(world.pause))
        : openAction(world, draft, firstAttempt(world, undoing), {});
    writes.link = [{ identity: inverseIdentity(draft.state.undoes ?? ""), actionId: draft.id }];
    return { value: { kind: "new", action }, writes };
  };
}

function hasWrittenSince({ session }: Snapshot, length: number): boolean {
  return (session?.lastWorkIndex ?? 0) > length;
}
