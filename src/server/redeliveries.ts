import { LRUCache } from "lru-cache";
import { sha256 } from "../util/digest.js";
import { MINUTE } from "../util/duration.js";
import type { Caller } from "./auth/token-store.js";
import type { Reply } from "./problem.js";
import type { RouteCall } from "./route.js";
import type { ServerState } from "./state.js";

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
    sizeCalculation: (text) => Buffer.byteLength(text) + 200,
    fetchMethod: (_key, _stale, { context: decide }) => decide(),
    // A proposal that is evicted while it runs must still get its answer.
    ignoreFetchAbort: true,
  });
}

/** A delivery that this node has already answered gets the same answer. */
export async function answerOnce(
  { server, request, caller, body, sent }: RouteCall<unknown, { callId?: string | null }, Caller>,
  requestKey: string | undefined,
  propose: (isSentAgain: boolean) => Promise<object>,
): Promise<Reply> {
  const delivery = request.headers.get("countersign-delivery");
  // A delivery's id is unique. Where it is the `callId` too, it finds the action that another node recorded.
  const isSentAgain = delivery === body.callId && request.headers.has("countersign-retry");
  const decide = async (): Promise<string> => JSON.stringify(await propose(isSentAgain));
  const asSent = [caller.handle, delivery, requestKey, ...sent.sources];
  const text = await (delivery === null
    ? decide()
    : server.redeliveries.forceFetch(sha256(JSON.stringify(asSent)), { context: decide }));
  return { status: 200, headers: { "content-type": "application/json" }, body: text };
}
