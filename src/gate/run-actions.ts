import { setTimeout as sleep } from "node:timers/promises";
import { callIdOf, type RunRecord, type TurnRecord } from "../agent/run.js";
import { callIdKey } from "../core/identity.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../core/outcome.js";
import { isOwnAction } from "../core/principal.js";
import { SECOND } from "../util/duration.js";
import { type Context, toolFor } from "./context.js";
import { runApproved, settlerOf, waitRecovering } from "./execute/recover.js";
import { current } from "./maintain/sweep.js";

/** Notes the actions that a process made for the turn and did not live to note, so that none is proposed again. */
export async function recallActions({ ledger }: Context, run: RunRecord, { step, calls }: TurnRecord): Promise<void> {
  const scope = { tenant: run.principal.tenant, session: run.session };
  const recalling = calls.map(async (call, position) => {
    const identities = [callIdKey(scope, callIdOf(run.id, step, position))];
    call.actionId ??= await ledger.store.transact({ identities }, ({ matches }) => ({
      value: matches[0]?.action.state.id,
    }));
  });
  await Promise.all(recalling);
}

/**
 * The outcome of a run's call, once this gate has taken its action as far as it can. It is still `pending` or
 * `approved` if that needs a person, a tool that is not here, or the end of a pause.
 */
export async function followAction(
  context: Context,
  run: RunRecord,
  { actionId, callId }: { actionId: string; callId: string },
  signal: AbortSignal,
): Promise<Outcome> {
  const { ledger } = context;
  let action = await current(context, await ledger.find(actionId));
  const tool = toolFor(context, action.state);
  if (action.state.status === "approved" && tool) ({ action } = await runApproved(context, action, tool));
  action = await waitRecovering(context, action, (status) => status === "running", { signal });

  // `not_executed` is believed only later, and then the write runs again. The writes after it must not overtake that.
  const deadline = performance.now() + (action.state.quietAt ?? 0) - ledger.store.now();
  for (let isLast = false; !isLast && settlerOf(context, action) && tool?.definition.reconcile; ) {
    const left = deadline - performance.now();
    isLast = left <= 0;
    if (!isLast) await sleep(Math.min(left, 5 * SECOND), undefined, { signal });
    action = await waitRecovering(context, action, (status) => status === "running", { signal });
  }
  const isOwn = action.state.session === run.session && isOwnAction(action.state, run);
  if (isOwn && !signal.aborted) ledger.deliveries.note(action.state);
  return action.state.callId === callId ? outcomeOf(action) : outcomeOfRepeat(action, run);
}
