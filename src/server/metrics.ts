import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { firstVerdictOf } from "../audit/activity/summary.js";
import type { FirstVerdict } from "../audit/activity/types.js";
import { CONTRADICTED } from "../core/contradiction.js";
import { isLive, STATUSES } from "../core/lifecycle.js";
import { WOULD_HAVE } from "../core/observe.js";
import { isDuplicate } from "../core/plan.js";
import type { Writes } from "../core/step.js";
import type { GateServices } from "../gate/index.js";
import type { Store } from "../store/store.js";
import { SECOND } from "../util/duration.js";
import type { Reply } from "./problem.js";

const VERDICT_LABELS: Record<FirstVerdict, string> = {
  allowed: "allow",
  held: "ask",
  denied: "deny",
  invalid: "invalid",
  previewed: "dry_run",
};

/** No label holds anything that a caller or a model chose, so the number of series is fixed. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = new Counter({
    ...this.#named("http_requests_total", "Requests that this node answered."),
    labelNames: ["route", "status"],
  });
  readonly #live = new Gauge({
    ...this.#named("actions", "Actions in the ledger that have not ended."),
    labelNames: ["status"],
  });
  readonly #contradicted = new Gauge(
    this.#named("contradictions", "Contradictions that nobody has acknowledged, up to 1,000."),
  );
  readonly #oldestHeld = new Gauge(this.#named("oldest_pending_seconds", "The age of the oldest pending action."));
  readonly #enforcing = new Gauge(this.#named("enforcing", "0 while this node's policy is in observe mode, else 1."));
  readonly #unenforced = new Gauge(this.#named("unenforced_rules", "Its rules and limits that have enforce: false."));

  /** For the `wrapStore` seam: adds the figures that only commits can give. */
  wrapStore(store: Store): Store {
    const verdicts = new Counter({
      ...this.#named("verdicts_total", "Proposals that this node recorded."),
      labelNames: ["verdict"],
    });
    const observed = new Counter({
      ...this.#named("would_have_total", "Proposals that this node recorded, and that enforcing would have stopped."),
      labelNames: ["would_have"],
    });
    for (const each of WOULD_HAVE) observed.inc({ would_have: each }, 0);
    const unknown = new Counter(this.#named("unknown_total", "Times that this node left an action unknown."));
    const commits = new Histogram({
      ...this.#named("commit_seconds", "From asking for a write until it is durable."),
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    });
    for (const verdict of Object.values(VERDICT_LABELS)) verdicts.inc({ verdict }, 0);

    const transact: Store["transact"] = async (needs, step) => {
      const start = performance.now();
      let writes: Writes | undefined;
      const value = await store.transact(needs, (snapshot, now) => {
        const decided = step(snapshot, now);
        writes = decided.writes;
        return decided;
      });
      if (writes) commits.observe((performance.now() - start) / SECOND);
      for (const { body } of writes ? eventsIn(writes) : []) {
        if (body.type === "unknown") unknown.inc();
        if (body.type !== "proposed" || body.state.undoes !== undefined || isDuplicate(body.state)) continue;
        const verdict = firstVerdictOf(body.state);
        verdicts.inc({ verdict: VERDICT_LABELS[verdict] });
        if (body.state.wouldHave && verdict !== "previewed") observed.inc({ would_have: body.state.wouldHave });
      }
      return value;
    };
    return { ...store, transact };
  }

  countRequest(route: string, status: number): void {
    this.#requests.inc({ route, status });
  }

  async render({ ledger, entries, now, policy }: GateServices): Promise<Reply> {
    this.#enforcing.set(Number(policy.enforce));
    this.#unenforced.set(policy.unenforced.length);
    for (const status of STATUSES.filter(isLive))
      this.#live.set({ status }, await ledger.countActions({ statuses: [status] }));
    const [oldest] = await ledger.actions({ statuses: ["pending"], limit: 1 });
    this.#oldestHeld.set(oldest ? (now() - oldest.action.state.createdAt) / SECOND : 0);
    let contradicted = 0;
    for await (const _ of entries.list(CONTRADICTED, 1000)) contradicted += 1;
    this.#contradicted.set(contradicted);
    return {
      status: 200,
      headers: { "content-type": this.#registry.contentType },
      body: await this.#registry.metrics(),
    };
  }

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `countersign_${name}`, help, registers: [this.#registry] };
  }
}

/** A commit for a plan has each step's events in its `sequence`. */
function eventsIn({ events = [], sequence = [] }: Writes): NonNullable<Writes["events"]> {
  return [...events, ...sequence.flatMap(({ writes }) => eventsIn(writes))];
}
