import pg from "pg";
import { SECOND } from "../../util/duration.js";
import { gateClosed } from "../../util/errors.js";
import type { Address } from "./address.js";
import { Disconnected, endsConnection, isTransient, refusesTls, stateOf, Unreplicated } from "./faults.js";
import { type Statement, sendTogether } from "./pipeline.js";
import { fromStored } from "./text.js";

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
 * One round trip, which resolves to the rows of the last statement that ran. The server shows and logs the text of a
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

const { BOOL, INT4, INT8, FLOAT8 } = pg.types.builtins;
const NUMBERS: number[] = [INT4, INT8, FLOAT8];

// The driver's own parsers are global, and the program around the gate may have replaced them.
function parserOf(type: number): (text: string) => unknown {
  if (type === BOOL) return (text) => text === "t";
  return NUMBERS.includes(type) ? Number : fromStored;
}

/** As `sslmode=prefer` in psql: it encrypts, and cannot know which certificate to expect. */
const UNCHECKED_TLS = { rejectUnauthorized: false };

/** Each client takes `config` as it is at that moment, and not the pool's copy. */
function clientsWith(config: pg.ClientConfig): new () => pg.Client {
  return class extends pg.Client {
    constructor() {
      super(config);
      // The driver leaves its socket open after a sign-in that it could not finish, which would keep the process alive.
      this.connection.on("error", () => this.connection.stream.destroy());
    }
  };
}

/** The connections to one ledger. None keeps any state between transactions, or keeps the process alive when idle. */
export class Server {
  readonly address: Address;
  readonly timeouts: Timeouts;
  /** The ledger's schema, quoted. */
  readonly schema: string;
  readonly config: pg.ClientConfig;
  /** Reports a change that the store made by itself, such as revoking a grant. */
  warn = (message: string): void => process.emitWarning(message, "CountersignWarning");
  /** Once it is true, nothing is retried. */
  closing = false;
  readonly #pools: Record<PoolName, pg.Pool>;
  readonly #inUse = new Set<Connection>();
  #ended = false;

  constructor(address: Address, timeouts: Timeouts = TIMEOUTS) {
    this.address = address;
    this.timeouts = timeouts;
    this.schema = `"${address.schema}"`;
    this.config = {
      connectionString: address.url,
      ssl: address.isTlsUnspecified ? UNCHECKED_TLS : undefined,
      fallback_application_name: "countersign",
      connectionTimeoutMillis: timeouts.connectMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeouts.answerMs,
      types: { getTypeParser: parserOf },
    };
    const pool = (max: number): pg.Pool =>
      new pg.Pool({ ...this.config, Client: clientsWith(this.config), max, allowExitOnIdle: true })
        // A connection's fault reaches whoever uses it next. With no listener, it would crash the process.
        .on("error", () => {})
        .on("connect", (client) => client.on("error", () => {}));
    this.#pools = { steps: pool(1), reads: pool(4), bulk: pool(2) };
  }

  async connect(pool: PoolName): Promise<Connection> {
    if (this.#ended) throw gateClosed();
    const client = await this.#takeClient(this.#pools[pool]).catch((error: unknown) => {
      throw new Disconnected(error);
    });
    const connection: Connection = {
      run: (sql, values) => roundTrip(client, sql, values, pool === "bulk" ? undefined : this.timeouts.answerMs),
      release: (discarded) => {
        if (this.#inUse.delete(connection)) client.release(discarded);
      },
    };
    this.#inUse.add(connection);
    if (!this.#ended) return connection;
    connection.release(true);
    throw gateClosed();
  }

  /** With no TLS setting, it falls back to plain connections once the server has refused TLS and accepted one. */
  async #takeClient(pool: pg.Pool): Promise<pg.PoolClient> {
    try {
      return await pool.connect();
    } catch (error) {
      if (!this.address.isTlsUnspecified || !refusesTls(error)) throw error;
    }
    this.config.ssl = false;
    return pool.connect().catch((error: unknown) => {
      this.config.ssl = UNCHECKED_TLS;
      throw error;
    });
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

  /** Closes every connection, even one that is in use. */
  end(): void {
    if (this.#ended) return;
    this.closing = this.#ended = true;
    for (const pool of Object.values(this.#pools)) pool.end().catch(() => {});
    for (const { release } of this.#inUse) release(true);
  }
}

/** Throws the server's own refusal, `Disconnected` or `Unreplicated`. */
export async function roundTrip<Row extends unknown[]>(
  client: pg.Client,
  sql: string | Statement[],
  values: unknown[] | undefined,
  limitMs: number | undefined,
): Promise<Row[]> {
  const cutOff = (): void => void client.connection.stream.destroy(new Error("the server did not answer in time"));
  const timer = limitMs === undefined ? undefined : setTimeout(cutOff, limitMs).unref();
  const stopWatching = watchCommit(client);
  let results: pg.QueryArrayResult<Row>;
  let warning: string | undefined;
  try {
    results = await (typeof sql === "string"
      ? client.query<Row>({ text: sql, values, rowMode: "array" })
      : sendTogether<Row>(client, sql));
  } catch (error) {
    const state = stateOf(error);
    throw state === undefined || endsConnection(state) ? new Disconnected(error) : error;
  } finally {
    clearTimeout(timer);
    warning = stopWatching();
  }
  if (warning !== undefined) throw new Unreplicated(warning);
  return [results].flat().at(-1)?.rows ?? [];
}

/**
 * A COMMIT whose wait for a standby is cancelled still succeeds. Its only sign is a warning that has no code of its
 * own, in the server's language, so any warning from a COMMIT counts. Returns a function that stops, and gives it.
 */
function watchCommit({ connection }: pg.Client): () => string | undefined {
  let latest: string | undefined;
  let ofCommit: string | undefined;
  const onNotice = ({ code = "", message = "" }: { code?: string; message?: string }): void => {
    if (!code.startsWith("00")) latest = message;
  };
  const onComplete = ({ text }: { text: string }): void => {
    if (text === "COMMIT") ofCommit ??= latest;
    latest = undefined;
  };
  connection.on("notice", onNotice).on("commandComplete", onComplete);
  return () => {
    connection.off("notice", onNotice).off("commandComplete", onComplete);
    return ofCommit;
  };
}
