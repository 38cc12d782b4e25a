import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import timerPromises from "node:timers/promises";

/**
 * Decides what happens next. Commits, answers and timers wait here as tasks, and run one at a time in an order that
 * the seed chooses, so any of them can be overtaken by any other.
 */
export class Scheduler {
  now = Date.parse("2030-01-01T00:00:00Z");
  /** How far the clock that the gates read is ahead of `now`, which is the true time. */
  aheadMs = 0;
  #random;
  #tasks = new Set();
  #reads = [];
  #realJobs = 0;

  constructor(random) {
    this.#random = random;
  }

  /** The task waits while its `owner` is frozen, and never runs once that is dead. */
  add(run, { owner, at = this.now } = {}) {
    const task = { run, owner, at, unref: () => task };
    this.#tasks.add(task);
    return task;
  }

  /** Resolves when the seed says so. */
  turn(owner) {
    return new Promise((resolve) => this.add(resolve, { owner }));
  }

  /** Resolves once the clock has reached `at`, ahead of every gate, however far past it the clock has jumped. */
  until(at) {
    return new Promise((resolve) => Object.assign(this.add(resolve, { at }), { isPunctual: true }));
  }

  /** No task runs until this real read has ended, so its speed decides nothing. */
  waitFor(read) {
    this.#reads.push(read.catch(() => {}));
  }

  /** The store's own input and output need them. Returns a function that ends it. */
  useRealTimers() {
    this.#realJobs += 1;
    return () => {
      this.#realJobs -= 1;
    };
  }

  async really(job) {
    const end = this.useRealTimers();
    try {
      return await job();
    } finally {
      end();
    }
  }

  /** Runs tasks until none is ready, or `most` have run. */
  async run(most) {
    for (let count = 0; ; count++) {
      await timerPromises.setImmediate();
      await this.really(() => Promise.all(this.#reads.splice(0)));
      const ready = [...this.#tasks].filter(({ at, owner }) => at <= this.now && !owner?.frozen && !owner?.dead);
      if (ready.length === 0 || count === most) return;
      const task = ready.find(({ isPunctual }) => isPunctual) ?? this.#random.pick(ready);
      this.#tasks.delete(task);
      await task.run();
    }
  }

  /** Takes over the timers and the random ids that the gate imports from Node. Returns a function that gives them back. */
  install() {
    const after = (run, ms = 0) => this.add(run, { at: this.now + ms });
    const every = (run, ms) => {
      const task = after(() => {
        this.#tasks.add(Object.assign(task, { at: this.now + ms }));
        run();
      }, ms);
      return task;
    };
    const cancel = (task) => this.#tasks.delete(task);
    const restorers = [
      [timers, "setTimeout", after],
      [timers, "setInterval", every],
      [timers, "clearTimeout", cancel],
      [timers, "clearInterval", cancel],
      [timerPromises, "setTimeout", (ms) => new Promise((resolve) => after(resolve, ms))],
      [crypto, "randomUUID", this.#random.uuid],
    ].map(([module, name, fake]) => {
      const real = module[name];
      module[name] = (...args) => (this.#realJobs > 0 ? real : fake)(...args);
      return () => Object.assign(module, { [name]: real });
    });
    syncBuiltinESMExports();
    return () => {
      this.useRealTimers();
      for (const restore of restorers) restore();
      syncBuiltinESMExports();
    };
  }
}
