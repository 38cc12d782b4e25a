import { chargeOwed, isMeterMisdated } from "../../core/charges.js";
import { isHeld, STATUSES } from "../../core/lifecycle.js";
import type { Rulebook } from "../../core/rulebook.js";
import type { Decided, Meter, MeterTable, World } from "../../core/step.js";
import { chargeHistory, enrolMeters, markMetersReady, metersAreCurrent } from "../../core/steps/meters.js";
import { compileMeter } from "../../policy/meters.js";
import { pages } from "../../store/store.js";
import type { Ledger } from "./ledger.js";
import type { Subject } from "./transaction.js";

/** This process's copy of the ledger's meters. Every step checks that its version is still the ledger's. */
export class Meters {
  readonly #ledger: Ledger;
  #table: MeterTable = { version: 0, meters: [] };
  #compiled: Meter[] = [];
  /** The ids of meters that must be replaced, which are never used again. */
  readonly #misdated = new Set<number>();
  #enrolling: Promise<void> | undefined;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get version(): number {
    return this.#table.version;
  }

  covering({ id, hold, tool }: Subject): Meter[] {
    const mayBeHeld = id === undefined || hold !== undefined;
    return this.#compiled.filter((meter) => meter.covers(tool) && (mayBeHeld || !meter.onlyHeld));
  }

  areCurrent(rulebook: Rulebook): boolean {
    const now = this.#ledger.store.now();
    return !this.findMisdated(rulebook, { counters: [], now }) && metersAreCurrent(this.#table, keysOf(rulebook), now);
  }

  /** Whether these counters, or earlier ones, show that a meter of the rulebook is misdated. `ensure` then replaces it. */
  findMisdated({ limits }: Rulebook, world: Pick<World, "counters" | "now">): boolean {
    const own = this.#compiled.filter(({ key }) => limits.some(({ meterKey }) => meterKey === key));
    for (const meter of own) if (isMeterMisdated(world, meter)) this.#misdated.add(meter.id);
    return own.some(({ id }) => this.#misdated.has(id));
  }

  /** Makes the ledger keep the rulebook's meters, and fills new ones from its history. Gives all the meters. */
  async ensure(rulebook: Rulebook): Promise<Meter[]> {
    while (!this.areCurrent(rulebook)) {
      this.#enrolling ??= this.#enrol(rulebook).finally(() => {
        this.#enrolling = undefined;
      });
      await this.#enrolling;
    }
    return this.#compiled;
  }

  refresh(): Promise<void> {
    return this.#change((table) => ({ value: table }), false);
  }

  async #enrol(rulebook: Rulebook): Promise<void> {
    const { store } = this.#ledger;
    const keys = keysOf(rulebook);
    await this.refresh();
    if (this.areCurrent(rulebook)) return;
    await this.#change((table, now) => enrolMeters(table, keys, [...this.#misdated], now));
    const fresh = this.#compiled.filter(({ key, ready }) => !ready && keys.includes(key));
    if (fresh.length === 0) return;
    const statuses = fresh.every(({ onlyHeld }) => onlyHeld) ? STATUSES.filter(isHeld) : undefined;
    for await (const rows of pages((page) => store.actions({ ...page, statuses }))) {
      const now = store.now();
      const owing = rows.filter(({ action }) =>
        fresh.some((meter) => meter.covers(action.state.tool) && chargeOwed(meter, action, now)),
      );
      await Promise.all(owing.map(({ action }) => this.#ledger.run(action.state, chargeHistory)));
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

function keysOf({ limits }: Rulebook): string[] {
  return limits.flatMap(({ meterKey, heldMeterKey }) => [meterKey, heldMeterKey]);
}
