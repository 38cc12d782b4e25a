import type { ActionRecord } from "../../core/action.js";
import { settleOverdue } from "../../core/steps/lapse.js";
import type { Context } from "../context.js";

/** Resolves once all that is overdue now has been settled. Callers share the work. */
export function sweep({ jobs }: Context): Promise<void> {
  return jobs.run("settle-overdue");
}

/** Settles every expiry and lapsed lease. It needs no tool, so any gate on the ledger may do it. */
export async function settleAllOverdue(context: Context): Promise<void> {
  for (;;) {
    const overdue = await context.ledger.store.overdue(256);
    const settled = await Promise.all(overdue.map((action) => current(context, action)));
    if (settled.every(({ dueAt }, index) => dueAt === overdue[index]?.dueAt)) return;
  }
}

/** The action, settled first if it is overdue. */
export async function current({ ledger }: Context, action: ActionRecord): Promise<ActionRecord> {
  const isOverdue = action.dueAt !== null && action.dueAt <= ledger.store.now();
  return isOverdue ? ledger.run(action.state, settleOverdue) : action;
}
