import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveOverStdio } from "../../src/mcp/gateway/stdio.js";
import { connectMcpServers } from "../../src/mcp/index.js";
import { ALLOW } from "../support/calls.js";
import { recordingTool } from "../support/gates.js";
import {
  actionIdIn,
  actionThatIs,
  connect,
  DOORS,
  EVERY_WAY,
  eventually,
  gatewayClient,
  project,
  serveProject,
  textOf,
} from "./support.js";

const banking = (hold, policy = {}) =>
  project(({ bank }) => ({ mcpServers: { bank: bank() }, mcp: { hold }, ...policy }));

test.each(EVERY_WAY)(
  "$kind on $door: a wait sends progress, and ends in the result, a refusal or a cancel",
  async (way) => {
    const made = banking("10m", { rules: [{ tool: "jot", then: "allow" }] });
    const { call } = await gatewayClient(made, way);
    const ledger = await made.observer();

    const steps = [];
    const approved = call("pay", { how: "big" }, { onprogress: (step) => steps.push(step) });
    const { id } = await actionThatIs(ledger, "pending");
    await eventually(() => expect(steps[0]).toEqual({ progress: 1, message: `Waiting for approval of ${id}` }));
    await ledger.approve(id, { by: "lead" });
    expect(textOf(await approved).length).toBe(2_000_000);
    expect(steps.at(-1).total).toBe(steps.at(-1).progress + 1);
    expect(steps.at(-1).progress).toBeGreaterThan(steps.at(-2).progress);

    const rejected = call("pay", { how: "second" });
    await ledger.reject((await actionThatIs(ledger, "pending")).id, { by: "lead", note: "Too much" });
    expect(await rejected).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("Too much") }] });

    const whileHeld = new AbortController();
    const cancelled = call("pay", { how: "third" }, { signal: whileHeld.signal }).catch(() => {});
    const held = await actionThatIs(ledger, "pending");
    whileHeld.abort();
    await cancelled;
    expect((await ledger.wait(held.id)).status).toBe("cancelled");

    const whileRunning = new AbortController();
    const stopped = call("jot", { how: "hang" }, { signal: whileRunning.signal }).catch(() => {});
    await eventually(() => expect(made.effects()).toEqual(["pay", "jot"]));
    whileRunning.abort();
    await stopped;
    expect((await actionThatIs(ledger, "unknown")).tool).toBe("jot");
    await eventually(() => expect(made.effects("cancelled")).toHaveLength(1));
  },
);

test.each([...DOORS.map((door) => ({ kind: "v1", door })), { kind: "modern", door: "http" }])(
  "$kind on $door: a closed gateway leaves a call pending, the next one runs it, and no limit is reset",
  async (way) => {
    const made = banking("10m", { limits: [{ name: "reads", tool: "balance", max: 1, per: "session" }] });
    const first = await gatewayClient(made, way);
    const ledger = await made.observer();
    expect((await first.call("balance")).isError).toBeUndefined();
    first.call("pay").catch(() => {});
    const { id } = await actionThatIs(ledger, "pending");
    await first.close();
    expect((await ledger.approve(id, { by: "lead" })).status).toBe("approved");

    const second = await gatewayClient(made, way);
    expect((await ledger.wait(id)).status).toBe("executed");
    expect(textOf(await second.call("pay"))).toMatch(/^pay done\nAlready done/);
    expect(textOf(await second.call("balance"))).toContain('The limit "reads"');
    expect(made.effects()).toEqual(["balance", "pay"]);
  },
);

/** Resolves once the call waits for approval, which its first progress says. */
function waitingCall({ call }, name, args = {}) {
  return new Promise((resolve) => {
    const result = call(name, args, { onprogress: () => resolve({ result }) }).catch(() => {});
  });
}

test.each(["v1", "modern"])(
  "%s: of identical calls that wait together, only the first hears that it ran",
  async (kind) => {
    const made = banking("10m");
    const { gate, url } = await serveProject(made);
    const client = await connect(kind, { url });
    const [first, second] = [await waitingCall(client, "pay"), await waitingCall(client, "pay")];
    await gate.approve((await actionThatIs(gate, "pending")).id, { by: "lead" });
    expect(textOf(await first.result)).toBe("pay done");
    expect(textOf(await second.result)).toMatch(/^pay done\nAlready done/);
    expect((await second.result)._meta["countersign/outcome"].status).toBe("duplicate");
    expect(made.effects()).toEqual(["pay"]);
  },
);

test("the retry of a dropped call is no duplicate of it", async () => {
  const { gate, url, dropConnections } = await serveProject(banking("10m"));
  await waitingCall(await connect("v1", { url }), "pay");
  await dropConnections();
  // A new connection may at first be one of those that were dropped.
  const retry = await waitingCall(await eventually(() => connect("v1", { url })), "pay");
  await gate.approve((await actionThatIs(gate, "pending")).id, { by: "lead" });
  expect(textOf(await retry.result)).toBe("pay done");
});

test("the same call collects a failure, an edit, and a large result", async () => {
  const made = banking("1ms", { tools: { pay: { repeat: "block", sensitive: ["card"] } } });
  const { gate, url } = await serveProject(made);
  const { call } = await connect("v2", { url });
  const collect = async (args, approval) => {
    await gate.approve(actionIdIn(await call("pay", args)), { by: "lead", ...approval });
    return call("pay", args);
  };
  expect(await collect({ how: "refuse" })).toMatchObject({ isError: true, structuredContent: { short: 5 } });
  expect(textOf(await collect({ how: "much" }, { args: { how: "less" } }))).toContain('arguments to {"how":"less"}');
  expect((await collect({ how: "big" })).content[0].text.length).toBe(2_000_000);
  const [kept, note] = (await call("pay", { how: "big" })).content;
  expect([kept.text.length, note.text]).toEqual([2_000_000, expect.stringMatching(/^Already done/)]);

  const { preview } = await gate.get(actionIdIn(await call("pay", { card: `4111"${"1".repeat(600)}` })));
  expect(preview.summary).toMatch(/^bank: \{"card":"[^1]+"\}$/);
});

test.each(["after_change", "allow", "ask"])(
  "with repeat %s, a new gateway gives each held call its ending once, whatever ran after it",
  async (repeat) => {
    const made = banking("1ms", { tools: { pay: { repeat } } });
    const first = await gatewayClient(made, { door: "http" });
    const ids = [];
    for (const how of ["a", "b", "refuse"]) ids.push(actionIdIn(await first.call("pay", { how })));
    await first.close();
    const { gate, url } = await serveProject(made);
    for (const id of ids) await gate.approve(id, { by: "lead" });

    const [{ call }, stranger] = await Promise.all(["agent", "bo"].map((token) => connect("v2", { url, token })));
    expect(textOf(await stranger.call("pay", { how: "a" }))).toMatch(/^Not run yet/);
    for (const how of ["a", "b"]) expect(textOf(await call("pay", { how }))).toMatch(/^pay done\nAlready done/);
    expect(textOf(await call("pay", { how: "refuse" }))).toMatch(/^No funds\.\npay failed.*partly done/);
    for (const how of ["a", "refuse"]) expect(textOf(await call("pay", { how }))).toMatch(/^Not run yet/);
    expect(made.effects()).toEqual(["pay", "pay"]);
  },
);

test("write A, B, A asks for A again, though the first was never collected", async () => {
  const { gate, url } = await serveProject(banking("1ms"));
  const { call } = await connect("v2", { url });
  for (const how of ["a", "b"]) await gate.approve(actionIdIn(await call("pay", { how })), { by: "lead" });
  expect(textOf(await call("pay", { how: "a" }))).toMatch(/^Not run yet/);
});

test("a gateway that a client starts only to ask for its revision begins no approved write", async () => {
  const made = banking("10m");
  const gate = await made.observer();
  let isUsed = false;
  const servers = await connectMcpServers(gate, { isAvailable: () => isUsed });
  onTestFinished(() => servers.close());
  const input = new PassThrough();
  const output = new PassThrough();
  const { actionId } = await gate.propose({ session: "s1", tool: "pay", args: {} });
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const onUsed = () => {
    isUsed = true;
  };
  const served = serveOverStdio(gate, servers, {
    input,
    output,
    onUsed,
    onGone() {},
    signal: new AbortController().signal,
  });
  vi.useRealTimers();
  const ask = (id, method) => {
    input.write(`${JSON.stringify({ jsonrpc: "2.0", id, method })}\n`);
    return once(output, "data");
  };

  await ask(1, "server/discover");
  expect((await gate.approve(actionId, { by: "lead" })).status).toBe("approved");
  await ask(2, "tools/list");
  expect((await gate.wait(actionId)).status).toBe("executed");
  input.end();
  await served;
});

test("principals share no session, duplicate or result", async () => {
  const { tool } = recordingTool({ name: "refund", key: ({ to }) => to });
  const made = banking("10m", { rules: [{ tool: "pay", then: "allow" }] });
  const { gate, url } = await serveProject(made, { tools: [tool] });
  const [ann, bo] = await Promise.all(["ann", "bo"].map((token) => connect("v1", { url, token })));
  for (const { call } of [ann, bo]) expect(textOf(await call("pay"))).toBe("pay done");

  const refund = { to: "A1", amount: 5 };
  const anns = ann.call("refund", refund);
  const { id } = await actionThatIs(gate, "pending");
  expect(textOf(await bo.call("refund", refund))).toContain("It was proposed elsewhere first");
  await gate.approve(id, { by: "lead" });
  expect((await anns).structuredContent).toEqual({ receipt: 1 });
  expect(JSON.stringify(await bo.call("refund", refund))).not.toContain("receipt");

  const headers = { authorization: "Bearer bo", "mcp-session-id": ann.transport.sessionId };
  expect((await fetch(url, { method: "DELETE", headers })).status).toBe(404);
});

test("one principal's subscriptions are bounded, and leave room for another's", async () => {
  const { url } = await serveProject(project());
  const [ann, bo] = await Promise.all(["ann", "bo"].map((token) => connect("modern", { url, token })));
  const subscribe = ({ client }) => client.listen({ toolsListChanged: true });
  const [first] = await Promise.all(Array.from({ length: 100 }, () => subscribe(ann)));
  await expect(subscribe(ann)).rejects.toThrow("100 subscriptions");
  await subscribe(bo);
  await first.close();
  await eventually(() => subscribe(ann));
});

test("the endpoint refuses a foreign origin, a body that is not JSON, and one past the limit", async () => {
  const { url } = await serveProject(project({ bounds: { argsBytes: 10 } }));
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const post = async (body, more) =>
    (await fetch(url, { method: "POST", body, headers: { ...headers, ...more } })).status;
  const list = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  expect(await post(list)).toBe(200);
  expect(await post(list, { origin: "https://example.com" })).toBe(403);
  expect(await post("{")).toBe(400);
  expect(await post(list.padEnd(1024 * 1024 + 11))).toBe(413);
  expect(await post(JSON.stringify(Array(200_000).fill([])))).toBe(413);
});

test.each(EVERY_WAY)("$kind on $door: the list follows the server and the policy, and says so", async (way) => {
  const policy = (made) => ({ mcpServers: { bank: made.bank() }, tools: { balance: { tier: 2 } }, ...ALLOW });
  const made = project(policy);
  const { client, call, reload } = await gatewayClient(made, way);
  let changes = 0;
  client.fallbackNotificationHandler = async ({ method }) => {
    if (method === "notifications/tools/list_changed") changes += 1;
  };
  if (way.kind === "modern") await client.listen({ toolsListChanged: true });
  const listed = async () => (await client.listTools()).tools;
  expect((await listed())[0]).toMatchObject({ name: "balance", annotations: { readOnlyHint: false } });

  writeFileSync(join(made.folder, "tools.json"), '{ "lend": {} }');
  await call("jot", { how: "announce" });
  await eventually(() => expect(changes).toBe(1));
  expect((await listed()).map(({ name }) => name)).toContain("lend");

  made.write({ ...policy(made), allowlist: ["jot"] });
  await reload?.();
  await eventually(() => expect(changes).toBe(2));
  expect((await listed()).map(({ name }) => name)).toEqual(["jot"]);
  expect(textOf(await call("pay"))).toContain("not on the allowlist");
});

test("another gateway collects the start of a held read's result that is too large to store", async () => {
  const made = banking("1ms", { rules: [{ tool: "balance", then: "ask" }] });
  const { gate, url } = await serveProject(made);
  const held = await (await connect("v2", { url })).call("balance", { how: "big" });
  await gate.approve(actionIdIn(held), { by: "lead" });
  const { call } = await gatewayClient(made, { door: "http" });
  expect(textOf(await call("balance", { how: "big" }))).toMatch(/^Already done.*only the start was kept/);
});
