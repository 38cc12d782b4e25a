import { setTimeout as sleep } from "node:timers/promises";
import type { ActionRecord, Principal } from "../../core/action.js";
import { callIdKey } from "../../core/identity.js";
import { isLive, isRunning, type Status } from "../../core/lifecycle.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../../core/outcome.js";
import { isPlanId, outcomeOfPlanCall } from "../../core/plan-call.js";
import { isOwnAction } from "../../core/principal.js";
import { SECOND } from "../../util/duration.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";
import { currentSteps, viewPlan } from "../query/plan.js";
import { waitFrom } from "../query/wait.js";
import { toolFor } from "../tools.js";
import { noteDelivered } from "./plan.js";
import { runApproved } from "./recover.js";

/** One tool call of a caller that keeps its own record of what it has proposed. */
export interface KnownCall {
  session: string;
  principal: Principal;
  callId: string;
}

export interface FollowOptions {
  signal: AbortSignal;
  /** The status that the caller last saw. It first waits for another. */
  heldAs?: Outcome["status"];
}

/** The id of the session's latest action with this call id. */
export function findByCallId(
  { ledger }: Context,
  { session, principal, callId }: KnownCall,
): Promise<string | undefined> {
  const identities = [callIdKey({ tenant: principal.tenant, session }, callId)];
  const needs = { identities, session: { tenant: principal.tenant, id: session } };
  // The id may also lead to an earlier action, which answered the call as its duplicate.
  return ledger.store.transact(needs, ({ matches }) => ({
    value: matches.find(({ action }) => action.state.callId === callId)?.action.state.id,
  }));
}

/**
 * The outcome of a call, once this gate has taken its action as far as it can. It is still `pending` or `approved` if
 * that needs a person, a tool that is not here, or the end of a pause or of an earlier action.
 */
export async function followAction(
  context: Context,
  actionId: string,
  call: KnownCall,
  { signal, heldAs }: FollowOptions,
): Promise<Outcome> {
  if (isPlanId(actionId)) return followPlan(context, actionId, call, { signal, heldAs });
  const { ledger } = context;
  // No event says that a tool has become available, so an approved action is tried again after a while.
  const limits = { signal, timeoutMs: heldAs === "approved" ? SECOND : Infinity, recover: false };
  const isUnchanged = (status: Status): boolean => status === heldAs;
  let action = await waitFrom(context, await current(context, await ledger.find(actionId)), isUnchanged, limits);
  const tool = action.state.status === "approved" && (await toolFor(context, action));
  while (tool) {
    const { action: left, waitsFor } = await runApproved(context, action, tool, true);
    action = left;
    if (waitsFor?.state.status !== "running" || waitsFor.state.external) break;
    await waitFrom(context, waitsFor, isRunning, { signal });
  }
  action = await waitOutDoubt(context, await waitFrom(context, action, isRunning, { signal }), signal);
  const isOwn = action.state.session === call.session && isOwnAction(action.state, call);
  if (isOwn && !signal.aborted) ledger.deliveries.note(action.state);
  return action.state.callId === call.callId ? outcomeOf(action) : outcomeOfRepeat(action, call);
}

/**
 * Keeps asking `reconcile` about an `unknown` action until its `quietAt`. Only then is `not_executed` believed and the
 * write run again, and the caller's later writes must not overtake that.
 */
async function waitOutDoubt(context: Context, seen: ActionRecord, signal: AbortSignal): Promise<ActionRecord> {
  const deadline = performance.now() + (seen.state.quietAt ?? 0) - context.ledger.store.now();
  let action = seen;
  while (action.state.status === "unknown" && (await toolFor(context, action))?.definition.reconcile) {
    const leftMs = deadline - performance.now();
    if (leftMs > 0) await sleep(Math.min(leftMs, 5 * SECOND), undefined, { signal });
    action = await waitFrom(context, action, isRunning, { signal });
    if (leftMs <= 0) break;
  }
  return action;
}

/** Follows each step in turn, as far as the first that stays live. `heldAs` is about the step that the plan has reached. */
async function followPlan(
  context: Context,
  planId: string,
  call: KnownCall,
  { signal, heldAs }: FollowOptions,
): Promise<Outcome> {
  const live = (await currentSteps(context, planId)).filter(({ state }) => isLive(state.status));
  for (const [index, { state }] of live.entries()) {
    signal.throwIfAborted();
    const { status } = await followAction(context, state.id, call, {
      signal,
      heldAs: index === 0 ? heldAs : undefined,
    });
    if (isLive(status)) break;
  }
  const steps = await currentSteps(context, planId);
  if (!signal.aborted) noteDelivered(context, steps);
  return outcomeOfPlanCall(await viewPlan(context, steps));
}
