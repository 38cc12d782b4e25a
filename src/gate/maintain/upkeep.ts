import { clearInterval, setInterval } from "node:timers";
import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import { pauseOver } from "../../core/pause.js";
import { renewLease } from "../../core/steps/lapse.js";
import { pages } from "../../store/store.js";
import { MINUTE, SECOND } from "../../util/duration.js";
import { messageOf } from "../../util/errors.js";
import { matcher } from "../../util/globs.js";
import { type Context, toolFor } from "../context.js";
import { recoverAction, runApproved, settlerOf } from "../execute/recover.js";
import { sweep } from "./sweep.js";

const TICK_MS = 250;
const TICKS_PER_LOOK_AT_UNKNOWN = 4;
const MOST_JOBS = 64;

type Job = () => Promise<unknown>;

/** Renews leases, settles what is overdue or in doubt, and runs what is approved. It never keeps a process alive. */
export function startUpkeep(context: Context, leasesOnly: boolean): () => void {
  const { work } = context;
  let lastFault = "";
  const report = (error: unknown): void => {
    const fault = messageOf(error);
    if (!work.closing && fault !== lastFault) context.warn(fault);
    lastFault = fault;
  };
  let rounds = 0;
  let busy = false;
  const round = async (): Promise<void> => {
    await sweep(context);
    await context.listeners.catchUp();
    const statuses: Status[] = rounds++ % TICKS_PER_LOOK_AT_UNKNOWN === 0 ? ["approved", "unknown"] : ["approved"];
    for await (const { id, job, isDue } of jobs(context, statuses)) {
      if (work.closing || !context.ledger.mayClaim || work.sharedJobs >= MOST_JOBS) return;
      if (isDue && !work.has(id)) job().catch(report);
    }
  };
  const tick = (): void => {
    // Renewals are queued ahead of the sweep, so that a gate never gives up on its own runs.
    renewLeases(context, report);
    if (busy || leasesOnly || work.closing) return;
    busy = true;
    void round()
      .catch(report)
      .finally(() => {
        busy = false;
      });
  };
  const timer = setInterval(tick, Math.min(TICK_MS, context.leaseMs / 4)).unref();
  return () => clearInterval(timer);
}

/** One whole round, at once, and awaited. */
export async function recoverAll(context: Context): Promise<void> {
  await sweep(context);
  const batch: Job[] = [];
  const runBatch = (): Promise<unknown> => Promise.all(batch.splice(0).map((job) => job()));
  for await (const { id, job } of jobs(context, ["approved", "unknown"])) {
    // A job that began earlier may have asked too soon, so it is let finish and this one starts afresh.
    if (batch.push(() => context.work.after(id).then(job)) === MOST_JOBS) await runBatch();
  }
  await runBatch();
  await context.listeners.catchUp();
}

function renewLeases({ work, ledger, leaseMs }: Context, report: (error: unknown) => void): void {
  const now = ledger.store.now();
  for (const lease of work.leases) {
    if (Math.abs(now - lease.renewedAt) < leaseMs / 4) continue;
    lease.renewedAt = now;
    ledger.run(lease.state, renewLease(lease.state.attempt ?? 1, leaseMs)).catch(report);
  }
}

async function* jobs(context: Context, statuses: Status[]): AsyncGenerator<{ id: string; job: Job; isDue: boolean }> {
  const { ledger, tools, reminders } = context;
  if (tools.isEmpty) return;
  const forgotten = new Set(statuses.includes("unknown") ? reminders.keys() : []);
  for await (const rows of pages((page) => ledger.store.actions({ ...page, statuses }))) {
    const pauses = await ledger.store.pauses();
    for (const { action } of rows) {
      const { id, status } = action.state;
      const tool = toolFor(context, action.state);
      forgotten.delete(id);
      if (status === "approved" && tool && !pauseOver(pauses, action.state, matcher)) {
        yield { id, job: () => runApproved(context, action, tool), isDue: true };
      } else if (settlerOf(context, action)) {
        yield { id, job: () => lookAgain(context, action), isDue: (reminders.get(id)?.at ?? 0) <= ledger.store.now() };
      }
    }
  }
  for (const id of forgotten) reminders.delete(id);
}

// Ever more rarely, but once more at the moment when `not_executed` can first be believed.
async function lookAgain(context: Context, action: ActionRecord): Promise<void> {
  const { ledger, reminders } = context;
  const askedAt = ledger.store.now();
  const { id, quietAt = 0 } = (await recoverAction(context, action)).action.state;
  const delayMs = Math.min((reminders.get(id)?.delayMs ?? SECOND / 4) * 2, 5 * MINUTE);
  reminders.set(id, { delayMs, at: Math.min(ledger.store.now() + delayMs, quietAt > askedAt ? quietAt : Infinity) });
}
