import type { ActionRecord } from "./action.js";
import type { Snapshot } from "./step.js";

/**
 * Actions that a step finds by a key which only some verdicts need. A step that asks for one that was not loaded writes
 * nothing, and runs again with it. They are kept apart from `matches`, which are the same action as the call.
 */
export class Lookups {
  readonly missing: string[] = [];
  readonly #loaded: readonly string[];
  readonly #matches: Snapshot["matches"];

  constructor(loaded: readonly string[], matches: Snapshot["matches"]) {
    this.#loaded = loaded;
    this.#matches = matches;
  }

  /** Newest first. */
  under(key: string): ActionRecord[] {
    if (!this.#loaded.includes(key) && !this.missing.includes(key)) this.missing.push(key);
    return this.#matches.flatMap(({ identity, action }) => (identity === key ? action : []));
  }
}
