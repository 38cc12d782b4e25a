import type { ActionRecord } from "../core/action.js";
import { isLive, STATUSES } from "../core/lifecycle.js";
import { stepIds } from "../core/plan.js";
import type { Counter, Needs, Snapshot, Writes } from "../core/step.js";
import type { ActionQuery, ListedAction, Store, StoreStep } from "./store.js";

/**
 * The store for a command that only reads. Its steps run, but the actions and counters that they change stay in memory,
 * where later steps and reads of whole actions find them. So an overdue hold shows as expired, and nothing is written.
 * Events, heads and counts are given as they are stored.
 */
export function withoutWrites(store: Store): Store {
  const unsaved = new UnsavedChanges(store);
  return {
    ...store,
    transact: (needs, step) => unsaved.transact(needs, step),
    action: (id) => unsaved.action(id),
    actions: (query) => unsaved.actions(query),
    overdue: (limit) => unsaved.overdue(limit),
  };
}

class UnsavedChanges {
  readonly #store: Store;
  readonly #actions = new Map<string, ActionRecord>();
  readonly #counters = new Map<string, Counter>();
  #lastStep: Promise<unknown> = Promise.resolve();
  /** Up to here, every overdue action has been changed. */
  #settledUpTo: Pick<ActionQuery, "after" | "afterDueAt"> = {};

  constructor(store: Store) {
    this.#store = store;
  }

  /** One step at a time, so that each sees what the one before it changed. */
  transact<T>(needs: Needs, step: StoreStep<T>): Promise<T> {
    const result = this.#lastStep.then(async () => {
      const { value, writes } = await this.#store.transact(needs, (stored, now) => ({
        value: step(this.#snapshot(stored), now),
      }));
      if (writes) this.#keep(writes);
      return value;
    });
    this.#lastStep = result.catch(() => {});
    return result;
  }

  async action(id: string): Promise<ActionRecord | undefined> {
    return this.#actions.get(id) ?? this.#store.action(id);
  }

  async actions(query: ActionQuery): Promise<ListedAction[]> {
    if (this.#actions.size === 0) return this.#store.actions(query);
    // Time changes only live actions, so a wanted status may be stored as any live one.
    const statuses = query.statuses && [...query.statuses, ...STATUSES.filter(isLive)];
    for (let place = {}; ; ) {
      const stored = await this.#store.actions({ ...query, ...place, statuses, foldPlans: false });
      const rows: ListedAction[] = [];
      for (const row of stored) {
        const action = this.#latest(row.action);
        if (await this.#isSelected(action, query)) rows.push({ ...row, action });
      }
      const last = stored.at(-1);
      if (rows.length > 0 || !last) return rows;
      place = placeOf(last);
    }
  }

  async overdue(limit: number): Promise<ActionRecord[]> {
    for (;;) {
      const rows = await this.#store.actions({ order: "expiry", limit, ...this.#settledUpTo });
      const due = rows.filter(({ action }) => (action.dueAt ?? Infinity) <= this.#store.now());
      const unsettled = due.map(({ action }) => action).filter(({ state }) => !this.#actions.has(state.id));
      const last = due.at(-1);
      if (unsettled.length > 0 || !last) return unsettled;
      this.#settledUpTo = placeOf(last);
    }
  }

  #keep({ sequence, action, linked, counters = [] }: Writes): void {
    if (!sequence && !action) throw new Error("The ledger was opened only to be read.");
    for (const part of sequence ?? []) this.#keep(part.writes);
    for (const each of [action, linked]) if (each) this.#actions.set(each.state.id, each);
    for (const counter of counters) this.#counters.set(counter.id, counter);
  }

  #latest(stored: ActionRecord): ActionRecord {
    return this.#actions.get(stored.state.id) ?? stored;
  }

  #snapshot(stored: Snapshot): Snapshot {
    return {
      ...stored,
      action: stored.action && this.#latest(stored.action),
      linked: stored.linked && this.#latest(stored.linked),
      steps: stored.steps?.map((step) => this.#latest(step)),
      matches: stored.matches.map(({ identity, action }) => ({ identity, action: this.#latest(action) })),
      counters: stored.counters.map((counter) => {
        const changed = this.#counters.get(counter.id);
        return changed ? { ...changed, lapsed: [] } : counter;
      }),
    };
  }

  /** The parts of a selection that depend on a status. */
  async #isSelected(action: ActionRecord, { statuses, tool, foldPlans }: ActionQuery): Promise<boolean> {
    const fits = ({ state }: ActionRecord): boolean =>
      (statuses?.includes(state.status) ?? true) && state.tool === (tool ?? state.tool);
    if (!fits(action)) return false;
    const { id, plan } = action.state;
    for (const earlierId of foldPlans && plan ? stepIds(plan.id, plan.size).filter((each) => each < id) : []) {
      const earlier = await this.action(earlierId);
      if (earlier && fits(earlier)) return false;
    }
    return true;
  }
}

function placeOf({ seq, action }: ListedAction): Pick<ActionQuery, "after" | "afterDueAt"> {
  return { after: seq, afterDueAt: action.dueAt ?? undefined };
}
