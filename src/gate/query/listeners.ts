import { type Notice, noticeOf } from "../../core/notices.js";
import { pages, type Store } from "../../store/store.js";
import { maskedMessageOf } from "../../util/environment.js";

interface Subscription {
  type: Notice["type"];
  listener(notice: Notice): unknown;
  /** The last event that it has been offered. */
  seen: Promise<number>;
}

/** The gate's `on`. It reads the log, so it hears of every process's changes, and only of committed ones. */
export class Listeners {
  readonly #store: Store;
  readonly #warn: (message: string) => void;
  readonly #subscriptions = new Set<Subscription>();
  /** Set while a new subscription finds its place in the log. A change made before then could be missed. */
  starting: Promise<unknown> | undefined;

  constructor(store: Store, warn: (message: string) => void) {
    this.#store = store;
    this.#warn = warn;
  }

  add(type: Subscription["type"], listener: Subscription["listener"]): () => void {
    const subscription = { type, listener, seen: this.#store.lastEventSeq() };
    const starting = Promise.allSettled([this.starting, subscription.seen]).then(() => {
      if (this.starting === starting) this.starting = undefined;
    });
    this.starting = starting;
    this.#subscriptions.add(subscription);
    return () => void this.#subscriptions.delete(subscription);
  }

  /** Hands out what has happened since the last time. Never rejects, and never waits for a listener. */
  async catchUp(): Promise<void> {
    const catchingUp = [...this.#subscriptions].map((subscription) => {
      // If it never found its place, it starts from now.
      const seen = subscription.seen.catch(() => this.#store.lastEventSeq());
      subscription.seen = seen.then((after) => this.#deliver(subscription, after));
      return subscription.seen;
    });
    await Promise.allSettled(catchingUp);
  }

  async #deliver(subscription: Subscription, after: number): Promise<number> {
    let seen = after;
    try {
      for await (const rows of pages((page) => this.#store.events(page), after)) {
        for (const { seq, event, action } of rows) {
          seen = seq;
          const notice = noticeOf(event, action);
          if (notice?.type === subscription.type && this.#subscriptions.has(subscription))
            void this.#tell(subscription, notice);
        }
      }
    } catch {
      // Upkeep reports a faulty ledger. The next round goes on from here.
    }
    return seen;
  }

  async #tell({ listener }: Subscription, notice: Notice): Promise<void> {
    try {
      await listener(notice);
    } catch (error) {
      this.#warn(`A listener for "${notice.type}" failed: ${maskedMessageOf(error)}`);
    }
  }
}
