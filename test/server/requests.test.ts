import { get } from "node:http";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.js";
import { servicesOf } from "../../src/gate/index.js";
import { CountersignError } from "../../src/index.js";
import { parseBody } from "../../src/server/body.js";
import { createHandler, createToken, revokeToken } from "../../src/server/index.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { openGate } from "../support/gates.js";
import { CARD, eventsOf, openServer, sampleTools, until } from "./support.js";

const PAYMENT = { to: "a", amount: 1 };

test("a body of very many values is refused before it is parsed", async () => {
  const { as } = await openServer({ policy: { bounds: { argsValues: 100 } } });
  const agent = await as("agent");
  const send = (args) => agent.post("/v1/actions", { session: "s", tool: "jot", args });
  expect((await send({ n: Array(100).fill([]) })).body.message).toContain("over the limit of 100 values");
  const { status, body } = await send({ n: Array(50_000).fill([]) });
  expect([status, body.detail]).toEqual([413, expect.stringContaining("over the limit of 100 values")]);
  expect((await send({ n: '"[,'.repeat(100_000) })).status).toBeLessThan(400);
});

test("arguments reach the gate with their repeated keys and long numbers", async () => {
  const { as, jotted, paid } = await openServer({ policy: { bounds: { argsBytes: 500_000 } } });
  const [agent, approver] = [await as("agent"), await as("approver")];
  const send = async (args) =>
    (await agent.post("/v1/actions", `\ufeff{"args" : ${args} ,\r\n"session":"s","tool":"jot"}`)).body;
  expect((await send('{"n":1,"n":2}')).message).toContain("n: appears twice");
  expect((await send('{"n":9007199254740993}')).message).toContain("n: has more digits");
  expect((await send('{"n":0.1000000000000000000001}')).message).toContain("n: has more digits");
  expect((await send('{"__proto__":{"n":1}}')).status).toBe("invalid");
  expect((await send(`{"n":${"[".repeat(200_000)}${"]".repeat(200_000)}}`)).message).toContain("nested past the limit");
  expect((await send('"{\\"n\\": 7}"')).status).toBe("executed");
  expect(jotted).toEqual([{ n: 7 }]);

  const { actionId, digest } = await agent.propose("pay", PAYMENT);
  const edit = (args) => approver.post(`/v1/actions/${actionId}/approve`, `{"digest":"${digest}","args":${args}}`);
  expect(await edit('{"to":"a","amount":1,"amount":9}')).toMatchObject({ status: 422, body: { code: "edit_refused" } });
  await edit('{"to":"b","amount":2}');
  expect(paid).toEqual([{ to: "b", amount: 2 }]);

  const lost = await agent.propose("lose");
  const resolved = await approver.post(
    `/v1/actions/${lost.actionId}/resolve`,
    '{"executed":true,"result":{"id":9007199254740993}}',
  );
  expect(resolved.body.errors[0].field).toBe("result.id");
  const stale = await approver.post(`/v1/actions/${lost.actionId}/resolve`, { executed: false, attempt: 2 });
  expect([stale.status, stale.body.code]).toEqual([409, "stale_attempt"]);
});

test("each field's text is found, whatever it holds", () => {
  const bodies = fc.dictionary(fc.string(), fc.jsonValue());
  fc.assert(
    fc.property(bodies, fc.nat(3), (body, indent) => {
      const { fields, sources } = parseBody(Buffer.from(JSON.stringify(body, null, indent)));
      expect([...sources].map(([key, text]) => [key, JSON.parse(text)])).toEqual(Object.entries(fields));
    }),
    { seed: 5, numRuns: 300 },
  );
});

test("a malformed request gets a problem that names the field", async () => {
  const { as, gate } = await openServer();
  const [agent, admin] = [await as("agent"), await as("admin")];
  const { actionId } = await agent.propose("pay", PAYMENT);
  const look = { session: "s", tool: "look" };
  const cases = [
    ["session", agent.post("/v1/actions", { tool: "look" })],
    ["session", agent.post("/v1/actions", { ...look, session: "a\u0000b" })],
    ["tool", agent.post("/v1/actions", { ...look, tool: 7 })],
    ["tool", agent.post("/v1/actions", '{"session":"s","tool":"look","\\u0074ool":"pay"}')],
    ["repeatWindowMs", agent.post("/v1/actions", { ...look, repeatWindowMs: 1 })],
    ["requestKey", agent.post("/v1/actions", { ...look, requestKey: "a" }, { "idempotency-key": "b" })],
    ["Idempotency-Key", agent.post("/v1/actions", look, { "idempotency-key": '""' })],
    ["digest", admin.post(`/v1/actions/${actionId}/approve`)],
    ["by", admin.post(`/v1/actions/${actionId}/reject`, { by: "boss" })],
    ["executed", admin.post(`/v1/actions/${actionId}/resolve`, { executed: "yes" })],
    ["wait", agent.get(`/v1/actions/${actionId}?wait=61`)],
    ["wait", agent.get(`/v1/actions/${actionId}?wait=soon`)],
    ["reveal", agent.get(`/v1/actions/${actionId}?reveal=true`)],
    ["status[1]", admin.get("/v1/actions?status=pending,held")],
    ["limit", admin.get("/v1/actions?limit=1001")],
    ["cursor", admin.get("/v1/actions?cursor=x")],
    ["tenant", admin.get("/v1/actions?tenant=a&tenant=b")],
    ["since", admin.get("/v1/events?since=yesterday")],
    ["Last-Event-ID", admin.get("/v1/events/stream", { "last-event-id": "x" })],
    ["format", admin.get("/v1/tools?format=xml")],
  ];
  for (const [field, sent] of cases) {
    const { status, body, headers } = await sent;
    expect([status, body.errors?.[0].field]).toEqual([400, field]);
    expect(body).toMatchObject({
      title: "Bad Request",
      detail: expect.stringContaining(field),
      requestId: headers.get("x-request-id"),
    });
  }
  for (const body of [
    "{",
    "[]",
    "null",
    `{"card": ${CARD}}`,
    Buffer.from('{"session":"\xff","tool":"look"}', "latin1"),
  ]) {
    const { status, text } = await agent.post("/v1/actions", body);
    expect([status, text.includes(CARD)]).toEqual([400, false]);
  }
  expect((await admin.get("/v1/actions/%00")).status).toBe(404);
  expect((await admin.get(`/v1/actions/${actionId}/approve`)).headers.get("allow")).toBe("POST");
  expect((await gate.list()).actions.map(({ status }) => status)).toEqual(["pending"]);
});

test("no caller lifts the policy's dry run or picks a principal", async () => {
  const { as, gate, jotted } = await openServer({ policy: { dryRun: true } });
  const agent = await as("agent", { id: "bot", roles: ["clerk"] });
  expect((await agent.propose("jot", {}, { dryRun: false, principal: { id: "bot" } })).status).toBe("previewed");
  for (const principal of [
    { id: "boss" },
    { id: "bot", tenant: "acme" },
    { id: "bot", roles: ["boss"] },
    { id: "bot", roles: [] },
  ]) {
    expect((await agent.propose("jot", {}, { principal })).errors[0].field).toBe("principal");
  }
  expect(jotted).toEqual([]);
  const { actionId } = await gate.propose({ session: "s", tool: "jot", dryRun: false });
  expect((await (await as("admin")).post(`/v1/actions/${actionId}/undo`, { dryRun: false })).body.status).toBe(
    "previewed",
  );
});

test("an Idempotency-Key is the request key, bare or quoted", async () => {
  const agent = await (await openServer()).as("agent");
  const send = async (key, n) =>
    (await agent.post("/v1/actions", { session: "s", tool: "jot", args: { n } }, { "idempotency-key": key })).body;
  expect((await send("k", 1)).status).toBe("executed");
  expect((await send('"k"', 1)).status).toBe("duplicate");
  expect((await send("k", 2)).code).toBe("key_conflict");
});

test("a body past its limit is refused, with or without a stated length", async () => {
  const { as, url } = await openServer({ policy: { bounds: { argsBytes: 1000 } } });
  const agent = await as("agent");
  expect((await agent.propose("look", { n: "x".repeat(2000) })).status).toBe("invalid");
  expect(await agent.propose("look", { n: "x".repeat(70_000) })).toMatchObject({ status: 413, code: "too_large" });
  const body = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.alloc(70_000, " ")) });
  expect((await fetch(`${url}/v1/sign-in`, { method: "POST", body, duplex: "half" })).status).toBe(413);
});

test("requests and failed sign-ins are limited by the minute, and one token's flood spares another", async () => {
  let now = Date.now();
  const { as, anyone } = await openServer({ policy: { server: { requestsPerMinute: 2 } }, clock: { now: () => now } });
  const [flood, calm] = [await as("agent"), await as("approver")];
  const statuses = async (count, send) =>
    (await Promise.all(Array.from({ length: count }, send))).map(({ status }) => status).sort();
  expect(await statuses(3, () => flood.get("/v1/me"))).toEqual([200, 200, 429]);
  expect((await flood.get("/v1/me")).headers.get("retry-after")).toBe("60");
  expect(await statuses(61, () => anyone.post("/v1/sign-in", { token: "cs_wrong" }))).toEqual([
    ...Array(60).fill(401),
    429,
  ]);
  expect((await anyone.post("/v1/sign-in", { token: calm.token })).status).toBe(200);
  now -= 3000;
  expect((await flood.get("/v1/me")).status).toBe(429);
  now += 63_000;
  expect(await statuses(3, () => flood.get("/v1/me"))).toEqual([200, 200, 429]);
  now -= 3_600_000;
  expect((await flood.get("/v1/me")).status).toBe(200);
});

test("a long poll answers at the decision or when the server stops, and only so many are open at once", async () => {
  const { as, gate, server } = await openServer({ policy: { server: { waitsPerToken: 1 } } });
  const agent = await as("agent");
  for (const [amount, end, status] of [
    [1, (id) => gate.approve(id, { by: "ann" }), "executed"],
    [2, () => server.close(), "pending"],
  ]) {
    const { actionId } = await agent.propose("pay", { to: "a", amount });
    const polls = [1, 2].map(() => agent.get(`/v1/actions/${actionId}?wait=60`));
    expect((await Promise.race(polls)).status).toBe(429);
    await end(actionId);
    expect((await Promise.all(polls)).map(({ body }) => body.status)).toContain(status);
  }
});

test("events come in pages, and in a stream that resumes, is limited, and ends with its token", async () => {
  const { as, gate } = await openServer({ policy: { server: { streamsPerToken: 1 } } });
  const [agent, approver] = [await as("agent"), await as("approver")];
  for (const amount of [1, 2, 3]) await agent.propose("pay", { to: "a", amount });
  const { body: first } = await approver.get("/v1/events?limit=2");
  const { body: second } = await approver.get(`/v1/events?limit=2&after=${first.after}`);
  expect([first.more, second.more]).toEqual([true, false]);
  expect([...first.events, ...second.events]).toEqual(await gate.events());

  const live = eventsOf(await approver.open("GET", "/v1/events/stream"));
  expect((await approver.get("/v1/events/stream")).status).toBe(429);
  await agent.propose("pay", { to: "a", amount: 4 });
  const seen = await live.next();
  expect(seen.args.amount).toBe(4);
  await live.cancel();

  await agent.propose("pay", { to: "a", amount: 5 });
  const resumed = await until(async () => {
    const response = await approver.open("GET", "/v1/events/stream?after=0", undefined, { "last-event-id": seen.id });
    expect(response.status).toBe(200);
    return eventsOf(response);
  });
  expect((await resumed.next()).args.amount).toBe(5);
  await revokeToken(gate, "approver");
  await agent.propose("pay", { to: "a", amount: 6 });
  expect(await resumed.next()).toBeUndefined();
});

test("the inbox's reads: counts, order, search and the schema", async () => {
  const { as } = await openServer();
  const [agent, approver] = [await as("agent"), await as("approver")];
  const held = await agent.propose("pay", { to: "Zoë & co", amount: 1 });
  const lost = await agent.propose("lose");
  const ids = async (query) => (await approver.get(`/v1/actions?${query}`)).body.actions.map(({ id }) => id);
  expect(await ids("order=newest&status=pending&status=unknown")).toEqual([lost.actionId, held.actionId]);
  expect(await ids(new URLSearchParams({ search: "zoë & c" }))).toEqual([held.actionId]);
  expect((await approver.get("/v1/counts")).body.counts).toEqual({
    pending: 1,
    approved: 0,
    running: 0,
    accepted: 0,
    unknown: 1,
  });
  expect((await (await as("admin", { tenant: "rival" })).get("/v1/counts?status=pending")).body.counts).toEqual({
    pending: 0,
  });
  expect((await approver.get(`/v1/actions/${held.actionId}/schema`)).body.schema.required).toEqual(["to", "amount"]);
  expect((await approver.get(`/v1/actions/${lost.actionId}/schema`)).body).toEqual({ schema: null });
});

test("the Host must be an address, localhost or a name that is set; every answer has the strict headers", async () => {
  const { url, anyone } = await openServer({
    policy: { server: { url: "https://gate.example", hosts: ["Gate.internal"] } },
  });
  const statusFor = (host) =>
    new Promise((resolve) =>
      get(`${url}/healthz`, { headers: { host } }, (response) => resolve(response.resume().statusCode)),
    );
  for (const host of ["localhost:1", "[::1]:2", "gate.example", "gate.internal:80"])
    expect(await statusFor(host), host).toBe(200);
  for (const host of ["other.example", "localhost.other.example", "127.0.0.1.other.example"])
    expect(await statusFor(host), host).toBe(403);
  for (const path of ["/", "/v1/me", "/..%2f..%2fpackage.json", "/assets/..%2f..%2findex.js"]) {
    const { headers, status } = await anyone.get(path);
    expect(headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    if (path.includes("..")) expect(status).toBe(404);
  }
});

test("a faulty ledger is a 503 whose cause only the log sees", async () => {
  const warnings = [];
  const { gate, anyone } = await openServer({ onWarning: (message) => warnings.push(message) });
  servicesOf(gate).ledger.pauses = () =>
    Promise.reject(new CountersignError("store_failed", "Cannot read db.internal."));
  const { status, text, body } = await anyone.get("/readyz");
  expect([status, text.includes("db.internal")]).toEqual([503, false]);
  expect(warnings.find((line) => line.includes(body.requestId))).toContain("db.internal");
  expect((await anyone.get("/healthz")).status).toBe(200);
});

test("the handler mounts under a prefix, and is not ready once it is closed", async () => {
  const gate = await openGate({ tools: sampleTools().tools });
  const handler = await createHandler(gate);
  onTestFinished(handler.close);
  const app = new Hono().mount("/gate", (request) => handler.fetch(request));
  const { token } = await createToken(gate, { id: "bot", kind: "agent" });
  const client = await connect({ url: "http://localhost/gate", token, fetch: app.request });
  expect((await client.propose({ session: "s", tool: "look" })).status).toBe("executed");
  await handler.close();
  expect([(await app.request("/gate/readyz")).status, (await app.request("/gate/healthz")).status]).toEqual([503, 200]);
});

test("the OpenAPI document has every route, and its schemas judge as the server does", async () => {
  const { anyone, as } = await openServer();
  const { body: document } = await anyone.get("/openapi.json");
  const operations = Object.values(document.paths).flatMap(Object.values);
  expect(operations.map(({ operationId }) => operationId).sort()).toEqual(
    [...new Set(ROUTES.map(({ id }) => id))].sort(),
  );
  for (const [, name] of JSON.stringify(document).matchAll(/"\$ref":"([^"]*)"/g)) {
    expect(Object.keys(document.components.schemas)).toContain(name.replace("#/components/schemas/", ""));
  }
  const fits = (schema, value) => new Ajv2020({ strict: false }).validate(schema, value);
  const { schema } = document.paths["/v1/actions"].post.requestBody.content["application/json"];
  const agent = await as("agent");
  for (const more of [
    {},
    { args: "{}" },
    { hold: "Why" },
    { hold: 1 },
    { session: "" },
    { extra: 1 },
    { callId: null },
  ]) {
    const proposal = { session: "s", tool: "look", ...more };
    const { status, body } = await agent.post("/v1/actions", proposal);
    expect(fits(schema, proposal), JSON.stringify(more)).toBe(status === 200);
    expect(fits(document.components.schemas[status === 200 ? "Outcome" : "Problem"], body)).toBe(true);
  }
  const { body: page } = await agent.get("/v1/actions");
  expect(fits(document.components.schemas.ActionPage, page)).toBe(true);
});

test("a delivery whose confidence is deeply nested gets an outcome", async () => {
  const agent = await (await openServer()).as("agent");
  const body = `{"session":"s","tool":"look","confidence":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  const answer = await agent.post("/v1/actions", body, { "countersign-delivery": "d1" });
  expect(answer).toMatchObject({ status: 200, body: { status: "invalid" } });
});
