import type { EntryChange } from "./step.js";

/** One owner's entries in the ledger: values of one type, stored as JSON under `prefix + id + suffix`. */
export class Collection<T> {
  readonly prefix: string;
  readonly #suffix: string;

  constructor(prefix: string, suffix = "") {
    this.prefix = prefix;
    this.#suffix = suffix;
  }

  key(id: string): string {
    return this.prefix + id + this.#suffix;
  }

  /** From the entries that a step has loaded. */
  read(entries: ReadonlyMap<string, string>, id: string): T | undefined {
    const text = entries.get(this.key(id));
    return text === undefined ? undefined : JSON.parse(text);
  }

  put(id: string, value: T): EntryChange {
    return { key: this.key(id), text: JSON.stringify(value) };
  }

  remove(id: string): EntryChange {
    return { key: this.key(id), text: null };
  }
}
