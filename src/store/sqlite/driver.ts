import type Sqlite from "better-sqlite3";
import { CountersignError, messageOf } from "../../util/errors.js";
import { lazy } from "../../util/lazy.js";

export type Database = Sqlite.Database;
export type Statement<Row = unknown> = Sqlite.Statement<unknown[], Row>;

// Version 13 crashes Node 20 as it loads, so the choice cannot be left to a failed import.
const PACKAGES =
  Number.parseInt(process.versions.node, 10) >= 22
    ? ["better-sqlite3", "better-sqlite3-node20"]
    : ["better-sqlite3-node20"];

let driver: typeof Sqlite | undefined;

/** The connection never waits for a lock: SQLite's own wait would block the event loop. */
export function connect(location: string | Buffer, options: Sqlite.Options = {}): Database {
  driver ??= loadDriver();
  return new driver(location, { ...options, timeout: 0 });
}

function loadDriver(): typeof Sqlite {
  const faults: string[] = [];
  for (const name of PACKAGES) {
    try {
      const candidate = lazy<typeof Sqlite>(name)();
      // The native part loads with the first connection.
      new candidate(":memory:").close();
      return candidate;
    } catch (error) {
      faults.push(`${name}: ${messageOf(error).split("\n")[0]}`);
    }
  }
  throw new CountersignError(
    "store_unavailable",
    `No SQLite driver loads under Node ${process.versions.node} (${faults.join("; ")}). Install again under this ` +
      "version of Node, with optional dependencies and install scripts on. On Node 20 the driver may need a C++ compiler.",
  );
}
