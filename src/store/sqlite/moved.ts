import type { Database } from "./driver.js";

export interface Move {
  /** The copy stores the same id, which shows that it is the result of this move. */
  id: string;
  /** The copy's URL, with its password masked. */
  to: string;
}

/** A moved ledger keeps its rows. Its format is negated, which every process checks before each read and each commit. */
export function markMoved(database: Database, move: Move): void {
  database.prepare("INSERT OR REPLACE INTO settings (name, value) VALUES ('moved', ?)").run(JSON.stringify(move));
  database.pragma(`user_version = ${-formatOf(database)}`);
}

export function readMove(database: Database): Move | undefined {
  if (formatOf(database) >= 0) return undefined;
  const text = database.prepare<[], string>("SELECT value FROM settings WHERE name = 'moved'").pluck().get();
  return text === undefined ? undefined : JSON.parse(text);
}

function formatOf(database: Database): number {
  return Number(database.pragma("user_version", { simple: true }));
}
