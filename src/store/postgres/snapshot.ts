import { MINUTE } from "../../util/duration.js";
import { type ChainRow, type HistoryRow, MOST_PAGE_SIZE, toChainItem, toHistoryItem } from "../rows.js";
import type { Frozen } from "../store.js";
import { storeFault } from "./faults.js";
import { readPausesText } from "./queries.js";
import type { Connection, Run, Server } from "./server.js";

const BATCH_ROWS = 1000;

/** How long bulk work may leave its transaction idle. */
export const BULK_IDLE_MS = 5 * MINUTE;

let cursors = 0;

/** A connection that sees the ledger as it is now, until it is discarded. It holds up no writer. */
export async function openSnapshot(server: Server): Promise<Connection> {
  const connection = await server.connect("bulk");
  try {
    await connection.run(`
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
      SET LOCAL idle_in_transaction_session_timeout = ${BULK_IDLE_MS};
      SET LOCAL statement_timeout = 0;
      SET LOCAL search_path = ${server.schema}, pg_temp;
      SELECT 1 FROM settings`);
    return connection;
  } catch (error) {
    connection.release(true);
    throw error;
  }
}

/**
 * The rows of an ordered query, in batches of bounded size, inside a transaction in which they do not change.
 * A second cursor runs ahead, reading only the size of the columns that may be large.
 */
export async function* stream<Row extends unknown[]>(run: Run, sql: string, large: string[]): AsyncGenerator<Row[]> {
  const name = `stream_${++cursors}`;
  const size = ["0", ...large.map((column) => `coalesce(octet_length(${column}), 0)`)].join(" + ");
  await run(
    `DECLARE ${name} NO SCROLL CURSOR FOR ${sql}; DECLARE ${name}_sizes NO SCROLL CURSOR FOR SELECT ${size} FROM (${sql}) rows`,
  );
  for (;;) {
    const sizes = await run<[number]>(`FETCH ${BATCH_ROWS} FROM ${name}_sizes`);
    if (sizes.length === 0) break;
    let [rows, bytes] = [0, 0];
    for (const [index, [rowBytes]] of sizes.entries()) {
      [rows, bytes] = [rows + 1, bytes + rowBytes];
      if (bytes < MOST_PAGE_SIZE && index < sizes.length - 1) continue;
      yield await run<Row>(`FETCH ${rows} FROM ${name}`);
      [rows, bytes] = [0, 0];
    }
  }
  await run(`CLOSE ${name}; CLOSE ${name}_sizes`);
}

const CHAINS = `
  (SELECT id, 0::bigint AS seq, tenant, NULL AS action, NULL AS hash, state FROM sessions)
  UNION ALL (SELECT session, seq + 0, tenant, action, hash, body FROM events ORDER BY 1, 2)
  ORDER BY 1, 2`;
const HISTORIES = `
  (SELECT id, 0::bigint AS seq, tenant, session, tool COLLATE "default", state, content, status, principal FROM actions)
  UNION ALL (SELECT action, seq + 0, tenant, session, hash, body, content, NULL, NULL FROM events WHERE action IS NOT NULL ORDER BY 1, 2)
  ORDER BY 1, 2`;

export async function freeze(server: Server): Promise<Frozen> {
  const { run, release } = await openSnapshot(server);
  const fail = (error: unknown): never => {
    throw storeFault(server.address.name, error);
  };
  async function* items<Row extends unknown[], Item>(
    rows: AsyncIterable<Row[]>,
    toItem: (row: Row) => Item,
  ): AsyncGenerator<Item[]> {
    try {
      for await (const batch of rows) yield batch.map(toItem);
    } catch (error) {
      fail(error);
    }
  }
  return {
    chains: () => items(stream<ChainRow>(run, CHAINS, ["state"]), toChainItem),
    histories: () => items(stream<HistoryRow>(run, HISTORIES, ["state", "content"]), toHistoryItem),
    pauses: () => readPausesText(run, server.schema).catch(fail),
    close: async () => release(true),
  };
}
