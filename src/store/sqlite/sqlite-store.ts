import { gateClosed } from "../../util/errors.js";
import type { Store } from "../store.js";
import { copyTo } from "./backup.js";
import type { Database } from "./driver.js";
import { storeFault, whenUnlocked } from "./faults.js";
import { closeLedgerFile, openLedgerFile } from "./file.js";
import { freeze, openSnapshot } from "./frozen.js";
import { GroupCommit } from "./group-commit.js";
import { truncateLog } from "./log.js";
import { MIGRATIONS, readFormat } from "./migrations.js";
import { OpenFiles } from "./open-files.js";
import { sqliteReads } from "./queries.js";
import type { Guard } from "./scan.js";

export async function openSqlite(location: string, now: () => number): Promise<Store> {
  let database: Database | undefined;
  try {
    const opened = await openLedgerFile(location);
    database = opened;
    return await whenUnlocked(() => sqliteStore(opened, now));
  } catch (error) {
    database?.close();
    throw storeFault(location, error, "store_unavailable");
  }
}

function sqliteStore(database: Database, now: () => number): Store {
  const files = database.memory ? undefined : new OpenFiles(database);
  const commits = new GroupCommit(database, now, () => files?.check());
  let isClosed = false;
  const whyClosed = (): Error => (!isClosed && files?.loss) || gateClosed();
  const format = database.prepare("PRAGMA user_version").pluck();
  const read: Guard = (query) =>
    whenUnlocked(() => {
      if (database.open) files?.check();
      // The ledger may have been moved or migrated since it was opened, and its rows would then mislead.
      if (format.get() !== MIGRATIONS.length) readFormat(database);
      return query();
    }).catch((error: unknown) => {
      throw database.open ? storeFault(database.name, error) : whyClosed();
    });

  return {
    now,
    transact: (needs, step) => (database.open ? commits.add(needs, step) : Promise.reject(whyClosed())),
    ...sqliteReads(database, read, now),
    freeze: () => read(() => freeze(database)),
    backup: async (path) => copyTo(await read(() => openSnapshot(database)), path, now()),
    scrub: () =>
      read(() => truncateLog(database)).then(
        () => true,
        () => false,
      ),
    async close() {
      isClosed = true;
      if (!database.open) return;
      commits.flush();
      try {
        files?.check();
      } catch {
        // A check that finds the files lost closes the connection itself, and harms nothing that is there now.
      }
      if (database.open) closeLedgerFile(database);
    },
  };
}
