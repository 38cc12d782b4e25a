import { AsyncLocalStorage } from "node:async_hooks";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { QUOTAS } from "../../src/server/auth/quotas.js";
import { createHandler, revokeToken } from "../../src/server/index.js";
import { openGate, scratch } from "../support/gates.js";
import { callerOf, eventsOf, openServer, startServe } from "./support.js";

const PAYMENT = { session: "s", tool: "pay", args: { to: "a", amount: 1 } };

/** A server under `/cs`, whose application knows the people in `users` by their cookies. */
async function openApplication({ server, ...gateOptions } = {}) {
  const users = { "user=lee": { id: "lee", kind: "approver", roles: ["finance"] } };
  const authenticate = vi.fn((request) => users[request.headers.get("cookie")]);
  const errors = [];
  const log = { info() {}, warn() {}, error: ({ error }) => errors.push(error) };
  const opened = await openServer({ ...gateOptions, server: { basePath: "/cs", authenticate, log, ...server } });
  const base = `${opened.url}/cs`;
  const lee = callerOf(base, undefined, { cookie: "user=lee", origin: opened.url });
  const { actionId, digest } = await opened.gate.propose(PAYMENT);
  const approve = (caller, headers) => caller.post(`/v1/actions/${actionId}/approve`, { digest }, headers);
  return { ...opened, base, users, authenticate, errors, lee, actionId, approve };
}

test("a person votes with the name and roles that the application gives, in the default tenant", async () => {
  const policy = { rules: [{ tool: "pay", then: "ask", approvers: { role: "finance" } }] };
  const { gate, base, lee, users, approve, actionId, paid } = await openApplication({ policy });
  expect((await approve(callerOf(base))).body).toMatchObject({
    status: 401,
    detail: expect.stringContaining("Sign in to"),
  });
  expect((await lee.get("/v1/me")).body).toMatchObject({ id: "lee", tenant: "default", tenants: ["default"] });
  expect((await approve(lee)).body.status).toBe("executed");
  expect((await gate.get(actionId)).votes).toMatchObject([{ by: "lee", roles: ["finance"] }]);
  expect(paid).toHaveLength(1);

  users["user=lee"].tenants = [];
  expect((await lee.get("/v1/me")).status).toBe(401);
  users["user=lee"] = { id: "lee", kind: "admin" };
  expect((await lee.get("/metrics")).status).toBe(403);
  users["user=lee"].tenants = "all";
  expect((await lee.get("/metrics")).status).toBe(200);
});

test("a token decides alone, and any other Authorization header is the application's", async () => {
  const { gate, as, base, authenticate, lee } = await openApplication();
  const { token } = await as("agent");
  const worker = callerOf(base, token, { cookie: "user=lee" });
  expect((await worker.get("/v1/me")).body.id).toBe("agent");
  expect((await worker.propose("look")).status).toBe("executed");
  await revokeToken(gate, "agent");
  expect((await worker.get("/v1/me")).status).toBe(401);
  expect(authenticate).not.toHaveBeenCalled();

  authenticate.mockImplementation(
    ({ headers }) => (headers.get("authorization") === "Bearer own-key" && { id: "job", kind: "agent" }) || null,
  );
  expect((await callerOf(base, "own-key").propose("look")).status).toBe("executed");
  expect((await lee.post("/v1/sign-in", { token: (await as("admin")).token })).status).toBe(404);
});

test.each([
  [{}, "no Origin"],
  [{ origin: "null" }, "a sandboxed page"],
  [{ origin: "https://evil.app.example.com" }, "a subdomain"],
  [{ origin: "https://app.example.com:8443" }, "another port"],
  [{ origin: "http://app.example.com" }, "plain HTTP"],
  [{ origin: "https://app.example.com", "sec-fetch-site": "same-site" }, "an Origin that a proxy replaced"],
])("behind a proxy, the cookie casts no vote with %j: %s", async (headers) => {
  const { base, approve, paid } = await openApplication({ server: { url: "https://app.example.com" } });
  const browser = callerOf(base, undefined, { cookie: "user=lee" });
  expect((await approve(browser, headers)).body.code).toBe("wrong_origin");
  expect(paid).toEqual([]);
  const own = { origin: "https://app.example.com", "sec-fetch-site": "same-origin" };
  expect((await approve(browser, own)).body.status).toBe("executed");
});

test("an authenticate that fails is explained in the log alone, and changes nothing", async () => {
  const { gate, authenticate, lee, approve, errors } = await openApplication();
  const before = await gate.events();
  const { authenticateSeconds } = QUOTAS;
  onTestFinished(() => void Object.assign(QUOTAS, { authenticateSeconds }));
  const person = { id: "lee", kind: "approver" };
  for (const [fault, logged, seconds = 60] of [
    [() => JSON.parse("secret"), /^authenticate threw: .*secret/],
    [() => gate.get("act_secret"), /^authenticate threw: .*act_secret/],
    [() => new Promise(() => {}), /^authenticate gave no answer/, 0.2],
    [() => true, /^authenticate must return .* received boolean/],
    [() => Response.redirect("https://app.example.com/login"), /^authenticate must return .* id: must be text/],
    [() => ({ ...person, id: 7 }), /id: must be text/],
    [() => ({ id: "lee" }), /kind: must be one of/],
    [() => ({ ...person, roles: "finance" }), /roles: must be a list/],
    [() => ({ ...person, tenant: "secret" }), /tenant: unknown key. The nearest valid key is "tenants"/],
    [() => ({ ...person, tenants: "secret" }), /tenants: must be "all", or a list/],
    [() => ({ ...person, tenants: null }), /tenants: must be "all", or a list/],
    [() => ({ ...person, tenants: [undefined] }), /tenants/],
    [() => ({ id: "bot", kind: "agent", tenants: "all" }), /tenants: must name one tenant for an agent/],
  ]) {
    QUOTAS.authenticateSeconds = seconds;
    authenticate.mockImplementation(fault);
    const { status, text } = await approve(lee);
    expect([status, errors.splice(0)]).toEqual([500, [expect.stringMatching(logged)]]);
    expect(text).not.toMatch(/secret|authenticate/);
  }
  expect(await gate.events()).toEqual(before);
});

test.each([
  ["is signed out", (users) => delete users["user=lee"]],
  ["moves to another tenant", (users) => Object.assign(users["user=lee"], { tenants: ["acme"] })],
  ["has had it for a minute", (_, clock) => Object.assign(clock, { now: () => Date.now() + 60_000 })],
])("a stream sends no more once its person %s", async (_, change) => {
  const clock = { now: Date.now };
  const { gate, users, lee } = await openApplication({ clock: { now: () => clock.now() } });
  const stream = eventsOf(await lee.open("GET", "/v1/events/stream?after=0"));
  expect((await stream.next()).type).toBe("proposed");
  change(users, clock);
  await gate.propose({ session: "s", tool: "look" });
  expect(await stream.next()).toBeUndefined();
});

test("an idle stream asks authenticate again in its request's async context, and ends with the sign-in", async () => {
  const gate = await openGate({ tools: [] });
  const session = new AsyncLocalStorage();
  const handler = await createHandler(gate, { authenticate: () => session.getStore().user });
  onTestFinished(handler.close);
  const state = { user: { id: "lee", kind: "approver" } };
  const response = await session.run(state, () => handler.fetch(new Request("http://localhost/v1/events/stream")));
  const stream = eventsOf(response);
  await servicesOf(gate).jobs.run("send-stream-heartbeats");
  await gate.pause({ by: "ada" });
  expect((await stream.next()).type).toBe("paused");
  state.user = undefined;
  await servicesOf(gate).jobs.run("send-stream-heartbeats");
  expect(await stream.next()).toBeUndefined();
});

test("a long poll gives nothing to someone who lost the tenant while it waited", async () => {
  const { gate, users, authenticate, lee, actionId } = await openApplication();
  const polled = lee.get(`/v1/actions/${actionId}?wait=60`);
  await vi.waitFor(() => expect(authenticate).toHaveBeenCalled(), 60_000);
  users["user=lee"].tenants = ["acme"];
  await gate.reject(actionId, { by: "ada" });
  expect((await polled).status).toBe(401);
});

test("basePath is checked, is named when a request lacks it, and is in the OpenAPI document", async () => {
  const { gate, anyone } = await openApplication();
  for (const path of ["/v1/me", "/csv1/me", "/"])
    expect((await anyone.get(path)).body.detail).toMatch(/basePath, \/cs/);
  expect((await anyone.get("/cs/openapi.json")).body.servers).toEqual([{ url: "/cs" }]);
  for (const basePath of ["cs", "/:id", "/a/../b", '/a"b', "//cs"]) {
    await expect(createHandler(gate, { basePath })).rejects.toThrow("basePath: must be a path such as");
  }
});

test("serve takes authenticate from the module, and then makes no first token", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "countersign.yaml"), "module: ./tools.mjs\n");
  writeFileSync(
    join(folder, "tools.mjs"),
    `export default [];
    export const authenticate = ({ headers }) => (headers.has("x-user") ? { id: headers.get("x-user"), kind: "admin" } : null);`,
  );
  const { url, adminToken } = await startServe(folder);
  expect(adminToken).toBeUndefined();
  expect((await callerOf(url).get("/v1/me", { "x-user": "ada" })).body.id).toBe("ada");
  expect((await callerOf(url).get("/v1/me")).status).toBe(401);
});
