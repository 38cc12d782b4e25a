import { LRUCache } from "lru-cache";

const MOST_ROWS = 1000;

/** Small rows that many steps read and change. One that changes several times in a transaction is written once. */
export class RowCache<Row> {
  readonly #known = new LRUCache<string, { row: Row | undefined }>({ max: MOST_ROWS });
  readonly #unsaved = new Map<string, Row>();

  get(key: string, load: () => Row | undefined): Row | undefined {
    const known = this.#known.get(key);
    if (known) return known.row;
    const row = this.#unsaved.get(key) ?? load();
    this.#known.set(key, { row });
    return row;
  }

  set(key: string, row: Row): void {
    this.#known.set(key, { row });
    this.#unsaved.set(key, row);
  }

  flush(save: (row: Row) => void): void {
    this.#unsaved.forEach(save);
    this.#unsaved.clear();
  }

  clear(): void {
    this.#known.clear();
    this.#unsaved.clear();
  }
}
