import { once } from "node:events";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { StructuredTool, tool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { OutcomeError } from "countersign/langchain";
import { expect, test } from "vitest";
import { z as z3 } from "zod/v3";
import { openGate } from "../support/gates.js";
import { heldTimeouts } from "../support/time.js";
import * as driver from "./drivers/langchain.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, refunds, statuses } from "./support.js";

const calls = [refundCall()];
const fields = { name: "refund", description: "Refund an order", schema: REFUND };
const gated = (gate, own) => driver.gateTools(gate, { session: "chat", tools: [own] });

test("a class with private fields and a zod 3 transform runs in LangGraph's ToolNode, and is declared as before", async () => {
  class Refund extends StructuredTool {
    name = "refund";
    description = "Refund an order";
    schema = z3.object({ orderId: z3.string(), amount: z3.number().transform((amount) => amount * 100) });
    #unit = "cents";
    async _call({ amount }) {
      return `${amount} ${this.#unit}`;
    }
  }
  const tools = gated(await openGate({ policy: ALLOWED }), new Refund());
  const { messages } = await new ToolNode(tools).invoke({
    messages: [new AIMessage({ content: "", tool_calls: calls })],
  });
  expect(messages[0].content).toBe("1000 cents");
  expect(convertToOpenAITool(tools[0])).toEqual(convertToOpenAITool(new Refund()));
});

test("waking a graph, which replays its whole turn, does not run a call that was a duplicate", async () => {
  const gate = await openGate();
  let credits = 0;
  const own = [tool(() => `Credit ${++credits}`, { ...fields, name: "credit" }), tool(() => "Paid.", fields)];
  const settings = { credit: { tier: 2 } };
  const node = new ToolNode(driver.gateTools(gate, { session: "chat", tools: own, onHold: "interrupt", settings }));
  const builder = new StateGraph(MessagesAnnotation).addNode("tools", node).addEdge(START, "tools");
  const [graph, config] = [builder.compile({ checkpointer: new MemorySaver() }), { configurable: { thread_id: "t" } }];
  const turn = (...tool_calls) => graph.invoke({ messages: [new AIMessage({ content: "", tool_calls })] }, config);
  const call = (name, id) => ({ ...refundCall(), name, id });
  await turn(call("credit", "c1"));
  const { __interrupt__: pauses } = await turn(call("credit", "c2"), call("refund", "c3"));
  await gate.approve(pauses[0].value.actionId, { by: "lee" });
  const { messages } = await graph.invoke(new Command({ resume: true }), config);
  expect([credits, messages.at(-1).content]).toEqual([1, "Paid."]);
});

test("a graph with no checkpointer cannot pause, so the hold is reported and the programmer is warned", async () => {
  const warnings = [];
  const gate = await openGate({ onWarning: (warning) => warnings.push(warning) });
  const tools = driver.gateTools(gate, { session: "chat", tools: [tool(() => "Paid.", fields)], onHold: "interrupt" });
  const graph = new StateGraph(MessagesAnnotation).addNode("tools", new ToolNode(tools)).addEdge(START, "tools");
  const { messages } = await graph.compile().invoke({ messages: [new AIMessage({ content: "", tool_calls: calls })] });
  expect(JSON.parse(messages.at(-1).content).status).toBe("pending");
  expect(warnings).toEqual([expect.stringMatching(/could not pause.*checkpointer/)]);
});

test("a tool that takes one string", async () => {
  const [echo] = gated(
    await openGate({ policy: ALLOWED }),
    tool((text) => `Got ${text}`, { name: "refund" }),
  );
  expect(await echo.invoke("A1")).toBe("Got A1");
  expect((await echo.invoke({ type: "tool_call", id: "c1", name: "refund", args: { input: "B2" } })).content).toBe(
    "Got B2",
  );
});

test("an artifact stays out of what the model sees, of a duplicate too", async () => {
  const own = tool(() => ["Paid.", { card: "visa" }], { ...fields, responseFormat: "content_and_artifact" });
  const tools = gated(await openGate({ policy: ALLOWED }), own);
  for (const id of ["c1", "c2"]) {
    const { content, artifact } = (await driver.say({ tools, calls: [refundCall(id)] })).messages[2];
    expect([content.includes("Paid."), content.includes("visa"), artifact]).toEqual([true, false, { card: "visa" }]);
  }
});

test("a Command reaches the graph", async () => {
  const execute = (_, { toolCall }) =>
    new Command({ update: { messages: [new ToolMessage({ tool_call_id: toolCall.id, content: "By command." })] } });
  const tools = gated(await openGate({ policy: ALLOWED }), tool(execute, fields));
  expect((await driver.say({ tools, calls })).results).toEqual(["By command."]);
});

test.each([
  ["alone", (message) => message],
  ["beside an artifact", (message) => [message, {}], "content_and_artifact"],
  ["in a Command", (message) => new Command({ update: { messages: [message] } })],
])("a ToolMessage that reports an error is no success: %s", async (_, packed, responseFormat) => {
  const gate = await openGate({ policy: ALLOWED });
  const execute = () => packed(new ToolMessage({ tool_call_id: "call_1", status: "error", content: "Bad gateway." }));
  await driver.say({ tools: gated(gate, tool(execute, { ...fields, responseFormat })), calls });
  expect(await statuses(gate)).toEqual(["unknown"]);
});

test("a class sees the run's timeout, and its own ending is recorded", async () => {
  class Refund extends StructuredTool {
    name = "refund";
    description = "Refund an order";
    schema = REFUND;
    async _call(_, __, { signal }) {
      await Promise.all([once(signal, "abort"), passTimeout()]);
      return signal.reason.name;
    }
  }
  const passTimeout = heldTimeouts();
  const gate = await openGate({ policy: ALLOWED });
  expect(await gated(gate, new Refund())[0].invoke(calls[0].args, { timeout: 2000 })).toBe("TimeoutError");
  expect(await statuses(gate)).toEqual(["executed"]);
});

test("callbacks see one run of the tool, and a direct call that is held throws OutcomeError", async () => {
  const events = [];
  const callbacks = [
    { awaitHandlers: true, handleToolStart: () => events.push("start"), handleToolEnd: () => events.push("end") },
  ];
  await refunds(driver)
    .gated(await openGate({ policy: ALLOWED }))[0]
    .invoke(calls[0].args, { callbacks });
  expect(events).toEqual(["start", "end"]);
  await expect(
    refunds(driver)
      .gated(await openGate())[0]
      .invoke(calls[0].args),
  ).rejects.toBeInstanceOf(OutcomeError);
});
