import { type Notice, noticeOf } from "../../core/notices.js";
import { maskedMessageOf } from "../../util/environment.js";
import type { Context } from "../context.js";
import { readLog } from "./log.js";

interface Listener {
  type: Notice["type"];
  call(notice: Notice): unknown;
  /** The last event that it has been offered. Undefined until it has found its place in the log. */
  seen?: number;
}

/** The gate's `on`. It reads the log, so it hears of every process's changes, and only of committed ones. */
export class Listeners {
  readonly #listeners = new Set<Listener>();
  /** Set while a new listener finds its place in the log. A change made before then could be missed. */
  starting: Promise<unknown> | undefined;

  add({ ledger }: Context, type: Listener["type"], call: Listener["call"]): () => void {
    const listener: Listener = { type, call };
    const placed = ledger.store.lastEventSeq().then((seen) => Object.assign(listener, { seen }));
    const starting = Promise.allSettled([this.starting, placed]).then(() => {
      if (this.starting === starting) this.starting = undefined;
    });
    this.starting = starting;
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Hands out what has happened since the last time. It never waits for a listener. */
  async catchUp(context: Context): Promise<void> {
    // One that is added from here on has not found its place yet, so it waits for the next round.
    const listeners = [...this.#listeners];
    if (listeners.length === 0) return;
    await this.starting;
    let after = Infinity;
    for (const listener of listeners) {
      // One that could not find its place starts from now.
      listener.seen ??= await context.ledger.store.lastEventSeq();
      after = Math.min(after, listener.seen);
    }
    for await (const { seq, event, action } of readLog(context, { after })) {
      const notice = noticeOf(event, action);
      for (const listener of listeners) {
        if (seq <= (listener.seen ?? 0) || !this.#listeners.has(listener)) continue;
        listener.seen = seq;
        if (notice?.type === listener.type) void notify(context, listener, { ...notice });
      }
    }
  }
}

async function notify({ warn }: Context, { call }: Listener, notice: Notice): Promise<void> {
  try {
    await call(notice);
  } catch (error) {
    warn(`A listener for "${notice.type}" failed: ${maskedMessageOf(error)}`);
  }
}
