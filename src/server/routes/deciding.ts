import { z } from "zod";
import { inputs } from "../../gate/index.js";
import { strictObject } from "../../util/problems.js";
import { hasSameRights, usesApplicationSignIn } from "../auth/callers.js";
import { TOKEN_REVOKED } from "../auth/tokens.js";
import { exactResult, rawArgs } from "../body.js";
import { NO_FIELDS, params } from "../params.js";
import { forbiddenField, json, type Refusal } from "../problem.js";
import { PEOPLE, route } from "../route.js";
import { answers } from "../schemas.js";

const { note } = inputs.approval.shape;
// `elsewhere` ends a hold without its approvers, so it is left to whoever has the ledger.
const { by: _resolver, roles: _roles, elsewhere: _elsewhere, ...resolution } = inputs.resolution.shape;
const { dryRun, despitePause } = inputs.undo.shape;
const digest = z.string("must be the digest of the version that you saw");

/** Refuses a requester's edit, grant or note. The model would be told that note as an approver's. */
export function onlyConfirms(field: string): Refusal {
  return forbiddenField(field, "is not for a requester, who only confirms");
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
      args: params.args.describe("Replaces all the arguments: an object, or JSON text."),
      input: params.args.describe("In place of args, for an action that shows an input."),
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
      const extra = Object.keys(body).find((key) => key !== "digest");
      if (asRequester && extra) throw onlyConfirms(extra);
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
    body: NO_FIELDS,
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
        throw forbiddenField("despitePause", "takes a token that has no tenant");
      }
      return json(await gate.undo(id, { ...body, dryRun: body.dryRun || undefined, by: caller.id }));
    },
  }),
];
