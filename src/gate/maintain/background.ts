import { endsWithin } from "../../util/ends-within.js";
import type { Context } from "../context.js";
import type { RecoverOptions, Recovery } from "../types.js";
import { redateAll, settleAllOverdue, sweep } from "./sweep.js";

const TICK_MS = 250;
const REDATE_EVERY_MS = 10_000;

/** With `upkeep` false, each job runs only when asked. With `leases`, the one timer renews leases, while any is held. */
export function addJobs(context: Context, upkeep: boolean | "leases"): void {
  const { jobs, leases, ledger, backlog, listeners, work } = context;
  const tickMs = Math.min(TICK_MS, context.leaseMs / 4);
  const everyMs = upkeep === true ? tickMs : undefined;
  const renew = (): void => leases.renewDue(ledger.store.now(), context.warnOnce);
  const settleOverdue = (): Promise<number> => {
    // Renewals are queued first, so that a gate which has stalled does not give up on its own calls.
    if (upkeep) renew();
    return settleAllOverdue(context);
  };
  if (upkeep === "leases") leases.whileHeld = () => jobs.add("renew-leases", renew, tickMs);
  else jobs.add("renew-leases", renew, everyMs);
  jobs.add("settle-overdue", settleOverdue, everyMs);
  jobs.add("redate-actions", () => redateAll(context), everyMs && REDATE_EVERY_MS);
  jobs.addFollower("notify-listeners", () => listeners.catchUp(context), everyMs);
  jobs.add("start-actions", () => work.closing || backlog.startDue(context), everyMs);
}

/** Runs one of a caller's calls. `close` waits for it, and a listener that was added just before hears of it. */
export function runCall<T>(context: Context, job: () => Promise<T>): Promise<T> {
  const { work, listeners } = context;
  return work.track(() => {
    work.requireOpen();
    return finishCall(context, listeners.starting ? listeners.starting.then(job) : job());
  });
}

/** Without background work, a call ends only once the work that it would have left to a timer is done. */
export function finishCall<T>({ background, ledger, jobs }: Context, call: Promise<T>): Promise<T> {
  return background
    ? call
    : call.finally(() => Promise.all([ledger.deliveries.flush(), jobs.runFollowers(), ledger.changes.polling]));
}

/** One whole round, at once, and awaited. When its time is up, it gives the counts so far, and running tools go on. */
export async function recoverAll(gate: Context, { timeoutMs = Infinity }: RecoverOptions): Promise<Recovery> {
  // It inherits from the gate's context, where a copy would miss a reload of the policy.
  const context: Context = Object.assign(Object.create(gate), { claimUntil: performance.now() + timeoutMs / 2 });
  const counts = { ran: 0, expired: 0, reconciled: 0 };
  const round = gate.work.track(async () => {
    await context.jobs.run("redate-actions");
    counts.expired = await sweep(context);
    await context.backlog.runAll(context, (done) => counts[done]++);
    await context.jobs.run("notify-listeners");
  });
  if (!(await endsWithin(round, timeoutMs))) round.catch(gate.warnOnce);
  return { ...counts };
}
