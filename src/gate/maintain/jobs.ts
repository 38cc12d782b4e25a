import { clearInterval, setInterval } from "node:timers";

/** A named piece of background work. Its rounds never overlap. */
interface Job {
  name: string;
  work(): unknown;
  timer?: NodeJS.Timeout;
  /** The latest round that has been asked for and has not ended. */
  round?: { hasBegun: boolean; done: Promise<void> };
}

/** A gate's background work, and its doors'. No timer here keeps a process alive. */
export class Jobs {
  readonly #jobs = new Set<Job>();
  /** Told of a fault that no caller is waiting for. */
  readonly #report: (error: unknown) => void;

  constructor(report: (error: unknown) => void) {
    this.#report = report;
  }

  /** Without `everyMs`, it runs only when asked. Returns a function that removes it. */
  add(name: string, work: () => unknown, everyMs?: number): () => void {
    const job: Job = { name, work };
    if (everyMs) job.timer = setInterval(() => job.round ?? nextRound(job).catch(this.#report), everyMs).unref();
    this.#jobs.add(job);
    return () => {
      clearInterval(job.timer);
      this.#jobs.delete(job);
    };
  }

  /** Resolves once a round that began after this call has ended, for each job with this name. */
  async run(name: string): Promise<void> {
    const named = [...this.#jobs].filter((job) => job.name === name);
    if (named.length === 0) throw new Error(`There is no job "${name}".`);
    await Promise.all(named.map(nextRound));
  }

  stopTimers(): void {
    for (const { timer } of this.#jobs) clearInterval(timer);
  }
}

/** All who ask during one round share the next. */
function nextRound(job: Job): Promise<void> {
  if (job.round?.hasBegun === false) return job.round.done;
  const begin = async (): Promise<void> => {
    round.hasBegun = true;
    try {
      await job.work();
    } finally {
      if (job.round === round) job.round = undefined;
    }
  };
  const round = { hasBegun: false, done: Promise.resolve(job.round?.done).then(begin, begin) };
  job.round = round;
  return round.done;
}
