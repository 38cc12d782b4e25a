import type { ActionRecord } from "../../core/action.js";
import type { Counter, Needs, Snapshot, Writes } from "../../core/step.js";
import { ACTION_COLUMNS, type ActionRow, sizeOf, toAction, toMeterTable, toPauses } from "../rows.js";
import { prefixRange } from "../store.js";
import type { Database, Statement } from "./driver.js";
import { MIGRATIONS, readFormat } from "./migrations.js";

/** Loads snapshots and applies writes, inside a transaction that its caller holds. */
export class Tables {
  /** The length of the actions and entries that this transaction has read and written. */
  size = 0;
  hasErased = false;
  readonly #database: Database;
  readonly #sql: ReturnType<typeof prepare>;
  #dataVersion: number | undefined;
  #meterTable = toMeterTable();
  #pauses = toPauses();

  constructor(database: Database) {
    this.#database = database;
    this.#sql = prepare(database);
  }

  /** Call at the start of each transaction. What is cached holds until another connection commits. */
  refresh(): void {
    this.size = 0;
    this.hasErased = false;
    const dataVersion = this.#sql.dataVersion.get();
    if (dataVersion === this.#dataVersion) return;
    // A newer version may have migrated the ledger while this one had it open.
    if (this.#sql.format.get() !== MIGRATIONS.length) readFormat(this.#database);
    this.#meterTable = toMeterTable(this.#sql.setting.get("meters"));
    this.#pauses = toPauses(this.#sql.setting.get("pauses"));
    this.#dataVersion = dataVersion;
  }

  /** Call after a rollback. */
  clearCache(): void {
    this.#dataVersion = undefined;
  }

  load(needs: Needs, now: number): Snapshot {
    const { action, linked, session, identities = [], counters = [], entries = [], prefixes = [] } = needs;
    const sql = this.#sql;
    const sessionText = session && sql.session.get(session.id, session.tenant);
    const matches = identities.flatMap((identity) => sql.matches.all(identity).map((row) => ({ identity, row })));
    const entryRows = [
      ...entries.flatMap((key) => sql.entry.all(key)),
      ...prefixes.flatMap((prefix) => sql.entriesIn.all(prefixRange(prefix))),
    ];
    for (const row of entryRows) this.size += sizeOf(row);
    return {
      action: this.#loadAction(action),
      linked: this.#loadAction(linked),
      steps: needs.steps?.flatMap((id) => this.#loadAction(id) ?? []),
      session: sessionText === undefined ? undefined : JSON.parse(sessionText),
      matches: matches
        .sort((left, right) => right.row[4] - left.row[4])
        .map(({ identity, row }) => ({ identity, action: this.#toAction(row) })),
      counters: counters.flatMap(({ id, windowMs }) => {
        const counter = sql.counter.get(id);
        if (!counter) return [];
        return { ...counter, lapsed: windowMs === undefined ? [] : sql.lapsed.all(id, now - windowMs) };
      }),
      entries: new Map(entryRows),
      meterTable: this.#meterTable,
      pauses: this.#pauses,
      nextDueAt: sql.nextDueAt.get() ?? null,
    };
  }

  write(writes: Writes, snapshot: Snapshot): void {
    const sql = this.#sql;
    const { action, linked, session, erase, meterTable, pauses } = writes;
    if (action) this.#saveAction(action, action.state.id !== snapshot.action?.state.id);
    if (linked) this.#saveAction(linked, false);
    if (erase !== undefined) sql.eraseEvents.run(erase);
    this.hasErased ||= erase !== undefined;
    if (session) sql.saveSession.run(session.id, session.tenant, JSON.stringify(session));
    for (const { body, hash, bodyText, contentText } of writes.events ?? []) {
      sql.addEvent.run(body.tenant, body.session, body.actionId ?? null, hash, bodyText, contentText);
    }
    for (const { identity, actionId } of writes.unlink ?? []) sql.unlink.run(identity, actionId);
    for (const { identity, actionId } of writes.link ?? []) sql.link.run(identity, actionId);
    for (const { id, total, since } of writes.counters ?? []) {
      sql.saveCounter.run(id, total, since);
      if (since > 0) sql.roll.run(id, since);
    }
    for (const { counter, at, actionId } of writes.dequeue ?? []) sql.dequeue.run(counter, at, actionId);
    for (const { counter, at, actionId, amount } of writes.enqueue ?? [])
      sql.enqueue.run(counter, at, actionId, amount);
    for (const { digest, text } of writes.documents ?? []) sql.addDocument.run(digest, text);
    for (const prefix of writes.dropCounters ?? []) {
      sql.dropCounters.run(prefixRange(prefix));
      sql.dropWindows.run(prefixRange(prefix));
    }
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
    const row = id === undefined ? undefined : this.#sql.action.get(id);
    return row && this.#toAction(row);
  }

  #toAction(row: [...ActionRow, ...unknown[]]): ActionRecord {
    this.size += sizeOf(row);
    return toAction(row);
  }

  #saveAction({ state, content, charges, dueAt }: ActionRecord, isNew: boolean): void {
    const changing = [state.status, dueAt, JSON.stringify(state), JSON.stringify(charges), JSON.stringify(content)];
    this.size += sizeOf(changing);
    if (isNew) this.#sql.addAction.run(changing, state.id, state.tenant, state.session, state.tool, state.principal.id);
    else this.#sql.updateAction.run(changing, state.id);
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
    action: row<ActionRow>(`SELECT ${ACTION_COLUMNS} FROM actions a WHERE id = ?`),
    session: value<string>("SELECT state FROM sessions WHERE id = ? AND tenant = ?"),
    matches: row<[...ActionRow, seq: number]>(
      `SELECT ${ACTION_COLUMNS}, a.seq FROM identities i JOIN actions a ON a.id = i.action WHERE i.identity = ?`,
    ),
    counter: database.prepare<[string], Counter>("SELECT id, total, since FROM counters WHERE id = ?"),
    lapsed: value<string>("SELECT amount FROM window_entries WHERE counter = ? AND at <= ?"),
    entry: row<[string, string]>("SELECT key, text FROM entries WHERE key = ?"),
    entriesIn: row<[string, string]>("SELECT key, text FROM entries WHERE key >= ? AND key < ?"),
    nextDueAt: value<number | null>("SELECT min(due_at) FROM actions WHERE due_at IS NOT NULL"),

    addAction: change(
      "INSERT INTO actions (status, due_at, state, charges, content, id, tenant, session, tool, principal) " +
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ),
    updateAction: change("UPDATE actions SET status = ?, due_at = ?, state = ?, charges = ?, content = ? WHERE id = ?"),
    saveSession: change("INSERT OR REPLACE INTO sessions (id, tenant, state) VALUES (?, ?, ?)"),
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
