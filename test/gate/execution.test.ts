import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";

const error = (fields) => Object.assign(new Error("It broke"), fields);

async function run(tier, execute, fields = {}) {
  const { tool, effects } = recordingTool({ tier, execute, ...fields });
  const gate = await openGate({ tools: [tool], policy: ALLOW });
  return { gate, effects, outcome: await gate.propose(pay()) };
}

test("the claim is committed before the tool is called", async () => {
  const store = ledgerPath();
  const observer = await openGate({ store });
  const { tool } = recordingTool({
    tier: 2,
    execute: async (_, { actionId }) => (await observer.get(actionId)).status,
  });
  expect((await (await openGate({ tools: [tool], store })).propose(pay())).result).toBe("running");
});

test("the tool is told who is asking, and cannot alter the record", async () => {
  const { gate, outcome } = await run(2, (args, { actionId, idempotencyKey, session, principal, signal }) => {
    args.amount = 1000;
    principal.roles.push("admin");
    return { actionId, idempotencyKey, session, aborted: signal.aborted };
  });
  const { actionId } = outcome;
  expect(outcome.result).toEqual({ actionId, idempotencyKey: actionId, session: "s1", aborted: false });
  expect(await gate.get(actionId)).toMatchObject({ args: { amount: 10 }, principal: { id: "agent", roles: [] } });
});

describe("when execute throws", () => {
  test.each([
    ["a plain error", error(), "failed failed unknown"],
    ["a string", "oops", "failed failed unknown"],
    ["ToolError", new ToolError("Declined"), "failed failed failed"],
    ["OutcomeUnknownError", new OutcomeUnknownError("Lost"), "failed unknown unknown"],
    ["402", error({ status: 402 }), "failed failed failed"],
    ["429", error({ statusCode: 429 }), "failed failed failed"],
    ["408", error({ status: 408 }), "failed unknown unknown"],
    ["502", error({ status: 502 }), "failed failed unknown"],
    ["a refused connection", error({ cause: error({ code: "ECONNREFUSED" }) }), "failed failed failed"],
    ["a lost connection", error({ cause: error({ code: "ECONNRESET" }) }), "failed unknown unknown"],
    ["an abort", new DOMException("Aborted", "AbortError"), "failed unknown unknown"],
  ])("%s, in tiers 1, 2 and 3", async (_, thrown, expected) => {
    const runs = await Promise.all([1, 2, 3].map((tier) => run(tier, () => Promise.reject(thrown))));
    expect(runs.map(({ outcome }) => outcome.status).join(" ")).toBe(expected);
  });

  test("a server that makes the write and drops the answer leaves it unknown, and it is not resent", async () => {
    let writes = 0;
    const server = createServer((request) => {
      writes += 1;
      request.socket.destroy();
    });
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    onTestFinished(() => server.close());
    const url = `http://127.0.0.1:${server.address().port}`;
    const { gate, outcome } = await run(3, () => fetch(url, { method: "POST" }));
    expect(outcome.status).toBe("unknown");
    expect(outcome.message).toContain("Do not repeat it");
    expect(await gate.propose(pay())).toMatchObject({ status: "unknown", actionId: outcome.actionId });
    expect(writes).toBe(1);
  });
});

test.each([
  ["an Error", () => new Error("It broke"), "unknown"],
  ["a Response of 402", () => new Response("", { status: 402 }), "failed"],
  ["an MCP result with isError", () => ({ content: [{ type: "text", text: "No." }], isError: true }), "failed"],
])("a tool that returns %s has thrown it", async (_, execute, status) => {
  expect((await run(3, execute)).outcome.status).toBe(status);
});

describe("a timeout", () => {
  test("aborts the signal, fails a read and leaves a write unknown", async () => {
    const signals = [];
    const hang = (_, { signal }) => new Promise(() => signals.push(signal));
    expect((await run(1, hang, { timeout: "20ms" })).outcome).toMatchObject({ status: "failed", code: "timeout" });
    expect((await run(2, hang, { timeout: 20 })).outcome).toMatchObject({ status: "unknown", code: "timeout" });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });

  test("is settled by a late success, but not by a late error", async () => {
    const [success, failure] = [deferred(), deferred()];
    const late = await run(3, () => success.promise, { timeout: 10 });
    const lost = await run(3, () => failure.promise, { timeout: 10 });
    failure.reject(new ToolError("Aborted"));
    success.resolve("paid");
    await expect.poll(() => late.gate.propose(pay())).toMatchObject({ status: "duplicate", result: "paid" });
    expect(await statusesOf(lost.gate, pay())).toEqual(["unknown"]);
  });
});

describe("dry runs", () => {
  test("give the preview and the verdict, and run nothing", async () => {
    const { tool, effects } = recordingTool({ preview: ({ amount }) => ({ summary: `Pay ${amount}`, details: [1] }) });
    const gate = await openGate({ tools: [tool] });
    const preview = { summary: "Pay 10", details: [1] };
    expect(await gate.propose(pay(10, { dryRun: true }))).toMatchObject({
      status: "previewed",
      verdict: "ask",
      preview,
    });
    expect((await gate.list({ status: "pending" })).actions).toEqual([]);
    expect(effects).toEqual([]);
  });

  test("in the policy cover writes alone, until the program lifts them", async () => {
    const tools = [recordingTool({ tier: 2 }).tool, recordingTool({ tier: 1, name: "look" }).tool];
    const gate = await openGate({ tools, policy: { dryRun: true } });
    const calls = [pay(), pay(1, { tool: "look" }), pay(10, { dryRun: false })];
    expect(await statusesOf(gate, ...calls)).toEqual(["previewed", "executed", "executed"]);
  });
});

test.for([
  ["a DOMException", () => new DOMException("Aborted", "AbortError")],
  ["an error of the old style", () => Object.assign(Object.create(Error.prototype), { message: "Declined" })],
])("a tool that returns %s has not executed", async ([, execute]) => {
  const gate = await openGate({
    tools: [recordingTool({ tier: 3, execute }).tool],
    policy: { rules: [{ then: "allow" }] },
  });
  expect((await gate.propose(pay())).status).toBe("unknown");
});
