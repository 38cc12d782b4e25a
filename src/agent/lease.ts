import type { GateServices } from "../gate/index.js";
import type { RunRecord } from "./run.js";
import { type Advance, advanceRun, type RunLease } from "./run-store.js";

/** A run that this process has leased. Every write is fenced: once the run has passed to another, none is made. */
export class LeasedRun {
  /** As of the latest write. */
  record: RunRecord;
  readonly stopRenewing: () => void;
  readonly #services: GateServices;
  readonly #lease: RunLease;
  readonly #lost = new AbortController();

  constructor(services: GateServices, lease: RunLease, record: RunRecord) {
    this.record = record;
    this.#services = services;
    this.#lease = lease;
    this.stopRenewing = services.leases.hold({
      durationMs: lease.leaseMs,
      renewedAt: record.updatedAt,
      // A failed renewal is retried. A lasting fault is reported by the next real write.
      renew: () => this.advance({ lazy: true }).catch(() => {}),
    });
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async advance(advance: Advance): Promise<void> {
    if (advance.stop) this.stopRenewing();
    const record = await advanceRun(this.#services.entries, this.#lease, advance);
    if (record) this.record = record;
    else this.#lost.abort();
    this.lost.throwIfAborted();
  }
}
