import { LRUCache } from "lru-cache";
import { isDone, isLive } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { Gate } from "../gate/index.js";
import { sha256 } from "../util/digest.js";
import { MINUTE } from "../util/duration.js";
import type { Caller } from "./auth/token-store.js";
import type { Reply } from "./problem.js";
import type { RouteCall } from "./route.js";
import type { KeptAnswer, ServerState } from "./state.js";

type Answer = Outcome | PlanOutcome;

export const DELIVERY_HEADERS = {
  "Countersign-Delivery": "A random id, the same on each retry of one request, which then gets the first answer.",
  "Countersign-Retry": "How often this delivery was sent before.",
};

/**
 * Gives a proposal that is sent again the answer that was lost. The gate alone would judge some afresh: a `duplicate`
 * leaves no action to find, and a call that failed under the caller's own `callId` would run again.
 */
export function answerCache(): ServerState["redeliveries"] {
  return new LRUCache({
    ttl: 5 * MINUTE,
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: ({ text }) => Buffer.byteLength(text) + 200,
    fetchMethod: (_key, _stale, { context: decide }) => decide(),
    // A proposal that is evicted while it runs must still get its answer.
    ignoreFetchAbort: true,
  });
}

/** A delivery that this node has already answered gets the same answer. */
export async function answerOnce(
  { server, gate, request, caller, body, sent }: RouteCall<unknown, { callId?: string | null }, Caller>,
  requestKey: string | undefined,
  propose: (isSentAgain: boolean, isConnected: () => boolean) => Promise<Answer>,
): Promise<Reply> {
  const delivery = request.headers.get("countersign-delivery");
  // A delivery's id is unique. Where it is the `callId` too, it finds the action that another node recorded.
  const isSentAgain = delivery === body.callId && request.headers.has("countersign-retry");
  const isConnected = (): boolean => !request.signal.aborted;
  async function decide(): Promise<KeptAnswer> {
    let wasMissed = false;
    // The gate asks only when the answer tells of the caller's own action.
    const answer = await propose(isSentAgain, () => {
      wasMissed = !isConnected();
      return !wasMissed;
    });
    return { text: JSON.stringify(answer), wasMissed: wasMissed && !isLive(answer.status) };
  }
  const asSent = [caller.handle, delivery, requestKey, ...sent.sources];
  const { text, wasMissed } = await (delivery === null
    ? decide()
    : server.redeliveries.forceFetch(sha256(JSON.stringify(asSent)), { context: decide }));
  const reply = wasMissed && isConnected() ? await deliverLate(gate, text, isConnected).catch(() => text) : text;
  return { status: 200, headers: { "content-type": "application/json" }, body: reply };
}

/** Marks an ending as delivered to a retry, so that the next identical call does not collect it again. */
async function deliverLate(gate: Gate, text: string, isConnected: () => boolean): Promise<string> {
  const kept: Answer = JSON.parse(text);
  const limits = { timeoutMs: 0, isConnected };
  const now = await ("planId" in kept ? gate.waitPlan(kept.planId, limits) : gate.wait(kept.actionId, limits));
  // The mark is for the ending as it is now, so a success that was recorded late must be told.
  return countDone(now) > countDone(kept) ? JSON.stringify(now) : text;
}

function countDone(answer: Answer): number {
  return ("planId" in answer ? answer.steps : (answer.plan?.steps ?? [answer])).filter(isDone).length;
}
