import { randomUUID } from "node:crypto";
import { awaitsRestore } from "../core/pause.js";
import { CountersignError } from "../util/errors.js";
import { count } from "../util/text.js";
import { readAddress } from "./postgres/address.js";
import { fillFrom, holdsAnything } from "./postgres/copy.js";
import { storeFault as targetFault } from "./postgres/faults.js";
import { beginExclusive, migrate } from "./postgres/migrations.js";
import { type Run, Server } from "./postgres/server.js";
import { BULK_IDLE_MS } from "./postgres/snapshot.js";
import { continueNumbering } from "./postgres/tables.js";
import { toPauses } from "./rows.js";
import { refuseForeignLog } from "./sqlite/backup-mark.js";
import { connect, type Database, loadDriver } from "./sqlite/driver.js";
import { storeFault as sourceFault, whenUnlocked } from "./sqlite/faults.js";
import { closeLedgerFile, openLedgerFile } from "./sqlite/file.js";
import { readFormat } from "./sqlite/migrations.js";
import { type Move, markMoved, readMove } from "./sqlite/moved.js";
import { readPausesText } from "./sqlite/queries.js";

export interface Moved {
  from: string;
  /** With its password masked. */
  to: string;
  /** By table. Absent when an earlier run had made the copy. */
  rows?: Record<string, number>;
  /** The file is a paused backup, and is not retired, so that it can be restored again. */
  isBackup?: true;
}

/**
 * Moves a SQLite ledger to PostgreSQL in three commits: the copy, marked as not yet usable; the mark that retires the
 * file; and the copy's release. Only one of the two is ever usable, unless the file is a paused backup, which stays one.
 * A run that is cut short can be repeated.
 */
export async function moveLedger(path: string, url: string): Promise<Moved> {
  await loadDriver();
  const server = new Server(readAddress(url));
  const to = server.address.name;
  try {
    const earlier = await onSource(path, () => earlierMove(path));
    return await server.use("bulk", async (run) => {
      const move = earlier ?? { id: randomUUID(), to };
      const copied = earlier ? undefined : await copyAndRetire(path, server, run, move);
      if (await release(server, run, move)) return { from: path, to, ...copied };
      throw new CountersignError(
        "store_unavailable",
        `The ledger ${path} was moved to ${move.to}, and ${to} is not that copy.`,
      );
    });
  } catch (error) {
    throw targetFault(to, error, "store_unavailable");
  } finally {
    server.end();
  }
}

async function onSource<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await whenUnlocked(work);
  } catch (error) {
    throw sourceFault(path, error, "store_unavailable");
  }
}

function earlierMove(path: string): Move | undefined {
  refuseForeignLog(path);
  const database = connect(path, { readonly: true, fileMustExist: true });
  try {
    return readMove(database);
  } finally {
    database.close();
  }
}

async function copyAndRetire(
  path: string,
  server: Server,
  run: Run,
  move: Move,
): Promise<Pick<Moved, "rows" | "isBackup">> {
  const source = await onSource(path, () => openLedgerFile(path));
  try {
    await migrate(server, run);
    await beginExclusive(server, run, BULK_IDLE_MS);
    await requireEmptyTarget(server, run, path);
    // Held until the file is retired, so that nothing is written which the copy lacks.
    await onSource(path, () => source.exec("BEGIN IMMEDIATE"));
    await onSource(path, () => requireNoneRunning(source));
    const rows = await fillFrom(source, run);
    await run(continueNumbering(server.schema));
    await run("INSERT INTO settings VALUES ('incoming', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value", [
      JSON.stringify({ id: move.id, from: path }),
    ]);
    await run("COMMIT");
    if (await onSource(path, () => awaitsRestore(toPauses(readPausesText(source))))) {
      await onSource(path, () => source.exec("ROLLBACK"));
      return { rows, isBackup: true };
    }
    await onSource(path, () => source.transaction(() => markMoved(source, move))());
    await onSource(path, () => source.exec("COMMIT"));
    return { rows };
  } finally {
    closeLedgerFile(source);
  }
}

// An unfinished copy of this file is stale, since the file is not retired. That of another file may be its only usable one.
async function requireEmptyTarget({ address }: Server, run: Run, path: string): Promise<void> {
  const [incoming] = await run<[string]>("SELECT value FROM settings WHERE name = 'incoming'");
  if (incoming ? JSON.parse(incoming[0]).from === path : !(await holdsAnything(run))) return;
  const message = `The ledger ${address.name} is not empty. Name another database, or a new schema with ?schema=NAME.`;
  throw new CountersignError("store_unavailable", message);
}

function requireNoneRunning(source: Database): void {
  readFormat(source);
  const sql = "SELECT count(*) FROM actions WHERE due_at > ? AND status = 'running'";
  const running = source.prepare<[number], number>(sql).pluck().get(Date.now()) ?? 0;
  if (running === 0) return;
  const message =
    `The ledger ${source.name} has ${count(running, "running action")}, whose outcome could not be recorded after ` +
    "the move. Stop the gates that use it, and try again.";
  throw new CountersignError("store_busy", message);
}

/** False if the target is not the copy that this move made. Nothing is written to it then. */
async function release(server: Server, run: Run, { id }: Move): Promise<boolean> {
  await beginExclusive(server, run, BULK_IDLE_MS);
  const [[isLedger] = []] = await run<[boolean]>("SELECT to_regclass('receipts') IS NOT NULL");
  const sql = `
    UPDATE settings SET name = 'arrived'
    WHERE CASE WHEN name IN ('incoming', 'arrived') THEN value::jsonb->>'id' = $1 END RETURNING name`;
  const isCopy = isLedger === true && (await run(sql, [id])).length > 0;
  await run("COMMIT");
  return isCopy;
}
