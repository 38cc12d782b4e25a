import { type PauseScope, pauseOver, sameScope } from "../../core/pause.js";
import { everyAction, type Gate, inputs, type PauseView } from "../../gate/index.js";
import { matcher } from "../../util/globs.js";
import { strictObject } from "../../util/problems.js";
import { isInScope, readByTenant, scopeFor, tenantFor } from "../auth/scope.js";
import type { Caller } from "../auth/token-store.js";
import { limitsFor } from "../auth/views.js";
import { asReport } from "../large-replies.js";
import { params } from "../params.js";
import { forbiddenField, json, type Reply } from "../problem.js";
import { PEOPLE, route } from "../route.js";
import { answers } from "../schemas.js";

const { tenant, tool, reason, force } = inputs.pause.shape;
const { targetErrorRate } = inputs.report.shape;

function pausesFor(caller: Caller, pauses: PauseView[], more?: object): Reply {
  return json({ pauses: pauses.filter((pause) => isInScope(scopeFor(caller), pause)), ...more });
}

/** The pauses that would remain, and how many of this one's approved actions they would let go and hold. */
async function previewResume(gate: Gate, caller: Caller, scope: PauseScope): Promise<Reply> {
  const pauses = await gate.pauses();
  const remaining = pauses.filter((pause) => !sameScope(pause, scope));
  const counts = { released: 0, stillHeld: 0 };
  for await (const action of everyAction(gate, { status: "approved", tenant: scope.tenant })) {
    if (pauseOver(remaining, action, matcher)) counts.stillHeld += Number(!!pauseOver([scope], action, matcher));
    else if (pauseOver(pauses, action, matcher)) counts.released += 1;
  }
  return pausesFor(caller, remaining, counts);
}

export const oversight = [
  route({
    id: "listLimits",
    method: "GET",
    path: "/v1/limits",
    summary: "The policy's limits, and how much of each is used. A tenant sees no use of a global limit.",
    who: PEOPLE,
    query: inputs.limits,
    answer: answers.Limits,
    async handle({ gate, caller, query }) {
      // Sensitive values are masked for an auditor, and a count would confirm a guess at one.
      if (caller.kind === "auditor" && query.by !== undefined)
        throw forbiddenField("by", "takes an approver or admin token");
      const views = await readByTenant(caller, query.tenant, (tenant) => gate.limits({ ...query, tenant }));
      const limits = (views[0] ?? []).map((limit) => ({
        ...limit,
        usage: views
          .flat()
          .flatMap(({ name, usage }) => (name === limit.name ? usage : []))
          .sort((left, right) => Number(right.used) - Number(left.used)),
      }));
      return json({ limits: limitsFor(caller, limits) });
    },
  }),
  route({
    id: "report",
    method: "GET",
    path: "/v1/report",
    summary: "How people decided held calls, by tool, rule and confidence.",
    who: PEOPLE,
    query: strictObject({
      tenant,
      tool: params.name,
      since: params.time,
      until: params.time,
      targetErrorRate: targetErrorRate.describe("The share of wrong calls that may run unseen. The default is 0.05."),
    }),
    answer: answers.Report,
    async handle(call) {
      const { gate, caller, query } = call;
      const options = { ...query, ...scopeFor(caller, query.tenant) };
      return json(await asReport(call, (signal) => gate.report({ ...options, signal })));
    },
  }),
  route({
    id: "listPauses",
    method: "GET",
    path: "/v1/pauses",
    summary: "The pauses in force.",
    who: PEOPLE,
    answer: answers.Pauses,
    handle: async ({ gate, caller }) => pausesFor(caller, await gate.pauses()),
  }),
  route({
    id: "listNames",
    method: "GET",
    path: "/v1/names",
    summary: "The `tools` and `tenants` that are known, to choose a pause from. A tenant sees only its own.",
    who: PEOPLE,
    answer: answers.Names,
    async handle({ server, caller }) {
      const names = await readByTenant(caller, undefined, (tenant) => server.services.knownNames(tenant));
      const tools = [...new Set(names.flatMap((each) => each.tools))].sort();
      return json({ tools, tenants: names.flatMap((each) => each.tenants) });
    },
  }),
  route({
    id: "pause",
    method: "POST",
    path: "/v1/pause",
    summary: "Stop new runs. A token that has a tenant pauses only that tenant.",
    who: PEOPLE,
    body: strictObject({
      tenant,
      tool: tool.describe("A name or a glob. The default is every tool."),
      reason,
      force: force.describe("Takes a name that is a near miss of a known one, which is otherwise a 400."),
    }),
    answer: answers.Pauses,
    async handle({ server, caller, body }) {
      const scope = { tenant: tenantFor(caller, body.tenant), isOwnTenant: caller.tenants !== "all" };
      return pausesFor(caller, await server.services.pause({ ...body, ...scope, by: caller.id }));
    },
  }),
  route({
    id: "resume",
    method: "POST",
    path: "/v1/resume",
    summary: "Lift the pause that has exactly this scope.",
    who: ["admin"],
    body: strictObject({
      tenant,
      tool,
      dryRun: inputs.undo.shape.dryRun.describe(
        "Lifts nothing. It gives the pauses that would remain, and counts approved actions in `released` and `stillHeld`.",
      ),
    }),
    answer: answers.Pauses,
    async handle({ gate, caller, body }) {
      const scope = { tenant: tenantFor(caller, body.tenant), tool: body.tool };
      if (body.dryRun) return previewResume(gate, caller, scope);
      return pausesFor(caller, await gate.resume({ ...scope, by: caller.id }));
    },
  }),
];
