import { type Notice, noticeOf } from "../../core/notices.js";
import type { WebhookData } from "../../policy/server-schema.js";
import { readEntry } from "../../store/entries.js";
import type { Store } from "../../store/store.js";
import { digestOf } from "../../util/digest.js";

const PAGE_EVENTS = 500;

/** A message that its receiver has not taken yet. */
export interface Delivery {
  /** When it is next due. No node sends it before then. */
  dueAt: number;
  seq: number;
  attempts: number;
  notice: Notice;
}

/**
 * One receiver's place in the log, and its deliveries, keyed by when they are due. A node leases a delivery by moving
 * it to a later key, which only one node can do. Nothing here waits for the disk: a lost write is only done again.
 */
export class Outbox {
  readonly #store: Store;
  readonly #gate: string;
  readonly #cursor: string;
  readonly #queue: string;

  constructor(store: Store, gate: string, webhook: string) {
    const prefix = `webhook/${digestOf([gate, webhook]).slice(0, 32)}`;
    this.#store = store;
    this.#gate = gate;
    this.#cursor = `${prefix}/cursor`;
    this.#queue = `${prefix}/due/`;
  }

  /** How far the log has been read. A new receiver starts from now. */
  async place(): Promise<number> {
    const key = this.#cursor;
    const known = await readEntry<number>(this.#store, key);
    if (known !== undefined) return known;
    const text = String(await this.#store.lastEventSeq());
    return this.#store.transact({ entries: [key] }, ({ entries }) =>
      entries.has(key)
        ? { value: Number(entries.get(key)) }
        : { value: Number(text), writes: { entries: [{ key, text }] } },
    );
  }

  /** Queues what the next page of the log announces. False once there is no more. */
  async collect({ events, tenant }: WebhookData): Promise<boolean> {
    const after = await this.place();
    const rows = await this.#store.events({ after, limit: PAGE_EVENTS });
    const last = rows.at(-1);
    if (!last) return false;
    const queued = rows.flatMap(({ seq, event, action }) => {
      const notice = action?.state.gate === this.#gate ? noticeOf(event, action) : undefined;
      const isWanted = notice && (events?.includes(notice.type) ?? true) && (tenant ?? notice.tenant) === notice.tenant;
      return isWanted ? [this.#entryOf({ dueAt: this.#store.now(), seq, attempts: 0, notice })] : [];
    });
    await this.#swap(this.#cursor, String(after), [{ key: this.#cursor, text: String(last.seq) }, ...queued]);
    return rows.length === PAGE_EVENTS;
  }

  async due(limit: number): Promise<Delivery[]> {
    const entries = await this.#store.entries({ prefix: this.#queue, limit });
    return entries.map(({ text }): Delivery => JSON.parse(text)).filter(({ dueAt }) => dueAt <= this.#store.now());
  }

  /** Replaces a delivery, or removes it. False if another node has moved it meanwhile. */
  replace(old: Delivery, next?: Delivery): Promise<boolean> {
    const { key, text } = this.#entryOf(old);
    return this.#swap(key, text, [{ key, text: null }, ...(next ? [this.#entryOf(next)] : [])]);
  }

  #swap(key: string, expected: string, entries: { key: string; text: string | null }[]): Promise<boolean> {
    return this.#store.transact({ entries: [key], lazy: true }, (snapshot) =>
      snapshot.entries.get(key) === expected ? { value: true, writes: { entries } } : { value: false },
    );
  }

  #entryOf(delivery: Delivery): { key: string; text: string } {
    const place = [delivery.dueAt, delivery.seq].map((number) => String(number).padStart(16, "0")).join("/");
    return { key: this.#queue + place, text: JSON.stringify(delivery) };
  }
}
