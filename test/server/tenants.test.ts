import { expect, onTestFinished, test } from "vitest";
import { connectMcpServers, createMcpEndpoint } from "../../src/mcp/index.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { recordingTool } from "../support/gates.js";
import { callerOf, eventsOf, openServer } from "./support.js";

const PAYMENT = { to: "a", amount: 1 };
/** The strangers use the same names as acme wherever a caller chooses them. */
const NAMES = { session: "bot", callId: "call-1", requestKey: "key-1" };
const PLAN = { session: "bot", steps: [{ tool: "pay", args: { to: "plan", amount: 1 } }] };
const MCP = { accept: "application/json, text/event-stream", "content-type": "application/json" };
const inMcpSession = ({ mcpSession }) => ({ ...MCP, "mcp-session-id": mcpSession });

/**
 * A row for each route, by its id. `on` is the action of acme's that its path names. `queries` are tried in turn, and
 * `body` and `headers` get acme's world. A GET must show acme's own people its activity, unless it is `blind`.
 */
const TABLE = {
  propose: { body: () => ({ tool: "pay", args: PAYMENT, ...NAMES }), headers: () => ({ "countersign-delivery": "d" }) },
  listActions: { queries: ["", "search=acme", "session=bot", "status=pending&order=expiry", "ref=re_1"] },
  getAction: { on: "held" },
  getOutcome: { on: "held" },
  getSchema: { on: "held" },
  approve: { on: "held", body: ({ held }) => ({ digest: held.digest }) },
  previewGrant: { on: "held", body: () => ({ grant: { for: "1h" } }) },
  listGrants: {},
  revokeGrant: { on: "grant" },
  reject: { on: "held" },
  cancel: { on: "held" },
  proposePlan: { body: () => PLAN, headers: () => ({ "countersign-delivery": "d" }) },
  getPlan: { on: "plan", queries: ["", "details=true"] },
  approvePlan: { on: "plan", body: ({ plan }) => ({ digest: plan?.digest }) },
  rejectPlan: { on: "plan" },
  cancelPlan: { on: "plan" },
  rollbackPlan: { on: "plan" },
  resolve: { on: "unknown", body: () => ({ executed: true }) },
  acknowledge: { on: "contradicted" },
  undo: { on: "executed" },
  claim: { on: "claimable" },
  renew: { on: "claimed", body: () => ({ attempt: 1 }) },
  settle: { on: "claimed", body: () => ({ attempt: 1, status: "executed" }) },
  countActions: { queries: ["", "status=executed", "session=bot"] },
  listContradictions: {},
  listTools: {},
  listEvents: { queries: ["", "session=bot", "actionId=HELD", "principal=bot"] },
  streamEvents: { queries: ["after=0"] },
  listLimits: { queries: ["", "session=bot&principal=bot"] },
  report: {},
  activity: { queries: ["", "verdict=held&noRule=true", "tool=acme_tool"] },
  listActivityActions: { queries: ["", "decision=pending", "cursor=act_zzzzzzzzzzzzzzzzzzzzzzzzz"] },
  listPauses: {},
  listNames: {},
  pause: { body: () => ({ tool: "pay" }) },
  resume: { body: () => ({ tool: "look" }) },
  mcpSend: { headers: inMcpSession, body: () => ({ jsonrpc: "2.0", id: 2, method: "tools/list" }) },
  mcpListen: { headers: inMcpSession, blind: true },
  mcpEnd: { headers: inMcpSession },
  metrics: {},
  me: { blind: true },
  signIn: { body: (_, { token }) => ({ token }), ownSignIn: true },
  signOut: { ownSignIn: true },
  health: { blind: true },
  ready: { blind: true },
  openapi: { blind: true },
};

/** The application's people. `Acme` has no token and no action, and is a near miss of `acme`. */
const PEOPLE = {
  one: { id: "ann", kind: "admin", tenants: ["Acme"] },
  several: { id: "ann", kind: "admin", tenants: ["rival", "default"] },
  unnamed: { id: "ann", kind: "approver" },
  agent: { id: "bot", kind: "agent" },
};

const POLICY = {
  approval: { grants: "1h" },
  tools: { pay: { tier: 3 }, ship: { external: true, tier: 2, input: { type: "object" } } },
  limits: ["global", "tenant", "principal", "session"].map((per) => ({ name: per, max: 1000, per })),
};

async function openWorld({ ownSignIn }) {
  const clock = { time: Date.now(), now: () => clock.time };
  const authenticate = ownSignIn ? undefined : ({ headers }) => PEOPLE[headers.get("x-user")];
  const mcp = (...given) => endpoint.fetch(...given);
  const { gate, url, as } = await openServer({ policy: POLICY, clock, server: { authenticate, mcp } });
  const endpoint = createMcpEndpoint(gate, await connectMcpServers(gate));
  onTestFinished(() => endpoint.close());
  const strangers = [
    await as("agent", { id: "bot", tenant: "rival" }),
    await as("approver", { tenant: "rival" }),
    await as("admin", { tenant: "rival" }),
    ...Object.keys(PEOPLE).map((name) => callerOf(url, undefined, { "x-user": name })),
  ];
  const insiders = [
    await as("agent", { id: "bot", tenant: "acme" }),
    await as("admin", { tenant: "acme" }),
    await as("admin"),
  ];
  return { gate, clock, strangers, insiders };
}

/** Gives acme an action of each kind, a tool, a pause and an MCP session. */
async function fillAcme({ gate, clock, insiders: [agent] }) {
  const defer = (_, context) => context.defer({ within: "1d", ref: "re_1" });
  gate.addTools([recordingTool({ name: "acme_tool", tier: 2, execute: defer }).tool], { tenant: "acme" });
  const propose = (tool, n) => agent.propose(tool, { n }, { session: "bot", reason: "acme's reason" });
  const first = { tool: "pay", args: PAYMENT, ...NAMES };
  const held = (await agent.post("/v1/actions", first, { "countersign-delivery": "d" })).body;
  const actions = { held, executed: await propose("jot", 1), unknown: await propose("lose", 2) };
  actions.contradicted = await propose("lose", 3);
  actions.plan = (await agent.post("/v1/plans", PLAN, { "countersign-delivery": "d" })).body;
  clock.time += 600_000;
  for (const executed of [false, true]) await gate.resolve(actions.contradicted.actionId, { by: "ops", executed });
  Object.assign(actions, { claimable: await propose("ship", 4), claimed: await propose("ship", 5) });
  await gate.claim(actions.claimed.actionId, { by: "bot" });
  expect((await agent.propose("acme_tool", { to: "b", amount: 2 })).status).toBe("accepted");
  const granting = await agent.propose("pay", PAYMENT, { session: "granting" });
  actions.grant = { actionId: (await gate.approve(granting.actionId, { by: "ann", grant: { for: "1h" } })).grant.id };
  await gate.pause({ by: "acme's admin", tenant: "acme", tool: "look" });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "acme", version: "1" } };
  const opened = await agent.post("/mcp", { jsonrpc: "2.0", id: 1, method: "initialize", params }, MCP);
  return { ...actions, mcpSession: opened.headers.get("mcp-session-id") };
}

test("the table has a row for every route", () => {
  expect(Object.keys(TABLE).sort()).toEqual(ROUTES.map(({ id }) => id).sort());
});

test.each(ROUTES)("$method $path neither shows nor changes another tenant's actions", async (route) => {
  const row = TABLE[route.id];
  const world = await openWorld(row);
  const { gate, strangers, insiders } = world;
  let acme = { held: { actionId: "act_none" }, mcpSession: "none" };

  /** The answer, without what may differ: the ids that were sent, and the log's cursor. */
  async function ask(caller, query, extra) {
    const id = acme[row.on]?.planId ?? acme[row.on]?.actionId ?? (row.on === "plan" ? "plan_none" : "act_none");
    const path = `${route.path.replace(/:id|:grant/, id)}?${query.replace("HELD", acme.held.actionId)}`;
    const body = route.method === "POST" ? { ...row.body?.(acme, caller), ...extra } : undefined;
    const response = await caller.open(route.method, path, body, { "x-request-id": "r", ...row.headers?.(acme) });
    let text = "";
    if (route.answer === "text/event-stream" && response.ok) {
      // A stream is read up to a new action of the caller's own. Earlier such markers are left out.
      const { tenant = "default" } = (await caller.get("/v1/me")).body;
      const last = await gate.propose({ session: "marker", tool: "none", principal: { id: "bot", tenant } });
      const stream = eventsOf(response);
      for (let event = await stream.next(); event.actionId !== last.actionId; event = await stream.next())
        if (event.session !== "marker") text += JSON.stringify(event);
      await stream.cancel();
    } else if (route.id === "mcpListen" && response.ok) await response.body.cancel();
    else text = await response.text();
    return { status: response.status, text: text.replaceAll(id, "ID").replace(/"after":\d+/, "") };
  }
  async function askAll(callers) {
    const answers = [];
    for (const caller of callers) for (const query of row.queries ?? [""]) answers.push(await ask(caller, query));
    return answers;
  }

  const isRepeatable = route.method === "GET" || row.on !== undefined;
  const before = isRepeatable && (await askAll(strangers));
  const insidersBefore = route.method === "GET" && (await askAll(insiders));
  acme = await fillAcme(world);
  const stateOfAcme = async () => [await gate.events({ tenant: "acme" }), await gate.list({ tenant: "acme" })];
  const untouched = await stateOfAcme();

  const answers = await askAll(strangers);
  if (isRepeatable) expect(answers).toEqual(before);
  const secrets = ["acme", ...untouched[1].actions.map(({ id }) => id)];
  for (const secret of secrets) expect(JSON.stringify(answers)).not.toContain(secret);
  expect(answers.filter(({ status }) => status >= 500 || (row.on && status < 400))).toEqual([]);
  for (const caller of (route.query ?? route.body)?.shape.tenant ? strangers : []) {
    const { status } = await ask(caller, route.query ? "tenant=acme" : "", { tenant: "acme" });
    expect(status).toBe(403);
  }
  expect(await stateOfAcme()).toEqual(untouched);
  // A person with several tenants must name one of them where a route takes just one. Nothing else is a bad request.
  for (const { status, text } of answers) if (status === 400) expect(text).toMatch(/since you have several|token: /);

  // The same requests work for acme, so the strangers' did not fail by some fault of the row.
  const own = await askAll(insiders);
  expect(own.map(({ status }) => status)).toContain(200);
  if (route.method === "GET" && !row.blind) expect(own).not.toEqual(insidersBefore);
});

test("a person with several tenants sees those together, in every list and figure", async () => {
  const authenticate = () => ({ id: "ann", kind: "approver", tenants: ["birch", "default"] });
  const policy = { limits: [{ name: "calls", max: 10, per: "tenant" }] };
  const { gate, anyone: ann } = await openServer({ policy, server: { authenticate } });
  for (const tenant of ["birch", "acme", "default"])
    await gate.propose({ session: "s", tool: "pay", args: PAYMENT, principal: { id: "bot", tenant } });
  const get = async (path) => (await ann.get(`/v1/${path}`)).body;
  const tenantsOf = (rows) => rows.map(({ tenant }) => tenant);
  const first = await get("actions?limit=1");
  const rest = await get(`actions?cursor=${first.cursor}`);
  const { limits } = await get("limits");
  const counted = (await get("activity/actions")).actions;
  expect(tenantsOf(counted).sort()).toEqual(["birch", "default"]);
  expect([(await get("activity")).calls, (await get("report")).activity.calls]).toEqual([2, 2]);
  for (const rows of [[...first.actions, ...rest.actions], (await get("events")).events, limits[0].usage])
    expect(tenantsOf(rows)).toEqual(["birch", "default"]);
  expect(tenantsOf((await get("actions?tenant=birch")).actions)).toEqual(["birch"]);
  expect((await get("names")).tenants).toEqual(["birch", "default"]);
  expect((await get("counts")).counts.pending).toBe(2);
  expect((await get("report")).tools).toMatchObject([{ tool: "pay", held: 2 }]);
});
