import type { Database } from "./driver.js";
import { busy } from "./faults.js";

export function useDurableLog(database: Database): void {
  if (database.pragma("journal_mode = WAL", { simple: true }) !== "wal") {
    throw new Error("its file system does not support SQLite's write-ahead log");
  }
  database.pragma("synchronous = FULL");
  // On macOS, a plain fsync stops at the drive's cache.
  database.pragma("fullfsync = ON");
  // Earlier versions of a row must not linger in free space, or pruning would not erase them.
  database.pragma("secure_delete = ON");
  // Most commits change the same few pages, and a checkpoint copies each once. This lets the log grow to 16 MiB.
  database.pragma("wal_autocheckpoint = 4000");
  // A long reader makes the log grow further. This cuts it back when it is next reused, to just above its usual size.
  database.pragma(`journal_size_limit = ${16 * 1024 * 1024}`);
}

/** Checkpoints the write-ahead log and empties it. Throws a busy error while a reader still needs it. */
export function truncateLog(database: Database): void {
  if (database.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) === 1) throw busy("the log is in use");
}

/** Copies what it can of the write-ahead log into the file. Never throws, since the commits are safe in the log. */
export function tryCheckpoint(database: Database): void {
  try {
    database.pragma("wal_checkpoint(PASSIVE)");
  } catch {
    // SQLite's automatic checkpoints ignore their errors too, and the next one tries again.
  }
}
