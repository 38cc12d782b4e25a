import { z } from "zod";
import { completePrincipal } from "../../core/principal.js";
import { inputs, type PlanProposal } from "../../gate/index.js";
import { strictObject } from "../../util/problems.js";
import { viewFor } from "../auth/scope.js";
import { itemsOf, rawArgs } from "../body.js";
import { jsonBytes, largeJson } from "../large-replies.js";
import { badFields, json } from "../problem.js";
import { PEOPLE, route, WITH_REQUESTER } from "../route.js";
import { answers } from "../schemas.js";
import { agreed, answerOnce } from "./propose.js";
import { isProposerConnected, waitIfAsked, waiting } from "./reading.js";

const { session, principal, onBehalfOf, title, steps, onFailure, callId, hold, resumed } = inputs.plan.shape;
const { note, skip } = inputs.planApproval.shape;

export const plans = [
  route({
    id: "proposePlan",
    method: "POST",
    path: "/v1/plans",
    summary: "Propose calls that take one decision and run in order. Every outcome is a 200, whatever its status.",
    who: ["agent"],
    headers: {
      "Countersign-Delivery": "A random id, the same on each retry of one request, which then gets the first answer.",
      "Countersign-Retry": "How often this delivery was sent before.",
    },
    body: strictObject({
      session: session.describe("The conversation."),
      principal: principal.describe("The token decides. If given, it must agree with the token."),
      onBehalfOf: onBehalfOf.describe("The person for whom the agent acts. It gives the agent no rights."),
      title: title.describe("Shown to approvers."),
      steps,
      onFailure: onFailure.describe("After a step that does not execute. The default is stop."),
      callId: callId.describe("The model's id for the call."),
      hold: hold.describe("Asks a person even where the policy would allow. Text is the reason that they are shown."),
      resumed: resumed.describe("This very plan was sent before, under this callId. It is not judged afresh."),
    }),
    large: true,
    answer: answers.Plan,
    handle(call) {
      const { gate, request, caller, body, sent } = call;
      const sentSteps = itemsOf(sent, "steps");
      return answerOnce(call, undefined, (isSentAgain) =>
        gate.proposePlan({
          ...body,
          steps: body.steps.map((step, position) => ({ ...step, args: rawArgs(sentSteps[position] ?? sent) })),
          principal: agreed(completePrincipal(caller), body.principal),
          resumed: body.resumed || isSentAgain,
          isConnected: () => !request.signal.aborted,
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
      ...waiting.shape,
      details: z.boolean().optional().describe("Adds the steps as actions. Only a person sees sensitive arguments."),
    }),
    answer: answers.Plan,
    async handle(call) {
      const { gate, caller, id, query } = call;
      await waitIfAsked(call, gate.waitPlan);
      if (!query.details)
        return largeJson(
          call,
          jsonBytes(await gate.waitPlan(id, { timeoutMs: 0, isConnected: isProposerConnected(call) })),
        );
      const plan = await gate.getPlan(id, { details: true, reveal: PEOPLE.some((kind) => kind === caller.kind) });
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
      // The model is told a vote's note as an approver's.
      if (asRequester && body.note !== undefined)
        throw badFields([{ path: ["note"], message: "is not for a requester, who only confirms" }], 403, "forbidden");
      return json(await gate.approvePlan(id, { ...body, by: caller.id, roles: caller.roles, asRequester }));
    },
  }),
  route({
    id: "rejectPlan",
    method: "POST",
    path: "/v1/plans/:id/reject",
    summary: "Reject every step that has not started. The model is shown the note.",
    who: [...PEOPLE, "requester"],
    body: strictObject({
      note,
      digest: z.string().optional().describe("Not checked: a rejection ends every version."),
      ifDigest: inputs.rejection.shape.ifDigest.describe("Rejects only the version that this names."),
    }),
    answer: answers.Plan,
    handle: async ({ gate, caller, id, body }) =>
      json(await gate.rejectPlan(id, { note: body.note, ifDigest: body.ifDigest, by: caller.id, roles: caller.roles })),
  }),
  route({
    id: "cancelPlan",
    method: "POST",
    path: "/v1/plans/:id/cancel",
    summary: "Withdraw every step that has not started.",
    who: ["agent", "admin"],
    body: z.strictObject({}, "unknown key"),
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
