import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Principal } from "../../core/action.js";
import { completePrincipal } from "../../core/principal.js";
import { inputs, type Proposal } from "../../gate/index.js";
import { sha256 } from "../../util/digest.js";
import { MINUTE } from "../../util/duration.js";
import { name } from "../../util/fields.js";
import { strictObject } from "../../util/problems.js";
import type { Caller } from "../auth/token-store.js";
import { rawArgs } from "../body.js";
import { badFields, type Reply } from "../problem.js";
import { type RouteCall, route } from "../route.js";
import { answers } from "../schemas.js";
import type { ServerState } from "../state.js";
import { validate } from "../validate.js";

const { session, tool, principal, onBehalfOf, callId, requestKey, reason, hold, resumed } = inputs.proposal.shape;

export const ARGS = z.unknown().optional().describe("An object, or the model's raw JSON text.");

const body = strictObject({
  session: session.describe("The conversation."),
  tool,
  args: ARGS,
  principal: principal.describe("The token decides. If given, it must agree with the token."),
  onBehalfOf: onBehalfOf.describe("The person for whom the agent acts. It gives the agent no rights."),
  callId: callId.describe("The model's id for the call. It marks a redelivery."),
  requestKey: requestKey.describe("Replaces the match by arguments: two keys make two actions, and one key makes one."),
  confidence: z.unknown().optional().describe("From 0 to 1."),
  reason: reason.describe("The model's own, shown to approvers."),
  dryRun: z.boolean().optional().describe("True previews the call. False does not lift the policy's dryRun."),
  hold: hold.describe("Asks a person even where the policy would allow. Text is the reason that they are shown."),
  holdIfAllowed: inputs.proposal.shape.holdIfAllowed.describe("Like hold, where nothing else asks for a person."),
  resumed: resumed.describe("This very call was sent before, under this callId. It gets that action's own outcome."),
});

const keyHeader = z.object({ "Idempotency-Key": name });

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

export const propose = route({
  id: "propose",
  method: "POST",
  path: "/v1/actions",
  summary: "Propose a tool call. Every outcome is a 200, whatever its status.",
  who: ["agent"],
  headers: {
    "Idempotency-Key": "The requestKey, bare or in double quotes.",
    "Countersign-Delivery": "A random id, the same on each retry of one request, which then gets the first answer.",
    "Countersign-Retry": "How often this delivery was sent before.",
  },
  body,
  large: true,
  answer: answers.Outcome,
  handle(call) {
    const { gate, request, caller, body, sent } = call;
    const proposal = {
      ...body,
      args: rawArgs(sent),
      principal: agreed(completePrincipal(caller), body.principal),
      requestKey: requestKeyOf(request.headers.get("idempotency-key"), body.requestKey),
      dryRun: body.dryRun || undefined,
      isConnected: () => !request.signal.aborted,
    } as Proposal;
    return answerOnce(call, proposal.requestKey, (isSentAgain) =>
      gate.propose({ ...proposal, resumed: body.resumed || isSentAgain }),
    );
  },
});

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

// A principal that differs is refused. Ignoring it would run the call as someone else.
export function agreed(own: Principal, given: Proposal["principal"]): Principal {
  const { id = own.id, tenant = own.tenant, roles = own.roles } = given ?? {};
  const sameRoles = roles.every((role) => own.roles.includes(role)) && own.roles.every((role) => roles.includes(role));
  if (id === own.id && tenant === own.tenant && sameRoles) return own;
  throw badFields([{ path: ["principal"], message: "differs from the token's. Leave it out" }], 403, "forbidden");
}

function requestKeyOf(header: string | null, inBody: string | undefined): string | undefined {
  if (header === null) return inBody;
  const unquoted = /^"(.*)"$/.exec(header)?.[1]?.replace(/\\(["\\])/g, "$1") ?? header;
  const key = validate(keyHeader, { "Idempotency-Key": unquoted })["Idempotency-Key"];
  if ((inBody ?? key) === key) return key;
  throw badFields([{ path: ["requestKey"], message: "differs from the Idempotency-Key header" }]);
}
