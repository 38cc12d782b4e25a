// Connections from an application's own pool. Nothing here loads the driver, since the pool brings its own copy.
import type pg from "pg";
import { CountersignError, messageOf } from "../../util/errors.js";
import { Pool as Turns } from "../../util/pool.js";
import type { Loan } from "./server.js";

/** The driver has this, and older copies do not. */
type Client = pg.PoolClient & { getTransactionStatus?(): string | null };

/** Takes a bounded number of a pool's connections at once, and leaves nothing on them. */
export class Borrower {
  readonly #pool: pg.Pool;
  readonly #turns: Turns;

  /** `most` bounds each lane. */
  constructor(pool: pg.Pool, most: number) {
    this.#pool = pool;
    this.#turns = new Turns({ jobs: Infinity, jobsPerLane: most });
  }

  /**
   * By default a pool waits for ever, so a caller that holds its last connection would hang. This gives up after
   * `waitMs`. It throws a `CountersignError` for a pool that is closed, full or unfit.
   */
  async borrow(lane: string, waitMs: number): Promise<Loan> {
    let timer: NodeJS.Timeout | undefined;
    let isAsked = false;
    let isOver = false;
    let endTurn = (): void => {};
    try {
      const client = await new Promise<Client>((resolve, reject) => {
        const giveUp = (): void => {
          isOver = true;
          const isFull = !isAsked || this.#pool.waitingCount > 0;
          reject(isFull ? this.#full() : new Error("its pool could not connect in time"));
        };
        const ask = async (): Promise<void> => {
          if (isOver) return;
          isAsked = true;
          this.#pool.connect().then((given) => (isOver ? given.release() : resolve(given)), reject);
          await new Promise<void>((done) => {
            endTurn = done;
          });
        };
        timer = setTimeout(giveUp, waitMs).unref();
        this.#turns.run(lane, 0, ask).catch(reject);
      });
      return loanOf(client, endTurn);
    } catch (error) {
      endTurn();
      if (this.#pool.ending) {
        const message = "The PostgreSQL pool is closed. Call its end() only after the gate has closed.";
        throw new CountersignError("store_unavailable", message);
      }
      throw messageOf(error) === "timeout exceeded when trying to connect" ? this.#full() : error;
    } finally {
      clearTimeout(timer);
    }
  }

  #full(): CountersignError {
    return new CountersignError(
      "store_busy",
      `The PostgreSQL pool is full: none of its connections (max: ${this.#pool.options.max}) came free in time. ` +
        "Raise its max, or release the connection that you hold before you call the gate.",
    );
  }
}

function loanOf(client: Client, onReturn: () => void): Loan {
  const problem = unfitness(client);
  if (problem) {
    client.release();
    throw problem;
  }
  // The pool listens for errors only while a connection is idle. With no listener, a lost one would crash the process.
  const ignore = (): void => {};
  client.on("error", ignore);
  return {
    client,
    release(discarded) {
      client.off("error", ignore);
      client.release(discarded);
      onReturn();
    },
  };
}

function unfitness(client: Client): Error | undefined {
  if (!client.connection?.stream || (client as { binary?: boolean }).binary) {
    const message = "The PostgreSQL pool must be a plain pg.Pool: neither pg.native nor binary is supported.";
    return new CountersignError("store_unavailable", message);
  }
  // Our COMMIT would commit the application's writes with ours. Its own may be on the way, so this can be tried again.
  if ((client.getTransactionStatus?.() ?? "I") === "I") return undefined;
  return new Error("its pool gave a connection that was released inside a transaction. Commit or roll back first");
}
