import { CLOCK_TOLERANCE_MS, isAhead } from "../../core/clock.js";
import { Collection } from "../../core/collection.js";
import { type Notice, noticeOf } from "../../core/notices.js";
import type { EntryChange } from "../../core/step.js";
import type { GateServices } from "../../gate/index.js";
import type { WebhookData } from "../../policy/server-schema.js";
import { digestOf } from "../../util/digest.js";
import { HOUR } from "../../util/duration.js";

const EVENTS_PER_COMMIT = 500;
const CURSOR = "cursor";
/** No delivery may be put off for longer. */
export const LONGEST_WAIT_MS = HOUR;

/** A message that its receiver has not taken yet. */
interface Delivery {
  /** When it is next due. No node sends it before then. */
  dueAt: number;
  seq: number;
  attempts: number;
  notice: Notice;
}

/** A receiver's request to be sent nothing. Without `until` it is for good. */
interface Suspension {
  since: number;
  until?: number;
}

/** Its changes are made in the order asked for. Once another node has taken the delivery over, they do nothing. */
export interface LeasedDelivery extends Pick<Delivery, "seq" | "notice" | "attempts"> {
  dueIn(delayMs: number): Promise<void>;
  remove(): Promise<void>;
}

/**
 * One receiver's cursor in the log, and its deliveries, keyed by when they are due. A node leases a delivery by moving
 * it to a later key, which only one node can do. Nothing here waits for the disk: a lost write is only done again.
 */
export class Outbox {
  readonly #services: GateServices;
  readonly #cursors: Collection<number>;
  readonly #queue: Collection<Delivery>;
  /** By the digest of the URL, so that a new URL starts afresh. */
  readonly #suspensions: Collection<Suspension>;

  constructor(services: GateServices, webhook: string) {
    const prefix = `webhook/${digestOf([services.policy.name, webhook]).slice(0, 32)}/`;
    this.#services = services;
    this.#cursors = new Collection(prefix);
    this.#queue = new Collection(`${prefix}due/`);
    this.#suspensions = new Collection(`${prefix}suspended/`);
  }

  /** How far the log has been read. A new receiver starts from now. */
  async cursor(): Promise<number> {
    const { entries, ledger } = this.#services;
    const known = await entries.get(this.#cursors, CURSOR);
    if (known !== undefined) return known;
    const end = await ledger.lastEventSeq();
    return entries.update([this.#cursors.key(CURSOR)], (loaded) => {
      const value = this.#cursors.read(loaded, CURSOR) ?? end;
      return { value, writes: { entries: [this.#cursors.put(CURSOR, value)] } };
    });
  }

  /** Queues what the next events of the log announce. False once there are no more. */
  async collect({ events, tenant }: WebhookData): Promise<boolean> {
    const { policy, now, readLog } = this.#services;
    const after = await this.cursor();
    const queued: EntryChange[] = [];
    let last = after;
    let count = 0;
    for await (const { seq, event, action } of readLog({ after })) {
      const notice = action?.state.gate === policy.name ? noticeOf(event, action) : undefined;
      const isWanted = notice && (events?.includes(notice.type) ?? true) && (tenant ?? notice.tenant) === notice.tenant;
      if (isWanted) queued.push(this.#put({ dueAt: now(), seq, attempts: 0, notice }));
      last = seq;
      if (++count === EVENTS_PER_COMMIT) break;
    }
    if (count > 0) await this.#swap(this.#cursors.put(CURSOR, after), [this.#cursors.put(CURSOR, last), ...queued]);
    return count === EVENTS_PER_COMMIT;
  }

  /** Stops every node from sending to this URL, for a time or else for good. It never shortens an earlier stop. */
  suspend(url: string, forMs?: number): Promise<void> {
    const id = digestOf(url);
    const since = this.#services.now();
    const until = forMs === undefined ? undefined : since + forMs;
    return this.#services.entries.update([this.#suspensions.key(id)], (loaded) => {
      const earlier = inForce(this.#suspensions.read(loaded, id), since);
      if (earlier && (earlier.until ?? Infinity) >= (until ?? Infinity)) return { value: undefined };
      return { value: undefined, writes: { entries: [this.#suspensions.put(id, { since, until })] } };
    });
  }

  async suspension(url: string): Promise<Suspension | undefined> {
    return inForce(await this.#services.entries.get(this.#suspensions, digestOf(url)), this.#services.now());
  }

  async due(limit: number): Promise<Delivery[]> {
    const due: Delivery[] = [];
    for await (const [, delivery] of this.#services.entries.list(this.#queue, limit)) {
      if (delivery.dueAt > this.#services.now()) break;
      due.push(delivery);
    }
    // Only a clock that was ahead can have put one off for longer than this.
    const latest = idOf({ dueAt: this.#services.now() + LONGEST_WAIT_MS + CLOCK_TOLERANCE_MS, seq: 0 });
    for await (const [, delivery] of this.#services.entries.list(this.#queue, limit - due.length, latest))
      due.push(delivery);
    return due;
  }

  /** Counts an attempt. Undefined if another node was first. */
  async lease(due: Delivery, leaseMs: number): Promise<LeasedDelivery | undefined> {
    const { now } = this.#services;
    const leased = { ...due, dueAt: now() + leaseMs, attempts: due.attempts + 1 };
    if (!(await this.#replace(due, leased))) return undefined;
    let stored = leased;
    let last: Promise<unknown> = Promise.resolve();
    const move = (next?: Delivery): Promise<void> => {
      const moved = last.then(async () => {
        if (next?.dueAt === stored.dueAt) return;
        if ((await this.#replace(stored, next)) && next) stored = next;
      });
      last = moved.catch(() => {});
      return moved;
    };
    return { ...leased, dueIn: (delayMs) => move({ ...leased, dueAt: now() + delayMs }), remove: () => move() };
  }

  /** Replaces a delivery, or removes it. False if another node has moved it meanwhile. */
  #replace(old: Delivery, next?: Delivery): Promise<boolean> {
    return this.#swap(this.#put(old), [this.#queue.remove(idOf(old)), ...(next ? [this.#put(next)] : [])]);
  }

  #swap({ key, text }: EntryChange, entries: EntryChange[]): Promise<boolean> {
    return this.#services.entries.update(
      [key],
      (loaded) => (loaded.get(key) === text ? { value: true, writes: { entries } } : { value: false }),
      true,
    );
  }

  #put(delivery: Delivery): EntryChange {
    return this.#queue.put(idOf(delivery), delivery);
  }
}

function inForce(suspension: Suspension | undefined, now: number): Suspension | undefined {
  if (suspension?.until === undefined) return suspension;
  return suspension.until > now && !isAhead(suspension.since, now) ? suspension : undefined;
}

function idOf({ dueAt, seq }: Pick<Delivery, "dueAt" | "seq">): string {
  return [dueAt, seq].map((number) => String(number).padStart(16, "0")).join("/");
}
