import { clearInterval, setInterval } from "node:timers";
import type { Store } from "../store/store.js";
import type { RunRecord } from "./run.js";
import { type Advance, advanceRun, type Tenure } from "./run-store.js";

/** A run that this process holds. Every write is fenced: once the run has passed to another, none is made. */
export class HeldRun {
  /** As of the latest write. */
  record: RunRecord;
  readonly #store: Store;
  readonly #tenure: Tenure;
  readonly #lost = new AbortController();
  readonly #timer: NodeJS.Timeout;

  constructor(store: Store, tenure: Tenure, record: RunRecord) {
    this.record = record;
    this.#store = store;
    this.#tenure = tenure;
    // A renewal that fails is made again, and a lasting fault meets the next real write.
    this.#timer = setInterval(() => this.advance({ lazy: true }).catch(() => {}), tenure.leaseMs / 4).unref();
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async advance(advance: Advance): Promise<void> {
    if (advance.stop) this.stopRenewing();
    const record = await advanceRun(this.#store, this.#tenure, advance);
    if (record) this.record = record;
    else this.#lost.abort();
    this.lost.throwIfAborted();
  }

  stopRenewing(): void {
    clearInterval(this.#timer);
  }
}
