import {
  Agent,
  assistant,
  getCurrentTrace,
  RunContext,
  Runner,
  RunState,
  setTraceProcessors,
  setTracingDisabled,
  Usage,
  withCustomSpan,
} from "@openai/agents";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { ToolError } from "../../src/index.js";
import { openGate } from "../support/gates.js";
import * as driver from "./drivers/openai-agents.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, held, refunds, statuses } from "./support.js";

const calls = [refundCall()];
const decline = () => Promise.reject(new ToolError("Card declined."));

async function outcomeWith(fields, given = calls) {
  const gate = await openGate({ policy: ALLOWED });
  const { effects, gated } = refunds(driver, fields);
  const { results } = await driver.say({ tools: gated(gate), calls: given });
  return { statuses: await statuses(gate), result: results[0], effects };
}

test.each([
  ["gives text", () => "All is well.", "refund failed, and did not take effect. All is well."],
  ["is null", null, "Card declined."],
  ["throws", () => Promise.reject(new Error("Something else.")), "Card declined."],
])("the tool's own error counts where its errorFunction %s", async (_, errorFunction, said) => {
  const { statuses, result } = await outcomeWith({ errorFunction, execute: decline });
  expect([statuses, result]).toEqual([["failed"], expect.stringContaining(said)]);
});

test.each([
  ["a later turn", (invoke) => Promise.resolve().then(invoke)],
  ["a span of its own", (invoke) => withCustomSpan(invoke, { data: { name: "logged" } })],
  [
    "code whose own request is refused",
    (invoke) => {
      decline().catch(() => {});
      return invoke();
    },
  ],
])("an error that the SDK hides inside %s still is no success", async (_, around) => {
  const gate = await openGate({ policy: ALLOWED });
  const [inner] = driver.toolsOf([{ name: "refund", schema: REFUND, execute: decline }]);
  const logged = { ...inner, invoke: (...given) => around(() => inner.invoke(...given)) };
  await driver.say({ tools: driver.gateTools(gate, { session: "chat", tools: [logged] }), calls });
  expect(await statuses(gate)).toEqual(["unknown"]);
});

test("with tracing on, errors are still seen, and the tool's spans stay in the run's trace", async () => {
  const spans = [];
  const ignore = async () => {};
  const inMemory = {
    onTraceStart: ignore,
    onTraceEnd: ignore,
    onSpanStart: ignore,
    shutdown: ignore,
    forceFlush: ignore,
  };
  setTraceProcessors([{ ...inMemory, onSpanEnd: async (span) => void spans.push(span) }]);
  setTracingDisabled(false);
  onTestFinished(() => {
    setTraceProcessors([]);
    setTracingDisabled(true);
  });
  const gate = await openGate({ policy: ALLOWED });
  const execute = () => withCustomSpan(async () => getCurrentTrace(), { data: { name: "bank" } }).then(decline);
  await driver.say({ tools: refunds(driver, { execute }).gated(gate), calls, tracing: true });
  expect(await statuses(gate)).toEqual(["failed"]);
  const named = (name) => spans.find(({ spanData }) => spanData.name === name);
  expect(named("bank").parentId).toBe(named("refund").spanId);
});

test("the tool's timeoutMs leaves a write in doubt, where the SDK would answer with text", async () => {
  expect((await outcomeWith({ timeoutMs: 20, execute: () => new Promise(() => {}) })).statuses).toEqual(["unknown"]);
});

test("a local write whose result breaks its outputSchema is in doubt, and does not run again", async () => {
  const gate = await openGate({ policy: { tools: { refund: { tier: 2 } } } });
  const { effects, gated } = refunds(driver, { outputSchema: z.object({ receipt: z.number() }) });
  for (const id of ["c1", "c2"]) await driver.say({ tools: gated(gate), calls: [refundCall(id)] });
  expect([await statuses(gate), effects.length]).toEqual([["unknown"], 1]);
});

test("arguments that only a refinement refuses are a definite failure", async () => {
  const schema = z.object({ orderId: z.string().refine((id) => id.startsWith("B")), amount: z.number() });
  expect(await outcomeWith({ schema })).toMatchObject({ statuses: ["failed"], effects: [] });
});

test("a nullable field of a strict schema may be null, and an optional one left out", async () => {
  const schema = REFUND.extend({ note: z.string().nullable(), code: z.string().nullable().optional() });
  expect((await outcomeWith({ schema }, [refundCall("c1", { note: null })])).statuses).toEqual(["executed"]);
});

test("unreadable JSON neither pauses the run nor runs the tool", async () => {
  const { result, effects } = await outcomeWith({}, [{ id: "c1", name: "refund", args: '{"orderId": "A' }]);
  expect([result, effects]).toEqual([expect.any(String), []]);
});

test("an approval does not carry a paused call past its input guardrail", async () => {
  const gate = await openGate();
  const run = async () => ({ behavior: { type: "rejectContent", message: "Blocked." } });
  const { effects, gated } = refunds(driver, { inputGuardrails: [{ name: "never", run }] });
  const tools = gated(gate, { onHold: "interrupt" });
  const { state } = await driver.say({ tools, calls });
  await gate.approve((await held(gate))[0].id, { by: "finance-lead" });
  expect([(await driver.wake({ tools, state })).results, effects]).toEqual([["Blocked."], []]);
  expect(() => gated(gate, { settings: { refund: { standalone: true } } })).toThrow("guardrails");
});

test("an agent as a tool is refused by name, and a tool with an extractor of its own is not", async () => {
  const gate = await openGate();
  const tools = [new Agent({ name: "billing" }).asTool({ toolName: "ask_billing" })];
  expect(() => driver.gateTools(gate, { session: "chat", tools })).toThrow(/"ask_billing" cannot be gated.*own tools/);
  expect((await outcomeWith({ customDataExtractor: () => ({}) })).statuses).toEqual(["executed"]);
});

describe.each(["kept", "stored"])("state.reject in a %s state cancels the action", (kind) => {
  const stops = { toolUseBehavior: "stop_on_first_tool" };
  const trips = { name: "trips", execute: async () => ({ tripwireTriggered: true }) };

  test.each([
    ["the agent stops at the tool", stops, [], "Tool execution was not approved."],
    ["the same turn hands off", {}, ["transfer_to_sales"], "Bye."],
    ["the run pauses again for a tool that is not gated", {}, ["ask"], "paused"],
    ["the run throws", { ...stops, outputGuardrails: [trips] }, [], "threw"],
  ])("where %s", async (_, fields, others, ending) => {
    const warnings = [];
    const gate = await openGate({ onWarning: (warning) => warnings.push(warning) });
    const ask = driver.toolsOf([{ name: "ask", schema: z.object({}), needsApproval: true, execute: () => "Asked." }]);
    const tools = [...refunds(driver).gated(gate, { onHold: "interrupt" }), ...ask];
    const answering = (output) => ({ getResponse: async () => ({ usage: new Usage(), output }) });
    const callOf = (name, args = {}) => ({
      type: "function_call",
      name,
      callId: name,
      arguments: JSON.stringify(args),
    });
    const model = answering([callOf("refund", calls[0].args), ...others.map((name) => callOf(name))]);
    const handoffs = [new Agent({ name: "sales", model: answering([assistant("Bye.")]) })];
    const agent = new Agent({ name: "support", model, tools, handoffs, ...fields });
    const runner = new Runner({ tracingDisabled: true });
    let { state } = await runner.run(agent, "Refund me.");
    if (kind === "stored") state = await RunState.fromStringWithContext(agent, state.toString(), new RunContext());
    state.reject(state.getInterruptions().find(({ name }) => name === "refund"));
    const ended = await runner.run(agent, state).then(
      (run) => (run.interruptions.length > 0 ? "paused" : run.finalOutput),
      () => "threw",
    );
    expect([ended, await statuses(gate), warnings]).toEqual([ending, ["cancelled"], []]);
  });
});
