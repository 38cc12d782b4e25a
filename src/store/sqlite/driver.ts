import type Sqlite from "better-sqlite3";
import { CountersignError, messageOf } from "../../util/errors.js";
import { isBundled } from "../../util/package.js";

export type Database = Sqlite.Database;
export type Statement<Row = unknown> = Sqlite.Statement<unknown[], Row>;

let driver: typeof Sqlite;

/** Call `loadDriver` first. The connection never waits for a lock: SQLite's own wait would block the event loop. */
export function connect(location: string | Buffer, options: Sqlite.Options = {}): Database {
  return new driver(location, { ...options, timeout: 0 });
}

/** Version 13 comes ready built, and needs Node-API 10, which Node has from 22.14. Version 12 is built as it installs. */
const RUNS_VERSION_13 = Number(process.versions.napi) >= 10;

const VERSION_12 = "better-sqlite3-node20@npm:better-sqlite3@12";

const MEND = RUNS_VERSION_13
  ? "Install again under this version of Node, with optional dependencies."
  : `Use Node 22.14 or later, or add the older driver: \`npm install ${VERSION_12}\`, or \`pnpm add ` +
    `--allow-build=better-sqlite3 ${VERSION_12} && pnpm dedupe\`. It needs its install script, and may need a C++ ` +
    "compiler. If it is there already, run `npm rebuild` or `pnpm rebuild`.";

const [NAME, PACKAGE] = RUNS_VERSION_13
  ? ["better-sqlite3", "better-sqlite3@13"]
  : ["better-sqlite3-node20", VERSION_12];

const MEND_BUNDLE =
  `This code is bundled, and native code cannot be. Mark ${NAME} as external, and run \`npm install ${PACKAGE}\` ` +
  "where the bundle runs. Or use PostgreSQL.";

/**
 * The driver is native code, so a program that opens no SQLite ledger never loads it.
 *
 * The alias accepts either version. npm takes 12 on Node 20, since 13 does not support it. Everywhere else it is 13
 * unless the application asks for 12, so that nobody runs an install script for a driver that they will not use.
 */
export async function loadDriver(): Promise<void> {
  if (driver !== undefined) return;
  const faults: string[] = [];
  for (const byAlias of RUNS_VERSION_13 ? [false, true] : [true]) {
    try {
      // An application's bundler lets a package be missing only if its import stands inside the `try`. Next.js knows to
      // leave the driver out of a bundle by its real name alone.
      const { default: candidate }: { default: typeof Sqlite } = byAlias
        ? // @ts-expect-error: the types are published under the package's real name only.
          await import(/* webpackIgnore: true */ "better-sqlite3-node20")
        : await import("better-sqlite3");
      // The native part loads with the first connection, and would crash the process. Only 13 has `explain`.
      if (!RUNS_VERSION_13 && "explain" in candidate.prototype) throw new Error("better-sqlite3 13 needs Node 22.14");
      new candidate(":memory:").close();
      driver = candidate;
      return;
    } catch (error) {
      faults.push(...messageOf(error).split("\n", 1));
    }
  }
  throw new CountersignError(
    "store_unavailable",
    `No SQLite driver loads under Node ${process.versions.node} (${faults.join("; ")}). ${isBundled() ? MEND_BUNDLE : MEND}`,
  );
}
