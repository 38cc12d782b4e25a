import { clearInterval, setInterval } from "node:timers";

/** A named piece of background work. Its rounds never overlap. */
interface Job {
  name: string;
  work(): unknown;
  timer?: NodeJS.Timeout;
  runsAfterCalls?: boolean;
  /** The latest round that has been asked for and has not ended. */
  round?: { hasBegun: boolean; done: Promise<unknown> };
}

/** A gate's background work, and its doors'. No timer here keeps a process alive. */
export class Jobs {
  readonly #jobs = new Set<Job>();
  /** Told of a fault that no caller is waiting for. */
  readonly #report: (error: unknown) => void;
  readonly #background: boolean;

  constructor(report: (error: unknown) => void, background = true) {
    this.#report = report;
    this.#background = background;
  }

  /** Without `everyMs`, it runs only when asked. Returns a function that removes it. */
  add(name: string, work: () => unknown, everyMs?: number): () => void {
    return this.#add({ name, work }, everyMs);
  }

  /** For quick work that keeps up with changes. On a gate with no background, it runs after each call instead. */
  addFollower(name: string, work: () => unknown, everyMs?: number): () => void {
    return this.#background ? this.add(name, work, everyMs) : this.#add({ name, work, runsAfterCalls: true });
  }

  #add(job: Job, everyMs?: number): () => void {
    if (everyMs) job.timer = setInterval(() => job.round ?? nextRound(job).catch(this.#report), everyMs).unref();
    this.#jobs.add(job);
    return () => {
      clearInterval(job.timer);
      this.#jobs.delete(job);
    };
  }

  /** Resolves once a round that began after this call has ended, for each job with this name. Gives their results. */
  async run(name: string): Promise<unknown[]> {
    const named = [...this.#jobs].filter((job) => job.name === name);
    if (named.length === 0) throw new Error(`There is no job "${name}".`);
    return Promise.all(named.map(nextRound));
  }

  /** Never rejects. */
  async runFollowers(): Promise<void> {
    const followers = [...this.#jobs].filter((job) => job.runsAfterCalls);
    await Promise.all(followers.map((job) => nextRound(job).catch(this.#report)));
  }

  stopTimers(): void {
    for (const { timer } of this.#jobs) clearInterval(timer);
  }
}

/** All who ask during one round share the next. */
function nextRound(job: Job): Promise<unknown> {
  if (job.round?.hasBegun === false) return job.round.done;
  const begin = async (): Promise<unknown> => {
    round.hasBegun = true;
    try {
      return await job.work();
    } finally {
      if (job.round === round) job.round = undefined;
    }
  };
  const round = { hasBegun: false, done: Promise.resolve(job.round?.done).then(begin, begin) };
  job.round = round;
  return round.done;
}
