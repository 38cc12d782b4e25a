// SQLite needs a `-wal` and a `-shm` file even to read, so the way to leave a ledger as it is depends on what is beside
// it. Its `immutable` mode is no help: it gives wrong answers if anyone writes meanwhile.
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { chmod, copyFile, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { markTemporary } from "../../util/files/atomic.js";
import { isMarked, refuseForeignLog } from "./backup-mark.js";
import { connect, type Database, loadDriver } from "./driver.js";
import { whenUnlocked } from "./faults.js";
import { closeLedgerFile } from "./file.js";
import { readFormat } from "./migrations.js";

export interface OpenedFile {
  database: Database;
  /** Present if the connection is to a private copy. Call it once that is closed. */
  removeCopy?: () => void;
}

/** Opens a ledger of any known format. It is not migrated or checkpointed, and a backup keeps its mark. */
export async function openFileToRead(name: string): Promise<OpenedFile> {
  await loadDriver();
  const location = resolve(name);
  const path = realpathSync(location);
  refuseForeignLog(path);
  const log = statSync(`${path}-wal`, { throwIfNoEntry: false });
  // Only a writable connection deletes the two files as it closes. With an empty log, it has nothing to checkpoint.
  if (!log?.size && mayWrite(path) && mayWrite(dirname(path)))
    return { database: await connectToRead(location, false) };
  if (log && existsSync(`${path}-shm`)) return { database: await connectToRead(location, true) };
  return openCopy(path);
}

/**
 * Gives the function that closes this connection. A writer that leaves before it can neither checkpoint nor mark a
 * backup again. So if one has been here, this connection closes as that writer would have.
 */
export function prepareClose(database: Database): () => void {
  const traces = (): string => [database.pragma("data_version", { simple: true }), isMarked(database.name)].join();
  const before = traces();
  return () => {
    try {
      if (traces() !== before) closeLedgerFile(database);
    } catch {
      // It cannot be read any more, and stays as it is.
    }
    database.close();
  };
}

function connectToRead(location: string, readonly: boolean): Promise<Database> {
  return whenUnlocked(() => {
    const database = connect(location, { readonly, fileMustExist: true });
    try {
      database.pragma("query_only = ON");
      // If a writer comes and goes meanwhile, this connection is the last to close, and checkpoints its commits.
      database.pragma("fullfsync = ON");
      readFormat(database);
      return database;
    } catch (error) {
      database.close();
      throw error;
    }
  });
}

/** For a ledger that no process has open, and beside which SQLite could not make its files, or would leave them. */
async function openCopy(path: string): Promise<OpenedFile> {
  const folder = await mkdtemp(join(tmpdir(), "countersign-"));
  const removeCopy = markTemporary(folder);
  try {
    const copy = join(folder, "ledger.db");
    const before = versionOf(path);
    for (const suffix of ["", "-wal"].filter((each) => existsSync(path + each))) {
      await copyFile(path + suffix, copy + suffix, constants.COPYFILE_FICLONE);
      await chmod(copy + suffix, 0o600);
    }
    if (versionOf(path) !== before) throw new Error("it changed while it was being read. Run the command again");
    return { database: await connectToRead(copy, false), removeCopy };
  } catch (error) {
    removeCopy();
    throw error;
  }
}

/** Changes whenever the file or its log does. */
function versionOf(path: string): string {
  const found = [path, `${path}-wal`].map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }));
  return found.map((stats) => [stats?.ino, stats?.size, stats?.ctimeNs]).join();
}

function mayWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
