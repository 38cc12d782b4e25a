import type { ActionRecord } from "../../core/action.js";
import type { Counter, Needs, Snapshot, WindowEntry, Writes } from "../../core/step.js";
import { extendLog, NO_COPY, packBody } from "../compact.js";
import { MOST_COMMIT_SIZE } from "../group-commit.js";
import { type ActionRow, copyOf, toAction, toMeterTable, toPauses } from "../rows.js";
import { type LoadedRow, pair, rangeOf } from "./load.js";

/** Puts a new action, which has no `seq` yet, after every stored one. */
const NEWEST = 2 ** 50;

interface BatchAction {
  seq: number;
  row: ActionRow;
  /** Its `content` as the ledger has it. Absent for a new action. */
  storedContent?: string;
  /** What the row holds, where this node has that at hand. */
  record: ActionRecord | null;
  /** It was claimed as it was proposed, in this batch, and has not changed since. */
  isJustClaimed?: boolean;
}

/**
 * The rows that a transaction loaded, with its steps' writes laid over them, so that each step sees those before it.
 * Rows stay text until a step asks for them: one that is damaged then fails that step alone.
 */
export class Batch {
  readonly loaded: readonly LoadedRow[];
  readonly now: number = 0;
  readonly settings = new Map<string, string>();
  /** Commits wait for a synchronous standby. */
  readonly hasStandby: boolean = false;
  /** The rows are a restored dump's, and have not been paused for that yet. */
  readonly isRestored: boolean = false;
  /** The number of this node's last commit, as the ledger has it. */
  readonly receipt: number | undefined;
  /** The stored actions with a copy that have been given an event. Others are seldom waited for, and the poll finds them. */
  readonly touched = new Set<string>();
  /** No further step may join: the batch is large, or the loaded rows no longer give a correct snapshot. */
  isFull = false;
  #characters = 0;
  #meterTable: Snapshot["meterTable"] | undefined;
  #pauses: Snapshot["pauses"] | undefined;
  /** An action that no step named is overdue. */
  readonly #isOtherOverdue: boolean = false;
  readonly #actions = new Map<string, BatchAction>();
  readonly #links = new Map<string, Set<string>>();
  readonly #sessions = new Map<string, { tenant: string; id: string; state: string }>();
  readonly #counters = new Map<string, Counter>();
  readonly #storedSince = new Map<string, number>();
  /** By counter: the date up to which all of its window's entries were loaded. */
  readonly #lapsedAt = new Map<string, number>();
  readonly #windows = new Map<string, Map<string, WindowEntry>>();
  readonly #entries = new Map<string, string>();
  /** What the `save` function must write, by list and then by row, so that a row's last version stands. */
  readonly #pending = new Map<string, Map<string, Record<string, unknown>>>();

  constructor(rows: readonly LoadedRow[]) {
    this.loaded = rows;
    for (const row of rows) {
      if (row[0] === "time") this.now = row[3];
      else if (row[0] === "receipt") this.receipt = row[3];
      else if (row[0] === "standby") this.hasStandby = true;
      else if (row[0] === "restored") this.isRestored = true;
      else if (row[0] === "overdue") this.#isOtherOverdue = true;
      else this.#take(row);
    }
  }

  snapshot(needs: Needs): Snapshot {
    const { action, linked, session, identities = [], counters = [], entries = [], prefixes = [] } = needs;
    const sessionText = session && this.#sessions.get(pair(session.tenant, session.id))?.state;
    const matches = identities.flatMap((identity) =>
      [...(this.#links.get(identity) ?? [])].flatMap((id) => {
        const found = this.#actions.get(id);
        return found ? { identity, ...found } : [];
      }),
    );
    this.#meterTable ??= toMeterTable(this.settings.get("meters"));
    this.#pauses ??= toPauses(this.settings.get("pauses"));
    let hasOverdue = this.#isOtherOverdue;
    for (const { row } of this.#actions.values()) hasOverdue ||= (row[7] ?? Infinity) <= this.now;
    return {
      action: this.#action(action),
      linked: this.#action(linked),
      steps: needs.steps?.flatMap((id) => this.#action(id) ?? []),
      session: sessionText === undefined ? undefined : JSON.parse(sessionText),
      matches: matches
        .sort((left, right) => right.seq - left.seq)
        .map((found) => ({ identity: found.identity, action: this.#toAction(found) })),
      counters: counters.flatMap(({ id, windowMs = Infinity }) => {
        const counter = this.#counters.get(id);
        this.#lapsedAt.set(id, this.now - windowMs);
        const lapsed = [...this.#window(id).values()].filter(({ at }) => at <= this.now - windowMs);
        return counter ? { ...counter, lapsed: lapsed.map(({ amount }) => amount) } : [];
      }),
      entries: new Map(
        [...entries, ...prefixes.flatMap((prefix) => this.#keysUnder(prefix))].flatMap((key) => {
          const text = this.#entries.get(key);
          return text === undefined ? [] : [[key, this.#counted(text)]];
        }),
      ),
      meterTable: this.#meterTable,
      pauses: this.#pauses,
      hasOverdue,
    };
  }

  /** If this throws, the batch must not be saved. */
  write(writes: Writes, snapshot: Snapshot): void {
    const { action, linked, session, meterTable, pauses } = writes;
    if (action) this.#saveAction(action, action.state.id !== snapshot.action?.state.id);
    if (linked) this.#saveAction(linked, false);
    if (session) {
      const { id, tenant } = session;
      const row = { id, tenant, state: JSON.stringify(session) };
      this.#sessions.set(pair(tenant, id), row);
      this.#list("sessions").set(pair(tenant, id), row);
    }
    this.#applyEvents(writes);
    this.#applyLinks(writes);
    this.#applyCounters(writes);
    this.#applyEntries(writes);
    for (const { digest, text } of writes.documents ?? []) {
      if (!this.#list("documents").has(digest))
        this.#list("documents").set(digest, { digest, text: this.#counted(text) });
    }
    if (meterTable) this.#saveSetting("meters", meterTable);
    if (pauses) this.#saveSetting("pauses", pauses);
    this.#meterTable = meterTable ?? this.#meterTable;
    this.#pauses = pauses ?? this.#pauses;
  }

  /** For the `save` function. Empty if there is nothing to write. */
  changes(): Record<string, unknown[]> {
    const changes: Record<string, unknown[]> = {};
    for (const [name, rows] of this.#pending) if (rows.size > 0) changes[name] = [...rows.values()];
    return changes;
  }

  /** The rows that later steps are likely to need, as they are once this batch is saved, by kind and key. */
  *lastingRows(): Generator<[key: string, row: LoadedRow]> {
    for (const [key, { tenant, id, state }] of this.#sessions)
      yield [pair("session", key), ["session", id, tenant, null, null, state]];
    for (const { id, since, total } of this.#counters.values())
      yield [pair("counter", id), ["counter", id, null, since, null, total]];
    for (const [id, { seq, row, record, isJustClaimed }] of this.#actions)
      if (isJustClaimed) yield [pair("action", id), ["action", null, null, seq, record, ...row]];
  }

  #take(loaded: LoadedRow): void {
    if (loaded[0] === "setting") this.settings.set(loaded[1], loaded[5]);
    else if (loaded[0] === "entry") this.#entries.set(loaded[1], loaded[5]);
    else if (loaded[0] === "session") {
      const [, id, tenant, , , state] = loaded;
      this.#sessions.set(pair(tenant, id), { tenant, id, state });
    } else if (loaded[0] === "counter") {
      const [, id, , since, , total] = loaded;
      this.#counters.set(id, { id, total, since });
      this.#storedSince.set(id, since);
    } else if (loaded[0] === "lapsed") {
      const [, counter, actionId, at, , amount] = loaded;
      this.#window(counter).set(pair(at, actionId), { counter, at, actionId, amount });
    } else if (loaded[0] === "action") {
      const [, foundBy, , seq, record, ...row] = loaded;
      this.#actions.set(row[0], { seq, row, record, storedContent: row[4] === NO_COPY ? NO_COPY : row[5] });
      if (foundBy !== null) this.#linked(foundBy).add(row[0]);
    }
  }

  #action(id: string | undefined): ActionRecord | undefined {
    const found = id === undefined ? undefined : this.#actions.get(id);
    return found && this.#toAction(found);
  }

  #toAction({ row, record }: BatchAction): ActionRecord {
    this.#counted(row[5] ?? "");
    return record ?? toAction(row);
  }

  #saveAction(action: ActionRecord, isNew: boolean): void {
    const { id, status, tenant, session, tool, principal } = action.state;
    const { dueAt } = action;
    const before = this.#actions.get(id);
    if (isNew && before) throw new Error(`action ${id} exists already`);
    const [state, content] = copyOf(action);
    const charges = JSON.stringify(action.charges);
    const storedContent = before?.storedContent;
    // A row of format 1 that loses its copy was loaded without its log, so no later step can be shown it.
    if (state === NO_COPY && before && before.row[4] !== NO_COPY) this.isFull = true;
    const shown = state === NO_COPY ? (before?.row[5] ?? "") : this.#counted(content);
    const isJustClaimed = isNew && status === "running";
    this.#actions.set(id, {
      seq: before?.seq ?? NEWEST + this.#actions.size,
      row: [id, tenant, session, status, state, shown, charges, dueAt],
      storedContent,
      record: isJustClaimed ? action : null,
      isJustClaimed,
    });
    // Content can be large, and null leaves it as it is.
    const columns = { id, status, dueAt, state, charges, content: content === storedContent ? null : content };
    if (storedContent !== undefined) this.#list("changed").set(id, columns);
    else this.#list("added").set(id, Object.assign(columns, { tenant, session, tool, principal: principal.id }));
  }

  #applyEvents({ erase, events = [] }: Writes): void {
    const list = this.#list("events");
    if (erase !== undefined) {
      this.#list("erase").set(erase, { id: erase });
      for (const event of list.values()) if (event.action === erase) event.content = null;
    }
    for (const { body, hash, bodyText, contentText } of events) {
      const { tenant, session, actionId: action } = body;
      const [packed, content] = [packBody(bodyText), contentText && this.#counted(contentText)];
      list.set(String(list.size), { tenant, session, action, hash, body: packed, content });
      if (action === undefined) continue;
      const row = this.#actions.get(action)?.row;
      if (row?.[4] === NO_COPY) row[5] = extendLog(row[5], packed, content);
      else if (this.#list("changed").has(action)) this.touched.add(action);
    }
  }

  #applyLinks({ unlink = [], link = [] }: Writes): void {
    for (const { identity, actionId } of unlink) {
      this.#linked(identity).delete(actionId);
      this.#list("link").delete(pair(identity, actionId));
      this.#list("unlink").set(pair(identity, actionId), { identity, actionId });
    }
    for (const { identity, actionId } of link) {
      this.#linked(identity).add(actionId);
      this.#list("link").set(pair(identity, actionId), { identity, actionId });
      if (!this.#actions.has(actionId)) this.isFull = true;
    }
  }

  #applyCounters({ counters = [], dequeue = [], enqueue = [], dropCounters = [] }: Writes): void {
    const remove = ({ counter, at, actionId }: WindowEntry): void => {
      this.#window(counter).delete(pair(at, actionId));
      this.#list("enqueue").delete(pair(counter, pair(at, actionId)));
    };
    for (const { id, total, since } of counters) {
      this.#counters.set(id, { id, total, since });
      this.#list("counters").set(id, { id, total, since });
      const low = this.#storedSince.get(id) ?? 0;
      const gone = [...this.#window(id).values()].filter(({ at }) => at <= since);
      const mayDropAny = gone.length > 0 || since > (this.#lapsedAt.get(id) ?? -Infinity);
      if (since > low && mayDropAny) this.#list("roll").set(id, { counter: id, low, high: since });
      gone.forEach(remove);
    }
    for (const { counter, at, actionId, amount } of dequeue) {
      remove({ counter, at, actionId, amount });
      this.#list("dequeue").set(pair(counter, pair(at, actionId)), { counter, at, actionId });
    }
    for (const { counter, at, actionId, amount } of enqueue) {
      this.#window(counter).set(pair(at, actionId), { counter, at, actionId, amount });
      this.#list("enqueue").set(pair(counter, pair(at, actionId)), { counter, at, actionId, amount });
    }
    for (const prefix of dropCounters) {
      this.#list("dropCounters").set(prefix, rangeOf(prefix));
      this.isFull = true;
    }
  }

  #applyEntries({ dropEntries = [], entries = [] }: Writes): void {
    const remove = (key: string): void => {
      this.#entries.delete(key);
      this.#list("entries").delete(key);
    };
    for (const prefix of dropEntries) {
      this.#keysUnder(prefix).forEach(remove);
      this.#list("dropEntries").set(prefix, rangeOf(prefix));
    }
    for (const { key, text } of entries) {
      if (text === null) {
        remove(key);
        this.#list("deleted").set(key, { key });
      } else {
        this.#entries.set(key, text);
        this.#list("entries").set(key, { key, text: this.#counted(text) });
      }
    }
  }

  #saveSetting(name: string, data: unknown): void {
    const value = JSON.stringify(data);
    this.settings.set(name, value);
    this.#list("settings").set(name, { name, value });
  }

  #keysUnder(prefix: string): string[] {
    return [...this.#entries.keys()]
      .filter((key) => key.startsWith(prefix))
      .sort((left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right)));
  }

  #counted(text: string): string {
    this.#characters += text.length;
    if (this.#characters > MOST_COMMIT_SIZE) this.isFull = true;
    return text;
  }

  #list(name: string): Map<string, Record<string, unknown>> {
    return within(this.#pending, name, () => new Map());
  }

  #window(counter: string): Map<string, WindowEntry> {
    return within(this.#windows, counter, () => new Map());
  }

  #linked(identity: string): Set<string> {
    return within(this.#links, identity, () => new Set());
  }
}

function within<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
