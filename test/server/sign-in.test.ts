import { expect, test } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { createFirstToken } from "../../src/server/auth/tokens.js";
import { createToken, revokeToken } from "../../src/server/index.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { callerOf, openServer } from "./support.js";

async function signIn({ anyone, url }, token) {
  const header = (await anyone.post("/v1/sign-in", { token })).headers.get("set-cookie");
  const [cookie] = header.split(";");
  return { header, cookie, ...callerOf(url, undefined, { cookie }) };
}

test("a cookie decides only in a POST from the same origin", async () => {
  const node = await openServer();
  const { token } = await node.as("approver");
  const browser = await signIn(node, token);
  expect(browser.header).toMatch(/; Max-Age=43200; Path=\/; HttpOnly; SameSite=Strict$/);
  expect((await browser.get("/v1/me")).body).toMatchObject({
    id: "approver",
    can: expect.arrayContaining(["approve"]),
  });

  const { actionId, digest } = await (await node.as("agent")).propose("pay", { to: "a", amount: 1 });
  const approve = (headers) => browser.post(`/v1/actions/${actionId}/approve`, { digest }, headers);
  for (const origin of [
    undefined,
    "null",
    "https://other.example",
    "http://127.0.0.1:1",
    `${node.url}.other.example`,
  ]) {
    expect((await approve(origin && { origin })).body.code, origin).toBe("wrong_origin");
  }
  expect((await node.anyone.post("/v1/sign-in", { token }, { origin: "https://other.example" })).status).toBe(403);
  expect((await browser.get(`/v1/actions/${actionId}/approve?digest=${digest}`)).status).toBe(405);
  expect((await approve({ origin: node.url, authorization: "Bearer cs_wrong" })).status).toBe(401);
  expect(node.paid).toEqual([]);
  expect((await approve({ origin: node.url })).body.status).toBe("executed");
});

test("behind an https proxy the cookie is secure, and the public origin is accepted", async () => {
  const node = await openServer({ server: { url: "https://gate.example" } });
  const browser = await signIn(node, (await node.as("admin")).token);
  expect(browser.header).toMatch(/^__Host-.*; Secure/);
  expect((await browser.post("/v1/pause", {}, { origin: "https://gate.example" })).status).toBe(200);
  expect((await browser.post("/v1/pause", {}, { origin: "http://gate.example" })).status).toBe(403);
});

test("a sign-in holds on every node, until sign-out, its expiry, a clock that goes back, or the token's revocation", async () => {
  let now = Date.now();
  const options = { store: ledgerPath(), clock: { now: () => now } };
  const [first, second] = [await openServer(options), await openServer(options)];
  const { token } = await first.as("approver");
  // Behind one proxy, the nodes would share a port, and so the cookie's name.
  const statusElsewhere = async ({ cookie }) =>
    (await second.anyone.get("/v1/me", { cookie: cookie.replace(/-\d+=/, `-${new URL(second.url).port}=`) })).status;
  const endings = [
    (browser) => browser.post("/v1/sign-out", {}, { origin: first.url }),
    () => (now += 12 * 3_600_000),
    () => (now -= 3_600_000),
    () => revokeToken(first.gate, "approver"),
  ];
  for (const end of endings) {
    const browser = await signIn(first, token);
    expect(await statusElsewhere(browser)).toBe(200);
    await end(browser);
    expect(await statusElsewhere(browser)).toBe(401);
  }
});

test("the ledger holds no token or cookie, and at most 20 sign-ins for a token", async () => {
  const node = await openServer();
  const { token } = await node.as("approver");
  const secrets = [token];
  for (let n = 0; n < 22; n++) secrets.push((await signIn(node, token)).cookie.split("=")[1]);
  const store = servicesOf(node.gate).ledger;
  const [tokens, signIns] = await Promise.all(
    ["token/", "sign-in/"].map((prefix) => store.entries({ prefix, limit: 100 })),
  );
  expect([tokens.length, signIns.length]).toEqual([1, 20]);
  for (const secret of secrets) expect(JSON.stringify([tokens, signIns])).not.toContain(secret);
});

test("of gates that start together, one gets the first token; none does where an admin exists", async () => {
  const store = ledgerPath();
  const gates = [await openGate({ store }), await openGate({ store }), await openGate({ store })];
  expect((await Promise.all(gates.map(createFirstToken))).filter(Boolean)).toHaveLength(1);
  const prepared = await openGate();
  await createToken(prepared, { id: "ada", kind: "admin" });
  expect(await createFirstToken(prepared)).toBeUndefined();
});
