import { gateClosed } from "../../util/errors.js";
import type { Store } from "../store.js";
import { copyTo } from "./backup.js";
import type { Database } from "./driver.js";
import { storeFault, whenUnlocked } from "./faults.js";
import { closeLedgerFile, openLedgerFile } from "./file.js";
import { freeze, openSnapshot } from "./frozen.js";
import { GroupCommit } from "./group-commit.js";
import { HeldFiles } from "./held-files.js";
import { truncateLog } from "./log.js";
import { MIGRATIONS, readFormat } from "./migrations.js";
import { Queries } from "./queries.js";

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
  const files = database.memory ? undefined : new HeldFiles(database);
  const commits = new GroupCommit(database, now, () => files?.check());
  let isClosed = false;
  const whyClosed = (): Error => (!isClosed && files?.loss) || gateClosed();
  const queries = new Queries(database);
  const format = database.prepare("PRAGMA user_version").pluck();
  const read = <T>(query: () => T): Promise<T> =>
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
    action: (id) => read(() => queries.action(id)),
    actions: (query) => read(() => queries.actions(query)),
    actionHeads: (status, page) => read(() => queries.actionHeads(status, page)),
    events: (query) => read(() => queries.events(query)),
    eventHeads: (page) => read(() => queries.eventHeads(page)),
    countActions: (selection) => read(() => queries.countActions(selection)),
    lastEventSeq: () => read(() => queries.lastEventSeq()),
    entries: (query) => read(() => queries.entries(query)),
    counterIds: (prefix, limit) => read(() => queries.counterIds(prefix, limit)),
    overdue: (limit) => read(() => queries.overdue(now(), limit)),
    document: (digest) => read(() => queries.document(digest)),
    pauses: () => read(() => queries.pauses()),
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
