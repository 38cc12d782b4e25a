// The two stores behind one interface, for the suites that measure both. Their files last until the process ends.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { connect, loadDriver } from "../dist/store/sqlite/driver.js";
import { POSTGRES_BIN, startPostgres } from "../test/support/postgres.js";

export interface BenchStore {
  title: string;
  /** Where the ledger of this name is, or will be. */
  location(ledger: string): string;
  /** Runs statements on a ledger that no gate has open. */
  execute(ledger: string, sql: string): Promise<unknown>;
  /** Its size on disk, with indexes and without the write-ahead log. */
  bytes(ledger: string): Promise<number>;
  /** Runs `write` as quickly as the store allows. Afterwards all is on disk, and commits wait for it again. */
  inBulk<T>(ledger: string, write: () => Promise<T>): Promise<T>;
}

async function sqlite(): Promise<BenchStore> {
  await loadDriver();
  const folder = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const location = (ledger: string): string => join(folder, `${ledger}.db`);
  return {
    title: "SQLite",
    location,
    execute: async (ledger, sql) => connect(location(ledger)).exec(`PRAGMA journal_mode = OFF; ${sql}`).close(),
    bytes: async (ledger) => statSync(location(ledger)).size,
    inBulk: (_ledger, write) => write(),
  };
}

async function postgres(): Promise<BenchStore> {
  const server = await startPostgres();
  const tablesOf = (ledger: string): string =>
    `pg_class WHERE relnamespace = '${ledger}'::regnamespace AND relkind = 'r'`;
  return {
    title: "PostgreSQL",
    location: (ledger) => `${server.url}?schema=${ledger}`,
    execute: (ledger, sql) => server.query(`SET search_path = ${ledger}; ${sql}`),
    bytes: async (ledger) =>
      Number(await server.query(`SELECT sum(pg_total_relation_size(oid)) FROM ${tablesOf(ledger)}`)),
    async inBulk(ledger, write) {
      await server.configure({ fsync: "off", full_page_writes: "off" });
      const result = await write();
      // Autovacuum would do this within minutes, and take a core from whatever was being timed.
      const tables = await server.query(`SELECT string_agg(oid::regclass::text, ',') FROM ${tablesOf(ledger)}`);
      await server.query(`VACUUM ANALYZE ${tables}`);
      await server.configure({ fsync: "on", full_page_writes: "on" });
      await server.query("CHECKPOINT");
      await promisify(execFile)("sync");
      if ((await server.query("SHOW fsync")) !== "on") throw new Error("Commits do not wait for the disk.");
      return result;
    },
  };
}

if (!POSTGRES_BIN) console.log("Skipped PostgreSQL: its server is not installed.");

export const STORES = await Promise.all([sqlite(), ...(POSTGRES_BIN ? [postgres()] : [])]);
