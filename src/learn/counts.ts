/** Anything seen in fewer sessions is thin evidence, and gives no rule. */
const FEWEST_SESSIONS = 5;

/** The largest values, up to this share, are left out of what is usual. They may be the very mistakes to catch. */
const OUTLIERS = 0.01;

/** How often something was seen, and in how many sessions. Sessions are numbered, and come one after another. */
export class Count {
  times = 0;
  sessions = 0;
  #latest: number | undefined;

  add(session: number): void {
    this.times += 1;
    if (session !== this.#latest) this.sessions += 1;
    this.#latest = session;
  }

  get isEnough(): boolean {
    return this.sessions >= FEWEST_SESSIONS;
  }
}

/** How often each size was seen. Sizes are rounded up to two digits, to bound the memory and keep no exact figure. */
export class Distribution {
  readonly count = new Count();
  readonly #times = new Map<number, number>();
  readonly #refused = new Set<number>();

  add(size: number, session: number): void {
    const step = roundUp(size);
    this.count.add(session);
    this.#times.set(step, (this.#times.get(step) ?? 0) + 1);
  }

  refuse(size: number): void {
    this.#refused.add(roundUp(size));
  }

  /** The top of what is usual, and how many sizes it covers. */
  usual(): { top: number; covered: number } {
    let covered = 0;
    for (const [top, times] of [...this.#times].sort(([left], [right]) => left - right)) {
      covered += times;
      if (covered >= (1 - OUTLIERS) * this.count.times) return { top, covered };
    }
    return { top: 0, covered };
  }

  /** Adds room above what is usual, unless a size in that room was refused. */
  bound(withRoom: (top: number) => number): number {
    const { top } = this.usual();
    const roomy = withRoom(top);
    return [...this.#refused].some((size) => size > top && size <= roomy) ? top : roomy;
  }
}

/** Larger and smaller sizes count as these. */
const [SMALLEST, LARGEST] = [0.001, 1e15];

function roundUp(given: number): number {
  if (given === 0) return 0;
  const size = Math.min(Math.max(given, SMALLEST), LARGEST);
  const nearest = Number(size.toPrecision(2));
  return nearest >= size ? nearest : Number((nearest + 10 ** (Math.floor(Math.log10(size)) - 1)).toPrecision(2));
}

/** The first of 1, 2, 5, 10, 20, 50 and so on, also below 1, that is no less. */
export function roundFigure(size: number): number {
  if (size === 0) return 1;
  const power = Math.floor(Math.log10(size));
  return [1, 2, 5].map((digit) => Number(`${digit}e${power}`)).find((each) => each >= size) ?? Number(`1e${power + 1}`);
}
