import type { Context } from "../context.js";
import { redateAll, settleAllOverdue, sweep } from "./sweep.js";

const TICK_MS = 250;
const REDATE_EVERY_MS = 10_000;

/** With `upkeep` false, each job runs only when asked. With `leases`, only the renewal of leases runs on a timer. */
export function addJobs(context: Context, upkeep: boolean | "leases"): void {
  const { jobs, leases, ledger, backlog, listeners, work } = context;
  const tickMs = Math.min(TICK_MS, context.leaseMs / 4);
  const everyMs = upkeep === true ? tickMs : undefined;
  const renew = (): void => leases.renewDue(ledger.store.now(), context.warnOnce);
  const settleOverdue = (): Promise<void> => {
    // Renewals are queued first, so that a gate which has stalled does not give up on its own calls.
    if (upkeep) renew();
    return settleAllOverdue(context);
  };
  jobs.add("renew-leases", renew, upkeep ? tickMs : undefined);
  jobs.add("settle-overdue", settleOverdue, everyMs);
  jobs.add("redate-actions", () => redateAll(context), everyMs && REDATE_EVERY_MS);
  jobs.add("notify-listeners", () => listeners.catchUp(context), everyMs);
  jobs.add("start-actions", () => work.closing || backlog.startDue(context), everyMs);
}

/** One whole round, at once, and awaited. */
export async function recoverAll(context: Context): Promise<void> {
  await context.jobs.run("redate-actions");
  await sweep(context);
  await context.backlog.runAll(context);
  await context.jobs.run("notify-listeners");
}
