import { setImmediate as nextTurn } from "node:timers/promises";
import type { Needs } from "../../core/step.js";
import { CountersignError } from "../../util/errors.js";
import { MOST_STEPS_PER_COMMIT } from "../group-commit.js";
import type { StoreStep } from "../store.js";
import { Disconnected, isBusy, isTransient, storeFault } from "./faults.js";
import { namesOf } from "./locks.js";
import type { Server } from "./server.js";
import { type Clocks, type LockingStep, Writer } from "./writer.js";

/** The server's lock table is shared and small, so a batch takes no more than this. */
const MOST_LOCKS = 256;

interface Waiting extends LockingStep {
  /** The most steps in a batch that it leads. It is halved each time that its batch is split. */
  mostSteps?: number;
}

export interface CommitOptions extends Clocks {
  onCommit(actionIds: Iterable<string>): void;
}

/**
 * Runs the waiting steps, in order, in one transaction.
 * No caller hears of its step before that commit is known to be durable, on any synchronous standby too.
 */
export class GroupCommit {
  readonly #server: Server;
  readonly #options: CommitOptions;
  readonly #writer: Writer;
  readonly #queue: Waiting[] = [];
  #draining: Promise<void> | undefined;

  constructor(server: Server, options: CommitOptions) {
    this.#server = server;
    this.#options = options;
    this.#writer = new Writer(server, options);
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
      const { answers, batch } = await this.#server.retry(() => this.#writer.commit(steps));
      answered = answers.length;
      for (const answer of answers) answer();
      this.#options.onCommit(batch?.touched ?? []);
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
}
