import { AsyncLocalStorage } from "node:async_hooks";
import type { SentRequest, Traffic } from "../core/doubt.js";
import { type ContextClue, httpChannels } from "./channels.js";

/** How many of the process's latest requests are kept at the least, while any attempt is watched. */
const RECENT_REQUESTS = 10_000;

const context = new AsyncLocalStorage<RequestWatch>();

/** Watches the HTTP requests of one attempt. While no attempt is watched, nothing listens and no context is tracked. */
export class RequestWatch {
  static readonly #open = new Set<RequestWatch>();
  static readonly #channels = httpChannels((request, clue) => RequestWatch.#match(request, clue));
  /** Each request's place in the order of sending, and how sure its match to an attempt is. */
  static readonly #sightings = new WeakMap<SentRequest, { number: number; match?: ContextClue }>();
  static #recent: SentRequest[] = [];
  static #count = 0;

  readonly #own = new Set<SentRequest>();
  readonly #unmatched = new Set<SentRequest>();
  readonly #startCount = RequestWatch.#count;
  /** The attempt whose tool proposed this one. */
  readonly #outer = context.getStore();
  #during: readonly SentRequest[] = [];
  #hasReturned = false;

  /** Calls the tool. It is watched from now until `stop`. */
  async run<T>(call: () => T | PromiseLike<T>): Promise<T> {
    if (RequestWatch.#open.add(this).size === 1) RequestWatch.#channels.start();
    try {
      // A query builder sends nothing until it is awaited, so that must happen inside the context too.
      return await context.run(this, async () => await call());
    } finally {
      this.#hasReturned = true;
    }
  }

  stop(): void {
    this.#during = RequestWatch.#recent;
    if (!RequestWatch.#open.delete(this) || RequestWatch.#open.size > 0) return;
    RequestWatch.#channels.stop();
    RequestWatch.#recent = [];
    // On Node 20, tracking a context slows every promise of the process.
    context.disable();
  }

  /** What was sent up to `stop`, without the requests that `isHarmless` accepts. */
  traffic(isHarmless: (request: SentRequest) => boolean): Traffic {
    const sightingOf = (request: SentRequest) => RequestWatch.#sightings.get(request);
    const unmatched = new Set([...this.#unmatched].filter((request) => !sightingOf(request)?.match));
    const others = this.#during.filter(
      (request) =>
        (sightingOf(request)?.number ?? 0) > this.#startCount && !this.#own.has(request) && !unmatched.has(request),
    );
    const relevant = (requests: Iterable<SentRequest>) => [...requests].filter((request) => !isHarmless(request));
    return { own: relevant(this.#own), unmatched: relevant(unmatched), others: relevant(others) };
  }

  static #match(request: SentRequest, clue: ContextClue): void {
    const sighting = RequestWatch.#sightings.get(request) ?? RequestWatch.#remember(request);
    const sender = context.getStore();
    if (sighting.match === "certain" || (!sender && clue !== "useless")) return;
    // A context that has outlived its attempt belongs to something shared, such as a queue or a connection.
    if (!sender || clue === "useless" || sender.#hasReturned) {
      for (const watch of RequestWatch.#open) watch.#unmatched.add(request);
      return;
    }
    sighting.match = clue;
    for (let watch: RequestWatch | undefined = sender; watch; watch = watch.#outer) {
      if (RequestWatch.#open.has(watch)) watch.#own.add(request);
    }
  }

  static #remember(request: SentRequest): { number: number; match?: ContextClue } {
    const sighting = { number: ++RequestWatch.#count };
    RequestWatch.#sightings.set(request, sighting);
    if (RequestWatch.#recent.push(request) > 2 * RECENT_REQUESTS)
      RequestWatch.#recent = RequestWatch.#recent.slice(-RECENT_REQUESTS);
    return sighting;
  }
}

/** For a door that runs a tool in another async context: call the result there, and the attempt is still watched. */
export function carryWatch(): <T>(call: () => T) => T {
  const watch = context.getStore();
  return (call) => (watch ? context.run(watch, call) : call());
}
