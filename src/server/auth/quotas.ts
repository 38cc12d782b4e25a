import { isAhead } from "../../core/clock.js";
import { MINUTE, SECOND } from "../../util/duration.js";
import { tryLater } from "../problem.js";

/** What one node allows. The policy's `server` section replaces those that it names. */
export const QUOTAS = {
  headerSeconds: 20,
  requestSeconds: 60,
  requestsPerMinute: 60_000,
  waitsPerToken: 256,
  streamsPerToken: 16,
  reportsPerToken: 4,
  largeRepliesPerToken: 32,
  failuresPerMinute: 60,
  waitSeconds: 60,
  authenticateSeconds: 10,
  signedInStreamSeconds: 60,
  smallBodyBytes: 64 * 1024,
  largeBodiesBytes: 16 * 1024 * 1024,
};

const MOST_KEYS = 100_000;

/** Counts in fixed windows of a minute. */
export class RateLimiter {
  readonly #what: string;
  readonly #counts = new Map<string, number>();
  #endsAt = 0;

  constructor(what: string) {
    this.#what = what;
  }

  /** Throws once the key is over its limit. */
  count(key: string, most: number, now: number): void {
    if (now >= this.#endsAt || isAhead(this.#endsAt - MINUTE, now)) {
      this.#counts.clear();
      this.#endsAt = now + MINUTE;
    }
    const counted = this.#counts.size < MOST_KEYS || this.#counts.has(key) ? key : "";
    const count = (this.#counts.get(counted) ?? 0) + 1;
    this.#counts.set(counted, count);
    if (count <= most) return;
    const seconds = Math.ceil((this.#endsAt - now) / SECOND);
    throw tryLater(429, "rate_limited", `The limit is ${most} ${this.#what} a minute.`, seconds);
  }
}

/** A request that stays open. `signal` aborts when its caller leaves, or the server stops. */
export interface RequestSlot {
  signal: AbortSignal;
  release(): void;
}

/** The requests that stay open, by token. */
export class RequestSlots {
  readonly #what: string;
  readonly #taken = new Map<string, Set<RequestSlot>>();
  #closed = false;

  constructor(what: string) {
    this.#what = what;
  }

  acquire(key: string, most: number, request: Request): RequestSlot {
    const slots = this.#taken.get(key) ?? new Set();
    if (slots.size >= most) throw tryLater(429, "rate_limited", `A token may have ${most} ${this.#what} open at once.`);
    const controller = new AbortController();
    const slot: RequestSlot = {
      signal: controller.signal,
      release: () => {
        request.signal.removeEventListener("abort", slot.release);
        if (slots.delete(slot) && slots.size === 0) this.#taken.delete(key);
        controller.abort();
      },
    };
    this.#taken.set(key, slots.add(slot));
    request.signal.addEventListener("abort", slot.release);
    if (this.#closed || request.signal.aborted) slot.release();
    return slot;
  }

  close(): void {
    this.#closed = true;
    for (const slots of [...this.#taken.values()]) for (const slot of [...slots]) slot.release();
  }
}
