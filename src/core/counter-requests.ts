import type { Needs, WindowEntry } from "./step.js";

type CounterNeeds = NonNullable<Needs["counters"]>;

/** How many of a window's oldest charges are read to say when it will have room. */
export const MOST_UPCOMING = 200;

/**
 * Notes what a step reads of the limits and was not given. Which counter a call needs can depend on its arguments and on
 * the time, so such a step writes nothing, and runs again with them.
 */
export class CounterRequests {
  readonly missingCounters: CounterNeeds = [];
  readonly missingWindows: { counter: string; after: number }[] = [];
  readonly #loaded: CounterNeeds;
  readonly #windows: ReadonlyMap<string, WindowEntry[]> | undefined;

  constructor(loaded: CounterNeeds, windows: ReadonlyMap<string, WindowEntry[]> | undefined) {
    this.#loaded = loaded;
    this.#windows = windows;
  }

  get isComplete(): boolean {
    return this.missingCounters.length + this.missingWindows.length === 0;
  }

  counter(id: string, windowMs: number | undefined): void {
    const isIt = (each: { id: string }): boolean => each.id === id;
    if (!this.#loaded.some(isIt) && !this.missingCounters.some(isIt)) this.missingCounters.push({ id, windowMs });
  }

  /** A counter's oldest charges after a time. They are read without a lock, so they may only word a message. */
  upcoming(counter: string, after: number): WindowEntry[] {
    const entries = this.#windows?.get(counter);
    if (!entries) this.missingWindows.push({ counter, after });
    return entries ?? [];
  }
}
