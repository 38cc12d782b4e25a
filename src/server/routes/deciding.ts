import { z } from "zod";
import { inputs } from "../../gate/index.js";
import type { Json } from "../../util/json.js";
import { strictObject } from "../../util/problems.js";
import { parseStrictly, Unreadable } from "../../util/strict-json.js";
import { hasSameRights, usesApplicationSignIn } from "../auth/callers.js";
import { TOKEN_REVOKED } from "../auth/tokens.js";
import { type JsonBody, rawArgs } from "../body.js";
import { badFields, json } from "../problem.js";
import { PEOPLE, route } from "../route.js";
import { answers } from "../schemas.js";
import type { ServerState } from "../state.js";
import { ARGS } from "./propose.js";

const { note } = inputs.approval.shape;
// `elsewhere` ends a hold without its approvers, so it is left to whoever has the ledger.
const { by: _resolver, roles: _roles, elsewhere: _elsewhere, ...resolution } = inputs.resolution.shape;
const { dryRun, despitePause } = inputs.undo.shape;
const digest = z.string("must be the digest of the version that you saw");

/** A result goes into the record, so a number in it must not be rounded on the way. */
export function exactResult({ services }: ServerState, { sources }: JsonBody): Json | undefined {
  const source = sources.get("result");
  try {
    return source === undefined ? undefined : parseStrictly(source, services.policy.bounds);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw badFields([{ ...error.problem, path: ["result", ...error.problem.path] }]);
  }
}

export const deciding = [
  route({
    id: "approve",
    method: "POST",
    path: "/v1/actions/:id/approve",
    summary: "Vote for a held action, or edit it with `args` or `input`. The last vote needed runs it.",
    who: [...PEOPLE, "requester"],
    body: strictObject({
      digest: digest.describe("That of the version which the approver saw."),
      args: ARGS.describe("Replaces all the arguments: an object, or JSON text."),
      input: ARGS.describe("In place of args, for an action that shows an input."),
      grant: inputs.approval.shape.grant.describe(
        "Also approves later calls like this one. It cannot go with an edit.",
      ),
      note,
    }),
    large: true,
    answer: answers.Approved,
    async handle(call) {
      const { gate, caller, id, body, sent } = call;
      const edit = { args: rawArgs(sent), input: rawArgs(sent, "input") };
      const asRequester = caller.kind === "requester";
      const beyond = Object.keys(body).find((key) => asRequester && key !== "digest");
      if (beyond)
        throw badFields([{ path: [beyond], message: "is not for a requester, who only confirms" }], 403, "forbidden");
      const withToken = !usesApplicationSignIn(call);
      const outcome = await gate.approve(id, {
        ...body,
        ...edit,
        by: caller.id,
        roles: caller.roles,
        asRequester,
        withToken,
      });
      // The token may have been revoked while the grant was being made, and so before there was a grant to end.
      if (outcome.grant && withToken && !(await hasSameRights(call)))
        outcome.grant = await gate.revoke(outcome.grant.id, { by: TOKEN_REVOKED });
      return json(outcome);
    },
  }),
  route({
    id: "reject",
    method: "POST",
    path: "/v1/actions/:id/reject",
    summary: "Reject a held action. The model is shown the note.",
    who: [...PEOPLE, "requester"],
    body: strictObject({
      note,
      digest: digest.optional().describe("Not checked: a rejection ends every version."),
      ifDigest: digest.optional().describe("Rejects only the version that this names."),
    }),
    answer: answers.Outcome,
    handle: async ({ gate, caller, id, body }) =>
      json(await gate.reject(id, { note: body.note, ifDigest: body.ifDigest, by: caller.id, roles: caller.roles })),
  }),
  route({
    id: "cancel",
    method: "POST",
    path: "/v1/actions/:id/cancel",
    summary: "Withdraw a held action.",
    // Cancelling takes no role, so an approver could use it to end what they may not reject.
    who: ["agent", "admin"],
    body: z.strictObject({}, "unknown key"),
    answer: answers.Outcome,
    handle: async ({ gate, caller, id }) => json(await gate.cancel(id, { by: caller.id })),
  }),
  route({
    id: "resolve",
    method: "POST",
    path: "/v1/actions/:id/resolve",
    summary: "Say whether an unknown action took effect. It takes a role that could have approved it.",
    who: PEOPLE,
    body: strictObject({
      ...resolution,
      result: resolution.result.describe("What the tool would have returned."),
      attempt: resolution.attempt.describe("The action's attempts. If it has run again since, the ruling is refused."),
    }),
    large: true,
    answer: answers.Outcome,
    handle: async ({ server, gate, caller, id, body, sent }) =>
      json(await gate.resolve(id, { ...body, result: exactResult(server, sent), by: caller.id, roles: caller.roles })),
  }),
  route({
    id: "acknowledge",
    method: "POST",
    path: "/v1/actions/:id/acknowledge",
    summary: "Say that you have seen an action's contradiction, which is then no longer shown.",
    who: PEOPLE,
    body: strictObject({ note }),
    answer: answers.Outcome,
    handle: async ({ gate, caller, id, body }) => json(await gate.acknowledge(id, { ...body, by: caller.id })),
  }),
  route({
    id: "undo",
    method: "POST",
    path: "/v1/actions/:id/undo",
    summary: "Run an executed action's inverse. With `dryRun`, only say whether it could run.",
    who: ["admin"],
    body: strictObject({ dryRun, despitePause: despitePause.describe("Only for a token that has no tenant.") }),
    answer: answers.Outcome,
    async handle({ gate, caller, id, body }) {
      if (body.despitePause && caller.tenants !== "all") {
        throw badFields([{ path: ["despitePause"], message: "takes a token that has no tenant" }], 403, "forbidden");
      }
      return json(await gate.undo(id, { ...body, dryRun: body.dryRun || undefined, by: caller.id }));
    },
  }),
];
