import { closeSync, existsSync, mkdirSync, openSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { awaitsRestore } from "../../core/pause.js";
import { isFileStore } from "../../util/location.js";
import { toPauses } from "../rows.js";
import { mayBeMarked, needsUnmarking, refuseForeignLog, setMark, unmark } from "./backup-mark.js";
import { connect, type Database, loadDriver } from "./driver.js";
import { busy, whenUnlocked } from "./faults.js";
import { useDurableLog } from "./log.js";
import { migrate, readFormat } from "./migrations.js";
import { readPausesText } from "./queries.js";

/** Opens a ledger in the current format, creating or migrating it. One that cannot be read is left as it was. */
export async function openLedgerFile(name: string): Promise<Database> {
  await loadDriver();
  if (!isFileStore(name)) return connectCurrent(name, (database) => database.pragma("journal_mode = MEMORY"));
  // The working directory may change while it is open.
  const location = resolve(name);
  create(location);
  // SQLite keeps the log beside the file that a link leads to.
  const path = realpathSync(location);
  return whenUnlocked(() => {
    refuseForeignLog(path);
    // Closing a writable connection checkpoints a leftover write-ahead log, so check the format read-only first.
    if (existsSync(`${path}-wal`)) checkFormatReadOnly(location);
    if (needsUnmarking(path)) unmark(path);
    return connectCurrent(location, (database) => {
      useDurableLog(database);
      if (needsUnmarking(path)) throw busy("another process has just closed this backup");
    });
  });
}

/** A backup that was only looked at, or pruned, is marked as one again by the last connection to close. */
export function closeLedgerFile(database: Database): void {
  try {
    const isBackup = !database.memory && awaitsRestore(toPauses(readPausesText(database))) && mayBeMarked(database);
    database.close();
    if (isBackup) setMark(realpathSync(database.name), true);
  } catch {
    // Another connection has it open, or it cannot be used. Either way it stays as it is.
    database.close();
  }
}

function connectCurrent(location: string, prepare: (database: Database) => void): Database {
  const database = connect(location);
  try {
    readFormat(database);
    prepare(database);
    migrate(database);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

// A ledger holds arguments and results, so it starts out readable by its owner alone. An existing file is never
// opened here: closing any descriptor of it would drop the locks that this process holds on it.
function create(path: string): void {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true });
  closeSync(openSync(path, "a", 0o600));
}

function checkFormatReadOnly(path: string): void {
  const database = connect(path, { readonly: true });
  try {
    readFormat(database);
  } finally {
    database.close();
  }
}
