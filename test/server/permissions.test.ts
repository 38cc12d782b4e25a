import { expect, test } from "vitest";
import { createToken, revokeToken } from "../../src/server/index.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { recordingTool } from "../support/gates.js";
import { CARD, callerOf, eventsOf, openServer } from "./support.js";

const acme = { tenant: "acme" };
const rival = { tenant: "rival" };

/** The actions are proposed by `owner`. The rival's agent has the same id. */
const TOKENS = {
  owner: { kind: "agent", id: "bot", ...acme },
  colleague: { kind: "agent", id: "other-bot", ...acme },
  approver: { kind: "approver", id: "ann", ...acme },
  admin: { kind: "admin", id: "ada", ...acme },
  operator: { kind: "admin", id: "root" },
  rivalAgent: { kind: "agent", id: "bot", ...rival },
  rivalApprover: { kind: "approver", id: "ann", ...rival },
  rivalAdmin: { kind: "admin", id: "ada", ...rival },
};
const WITHOUT_TOKEN = ["none", "madeUp", "revoked", "expired"];

const OPEN = [200, 200, 200, 200, 200, 200, 200, 200];
const AGENTS = [200, 200, 403, 403, 403, 200, 403, 403];
const PEOPLE = [403, 403, 200, 200, 200, 403, 200, 200];
const OWN_ACTION = [200, 404, 200, 200, 200, 404, 404, 404];
const OWNER = [200, 404, 403, 403, 403, 404, 403, 403];
const OWN_PEOPLE = [403, 403, 200, 200, 200, 403, 404, 404];

/** For each route: the statuses, in the order of TOKENS; the tool whose action it acts on; and its body. */
const TABLE = {
  "POST /v1/actions": { statuses: AGENTS, body: () => ({ session: "s", tool: "look" }) },
  "GET /v1/actions": { statuses: OPEN },
  "GET /v1/actions/:id": { statuses: OWN_ACTION },
  "GET /v1/actions/:id/outcome": { statuses: OWN_ACTION },
  "GET /v1/actions/:id/schema": { statuses: OWN_PEOPLE },
  "POST /v1/actions/:id/approve": { statuses: OWN_PEOPLE, body: ({ digest }) => ({ digest }) },
  "POST /v1/actions/:id/preview-grant": { statuses: OWN_PEOPLE, body: () => ({ grant: { for: "1h" } }) },
  "GET /v1/grants": { statuses: PEOPLE, isGranted: true },
  "POST /v1/grants/:grant/revoke": { statuses: OWN_PEOPLE, isGranted: true },
  "POST /v1/actions/:id/reject": { statuses: OWN_PEOPLE },
  "POST /v1/actions/:id/cancel": { statuses: [200, 404, 403, 200, 200, 404, 403, 404] },
  "POST /v1/actions/:id/resolve": { statuses: OWN_PEOPLE, tool: "lose", body: () => ({ executed: true }) },
  "POST /v1/actions/:id/undo": { statuses: [403, 403, 403, 200, 200, 403, 403, 404], tool: "jot" },
  "POST /v1/actions/:id/acknowledge": { statuses: [403, 403, 409, 409, 409, 403, 404, 404] },
  "POST /v1/actions/:id/claim": { statuses: OWNER, tool: "ship" },
  "POST /v1/actions/:id/renew": { statuses: OWNER, tool: "ship", isClaimed: true, body: () => ({ attempt: 1 }) },
  "POST /v1/actions/:id/settle": {
    statuses: [200, 404, 403, 200, 200, 404, 403, 404],
    tool: "ship",
    isClaimed: true,
    body: () => ({ attempt: 1, status: "executed" }),
  },
  "POST /v1/plans": { statuses: AGENTS, body: () => ({ session: "s", steps: [{ tool: "look" }] }) },
  "GET /v1/plans/:id": { statuses: OWN_ACTION },
  "POST /v1/plans/:id/approve": { statuses: OWN_PEOPLE, body: ({ digest }) => ({ digest }) },
  "POST /v1/plans/:id/reject": { statuses: OWN_PEOPLE },
  "POST /v1/plans/:id/cancel": { statuses: [200, 404, 403, 200, 200, 404, 403, 404] },
  "POST /v1/plans/:id/rollback": { statuses: [403, 403, 403, 200, 200, 403, 403, 404] },
  "GET /v1/contradictions": { statuses: PEOPLE },
  "GET /v1/counts": { statuses: OPEN },
  "GET /v1/tools": { statuses: OPEN },
  "GET /v1/events": { statuses: OPEN },
  "GET /v1/events/stream": { statuses: OPEN },
  "GET /v1/limits": { statuses: PEOPLE },
  "GET /v1/report": { statuses: PEOPLE },
  "GET /v1/activity": { statuses: PEOPLE },
  "GET /v1/activity/actions": { statuses: PEOPLE },
  "GET /v1/pauses": { statuses: PEOPLE },
  "GET /v1/names": { statuses: PEOPLE },
  "POST /v1/pause": { statuses: PEOPLE, body: () => ({ tool: "look" }) },
  "POST /v1/resume": { statuses: [403, 403, 403, 200, 200, 403, 403, 200] },
  "GET /v1/me": { statuses: OPEN },
  "POST /v1/sign-in": { statuses: PEOPLE, body: (_, token = "") => ({ token }) },
  "POST /v1/sign-out": { statuses: OPEN, without: 200 },
  "POST /mcp": { statuses: AGENTS },
  "GET /mcp": { statuses: AGENTS },
  "DELETE /mcp": { statuses: AGENTS },
  "GET /healthz": { statuses: OPEN, without: 200 },
  "GET /readyz": { statuses: OPEN, without: 200 },
  "GET /openapi.json": { statuses: OPEN, without: 200 },
  "GET /metrics": { statuses: [403, 403, 403, 403, 200, 403, 403, 403] },
};

const nameOf = ({ method, path }) => `${method} ${path}`;

/** Proposes a call, as a plan of one step for a route that takes a plan. `actionId` is then the plan's id. */
async function proposeFor({ path }, gate, { tool, args, ...rest }) {
  if (!path.startsWith("/v1/plans")) return gate.propose({ tool, args, ...rest });
  const { planId, digest } = await gate.proposePlan({ steps: [{ tool, args }], ...rest });
  return { actionId: planId, digest };
}

test("the table has every route", () => {
  expect(Object.keys(TABLE).sort()).toEqual(ROUTES.map(nameOf).sort());
});

test.each(ROUTES)("$method $path, with every kind of token", async (route) => {
  const { statuses, without = 401, tool = "pay", isClaimed, isGranted, body } = TABLE[nameOf(route)];
  let skew = 0;
  const { gate, url } = await openServer({
    clock: { now: () => Date.now() + skew },
    policy: {
      approval: { grants: "1h" },
      limits: [{ name: "calls", max: 1000, per: "tenant" }],
      tools: { pay: { tier: 3 }, ship: { external: true, tier: 2, input: { type: "object" } } },
    },
    server: { mcp: async (_request, principal) => Response.json(principal) },
  });
  const tokens = { madeUp: "cs_made-up" };
  const spares = { revoked: { id: "gone", kind: "admin" }, expired: { id: "old", kind: "admin", expires: "1m" } };
  for (const [name, fields] of Object.entries({ ...TOKENS, ...spares }))
    tokens[name] = (await createToken(gate, fields)).token;
  await revokeToken(gate, "gone");
  skew = 60_000;

  const ids = [];
  for (const [index, name] of [...Object.keys(TOKENS), ...WITHOUT_TOKEN].entries()) {
    const args = tool === "pay" ? { to: "a", amount: 1, card: CARD } : {};
    const outcome = await proposeFor(route, gate, {
      session: `acme-${index}`,
      tool,
      args,
      principal: { id: "bot", ...acme },
    });
    ids.push(outcome.actionId);
    if (isClaimed) await gate.claim(outcome.actionId, { by: "bot" });
    const { grant } = isGranted ? await gate.approve(outcome.actionId, { by: "lee", grant: { for: "1h" } }) : {};
    const before = await gate.events({ tenant: "acme" });

    const path = route.path.replace(":id", outcome.actionId).replace(":grant", grant?.id);
    const caller = callerOf(url, tokens[name]);
    const isStream = route.answer === "text/event-stream";
    const response = await caller.open(
      route.method,
      isStream ? `${path}?after=0` : path,
      body?.(outcome, tokens[name]),
    );
    expect(response.status, name).toBe(statuses[index] ?? without);

    let text = "";
    if (isStream && response.ok) {
      // It is read up to an event that the caller may see, which comes after all the others.
      const { id, tenant } = TOKENS[name];
      const last = await gate.propose({ session: "last", tool: "look", principal: { id, tenant } });
      const stream = eventsOf(response);
      do text = `${text}${JSON.stringify(await stream.next())}`;
      while (!text.includes(last.actionId));
    } else text = await response.text();

    if (!response.ok) {
      expect(response.headers.get("content-type")).toBe("application/problem+json");
      expect(await gate.events({ tenant: "acme" }), name).toEqual(before);
    } else if (typeof route.answer !== "string") route.answer.parse(JSON.parse(text));

    const isPerson = ["approver", "admin", "operator"].includes(name);
    expect(text.includes(CARD), name).toBe(isPerson && route.id === "getAction");
    if (name.startsWith("rival")) expect(text, name).not.toContain("acme");
    if (response.ok && !isPerson && name !== "owner") for (const id of ids) expect(text, name).not.toContain(id);
  }
});

test("an auditor reads what an approver reads, masked and within its tenant, and no route lets it change anything", async () => {
  const { gate, url } = await openServer({ server: { mcp: async () => Response.json({}) } });
  const principal = { id: "bot", ...acme };
  const held = await gate.propose({ session: "s", tool: "pay", args: { to: "a", amount: 1, card: CARD }, principal });
  const plan = await gate.proposePlan({
    session: "p",
    steps: [{ tool: "pay", args: { to: "a", amount: 1, card: CARD } }],
    principal,
  });
  const before = await gate.events();
  const columns = Object.keys(TOKENS);
  for (const [tenant, twin] of [
    ["acme", "approver"],
    [undefined, "approver"],
    ["rival", "rivalApprover"],
  ]) {
    const { token } = await createToken(gate, { id: "audrey", kind: "auditor", tenant, roles: ["finance"] });
    for (const route of ROUTES) {
      const { statuses, body } = TABLE[nameOf(route)];
      const path = route.path.replace(":id", route.path.startsWith("/v1/plans") ? plan.planId : held.actionId);
      const response = await callerOf(url, token).open(route.method, path, body?.(held, token));
      const isHarmless = route.method === "GET" || ["signIn", "signOut"].includes(route.id);
      expect(response.status, nameOf(route)).toBe(isHarmless ? statuses[columns.indexOf(twin)] : 403);
      if (route.answer === "text/event-stream") await response.body.cancel();
      else expect(await response.text(), nameOf(route)).not.toContain(tenant === "rival" ? "acme" : CARD);
    }
  }
  expect(await gate.events()).toEqual(before);
});

test("another tenant's action is answered exactly as one that does not exist", async () => {
  const { as } = await openServer();
  const { actionId } = await (await as("agent", acme)).propose("look");
  const other = await as("admin", rival);
  const [real, fake] = await Promise.all(
    [actionId, "act_0"].map((id) => other.get(`/v1/actions/${id}`, { "x-request-id": "r" })),
  );
  expect(real.text.replace(actionId, "act_0")).toBe(fake.text);
});

test("a tenant cannot name another in any query or body", async () => {
  const { as, gate } = await openServer();
  const admin = await as("admin", rival);
  const takingTenant = ROUTES.filter(({ query, body }) => (query ?? body)?.shape.tenant);
  expect(takingTenant.length).toBeGreaterThan(7);
  for (const { method, path, query } of takingTenant) {
    const { status, body } = await admin.send(method, query ? `${path}?tenant=acme` : path, query ? undefined : acme);
    expect([path, status, body.errors[0].field]).toEqual([path, 403, "tenant"]);
  }
  expect(await gate.pauses()).toEqual([]);
  expect((await (await as("agent")).get("/v1/actions?principal=other")).status).toBe(403);
});

test("a report counts only its token's tenant", async () => {
  const { as } = await openServer();
  await (await as("agent", acme)).propose("pay", { to: "a", amount: 1 });
  const report = async (kind, fields) => (await (await as(kind, fields)).get("/v1/report?targetErrorRate=0.1")).body;
  expect(await report("approver", acme)).toMatchObject({ targetErrorRate: 0.1, tools: [{ tool: "pay", held: 1 }] });
  expect((await report("admin")).tools).toHaveLength(1);
  expect((await report("admin", rival)).tools).toEqual([]);
});

test("a tenant's pause stops that tenant alone, and it cannot lift or pass the operator's", async () => {
  const { as } = await openServer();
  const [ours, theirs, agent, operator] = await Promise.all([
    as("admin", acme),
    as("admin", rival),
    as("agent", acme),
    as("admin"),
  ]);
  await theirs.post("/v1/pause", { reason: "rival's trouble" });
  const { status, actionId } = await agent.propose("jot");
  expect(status).toBe("executed");
  expect((await ours.get("/v1/pauses")).body.pauses).toEqual([]);
  expect((await ours.get("/v1/events")).text).not.toContain("rival");

  await operator.post("/v1/pause");
  expect((await ours.post("/v1/resume")).body.pauses).toEqual([{ by: "admin", at: expect.any(String) }]);
  expect((await ours.get("/v1/events")).body.events.at(-1).type).toBe("paused");
  expect((await agent.propose("look")).code).toBe("paused");
  expect((await ours.post(`/v1/actions/${actionId}/undo`, { despitePause: true })).status).toBe(403);
  expect((await operator.post(`/v1/actions/${actionId}/undo`, { despitePause: true })).body.status).toBe("executed");
});

test("no answer tells a tenant how much of a global limit the others have used", async () => {
  const limits = [{ name: "pot", tool: "pay", sum: "args.amount", max: "9000.5", per: "global" }];
  const { as } = await openServer({ policy: { limits } });
  await (await as("agent", rival)).propose("pay", { to: "a", amount: 1234.25 });
  const [agent, admin] = await Promise.all([as("agent", acme), as("admin", acme)]);
  const texts = [];
  for (const amount of [100, 8000]) {
    const outcome = await agent.propose("pay", { to: "a", amount });
    texts.push(JSON.stringify(outcome));
    for (const caller of [agent, admin]) texts.push((await caller.get(`/v1/actions/${outcome.actionId}`)).text);
  }
  for (const path of ["/v1/limits", "/v1/actions", "/v1/events"]) texts.push((await admin.get(path)).text);
  texts.push(JSON.stringify(await eventsOf(await admin.open("GET", "/v1/events/stream?after=0")).next()));
  expect((await (await as("admin")).get("/v1/actions?tenant=acme")).text).toContain("1234.25");
  expect(texts.join()).not.toMatch(/\d\d\d\.25/);
  expect((await (await as("admin")).get("/v1/limits")).body.limits[0].usage).toEqual([
    { used: "1334.25", left: "7666.25" },
  ]);
});

test("votes carry the token's name and roles; an admin has no role unless given it, and nobody approves their own id", async () => {
  const rules = [{ tool: "pay", then: "ask", approvers: { role: "finance", quorum: 2 } }];
  const { as, paid } = await openServer({ policy: { rules } });
  const { actionId, digest } = await (await as("agent", { id: "sam" })).propose("pay", { to: "a", amount: 1 });
  const vote = async (kind, fields) => {
    const { body } = await (await as(kind, fields)).post(`/v1/actions/${actionId}/approve`, { digest });
    return body.code ?? body.status;
  };
  const roles = ["finance"];
  expect(await vote("approver", { id: "sam", roles })).toBe("self_approval");
  expect(await vote("admin")).toBe("missing_role");
  expect(await vote("approver", { id: "ann", roles })).toBe("pending");
  expect(await vote("admin", { id: "ann", roles })).toBe("pending");
  expect(await vote("approver", { id: "bea", roles })).toBe("executed");
  expect(paid).toHaveLength(1);
});

test("a pause on a near miss is refused, and the names that a tenant is offered or told are its own", async () => {
  const { gate, as } = await openServer();
  gate.addTools([recordingTool({ name: "merge_books" }).tool], { tenant: "rival" });
  const [operator, ours] = [await as("admin"), await as("approver", { tenant: "acme" })];
  for (const body of [{ tool: "Look" }, { tool: "all" }, { tenant: "Acme" }, { tool: "merge_book" }]) {
    expect(await operator.post("/v1/pause", body)).toMatchObject({ status: 400, body: { code: "invalid_usage" } });
  }
  expect(await gate.pauses()).toEqual([]);
  expect((await operator.get("/v1/names")).body.tenants).toEqual(["acme", "default", "rival"]);
  const { body: names } = await ours.get("/v1/names");
  expect(names).toEqual({ tenants: ["acme"], tools: expect.arrayContaining(["look"]) });
  expect(names.tools).not.toContain("merge_books");
  expect((await ours.post("/v1/pause", { tool: "merge_book" })).status).toBe(200);
  expect((await operator.post("/v1/pause", { tenant: "Acme", force: true })).status).toBe(200);
});
