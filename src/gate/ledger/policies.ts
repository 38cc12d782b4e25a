import { policyNeeds, takeUpPolicy } from "../../core/steps/policy.js";
import type { Policy } from "../../policy/compile.js";
import type { Ledger } from "./ledger.js";

/**
 * Puts each policy on record before this process judges by it. It does so once for each load, so two gates with
 * different policies do not record a change at every call.
 */
export class Policies {
  readonly #ledger: Ledger;
  readonly #recorded = new WeakSet<Policy>();
  readonly #recording = new WeakMap<Policy, Promise<void>>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  isRecorded(policy: Policy): boolean {
    return this.#recorded.has(policy);
  }

  async record(policy: Policy): Promise<void> {
    if (this.isRecorded(policy)) return;
    const recording = this.#recording.get(policy) ?? this.#commit(policy).finally(() => this.#recording.delete(policy));
    this.#recording.set(policy, recording);
    return recording;
  }

  async #commit(policy: Policy): Promise<void> {
    const { store, changes } = this.#ledger;
    const isChange = await store.transact(policyNeeds(policy), (snapshot, now) => {
      const { writes } = takeUpPolicy(snapshot, now, policy);
      return { value: writes?.events !== undefined, writes };
    });
    this.#recorded.add(policy);
    if (isChange) changes.announce();
  }
}
