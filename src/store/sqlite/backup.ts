import { existsSync } from "node:fs";
import { PAUSE_NEEDS, pauseCopy } from "../../core/steps/pause.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { createAtomically } from "../../util/files/atomic.js";
import { BACKUP_MARK, mayBeMarked } from "./backup-mark.js";
import { connect, type Database } from "./driver.js";
import { truncateLog } from "./log.js";
import { Tables } from "./tables.js";

/** Copies a snapshot and closes it. The file appears whole and paused, or not at all, and none is overwritten. */
export async function copyTo(snapshot: Database, path: string, now: number): Promise<void> {
  try {
    // A log left over from another database would be applied to the copy when it is opened.
    if (existsSync(`${path}-wal`)) throw new Error(`${path}-wal exists`);
    await createAtomically(path, 0o600, async (file, partial) => {
      await snapshot.backup(partial);
      pause(partial, now);
      // A copy keeps its format, as a way back from an upgrade.
      if (mayBeMarked(snapshot)) await file.appendFile(BACKUP_MARK);
    });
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
      tables.begin();
      const snapshot = tables.load(PAUSE_NEEDS, now);
      tables.write(pauseCopy(snapshot, now).writes ?? {}, snapshot);
      tables.flush();
    })();
    // Closing would fold the log in too, but would not report a full disk.
    truncateLog(copy);
  } finally {
    copy.close();
  }
}
