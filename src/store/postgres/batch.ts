import type { ActionRecord } from "../../core/action.js";
import type { Counter, Needs, Snapshot, WindowEntry, Writes } from "../../core/step.js";
import { MOST_COMMIT_SIZE } from "../group-commit.js";
import { type ActionRow, toAction, toMeterTable, toPauses } from "../rows.js";
import { prefixRange } from "../store.js";

/** A row of the `load` function. What its columns hold depends on its kind. */
export type LoadedRow = [
  kind:
    | "time"
    | "standby"
    | "restored"
    | "receipt"
    | "setting"
    | "action"
    | "match"
    | "session"
    | "counter"
    | "lapsed"
    | "entry",
  name: string,
  ref: string,
  x: number,
  y: number | null,
  a: string,
  b: string,
  c: string,
];

type Lists = Record<string, unknown[]>;

/** Puts a new action, which has no `seq` yet, after every stored one. */
const NEWEST = 2 ** 50;

/** What the `load` function must fetch for these steps. */
export function requestFor(steps: readonly Needs[]): Lists {
  const all = (pick: (needs: Needs) => (string | undefined)[] | undefined): string[] =>
    [...new Set(steps.flatMap((needs) => pick(needs) ?? []))].filter((each) => each !== undefined);
  const windows = new Map<string, number>();
  for (const { id, windowMs = Infinity } of steps.flatMap(({ counters = [] }) => counters)) {
    windows.set(id, Math.min(windowMs, windows.get(id) ?? Infinity));
  }
  const sessions = new Map(
    steps.flatMap(({ session }) => (session ? [[pair(session.tenant, session.id), session]] : [])),
  );
  return withoutEmpty({
    actions: all(({ action, linked, steps = [] }) => [action, linked, ...steps]),
    identities: all(({ identities }) => identities),
    sessions: [...sessions.values()],
    // JSON writes Infinity as null, which finds nothing lapsed.
    counters: Array.from(windows, ([id, windowMs]) => ({ id, windowMs })),
    entries: all(({ entries }) => entries),
    prefixes: all(({ prefixes }) => prefixes).map(rangeOf),
  });
}

/**
 * The rows that a transaction loaded, with its steps' writes laid over them, so that each step sees those before it.
 * Rows stay text until a step asks for them: one that is damaged then fails that step alone.
 */
export class Batch {
  readonly now: number = 0;
  readonly settings = new Map<string, string>();
  /** Commits wait for a synchronous standby. */
  readonly hasStandby: boolean = false;
  /** The rows are a restored dump's, and have not been paused for that yet. */
  readonly isRestored: boolean = false;
  /** The number of this node's last commit, as the ledger has it. */
  readonly receipt: number | undefined;
  /** The actions that existed before and have been given an event. */
  readonly touched = new Set<string>();
  /** No further step may join: the batch is large, or the loaded rows no longer give a correct snapshot. */
  isFull = false;
  #characters = 0;
  /** The earliest deadline among the actions that no step named. */
  readonly #otherDueAt: number = Infinity;
  readonly #actions = new Map<string, { seq: number; row: ActionRow; storedContent?: string }>();
  readonly #links = new Map<string, Set<string>>();
  readonly #sessions = new Map<string, string>();
  readonly #counters = new Map<string, Counter>();
  readonly #storedSince = new Map<string, number>();
  readonly #windows = new Map<string, Map<string, WindowEntry>>();
  readonly #entries = new Map<string, string>();
  /** What the `save` function must write, by list and then by row, so that a row's last version stands. */
  readonly #pending = new Map<string, Map<string, Record<string, unknown>>>();

  constructor(rows: readonly LoadedRow[]) {
    for (const [kind, name, ref, x, y, a, b, c] of rows) {
      if (kind === "time") [this.now, this.#otherDueAt] = [x, y ?? Infinity];
      else if (kind === "standby") this.hasStandby = true;
      else if (kind === "restored") this.isRestored = true;
      else if (kind === "receipt") this.receipt = x;
      else if (kind === "setting") this.settings.set(name, a);
      else if (kind === "session") this.#sessions.set(pair(ref, name), a);
      else if (kind === "entry") this.#entries.set(name, a);
      else if (kind === "lapsed")
        this.#window(name).set(pair(x, ref), { counter: name, at: x, actionId: ref, amount: a });
      else if (kind === "counter") {
        this.#counters.set(name, { id: name, total: a, since: x });
        this.#storedSince.set(name, x);
      } else {
        this.#actions.set(ref, { seq: x, row: [a, b, c, y], storedContent: b });
        if (kind === "match") this.#linked(name).add(ref);
      }
    }
  }

  snapshot(needs: Needs): Snapshot {
    const { action, linked, session, identities = [], counters = [], entries = [], prefixes = [] } = needs;
    const sessionText = session && this.#sessions.get(pair(session.tenant, session.id));
    const matches = identities.flatMap((identity) =>
      [...(this.#links.get(identity) ?? [])].flatMap((id) => {
        const found = this.#actions.get(id);
        return found ? { identity, ...found } : [];
      }),
    );
    let nextDueAt = this.#otherDueAt;
    for (const { row } of this.#actions.values()) nextDueAt = Math.min(nextDueAt, row[3] ?? Infinity);
    return {
      action: this.#action(action),
      linked: this.#action(linked),
      steps: needs.steps?.flatMap((id) => this.#action(id) ?? []),
      session: sessionText === undefined ? undefined : JSON.parse(sessionText),
      matches: matches
        .sort((left, right) => right.seq - left.seq)
        .map(({ identity, row }) => ({ identity, action: this.#toAction(row) })),
      counters: counters.flatMap(({ id, windowMs = Infinity }) => {
        const counter = this.#counters.get(id);
        const lapsed = [...this.#window(id).values()].filter(({ at }) => at <= this.now - windowMs);
        return counter ? { ...counter, lapsed: lapsed.map(({ amount }) => amount) } : [];
      }),
      entries: new Map(
        [...entries, ...prefixes.flatMap((prefix) => this.#keysUnder(prefix))].flatMap((key) => {
          const text = this.#entries.get(key);
          return text === undefined ? [] : [[key, this.#counted(text)]];
        }),
      ),
      meterTable: toMeterTable(this.settings.get("meters")),
      pauses: toPauses(this.settings.get("pauses")),
      nextDueAt: nextDueAt === Infinity ? null : nextDueAt,
    };
  }

  /** If this throws, the batch must not be saved. */
  write(writes: Writes, snapshot: Snapshot): void {
    const { action, linked, session, meterTable, pauses } = writes;
    if (action) this.#saveAction(action, action.state.id !== snapshot.action?.state.id);
    if (linked) this.#saveAction(linked, false);
    if (session) {
      const { id, tenant } = session;
      const state = JSON.stringify(session);
      this.#sessions.set(pair(tenant, id), state);
      this.#list("sessions").set(pair(tenant, id), { id, tenant, state });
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
  }

  /** For the `save` function. Empty if there is nothing to write. */
  changes(): Lists {
    return withoutEmpty(Object.fromEntries(Array.from(this.#pending, ([name, rows]) => [name, [...rows.values()]])));
  }

  #action(id: string | undefined): ActionRecord | undefined {
    const found = id === undefined ? undefined : this.#actions.get(id);
    return found && this.#toAction(found.row);
  }

  #toAction(row: ActionRow): ActionRecord {
    this.#counted(row[1]);
    return toAction(row);
  }

  #saveAction({ state, content, charges, dueAt }: ActionRecord, isNew: boolean): void {
    const { id, status, tenant, session, tool, principal } = state;
    const before = this.#actions.get(id);
    if (isNew && before) throw new Error(`action ${id} exists already`);
    const row: ActionRow = [
      JSON.stringify(state),
      this.#counted(JSON.stringify(content)),
      JSON.stringify(charges),
      dueAt,
    ];
    const storedContent = before?.storedContent;
    this.#actions.set(id, { seq: before?.seq ?? NEWEST + this.#actions.size, row, storedContent });
    // Content can be large, and null leaves it as it is.
    const contentText = row[1] === storedContent ? null : row[1];
    const columns = { id, status, dueAt, state: row[0], charges: row[2], content: contentText };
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
      const content = contentText && this.#counted(contentText);
      list.set(String(list.size), { tenant, session, action, hash, body: bodyText, content });
      if (action !== undefined && this.#list("changed").has(action)) this.touched.add(action);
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
      if (since > low) this.#list("roll").set(id, { counter: id, low, high: since });
      for (const entry of this.#window(id).values()) if (entry.at <= since) remove(entry);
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

function pair(first: string | number, second: string): string {
  return `${first}\0${second}`;
}

function rangeOf(prefix: string): { low: string; high: string } {
  const [low, high] = prefixRange(prefix);
  return { low, high };
}

function withoutEmpty(lists: Lists): Lists {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}
