// SQLite applies whatever `-wal` file it finds beside a database, and nothing in either says that they belong together.
// So a backup ends in a few bytes after its last page, which SQLite ignores. They are taken off while the backup is
// open, so a log beside a marked file is never its own. The mark shows in the file's size, because reading the file
// is not safe: closing any descriptor of it drops the locks of every connection in this process.
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  statSync,
  writeSync,
} from "node:fs";
import { CountersignError } from "../../util/errors.js";
import { connect, type Database } from "./driver.js";
import { truncateLog } from "./log.js";
import { readFormat } from "./migrations.js";

export const BACKUP_MARK = "\nA backup of a Countersign ledger.\n";

const SMALLEST_PAGE = 512;

export function isMarkedSize(size: number): boolean {
  return size % SMALLEST_PAGE === BACKUP_MARK.length;
}

export function isMarked(path: string): boolean {
  return isMarkedSize(sizeOf(path));
}

/** Versions that write format 1 do not take the mark off, so their own log would be refused. */
export function mayBeMarked(database: Database): boolean {
  return readFormat(database) > 1;
}

/** Whether a backup was put where another ledger left its log. It opens neither. `path` holds no link. */
export function hasForeignLog(path: string): boolean {
  const hasLog = (): boolean => sizeOf(`${path}-wal`) > 0;
  // Asked on both sides, since another process may be opening or closing this very backup.
  return hasLog() && isMarked(path) && hasLog();
}

export function refuseForeignLog(path: string): void {
  if (!hasForeignLog(path)) return;
  throw new CountersignError(
    "store_unavailable",
    `The ledger ${path} is a backup, and ${path}-wal is the log of the ledger that it replaced, which would damage ` +
      `it. Both were left untouched. Stop every process that used the old ledger, then move ${path}-wal and ` +
      `${path}-shm to another folder.`,
  );
}

/** A backup that this process cannot write to gets no log from it, and so keeps its mark. */
export function needsUnmarking(path: string): boolean {
  if (!isMarked(path)) return false;
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Throws a busy error while a connection from before the restore has the file open. */
export function unmark(path: string): void {
  if (isLogNewer(path)) unmarkBesideReaders(path);
  else setMark(path, false);
}

/** Throws a busy error while any connection has the file open. */
export function setMark(path: string, marked: boolean): void {
  const database = connect(path, { fileMustExist: true });
  let descriptor: number | undefined;
  try {
    // From its first read, this connection is the only one in any process.
    database.pragma("locking_mode = EXCLUSIVE");
    readFormat(database);
    truncateLog(database);
    descriptor = openSync(path, "r+");
    const { size } = fstatSync(descriptor);
    if (isMarkedSize(size) === marked) return;
    if (marked) writeSync(descriptor, BACKUP_MARK, size);
    else ftruncateSync(descriptor, size - BACKUP_MARK.length);
    fsyncSync(descriptor);
  } finally {
    database.close();
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * The first connection makes the log. If that was after the file last changed, every connection has opened this
 * backup. Otherwise one may still take it for the ledger that it was copied over, and only the mark can tell it.
 */
function isLogNewer(path: string): boolean {
  const log = statSync(`${path}-wal`, { bigint: true, throwIfNoEntry: false });
  return log !== undefined && log.mtimeNs > statSync(path, { bigint: true }).ctimeNs;
}

function unmarkBesideReaders(path: string): void {
  const database = connect(path, { fileMustExist: true });
  try {
    readFormat(database);
    // Nobody commits to a marked file, so under the write lock nothing else changes its size.
    database.exec("BEGIN IMMEDIATE");
    const size = sizeOf(path);
    if (!isMarkedSize(size)) return;
    // It is never closed, since another connection of this process may hold locks on the file by then.
    const descriptor = openSync(path, "r+");
    ftruncateSync(descriptor, size - BACKUP_MARK.length);
    fsyncSync(descriptor);
  } finally {
    database.close();
  }
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
