import { setImmediate as nextTurn } from "node:timers/promises";
import { sizeOf, toChainItem, toHistoryItem } from "../rows.js";
import type { Frozen } from "../store.js";
import { connect, type Database } from "./driver.js";
import { storeFault } from "./faults.js";
import { readPausesText } from "./queries.js";

const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 4 * 1024 * 1024;

// Both sides of each union are read in index order and merged, so nothing is sorted in memory.
// A head has its tenant in place of a `seq`, since a constant there would make SQLite sort the heads.
export const CHAINS = `
  SELECT id, tenant, tenant, NULL, NULL, state FROM sessions
  UNION ALL SELECT session, seq, tenant, action, hash, body FROM events
  ORDER BY 1, 2`;
export const HISTORIES = `
  SELECT id, 0, tenant, session, tool, state, content, status, principal FROM actions
  UNION ALL SELECT action, seq, tenant, session, hash, body, content, NULL, NULL FROM events WHERE action IS NOT NULL
  ORDER BY 1, 2`;

/** A connection of its own that sees the ledger as it is now, for as long as it stays open. */
export function openSnapshot(source: Database): Database {
  if (source.memory) return connect(source.serialize());
  const snapshot = connect(source.name, { readonly: true });
  try {
    snapshot.exec("BEGIN");
    snapshot.prepare("SELECT 1 FROM settings").get();
    return snapshot;
  } catch (error) {
    snapshot.close();
    throw error;
  }
}

export function freeze(source: Database): Frozen {
  const snapshot = openSnapshot(source);
  async function* stream<Row extends unknown[], Item>(sql: string, toItem: (row: Row) => Item): AsyncGenerator<Item[]> {
    let batch: Item[] = [];
    let characters = 0;
    try {
      for (const row of snapshot.prepare<[], Row>(sql).raw().iterate()) {
        characters += sizeOf(row);
        if (batch.push(toItem(row)) < BATCH_ROWS && characters < BATCH_CHARACTERS) continue;
        yield batch;
        batch = [];
        characters = 0;
        await nextTurn();
      }
    } catch (error) {
      throw storeFault(source.name, error);
    }
    yield batch;
  }
  return {
    chains: () => stream(CHAINS, toChainItem),
    histories: () => stream(HISTORIES, toHistoryItem),
    pauses: async () => readPausesText(snapshot),
    close: async () => void snapshot.close(),
  };
}
