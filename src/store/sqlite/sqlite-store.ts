import type { Needs } from "../../core/step.js";
import { gateClosed } from "../../util/errors.js";
import type { Store } from "../store.js";
import { copyTo } from "./backup.js";
import type { Database, Statement } from "./driver.js";
import { storeFault, whenUnlocked } from "./faults.js";
import { closeLedgerFile, openLedgerFile } from "./file.js";
import { freeze, openSnapshot } from "./frozen.js";
import { GroupCommit } from "./group-commit.js";
import { truncateLog } from "./log.js";
import { MIGRATIONS, readFormat } from "./migrations.js";
import { OpenFiles } from "./open-files.js";
import { sqliteReads } from "./queries.js";
import { type OpenedFile, openFileToRead, prepareClose } from "./read-only-file.js";
import type { Guard } from "./scan.js";
import { Tables } from "./tables.js";

export function openSqlite(location: string, now: () => number): Promise<Store> {
  const open = async (): Promise<OpenedFile> => ({ database: await openLedgerFile(location) });
  return openWith(location, open, ({ database }) => writableStore(database, now));
}

/** Leaves the file as it is. Its steps take no lock, and their writes are ignored. */
export function openSqliteToRead(location: string, now: () => number): Promise<Store> {
  return openWith(location, openFileToRead, (file) => readOnlyStore(file, now));
}

/** If no store can be built on the file, it is closed again. */
async function openWith(
  location: string,
  open: (location: string) => Promise<OpenedFile>,
  build: (file: OpenedFile) => Store,
): Promise<Store> {
  let file: OpenedFile | undefined;
  try {
    const opened = await open(location);
    file = opened;
    return await whenUnlocked(() => build(opened));
  } catch (error) {
    file?.database.close();
    file?.removeCopy?.();
    throw storeFault(location, error, "store_unavailable");
  }
}

function writableStore(database: Database, now: () => number): Store {
  const files = database.memory ? undefined : new OpenFiles(database);
  const commits = new GroupCommit(database, now, () => files?.check());
  const connection = new Connection(database, files);
  return {
    ...connection.reads(now),
    transact: (needs, step) => (database.open ? commits.add(needs, step) : Promise.reject(connection.whyClosed())),
    scrub: () =>
      connection
        .read(() => truncateLog(database))
        .then(
          () => true,
          () => false,
        ),
    async close() {
      if (database.open) commits.flush();
      connection.close(closeLedgerFile);
    },
  };
}

function readOnlyStore({ database, removeCopy }: OpenedFile, now: () => number): Store {
  // A copy that another program made may have no log.
  const isShared = !removeCopy && database.pragma("journal_mode", { simple: true }) === "wal";
  const connection = new Connection(database, isShared ? new OpenFiles(database) : undefined);
  const closeFile = prepareClose(database);
  const tables = new Tables(database);
  const load = database.transaction((needs: Needs, time: number) => {
    tables.begin();
    return tables.load(needs, time);
  });
  return {
    ...connection.reads(now),
    async transact(needs, step) {
      const time = now();
      return step(await connection.read(() => load(needs, time)), time).value;
    },
    scrub: async () => false,
    async close() {
      connection.close(closeFile);
      removeCopy?.();
    },
  };
}

/** Checks before each read, and before it closes, that the ledger is still the one that was opened. */
class Connection {
  readonly #database: Database;
  readonly #files: OpenFiles | undefined;
  readonly #format: Statement;
  #isClosed = false;
  #checkedVersion: number | undefined;

  constructor(database: Database, files: OpenFiles | undefined) {
    this.#database = database;
    this.#files = files;
    this.#format = database.prepare("PRAGMA user_version").pluck();
  }

  readonly read: Guard = (query) =>
    whenUnlocked(() => {
      const version = this.#database.open ? this.#files?.check() : undefined;
      // The ledger may have been moved or migrated since it was opened, and its rows would then mislead.
      const isUnchanged = version !== undefined && version === this.#checkedVersion;
      if (!isUnchanged && this.#format.get() !== MIGRATIONS.length) readFormat(this.#database);
      this.#checkedVersion = version;
      return query();
    }).catch((error: unknown) => {
      throw this.#database.open ? storeFault(this.#database.name, error) : this.whyClosed();
    });

  reads(now: () => number): Omit<Store, "transact" | "scrub" | "close"> {
    const database = this.#database;
    return {
      now,
      ...sqliteReads(database, this.read, now),
      freeze: () => this.read(() => freeze(database)),
      backup: async (path) => copyTo(await this.read(() => openSnapshot(database)), path, now()),
    };
  }

  whyClosed(): Error {
    return (!this.#isClosed && this.#files?.loss) || gateClosed();
  }

  close(closeFile: (database: Database) => void): void {
    this.#isClosed = true;
    if (!this.#database.open) return;
    try {
      this.#files?.check();
    } catch {
      // A check that finds the files lost closes the connection itself, and harms nothing that is there now.
    }
    if (this.#database.open) closeFile(this.#database);
  }
}
