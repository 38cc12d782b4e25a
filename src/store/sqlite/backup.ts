import { existsSync } from "node:fs";
import { link, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { PAUSE_NEEDS, pauseCopy } from "../../core/steps/pause.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { BACKUP_MARK } from "./backup-mark.js";
import { connect, type Database } from "./driver.js";
import { truncateLog } from "./log.js";
import { Tables } from "./tables.js";

/** Copies a snapshot and closes it. The file appears whole and paused, or not at all, and none is overwritten. */
export async function copyTo(snapshot: Database, path: string, now: number): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  try {
    // A log left over from another database would be applied to the copy when it is opened.
    const inTheWay = [path, `${path}-wal`].find((file) => existsSync(file));
    if (inTheWay) throw new Error(`${inTheWay} exists`);
    await mkdir(dirname(path), { recursive: true });
    const file = await open(partial, "ax", 0o600);
    try {
      await snapshot.backup(partial);
      pause(partial, now);
      await file.appendFile(BACKUP_MARK);
      await file.sync();
      await file.close();
      await publish(partial, path);
    } finally {
      await file.close();
      for (const suffix of ["", "-wal", "-shm"]) await rm(partial + suffix, { force: true });
    }
  } catch (error) {
    throw new CountersignError("invalid_file", `Cannot write the backup ${path}: ${messageOf(error)}.`, {
      cause: error,
    });
  } finally {
    snapshot.close();
  }
}

function pause(path: string, now: number): void {
  const copy = connect(path);
  try {
    // The caller syncs the whole file, off the event loop.
    copy.pragma("synchronous = OFF");
    copy.pragma("journal_mode = WAL");
    const tables = new Tables(copy);
    copy.transaction(() => {
      tables.refresh();
      const snapshot = tables.load(PAUSE_NEEDS, now);
      tables.write(pauseCopy(snapshot, now).writes ?? {}, snapshot);
    })();
    // Closing would fold the log in too, but would not report a full disk.
    truncateLog(copy);
  } finally {
    copy.close();
  }
}

// Unlike a rename, a link fails where a file has appeared in the meantime. Some file systems have no links.
async function publish(partial: string, path: string): Promise<void> {
  await link(partial, path).catch(() => {
    if (existsSync(path)) throw new Error(`${path} exists`);
    return rename(partial, path);
  });
  // The new name must outlive a power cut too. Windows cannot open a folder.
  const folder = await open(dirname(path), "r").catch(() => undefined);
  await folder?.sync().catch(() => {});
  await folder?.close();
}
