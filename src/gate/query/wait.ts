import type { ActionRecord } from "../../core/action.js";
import { awaitsWorker, type Status } from "../../core/lifecycle.js";
import { earlierIds, firstUnended, stopDue } from "../../core/order.js";
import { pauseOver } from "../../core/pause.js";
import { SECOND } from "../../util/duration.js";
import { matcher } from "../../util/globs.js";
import type { Context } from "../context.js";
import { recoverAction, startApproved } from "../execute/recover.js";
import type { Subscription, WaitLimits } from "../ledger/change-feed.js";
import { current } from "../maintain/sweep.js";
import { readEarlier } from "./earlier.js";
import { currentSteps } from "./plan.js";

interface WaitTerms extends WaitLimits {
  /** False leaves an `unknown` action as it is. */
  recover?: boolean;
  /** Also ends the wait once a worker could claim the action. */
  untilClaimable?: boolean;
}

/** For a caller that has just read the action: it is not read again unless there is something to wait for. */
export function waitFrom(
  context: Context,
  seen: ActionRecord,
  waiting: (status: Status) => boolean,
  options: WaitTerms = {},
): Promise<ActionRecord> {
  const { id, status } = seen.state;
  const mustWait = waiting(status) || (status === "unknown" && options.recover !== false);
  return mustWait ? waitForAction(context, id, waiting, options) : Promise.resolve(seen);
}

/**
 * The one way to wait: gives the action once `waiting` no longer holds for its status, or as it stands when the time is
 * up. An action that this gate can still reconcile or retry is not given as `unknown`, unless `recover` is false.
 */
export async function waitForAction(
  context: Context,
  id: string,
  waiting: (status: Status) => boolean,
  { timeoutMs = Infinity, signal, recover = true, untilClaimable }: WaitTerms,
): Promise<ActionRecord> {
  const deadline = performance.now() + timeoutMs;
  const subscription = context.ledger.changes.subscribe({ actionId: id });
  const doesTheWork = recover && !context.background;
  let onEarlier: Subscription[] | undefined;
  let recovery: { hasEnded: boolean } | undefined;

  // It is a function of its own, so that a waiter holds no action in memory between looks.
  const look = async (): Promise<ActionRecord | undefined> => {
    // Noted before the read, so that the action is as the recovery left it.
    const hadEnded = recovery?.hasEnded;
    let action = await current(context, await context.ledger.findInTurn(id));
    onEarlier ??= earlierIds(action.state).map((actionId) =>
      context.ledger.changes.subscribe({ actionId }, subscription.wake),
    );
    if (doesTheWork && !signal?.aborted) action = await advance(context, action, waiting);
    if (untilClaimable && (await isClaimable(context, action))) return action;
    const { status } = action.state;
    const isRecoverable = recover && context.background && status === "unknown" && !hadEnded;
    if (!isRecoverable && !waiting(status)) return action;
    signal?.throwIfAborted();
    if (hadEnded) recovery = undefined;
    if (isRecoverable && !recovery) {
      const begun = { hasEnded: false };
      recovery = begun;
      void recoverAction(context, action).then(() => {
        begun.hasEnded = true;
        subscription.wake();
      });
    }
    // No event says that a tool has become available, so an approved action is tried again after a while.
    subscription.dueAt = doesTheWork && status === "approved" ? context.ledger.store.now() + SECOND : action.dueAt;
    return performance.now() < deadline ? undefined : action;
  };

  try {
    for (;;) {
      const action = await look();
      if (action) return action;
      await subscription.next({ timeoutMs: deadline - performance.now(), signal });
      signal?.throwIfAborted();
    }
  } finally {
    for (const each of [subscription, ...(onEarlier ?? [])]) each.close();
  }
}

async function isClaimable(context: Context, { state }: ActionRecord): Promise<boolean> {
  if (!awaitsWorker(state)) return false;
  const earlier = await readEarlier(context, state);
  if (firstUnended(state, earlier)) return false;
  if (state.plan && stopDue(state, earlier)) {
    // That cancels it, which wakes the waiter.
    await currentSteps(context, state.plan.id);
    return false;
  }
  return !pauseOver(await context.ledger.store.pauses(), state, matcher);
}

/** With no background, the waiter runs or reconciles the action, and stays to its end: the process may freeze next. */
async function advance(
  context: Context,
  action: ActionRecord,
  waiting: (status: Status) => boolean,
): Promise<ActionRecord> {
  const { status } = action.state;
  if (status === "unknown") return (await recoverAction(context, action)).action;
  return status === "approved" && waiting(status) ? (await startApproved(context, action)).action : action;
}
