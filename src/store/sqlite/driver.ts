import type Sqlite from "better-sqlite3";
import { CountersignError, messageOf } from "../../util/errors.js";

export type Database = Sqlite.Database;
export type Statement<Row = unknown> = Sqlite.Statement<unknown[], Row>;

let driver: typeof Sqlite;

/** Call `loadDriver` first. The connection never waits for a lock: SQLite's own wait would block the event loop. */
export function connect(location: string | Buffer, options: Sqlite.Options = {}): Database {
  return new driver(location, { ...options, timeout: 0 });
}

/** The driver is native code, so a program that opens no SQLite ledger never loads it. */
export async function loadDriver(): Promise<void> {
  if (driver !== undefined) return;
  const version13 = () => import("better-sqlite3");
  // @ts-expect-error: the types are published under the package's real name only.
  const version12: typeof version13 = () => import("better-sqlite3-node20");
  const faults: string[] = [];
  // Without Node-API 10, version 13 crashes the process as it loads.
  for (const load of Number(process.versions.napi) >= 10 ? [version13, version12] : [version12]) {
    try {
      const { default: candidate } = await load();
      // The native part loads with the first connection.
      new candidate(":memory:").close();
      driver = candidate;
      return;
    } catch (error) {
      faults.push(...messageOf(error).split("\n", 1));
    }
  }
  throw new CountersignError(
    "store_unavailable",
    `No SQLite driver loads under Node ${process.versions.node} (${faults.join("; ")}). Install again under this ` +
      "version of Node, with optional dependencies and install scripts on. On Node 20 the driver may need a C++ compiler.",
  );
}
