import { setImmediate as nextTurn } from "node:timers/promises";
import type { Collection } from "../core/collection.js";
import type { EntryChange, Writes } from "../core/step.js";
import type { Store } from "./store.js";

/** What a step on entries decides. It can write nothing else. */
export interface EntryUpdate<T> {
  value: T;
  writes?: Pick<Writes, "entries" | "dropEntries">;
}

/** Typed access to a ledger's keyed entries. */
export class Entries {
  readonly #store: Store;
  /** The reads that have not begun yet, by key. */
  readonly #queuedReads = new Map<string, Promise<string | undefined>>();

  constructor(store: Store) {
    this.#store = store;
  }

  /**
   * It takes no lock, so that checking a token never waits for a commit. Callers in one turn of the event loop share a
   * read that begins after all of them asked, so none gets a stale answer.
   */
  async get<T>(collection: Collection<T>, id: string): Promise<T | undefined> {
    const key = collection.key(id);
    const begin = (): Promise<string | undefined> => {
      this.#queuedReads.delete(key);
      return this.#store.entry(key);
    };
    const read = this.#queuedReads.get(key) ?? nextTurn().then(begin);
    this.#queuedReads.set(key, read);
    const text = await read;
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** In the order of their ids, up to `limit`, from just after `afterId`. For a collection with no suffix. */
  async *list<T>(
    { prefix }: Collection<T>,
    limit = Infinity,
    afterId?: string,
  ): AsyncGenerator<[id: string, value: T]> {
    let after = afterId && prefix + afterId;
    for (let left = limit; left > 0; ) {
      const entries = await this.#store.entries({ prefix, after, limit: Math.min(left, 500) });
      if (entries.length === 0) return;
      for (const { key, text } of entries) yield [key.slice(prefix.length), JSON.parse(text)];
      after = entries.at(-1)?.key;
      left -= entries.length;
    }
  }

  /** Locks and loads the keys, and commits what the step decides. With `lazy`, it does not wait for the disk. */
  update<T>(
    keys: string[],
    step: (entries: ReadonlyMap<string, string>, now: number) => EntryUpdate<T>,
    lazy?: boolean,
  ): Promise<T> {
    return this.#store.transact({ entries: keys, lazy }, ({ entries }, now) => step(entries, now));
  }

  /** All in one commit. */
  write(entries: EntryChange[]): Promise<void> {
    const keys = entries.map(({ key }) => key);
    return this.update(keys, () => ({ value: undefined, writes: { entries } }));
  }
}
