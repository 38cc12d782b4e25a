import type { ActionRecord } from "../../core/action.js";
import {
  type Counter,
  keyOfSession,
  type Needs,
  type Session,
  type SessionKey,
  type Snapshot,
  type Writes,
} from "../../core/step.js";
import { packBody } from "../compact.js";
import { type ActionRow, actionColumns, copyOf, sizeOf, toAction, toMeterTable, toPauses } from "../rows.js";
import { prefixRange } from "../store.js";
import type { Database, Statement } from "./driver.js";
import { MIGRATIONS, readFormat } from "./migrations.js";
import { RowCache } from "./row-cache.js";

/** A cache that has grown past this many rows is emptied. */
const MOST_CACHED_ROWS = 1000;
const LARGEST_CACHED_ACTION = 8 * 1024;

/**
 * Loads snapshots and applies writes, inside a transaction that its caller holds. It remembers the rows that the next
 * steps are likely to need, until another connection commits.
 */
export class Tables {
  /** The length of the actions and entries that this transaction has read and written. */
  size = 0;
  hasErased = false;
  readonly #database: Database;
  readonly #sql: ReturnType<typeof prepare>;
  #dataVersion: number | undefined;
  #meterTable = toMeterTable();
  #pauses = toPauses();
  readonly #sessions = new RowCache<Session>();
  readonly #counters = new RowCache<Counter>();
  /** By counter: none of its window's entries is older than this. */
  readonly #windowStarts = new Map<string, number>();
  /** The actions that were claimed as they were proposed, until their next change. */
  readonly #claimed = new Map<string, ActionRecord>();
  readonly #caches = [this.#sessions, this.#counters, this.#windowStarts, this.#claimed];
  #noneDueBefore = -Infinity;

  constructor(database: Database) {
    this.#database = database;
    this.#sql = prepare(database);
  }

  /** Call at the start of each transaction. */
  begin(): void {
    this.size = 0;
    this.hasErased = false;
    const dataVersion = this.#sql.dataVersion.get();
    const isCurrent = dataVersion === this.#dataVersion;
    for (const cache of this.#caches) if (!isCurrent || cache.size > MOST_CACHED_ROWS) cache.clear();
    if (isCurrent) return;
    // A newer version may have migrated the ledger while this one had it open.
    if (this.#sql.format.get() !== MIGRATIONS.length) readFormat(this.#database);
    this.#meterTable = toMeterTable(this.#sql.setting.get("meters"));
    this.#pauses = toPauses(this.#sql.setting.get("pauses"));
    this.#noneDueBefore = -Infinity;
    this.#dataVersion = dataVersion;
  }

  /** Call just before each commit. */
  flush(): void {
    this.#sessions.flush((session) => this.#sql.saveSession.run(session.id, session.tenant, JSON.stringify(session)));
    this.#counters.flush(({ id, total, since }) => this.#sql.saveCounter.run(id, total, since));
  }

  /** Call after a rollback. */
  forget(): void {
    this.#dataVersion = undefined;
  }

  load(needs: Needs, now: number): Snapshot {
    const { action, linked, steps, session, identities = [] } = needs;
    const sql = this.#sql;
    if (this.#noneDueBefore <= now) this.#noneDueBefore = sql.nextDueAt.get() ?? Infinity;
    return {
      action: this.#loadAction(action),
      linked: this.#loadAction(linked),
      steps: steps?.flatMap((id) => this.#loadAction(id) ?? []),
      session: session && this.#loadSession(session),
      matches: this.#loadMatches(identities),
      counters: this.#loadCounters(needs, now),
      entries: this.#loadEntries(needs),
      meterTable: this.#meterTable,
      pauses: this.#pauses,
      hasOverdue: this.#noneDueBefore <= now,
    };
  }

  write(writes: Writes, snapshot: Snapshot): void {
    const sql = this.#sql;
    const { action, linked, session, erase, meterTable, pauses } = writes;
    const sizeBefore = this.size;
    if (erase !== undefined) sql.eraseEvents.run(erase);
    this.hasErased ||= erase !== undefined;
    for (const { body, hash, bodyText, contentText } of writes.events ?? []) {
      this.size += bodyText.length + (contentText?.length ?? 0);
      sql.addEvent.run(body.tenant, body.session, body.actionId ?? null, hash, packBody(bodyText), contentText);
    }
    const isNew = action !== undefined && action.state.id !== snapshot.action?.state.id;
    if (action) this.#saveAction(action, isNew);
    if (linked) this.#saveAction(linked, false);
    if (isNew && action.state.status === "running" && this.size - sizeBefore <= LARGEST_CACHED_ACTION)
      this.#claimed.set(action.state.id, action);
    if (session) this.#sessions.set(keyOfSession(session), session);
    for (const { identity, actionId } of writes.unlink ?? []) sql.unlink.run(identity, actionId);
    for (const { identity, actionId } of writes.link ?? []) sql.link.run(identity, actionId);
    this.#writeCounters(writes);
    for (const { digest, text } of writes.documents ?? []) sql.addDocument.run(digest, text);
    for (const prefix of writes.dropEntries ?? []) sql.dropEntries.run(prefixRange(prefix));
    for (const { key, text } of writes.entries ?? []) {
      this.size += text?.length ?? 0;
      if (text === null) sql.dropEntry.run(key);
      else sql.saveEntry.run(key, text);
    }
    if (meterTable) {
      sql.saveSetting.run("meters", JSON.stringify(meterTable));
      this.#meterTable = meterTable;
    }
    if (pauses) {
      sql.saveSetting.run("pauses", JSON.stringify(pauses));
      this.#pauses = pauses;
    }
  }

  #loadAction(id: string | undefined): ActionRecord | undefined {
    if (id === undefined) return undefined;
    const claimed = this.#claimed.get(id);
    if (claimed) return claimed;
    const row = this.#sql.action.get(id);
    return row && this.#toAction(row);
  }

  #toAction(row: [...ActionRow, seq: number]): ActionRecord {
    this.size += sizeOf(row);
    return toAction(row);
  }

  #loadSession(session: SessionKey): Session | undefined {
    return this.#sessions.get(keyOfSession(session), () => {
      const text = this.#sql.session.get(session.id, session.tenant);
      return text === undefined ? undefined : JSON.parse(text);
    });
  }

  #loadMatches(identities: string[]): Snapshot["matches"] {
    const found: { identity: string; row: [...ActionRow, seq: number] }[] = [];
    for (const identity of identities) {
      // As one join, this would be planned again for each value.
      for (const id of this.#sql.filedUnder.all(identity)) {
        const row = this.#sql.action.get(id);
        if (row) found.push({ identity, row });
      }
    }
    found.sort((left, right) => right.row[8] - left.row[8]);
    return found.map(({ identity, row }) => ({ identity, action: this.#toAction(row) }));
  }

  #loadCounters({ counters = [] }: Needs, now: number): Snapshot["counters"] {
    const loaded: Snapshot["counters"] = [];
    for (const { id, windowMs = Infinity } of counters) {
      const counter = this.#counters.get(id, () => this.#sql.counter.get(id));
      if (!counter) continue;
      const lapsed = this.#hasEntriesUpTo(id, now - windowMs) ? this.#sql.lapsed.all(id, now - windowMs) : [];
      loaded.push({ id, total: counter.total, since: counter.since, lapsed });
    }
    return loaded;
  }

  #hasEntriesUpTo(counter: string, time: number): boolean {
    if (time === -Infinity || (this.#windowStarts.get(counter) ?? -Infinity) > time) return false;
    const start = this.#sql.windowStart.get(counter) ?? Infinity;
    this.#windowStarts.set(counter, start);
    return start <= time;
  }

  #loadEntries({ entries = [], prefixes = [] }: Needs): Snapshot["entries"] {
    const loaded = new Map<string, string>();
    const add = (row: [key: string, text: string]): void => {
      this.size += sizeOf(row);
      loaded.set(...row);
    };
    for (const key of entries) this.#sql.entry.all(key).forEach(add);
    for (const prefix of prefixes) this.#sql.entriesIn.all(prefixRange(prefix)).forEach(add);
    return loaded;
  }

  #saveAction(action: ActionRecord, isNew: boolean): void {
    const { dueAt } = action;
    const { id, status, tenant, session, tool, principal } = action.state;
    const [state, content] = copyOf(action);
    const charges = JSON.stringify(action.charges);
    this.size += state.length + content.length;
    if (isNew) this.#sql.addAction.run(status, dueAt, state, charges, content, id, tenant, session, tool, principal.id);
    else this.#sql.updateAction.run(status, dueAt, state, charges, content, id);
    this.#claimed.delete(id);
    this.#noneDueBefore = Math.min(this.#noneDueBefore, dueAt ?? Infinity);
  }

  #writeCounters({ counters = [], dequeue = [], enqueue = [], dropCounters = [] }: Writes): void {
    const sql = this.#sql;
    for (const counter of counters) {
      const { id, since } = counter;
      this.#counters.set(id, counter);
      if (since > 0 && this.#hasEntriesUpTo(id, since)) sql.roll.run(id, since);
    }
    for (const { counter, at, actionId } of dequeue) sql.dequeue.run(counter, at, actionId);
    for (const { counter, at, actionId, amount } of enqueue) {
      sql.enqueue.run(counter, at, actionId, amount);
      if (at < (this.#windowStarts.get(counter) ?? -Infinity)) this.#windowStarts.set(counter, at);
    }
    for (const prefix of dropCounters) {
      this.flush();
      this.#counters.clear();
      sql.dropCounters.run(prefixRange(prefix));
      sql.dropWindows.run(prefixRange(prefix));
    }
  }
}

function prepare(database: Database) {
  const change = (sql: string): Statement => database.prepare(sql);
  const value = <Value>(sql: string): Statement<Value> => database.prepare<unknown[], Value>(sql).pluck();
  const row = <Row>(sql: string): Statement<Row> => database.prepare<unknown[], Row>(sql).raw();
  return {
    dataVersion: value<number>("PRAGMA data_version"),
    format: value<number>("PRAGMA user_version"),
    setting: value<string>("SELECT value FROM settings WHERE name = ?"),
    action: row<[...ActionRow, seq: number]>(`SELECT ${actionColumns("events")}, a.seq FROM actions a WHERE id = ?`),
    session: value<string>("SELECT state FROM sessions WHERE id = ? AND tenant = ?"),
    filedUnder: value<string>("SELECT action FROM identities WHERE identity = ?"),
    counter: database.prepare<[string], Counter>("SELECT id, total, since FROM counters WHERE id = ?"),
    windowStart: value<number | null>("SELECT min(at) FROM window_entries WHERE counter = ?"),
    lapsed: value<string>("SELECT amount FROM window_entries WHERE counter = ? AND at <= ?"),
    entry: row<[string, string]>("SELECT key, text FROM entries WHERE key = ?"),
    entriesIn: row<[string, string]>("SELECT key, text FROM entries WHERE key >= ? AND key < ?"),
    nextDueAt: value<number | null>("SELECT min(due_at) FROM actions WHERE due_at IS NOT NULL"),

    addAction: change(
      "INSERT INTO actions (status, due_at, state, charges, content, id, tenant, session, tool, principal) " +
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ),
    updateAction: change("UPDATE actions SET status = ?, due_at = ?, state = ?, charges = ?, content = ? WHERE id = ?"),
    saveSession: change("INSERT INTO sessions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state"),
    addEvent: change("INSERT INTO events (tenant, session, action, hash, body, content) VALUES (?, ?, ?, ?, ?, ?)"),
    eraseEvents: change("UPDATE events SET content = NULL WHERE action = ?"),
    link: change("INSERT OR IGNORE INTO identities (identity, action) VALUES (?, ?)"),
    unlink: change("DELETE FROM identities WHERE identity = ? AND action = ?"),
    saveCounter: change("INSERT OR REPLACE INTO counters (id, total, since) VALUES (?, ?, ?)"),
    roll: change("DELETE FROM window_entries WHERE counter = ? AND at <= ?"),
    dequeue: change("DELETE FROM window_entries WHERE counter = ? AND at = ? AND action = ?"),
    enqueue: change("INSERT INTO window_entries (counter, at, action, amount) VALUES (?, ?, ?, ?)"),
    addDocument: change("INSERT OR IGNORE INTO documents (digest, text) VALUES (?, ?)"),
    dropCounters: change("DELETE FROM counters WHERE id >= ? AND id < ?"),
    dropWindows: change("DELETE FROM window_entries WHERE counter >= ? AND counter < ?"),
    saveEntry: change("INSERT INTO entries (key, text) VALUES (?, ?) ON CONFLICT DO UPDATE SET text = excluded.text"),
    dropEntry: change("DELETE FROM entries WHERE key = ?"),
    dropEntries: change("DELETE FROM entries WHERE key >= ? AND key < ?"),
    saveSetting: change("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)"),
  };
}
