// The SQL of `transactional`. Each transaction holds its action's advisory lock, so once that lock is free the
// transaction has ended, and its receipt tells how.
import type pg from "pg";
import { DURABLE } from "../store/postgres/durability.js";
import { isForbidden, stateOf } from "../store/postgres/faults.js";
import { keysOf } from "../store/postgres/locks.js";
import { roundTrip, type Statement } from "../store/postgres/round-trip.js";
import { DAY, SECOND } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { timeOfActionId } from "../util/ids.js";

/** It is named in every query, since the connections that write and read a receipt may have different search paths. */
const SCHEMA = "countersign_tools";
const TABLE = `${SCHEMA}.receipts`;
const KEPT_MS = 30 * DAY;
const MOST_DELETED = 1000;
/** How long `findReceipt` waits for a transaction that is still open. */
const FIND_WAIT_MS = 2 * SECOND;
/** The time limit for every statement but the work's own and its commit. */
const ANSWER_MS = 20 * SECOND;

const BEGIN_OWN = `
  BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
  SET LOCAL idle_in_transaction_session_timeout = ${ANSWER_MS};
  SELECT ${DURABLE}`;

/** What the receipts say of an action. `none` is certain only for as long as receipts are kept. */
export type Finding = { kind: "committed"; sealed: string } | { kind: "none" } | { kind: "unsure" };

function statement(sql: string, ...values: string[]): Statement {
  return { sql, values };
}

function lock(name: string): string {
  return `SELECT pg_advisory_xact_lock(${keysOf(SCHEMA, [name])[0]})`;
}

function run<Row extends unknown[]>(client: pg.Client, sql: string | Statement[], values?: string[]): Promise<Row[]> {
  return roundTrip<Row>(client, sql, values, ANSWER_MS);
}

/**
 * Opens the work's transaction, at the pool's own isolation level. Resolves to the role that may write its receipt, or
 * to undefined if an earlier attempt has committed.
 */
export function begin(client: pg.Client, actionId: string, timeoutMs: number): Promise<string | undefined> {
  // The server must end the transaction of a process that is frozen or cut off, or its lock would stay for good.
  const bounds = ["idle_in_transaction_session_timeout", "statement_timeout"].map((name) => {
    const ownMs = `nullif(extract(epoch FROM current_setting('${name}')::interval) * 1000, 0)`;
    return `set_config('${name}', least(${ownMs}, ${Math.ceil(timeoutMs)})::int::text, true)`;
  });
  const insert = `INSERT INTO ${TABLE} VALUES ($1, 'committed') ON CONFLICT DO NOTHING RETURNING current_setting('role')`;
  return withTable(client, async () => {
    const rows = await run<[string]>(client, [
      statement("BEGIN"),
      statement(`SELECT ${bounds.join(", ")}`),
      statement(lock(actionId)),
      // A COMMIT runs the query of a held cursor. This one fails, so nothing commits until the cursor is closed.
      statement(`DECLARE countersign_guard CURSOR WITH HOLD FOR SELECT current_setting('this work may not COMMIT')`),
      statement(insert, actionId),
    ]);
    return rows[0]?.[0];
  });
}

/** Throws unless the transaction that `begin` opened can still commit. Resolves to the role that the work left. */
export async function prepareCommit(client: pg.Client): Promise<string> {
  const sql = "CLOSE countersign_guard; SELECT current_setting('role')";
  return (await roundTrip<[string]>(client, sql, undefined, undefined))[0]?.[0] ?? "none";
}

/** Work that relies on row security may have taken another role. Its deferred triggers still run as that one. */
export async function commit(
  client: pg.Client,
  actionId: string,
  sealed: string,
  roles: { own: string; ofWork: string },
): Promise<void> {
  const setRole = "SELECT set_config('role', $1, true)";
  // An UPDATE would read the index, and so make serializable transactions conflict with each other.
  const store = `
    INSERT INTO ${TABLE} VALUES ($1, 'committed', $2) ON CONFLICT (action, kind) DO UPDATE SET result = excluded.result`;
  const statements = [
    statement(setRole, roles.own),
    statement(store, actionId, sealed),
    statement(`${setRole}, ${DURABLE}`, roles.ofWork),
    statement("COMMIT"),
  ];
  await roundTrip(client, statements, undefined, undefined);
}

export async function rollBack(client: pg.Client): Promise<void> {
  await run(client, "ROLLBACK");
}

/** Records that an attempt did something which its transaction does not cover. */
export async function markDoubt(client: pg.Client, actionId: string): Promise<void> {
  const insert = `INSERT INTO ${TABLE} VALUES ($1, 'in_doubt') ON CONFLICT DO NOTHING`;
  const statements = [...BEGIN_OWN.split(";").map((sql) => statement(sql)), statement(insert, actionId)];
  await run(client, [...statements, statement("COMMIT")]);
}

export async function findReceipt(client: pg.Client, actionId: string): Promise<Finding> {
  // A receipt may be on the primary alone, so it is written again. A standby that has this commit has the earlier one.
  const read = `UPDATE ${TABLE} SET at = at WHERE action = $1 RETURNING kind, result`;
  const mayBeDeleted = `SELECT ${timeOfActionId(actionId)} < extract(epoch FROM now()) * 1000 - ${KEPT_MS - DAY}`;
  try {
    return await withTable(client, async () => {
      const opening = `${BEGIN_OWN}; SET LOCAL lock_timeout = ${FIND_WAIT_MS}; ${lock(actionId)}; ${mayBeDeleted}`;
      const [[isOld] = []] = await run<[boolean]>(client, opening);
      const receipts = new Map(await run<[string, string]>(client, read, [actionId]));
      await run(client, "COMMIT");
      const sealed = receipts.get("committed");
      if (sealed !== undefined) return { kind: "committed", sealed };
      return { kind: isOld || receipts.has("in_doubt") ? "unsure" : "none" };
    });
  } catch (error) {
    if (stateOf(error) !== "55P03") throw error;
    await rollBack(client);
    return { kind: "unsure" };
  }
}

/** Deletes some of the receipts that are no longer kept. Resolves to whether that was all of them. */
export async function deleteExpired(client: pg.Client): Promise<boolean> {
  const expired = `
    SELECT action, kind FROM ${TABLE} WHERE at < now() - interval '${KEPT_MS / SECOND} seconds'
    LIMIT ${MOST_DELETED} FOR UPDATE SKIP LOCKED`;
  const deleted = await run(client, `DELETE FROM ${TABLE} WHERE (action, kind) IN (${expired}) RETURNING 1`);
  return deleted.length < MOST_DELETED;
}

/** Runs `open`, which begins a transaction. If the table is missing, creates it and runs `open` again. */
async function withTable<T>(client: pg.Client, open: () => Promise<T>): Promise<T> {
  try {
    return await open().catch(async (error: unknown) => {
      if (stateOf(error) !== "42P01") throw error;
      await createTable(client);
      return open();
    });
  } catch (error) {
    if (!isForbidden(error)) throw error;
    throw new Error(
      `The pool's role cannot keep receipts in ${TABLE}: ${messageOf(error)}. Run CREATE SCHEMA ${SCHEMA} ` +
        "AUTHORIZATION <role>, or if it exists, GRANT the role its schema and table.",
    );
  }
}

async function createTable(client: pg.Client): Promise<void> {
  // With IF NOT EXISTS, a role that was given the schema would still need the right to create one.
  const [[hasSchema, hasTable] = []] = await run<[boolean, boolean]>(
    client,
    `ROLLBACK; ${BEGIN_OWN}; ${lock("table")};
    SELECT count(n.oid) > 0, count(c.oid) > 0 FROM pg_namespace n
    LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'receipts' WHERE n.nspname = '${SCHEMA}'`,
  );
  const table = `
    CREATE TABLE ${TABLE} (
      action text COLLATE "C",
      kind text,
      result text NOT NULL DEFAULT '',
      at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (action, kind)
    );
    CREATE INDEX ON ${TABLE} (at);`;
  await run(client, `${hasSchema ? "" : `CREATE SCHEMA ${SCHEMA};`} ${hasTable ? "" : table} COMMIT`);
}
