import { endingOf } from "../../core/grants.js";
import { revokeGrant } from "../../core/steps/grant.js";
import { policyNeeds, takeUpPolicy } from "../../core/steps/policy.js";
import type { Policy } from "../../policy/compile.js";
import { grantsExpiringFrom } from "./grants.js";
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
    const { isChange, hasGrants } = await store.transact(policyNeeds(policy), (snapshot, now) => {
      const { value: hasGrants, writes } = takeUpPolicy(snapshot, now, policy);
      return { value: { isChange: writes?.events !== undefined, hasGrants }, writes };
    });
    if (isChange) changes.announce();
    if (hasGrants) await this.#endGrants(policy);
    this.#recorded.add(policy);
  }

  /** Revokes the grants that the policy ends, so that putting the old one back revives none. */
  async #endGrants(policy: Policy): Promise<void> {
    const ledger = this.#ledger;
    const now = ledger.store.now();
    for await (const { grant, source } of grantsExpiringFrom(ledger, now)) {
      if (grant.revoked || source.state.gate !== policy.name) continue;
      if (endingOf({ grant, source }, policy, now) === "policy_changed")
        await ledger.run(source.state, revokeGrant(grant.id, "policy change", true));
    }
  }
}
