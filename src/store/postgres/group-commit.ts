import { setImmediate as nextTurn } from "node:timers/promises";
import type { Needs } from "../../core/step.js";
import { CountersignError } from "../../util/errors.js";
import { type Answer, MOST_STEPS_PER_COMMIT } from "../group-commit.js";
import type { StoreStep } from "../store.js";
import { Disconnected, isBusy, isTransient, storeFault } from "./faults.js";
import { namesOf } from "./locks.js";
import type { Server } from "./server.js";
import { type Clocks, type Draft, type LockingStep, Writer } from "./writer.js";

/** The server's lock table is shared and small, so a batch takes no more than this. */
const MOST_LOCKS = 256;
/** Fewer steps than this are not worth a commit that they would not otherwise need. */
const FEWEST_STEPS_AHEAD = 8;

interface Waiting extends LockingStep {
  /** The most steps in a batch that it leads. It is halved each time that its batch is split. */
  mostSteps?: number;
}

/** The steps of one commit. */
interface Group {
  steps: Waiting[];
  draft?: Draft;
}

export interface CommitOptions extends Clocks {
  onCommit(actionIds: Iterable<string>): void;
}

/**
 * Runs the waiting steps, in order, in one transaction.
 * No caller hears of its step before that commit is known to be durable, on any synchronous standby too.
 *
 * Where many steps wait and commits are quick, they go in two groups that take turns. While the server writes one, the
 * node answers the other's callers and drafts their next steps, so that neither waits for the other.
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
    let ahead: Group | undefined;
    let answers: Answer[] = [];
    // Callers get a turn to add their next steps.
    const answer = (): Promise<void> => {
      for (const each of answers.splice(0)) each();
      return nextTurn();
    };
    for (;;) {
      // A failure may have changed the front of the queue.
      if (!ahead || ahead.steps[0] !== this.#queue[0]) {
        ahead = undefined;
        await answer();
        if (this.#queue.length === 0) break;
      }
      const waiting = this.#queue.length;
      const takesTurns = ahead !== undefined || (this.#writer.waitsBriefly && waiting >= 2 * FEWEST_STEPS_AHEAD);
      const group = ahead ?? { steps: this.#front(takesTurns ? Math.ceil(waiting / 2) : waiting) };
      const mayDraft = takesTurns && this.#writer.waitsBriefly;
      this.#queue.splice(0, group.steps.length);
      const settling = this.#settle(group);
      // One turn lets the commit leave, before the callers' work can delay it.
      if (takesTurns) await nextTurn().then(answer);
      ahead = mayDraft ? this.#draftAhead() : undefined;
      answers = await settling;
    }
    this.#draining = undefined;
  }

  #draftAhead(): Group | undefined {
    if (this.#queue.length < FEWEST_STEPS_AHEAD) return undefined;
    const steps = this.#front(this.#queue.length);
    return { steps, draft: this.#writer.draftNext(steps) };
  }

  /** The first steps of the queue, as many as fit in one commit. */
  #front(most: number): Waiting[] {
    const steps = this.#queue.slice(0, Math.min(most, this.#queue[0]?.mostSteps ?? MOST_STEPS_PER_COMMIT));
    const names = new Set<string>();
    const overflow = steps.findIndex((waiting) => {
      for (const name of waiting.names) names.add(name);
      return names.size > MOST_LOCKS;
    });
    return overflow === -1 ? steps : steps.slice(0, Math.max(overflow, 1));
  }

  /** Gives the answers of the steps that were committed. It rejects each of the others, or puts it back in the queue. */
  async #settle({ steps, draft }: Group): Promise<Answer[]> {
    let answers: Answer[] = [];
    try {
      const committed = await this.#server.retry(() => this.#writer.commit(steps, draft));
      ({ answers } = committed);
      this.#options.onCommit(committed.batch?.touched ?? []);
    } catch (error) {
      if (steps.length === 1 || error instanceof CountersignError || isTransient(error) || isBusy(error)) {
        // While the server is unreachable, each later batch would wait just as long, so they fail too.
        const failed = error instanceof Disconnected ? [...steps, ...this.#queue.splice(0)] : steps;
        for (const { reject } of failed) reject(storeFault(this.#server.address.name, error));
        return [];
      }
    }
    // Nothing was committed: the batch is too large, or has a step that cannot be written and must not fail the others.
    if (answers.length === 0) for (const waiting of steps) waiting.mostSteps = Math.ceil(steps.length / 2);
    this.#queue.unshift(...steps.slice(answers.length));
    return answers;
  }
}
