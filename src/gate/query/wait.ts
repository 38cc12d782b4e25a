import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import type { Context } from "../context.js";
import { recoverAction } from "../execute/recover.js";
import type { WaitLimits } from "../ledger/change-feed.js";
import { current } from "../maintain/sweep.js";

/**
 * The one way to wait: gives the action once `waiting` no longer holds for its status, or as it stands when the time is
 * up. An action that this gate can still reconcile or retry is not given as `unknown`, unless `recover` is false.
 */
export async function waitForAction(
  context: Context,
  seen: ActionRecord,
  waiting: (status: Status) => boolean,
  { timeoutMs = Infinity, signal, recover = true }: WaitLimits & { recover?: boolean } = {},
): Promise<ActionRecord> {
  const { id } = seen.state;
  if (!waiting(seen.state.status) && !(recover && seen.state.status === "unknown")) return seen;
  const deadline = performance.now() + timeoutMs;
  const subscription = context.ledger.changes.subscribe({ actionId: id });
  let recovery: { hasEnded: boolean } | undefined;
  try {
    for (;;) {
      signal?.throwIfAborted();
      // Noted before the read, so that the action is as the recovery left it.
      const hadEnded = recovery?.hasEnded;
      const action = await current(context, await context.ledger.find(id));
      const { status } = action.state;
      const isRecoverable = recover && status === "unknown" && !hadEnded;
      if (hadEnded) recovery = undefined;
      if (isRecoverable && !recovery) {
        const begun = { hasEnded: false };
        recovery = begun;
        void recoverAction(context, action).then(() => {
          begun.hasEnded = true;
          subscription.wake();
        });
      }
      const left = deadline - performance.now();
      if (!(waiting(status) || isRecoverable) || left <= 0) return action;
      subscription.dueAt = action.dueAt;
      await subscription.next({ timeoutMs: left, signal });
    }
  } finally {
    subscription.close();
  }
}
