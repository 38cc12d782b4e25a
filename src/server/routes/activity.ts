import { z } from "zod";
import { type CallFilter, DECISIONS, FIRST_VERDICTS } from "../../audit/activity/types.js";
import { WOULD_HAVE } from "../../core/observe.js";
import { inputs } from "../../gate/index.js";
import { oneOf, strictObject } from "../../util/problems.js";
import { scopeFor } from "../auth/scope.js";
import type { Caller } from "../auth/token-store.js";
import { viewFor } from "../auth/views.js";
import { asReport, jsonBytes, largeJson, MOST_PAGE_CHARACTERS } from "../large-replies.js";
import { params } from "../params.js";
import { json } from "../problem.js";
import { PEOPLE, route } from "../route.js";
import { answers } from "../schemas.js";

const milliseconds = z.number().nonnegative().optional();

const choice = {
  tenant: params.name,
  tool: params.name,
  since: params.time,
  until: params.time,
  timeZone: inputs.report.shape.timeZone.describe("The zone of those times and of each day. The default is UTC."),
  verdict: oneOf(FIRST_VERDICTS).optional().describe("What the gate said when the call was proposed."),
  rule: z.string().optional().describe("The rule or limit that decided, or with `wouldHave` the one that would have."),
  noRule: oneOf(["true"]).optional().describe("In place of `rule`: the calls that no rule or limit decided."),
  decision: oneOf(DECISIONS).optional().describe("What became of a held call."),
  afterMs: milliseconds.describe("People took longer than this to decide."),
  withinMs: milliseconds.describe("People took no longer than this to decide."),
  wouldHave: oneOf(WOULD_HAVE).optional(),
};

function filterFor(caller: Caller, { noRule, ...query }: CallFilter & { noRule?: string }): CallFilter {
  return { ...query, ...scopeFor(caller, query.tenant), rule: noRule ? null : query.rule };
}

export const activity = [
  route({
    id: "activity",
    method: "GET",
    path: "/v1/activity",
    summary: "Calls by verdict over time, what held them, how long people took, and what observe mode let through.",
    who: PEOPLE,
    query: strictObject({
      ...choice,
      step: oneOf(["day", "hour"]).optional().describe("The length of each period. The default is day."),
    }),
    answer: answers.Activity,
    async handle(call) {
      const { step, ...query } = call.query;
      const options = { ...filterFor(call.caller, query), step };
      return json(await asReport(call, (signal) => call.server.services.activity({ ...options, signal })));
    },
  }),
  route({
    id: "listActivityActions",
    method: "GET",
    path: "/v1/activity/actions",
    summary: "A page of the actions that `/v1/activity` counts with the same parameters, newest first.",
    who: PEOPLE,
    query: strictObject({
      ...choice,
      cursor: z
        .string()
        .regex(/^act_[0-9a-z]{25}(_[0-9]{2})?$/, "must be the cursor of an earlier page")
        .optional()
        .describe("From the page before. Follow it until it is null."),
      limit: params.limit,
    }),
    answer: answers.ActionPage,
    async handle(call) {
      const { server, caller } = call;
      const { cursor: after, limit = 100, ...query } = call.query;
      const filter = filterFor(caller, query);
      const page = await asReport(call, (signal) =>
        server.services.listCalls(filter, { after, limit, signal, mostCharacters: MOST_PAGE_CHARACTERS }),
      );
      return largeJson(call, jsonBytes({ ...page, actions: page.actions.map((action) => viewFor(caller, action)) }));
    },
  }),
];
