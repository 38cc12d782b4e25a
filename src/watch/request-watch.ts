import type { SentRequest, Traffic } from "../core/doubt.js";
import { currentSender, retainContext } from "./attempt-context.js";
import { httpChannels } from "./channels.js";

/** How many of the process's latest requests are kept at the least, while any attempt is watched. */
const RECENT_REQUESTS = 10_000;

/** An attempt, as its async context knows it. A kept-alive socket may hold this for long, so it is small. */
export interface Sender {
  hasReturned: boolean;
  /** Absent once the attempt is no longer watched. */
  watch?: RequestWatch;
}

interface Sighting {
  request: SentRequest;
  /** When it was first seen, and last, in ticks. */
  firstAt: number;
  lastAt: number;
  sender?: Sender;
}

/** Watches the HTTP requests of one attempt. While no attempt is watched, nothing listens and no context is tracked. */
export class RequestWatch {
  static readonly #open = new Set<RequestWatch>();
  static readonly #sightings = new WeakMap<SentRequest, Sighting>();
  static #recent: Sighting[] = [];
  /** Counts everything that is seen, and so puts it in order. */
  static #tick = 0;

  // An async context that has outlived its attempt belongs to something shared, such as a queue or a connection. So a
  // request that is sent or ends in one may be any attempt's.
  static readonly #channels = httpChannels({
    sent(request) {
      const sighting = RequestWatch.#see(request);
      const sender = currentSender();
      if (!sender) return;
      sighting.sender = sender;
      if (sender.hasReturned) RequestWatch.#share(sighting);
      else for (let watch = sender.watch; watch; watch = watch.#outer?.watch) watch.#add(watch.#own, sighting);
    },
    sentByAnyone: (request) => RequestWatch.#share(RequestWatch.#see(request)),
    ended(request) {
      const sighting = RequestWatch.#see(request);
      if (sighting.sender?.hasReturned) RequestWatch.#share(sighting);
    },
  });

  readonly #sender: Sender = { hasReturned: false };
  /** The attempt whose tool proposed this one. */
  readonly #outer = currentSender();
  readonly #own = new Set<Sighting>();
  readonly #unmatched = new Set<Sighting>();
  readonly #startAt = RequestWatch.#tick;
  #stopAt = Infinity;
  #releaseContext?: () => void;
  #during: readonly Sighting[] = [];
  #listener?: (request: SentRequest) => void;

  /** Watches from now until `stop`. The tool must be called as the sender that this gives. */
  start(): Sender {
    if (RequestWatch.#open.add(this).size === 1) RequestWatch.#channels.start();
    this.#sender.watch = this;
    this.#releaseContext = retainContext();
    return this.#sender;
  }

  /** Tells one listener of each request that is, or may be, this attempt's. It must not throw. */
  listen(listener: (request: SentRequest) => void): void {
    this.#listener = listener;
  }

  stop(): void {
    if (!RequestWatch.#open.delete(this)) return;
    this.#sender.watch = undefined;
    this.#releaseContext?.();
    this.#stopAt = RequestWatch.#tick;
    this.#during = RequestWatch.#recent;
    if (RequestWatch.#open.size > 0) return;
    RequestWatch.#channels.stop();
    RequestWatch.#recent = [];
  }

  /** What was sent up to `stop`, with the requests that `isHarmless` accepts marked as such. */
  traffic(isHarmless: (request: SentRequest) => boolean): Traffic {
    const unmatched = [...this.#unmatched].filter((each) => !this.#own.has(each));
    const others = this.#during
      .filter(({ firstAt }) => firstAt > this.#startAt && firstAt <= this.#stopAt)
      .filter((each) => !this.#own.has(each) && !this.#unmatched.has(each));
    const listed = (sightings: Sighting[]): SentRequest[] =>
      sightings
        .sort((left, right) => left.lastAt - right.lastAt)
        .map(({ request }) => ({ ...request, isHarmless: isHarmless(request) }));
    return { own: listed([...this.#own]), unmatched: listed(unmatched), others: listed(others) };
  }

  #add(sightings: Set<Sighting>, sighting: Sighting): void {
    sightings.add(sighting);
    this.#listener?.(sighting.request);
  }

  static #see(request: SentRequest): Sighting {
    const now = ++RequestWatch.#tick;
    const known = RequestWatch.#sightings.get(request);
    if (known) return Object.assign(known, { lastAt: now });
    const sighting = { request, firstAt: now, lastAt: now };
    RequestWatch.#sightings.set(request, sighting);
    if (RequestWatch.#recent.push(sighting) > 2 * RECENT_REQUESTS)
      RequestWatch.#recent = RequestWatch.#recent.slice(-RECENT_REQUESTS);
    return sighting;
  }

  /** Gives a request to every attempt that had begun when it was sent. */
  static #share(sighting: Sighting): void {
    for (const watch of RequestWatch.#open)
      if (watch.#startAt < sighting.firstAt) watch.#add(watch.#unmatched, sighting);
  }
}
