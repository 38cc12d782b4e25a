import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { Borrower } from "../store/postgres/borrowing.js";
import type { Loan } from "../store/postgres/server.js";
import { HOUR, SECOND } from "../util/duration.js";
import { deleteExpired, type Finding, findReceipt, markDoubt } from "./receipts.js";

const WAIT_MS = 10 * SECOND;

/** What all the transactional tools of one pool share. */
export class Database {
  static readonly #byPool = new WeakMap<pg.Pool, Database>();

  static of(pool: pg.Pool): Database {
    const database = Database.#byPool.get(pool) ?? new Database(pool);
    Database.#byPool.set(pool, database);
    return database;
  }

  readonly #pool: pg.Pool;
  readonly #borrower: Borrower;
  /** The actions whose doubt is not in the table yet. */
  readonly #doubted = new Set<string>();
  #tidyAt = 0;

  private constructor(pool: pg.Pool) {
    this.#pool = pool;
    // Transactions leave one connection for the ledger, which renews their leases, and for work that reads from the pool.
    this.#borrower = new Borrower(pool, Math.max(1, pool.options.max - 1));
  }

  borrowForWork(waitMs: number): Promise<Loan> {
    return this.#borrower.borrow("work", waitMs);
  }

  async find(actionId: string): Promise<Finding> {
    // This is read first, since the mark may move from the set to the table just after the query has read the table.
    const isDoubted = this.#doubted.has(actionId);
    const finding = await this.#use((client) => findReceipt(client, actionId));
    return finding.kind === "none" && isDoubted ? { kind: "unsure" } : finding;
  }

  /** Stores a mark that stops `find` from answering `none`. It resolves after one try, and retries in the background. */
  async doubt(actionId: string): Promise<void> {
    this.#doubted.add(actionId);
    try {
      await this.#useAtOnce((client) => markDoubt(client, actionId));
      this.#doubted.delete(actionId);
    } catch {
      if (!this.#pool.ending) void sleep(SECOND, undefined, { ref: false }).then(() => this.doubt(actionId));
    }
  }

  /** Deletes old receipts, once an hour unless it is behind. The connection must be outside any transaction. */
  async tidy(client: pg.Client): Promise<void> {
    if (performance.now() < this.#tidyAt) return;
    this.#tidyAt = performance.now() + HOUR;
    if (!(await deleteExpired(client))) this.#tidyAt = 0;
  }

  /** Opens an extra connection if the pool is full. Waiting could last until the work ends, and a kill would lose the mark. */
  async #useAtOnce(query: (client: pg.Client) => Promise<void>): Promise<void> {
    const { idleCount, waitingCount, totalCount, options, ending, Client } = this.#pool as pg.Pool &
      Pick<typeof pg, "Client">;
    if (ending || idleCount + options.max - totalCount > waitingCount) return this.#use(query);
    const client = new Client(options).on("error", () => {});
    const timer = setTimeout(() => client.connection.stream.destroy(), WAIT_MS).unref();
    try {
      await client.connect();
      await query(client);
    } finally {
      clearTimeout(timer);
      void client.end();
    }
  }

  async #use<T>(query: (client: pg.Client) => Promise<T>): Promise<T> {
    const { client, release } = await this.#borrower.borrow("receipts", WAIT_MS);
    const value = await query(client).catch((error: unknown) => {
      release(true);
      throw error;
    });
    release(false);
    return value;
  }
}
