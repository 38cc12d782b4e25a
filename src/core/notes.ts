// What people write with their decisions.
import type { Projection } from "./events.js";

/** Whether a decision that changes nothing would lose this note. A retry carries the one on record. */
export function isNewNote({ state, content }: Projection, note: string | undefined): boolean {
  return Boolean(note) && note !== content.note && !state.erased;
}
