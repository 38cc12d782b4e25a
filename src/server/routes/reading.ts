import { z } from "zod";
import { isLive, STATUSES } from "../../core/lifecycle.js";
import { WOULD_HAVE } from "../../core/observe.js";
import { inputs } from "../../gate/index.js";
import { oneOf, strictObject } from "../../util/problems.js";
import { narrow, narrowActions, readByTenant, tenantFor } from "../auth/scope.js";
import { seesSensitive, viewFor } from "../auth/views.js";
import { jsonBytes, largeJson, MOST_PAGE_CHARACTERS, readInTurn } from "../large-replies.js";
import { isProposerConnected, waitIfAsked, waitQuery } from "../long-poll.js";
import { nameFilters, params } from "../params.js";
import { json } from "../problem.js";
import { ANY_TOKEN, PEOPLE, route, WITH_REQUESTER } from "../route.js";
import { answers } from "../schemas.js";

const foldPlans = inputs.list.shape.foldPlans.describe("Takes only the first matching step of each plan.");
const selection = { status: params.statuses, foldPlans, ...nameFilters };
const { ref, requester, search, order, cursor } = inputs.list.shape;

export const reading = [
  route({
    id: "listActions",
    method: "GET",
    path: "/v1/actions",
    summary: "A page of actions, with sensitive arguments masked. An agent or a requester sees only its own.",
    who: WITH_REQUESTER,
    query: strictObject({
      ...selection,
      wouldHave: z.array(oneOf(WOULD_HAVE)).min(1).optional().describe("Only what observe mode let through."),
      ref: ref.describe("The outside system's name for a deferred action."),
      requester: requester.describe("Its onBehalfOf, or else its principal. A page may be short and not the last."),
      search,
      order: order.describe("The default is oldest."),
      cursor: cursor.describe(
        "From the page before. Follow it until it is null, since a page ends early at about 4 MB.",
      ),
      limit: params.limit,
    }),
    answer: answers.ActionPage,
    async handle(call) {
      const { server, caller } = call;
      const filter = narrowActions(caller, call.query);
      const bytes = await readInTurn(call, async () => {
        const page = await server.services.listActions(filter, MOST_PAGE_CHARACTERS, (each) => viewFor(caller, each));
        return jsonBytes(page);
      });
      return largeJson(call, bytes);
    },
  }),
  route({
    id: "getAction",
    method: "GET",
    path: "/v1/actions/:id",
    summary: "One action. Only an approver or an admin sees its sensitive arguments.",
    who: WITH_REQUESTER,
    query: waitQuery,
    answer: answers.Action,
    async handle(call) {
      await waitIfAsked(call);
      const { gate, caller, id } = call;
      return largeJson(call, jsonBytes(viewFor(caller, await gate.get(id, { reveal: seesSensitive(caller) }))));
    },
  }),
  route({
    id: "getOutcome",
    method: "GET",
    path: "/v1/actions/:id/outcome",
    summary: "An action's outcome, as the model should be told it.",
    who: WITH_REQUESTER,
    query: waitQuery,
    answer: answers.Outcome,
    async handle(call) {
      await waitIfAsked(call);
      return json(await call.gate.wait(call.id, { timeoutMs: 0, isConnected: isProposerConnected(call) }));
    },
  }),
  route({
    id: "getSchema",
    method: "GET",
    path: "/v1/actions/:id/schema",
    summary: "The JSON Schema that an edit must fit. Null if the action was never held.",
    who: PEOPLE,
    answer: answers.InputSchema,
    handle: async ({ server, id }) => json({ schema: (await server.services.heldSchema(id)) ?? null }),
  }),
  route({
    id: "countActions",
    method: "GET",
    path: "/v1/counts",
    summary: "How many actions have each status. By default: pending, approved, running, accepted and unknown.",
    who: ANY_TOKEN,
    query: strictObject(selection),
    answer: answers.Counts,
    async handle({ server, caller, query }) {
      const { status = STATUSES.filter(isLive), ...filter } = narrow(caller, query);
      const counts = [...new Set(status)].map(async (each) => [
        each,
        await server.services.ledger.countActions({ ...filter, statuses: [each] }),
      ]);
      return json({ counts: Object.fromEntries(await Promise.all(counts)) });
    },
  }),
  route({
    id: "listContradictions",
    method: "GET",
    path: "/v1/contradictions",
    summary: "The actions whose contradiction nobody has acknowledged: the oldest 100.",
    who: PEOPLE,
    answer: answers.Contradictions,
    async handle({ gate, caller }) {
      const actions = await readByTenant(caller, undefined, (tenant) => gate.contradictions({ tenant }));
      return json({ actions: actions.flat().map((action) => viewFor(caller, action)) });
    },
  }),
  route({
    id: "listTools",
    method: "GET",
    path: "/v1/tools",
    summary: "The allowed tools, as a provider wants them listed. The default format is mcp.",
    who: ANY_TOKEN,
    query: strictObject({ format: inputs.format.optional(), tenant: params.name, session: params.name }),
    answer: answers.Declarations,
    handle: ({ gate, caller, query: { format = "mcp", tenant, session } }) =>
      json(gate.declarations(format, { tenant: tenantFor(caller, tenant), session })),
  }),
];
