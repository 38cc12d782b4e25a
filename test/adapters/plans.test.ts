import { Agent, assistant, Runner, RunState, toolNamespace, Usage } from "@openai/agents";
import { generateText } from "ai";
import { tool } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.js";
import { defineTool, ToolError } from "../../src/index.js";
import { openServer } from "../server/support.js";
import { ledgerPath, openGate } from "../support/gates.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import * as langchain from "./drivers/langchain.js";
import * as agents from "./drivers/openai-agents.js";
import { REFUND } from "./drivers/shop.js";
import { ALLOWED, DRIVERS, held, refunds } from "./support.js";

const policy = { ...ALLOWED, approval: { plans: true } };
const step = (orderId, tool = "refund") => ({ tool, args: JSON.stringify({ orderId, amount: 10 }) });
const planOf = (...steps) => [{ id: "call_1", name: "propose_plan", args: { title: "Refund all", steps } }];
const calls = planOf(step("A"), step("B"), step("C"));
const orders = (effects) => effects.map(({ orderId }) => orderId).join("");

async function approve(gate, skip = []) {
  const { plan } = await vi.waitUntil(async () => (await held(gate))[0], { timeout: 60_000 });
  await gate.approvePlan(plan.id, { by: "lee", digest: (await gate.getPlan(plan.id)).digest, skip });
}

describe.each(DRIVERS)("%s", (_, driver) => {
  test("report: even allowed steps need a person, and the same call collects what ran and what did not", async () => {
    const gate = await openGate({ policy });
    const execute = ({ orderId }) => (orderId === "B" ? Promise.reject(new ToolError("No funds")) : `R-${orderId}`);
    const { gated, effects } = refunds(driver, { execute });
    const say = async () => JSON.parse(/\{.*\}/s.exec((await driver.say({ tools: gated(gate), calls })).results[0])[0]);
    expect([(await say()).status, (await say()).status, (await held(gate)).length]).toEqual(["pending", "pending", 3]);
    await approve(gate);
    const report = await say();
    expect(report).toMatchObject({ status: "partial", result: [{ step: 1, result: "R-A" }] });
    expect([report.message, orders(effects)]).toEqual([
      expect.stringMatching(/Failed: step 2.*cancelled: step 3/),
      "AB",
    ]);
  });

  test("wait: the call returns once the plan has run", async () => {
    const gate = await openGate({ policy });
    const { gated, effects } = refunds(driver);
    const run = driver.say({ tools: gated(gate, { onHold: "wait" }), calls });
    await approve(gate, [1]);
    expect([(await run).results[0], orders(effects)]).toEqual([expect.stringContaining('"status":"partial"'), "AC"]);
  });

  test("interrupt: after a restart, two wake-ups pay once, in the waking request's context", async () => {
    const store = ledgerPath();
    const first = await openGate({ policy, store });
    const { gated, effects } = refunds(driver);
    const { state, paused } = await driver.say({ tools: gated(first, { onHold: "interrupt" }), calls });
    await first.close();
    const gate = await openGate({ policy, store });
    await approve(gate);
    const wake = () => driver.wake({ tools: gated(gate, { onHold: "interrupt" }), state, user: "ann" });
    const results = [...(await wake()).results, ...(await wake()).results];
    expect([paused, results]).toEqual([true, Array(2).fill(expect.stringContaining('"status":"executed"'))]);
    expect(effects).toMatchObject(["A", "B", "C"].map((orderId) => ({ orderId, user: "ann" })));
  });

  test("a step can name only a wrapped tool, and without approval.plans there is no such tool", async () => {
    const execute = vi.fn();
    const gate = await openGate({ policy, tools: [defineTool({ name: "wipe", tier: 1, input: REFUND, execute })] });
    const { gated, effects } = refunds(driver);
    const { results } = await driver.say({ tools: gated(gate), calls: planOf(step("A"), step("B", "wipe")) });
    expect([results[0], effects, execute.mock.calls]).toEqual([expect.stringContaining("no such tool"), [], []]);
    expect(Object.values(gated(await openGate({ policy: ALLOWED })))).toHaveLength(1);
  });

  test("a remote client pauses for a plan of the server's tools", async () => {
    const { gate, url, as, paid } = await openServer({ policy: { approval: { plans: true } } });
    const client = await connect({ url, token: (await as("agent")).token });
    const tools = driver.gateTools(client, { session: "chat", onHold: "interrupt" });
    const pay = (amount) => ({ tool: "pay", args: { to: "shop", amount } });
    const { state, paused } = await driver.say({ tools, calls: planOf(pay(5), pay(6)) });
    expect((await client.wait((await held(gate))[0].plan.id, { timeoutMs: 0 })).status).toBe("pending");
    await approve(gate);
    const { results } = await driver.wake({ tools, state });
    expect([paused, results[0], paid.length]).toEqual([true, expect.stringContaining('"status":"executed"'), 2]);
  });
});

const guardrail = [{ name: "any", run: async () => ({ behavior: { type: "allow" } }) }];
const inNamespace = ([refund, plan]) => [...toolNamespace({ name: "crm", description: "CRM", tools: [refund] }), plan];

test.each([
  ["an input guardrail", agents, { inputGuardrails: guardrail }, "guardrails check only a direct call"],
  ["an output guardrail", agents, { outputGuardrails: guardrail }, "guardrails check only a direct call"],
  ["isEnabled", agents, { isEnabled: () => false }, "the agent does not have it"],
  ["a list without it", agents, {}, "the agent does not have it", (tools) => tools.slice(1)],
  ["a later namespace", agents, {}, "the agent does not have it", inNamespace],
  ["returnDirect", langchain, { returnDirect: true }, "its result ends the run"],
])("a tool with %s is refused as a step, by name", async (_, driver, fields, why, change = (tools) => tools) => {
  const gate = await openGate({ policy });
  const { results } = await driver.say({ tools: change(refunds(driver, fields).gated(gate)), calls });
  expect([results[0], await held(gate)]).toEqual([expect.stringMatching(`refund was denied.*${why}`), []]);
});

test.each([
  ["ai-sdk", aiSdk],
  ["openai-agents", agents],
])("%s: a tool's own needsApproval is asked about each step", async (_, driver) => {
  const gate = await openGate({ policy });
  const { gated } = refunds(driver, { needsApproval: ({ orderId }) => orderId === "B" });
  await driver.say({ tools: gated(gate), calls });
  expect((await held(gate)).map(({ detail }) => /needsApproval/.test(detail))).toEqual([false, true, false]);
});

test("each step has its own call id, and the model sees no more of a result than a direct call shows", async () => {
  const ids = new Set();
  const execute = (_, { toolCallId, toolCall }) => ids.add(toolCallId ?? toolCall.id) && ["shown", "kept back"];
  const toModelOutput = ({ output }) => ({ type: "text", value: output[0] });
  for (const [driver, tools] of [
    [aiSdk, { refund: { inputSchema: REFUND, execute, toModelOutput } }],
    [langchain, [tool(execute, { name: "refund", schema: REFUND, responseFormat: "content_and_artifact" })]],
  ]) {
    const gate = await openGate({ policy });
    const run = driver.say({ tools: driver.gateTools(gate, { session: "chat", tools, onHold: "wait" }), calls });
    await approve(gate);
    expect(JSON.parse((await run).results[0]).result).toEqual([1, 2, 3].map((step) => ({ step, result: "shown" })));
  }
  expect(ids.size).toBe(6);
});

test("a plan that is turned down in the framework's own way is cancelled", async () => {
  const gate = await openGate({ policy });
  const tools = refunds(aiSdk).gated(gate, { onHold: "interrupt" });
  const history = JSON.parse((await aiSdk.say({ tools, calls })).state);
  const { approvalId } = history.flatMap(({ content }) => content).find((part) => part.approvalId);
  const denial = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false }] };
  await generateText({ model: aiSdk.modelOf().model, tools, messages: [...history, denial] });
  await expect.poll(async () => (await gate.list({ status: "cancelled" })).actions.length).toBe(3);
});

test("openai-agents: a plan that is rejected in the run's state is cancelled", async () => {
  const gate = await openGate({ policy });
  const tools = refunds(agents).gated(gate, { onHold: "interrupt" });
  const { state: stored } = await agents.say({ tools, calls });
  const getResponse = async () => ({ usage: new Usage(), output: [assistant("Noted.")] });
  const agent = new Agent({ name: "support", model: { getResponse }, tools });
  const state = await RunState.fromString(agent, stored);
  state.reject(state.getInterruptions()[0]);
  await new Runner({ tracingDisabled: true }).run(agent, state);
  expect((await gate.list({ status: "cancelled" })).actions).toHaveLength(3);
});
