import { setImmediate, setTimeout } from "node:timers";
import type { Needs } from "../../core/step.js";
import { CountersignError } from "../../util/errors.js";
import { type Answer, MOST_COMMIT_SIZE, MOST_STEPS_PER_COMMIT, type QueuedStep, runStep } from "../group-commit.js";
import type { StoreStep } from "../store.js";
import type { Database, Statement } from "./driver.js";
import { isBusy, LOCK_WAIT_MS, lockRetryDelay, storeFault } from "./faults.js";
import { tryCheckpoint } from "./log.js";
import { Tables } from "./tables.js";

interface Waiting extends QueuedStep {
  /** When it first found the ledger locked. */
  blockedAt?: number;
  /** A step after it failed, so it ends its batch, and is not run again for a later failure. */
  endsBatch?: boolean;
}

/** Runs every waiting step, in order, under one commit. No caller hears of its step before that commit is durable. */
export class GroupCommit {
  readonly #database: Database;
  readonly #tables: Tables;
  readonly #now: () => number;
  readonly #checkFiles: () => void;
  readonly #control: Record<"begin" | "commit" | "rollback", Statement>;
  #queue: Waiting[] = [];
  #scheduled = false;
  #lazy = false;

  /** `checkFiles` is called just before each commit, and throws to prevent it. */
  constructor(database: Database, now: () => number, checkFiles: () => void) {
    this.#checkFiles = checkFiles;
    this.#database = database;
    this.#tables = new Tables(database);
    this.#now = now;
    this.#control = {
      begin: database.prepare("BEGIN IMMEDIATE"),
      commit: database.prepare("COMMIT"),
      rollback: database.prepare("ROLLBACK"),
    };
  }

  add<T>(needs: Needs, step: StoreStep<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ needs, step, resolve, reject });
      this.#schedule(0);
    });
  }

  /** Commits the waiting steps if the ledger is not locked, and rejects them if it is. */
  flush(): void {
    while (this.#queue.length > 0 && this.#drain() === 0);
    const closed = new CountersignError("gate_closed", "The gate closed while the ledger was locked.");
    for (const { reject } of this.#queue.splice(0)) reject(closed);
  }

  #schedule(delayMs: number): void {
    if (this.#scheduled || this.#queue.length === 0) return;
    this.#scheduled = true;
    const run = (): void => {
      this.#scheduled = false;
      if (this.#queue.length > 0) this.#schedule(this.#drain());
    };
    if (delayMs === 0) setImmediate(run);
    else setTimeout(run, delayMs);
  }

  /** Returns how long to wait before the next batch. */
  #drain(): number {
    try {
      // A read may have found the files lost, and closed the connection, while these steps waited.
      if (!this.#database.open) this.#checkFiles();
      this.#setLazy(this.#queue.every(({ needs }) => needs.lazy));
      this.#control.begin.run();
    } catch (error) {
      if (isBusy(error)) return this.#waitForLock(error);
      this.#fail(this.#queue.splice(0), error);
      return 0;
    }
    const answers: Answer[] = [];
    let running: Waiting | undefined;
    try {
      this.#tables.begin();
      for (running of this.#queue.slice(0, MOST_STEPS_PER_COMMIT)) {
        const now = this.#now();
        answers.push(runStep(running, this.#tables.load(running.needs, now), now, this.#tables));
        if (running.endsBatch || this.#tables.size > MOST_COMMIT_SIZE) break;
      }
      running = undefined;
      this.#tables.flush();
      this.#checkFiles();
      this.#control.commit.run();
      this.#queue.splice(0, answers.length);
      for (const answer of answers) answer();
      // Erasures change pages all over the file. Left to pile up, they would make one checkpoint slow.
      if (this.#tables.hasErased) tryCheckpoint(this.#database);
    } catch (error) {
      this.#rollBack();
      const previous = this.#queue[answers.length - 1];
      if (previous) previous.endsBatch = true;
      // One step that cannot be loaded or written must not fail the others.
      const failed = running
        ? this.#queue.splice(answers.length, 1)
        : this.#queue.splice(0, answers.length || MOST_STEPS_PER_COMMIT);
      this.#fail(failed, error);
    }
    return 0;
  }

  // The next durable commit also syncs the writes of earlier lazy ones.
  #setLazy(lazy: boolean): void {
    if (lazy === this.#lazy) return;
    this.#database.exec(`PRAGMA synchronous = ${lazy ? "NORMAL" : "FULL"}`);
    this.#lazy = lazy;
  }

  #rollBack(): void {
    this.#tables.forget();
    try {
      if (this.#database.inTransaction) this.#control.rollback.run();
    } catch {
      // The fault that led here is the one to report. If the transaction is still open, the next BEGIN fails too.
    }
  }

  #waitForLock(error: unknown): number {
    const now = performance.now();
    for (const waiting of this.#queue) waiting.blockedAt ??= now;
    const waited = ({ blockedAt = now }: Waiting): number => now - blockedAt;
    const firstInTime = this.#queue.findIndex((waiting) => waited(waiting) <= LOCK_WAIT_MS);
    this.#fail(this.#queue.splice(0, firstInTime === -1 ? this.#queue.length : firstInTime), error);
    return lockRetryDelay(this.#queue[0] ? waited(this.#queue[0]) : 0);
  }

  #fail(steps: Waiting[], error: unknown): void {
    for (const { reject } of steps) reject(storeFault(this.#database.name, error));
  }
}
