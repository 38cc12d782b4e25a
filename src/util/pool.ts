export interface PoolLimits {
  /** Jobs at once, in all and in one lane. */
  jobs: number;
  jobsPerLane: number;
  /** What the large jobs may hold together. One lane may take half. */
  bytes?: number;
}

/** A job of this size or less is bounded by the count alone, so that large jobs which hang cannot keep it out. */
const SMALL_BYTES = 16 * 1024;

interface Lane {
  jobs: number;
  bytes: number;
  waiting: Set<{ bytes: number; start(): void }>;
}

/**
 * Bounds the work in hand by count and by bytes, and refills a slot as soon as it frees. Each lane is served in order,
 * and lanes take turns, so one whose jobs hang stalls only itself.
 */
export class Pool {
  readonly #limits: Required<PoolLimits>;
  readonly #lanes = new Map<string, Lane>();
  /** The lanes that have a job waiting, the longest unserved first. */
  readonly #queue = new Set<Lane>();
  readonly #used = { jobs: 0, bytes: 0 };

  constructor(limits: PoolLimits) {
    this.#limits = { bytes: Infinity, ...limits };
  }

  async run<T>(name: string, size: number, job: () => Promise<T>): Promise<T> {
    const bytes = size > SMALL_BYTES ? size : 0;
    const lane = this.#lanes.get(name) ?? { jobs: 0, bytes: 0, waiting: new Set() };
    this.#lanes.set(name, lane);
    await new Promise<void>((start) => {
      lane.waiting.add({ bytes, start });
      this.#queue.add(lane);
      this.#startWaiting();
    });
    try {
      return await job();
    } finally {
      this.#count(lane, -1, -bytes);
      if (lane.jobs + lane.waiting.size === 0) this.#lanes.delete(name);
      this.#startWaiting();
    }
  }

  #startWaiting(): void {
    // A lane that is served goes to the back of the set, where this loop meets it again.
    for (const lane of this.#queue) {
      if (this.#used.jobs >= this.#limits.jobs) return;
      const [next] = lane.waiting;
      if (!next || !this.#hasRoom(lane, next.bytes)) continue;
      lane.waiting.delete(next);
      this.#queue.delete(lane);
      if (lane.waiting.size > 0) this.#queue.add(lane);
      this.#count(lane, 1, next.bytes);
      next.start();
    }
  }

  /** A job that is larger than a bound on bytes runs alone. */
  #hasRoom(lane: Lane, bytes: number): boolean {
    const fits = (used: number, most: number): boolean => bytes === 0 || used === 0 || used + bytes <= most;
    const { jobsPerLane, bytes: most } = this.#limits;
    return lane.jobs < jobsPerLane && fits(lane.bytes, most / 2) && fits(this.#used.bytes, most);
  }

  #count(lane: Lane, jobs: number, bytes: number): void {
    for (const use of [lane, this.#used]) {
      use.jobs += jobs;
      use.bytes += bytes;
    }
  }
}
