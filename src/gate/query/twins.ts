import { LRUCache } from "lru-cache";
import { isLive } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { outcomeOfPlanCall } from "../../core/plan-call.js";
import { SAME_PLAN } from "../../core/plan-outcome.js";

/** One of the identical calls that an action answers. */
export interface Twin {
  /** The same when this very call is sent again. */
  callId: string;
  isConnected(): boolean;
}

const ALREADY_DONE = "Already done: an identical call ran, and this one was not run again.";

/** The calls in this process that wait for each action or plan, in the order in which they came. */
const waiting = new Map<string, Set<Twin>>();
/** The id of the call that heard that it ran. It outlasts the wait, since a twin may be about to begin its own. */
const heardBy = new LRUCache<string, string>({ max: 10_000 });

/**
 * The outcome of a call, from what `propose` gave it and any wait that `follow` adds. A wait tells every waiter that
 * the action ran. Here only the first call that is still connected hears so, and the others hear `duplicate`.
 */
export async function outcomeAmongTwins(
  proposed: Outcome,
  call: Twin,
  follow?: () => Promise<Outcome>,
): Promise<Outcome> {
  const { actionId } = proposed;
  const twins = waiting.get(actionId) ?? new Set();
  waiting.set(actionId, twins.add(call));
  try {
    const outcome = follow ? await follow() : proposed;
    if (isLive(outcome.status) || !(outcome.plan?.steps ?? [outcome]).some(hasExecuted)) return outcome;
    const first = heardBy.get(actionId) ?? [...twins].find((twin) => twin.isConnected())?.callId;
    heardBy.set(actionId, first);
    return first === undefined || first === call.callId ? outcome : asDuplicate(outcome);
  } finally {
    twins.delete(call);
    if (twins.size === 0) waiting.delete(actionId);
  }
}

function hasExecuted({ status }: Outcome): boolean {
  return status === "executed";
}

function asDuplicate(outcome: Outcome): Outcome {
  const { plan, message } = outcome;
  if (plan)
    return outcomeOfPlanCall({ ...plan, message: `${SAME_PLAN} ${message}`, steps: plan.steps.map(asDuplicate) });
  return hasExecuted(outcome) ? { ...outcome, status: "duplicate", message: `${ALREADY_DONE} ${message}` } : outcome;
}
