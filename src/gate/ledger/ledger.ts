import type { ActionRecord } from "../../core/action.js";
import { isPlanId } from "../../core/plan-call.js";
import type { Step } from "../../core/step.js";
import { Entries } from "../../store/entries.js";
import type { Store } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";
import { Pool } from "../../util/pool.js";
import { clip } from "../../util/text.js";
import { ChangeFeed } from "./change-feed.js";
import { ClockWatch, type Uptime } from "./clock-watch.js";
import { Deliveries } from "./deliveries.js";
import { Meters } from "./meters.js";
import { Policies } from "./policies.js";
import { type StepOptions, type Subject, Transaction } from "./transaction.js";

/** A gate's store, with what this process remembers about it. */
export class Ledger {
  readonly store: Store;
  readonly entries: Entries;
  readonly changes: ChangeFeed;
  readonly clock: ClockWatch;
  readonly deliveries: Deliveries;
  readonly meters: Meters;
  readonly policies: Policies;
  /** Once it is false, a step that would start a tool throws `gate_closed`, and writes nothing. */
  mayClaim = true;
  readonly #reads = new Pool({ jobs: Infinity, jobsPerLane: Infinity, bytes: 8 * 1024 * 1024 });

  constructor(store: Store, { uptime, background = true }: { uptime?: Uptime; background?: boolean } = {}) {
    this.store = store;
    this.entries = new Entries(store);
    this.changes = new ChangeFeed(store);
    // Notices take a connection of their own. Without them, a waiter has the poll.
    if (background) store.onChange?.((id) => this.changes.announce(id));
    this.clock = new ClockWatch(uptime);
    this.clock.observe(store.now());
    this.deliveries = new Deliveries(store);
    this.meters = new Meters(this);
    this.policies = new Policies(this);
  }

  /** Commits one step, for a caller that has no loop of its own. */
  async run<T>(subject: Subject, step: Step<T>, options?: StepOptions<T>): Promise<T> {
    const transaction = new Transaction(this, subject, options);
    for (;;) {
      const done = await transaction.attempt(step);
      if (done) return done.value;
    }
  }

  /** For reads that many callers may make at one moment, as when waiters wake. Large actions take turns. */
  async findInTurn(id: string): Promise<ActionRecord> {
    const { tenant = "", bytes = 0 } = (await this.store.actionHead(id)) ?? {};
    return this.#reads.run(tenant, bytes, () => this.find(id));
  }

  async find(id: string): Promise<ActionRecord> {
    const action = await this.store.action(id);
    if (action) return action;
    const advice = isPlanId(id)
      ? "That is a plan's id, for getPlan, approvePlan and rejectPlan."
      : "Give the whole id, as countersign pending or countersign log shows it.";
    throw new CountersignError("not_found", `The ledger has no action ${clip(JSON.stringify(id), 100)}. ${advice}`);
  }
}
