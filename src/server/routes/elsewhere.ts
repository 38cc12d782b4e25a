import { inputs } from "../../gate/index.js";
import { strictObject } from "../../util/problems.js";
import { exactResult } from "../body.js";
import { NO_FIELDS } from "../params.js";
import { badField, json } from "../problem.js";
import { route } from "../route.js";
import { answers } from "../schemas.js";

const { status, attempt, result, error } = inputs.settlement.shape;

export const elsewhere = [
  route({
    id: "claim",
    method: "POST",
    path: "/v1/actions/:id/claim",
    summary: "Ask to run an approved external action. Run it only if the outcome has `claim`, which one caller gets.",
    who: ["agent"],
    body: NO_FIELDS,
    answer: answers.Outcome,
    handle: async ({ gate, caller, id }) => json(await gate.claim(id, { by: caller.id })),
  }),
  route({
    id: "renew",
    method: "POST",
    path: "/v1/actions/:id/renew",
    summary: "Extend a claim's lease. If the outcome is not `running`, the claim is lost.",
    who: ["agent"],
    body: strictObject({ attempt: inputs.renewal.shape.attempt.describe("From the claim.") }),
    answer: answers.Outcome,
    // A worker that is at work must not lose its claim, or its result, to a restart of the server.
    whileDraining: true,
    handle: async ({ gate, caller, id, body }) => json(await gate.renew(id, { ...body, claimant: caller.id })),
  }),
  route({
    id: "settle",
    method: "POST",
    path: "/v1/actions/:id/settle",
    summary:
      "Record how an action ended. An agent may settle only what it claimed, and an admin a deferred action too.",
    who: ["agent", "admin"],
    body: strictObject({
      status: status.describe("Give failed only if it certainly did not take effect."),
      attempt: attempt.describe("From the claim. An agent must send it."),
      result: result.describe("What the tool gave. It cannot go with unknown."),
      error: error.describe("With failed or unknown: what went wrong. The model is shown it."),
    }),
    large: true,
    answer: answers.Outcome,
    whileDraining: true,
    async handle({ server, gate, caller, id, body, sent }) {
      const claimant = caller.kind === "agent" ? caller.id : undefined;
      if (claimant !== undefined && body.attempt === undefined)
        throw badField("attempt", "must be the attempt that the claim gave");
      return json(await gate.settle(id, { ...body, result: exactResult(server, sent), by: caller.id, claimant }));
    },
  }),
];
