// The gate on a throwaway PostgreSQL server, beside two bare commits, the last release and DBOS on the same server.
import pg from "pg";
import { freshLedger, POSTGRES_BIN, startPostgres } from "../test/support/postgres.js";
import { type Contender, compare } from "./measure.js";
import { installPeers } from "./peers/install.js";
import { contenderOf, openRefunds, releasedRefunds } from "./refunds.js";

/** For the floor and for DBOS: one for each action under way. */
const CONNECTIONS = 32;

export async function floor(connectionString: string): Promise<Contender> {
  const pool = new pg.Pool({ connectionString, max: CONNECTIONS });
  await pool.query("CREATE TABLE IF NOT EXISTS floor (id bigint PRIMARY KEY, status text NOT NULL)");
  return {
    async act(id) {
      await pool.query("INSERT INTO floor VALUES ($1, 'running')", [id]);
      await pool.query("UPDATE floor SET status = 'executed' WHERE id = $1", [id]);
    },
    close: () => pool.end(),
  };
}

export async function run(): Promise<void> {
  if (!POSTGRES_BIN) return console.log("Skipped: PostgreSQL's server is not installed.");
  installPeers();
  const { dbos } = await import("./peers/dbos.js");
  const server = await startPostgres();
  try {
    for (const concurrency of [1, CONNECTIONS]) {
      await compare("PostgreSQL", concurrency, contenderOf(await openRefunds(freshLedger(server.url))), [
        { name: "two bare commits", ...(await floor(server.url)) },
        await releasedRefunds(freshLedger(server.url)),
        { name: "DBOS", ...(await dbos(server.url, CONNECTIONS)) },
      ]);
    }
  } finally {
    server.remove();
  }
}
