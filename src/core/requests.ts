import type { ActionRecord } from "./action.js";
import type { Needs, Snapshot, WindowEntry } from "./step.js";

/** How many of a window's oldest charges are read to say when it will have room. */
export const MOST_UPCOMING = 200;

/** What has been loaded in case a step asks for it. */
export interface Prepared {
  counters: NonNullable<Needs["counters"]>;
  /** Keys that find actions, other than those of the same call. */
  keys: readonly string[];
  windows: ReadonlyMap<string, WindowEntry[]> | undefined;
}

export type Request =
  | { kind: "counter"; id: string; windowMs: number | undefined }
  | { kind: "key"; id: string }
  | { kind: "window"; id: string; after: number };

/**
 * What a step reads can depend on its call, its verdict and the time. Asking here for something that was not loaded
 * gives nothing and is noted. The step's result is then discarded, and it runs again with that loaded.
 */
export class Requests {
  readonly unmet: Request[] = [];
  readonly #prepared: Prepared;
  readonly #matches: Snapshot["matches"];

  constructor(prepared: Prepared, matches: Snapshot["matches"]) {
    this.#prepared = prepared;
    this.#matches = matches;
  }

  /** The counter is then among the snapshot's, if it exists. */
  counter(id: string, windowMs: number | undefined): void {
    if (!this.#prepared.counters.some((each) => each.id === id)) this.#note({ kind: "counter", id, windowMs });
  }

  /** The actions that are filed under a key, newest first. */
  under(key: string): ActionRecord[] {
    if (!this.#prepared.keys.includes(key)) this.#note({ kind: "key", id: key });
    return this.#matches.flatMap(({ identity, action }) => (identity === key ? action : []));
  }

  /** A counter's oldest charges after a time. They are read without a lock, so they may only word a message. */
  upcoming(counter: string, after: number): WindowEntry[] {
    const entries = this.#prepared.windows?.get(counter);
    if (!entries) this.#note({ kind: "window", id: counter, after });
    return entries ?? [];
  }

  #note(request: Request): void {
    if (!this.unmet.some(({ kind, id }) => kind === request.kind && id === request.id)) this.unmet.push(request);
  }
}
