import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { ask, form, text } from "../conformance/fixture-tools.js";
import { ALLOW } from "../support/calls.js";
import { MINUTE } from "../support/time.js";
import {
  actionIdIn,
  actionThatIs,
  CLIENTS,
  connect,
  EVERY_WAY,
  eventually,
  gatewayClient,
  listen,
  openProject,
  project,
  serveProject,
  textOf,
} from "./support.js";

const CAN_ANSWER = { elicitation: { form: {} } };
const YES = { sure: { action: "accept", content: {} } };
const NOT_CONFIRMED = /^Not confirmed\.\npay failed, and its work may be partly done/;

/** A 2026-07-28 server that asks twice before it pays, and would pay again for every resend of the last round. */
async function askingBank(policy = {}) {
  const rounds = [];
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "bank", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "pay", inputSchema: { type: "object" } }] }));
    server.setRequestHandler("tools/call", (_request, { mcpReq }) => {
      const round = mcpReq.requestState() ?? "first";
      rounds.push(round);
      if (round === "paid") return { content: [text("paid")] };
      return ask({ sure: form("why") }, round === "first" ? "second" : "paid");
    });
    return server;
  });
  const { url, close } = await listen(handler.fetch);
  onTestFinished(close);
  return { rounds, made: project({ mcpServers: { bank: { url } }, ...policy }) };
}

function answerAll(kind, { client }) {
  const asked = [];
  client.setRequestHandler(kind === "v1" ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
    asked.push(params.message);
    return YES.sure;
  });
  return asked;
}

/** Sends single rounds of `pay`, as a client of 2026-07-28 does. */
async function roundsBy(url, token) {
  const { client } = await connect("modern", { url, token }, CAN_ANSWER);
  return (more) => client.callTool({ name: "pay", arguments: {}, ...more }, { allowInputRequired: true });
}

test.each(EVERY_WAY)("$kind on $door: a held write that asks twice is one action with one approval", async (way) => {
  const { made, rounds } = await askingBank({ limits: [{ max: 1 }] });
  const connected = await gatewayClient(made, { ...way, capabilities: CAN_ANSWER });
  const asked = answerAll(way.kind, connected);
  const ledger = await made.observer();
  const result = connected.call("pay");
  const { id } = await actionThatIs(ledger, "pending");
  expect(rounds).toEqual([]);
  await ledger.approve(id, { by: "lead" });
  expect(textOf(await result)).toBe("paid");
  expect((await ledger.list()).actions).toHaveLength(1);
  expect(textOf(await connected.call("pay"))).toContain("allows 1 call overall");
  expect([asked.length, rounds]).toEqual([2, ["first", "second", "paid"]]);
});

test.each(CLIENTS)("%s answers an older server's question in the middle of a call", async (kind) => {
  const made = project(({ bank }) => ({ mcpServers: { bank: bank() }, ...ALLOW }));
  const { url } = await serveProject(made);
  expect(textOf(await (await connect(kind, { url })).call("pay", { how: "ask", card: "other" }))).toMatch(
    NOT_CONFIRMED,
  );
  const able = await connect(kind, { url }, CAN_ANSWER);
  const asked = answerAll(kind, able);
  expect(textOf(await able.call("pay", { how: "ask" }))).toBe("pay done");
  expect([asked, made.effects()]).toEqual([["Sure?"], ["pay"]]);
});

test("an older server's question is not put to anyone while two principals have calls open", async () => {
  const made = project(({ bank }) => ({ mcpServers: { bank: bank() }, ...ALLOW }));
  const { url } = await serveProject(made);
  const [ann, bo] = await Promise.all(["ann", "bo"].map((token) => connect("v2", { url, token }, CAN_ANSWER)));
  const asked = [ann, bo].map((each) => answerAll("v2", each));
  ann.call("balance", { how: "hang" }).catch(() => {});
  await eventually(() => expect(made.effects()).toEqual(["balance"]));
  expect(textOf(await bo.call("pay", { how: "ask" }))).toMatch(NOT_CONFIRMED);
  expect(asked).toEqual([[], []]);
});

test("what an older server says may be about a call that another principal gave up, so it is not passed on", async () => {
  const made = project(({ bank }) => ({ mcpServers: { bank: bank() }, ...ALLOW }));
  const { url } = await serveProject(made);
  const [ann, bo] = await Promise.all(["ann", "bo"].map((token) => connect("v2", { url, token }, CAN_ANSWER)));
  const asked = answerAll("v2", bo);
  const logged = [];
  bo.client.setNotificationHandler("notifications/message", ({ params }) => void logged.push(params.data));
  await bo.call("balance", { how: "log" });
  await eventually(() => expect(logged).toHaveLength(1));

  const stop = new AbortController();
  ann.call("pay", { how: "hang" }, { signal: stop.signal }).catch(() => {});
  await eventually(() => expect(made.effects()).toEqual(["balance", "pay"]));
  stop.abort();
  await eventually(() => expect(made.effects("cancelled")).toHaveLength(1));
  await bo.call("balance", { how: "log" });
  expect(textOf(await bo.call("pay", { how: "ask" }))).toMatch(NOT_CONFIRMED);
  expect([asked, logged]).toEqual([[], ["Account 4711"]]);
});

test("a write that a server is at work on is in doubt when the next round is turned away", async () => {
  let begun = 0;
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "bank", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "pay", inputSchema: { type: "object" } }] }));
    server.setRequestHandler("tools/call", () => ({ resultType: "input_required", requestState: `job ${++begun}` }));
    return server;
  });
  const { url, close } = await listen(async (request) =>
    (await request.clone().text()).includes("requestState")
      ? new Response("", { status: 429 })
      : handler.fetch(request),
  );
  onTestFinished(close);
  const { propose } = await openProject(project({ mcpServers: { bank: { url } }, ...ALLOW }));
  expect([(await propose("pay")).status, (await propose("pay")).status, begun]).toEqual(["unknown", "unknown", 1]);
});

test("a call that ends while its client is between rounds is collected, and not begun again", async () => {
  const { made, rounds } = await askingBank({ tools: { pay: { tier: 2, timeout: "1h" } } });
  const { gate, url } = await serveProject(made);
  const send = await roundsBy(url, "ann");
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  await send();
  const [giveUp] = timers.mock.calls.find(([, ms]) => ms > 50 * MINUTE && ms < 60 * MINUTE);
  giveUp();
  const { id } = await actionThatIs(gate, "failed");
  const collected = await send();
  expect([actionIdIn(collected), textOf(collected)]).toEqual([id, expect.stringContaining("partly done")]);
  expect(rounds).toEqual(["first"]);
});

test("no resend of any round reaches the server, and a state serves only its own call and principal", async () => {
  const { made, rounds } = await askingBank(ALLOW);
  const { url } = await serveProject(made);
  const [send, other] = await Promise.all([roundsBy(url, "ann"), roundsBy(url, "bo")]);
  const first = await send();
  expect(await send()).toEqual(first);

  const answer = { requestState: first.requestState, inputResponses: YES };
  for (const attempt of [
    () => other(answer),
    () => send({ ...answer, arguments: { a: 1 } }),
    () => send({ ...answer, requestState: "paid" }),
  ]) {
    await expect(attempt()).rejects.toThrow("Invalid or expired requestState");
  }
  const second = await send(answer);
  expect(await send(answer)).toEqual(second);
  const last = { requestState: second.requestState, inputResponses: YES };
  const results = [...(await Promise.all([send(last), send(last)])), await send(last), await send(answer)];
  expect(results.map(textOf)).toEqual(["paid", "paid", "paid", "paid"]);
  expect(rounds).toEqual(["first", "second", "paid"]);
});

test("a write that is approved after the wait has ended puts its question to the call that comes to collect", async () => {
  const { made, rounds } = await askingBank({ mcp: { hold: "1ms" } });
  const { url, gate } = await serveProject(made);
  const connected = await connect("v2", { url }, CAN_ANSWER);
  answerAll("v2", connected);
  const approval = gate.approve(actionIdIn(await connected.call("pay")), { by: "lead" });
  await eventually(() => expect(rounds).toEqual(["first"]));
  expect(textOf(await connected.call("pay"))).toMatch(/^paid/);
  expect((await approval).status).toBe("executed");
});

test("a question that nobody answers leaves the write failed, not in doubt", async () => {
  const { made, rounds } = await askingBank({ ...ALLOW, tools: { pay: { timeout: "8s" } } });
  const { url, gate } = await serveProject(made);
  const send = await roundsBy(url);
  const { requestState } = await send();
  await actionThatIs(gate, "failed");
  expect(textOf(await send({ requestState, inputResponses: YES }))).toMatch(/may be partly done.*asked for input/);
  expect(rounds).toEqual(["first"]);
});

test("a library call has no client to ask, and the server is told so", async () => {
  const { made } = await askingBank(ALLOW);
  expect(await (await openProject(made)).propose("pay")).toMatchObject({
    status: "failed",
    message: expect.stringContaining("capabilities"),
  });
});

test("open questions are bounded by their calls' bytes, and one principal cannot push out another's", async () => {
  const { made } = await askingBank({ tools: { pay: { tier: 1 } } });
  const { url } = await serveProject(made);
  const [ann, bob] = [await roundsBy(url, "ann"), await roundsBy(url, "bob")];
  const answer = (send, { requestState }, more) => send({ ...more, requestState, inputResponses: YES });
  const large = (n) => ({ arguments: { n, text: "x".repeat(3_500_000) } });
  const small = await bob();
  const asked = [];
  for (let n = 0; n < 5; n++) asked.push(await ann(large(n)));
  await expect(answer(ann, asked[0], large(0))).rejects.toThrow("Invalid or expired requestState");
  expect((await answer(ann, asked[4], large(4))).resultType).toBe("input_required");
  expect((await answer(bob, small)).resultType).toBe("input_required");
});
