import type pg from "pg";
import { SECOND } from "../../util/duration.js";
import { CountersignError, gateClosed } from "../../util/errors.js";
import type { Address } from "./address.js";
import { Borrower } from "./borrowing.js";
import { Disconnected, isTransient, storeFault } from "./faults.js";
import { roundTrip, type Statement } from "./round-trip.js";

export interface Timeouts {
  /** The server ends a transaction whose node stays silent this long, so that a frozen one gives up its locks. */
  idleMs: number;
  /** How long to wait for a lock, and for a server that is away. */
  waitMs: number;
  /** A connection that gives no answer for this long counts as lost. */
  answerMs: number;
  connectMs: number;
}

const TIMEOUTS: Timeouts = {
  idleMs: 5 * SECOND,
  waitMs: 10 * SECOND,
  answerMs: 20 * SECOND,
  connectMs: 10 * SECOND,
};

/**
 * One round trip, which resolves to the rows of the last statement but COMMIT. The server shows and logs the text of a
 * statement, so whatever a ledger holds goes in `values`. A text that takes values is a single statement.
 */
export type Run = <Row extends unknown[]>(sql: string | Statement[], values?: unknown[]) => Promise<Row[]>;

/** Steps have a connection to themselves, so that reads never hold them up. `bulk` work has no time limit. */
export type PoolName = "steps" | "reads" | "bulk";

export interface Connection {
  run: Run;
  /** One that may still be in a transaction must be `discarded`, which rolls that back. */
  release(discarded: boolean): void;
}

/** A connection that has been taken from a pool. It must be released once. */
export interface Loan {
  client: pg.Client;
  release(discarded: boolean): void;
}

/** Where a ledger's connections come from. */
export interface Pools {
  take(pool: PoolName): Promise<Loan>;
  /** One that belongs to no pool, and has not connected yet. An application's pool has none to spare. */
  newClient?(): pg.Client | undefined;
  end?(): void;
}

/** The most connections of an application's pool that each kind of work holds at once. */
const MOST_BORROWED = 4;

async function poolsFor({ name, source }: Address, timeouts: Timeouts): Promise<Pools> {
  // An application's pool brings its own driver, so ours is loaded only for a URL.
  if ("hosts" in source) {
    const { OwnPools } = await import("./own-pools.js");
    return new OwnPools(name, source.hosts, source.parameters, timeouts);
  }
  const borrower = new Borrower(source.pool, MOST_BORROWED);
  return { take: (pool) => borrower.borrow(pool, timeouts.waitMs) };
}

/** The connections to one ledger. None keeps any state between transactions. */
export class Server {
  readonly address: Address;
  readonly timeouts: Timeouts;
  /** The ledger's schema, quoted. */
  readonly schema: string;
  /** Reports a change that the store made by itself, such as revoking a grant. */
  warn = (message: string): void => process.emitWarning(message, "CountersignWarning");
  /** Once it is true, nothing is retried. */
  closing = false;
  #pools: Pools | undefined;
  #loading: Promise<Pools> | undefined;
  readonly #inUse = new Set<Connection>();
  #ended = false;

  constructor(address: Address, timeouts: Timeouts = TIMEOUTS) {
    this.address = address;
    this.timeouts = timeouts;
    this.schema = `"${address.schema}"`;
  }

  /** Absent until the first connection is asked for. */
  get pools(): Pools | undefined {
    return this.#pools;
  }

  async connect(pool: PoolName): Promise<Connection> {
    this.#loading ??= poolsFor(this.address, this.timeouts);
    this.#pools ??= await this.#loading;
    if (this.#ended) throw gateClosed();
    const { client, release } = await this.#pools.take(pool).catch((error: unknown) => {
      throw error instanceof CountersignError ? error : new Disconnected(error);
    });
    const connection: Connection = {
      run: (sql, values) => roundTrip(client, sql, values, pool === "bulk" ? undefined : this.timeouts.answerMs),
      release: (discarded) => {
        if (this.#inUse.delete(connection)) release(discarded);
      },
    };
    this.#inUse.add(connection);
    if (!this.#ended) return connection;
    connection.release(false);
    throw gateClosed();
  }

  async use<T>(pool: PoolName, work: (run: Run) => Promise<T>): Promise<T> {
    const { run, release } = await this.connect(pool);
    try {
      const value = await work(run);
      release(false);
      return value;
    } finally {
      release(true);
    }
  }

  /** Tries `work` again after each transient error, for up to `waitMs`. It must be safe to repeat. */
  async retry<T>(work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    for (let tries = 0; ; tries += 1) {
      try {
        return await work();
      } catch (error) {
        // The first try may have used up all the time in waiting for an answer, or in a process that was frozen.
        const isLate = tries > 0 && performance.now() - start > this.timeouts.waitMs;
        if (!isTransient(error) || isLate || this.closing) throw error;
        await new Promise((resolve) => setTimeout(resolve, Math.min(5 * 2 ** tries, 250) * (0.5 + Math.random())));
      }
    }
  }

  /** Retries `work`, and throws only errors that a caller of the store may see. */
  guard<T>(work: () => Promise<T>): Promise<T> {
    return this.retry(work).catch((error: unknown) => {
      throw this.closing ? gateClosed() : storeFault(this.address.name, error);
    });
  }

  read<T>(query: (run: Run) => Promise<T>): Promise<T> {
    return this.guard(() => this.use("reads", query));
  }

  /** Closes each connection that is in use, and the idle ones unless they are an application's. */
  end(): void {
    if (this.#ended) return;
    this.closing = this.#ended = true;
    this.#pools?.end?.();
    for (const { release } of this.#inUse) release(true);
  }
}
