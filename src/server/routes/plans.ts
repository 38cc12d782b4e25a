import { z } from "zod";
import { inputs, type PlanProposal } from "../../gate/index.js";
import { strictObject } from "../../util/problems.js";
import { seesSensitive, viewFor } from "../auth/views.js";
import { itemsOf, rawArgs } from "../body.js";
import { jsonBytes, largeJson } from "../large-replies.js";
import { isProposerConnected, waitIfAsked, waitQuery } from "../long-poll.js";
import { NO_FIELDS } from "../params.js";
import { json } from "../problem.js";
import { answerOnce, DELIVERY_HEADERS } from "../redeliveries.js";
import { PEOPLE, route, WITH_REQUESTER } from "../route.js";
import { answers } from "../schemas.js";
import { onlyConfirms } from "./deciding.js";
import { principalOf, proposalFields } from "./propose.js";

const { title, steps, onFailure, resumed } = inputs.plan.shape;
const { note, skip } = inputs.planApproval.shape;

export const plans = [
  route({
    id: "proposePlan",
    method: "POST",
    path: "/v1/plans",
    summary: "Propose calls that take one decision and run in order. Every outcome is a 200, whatever its status.",
    who: ["agent"],
    headers: DELIVERY_HEADERS,
    body: strictObject({
      ...proposalFields,
      title: title.describe("Shown to approvers."),
      steps,
      onFailure: onFailure.describe("After a step that does not execute. The default is stop."),
      resumed: resumed.describe("This very plan was sent before, under this callId. It is not judged afresh."),
    }),
    large: true,
    answer: answers.Plan,
    handle(call) {
      const { gate, caller, body, sent } = call;
      const sentSteps = itemsOf(sent, "steps");
      return answerOnce(call, undefined, (isSentAgain, isConnected) =>
        gate.proposePlan({
          ...body,
          steps: body.steps.map((step, position) => ({ ...step, args: rawArgs(sentSteps[position] ?? sent) })),
          principal: principalOf(caller, body.principal),
          resumed: body.resumed || isSentAgain,
          isConnected,
        } as PlanProposal),
      );
    },
  }),
  route({
    id: "getPlan",
    method: "GET",
    path: "/v1/plans/:id",
    summary: "A plan, with an outcome for each step.",
    who: WITH_REQUESTER,
    query: strictObject({
      ...waitQuery.shape,
      details: z.boolean().optional().describe("Adds the steps as actions. Only a person sees sensitive arguments."),
    }),
    answer: answers.Plan,
    async handle(call) {
      const { gate, caller, id, query } = call;
      await waitIfAsked(call, gate.waitPlan);
      const plan = await (query.details
        ? gate.getPlan(id, { details: true, reveal: seesSensitive(caller) })
        : gate.waitPlan(id, { timeoutMs: 0, isConnected: isProposerConnected(call) }));
      return largeJson(call, jsonBytes({ ...plan, actions: plan.actions?.map((action) => viewFor(caller, action)) }));
    },
  }),
  route({
    id: "approvePlan",
    method: "POST",
    path: "/v1/plans/:id/approve",
    summary: "Vote for every step that you may decide. The last vote needed runs the plan.",
    who: [...PEOPLE, "requester"],
    body: strictObject({
      digest: inputs.planApproval.shape.digest.describe("That of the version which the approver saw."),
      skip: skip.describe("The positions of the steps to leave out, from 0."),
      note,
    }),
    answer: answers.Plan,
    async handle({ gate, caller, id, body }) {
      const asRequester = caller.kind === "requester";
      if (asRequester && body.note !== undefined) throw onlyConfirms("note");
      return json(await gate.approvePlan(id, { ...body, by: caller.id, roles: caller.roles, asRequester }));
    },
  }),
  route({
    id: "rejectPlan",
    method: "POST",
    path: "/v1/plans/:id/reject",
    summary: "Reject every step that has not started. The model is shown the note.",
    who: [...PEOPLE, "requester"],
    body: strictObject({ note }),
    answer: answers.Plan,
    handle: async ({ gate, caller, id, body }) =>
      json(await gate.rejectPlan(id, { ...body, by: caller.id, roles: caller.roles })),
  }),
  route({
    id: "cancelPlan",
    method: "POST",
    path: "/v1/plans/:id/cancel",
    summary: "Withdraw every step that has not started.",
    who: ["agent", "admin"],
    body: NO_FIELDS,
    answer: answers.Plan,
    handle: async ({ gate, caller, id }) => json(await gate.cancelPlan(id, { by: caller.id })),
  }),
  route({
    id: "rollbackPlan",
    method: "POST",
    path: "/v1/plans/:id/rollback",
    summary: "Cancel every step that has not started, and undo those that ran, the last first.",
    who: ["admin"],
    body: strictObject({ dryRun: inputs.undo.shape.dryRun.describe("Only say what would be undone.") }),
    answer: answers.Document,
    handle: async ({ gate, caller, id, body }) =>
      json(await gate.rollback({ plan: id, dryRun: body.dryRun || undefined, by: caller.id })),
  }),
];
