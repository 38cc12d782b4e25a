import { sha256 } from "../../util/digest.js";
import { MOST_PAGE_SIZE, sizeOf } from "../rows.js";
import { copyTo } from "../sqlite/backup.js";
import type { Database } from "../sqlite/driver.js";
import { openLedgerFile } from "../sqlite/file.js";
import { insertWithDerived } from "./derived.js";
import { withRedactedErrors } from "./redaction.js";
import type { Run, Server } from "./server.js";
import { openSnapshot, stream } from "./snapshot.js";
import { storedJson } from "./text.js";

const BATCH_ROWS = 1000;

interface Table {
  name: string;
  columns: string;
  /** PostgreSQL's primary key, or another order that it has an index for. */
  order: string;
  large?: string[];
  where?: string;
}

/** Everything that a ledger holds, by the names that both stores use. */
const LEDGER_TABLES: readonly Table[] = [
  {
    name: "actions",
    columns: "seq, id, tenant, session, tool, principal, status, due_at, state, charges, content",
    order: "seq",
    large: ["content"],
  },
  { name: "events", columns: "seq, tenant, session, action, hash, body, content", order: "seq", large: ["content"] },
  { name: "sessions", columns: "id, tenant, state", order: "id, digest" },
  { name: "identities", columns: "identity, action", order: "identity, action" },
  { name: "counters", columns: "id, total, since", order: "head, digest" },
  { name: "window_entries", columns: "counter, at, action, amount", order: "digest, at, action" },
  { name: "documents", columns: "digest, text", order: "digest", large: ["text"] },
  { name: "entries", columns: "key, text", order: "head, digest", large: ["text"] },
  // The others describe the store, not the ledger.
  {
    name: "settings",
    columns: "name, value",
    order: "name",
    where: "name NOT IN ('format', 'origin', 'incoming', 'arrived', 'moved')",
  },
];

/** Stands for a set of rows, whatever their order. */
class Tally {
  rows = 0;
  sum = 0n;

  add(cells: unknown[]): void {
    this.rows += 1;
    this.sum += BigInt(`0x${sha256(JSON.stringify(cells))}`);
  }
}

function selectAll({ name, columns, where = "TRUE" }: Table): string {
  return `SELECT ${columns} FROM ${name} WHERE ${where}`;
}

function rowsOf(run: Run, table: Table): AsyncGenerator<unknown[][]> {
  return stream(run, `${selectAll(table)} ORDER BY ${table.order}`, table.large ?? []);
}

/** Like all that follow, for a transaction whose search path is the ledger's schema. */
export async function holdsAnything(run: Run): Promise<boolean> {
  const [row] = await run<[boolean]>(
    `SELECT ${LEDGER_TABLES.map((each) => `EXISTS (${selectAll(each)})`).join(" OR ")}`,
  );
  return row?.[0] !== false;
}

async function insertRows(run: Run, { name, columns }: Table, rows: object[]): Promise<void> {
  // A block takes no values, so they reach it through a setting.
  const source = `json_populate_recordset(NULL::${name}, current_setting('countersign.rows')::json)`;
  const insert = insertWithDerived(name, columns, `SELECT ${columns} FROM ${source}`);
  await run([
    { sql: "SELECT FROM set_config('countersign.rows', $1, true)", values: [storedJson(rows)] },
    { sql: `DO $$ ${withRedactedErrors(insert)} $$`, values: [] },
  ]);
}

/** Replaces every row with the SQLite ledger's, then reads them all back to compare. Resolves to each table's count. */
export async function fillFrom(source: Database, run: Run): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const table of LEDGER_TABLES) {
    const { name, where = "TRUE" } = table;
    await run(`DELETE FROM ${name} WHERE ${where}`);
    const [sent, found] = [new Tally(), new Tally()];
    let batch: object[] = [];
    let size = 0;
    for (const row of source.prepare<[], object>(selectAll(table)).iterate()) {
      const cells = Object.values(row);
      sent.add(cells);
      size += sizeOf(cells);
      if (batch.push(row) < BATCH_ROWS && size < MOST_PAGE_SIZE) continue;
      await insertRows(run, table, batch);
      [batch, size] = [[], 0];
    }
    await insertRows(run, table, batch);
    await run(`ANALYZE ${name}`);
    for await (const rows of rowsOf(run, table)) for (const row of rows) found.add(row);
    if (sent.rows !== found.rows || sent.sum !== found.sum) throw new Error(`its copy of the ${name} table differs`);
    counts[name] = sent.rows;
  }
  return counts;
}

/** Writes the ledger, as of one moment, to a SQLite file that is paused. */
export async function backUp(server: Server, path: string, now: number): Promise<void> {
  const scratch = await openLedgerFile("");
  try {
    const { run, release } = await openSnapshot(server);
    try {
      for (const table of LEDGER_TABLES) {
        const values = table.columns.replace(/\w+/g, "?");
        const insert = scratch.prepare(`INSERT INTO ${table.name} (${table.columns}) VALUES (${values})`);
        const insertAll = scratch.transaction((rows: unknown[][]) => {
          for (const row of rows) insert.run(row);
        });
        for await (const rows of rowsOf(run, table)) insertAll(rows);
      }
    } finally {
      release(true);
    }
    await copyTo(scratch, path, now);
  } finally {
    scratch.close();
  }
}
