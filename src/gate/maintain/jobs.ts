import { clearInterval, setInterval } from "node:timers";

/** A named piece of background work. Its rounds never overlap. */
export class Job {
  readonly name: string;
  readonly #work: () => unknown;
  #current: Promise<void> | undefined;
  #next: Promise<void> | undefined;

  constructor(name: string, work: () => unknown) {
    this.name = name;
    this.#work = work;
  }

  get isRunning(): boolean {
    return (this.#current ?? this.#next) !== undefined;
  }

  /** Resolves once a round that began after this call has ended. All who ask during one round share the next. */
  run(): Promise<void> {
    if (!this.isRunning) return this.#begin();
    const begin = (): Promise<void> => this.#begin();
    this.#next ??= Promise.resolve(this.#current).then(begin, begin);
    return this.#next;
  }

  #begin(): Promise<void> {
    this.#next = undefined;
    this.#current = (async () => void (await this.#work()))().finally(() => {
      this.#current = undefined;
    });
    return this.#current;
  }
}

/** A gate's background work, and its doors'. No timer here keeps a process alive. */
export class Jobs {
  readonly #timers = new Map<Job, NodeJS.Timeout | undefined>();
  /** Told of a fault that no caller is waiting for. */
  readonly report: (error: unknown) => void;

  constructor(report: (error: unknown) => void) {
    this.report = report;
  }

  /** Without `everyMs`, it runs only when asked. Returns a function that removes it. */
  add(name: string, work: () => unknown, everyMs?: number): () => void {
    const job = new Job(name, work);
    const tick = (): void => void (job.isRunning || job.run().catch(this.report));
    this.#timers.set(job, everyMs === undefined ? undefined : setInterval(tick, everyMs).unref());
    return () => {
      clearInterval(this.#timers.get(job));
      this.#timers.delete(job);
    };
  }

  /** Runs a round of the jobs with this name now, and waits for it. */
  async run(name: string): Promise<void> {
    const named = [...this.#timers.keys()].filter((job) => job.name === name);
    if (named.length === 0) throw new Error(`There is no job "${name}".`);
    await Promise.all(named.map((job) => job.run()));
  }

  stopTimers(): void {
    for (const timer of this.#timers.values()) clearInterval(timer);
  }
}
