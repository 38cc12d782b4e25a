import type { ActionRecord } from "../../core/action.js";
import { callOf, chargeOwed, chargeTo, isMeterMisdated } from "../../core/charges.js";
import { isHeld, STATUSES } from "../../core/lifecycle.js";
import type { Rulebook } from "../../core/rulebook.js";
import type { Decided, Meter, MeterTable, World } from "../../core/step.js";
import { chargeHistory, enrolMeters, markMetersReady, metersAreCurrent } from "../../core/steps/meters.js";
import { compileMeter } from "../../policy/meters.js";
import { inGroups } from "../../store/group-commit.js";
import { pages } from "../../store/store.js";
import { matcher } from "../../util/globs.js";
import type { Ledger } from "./ledger.js";
import type { Subject } from "./transaction.js";

const SHORT_HISTORY_EVENTS = 1000;

/** The fills that are under way in this process, by the meter's key. */
type Fills = Map<string, Promise<void> | undefined>;

/** This process's copy of the ledger's meters. Every step checks that its version is still the ledger's. */
export class Meters {
  readonly #ledger: Ledger;
  #table: MeterTable = { version: 0, meters: [] };
  #compiled: Meter[] = [];
  /** The ids of meters that must be replaced, which are never used again. */
  readonly #misdated = new Set<number>();
  #enrolling: Promise<Fills> | undefined;
  /** By the meter's id. */
  readonly #filling = new Map<number, Promise<void>>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get version(): number {
    return this.#table.version;
  }

  get all(): Meter[] {
    return this.#compiled;
  }

  /** An action that was never held needs the meters of held actions only where it is judged beside them. */
  covering({ id, hold, tool }: Subject, isJudged: boolean): Meter[] {
    const needsHeld = isJudged || id === undefined || hold !== undefined;
    return this.#compiled.filter((meter) => meter.covers(tool) && (needsHeld || !meter.onlyHeld));
  }

  /** With `tool`, only the meters that cover it count. */
  areCurrent(rulebook: Rulebook, tool?: string): boolean {
    return this.#areCurrent(rulebook, keysOf(rulebook, tool));
  }

  /** The ids of the rulebook's meters that these counters show to be misdated, or that were noted as such before. */
  findMisdated({ limits }: Rulebook, world: Pick<World, "counters" | "now">): number[] {
    const ids: number[] = [];
    for (const meter of this.#compiled) {
      if (!limits.some(({ meterKey }) => meterKey === meter.key)) continue;
      if (isMeterMisdated(world, meter) || this.#misdated.has(meter.id)) ids.push(meter.id);
    }
    return ids;
  }

  /** `ensure` then replaces these meters. Never call it inside a step, which may be running on a wrong guess of the time. */
  noteMisdated(ids: readonly number[]): void {
    for (const id of ids) this.#misdated.add(id);
  }

  /**
   * Makes the ledger keep the rulebook's meters, and waits until new ones are filled from its history. With `tool`, it
   * waits only for those that cover that tool. Gives all the meters.
   */
  async ensure(rulebook: Rulebook, tool?: string): Promise<Meter[]> {
    await this.#waitFor(rulebook, keysOf(rulebook, tool));
    return this.#compiled;
  }

  /** For a gate that is opening. It waits for a short history, and leaves a long one to be read in the background. */
  async open(rulebook: Rulebook): Promise<void> {
    const keys = keysOf(rulebook);
    if (keys.length === 0) return;
    await this.#waitFor(rulebook, (await this.#ledger.store.lastEventSeq()) <= SHORT_HISTORY_EVENTS ? keys : []);
  }

  refresh(): Promise<void> {
    return this.#change((table) => ({ value: table }), false);
  }

  #areCurrent(rulebook: Rulebook, keys: string[]): boolean {
    const now = this.#ledger.store.now();
    const isMisdated = ({ id, key }: Meter): boolean => this.#misdated.has(id) && keys.includes(key);
    const misdated = this.findMisdated(rulebook, { counters: [], now });
    this.noteMisdated(misdated);
    if (misdated.length > 0 && this.#compiled.some(isMisdated)) return false;
    return metersAreCurrent(this.#table, keys, now);
  }

  #fills(): Fills {
    const filling = this.#compiled.filter(({ id }) => this.#filling.has(id) && !this.#misdated.has(id));
    return new Map(filling.map(({ id, key }) => [key, this.#filling.get(id)]));
  }

  async #waitFor(rulebook: Rulebook, needed: string[]): Promise<void> {
    do {
      let fills = this.#fills();
      const others = keysOf(rulebook).filter((key) => !fills.has(key));
      if (!this.#areCurrent(rulebook, others)) {
        this.#enrolling ??= this.#enrol(rulebook).finally(() => {
          this.#enrolling = undefined;
        });
        fills = await this.#enrolling;
      }
      await Promise.all(needed.map((key) => fills.get(key)));
    } while (!this.#areCurrent(rulebook, needed));
  }

  /** Starts to fill the new meters. It gives the fills, so that its caller sees even one that fails at once. */
  async #enrol(rulebook: Rulebook): Promise<Fills> {
    const keys = keysOf(rulebook);
    await this.refresh();
    if (!this.areCurrent(rulebook))
      await this.#change((table, now) => enrolMeters(table, keys, [...this.#misdated], now));
    const fresh = this.#compiled.filter(({ id, key, ready }) => !ready && keys.includes(key) && !this.#filling.has(id));
    if (fresh.length > 0) {
      const fill = this.#fill(fresh).finally(() => {
        for (const { id } of fresh) this.#filling.delete(id);
      });
      // Only a call that needs these meters hears of a failure. The next call starts the fill again.
      fill.catch(() => {});
      for (const { id } of fresh) this.#filling.set(id, fill);
    }
    return this.#fills();
  }

  async #fill(fresh: Meter[]): Promise<void> {
    const { store } = this.#ledger;
    const statuses = fresh.every(({ onlyHeld }) => onlyHeld) ? STATUSES.filter(isHeld) : undefined;
    for await (const rows of pages((page) => store.actions({ ...page, statuses }))) {
      const now = store.now();
      const owing = rows.filter(({ action }) => fresh.some((meter) => isUncharged(meter, action, now)));
      await inGroups(owing, ({ action }) =>
        this.#ledger.run(action.state, chargeHistory, { call: () => callOf(action) }),
      );
    }
    const ids = fresh.map(({ id }) => id);
    await this.#change((table) => markMetersReady(table, ids));
  }

  async #change(step: (table: MeterTable, now: number) => Decided<MeterTable>, exclusive = true): Promise<void> {
    const table = await this.#ledger.store.transact({ exclusive }, ({ meterTable }, now) => step(meterTable, now));
    if (table.version === this.version) return;
    this.#compiled = table.meters.map(compileMeter);
    this.#table = table;
  }
}

function keysOf({ limits }: Rulebook, tool?: string): string[] {
  const keys: string[] = [];
  for (const { definition, meterKey, heldMeterKey } of limits)
    if (tool === undefined || matcher(definition.tools)(tool)) keys.push(meterKey, heldMeterKey);
  return keys;
}

/** An action that a meter has charged is kept right by its later steps, so a fill that starts again passes over it. */
function isUncharged(meter: Meter, action: ActionRecord, now: number): boolean {
  return meter.covers(action.state.tool) && !chargeTo(meter, action) && chargeOwed(meter, action, now) !== undefined;
}
