import type { ActionRecord } from "../../core/action.js";
import { CLOCK_TOLERANCE_MS } from "../../core/clock.js";
import { isHeld, isLive, STATUSES } from "../../core/lifecycle.js";
import { isMisdated, settleTimes } from "../../core/steps/lapse.js";
import type { Context } from "../context.js";
import { currentSteps } from "../query/plan.js";

/** Resolves once all that is overdue now has been settled. Callers share the work. Gives how many holds it expired. */
export async function sweep({ jobs }: Context): Promise<number> {
  const [expired] = await jobs.run("settle-overdue");
  return expired as number;
}

/** Settles every expiry and lapsed lease. It needs no tool, so any gate on the ledger may do it. Counts the expiries. */
export async function settleAllOverdue(context: Context): Promise<number> {
  // Each round reads the clock, so that the wait which a jump restarts begins soon after it.
  context.ledger.clock.observe(context.ledger.store.now());
  for (let expired = 0; ; ) {
    const overdue = await context.ledger.store.overdue(256);
    // A plan expires as a whole, with one notice.
    const plans = new Set(overdue.flatMap(({ state }) => (isHeld(state.status) && state.plan?.id) || []));
    for (const id of plans) await currentSteps(context, id);
    const settled = await Promise.all(overdue.map((action) => current(context, action)));
    expired += settled.filter(({ state }) => state.status === "expired").length;
    if (settled.every(({ dueAt }, index) => dueAt === overdue[index]?.dueAt)) return expired;
  }
}

/** Finds the holds and leases that a clock which was ahead has made too long. Only those longer than its own are read. */
export async function redateAll(context: Context): Promise<void> {
  const { ledger, policy, leaseMs } = context;
  const kinds = [
    { statuses: STATUSES.filter(isHeld), longestMs: policy.approval.expiresMs },
    // An `accepted` action may rightly be due at any time, so it is redated only when it is read.
    { statuses: ["running", "unknown"] as const, longestMs: leaseMs },
  ];
  for (const { statuses, longestMs } of kinds) {
    let place = { after: 0, afterDueAt: ledger.store.now() + longestMs + CLOCK_TOLERANCE_MS };
    for (;;) {
      const rows = await ledger.store.actions({ statuses, order: "expiry", limit: 256, ...place });
      const last = rows.at(-1);
      if (!last) break;
      await Promise.all(rows.map(({ action }) => current(context, action)));
      place = { after: last.seq, afterDueAt: last.action.dueAt ?? Infinity };
    }
  }
}

/** The action, settled first if it is overdue, or redated if it is live and misdated. */
export async function current({ ledger }: Context, action: ActionRecord): Promise<ActionRecord> {
  const { state, dueAt } = action;
  const now = ledger.store.now();
  const isStale = (dueAt !== null && dueAt <= now) || (isLive(state.status) && isMisdated(action, now));
  return isStale ? ledger.run(state, settleTimes) : action;
}
