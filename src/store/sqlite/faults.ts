import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../util/duration.js";
import { CountersignError, type ErrorCode, messageOf } from "../../util/errors.js";

/** How long another process may keep the ledger locked before a call gives up. */
export const LOCK_WAIT_MS = 10 * SECOND;

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(BUSY|LOCKED|PROTOCOL)/.test(String((error as { code?: unknown } | null)?.code));
}

/** An error that `whenUnlocked` waits out, like SQLite's own. */
export function busy(message: string): Error {
  return Object.assign(new Error(message), { code: "SQLITE_BUSY" });
}

/** Short and random at first, so that processes take turns; longer once the lock is plainly held for a while. */
export function lockRetryDelay(waitedMs: number): number {
  return 1 + Math.random() * Math.min(2 + waitedMs / 50, 25);
}

export function storeFault(location: string, error: unknown, code: ErrorCode = "store_failed"): CountersignError {
  if (error instanceof CountersignError) return error;
  if (isBusy(error)) {
    const message = `The ledger ${location} stayed locked by another process for ${LOCK_WAIT_MS / SECOND} seconds.`;
    return new CountersignError("store_busy", message, { cause: error });
  }
  return new CountersignError(code, `The ledger ${location} cannot be used: ${messageOf(error)}.`, { cause: error });
}

/** Tries `work` until no lock is in its way, leaving the event loop free in between. */
export async function whenUnlocked<T>(work: () => T): Promise<T> {
  const start = performance.now();
  for (;;) {
    try {
      return work();
    } catch (error) {
      const waited = performance.now() - start;
      if (!isBusy(error) || waited > LOCK_WAIT_MS) throw error;
      await sleep(lockRetryDelay(waited));
    }
  }
}
