// SQLite runs on the event loop's thread, so a read that may look at many rows is split into short ranges.
import { setImmediate as nextTurn } from "node:timers/promises";
import { allOf, type Condition, following, isGiven, type Order, orderBy, type Sql } from "../queries.js";
import { MOST_PAGE_SIZE, sizeOf } from "../rows.js";
import type { Database, Statement } from "./driver.js";

/** Runs a query once the ledger is known to be usable, and turns its errors into the store's. */
export type Guard = <T>(query: () => T) => Promise<T>;

/** One pass over an index or a table, in the order of the read. */
export interface Scan {
  source: string;
  join?: string;
  /** The conditions that the index answers. */
  seek: Condition[];
  /** The conditions that are checked row by row. */
  filters: Condition[];
}

/** Work is counted in characters read. Once there has been this much, further pages wait for a turn of the event loop. */
const WORK_PER_TURN = 128 * 1024;
const WORK_PER_QUERY = 2048;
const WORK_PER_ROW_SCANNED = 64;
/** The first range is short, since most reads fill their page from it. */
const FIRST_RANGE_ROWS = 256;
const MOST_RANGE_ROWS = WORK_PER_TURN / WORK_PER_ROW_SCANNED;

/** Runs reads so that no loop over them, and no number of readers, holds the event loop for long. */
export class Scanner {
  readonly #database: Database;
  readonly #guard: Guard;
  readonly #statements = new Map<string, Statement>();
  #work = 0;
  #turn: Promise<void> | undefined;

  constructor(database: Database, guard: Guard) {
    this.#database = database;
    this.#guard = guard;
  }

  /** A lookup by key. It never waits behind other reads. */
  first<Row extends unknown[], Item>(build: Sql, toItem: (row: Row) => Item): Promise<Item | undefined> {
    return this.#guard(() => {
      const { statement, values } = this.#prepare<Row>(build);
      const row = statement.get(values);
      this.#work += WORK_PER_QUERY + sizeOf(row ?? []);
      return row && toItem(row);
    });
  }

  /** For a query that returns every row it looks at. */
  page<Row extends unknown[], Item>(build: Sql, limit: number, toItem: (row: Row) => Item): Promise<Item[]> {
    const read = (): Item[] => this.#rows<Row>((bind) => `${build(bind)} LIMIT ${bind(limit)}`).map(toItem);
    return limit === 1 ? this.#guard(read) : this.#inTurn(read);
  }

  /** The matching rows of the first range that has any. */
  async find<Row extends unknown[], Item>(
    columns: string,
    scans: Scan[],
    order: Order,
    limit: number,
    toItem: (row: Row) => Item,
  ): Promise<Item[]> {
    const sorted =
      (range: Condition[]): Sql =>
      (bind) =>
        `${select(columns, scans, range)(bind)} ORDER BY ${orderBy(order)}`;
    if (!scans.some(({ filters }) => filters.some(isGiven)))
      return this.page(sorted([following(order)]), limit, toItem);
    const read = (range: Condition[]): Item[] =>
      this.#rows<Row>((bind) => `${sorted(range)(bind)} LIMIT ${bind(limit)}`).map(toItem);
    for await (const items of this.#byRange(scans, order, Math.max(limit, FIRST_RANGE_ROWS), read)) {
      if (items.length > 0) return items;
    }
    return [];
  }

  /** Each row is counted at most once, as it stood when its range was read. */
  async count(scans: Scan[], order: Order): Promise<number> {
    const read = (range: Condition[]): number[] => this.#rows<[number]>(select("count(*)", scans, range)).flat();
    let total = 0;
    for await (const counts of this.#byRange(scans, order, FIRST_RANGE_ROWS, read)) {
      for (const count of counts) total += count;
    }
    return total;
  }

  async *#byRange<T>(
    scans: Scan[],
    order: Order,
    firstRows: number,
    read: (range: Condition[]) => T,
  ): AsyncGenerator<T> {
    let after: Order["after"] | undefined = order.after;
    for (let wanted = firstRows; after; wanted *= 2) {
      const rest: Order = { ...order, after };
      const rows = Math.min(wanted, MOST_RANGE_ROWS);
      const [end, found]: [number[] | undefined, T] = await this.#inTurn(() => {
        const end = this.#endOfRange(scans, rest, rows);
        this.#work += rows * WORK_PER_ROW_SCANNED;
        if (!end) return [end, read([following(rest)])];
        const upToEnd = `(${order.columns}) ${order.descending ? ">=" : "<="} (${end.map(() => "?")})`;
        return [end, read([following(rest), [upToEnd, ...end]])];
      });
      yield found;
      after = end;
    }
  }

  /** The key up to which the scans together pass no more than so many rows. Undefined if fewer are left. */
  #endOfRange(scans: Scan[], order: Order, rows: number): number[] | undefined {
    const ends = scans.flatMap(({ source, seek }) =>
      this.#rows<number[]>(
        (bind) => `
          SELECT ${order.columns} FROM ${source} WHERE ${allOf([...seek, following(order)], bind)}
          ORDER BY ${orderBy(order)} LIMIT 1 OFFSET ${bind(Math.ceil(rows / scans.length) - 1)}`,
      ),
    );
    ends.sort(([a = 0, b = 0], [c = 0, d = 0]) => a - c || b - d);
    return ends.at(order.descending ? -1 : 0);
  }

  /** Readers that wait go on in the order in which they came. */
  async #inTurn<T>(read: () => T): Promise<T> {
    while (this.#work >= WORK_PER_TURN) {
      this.#turn ??= nextTurn().then(() => {
        this.#work = 0;
        this.#turn = undefined;
      });
      await this.#turn;
    }
    return this.#guard(read);
  }

  #prepare<Row>(build: Sql): { statement: Statement<Row>; values: unknown[] } {
    const values: unknown[] = [];
    const sql = build((value) => {
      values.push(value);
      // The plus keeps SQLite from planning the query again for each value.
      return "+?";
    });
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql).raw();
    this.#statements.set(sql, statement);
    return { statement: statement as Statement<Row>, values };
  }

  /** Ends with the row that takes the page past its size. */
  #rows<Row extends unknown[]>(build: Sql): Row[] {
    const { statement, values } = this.#prepare<Row>(build);
    const rows: Row[] = [];
    let size = 0;
    for (const row of statement.iterate(values)) {
      rows.push(row);
      size += sizeOf(row);
      if (size > MOST_PAGE_SIZE) break;
    }
    this.#work += WORK_PER_QUERY + size;
    return rows;
  }
}

/** With an ORDER BY, SQLite merges the scans as it reads them, and sorts nothing. */
function select(columns: string, scans: Scan[], range: Condition[]): Sql {
  return (bind) =>
    scans
      .map(
        ({ source, join = "", seek, filters }) =>
          `SELECT ${columns} FROM ${source} ${join} WHERE ${allOf([...seek, ...range, ...filters], bind)}`,
      )
      .join(" UNION ALL ");
}
