/**
 * This process's right to go on with an action, a run or a webhook delivery. The ledger holds its deadline and a token
 * that fences out an earlier holder. Once the deadline passes, any process may take the work over.
 */
export interface Lease {
  durationMs: number;
  /** When the deadline was last set, by the ledger's clock. */
  renewedAt: number;
  /** Moves the deadline to `durationMs` from now, unless the work has passed to another holder. */
  renew(): Promise<unknown>;
  /** Present on the lease of a running action. */
  actionId?: string;
}

/** The leases that this process holds. One job renews them all. */
export class Leases {
  readonly #held = new Set<Lease>();
  /** Called when the first lease is taken. What it returns is called when the last is given up. */
  whileHeld: (() => () => void) | undefined;
  #onIdle: (() => void) | undefined;

  /** Returns a function that stops renewing it. */
  hold(lease: Lease): () => void {
    if (this.#held.size === 0) this.#onIdle = this.whileHeld?.();
    this.#held.add(lease);
    return () => {
      if (this.#held.delete(lease) && this.#held.size === 0) this.#onIdle?.();
    };
  }

  get runningActions(): string[] {
    return [...this.#held].flatMap(({ actionId }) => actionId ?? []);
  }

  /** Starts to renew each that has used a quarter of its time. None waits for another. */
  renewDue(now: number, report: (error: unknown) => void): void {
    for (const lease of this.#held) {
      if (Math.abs(now - lease.renewedAt) < lease.durationMs / 4) continue;
      lease.renewedAt = now;
      lease.renew().catch(report);
    }
  }
}
