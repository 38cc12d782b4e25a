// The model's view of grants: which were made, and whether one may approve a call. Sums are in tenths.
import { DAY, isStaged, isWatched, MINUTE, TOOLS } from "./terms.js";

const SPENDING = ["pending", "approved", "running", "accepted", "unknown", "executed", "undone"];

export class Grants {
  /** By id. */
  made = new Map();
  #terms = new Map();

  /** A person always asks for the same terms from one action, so that the model knows them whichever request wins. */
  termsFor(id, by, { pick }) {
    const key = `${id} ${by}`;
    const terms = this.#terms.get(key) ?? {
      for: pick(["1m", "5m", "20m", "20m"]),
      ...pick([{}, { when: "args.amount < 40" }]),
      ...pick([{}, { uses: 1 }, { uses: 2 }, { sum: "args.amount", max: 40.4 }, { sum: "args.amount", max: 70.7 }]),
    };
    this.#terms.set(key, terms);
    return terms;
  }

  apply(gate, source, { type, grant: id, by, at }) {
    if (type === "revoked") return void Object.assign(this.made.get(id), { isRevoked: true });
    const terms = this.#terms.get(`${source.id} ${by}`);
    const roles = source.voters.get(by) ?? [];
    const coversWatched = isWatched(source) && roles.includes("finance");
    const endsAt = at + Number.parseInt(terms.for, 10) * MINUTE;
    this.made.set(id, { ...terms, id, by, roles, source, coversWatched, strict: gate.strict, at, endsAt });
  }

  /** Why the grant may not approve the action at this time, if so. */
  objection(grant, action, strict, at) {
    const { tool, args, hold } = action;
    const { tier } = TOOLS[tool];
    if (!grant) return "it was never made";
    if (["tenant", "session", "principal", "tool"].some((key) => action[key] !== grant.source[key]))
      return "it is for other calls";
    if (grant.isRevoked) return "it was revoked";
    if (at >= grant.endsAt || at < grant.at - DAY) return "its time is up";
    if (grant.coversWatched && strict !== grant.strict) return "its rule has changed";
    if (grant.when && args.amount >= 40) return "its condition fails";
    const needsMore = hold || tier === 4 || isStaged(action) || args.amount > (strict ? 40 : 50);
    return needsMore || (isWatched(action) && !grant.coversWatched) ? "more than its vote is needed" : undefined;
  }

  /** The bound that the actions which it now approves have passed, if any. */
  passedBound(grant, actions) {
    const used = actions.filter((each) => each.grant === grant);
    const spending = used.filter(({ status }) => SPENDING.includes(status));
    if (spending.length + used.filter(({ status }) => status === "failed").length > grant.uses) return "uses";
    const sum = spending.reduce((total, { args }) => total + Math.round(args.amount * 10), 0);
    return sum > Math.round(grant.max * 10) ? "max" : undefined;
  }
}
