import { clearTimeout, setTimeout } from "node:timers";
import type { Store } from "../../store/store.js";
import { LONGEST_TIMER_MS } from "../../util/duration.js";

/** How soon a change by another process is noticed. */
const POLL_MS = 100;
const HEADS_PER_READ = 5000;

/** One action's events, one tenant's, or with neither field everyone's. A pause or a resume concerns all. */
export interface Topic {
  actionId?: string;
  tenant?: string;
}

export interface WaitLimits {
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Subscribe, then read, then await `next`: no change after the read is missed. It may also wake for nothing. */
export class Subscription {
  /** It is also woken once the ledger's clock reaches this. */
  dueAt: number | null = null;
  readonly close: () => void;
  #hasNews = false;
  #resolve: (() => void) | undefined;

  constructor(close: () => void, onNews?: () => void) {
    this.close = close;
    if (onNews) this.wake = onNews;
  }

  readonly wake = (): void => {
    this.#hasNews = true;
    this.#resolve?.();
  };

  /** Resolves at the first change since the last call, the timeout or an abort. Until then the process stays alive. */
  async next({ timeoutMs = Infinity, signal }: WaitLimits): Promise<void> {
    if (!this.#hasNews && !signal?.aborted) {
      const timer = setTimeout(this.wake, Math.min(timeoutMs, LONGEST_TIMER_MS));
      signal?.addEventListener("abort", this.wake);
      await new Promise<void>((resolve) => {
        this.#resolve = resolve;
      });
      clearTimeout(timer);
      signal?.removeEventListener("abort", this.wake);
    }
    this.#hasNews = false;
  }
}

/** Tells those who wait when the log has grown. One cheap poll serves them all, and runs only while there are any. */
export class ChangeFeed {
  /** Every event up to this `seq` has been announced. Undefined until a poll has found the end of the log. */
  position: number | undefined;
  /** The poll that is under way. It never rejects. */
  polling: Promise<void> | undefined;
  readonly #store: Store;
  readonly #topics = new Map<string, Set<Subscription>>();
  #timer: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** With `onNews`, a change calls that in place of waking this subscription. */
  subscribe({ actionId, tenant = "" }: Topic, onNews?: () => void): Subscription {
    const topic = actionId ?? tenantTopic(tenant);
    const subscribers = this.#topics.get(topic) ?? new Set();
    const subscription = new Subscription(() => {
      if (subscribers.delete(subscription) && subscribers.size === 0) this.#topics.delete(topic);
      this.#schedule();
    }, onNews);
    this.#topics.set(topic, subscribers.add(subscription));
    this.#schedule();
    return subscription;
  }

  /** Wakes an action's waiters ahead of the poll. With no action, it wakes everyone. */
  announce(actionId?: string): void {
    const woken = actionId === undefined ? this.#everyone() : (this.#topics.get(actionId) ?? []);
    for (const { wake } of woken) wake();
  }

  /** For when the store has closed. A stream that nobody reads any more would never end its own subscription. */
  close(): void {
    this.announce();
    this.#topics.clear();
  }

  #everyone(): Subscription[] {
    return [...this.#topics.values()].flatMap((subscribers) => [...subscribers]);
  }

  #schedule(): void {
    if (this.polling) return;
    if (this.#topics.size > 0) {
      this.#timer ??= setTimeout(() => {
        this.polling = this.#poll();
      }, POLL_MS).unref();
      return;
    }
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.position = undefined;
  }

  async #poll(): Promise<void> {
    this.#timer = undefined;
    await this.#announceNewEvents().catch(() => {
      // After a failover the log may be shorter. Each subscriber reads for itself, and so meets a fault that lasts.
      this.position = undefined;
      this.announce();
    });
    const now = this.#store.now();
    for (const { dueAt, wake } of this.#everyone()) if (dueAt !== null && dueAt <= now) wake();
    this.polling = undefined;
    this.#schedule();
  }

  async #announceNewEvents(): Promise<void> {
    if (this.position === undefined) {
      this.position = await this.#store.lastEventSeq();
      return this.announce();
    }
    for (const { seq, tenant, actionId } of await this.#store.eventHeads({
      after: this.position,
      limit: HEADS_PER_READ,
    })) {
      this.position = seq;
      for (const topic of [actionId ?? undefined, tenantTopic(tenant), tenantTopic("")]) this.announce(topic);
    }
  }
}

/** No action's id holds a newline. */
function tenantTopic(tenant: string): string {
  return `\n${tenant}`;
}
