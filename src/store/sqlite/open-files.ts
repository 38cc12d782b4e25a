import { type BigIntStats, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { SECOND } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { hasForeignLog, isMarkedSize } from "./backup-mark.js";
import { connect, type Database, type Statement } from "./driver.js";
import { truncateLog } from "./log.js";

type Found = BigIntStats | undefined;

/** Two changes that are further apart than this get different times, on any file system. */
const COARSEST_FILE_TIME_MS = 2 * SECOND;

/**
 * The three files that a connection has open. SQLite goes on writing to them after they are deleted or replaced, where
 * no other process will look. An open file keeps its inode number, so a new file at its path has another.
 */
export class OpenFiles {
  /** Set permanently once a check has failed. The connection is closed by then. */
  loss: CountersignError | undefined;
  readonly #database: Database;
  readonly #dataVersion: Statement<number>;
  /** Where the ledger's name led when it was opened. SQLite puts the other two files beside that. */
  readonly #realPath: string;
  readonly #paths: [file: string, log: string, index: string];
  /** As of the last check that passed. */
  #seen: Found[];
  #seenVersion: number | undefined;
  /** The folder as of the last look at the log, and since when it had been so, by this process's uptime. */
  #folder: { stats: Found; since: number; isSettled: boolean } | undefined;

  /** The connection must have been opened by an absolute path. */
  constructor(database: Database) {
    this.#database = database;
    this.#dataVersion = database.prepare<unknown[], number>("PRAGMA data_version").pluck();
    this.#realPath = realpathSync(database.name);
    this.#paths = [database.name, `${this.#realPath}-wal`, `${this.#realPath}-shm`];
    this.#seenVersion = this.#dataVersion.get();
    this.#seen = this.#paths.map(statOf);
  }

  /**
   * Throws unless a process that opened the ledger now would get these same files. Gives a number that changes
   * whenever another connection commits.
   */
  check(): number | undefined {
    if (this.loss) throw this.loss;
    const found = this.#isFolderAsSeen() ? this.#seen.with(0, statOf(this.#paths[0])) : this.#paths.map(statOf);
    const lost = this.#isOverwritten(found[0])
      ? 0
      : found.findIndex((stats, index) => !stats || !isSame(stats, this.#seen[index]));
    if (lost === -1) {
      this.#seen = found;
      this.#seenVersion = this.#dataVersion.get();
      return this.#seenVersion;
    }
    this.loss = new CountersignError(
      "store_failed",
      `The ledger ${this.#database.name} cannot be used: ${this.#paths[lost]} was ` +
        `${found[lost] ? "replaced" : "deleted or moved"} while this gate had it open. Check that the right ledger ` +
        "is in place, then start the gate again.",
    );
    // Closed now, because at exit the driver would close it in the ordinary way, which could damage the new files.
    this.#closeSafely();
    throw this.loss;
  }

  /**
   * True only if no file has come or gone beside the ledger since the log was last looked at. That look is worth
   * saving: once a file's times have been read, Linux must write its inode in the next sync, which takes half as long again.
   */
  #isFolderAsSeen(): boolean {
    const [stats, last] = [statOf(dirname(this.#realPath)), this.#folder];
    if (!stats || !last || !isSame(stats, last.stats) || stats.ctimeNs !== last.stats?.ctimeNs) {
      this.#folder = { stats, since: performance.now(), isSettled: false };
      return false;
    }
    if (last.isSettled) return true;
    last.isSettled = performance.now() - last.since > COARSEST_FILE_TIME_MS;
    return false;
  }

  /**
   * `cp` keeps the inode. It empties the file first, and a backup is then recognised by its size. A reader may last have
   * seen a backup of that very size, and then only the log of a writer since then shows the change.
   */
  #isOverwritten(file: Found): boolean {
    if (!file || (file.size !== 0n && !isMarkedSize(Number(file.size)))) return false;
    return file.size !== this.#seen[0]?.size || hasForeignLog(this.#realPath);
  }

  #closeSafely(): void {
    const database = this.#database;
    let guard: Database | undefined;
    ignoringErrors(() => database.inTransaction && database.exec("ROLLBACK"));
    ignoringErrors(() => this.#isLogOrphaned() && truncateLog(database));
    // The last connection to close checkpoints its log, and deletes the log at that path. SQLite skips that for
    // a file that has moved. For one that has not, a reader stays open for longer, and a reader does neither.
    ignoringErrors(() => {
      if (!isSame(statOf(this.#realPath), this.#seen[0])) return;
      guard = connect(this.#realPath, { readonly: true });
      guard.exec("BEGIN").pragma("user_version");
    });
    ignoringErrors(() => database.close());
    guard?.close();
  }

  /**
   * Whether the file and its log were separated, and nothing else has written to either since. A checkpoint then
   * saves its commits, and keeps it from being applied to another ledger.
   */
  #isLogOrphaned(): boolean {
    const [file, log] = [statOf(this.#realPath), statOf(this.#paths[1])];
    const [ownFile, ownLog] = this.#seen;
    if (isSame(file, ownFile)) return !log && file?.mtimeNs === ownFile?.mtimeNs && file?.size === ownFile?.size;
    return isSame(log, ownLog) && this.#dataVersion.get() === this.#seenVersion;
  }
}

function statOf(path: string): Found {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

function isSame(left: Found, right: Found): boolean {
  return left?.ino === right?.ino && left?.dev === right?.dev;
}

function ignoringErrors(work: () => unknown): void {
  try {
    work();
  } catch {
    // The files may be in any state by now, and the loss is the fault to report.
  }
}
