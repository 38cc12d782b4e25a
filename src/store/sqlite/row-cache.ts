/** Small rows that many steps read and change. One that changes several times in a transaction is written once. */
export class RowCache<Row> {
  readonly #known = new Map<string, Row | undefined>();
  readonly #unsaved = new Map<string, Row>();

  get size(): number {
    return this.#known.size;
  }

  get(key: string, load: () => Row | undefined): Row | undefined {
    if (!this.#known.has(key)) this.#known.set(key, load());
    return this.#known.get(key);
  }

  set(key: string, row: Row): void {
    this.#known.set(key, row);
    this.#unsaved.set(key, row);
  }

  flush(save: (row: Row) => void): void {
    if (this.#unsaved.size === 0) return;
    this.#unsaved.forEach(save);
    this.#unsaved.clear();
  }

  clear(): void {
    this.#known.clear();
    this.#unsaved.clear();
  }
}
