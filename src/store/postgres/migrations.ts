import { CountersignError } from "../../util/errors.js";
import { tooNew } from "../store.js";
import { STOP_GENERATING } from "./derived.js";
import { DURABLE } from "./durability.js";
import { isForbidden } from "./faults.js";
import { ledgerLock } from "./locks.js";
import { recordOrigin } from "./origin.js";
import { closeToOthers } from "./privileges.js";
import { routines } from "./routines.js";
import type { Run, Server } from "./server.js";
import { inRange, TABLES } from "./tables.js";

export type Migration = (schema: string) => string;

/** Entry N takes a ledger from format N to N + 1. What a released entry does to the tables never changes. */
export const MIGRATIONS: readonly Migration[] = [
  () => TABLES,
  // The number also keeps out versions that would misread the newer actions and events. Under a publication, rows can
  // be deleted only once their key holds no generated column. Format 1's gateway listed its held calls in `mcp/held/`.
  (schema) => `
    ${STOP_GENERATING}
    DELETE FROM entries t WHERE ${inRange("t", "key", "'mcp/held/'", "'mcp/held0'")};
    ${routines(schema)}
    ${recordOrigin(schema)}`,
];

const OLDEST_SERVER = 13;

/** Throws unless steps may run on a ledger with these settings. */
export function requireUsable(name: string, settings: ReadonlyMap<string, string>): void {
  const format = Number(settings.get("format"));
  if (format > MIGRATIONS.length) throw tooNew(name, format, MIGRATIONS.length);
  if (settings.has("incoming")) {
    const message = `The ledger ${name} is a copy that is not finished. Run the same "countersign migrate" again.`;
    throw new CountersignError("store_unavailable", message);
  }
}

/** SQL for whether `migrate` and `requireUsable` have nothing to do or to refuse. It fails where there is no ledger. */
export function isReady(schema: string): string {
  return `current_setting('server_version_num')::int >= ${OLDEST_SERVER * 10_000} AND current_setting('server_encoding') = 'UTF8'
    AND ARRAY(SELECT name || value FROM ${schema}.settings WHERE name IN ('format', 'incoming')) = '{format${MIGRATIONS.length}}'`;
}

/** Opens a transaction that waits for every step under way, and keeps out all others. */
export async function beginExclusive({ address, schema, timeouts }: Server, run: Run, idleMs: number): Promise<void> {
  await run(`
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = ${timeouts.waitMs};
    SET LOCAL idle_in_transaction_session_timeout = ${idleMs};
    SET LOCAL statement_timeout = 0;
    SET LOCAL search_path = ${schema}, pg_temp;
    SELECT ${DURABLE}, pg_advisory_xact_lock(${ledgerLock(address.schema)})`);
}

/**
 * Brings the ledger to the current format, and resolves to its settings. All or nothing, and safe when nodes start
 * together. A ledger that is current, or is refused, is only read.
 */
export async function migrate(
  server: Server,
  run: Run,
  migrations: readonly Migration[] = MIGRATIONS,
): Promise<Map<string, string>> {
  const first = await inspect(server, run, migrations);
  if (first.format === migrations.length) return first.settings;
  await beginExclusive(server, run, server.timeouts.waitMs);
  const { format, hasSchema, settings } = await inspect(server, run, migrations);
  // With IF NOT EXISTS, a role that was given a schema would still need the right to create one.
  if (!hasSchema) await createSchema(server, run);
  for (const migration of migrations.slice(format)) await run(migration(server.address.schema));
  // From format 2 on, every grant is an operator's own.
  const notices = format < 2 ? await closeToOthers(server, run) : [];
  await run(`
    INSERT INTO ${server.schema}.settings VALUES ('format', '${migrations.length}')
    ON CONFLICT (name) DO UPDATE SET value = excluded.value;
    COMMIT`);
  for (const notice of notices) server.warn(notice);
  return settings.set("format", String(migrations.length));
}

/** The format of a ledger that `migrate` would change, or undefined. It only reads. */
export async function olderFormat(server: Server, run: Run): Promise<number | undefined> {
  const { format, settings } = await inspect(server, run, MIGRATIONS);
  requireUsable(server.address.name, settings);
  return format < MIGRATIONS.length ? format : undefined;
}

export async function hasLedger(server: Server, run: Run): Promise<boolean> {
  return (await inspect(server, run, MIGRATIONS)).format > 0;
}

async function createSchema({ schema }: Server, run: Run): Promise<void> {
  await run(`CREATE SCHEMA ${schema}`).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
    throw new Error(`it has no schema ${schema}, and its role may not create one. Give the role a schema of that name`);
  });
}

async function inspect(
  { address, schema }: Server,
  run: Run,
  migrations: readonly Migration[],
): Promise<{ format: number; hasSchema: boolean; settings: Map<string, string> }> {
  const [[version, encoding, hasSchema, relations, marks] = []] = await run<[number, string, boolean, number, number]>(
    `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'), count(n.oid) > 0,
      count(c.oid), count(*) FILTER (WHERE c.relname IN ('settings', 'window_entries', 'receipts'))
    FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid WHERE n.nspname = $1`,
    [address.schema],
  );
  if (Number(version) < OLDEST_SERVER) throw new Error(`it needs PostgreSQL ${OLDEST_SERVER} or later, not ${version}`);
  if (encoding !== "UTF8") throw new Error(`its database must have the encoding UTF8, not ${encoding}`);
  const settings = new Map(
    marks === 3 ? await run<[string, string]>(`SELECT name, value FROM ${schema}.settings`) : [],
  );
  const format = Number(settings.get("format") ?? 0);
  if (format === 0 && relations !== 0) {
    throw new Error(`its schema ${schema} holds other tables. Name an empty or a new one with ?schema=NAME`);
  }
  if (format > migrations.length) throw tooNew(address.name, format, migrations.length);
  return { format, hasSchema: hasSchema === true, settings };
}
