// What people write with their decisions.
import type { ActionContent } from "./action.js";
import type { Projection } from "./events.js";

/** Whether a decision that changes nothing would lose this note. A retry carries the one on record. */
export function isNewNote({ state, content }: Projection, note: string | undefined): boolean {
  return Boolean(note) && note !== content.note && !state.erased;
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
