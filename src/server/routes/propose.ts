import { z } from "zod";
import type { Principal } from "../../core/action.js";
import { completePrincipal } from "../../core/principal.js";
import { inputs, type Proposal } from "../../gate/index.js";
import { name } from "../../util/fields.js";
import { strictObject } from "../../util/problems.js";
import type { Caller } from "../auth/token-store.js";
import { rawArgs } from "../body.js";
import { params } from "../params.js";
import { badField, forbiddenField } from "../problem.js";
import { answerOnce, DELIVERY_HEADERS } from "../redeliveries.js";
import { route } from "../route.js";
import { answers } from "../schemas.js";
import { validate } from "../validate.js";

const fields = inputs.proposal.shape;

/** The fields that a plan has too. */
export const proposalFields = {
  session: fields.session.describe("The conversation."),
  principal: fields.principal.describe("The token decides. If given, it must agree with the token."),
  onBehalfOf: fields.onBehalfOf.describe("The person for whom the agent acts. It gives the agent no rights."),
  callId: fields.callId.describe("The model's id for the call. It marks a redelivery."),
  hold: fields.hold.describe(
    "Asks a person even where the policy would allow. Text is the reason that they are shown.",
  ),
};

const body = strictObject({
  tool: fields.tool,
  args: params.args.describe("An object, or the model's raw JSON text."),
  ...proposalFields,
  requestKey: fields.requestKey.describe(
    "Replaces the match by arguments: two keys make two actions, and one key makes one.",
  ),
  confidence: z.unknown().optional().describe("From 0 to 1."),
  reason: fields.reason.describe("The model's own, shown to approvers."),
  dryRun: z.boolean().optional().describe("True previews the call. False does not lift the policy's dryRun."),
  holdIfAllowed: fields.holdIfAllowed.describe("Like hold, where nothing else asks for a person."),
  resumed: fields.resumed.describe(
    "This very call was sent before, under this callId. It gets that action's own outcome.",
  ),
});

const keyHeader = z.object({ "Idempotency-Key": name });

export const propose = route({
  id: "propose",
  method: "POST",
  path: "/v1/actions",
  summary: "Propose a tool call. Every outcome is a 200, whatever its status.",
  who: ["agent"],
  headers: {
    "Idempotency-Key": "The requestKey, bare or in double quotes.",
    ...DELIVERY_HEADERS,
  },
  body,
  large: true,
  answer: answers.Outcome,
  handle(call) {
    const { gate, request, caller, body, sent } = call;
    const proposal = {
      ...body,
      args: rawArgs(sent),
      principal: principalOf(caller, body.principal),
      requestKey: requestKeyOf(request.headers.get("idempotency-key"), body.requestKey),
      dryRun: body.dryRun || undefined,
    } as Proposal;
    return answerOnce(call, proposal.requestKey, (isSentAgain, isConnected) =>
      gate.propose({ ...proposal, resumed: body.resumed || isSentAgain, isConnected }),
    );
  },
});

/** The caller's own. A given one that differs is refused, since ignoring it would run the call as someone else. */
export function principalOf(caller: Caller, given: Proposal["principal"]): Principal {
  const own = completePrincipal(caller);
  const { id = own.id, tenant = own.tenant, roles = own.roles } = given ?? {};
  const sameRoles = roles.every((role) => own.roles.includes(role)) && own.roles.every((role) => roles.includes(role));
  if (id === own.id && tenant === own.tenant && sameRoles) return own;
  throw forbiddenField("principal", "differs from the token's. Leave it out");
}

function requestKeyOf(header: string | null, inBody: string | undefined): string | undefined {
  if (header === null) return inBody;
  const unquoted = /^"(.*)"$/.exec(header)?.[1]?.replace(/\\(["\\])/g, "$1") ?? header;
  const key = validate(keyHeader, { "Idempotency-Key": unquoted })["Idempotency-Key"];
  if ((inBody ?? key) === key) return key;
  throw badField("requestKey", "differs from the Idempotency-Key header");
}
