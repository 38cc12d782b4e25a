import { CountersignError } from "../../util/errors.js";
import { tooNew } from "../store.js";
import type { Database } from "./driver.js";
import { readMove } from "./moved.js";

/** "CSGN": tells a ledger from another program's database. */
const APPLICATION_ID = 0x4353474e;

/** Entry N takes a ledger from format N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE actions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    principal TEXT NOT NULL,
    status TEXT NOT NULL,
    due_at INTEGER,
    state TEXT NOT NULL,
    charges TEXT NOT NULL,
    content TEXT NOT NULL
  );
  CREATE INDEX actions_by_session ON actions (session);
  CREATE INDEX actions_by_tenant ON actions (tenant) WHERE tenant <> 'default';
  CREATE INDEX actions_by_status ON actions (status) WHERE status <> 'executed';
  CREATE INDEX actions_by_due ON actions (due_at) WHERE due_at IS NOT NULL;

  CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    session TEXT NOT NULL,
    action TEXT,
    hash TEXT NOT NULL,
    body TEXT NOT NULL,
    content TEXT
  );
  CREATE INDEX events_by_session ON events (session);
  CREATE INDEX events_by_action ON events (action);

  CREATE TABLE sessions (
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (id, tenant)
  ) WITHOUT ROWID;

  CREATE TABLE identities (
    identity TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (identity, action)
  ) WITHOUT ROWID;

  CREATE TABLE counters (id TEXT PRIMARY KEY, total TEXT NOT NULL, since INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE window_entries (
    counter TEXT NOT NULL,
    at INTEGER NOT NULL,
    action TEXT NOT NULL,
    amount TEXT NOT NULL,
    PRIMARY KEY (counter, at, action)
  ) WITHOUT ROWID;

  CREATE TABLE documents (digest TEXT PRIMARY KEY, text TEXT NOT NULL);

  CREATE TABLE entries (key TEXT PRIMARY KEY, text TEXT NOT NULL);

  CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  `,
  // The number keeps out versions that would misread the newer actions and events. Format 1's gateway listed its held
  // calls in `mcp/held/`.
  "DELETE FROM entries WHERE key >= 'mcp/held/' AND key < 'mcp/held0'",
];

/** The ledger's format. It only reads, and throws for a newer ledger, a moved one, or another program's file. */
export function readFormat(database: Database, migrations: readonly string[] = MIGRATIONS): number {
  const [format, application, tables] = database
    .prepare<[], [number, number, number]>(
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) " +
        "FROM pragma_user_version, pragma_application_id",
    )
    .raw()
    .get() ?? [0, 0, 0];
  if (application !== APPLICATION_ID && (application !== 0 || tables > 0 || format !== 0)) {
    throw new CountersignError("store_unavailable", `${database.name} is a SQLite database, but not a ledger.`);
  }
  if (format > migrations.length) throw tooNew(database.name, format, migrations.length);
  const move = format < 0 ? readMove(database) : undefined;
  if (move) {
    const message = `The ledger ${database.name} was moved to ${move.to}. Set "store" to that URL.`;
    throw new CountersignError("store_unavailable", message);
  }
  if (format < 0) throw new Error("it is marked as moved");
  return format;
}

/** All or nothing, and safe when several processes start together. */
export function migrate(database: Database, migrations: readonly string[] = MIGRATIONS): void {
  if (readFormat(database, migrations) === migrations.length) return;
  database
    .transaction(() => {
      for (const migration of migrations.slice(readFormat(database, migrations))) database.exec(migration);
      database.pragma(`application_id = ${APPLICATION_ID}`);
      database.pragma(`user_version = ${migrations.length}`);
    })
    .immediate();
}
