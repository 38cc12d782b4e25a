import type { ActionRecord } from "../../core/action.js";
import { CLOCK_TOLERANCE_MS } from "../../core/clock.js";

/** Milliseconds from any start, on a clock that nobody can set. */
export type Uptime = () => number;

export const processUptime: Uptime = () => performance.now();

/** Tells a jump of the ledger's clock from time that has passed, by comparing it with this process's uptime. */
export class ClockWatch {
  readonly #uptime: Uptime | undefined;
  readonly #claimedAt = new WeakMap<ActionRecord, number>();
  #offset: number | undefined;
  #jumpedAt = -Infinity;

  /** Without `uptime`, every move of the clock counts as time that has passed, as it must for a test's clock. */
  constructor(uptime: Uptime | undefined) {
    this.#uptime = uptime;
  }

  /** Takes a reading of the ledger's clock. Gives its first reading after the latest jump that was seen. */
  observe(now: number): number {
    const offset = this.#uptime ? now - this.#uptime() : 0;
    if (Math.abs(offset - (this.#offset ?? offset)) > CLOCK_TOLERANCE_MS) this.#jumpedAt = now;
    this.#offset = offset;
    return this.#jumpedAt;
  }

  noteClaim(action: ActionRecord): void {
    this.#claimedAt.set(action, this.#uptime?.() ?? 0);
  }

  msSinceClaim(action: ActionRecord): number {
    const uptime = this.#uptime?.() ?? 0;
    return uptime - (this.#claimedAt.get(action) ?? uptime);
  }
}
