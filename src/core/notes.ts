// What people write with their decisions.
import type { ActionContent } from "./action.js";
import type { Projection } from "./events.js";
import { maskerFor } from "./sensitive.js";

/** Whether a decision that changes nothing would lose this note. A retry carries the one on record. */
export function isNewNote({ state, content }: Projection, note: string | undefined): boolean {
  return Boolean(note) && note !== content.note && !state.erased;
}

export const NOTE_LOST = "Your vote changed nothing, so its note was not recorded.";

/** Whether none of the actions that a vote was for has its note. A vote that changes nothing records none. */
export function isNoteLost(voted: readonly Projection[], { note }: { note?: string }): boolean {
  return voted.every(
    (action) => isNewNote(action, note) && !action.content.voteNotes?.some((each) => each.note === note),
  );
}

export function withNoteLost<T extends { message: string }>(outcome: T): T {
  return { ...outcome, message: `${outcome.message} ${NOTE_LOST}` };
}

/** A note on a plan is kept with each step, which knows only its own secrets. So all are masked before it is kept. */
export function withPlanNote<T extends { note?: string }>(ballot: T, steps: readonly Projection[] = []): T {
  if (!ballot.note) return ballot;
  return { ...ballot, note: steps.reduce((note, step) => maskerFor(step).quoted(note), ballot.note) };
}

/** What a vote or an edit of the version with this digest adds to the content. */
export function withNote(
  { voteNotes = [] }: ActionContent,
  { by, note }: { by: string; note?: string },
  digest = "",
): Partial<ActionContent> | undefined {
  if (!note) return undefined;
  return { note, voteNotes: [...voteNotes.filter((each) => each.digest === digest), { by, digest, note }] };
}

/** The approvers' notes on the version that stands. Those on an earlier one stay only in the log. */
export function voteNotesOf({ state, content }: Projection): { by: string; note: string }[] {
  return (content.voteNotes ?? []).filter(({ digest }) => digest === state.digest);
}

/** The latest note, unless it came with a vote on an earlier version. */
export function standingNote({ state, content: { note, voteNotes } }: Projection): string | undefined {
  const last = voteNotes?.at(-1);
  return last && last.note === note && last.digest !== state.digest && !state.endedBy ? undefined : note;
}
