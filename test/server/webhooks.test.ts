import { once } from "node:events";
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { serve } from "../../src/server/index.js";
import { SEND_TIMEOUT_MS } from "../../src/server/webhooks/receiver.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { CARD, openServer, sampleTools, until } from "./support.js";

const secretOf = (filler) => `whsec_${Buffer.alloc(32, filler).toString("base64")}`;
const SECRET = secretOf(1);
vi.stubEnv("HOOK_SECRET", SECRET);

const HOUR = 3_600_000;

/** It answers `receiver.status`, or never if that is 0 or `receiver.hangs` says so. */
async function openReceiver(name, status = 204, headers = {}) {
  const receiver = { status, got: [] };
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    receiver.got.push({ text, headers: request.headers, id: request.headers["webhook-id"], ...JSON.parse(text) });
    if (receiver.status && !receiver.hangs?.()) response.writeHead(receiver.status, headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/private-path`;
  return Object.assign(receiver, { url, hook: { name, url, secretEnv: "HOOK_SECRET" } });
}

function movableClock() {
  const clock = { skew: 0, now: () => Date.now() + clock.skew };
  return clock;
}

function recordingLog() {
  const lines = [];
  const write = (fields, message) => lines.push({ ...fields, message });
  return {
    lines,
    info: write,
    warn: write,
    error: write,
    count: (text) => lines.filter(({ message }) => message.includes(text)).length,
  };
}

const hold = (gate, amount, more) =>
  gate.propose({ session: "s", tool: "pay", args: { to: "a", amount, card: CARD }, ...more });

async function queued(gate) {
  const entries = await servicesOf(gate).ledger.entries({ prefix: "webhook/", limit: 500 });
  return entries.filter(({ key }) => key.includes("/due/")).map(({ text }) => JSON.parse(text));
}

test("a webhook that names no events is told of a contradiction", async () => {
  const receiver = await openReceiver("all");
  const clock = movableClock();
  const { gate } = await openServer({ policy: { webhooks: [receiver.hook] }, clock });
  const { actionId } = await gate.propose({ session: "s", tool: "lose" });
  clock.skew = HOUR;
  for (const executed of [false, true]) await gate.resolve(actionId, { by: "ops", executed });
  await until(() => expect(receiver.got.map(({ type }) => type)).toContain("action.contradicted"));
});

test("webhooks and gate.on announce the same changes, by any process, signed and with no argument", async () => {
  const receiver = await openReceiver("all");
  const clock = movableClock();
  const policy = { server: { url: "https://gate.example/ops/" }, webhooks: [receiver.hook] };
  const { gate, store } = await openServer({ policy, clock });
  const heard = [];
  for (const type of ["held", "decided", "expired", "unknown"]) gate.on(type, (notice) => heard.push(notice));
  await gate.pauses();

  const other = await openGate({ store, clock, tools: sampleTools().tools });
  const [first, second] = [await hold(other, 1), await hold(other, 2), await hold(other, 3)];
  await other.approve(first.actionId, { by: "ann" });
  await other.reject(second.actionId, { by: "ann", note: CARD });
  await other.propose({ session: "s", tool: "look" });
  await other.propose({ session: "s", tool: "lose" });
  clock.skew = 25 * HOUR;

  await until(() => expect([receiver.got.length, heard.length]).toEqual([7, 7]));
  const summary = [
    "decided approved",
    "decided rejected",
    "expired expired",
    ...Array(3).fill("held pending"),
    "unknown unknown",
  ];
  expect(heard.map(({ type, status }) => `${type} ${status}`).sort()).toEqual(summary);
  for (const { id, type, at, ...facts } of heard) {
    const { text, headers } = receiver.got.find((message) => message.id === `msg_${id.slice(0, 32)}`);
    const data = { ...facts, url: `https://gate.example/ops/#/actions/${facts.actionId}` };
    expect(new Webhook(SECRET).verify(text, headers)).toEqual({ type: `action.${type}`, timestamp: at, data });
    expect(text).not.toContain(CARD);
  }
  await until(async () => expect(await queued(gate)).toEqual([]));
});

test("gate.on stops when told to, and a listener that throws harms nothing", async () => {
  const warnings = [];
  const gate = await openGate({ tools: sampleTools().tools, onWarning: (message) => warnings.push(message) });
  const heard = [];
  gate.on("held", () => Promise.reject(new Error("Pager down.")));
  const stop = gate.on("held", ({ actionId }) => heard.push(actionId));
  const { actionId } = await hold(gate, 1);
  await gate.recover();
  stop();
  await hold(gate, 2);
  await gate.recover();
  expect(heard).toEqual([actionId]);
  await until(() => expect(warnings).toEqual(Array(2).fill('A listener for "held" failed: Pager down.')));
});

test("a retry keeps its id and its backoff across a restart, and what happened meanwhile is sent", async () => {
  const receiver = await openReceiver("flaky", 500);
  const start = Date.now();
  let now = start;
  const options = { policy: { webhooks: [receiver.hook] }, clock: { now: () => now }, store: ledgerPath() };
  const log = recordingLog();
  const first = await openServer({ ...options, server: { log } });
  await hold(first.gate, 1);
  await until(() => expect(log.count("sent again")).toBe(1));
  expect(JSON.stringify(log.lines)).not.toMatch(/private-path|whsec/);
  await first.server.close();
  const meanwhile = await hold(first.gate, 2);
  await first.gate.close();

  receiver.status = 200;
  const second = await openServer(options);
  await until(async () => expect([receiver.got.length, (await queued(second.gate)).length]).toEqual([2, 1]));
  expect(receiver.got[1].data.url).toBe(`${second.url}/#/actions/${meanwhile.actionId}`);
  now = start + 5000;
  await until(async () => expect(await queued(second.gate)).toEqual([]));
  expect(receiver.got.map(({ id }) => id === receiver.got[0].id)).toEqual([true, false, true]);
});

test("a receiver that hangs delays neither the gate nor another receiver, and a redirect is not followed", async () => {
  const [hung, sound, elsewhere] = [
    await openReceiver("hung", 0),
    await openReceiver("sound"),
    await openReceiver("unused"),
  ];
  const moved = await openReceiver("moved", 307, { location: elsewhere.url });
  const log = recordingLog();
  const { gate } = await openServer({ policy: { webhooks: [hung.hook, moved.hook, sound.hook] }, server: { log } });
  for (let amount = 1; amount <= 30; amount++) await hold(gate, amount);
  await until(() => expect(sound.got).toHaveLength(30));
  await until(() => expect(log.count("it answered 307")).toBeGreaterThan(0));
  expect(hung.got.length).toBeLessThan(30);
  expect(elsewhere.got).toEqual([]);
});

test("a message that hangs keeps only its own slot, and its lease is renewed meanwhile", async () => {
  const receiver = await openReceiver("partly-hung");
  receiver.hangs = () => receiver.got.length % 8 === 1;
  let now = Date.now();
  const log = recordingLog();
  const { gate } = await openServer({
    policy: { webhooks: [receiver.hook] },
    clock: { now: () => now },
    server: { log },
  });
  await Promise.all(Array.from({ length: 32 }, (_, n) => hold(gate, n)));
  await until(() => expect(log.count("delivered")).toBe(28));
  expect(log.count("sent again")).toBe(0);

  now += 20_000;
  await until(async () => expect((await queued(gate)).map(({ dueAt }) => dueAt - now)).toEqual(Array(4).fill(30_000)));
  now += 20_000;
  await servicesOf(gate).jobs.run("send-webhooks");
  expect((await queued(gate)).map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1]);
});

test("two nodes send each message once between them", async () => {
  const receiver = await openReceiver("shared");
  const now = Date.now();
  const options = { policy: { webhooks: [receiver.hook] }, store: ledgerPath(), clock: { now: () => now } };
  const nodes = [await openServer(options), await openServer(options)];
  await Promise.all(Array.from({ length: 60 }, (_, n) => hold(nodes[n % 2].gate, n)));
  await until(() => expect(new Set(receiver.got.map(({ id }) => id)).size).toBe(60));
  await Promise.all(nodes.map(({ server }) => server.close()));
  expect(receiver.got).toHaveLength(60);
});

test("a message that was put off while the clock was ahead is sent once the clock is right", async () => {
  const receiver = await openReceiver("flaky", 500);
  const clock = movableClock();
  const log = recordingLog();
  const webhooks = [{ ...receiver.hook, events: ["held"] }];
  const { gate } = await openServer({ policy: { webhooks }, clock, server: { log } });
  clock.skew = 9000 * HOUR;
  await hold(gate, 1);
  await until(() => expect(log.count("sent again")).toBeGreaterThan(0));
  receiver.status = 204;
  clock.skew = 0;
  await until(() => expect(log.count("was delivered")).toBe(1));
});

test("a message is given up after three days, with an error", async () => {
  const receiver = await openReceiver("broken", 500);
  const clock = movableClock();
  const log = recordingLog();
  const { gate } = await openServer({
    policy: { webhooks: [{ ...receiver.hook, events: ["held"] }] },
    clock,
    server: { log },
  });
  await hold(gate, 1);
  await until(() => expect(log.count("sent again")).toBeGreaterThan(0));
  clock.skew = 73 * HOUR;
  await until(() => expect(log.count("given up")).toBe(1));
  expect(await queued(gate)).toEqual([]);
});

test.each([
  [429, "3600", HOUR],
  [503, "date", 2 * HOUR],
  [429, "99999999999", 24 * HOUR],
  [429, "soon", 5000],
  [502, "-1", 5000],
])("after a %i with Retry-After %s, no node sends anything for %i ms", async (status, retryAfter, waitMs) => {
  const start = Date.now();
  const date = new Date(start + waitMs).toUTCString();
  const receiver = await openReceiver("busy", status, { "retry-after": retryAfter === "date" ? date : retryAfter });
  let now = start;
  const policy = { webhooks: [{ ...receiver.hook, events: ["held"] }] };
  const options = { policy, clock: { now: () => now }, store: ledgerPath() };
  const log = recordingLog();
  const first = await openServer({ ...options, server: { log } });
  await hold(first.gate, 1);
  await until(() => expect(log.count("sent again")).toBe(1));
  await first.server.close();

  receiver.status = 204;
  const { gate } = await openServer(options);
  now = start + 0.9 * waitMs;
  await hold(gate, 2);
  await until(async () => expect(await queued(gate)).toHaveLength(2));
  await servicesOf(gate).jobs.run("send-webhooks");
  expect((await queued(gate)).map(({ attempts }) => attempts).sort()).toEqual([0, 1]);
  now = start + waitMs;
  await until(() => expect(receiver.got).toHaveLength(3));
});

test("a 410 disables the webhook across a restart, with one error, until its URL changes", async () => {
  const receiver = await openReceiver("gone", 410);
  const store = ledgerPath();
  const start = async (url) => {
    const log = recordingLog();
    return {
      log,
      ...(await openServer({ store, policy: { webhooks: [{ ...receiver.hook, url }] }, server: { log } })),
    };
  };
  for (const amount of [1, 2]) {
    const { gate, server, log } = await start(receiver.url);
    await hold(gate, amount);
    await until(() => expect(log.count("disabled")).toBe(1));
    for (const _ of [1, 2]) await servicesOf(gate).jobs.run("send-webhooks");
    await server.close();
    expect([receiver.got.length, log.count("disabled"), await queued(gate)]).toEqual([1, 1, []]);
  }
  receiver.status = 204;
  const { actionId } = await hold((await start(`${receiver.url}-2`)).gate, 3);
  await until(() => expect(receiver.got.slice(1).map(({ data }) => data.actionId)).toEqual([actionId]));
});

test("a receiver may take longer than the 15 seconds that Standard Webhooks names", () => {
  expect(SEND_TIMEOUT_MS).toBeGreaterThan(15_000);
});

test("a webhook's link leads under basePath", async () => {
  const receiver = await openReceiver("linked");
  const server = { url: "https://app.example.com", basePath: "/cs/" };
  const { actionId } = await hold((await openServer({ policy: { webhooks: [receiver.hook] }, server })).gate, 1);
  await until(() => expect(receiver.got[0]?.data.url).toBe(`https://app.example.com/cs/#/actions/${actionId}`));
});

test("a webhook gets only its tenant's, its events and its gate's, from now on, under each of its secrets", async () => {
  const receiver = await openReceiver("acme");
  vi.stubEnv("HOOK_URL", receiver.url);
  vi.stubEnv("TWO_SECRETS", `${SECRET} ${secretOf(2)}`);
  const store = ledgerPath();
  const principal = { id: "bot", tenant: "acme" };
  const earlier = await openGate({ store, tools: sampleTools().tools });
  await hold(earlier, 0, { principal });

  const webhooks = [{ name: "acme", urlEnv: "HOOK_URL", secretEnv: "TWO_SECRETS", tenant: "acme", events: ["held"] }];
  const { gate } = await openServer({ store, policy: { webhooks } });
  await hold(gate, 1);
  await hold(await openGate({ store, policy: { name: "other" }, tools: sampleTools().tools }), 2, { principal });
  await gate.propose({ session: "s", tool: "lose", principal });
  const { actionId } = await hold(gate, 3, { principal });
  await until(async () => expect([receiver.got.length > 0, await queued(gate)]).toEqual([true, []]));
  expect(receiver.got.map(({ data }) => data.actionId)).toEqual([actionId]);
  const [{ text, headers }] = receiver.got;
  for (const secret of [SECRET, secretOf(2)])
    expect(new Webhook(secret).verify(text, headers).type).toBe("action.held");
});

test("a secret cannot be put in the policy, and a missing or weak one stops the start", async () => {
  const { hook } = await openReceiver("a");
  const open = (fields) => openGate({ policy: { webhooks: [{ ...hook, ...fields }] } });
  await expect(open({ secret: SECRET })).rejects.toThrow("secret: unknown key");
  await expect(open({ secretEnv: "whsec_abcd" })).rejects.toThrow("not its value");
  await expect(open({ url: hook.url.replace("//", "//me:pw@") })).rejects.toThrow("password");
  await expect(open({ url: "nowhere" })).rejects.toThrow("http or https");
  await expect(open({ url: undefined })).rejects.toThrow("one of url and urlEnv");
  vi.stubEnv("WEAK", "whsec_abcd");
  for (const secretEnv of ["WEAK", "NOT_SET_ANYWHERE"]) {
    await expect(serve(await open({ secretEnv }), { port: 0 })).rejects.toThrow(`variable ${secretEnv}.`);
  }
});
