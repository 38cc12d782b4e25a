import { AsyncLocalStorage } from "node:async_hooks";
import { OpenTelemetry } from "@ai-sdk/otel";
import { ToolMessage } from "@langchain/core/messages";
import { Command } from "@langchain/langgraph";
import { Agent, Runner, Usage } from "@openai/agents";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import * as ai from "ai";
import { tool as chainTool } from "langchain";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openGate } from "../support/gates.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import * as langchain from "./drivers/langchain.js";
import * as openaiAgents from "./drivers/openai-agents.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, held, refunds } from "./support.js";

const calls = [refundCall("c1", { amount: 500 })];
const EDIT = /changed the arguments to [^}]*amount\\*":50}/;

/** A gate whose approver changes each held call to 50. */
async function editingGate() {
  const gate = await openGate();
  const edit = async () => {
    await expect.poll(() => held(gate), { timeout: 60_000 }).toHaveLength(1);
    await gate.approve((await held(gate))[0].id, { by: "lee", args: { orderId: "A1", amount: 50 } });
  };
  return { gate, edited: edit() };
}

describe("an edit stays in the history", () => {
  test.each([
    ["an object", { receipt: "R-1" }, z.strictObject({ receipt: z.string() })],
    ["text", "R-1", z.string()],
    ["a list", ["R-1"], z.array(z.string())],
    ["nothing", undefined, undefined],
  ])("AI SDK's chat messages, in a later request: %s", async (_, result, outputSchema) => {
    const { gate, edited } = await editingGate();
    const own = { refund: ai.tool({ inputSchema: REFUND, outputSchema, execute: () => result }) };
    const tools = () => aiSdk.gateTools(gate, { session: "chat", tools: own, onHold: "wait" });
    const stream = ai
      .streamText({ model: aiSdk.modelOf(calls).model, tools: tools(), prompt: "Refund me." })
      .toUIMessageStream();
    let last = {};
    for await (last of ai.readUIMessageStream({ stream }));
    await edited;
    const messages = await ai.validateUIMessages({
      messages: [{ ...JSON.parse(JSON.stringify(last)), id: "m1" }],
      tools: tools(),
    });
    for (const options of [undefined, { tools: tools() }]) {
      const { output } = (await ai.convertToModelMessages(messages, options))[1].content[0];
      expect([output.type, JSON.stringify(output).includes("R-1")]).toEqual(["json", result !== undefined]);
      expect(JSON.stringify(output)).toMatch(EDIT);
    }
  });

  test.each([
    ["a ToolMessage", (fields) => new ToolMessage(fields)],
    ["a Command", (fields) => new Command({ update: { messages: [new ToolMessage(fields)] } })],
    [
      "a Command with a plain message",
      (fields) => new Command({ update: { messages: [{ role: "tool", ...fields }] } }),
    ],
  ])("LangChain: %s", async (_, packed) => {
    const { gate, edited } = await editingGate();
    const own = chainTool((_, { toolCall }) => packed({ tool_call_id: toolCall.id, content: "R-1" }), {
      name: "refund",
      schema: REFUND,
    });
    const tools = langchain.gateTools(gate, { session: "chat", tools: [own], onHold: "wait" });
    const [{ results }] = await Promise.all([langchain.say({ tools, calls }), edited]);
    expect(JSON.parse(results[0])).toMatchObject({ result: "R-1", message: expect.stringMatching(EDIT) });
  });
});

describe("a payment that reconcile finds is a success", () => {
  const found = (result) => ({ refund: { reconcile: () => ({ status: "executed", result }) } });
  const execute = () => Promise.reject(new Error("Timed out."));

  test.each([
    ["with its result", { receipt: "R-1" }, undefined],
    ["with no result", undefined, undefined],
    ["with a result that toModelOutput cannot read", "R-1", async ({ output }) => output.receipt.trim()],
  ])("AI SDK, %s", async (_, result, toModelOutput) => {
    const own = { refund: ai.tool({ inputSchema: REFUND, execute, toModelOutput }) };
    const tools = aiSdk.gateTools(await openGate({ policy: ALLOWED }), {
      session: "chat",
      tools: own,
      settings: found(result),
    });
    const { toolResults, responseMessages } = await ai.generateText({
      model: aiSdk.modelOf(calls).model,
      tools,
      prompt: "Go.",
    });
    const { output } = responseMessages[1].content[0];
    expect([output.type, output.value.status, output.value.result]).toEqual([
      "json",
      "executed",
      toModelOutput ? undefined : result,
    ]);
    if (result) expect(toolResults[0].output).toEqual(result);
  });

  test.each(["content", "content_and_artifact"])(
    "LangChain, as %s, also when called directly",
    async (responseFormat) => {
      const gate = await openGate({ policy: ALLOWED });
      const tools = refunds(langchain, { execute, responseFormat }).gated(gate, { settings: found("R-1") });
      const { status, content } = (await langchain.say({ tools, calls })).messages[2];
      expect([status, JSON.parse(content).result]).toEqual(["success", "R-1"]);
      expect(await tools[0].invoke(refundCall().args)).toBe("R-1");
    },
  );
});

describe("a held call that ends the run gives words", () => {
  const WORDS = "Not run yet: refund is waiting for approval.";

  test.each(["stop_on_first_tool", { stopAtToolNames: ["refund"] }])("OpenAI Agents: %o", async (toolUseBehavior) => {
    const gate = await openGate();
    const output = [{ type: "function_call", callId: "c1", name: "refund", arguments: JSON.stringify(calls[0].args) }];
    const model = { getResponse: async () => ({ usage: new Usage(), output }) };
    const tools = refunds(openaiAgents, { execute: () => "Paid." }).gated(gate);
    const agent = new Agent({ name: "support", model, tools, toolUseBehavior });
    const answer = async () => (await new Runner({ tracingDisabled: true }).run(agent, "Refund me.")).finalOutput;
    expect(await answer()).toBe(WORDS);
    await gate.approve((await held(gate))[0].id, { by: "lee", args: { orderId: "A1", amount: 50 } });
    expect(await answer()).toMatch(/^[^{]*changed the arguments.*\n\nPaid\.$/);
  });

  test("LangChain: returnDirect leaves a hold to the model, and gives an edit in words", async () => {
    const gate = await openGate();
    const tools = refunds(langchain, { returnDirect: true, execute: () => "Paid." }).gated(gate);
    const answer = async () => (await langchain.say({ tools, calls })).messages.at(-1).content;
    expect(await answer()).toBe("Noted.");
    await gate.approve((await held(gate))[0].id, { by: "lee", args: { orderId: "A1", amount: 50 } });
    expect(await answer()).toMatch(/^[^{]*changed the arguments.*\n\nPaid\.$/);
  });
});

test("under AI SDK's tracing, a call has one execute_tool span", async () => {
  const [exporter, storage] = [new InMemorySpanExporter(), new AsyncLocalStorage()];
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  context.setGlobalContextManager({
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (active, work, self, ...args) => storage.run(active, () => work.apply(self, args)),
    disable() {},
  });
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const tools = refunds(aiSdk).gated(await openGate({ policy: ALLOWED }));
  const telemetry = { integrations: [new OpenTelemetry()] };
  await ai.generateText({ model: aiSdk.modelOf(calls).model, tools, prompt: "Refund me.", telemetry });
  const spans = exporter.getFinishedSpans().filter(({ attributes }) => attributes["gen_ai.tool.name"]);
  expect(spans.map(({ name, attributes }) => [name, attributes["gen_ai.operation.name"]])).toEqual([
    ["countersign.attempt", undefined],
    ["countersign.propose", undefined],
    ["execute_tool refund", "execute_tool"],
  ]);
});

test.each([
  ["a headless tool", langchain, [chainTool({ name: "refund", description: "", schema: REFUND })], "headless"],
  ["a provider's tool", langchain, [{ type: "web_search_20250305", name: "refund" }], "not a tool"],
  ["a hosted tool", openaiAgents, [{ type: "hosted_tool", name: "refund" }], "not a function tool"],
  ["a client's tool", aiSdk, { refund: ai.tool({ inputSchema: REFUND }) }, "no execute"],
  ["a provider-run tool", aiSdk, { refund: { type: "provider", isProviderExecuted: true, execute() {} } }, "provider"],
  ["a tool that calls others", aiSdk, { refund: ai.experimental_toolCaller({ execute() {} }, {}) }, "other tools"],
])("%s is refused by name", async (_, driver, tools, why) => {
  const gate = await openGate();
  expect(() => driver.gateTools(gate, { session: "chat", tools })).toThrow(
    new RegExp(`"refund" cannot be gated.*${why}`),
  );
});
