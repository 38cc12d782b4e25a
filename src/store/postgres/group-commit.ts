import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Needs, Snapshot } from "../../core/step.js";
import { PAUSE_NEEDS, pauseCopy } from "../../core/steps/pause.js";
import { DAY } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { type Answer, MOST_COMMIT_SIZE, MOST_STEPS_PER_COMMIT, type QueuedStep, runStep } from "../group-commit.js";
import type { StoreStep } from "../store.js";
import { Batch, type LoadedRow, requestFor } from "./batch.js";
import type { ServerClock } from "./clock.js";
import { DURABLE } from "./durability.js";
import { Disconnected, isBusy, isTransient, storeFault } from "./faults.js";
import { keysOf, namesOf } from "./locks.js";
import { requireUsable } from "./migrations.js";
import { recordOrigin } from "./origin.js";
import { closeToOthers } from "./privileges.js";
import type { Statement } from "./round-trip.js";
import type { Run, Server } from "./server.js";
import { continueNumbering } from "./tables.js";
import { storedJson } from "./text.js";

/** The server's lock table is shared and small, so a batch takes no more than this. */
const MOST_LOCKS = 256;
/** A step alone may take enough for a full plan with keys and four limits with `by`. Past that, it locks the whole ledger. */
const MOST_LOCKS_ALONE = 1024;
/** `save` may delete a receipt after 7 days. */
const RECEIPT_KEPT_MS = 6 * DAY;

const BEGIN: Statement = { sql: "BEGIN ISOLATION LEVEL READ COMMITTED", values: [] };
const COMMIT: Statement = { sql: "COMMIT", values: [] };

interface Waiting extends QueuedStep {
  /** What it locks. */
  names: string[];
  /** The most steps in a batch that it leads. It is halved each time that its batch is split. */
  mostSteps?: number;
}

/** How far one attempt at a transaction got. */
interface Attempt {
  /** One for each step that ran, in order. */
  answers: Answer[];
  touched: Iterable<string>;
  /** Set once its commit may have been sent. */
  number?: number;
  /** Its commit may be lost in a crash. */
  lazy?: boolean;
}

export interface CommitOptions {
  clock: ServerClock;
  /** Replaces the server's clock. */
  now: (() => number) | undefined;
  onCommit(actionIds: Iterable<string>): void;
}

/**
 * Runs the waiting steps, in order, in one transaction of two round trips: lock and load, then write and commit.
 * No caller hears of its step before that commit is known to be durable, on any synchronous standby too.
 */
export class GroupCommit {
  readonly #server: Server;
  readonly #options: CommitOptions;
  readonly #writer = randomUUID();
  readonly #writerKeys: number[];
  readonly #queue: Waiting[] = [];
  #commits = 0;
  /** The last commit that the server called durable, and when by its clock. */
  #durable: { number: number; at: number } | undefined;
  #draining: Promise<void> | undefined;

  constructor(server: Server, options: CommitOptions) {
    this.#server = server;
    this.#options = options;
    this.#writerKeys = keysOf(server.address.schema, [`writer ${this.#writer}`]);
  }

  add<T>(needs: Needs, step: StoreStep<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ needs, names: namesOf(needs), step, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Resolves when no step is waiting. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // The callers that were just answered get a turn to add their next steps.
    for (await nextTurn(); this.#queue.length > 0; await nextTurn()) await this.#settle(this.#take());
    this.#draining = undefined;
  }

  #take(): Waiting[] {
    const names = new Set<string>();
    const overflow = this.#queue.findIndex((waiting, index) => {
      for (const name of waiting.names) names.add(name);
      return index === (this.#queue[0]?.mostSteps ?? MOST_STEPS_PER_COMMIT) || names.size > MOST_LOCKS;
    });
    return this.#queue.splice(0, overflow === -1 ? this.#queue.length : Math.max(overflow, 1));
  }

  /** Answers each of these steps, or puts it back at the front of the queue. Never rejects. */
  async #settle(steps: Waiting[]): Promise<void> {
    let answered = 0;
    try {
      const { answers, touched } = await this.#server.retry(() => this.#commit(steps));
      answered = answers.length;
      for (const answer of answers) answer();
      this.#options.onCommit(touched);
    } catch (error) {
      if (steps.length === 1 || error instanceof CountersignError || isTransient(error) || isBusy(error)) {
        // While the server is unreachable, each later batch would wait just as long, so they fail too.
        const failed = error instanceof Disconnected ? [...steps, ...this.#queue.splice(0)] : steps;
        for (const { reject } of failed) reject(storeFault(this.#server.address.name, error));
        return;
      }
    }
    // Nothing was committed: the batch is too large, or has a step that cannot be written and must not fail the others.
    if (answered === 0) for (const waiting of steps) waiting.mostSteps = Math.ceil(steps.length / 2);
    this.#queue.unshift(...steps.slice(answered));
  }

  /** Unless it throws a `CountersignError`, a throw means that nothing was committed, nor ever will be. */
  async #commit(steps: Waiting[]): Promise<Attempt> {
    const attempt: Attempt = { answers: [], touched: [] };
    try {
      await this.#server.use("steps", (run) => this.#transact(run, steps, attempt));
    } catch (error) {
      if (attempt.number === undefined || !(await this.#wasCommitted(attempt.number))) throw error;
    }
    const { number, lazy } = attempt;
    if (number !== undefined && !lazy) this.#durable = { number, at: this.#options.clock.now() };
    return attempt;
  }

  async #transact(run: Run, steps: Waiting[], attempt: Attempt): Promise<void> {
    const needs = steps.map((waiting) => waiting.needs);
    const names = new Set(steps.flatMap((waiting) => waiting.names));
    let batch = await this.#load(run, needs, names);
    if (batch && this.#isBehind(batch)) {
      await run("ROLLBACK");
      await this.#pauseRestored(run);
      batch = await this.#load(run, needs, names);
      if (batch && this.#isBehind(batch)) throw new Error("it is being restored");
    }
    if (!batch) return;
    for (const waiting of steps) {
      if (batch.isFull) break;
      attempt.answers.push(this.#apply(waiting, batch));
    }
    const changes = batch.changes();
    // Events are never lazy: after a crash of the server, a node could still hold an action or a cursor that was lost.
    const lazy = (changes.events === undefined && needs.every((each) => each.lazy)) || undefined;
    // The primary can show rows that its standby lacks. An answer based on them writes a receipt, to wait for it.
    if (Object.keys(changes).length === 0 && (lazy || !batch.hasStandby)) return void (await run("COMMIT"));
    const number = ++this.#commits;
    const writes = storedJson({ ...changes, lazy, writer: this.#writer, number, first: number === 1 || undefined });
    Object.assign(attempt, { number, lazy, touched: batch.touched });
    // It needs nothing more from this node to finish. If only a part reaches the server, nothing is committed.
    await run([{ values: [writes] }, COMMIT]);
  }

  /** The ledger is a restored dump, or lacks a commit of this node's, as after a failover to a replica that was behind. */
  #isBehind({ isRestored, receipt }: Batch): boolean {
    if (isRestored || this.#durable === undefined) return isRestored;
    if (receipt !== undefined) return receipt < this.#durable.number;
    return this.#options.clock.now() - this.#durable.at < RECEIPT_KEPT_MS;
  }

  /** It is safe to repeat, since the pause, a new receipt and the new origin are committed together. */
  async #pauseRestored(run: Run): Promise<void> {
    const { address, schema } = this.#server;
    const batch = await this.#load(run, [PAUSE_NEEDS], new Set());
    if (!batch || !this.#isBehind(batch)) return void (await run("COMMIT"));
    const snapshot = batch.snapshot(PAUSE_NEEDS);
    batch.write(pauseCopy(snapshot, batch.now).writes ?? {}, snapshot);
    const writes = storedJson({ ...batch.changes(), writer: this.#writer, number: ++this.#commits });
    // A restore applies its host's default privileges, and logical replication leaves the sequences behind.
    const notices = batch.isRestored ? await closeToOthers(this.#server, run, true) : [];
    await run(continueNumbering(schema));
    await run([
      { sql: `SELECT ${schema}.save($1)`, values: [writes] },
      { sql: recordOrigin(address.schema), values: [] },
      COMMIT,
    ]);
    for (const notice of notices) this.#server.warn(notice);
  }

  /**
   * Undefined, with the transaction ended, if several steps together need too much text.
   *
   * It also prepares `save`, so that the next round trip starts with its values. The server's limit on an idle
   * transaction runs until a first message has arrived whole, and must cover a node that freezes as it sends them.
   */
  async #load(run: Run, needs: Needs[], names: Set<string>): Promise<Batch | undefined> {
    const { address, schema, timeouts } = this.#server;
    const exclusive = names.size > MOST_LOCKS_ALONE || needs.some((each) => each.exclusive) || undefined;
    const now = this.#options.now?.();
    const request = storedJson({
      ...requestFor(needs),
      // The writer's own lock is asked for by no other node, so its place in the order does not matter.
      locks: [...this.#writerKeys, ...keysOf(address.schema, exclusive ? [] : names)],
      node: this.#writer,
      exclusive,
      now,
      lockMs: timeouts.waitMs,
      idleMs: timeouts.idleMs,
    });
    const loaded = `SELECT * FROM ${schema}.load($1)`;
    const askedAt = Date.now();
    const rows = await run<LoadedRow>([
      BEGIN,
      { sql: needs.length === 1 ? loaded : unlessTooLarge(loaded), values: [request] },
      { sql: `SELECT ${schema}.save($1)` },
    ]);
    if (rows.length === 0) return void (await run("ROLLBACK"));
    const batch = new Batch(rows);
    if (now === undefined) this.#options.clock.observe(batch.now, askedAt);
    requireUsable(address.name, batch.settings);
    return batch;
  }

  #apply(waiting: Waiting, batch: Batch): Answer {
    let snapshot: Snapshot;
    try {
      snapshot = batch.snapshot(waiting.needs);
    } catch (error) {
      return () => waiting.reject(storeFault(this.#server.address.name, error));
    }
    return runStep(waiting, snapshot, batch.now, batch);
  }

  /**
   * The transaction held the writer's lock, so once that is free it has ended, and its receipt tells how. The server's
   * transaction ids would not do: a crash or a failover can give the same one to another transaction.
   *
   * A receipt may be on the primary alone, so it is written again. A standby that has this commit has the earlier one.
   */
  async #wasCommitted(number: number): Promise<boolean> {
    const { address, schema, timeouts } = this.#server;
    const check = async (run: Run): Promise<boolean> => {
      // READ WRITE keeps the question from a standby, which may be behind.
      const receipts = await run(`
        BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
        SET LOCAL statement_timeout = 0;
        SET LOCAL lock_timeout = ${timeouts.waitMs};
        SET LOCAL idle_in_transaction_session_timeout = ${timeouts.idleMs};
        SELECT ${DURABLE}, pg_advisory_xact_lock(${this.#writerKeys[0]});
        UPDATE ${schema}.receipts SET at = now() WHERE writer = '${this.#writer}' AND number = ${number} RETURNING number`);
      await run("COMMIT");
      return receipts.length > 0;
    };
    try {
      return await this.#server.retry(() => this.#server.use("steps", check));
    } catch (error) {
      const doubt = `The ledger ${address.name} did not say whether it recorded a change: ${messageOf(error)}.`;
      throw new CountersignError("store_failed", doubt);
    }
  }
}

/**
 * Gives no rows if they take more than half of a commit's size, which leaves the rest for writing them back. The server
 * knows a text's size without fetching it.
 */
function unlessTooLarge(loaded: string): string {
  return `
    SELECT kind, name, ref, x, y, a, b, c FROM (
      SELECT *, sum(coalesce(octet_length(a), 0) + coalesce(octet_length(b), 0)) OVER () AS size FROM (${loaded}) found
    ) sized WHERE size <= ${MOST_COMMIT_SIZE / 2}`;
}
