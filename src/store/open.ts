import { statSync } from "node:fs";
import { CountersignError } from "../util/errors.js";
import { isFileStore, isUrl, variableIn } from "../util/location.js";
import { withoutWrites } from "./read-only.js";
import { openSqlite, openSqliteToRead } from "./sqlite/sqlite-store.js";
import type { Store } from "./store.js";
import { isPostgresUrl, type PostgresPool } from "./url.js";

// Taken for a path, a mistyped URL would become an empty ledger in a folder that is named after the password.
const POSTGRES_MISTYPED = /postgres(ql)?(:|\/.*:.*@)|\bpassword=/i;

/**
 * `location` is a PostgreSQL URL or pool, a SQLite file, `:memory:`, or empty for a scratch file that is deleted on close.
 * Without `now`, the clock is the database server's, or this machine's for SQLite. Without `warn`, warnings are the process's.
 * With `readOnly`, the ledger must exist. It is not migrated, and no step writes to it.
 */
export async function openStore(
  location: string | PostgresPool,
  now?: () => number,
  warn?: (message: string) => void,
  { readOnly = false } = {},
): Promise<Store> {
  if (typeof location === "string") refuseMistypedUrl(location);
  let store: Store;
  if (typeof location !== "string" || isPostgresUrl(location)) {
    const { openPostgres } = await import("./postgres/postgres-store.js");
    store = await openPostgres(location, now, undefined, warn, { readOnly });
  } else {
    const open = readOnly && isFileStore(location) ? openSqliteToRead : openSqlite;
    store = await open(location, now ?? (() => Date.now()));
  }
  return readOnly ? withoutWrites(store) : store;
}

/** Whether opening it would create a new ledger. False if that cannot be told, so that opening it reports the cause. */
export async function isAbsent(location: string): Promise<boolean> {
  refuseMistypedUrl(location);
  if (isPostgresUrl(location))
    return !(await (await import("./postgres/postgres-store.js")).postgresLedgerExists(location));
  if (!isFileStore(location)) return false;
  try {
    // An empty file may be a copy that failed. Opening it would make an empty ledger, which would pass `verify`.
    const stats = statSync(location);
    return stats.isFile() && stats.size === 0;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT";
  }
}

/** Throws for a location that would otherwise be taken for a file's name, and so give each machine its own ledger. */
function refuseMistypedUrl(location: string): void {
  const name = variableIn(location);
  if (name !== undefined) {
    const message = `The store needs the environment variable ${name}. Set it, and write it as \${NAME}.`;
    throw new CountersignError("store_unavailable", message);
  }
  if (isPostgresUrl(location)) return;
  // The rest of a URL may hold a password, so only its scheme is quoted.
  if (isUrl(location)) throw unsupported(`A ${location.slice(0, location.indexOf(":"))}:// store is not supported.`);
  if (POSTGRES_MISTYPED.test(location)) {
    throw unsupported("The store looks like a PostgreSQL address, but does not start with postgres://.");
  }
}

function unsupported(problem: string): CountersignError {
  return new CountersignError("store_unavailable", `${problem} Give a SQLite file's path or a postgres:// URL.`);
}
