import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import type { Snapshot } from "../../core/step.js";
import { PAUSE_NEEDS, pauseCopy } from "../../core/steps/pause.js";
import { DAY } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { type Answer, MOST_COMMIT_SIZE, type QueuedStep, runStep } from "../group-commit.js";
import { Batch } from "./batch.js";
import type { ServerClock } from "./clock.js";
import { DURABLE } from "./durability.js";
import { storeFault } from "./faults.js";
import { type Guess, MOST_LAG_MS, RecentRows, wouldHaveBeenRight } from "./guess.js";
import { type LoadedRow, type Request, requestFor, unlessLargerThan } from "./load.js";
import { keysOf } from "./locks.js";
import { requireUsable } from "./migrations.js";
import { recordOrigin } from "./origin.js";
import { closeToOthers } from "./privileges.js";
import type { Statement } from "./round-trip.js";
import type { Run, Server } from "./server.js";
import { continueNumbering } from "./tables.js";
import { storedJson } from "./text.js";

/** A step alone may take enough for a full plan with keys and four limits with `by`. Past that, it locks the whole ledger. */
const MOST_LOCKS_ALONE = 1024;
/** `save` may delete a receipt after 7 days. */
const RECEIPT_KEPT_MS = 6 * DAY;

/** A wait that is more times the node's own work than this is mostly for the disk or the network. */
const BRIEF_WAIT_PER_WORK = 4;

const BEGIN: Statement = { sql: "BEGIN ISOLATION LEVEL READ COMMITTED", values: [] };
const COMMIT: Statement = { sql: "COMMIT", values: [] };

export interface LockingStep extends QueuedStep {
  /** What it locks. */
  names: string[];
}

/** How far one attempt at a transaction got. */
interface Attempt {
  /** One for each step that ran, in order. */
  answers: Answer[];
  /** Set once its commit may have been sent. */
  number?: number;
  /** Its commit may be lost in a crash. */
  lazy?: boolean;
  /** The rows as its commit leaves them. */
  batch?: Batch;
}

/** A transaction whose steps have run on a guess. Until it is sent, nothing has happened, so it may be dropped. */
export interface Draft {
  request: Request;
  guess: Guess;
  /** The number of the commit whose rows it builds on. */
  follows: number;
  attempt: Attempt;
  /** For `save`. Absent if the steps write nothing. */
  message: string | undefined;
  /** How long the node took to make it. */
  workMs: number;
}

/** The part of a message that says what to lock and for how long to wait. `now` replaces the server's clock. */
interface Locking {
  locks: number[];
  exclusive: true | undefined;
  now: number | undefined;
  lockMs: number;
  idleMs: number;
}

export interface Clocks {
  clock: ServerClock;
  /** Replaces the server's clock. */
  now: (() => number) | undefined;
}

/**
 * Makes one node's transactions, one at a time. Each takes one round trip where the node can guess what its steps need,
 * and otherwise two: lock and load, then write and commit.
 */
export class Writer {
  readonly #server: Server;
  readonly #clocks: Clocks;
  readonly #id = randomUUID();
  readonly #lockKeys: number[];
  readonly #recent = new RecentRows();
  /** Whether the last guess was right, or would have been. Proposals meet more of other nodes' changes than other steps do. */
  readonly #isWorthGuessing = { proposals: false, others: true };
  #commits = 0;
  /** The number of this node's last commit, as far as it knows. */
  #receipt: number | undefined;
  /** The last commit that the server called durable, and when by its clock. */
  #durable: { number: number; at: number } | undefined;
  /** The draft that the server is working on. */
  #sent: Draft | undefined;
  #waitsBriefly = false;

  constructor(server: Server, clocks: Clocks) {
    this.#server = server;
    this.#clocks = clocks;
    this.#lockKeys = keysOf(server.address.schema, [`writer ${this.#id}`]);
  }

  /** Whether guesses are right, and the last commit kept the node idle not much longer than it had worked on it. */
  get waitsBriefly(): boolean {
    return this.#waitsBriefly && this.#isWorthGuessing.proposals && this.#isWorthGuessing.others;
  }

  /** Runs steps on the rows as the commit under way should leave them. Undefined where that is not worth trying. */
  draftNext(steps: LockingStep[]): Draft | undefined {
    const request = requestFor(steps.map(({ needs }) => needs));
    const { number, batch } = this.#sent?.attempt ?? {};
    const guess = batch && this.#recent.guess(request, this.#now(), batch);
    try {
      return guess && this.#draft(steps, request, guess, number);
    } catch {
      // The steps' own commit meets the fault again, and finds the one that caused it.
      return undefined;
    }
  }

  /** Unless it throws a `CountersignError`, a throw means that nothing was committed, nor ever will be. */
  async commit(steps: LockingStep[], draft?: Draft): Promise<Attempt> {
    const attempt: Attempt = { answers: [] };
    const request = draft?.request ?? requestFor(steps.map(({ needs }) => needs));
    this.#waitsBriefly = false;
    try {
      await this.#server.use("steps", (run) => this.#transact(run, steps, request, attempt, this.#ifCurrent(draft)));
    } catch (error) {
      const follows = this.#receipt;
      this.#receipt = undefined;
      if (attempt.number === undefined || !(await this.#wasCommitted(attempt.number, follows))) throw error;
    }
    const { number, lazy, batch } = attempt;
    if (batch) this.#recent.remember(request, batch);
    this.#receipt = number ?? this.#receipt;
    if (number !== undefined && !lazy) this.#durable = { number, at: this.#clocks.clock.now() };
    return attempt;
  }

  /** A draft holds only if the commit that it builds on was this node's last, and its time has not been left behind. */
  #ifCurrent(draft: Draft | undefined): Draft | undefined {
    if (!draft || draft.follows !== this.#receipt) return undefined;
    // Its steps may have made claims that they would now refuse, since their tools can no longer be called.
    if (this.#server.closing) return undefined;
    return Math.abs(this.#now() - draft.guess.now) <= MOST_LAG_MS ? draft : undefined;
  }

  async #transact(run: Run, steps: LockingStep[], request: Request, attempt: Attempt, given?: Draft): Promise<void> {
    const guess = given?.guess ?? this.#recent.guess(request, this.#now());
    const draft = given ?? (guess && this.#draft(steps, request, guess, this.#receipt));
    if (draft) {
      Object.assign(attempt, draft.attempt);
      if (await this.#send(run, draft)) return;
      Object.assign(attempt, { answers: [], number: undefined, batch: undefined });
    }

    const locking = this.#lockingFor(steps);
    let batch = await this.#load(run, request, locking, steps.length > 1);
    if (batch && this.#isBehind(batch)) {
      await run("ROLLBACK");
      await this.#pauseRestored(run);
      batch = await this.#load(run, request, locking, steps.length > 1);
      if (batch && this.#isBehind(batch)) throw new Error("it is being restored");
    }
    if (!batch) return;
    this.#receipt = batch.receipt;
    if (guess) this.#isWorthGuessing[kindOf(request)] = wouldHaveBeenRight(guess, batch);
    const writes = this.#runSteps(steps, batch, attempt);
    // It needs nothing more from this node to finish. If only a part reaches the server, nothing is committed.
    await run(writes ? [{ values: [storedJson(writes)] }, COMMIT] : "COMMIT");
  }

  #draft(steps: LockingStep[], request: Request, guess: Guess, follows: number | undefined): Draft | undefined {
    if (follows === undefined || !this.#isWorthGuessing[kindOf(request)]) return undefined;
    const start = performance.now();
    const locking = this.#lockingFor(steps);
    if (locking.exclusive) return undefined;
    const attempt: Attempt = { answers: [] };
    const writes = this.#runSteps(steps, new Batch(guess.rows), attempt);
    const message = writes && storedJson(Object.assign(writes, locking, guess.expects, { follows }));
    return { request, guess, follows, attempt, message, workMs: performance.now() - start };
  }

  /** Resolves to whether the guess was right, and so is committed. */
  async #send(run: Run, draft: Draft): Promise<boolean> {
    if (draft.message === undefined) return false;
    const save = { sql: `SELECT ${this.#server.schema}.save($1)`, values: [draft.message] };
    const idleBefore = performance.nodeTiming.idleTime;
    this.#sent = draft;
    try {
      const [[isSaved = false] = []] = await run<[boolean]>([BEGIN, save, COMMIT]);
      const idleMs = performance.nodeTiming.idleTime - idleBefore;
      this.#waitsBriefly = isSaved && idleMs <= BRIEF_WAIT_PER_WORK * draft.workMs;
      return isSaved;
    } finally {
      this.#sent = undefined;
    }
  }

  #now(): number {
    return this.#clocks.now?.() ?? this.#clocks.clock.now();
  }

  /** Gives what `save` must write, if anything. */
  #runSteps(steps: LockingStep[], batch: Batch, attempt: Attempt): object | undefined {
    for (const waiting of steps) {
      if (batch.isFull) break;
      attempt.answers.push(this.#apply(waiting, batch));
    }
    attempt.batch = batch;
    const changes = batch.changes();
    // Events are never lazy: after a crash of the server, a node could still hold an action or a cursor that was lost.
    const lazy = (changes.events === undefined && steps.every(({ needs }) => needs.lazy)) || undefined;
    // The primary can show rows that its standby lacks. An answer based on them writes a receipt, to wait for it.
    if (Object.keys(changes).length === 0 && (lazy || !batch.hasStandby)) return undefined;
    const number = ++this.#commits;
    Object.assign(attempt, { number, lazy });
    return Object.assign(changes, { lazy, writer: this.#id, number, first: number === 1 || undefined });
  }

  #lockingFor(steps: Pick<LockingStep, "needs" | "names">[]): Locking {
    const { address, timeouts } = this.#server;
    const names = new Set(steps.flatMap((waiting) => waiting.names));
    const exclusive = names.size > MOST_LOCKS_ALONE || steps.some(({ needs }) => needs.exclusive) || undefined;
    return {
      // The writer's own lock is asked for by no other node, so its place in the order does not matter.
      locks: [...this.#lockKeys, ...keysOf(address.schema, exclusive ? [] : names)],
      exclusive,
      now: this.#clocks.now?.(),
      lockMs: timeouts.waitMs,
      idleMs: timeouts.idleMs,
    };
  }

  /** The ledger is a restored dump, or lacks a commit of this node's, as after a failover to a replica that was behind. */
  #isBehind({ isRestored, receipt }: Batch): boolean {
    if (isRestored || this.#durable === undefined) return isRestored;
    if (receipt !== undefined) return receipt < this.#durable.number;
    return this.#clocks.clock.now() - this.#durable.at < RECEIPT_KEPT_MS;
  }

  /** It is safe to repeat, since the pause, a new receipt and the new origin are committed together. */
  async #pauseRestored(run: Run): Promise<void> {
    const { address, schema } = this.#server;
    const locking = this.#lockingFor([{ needs: PAUSE_NEEDS, names: [] }]);
    const batch = await this.#load(run, requestFor([PAUSE_NEEDS]), locking, false);
    if (!batch || !this.#isBehind(batch)) return void (await run("COMMIT"));
    const snapshot = batch.snapshot(PAUSE_NEEDS);
    batch.write(pauseCopy(snapshot, batch.now).writes ?? {}, snapshot);
    const writes = storedJson({ ...batch.changes(), writer: this.#id, number: ++this.#commits });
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
  async #load(run: Run, request: Request, locking: Locking, maySplit: boolean): Promise<Batch | undefined> {
    const { address, schema } = this.#server;
    const loaded = `SELECT * FROM ${schema}.load($1)`;
    const askedAt = Date.now();
    const rows = await run<LoadedRow>([
      BEGIN,
      {
        // The other half of a commit's size is for writing the rows back.
        sql: maySplit ? unlessLargerThan(MOST_COMMIT_SIZE / 2, loaded) : loaded,
        values: [storedJson({ ...request, ...locking, node: this.#id })],
      },
      { sql: `SELECT ${schema}.save($1)` },
    ]);
    if (rows.length === 0) return void (await run("ROLLBACK"));
    const batch = new Batch(rows);
    if (locking.now === undefined) this.#clocks.clock.observe(batch.now, askedAt);
    requireUsable(address.name, batch.settings);
    return batch;
  }

  #apply(waiting: LockingStep, batch: Batch): Answer {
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
   *
   * A commit on a guess may still be on its way, with no lock yet. It writes only if the receipt still has the number
   * that it `follows`, so that number is replaced.
   */
  async #wasCommitted(number: number, follows = 0): Promise<boolean> {
    const { address, schema, timeouts } = this.#server;
    const unused = ++this.#commits;
    const check = async (run: Run): Promise<boolean> => {
      // READ WRITE keeps the question from a standby, which may be behind.
      const [[receipt] = []] = await run<[number]>(`
        BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
        SET LOCAL statement_timeout = 0;
        SET LOCAL lock_timeout = ${timeouts.waitMs};
        SET LOCAL idle_in_transaction_session_timeout = ${timeouts.idleMs};
        SELECT ${DURABLE}, pg_advisory_xact_lock(${this.#lockKeys[0]});
        UPDATE ${schema}.receipts SET at = now(), number = CASE number WHEN ${number} THEN number ELSE ${unused} END
        WHERE writer = '${this.#id}' AND number IN (${number}, ${follows}) RETURNING number`);
      await run("COMMIT");
      return receipt === number;
    };
    try {
      return await this.#server.retry(() => this.#server.use("steps", check));
    } catch (error) {
      const doubt = `The ledger ${address.name} did not say whether it recorded a change: ${messageOf(error)}.`;
      throw new CountersignError("store_failed", doubt);
    }
  }
}

function kindOf({ identities }: Request): "proposals" | "others" {
  return identities ? "proposals" : "others";
}
