import type { ActionRecord, ActionState } from "../core/action.js";
import { chargeOwed, counterId } from "../core/charges.js";
import { type DeliveryMark, withMarks } from "../core/delivery.js";
import type { SealedEvent } from "../core/events.js";
import { Recall } from "../core/facts.js";
import { isHeld, STATUSES } from "../core/lifecycle.js";
import { pauseOver } from "../core/pause.js";
import type { FactBook, Rulebook } from "../core/rulebook.js";
import { inverseKeys } from "../core/same-action.js";
import type { Decided, Meter, MeterTable, Needs, Step } from "../core/step.js";
import { chargeHistory, enrolMeters, markMetersReady, metersAreCurrent } from "../core/steps/meters.js";
import { compileMeter } from "../policy/meters.js";
import { pages, type Store } from "../store/store.js";
import { CountersignError, gateClosed } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { extend } from "../util/json.js";
import { clip } from "../util/text.js";
import { Deliveries } from "./deliveries.js";
import { relearn } from "./maintain/relearn.js";

/** Whose action a step is about. Without an id, it is about one that is not stored yet. */
export type Subject = Pick<ActionState, "tenant" | "session" | "tool" | "principal" | "undoes" | "hold"> & {
  id?: string;
};

export interface StepOptions<T> {
  identities?: string[];
  /** For a step that applies limits: their meters are first brought up to date. */
  rulebook?: Rulebook;
  /** For a step that records a result. The default is the rulebook's. */
  factBook?: FactBook;
  /** Whether the step's answer may be given before its writes reach the disk. Never where a limit counts the action. */
  lazyIf?(value: T): boolean;
}

type Tried<T> =
  | { decided: Decided<T>; marks: readonly DeliveryMark[] }
  | { lacks: "meters" }
  | { lacks: "durability" }
  | { lacks: "facts"; facts: Recall }
  | { lacks: "matches"; keys: string[] };

/** A rule that is still finding new keys after this many rounds is given those facts whole. */
const ROUNDS_BY_KEY = 6;

function meterKeysOf({ limits }: Rulebook): string[] {
  return limits.flatMap(({ meterKey, heldMeterKey }) => [meterKey, heldMeterKey]);
}

function isClaim({ body }: SealedEvent): boolean {
  return body.actionId !== undefined && body.state.status === "running";
}

/** Runs the core's steps on a store: it works out what each needs loaded, and tells local watchers of changes. */
export class Ledger {
  readonly store: Store;
  readonly deliveries: Deliveries;
  /** Once it is false, a step that would start a tool throws `gate_closed`, and writes nothing. */
  mayClaim = true;
  #meterTable: MeterTable = { version: 0, meters: [] };
  #meters: Meter[] = [];
  #enrolling: Promise<void> | undefined;
  readonly #watchers = new Map<string, Set<() => void>>();

  constructor(store: Store) {
    this.store = store;
    this.deliveries = new Deliveries(store);
    store.onChange?.((id) => this.notify(id));
  }

  async run<T>(subject: Subject, step: Step<T>, options: StepOptions<T> = {}): Promise<T> {
    const { rulebook, factBook = rulebook?.facts, lazyIf } = options;
    let { identities } = options;
    const session = { tenant: subject.tenant, id: subject.session };
    const mayBeHeld = subject.id === undefined || subject.hold !== undefined;
    let extra: Needs = { lazy: lazyIf !== undefined };
    for (let round = 1; ; round += 1) {
      if (rulebook && !this.#keeps(rulebook)) await this.metersOf(rulebook);
      const { version } = this.#meterTable;
      const meters = this.#meters.filter((meter) => meter.covers(subject.tool) && (mayBeHeld || !meter.onlyHeld));
      const needs: Needs = {
        entries: extra.entries,
        prefixes: extra.prefixes,
        action: subject.id,
        linked: subject.undoes,
        session,
        identities,
        counters: meters.map((meter) => ({ id: counterId(meter, subject), windowMs: meter.windowMs })),
        lazy: extra.lazy && meters.length === 0,
      };
      const tried = await this.store.transact<Tried<T>>(needs, (snapshot, now) => {
        if (snapshot.meterTable.version !== version) return { value: { lacks: "meters" } };
        const keys = inverseKeys(snapshot).filter((key) => !identities?.includes(key));
        if (keys.length > 0) return { value: { lacks: "matches", keys } };
        const facts = new Recall(factBook, snapshot, needs);
        const pause = pauseOver(snapshot.pauses, subject, matcher);
        const world = extend(snapshot, { now, meters, pause, factBook, facts });
        const marks = this.deliveries.of(session);
        if (world.session && marks.length > 0) world.session = withMarks(world.session, marks, now);
        try {
          const decided = step(world);
          if (!facts.isComplete) return { value: { lacks: "facts", facts } };
          if (!this.mayClaim && decided.writes?.events?.some(isClaim)) throw gateClosed();
          if (needs.lazy && decided.writes && !lazyIf?.(decided.value)) return { value: { lacks: "durability" } };
          return { value: { decided, marks }, writes: decided.writes };
        } catch (error) {
          if (facts.isComplete) throw error;
          return { value: { lacks: "facts", facts } };
        }
      });
      if ("decided" in tried) {
        if (tried.marks.length > 0 && tried.decided.writes?.events) this.deliveries.forget(session, tried.marks);
        for (const { body } of tried.decided.writes?.events ?? []) this.notify(body.actionId ?? "");
        return tried.decided.value;
      }
      if (tried.lacks === "meters") await this.#changeMeters((table) => ({ value: table }), false);
      else if (tried.lacks === "durability") extra.lazy = false;
      else if (tried.lacks === "matches") identities = [...(identities ?? []), ...tried.keys];
      else if (tried.facts.isStale && factBook) await relearn(this.store, factBook, session);
      else extra = { ...extra, ...tried.facts.widenedNeeds(round > ROUNDS_BY_KEY) };
    }
  }

  /** The meters as they stand once the ledger keeps this rulebook's. */
  async metersOf(rulebook: Rulebook): Promise<Meter[]> {
    while (!this.#keeps(rulebook)) await this.enrol(rulebook);
    return this.#meters;
  }

  async find(id: string): Promise<ActionRecord> {
    const action = await this.store.action(id);
    if (!action) throw new CountersignError("not_found", `The ledger has no action ${clip(JSON.stringify(id), 100)}.`);
    return action;
  }

  /** Calls `listener` when this process changes the action. Returns a function that stops it. */
  watch(id: string, listener: () => void): () => void {
    const listeners = this.#watchers.get(id) ?? new Set();
    this.#watchers.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#watchers.delete(id);
    };
  }

  /** Makes the ledger keep the rulebook's meters, filling new ones from its history. */
  enrol(rulebook: Rulebook): Promise<void> {
    this.#enrolling ??= this.#enrol(meterKeysOf(rulebook)).finally(() => {
      this.#enrolling = undefined;
    });
    return this.#enrolling;
  }

  async #enrol(keys: string[]): Promise<void> {
    await this.#changeMeters((table) => ({ value: table }), false);
    if (metersAreCurrent(this.#meterTable, keys, this.store.now())) return;
    await this.#changeMeters((table, now) => enrolMeters(table, keys, now));
    const fresh = this.#meters.filter(({ key, ready }) => !ready && keys.includes(key));
    if (fresh.length === 0) return;
    const statuses = fresh.every(({ onlyHeld }) => onlyHeld) ? STATUSES.filter(isHeld) : undefined;
    for await (const rows of pages((page) => this.store.actions({ ...page, statuses }))) {
      const now = this.store.now();
      const owing = rows.filter(({ action }) =>
        fresh.some((meter) => meter.covers(action.state.tool) && chargeOwed(meter, action, now)),
      );
      await Promise.all(owing.map(({ action }) => this.run(action.state, chargeHistory)));
    }
    const ids = fresh.map(({ id }) => id);
    await this.#changeMeters((table) => markMetersReady(table, ids));
  }

  #keeps(rulebook: Rulebook): boolean {
    return metersAreCurrent(this.#meterTable, meterKeysOf(rulebook), this.store.now());
  }

  async #changeMeters(
    change: (table: MeterTable, now: number) => Decided<MeterTable>,
    exclusive = true,
  ): Promise<void> {
    const table = await this.store.transact({ exclusive }, ({ meterTable }, now) => change(meterTable, now));
    if (table.version === this.#meterTable.version) return;
    this.#meters = table.meters.map(compileMeter);
    this.#meterTable = table;
  }

  notify(id: string): void {
    for (const listener of [...(this.#watchers.get(id) ?? [])]) listener();
  }
}
