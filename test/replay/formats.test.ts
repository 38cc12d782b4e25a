import { join } from "node:path";
import { createModelContent, createPartFromFunctionCall, createPartFromFunctionResponse } from "@google/genai";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, mapChatMessagesToStoredMessages } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import * as agents from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import * as ai from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as langchain from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { readConversationFiles } from "../../src/replay/conversation-files.js";
import { Tally } from "../../src/replay/tally.js";
import { folderWith, jsonLines, replay } from "./support.js";

/** The conversations in a file of this text. A broken row fails the test. */
async function readText(text) {
  const path = join(folderWith({ log: text }), "log");
  const found = [];
  const progress = { read() {}, warn() {}, note: (fault) => expect.fail(fault) };
  for await (const recording of readConversationFiles([path], new Tally(), progress)) found.push(recording);
  return found;
}

const parsed = (value) => (typeof value === "string" && value.startsWith("{") ? JSON.parse(value) : value);
const brief = ({ tool, args, result }) => [tool, parsed(args), result?.isError ? "failed" : parsed(result?.value)];
const callsIn = async (saved) => (await readText(JSON.stringify(saved))).flatMap(({ calls }) => calls.map(brief));

// Every framework runs the same two calls at once, and the second throws.
const CALLS = [
  { id: "c1", name: "look", args: { order: "A1" } },
  { id: "c2", name: "pay", args: { amount: 5 } },
];
const look = { schema: z.object({ order: z.string() }), run: async () => ({ total: 30 }) };
const pay = { schema: z.object({ amount: z.number() }), run: () => Promise.reject(new Error("Declined")) };
const EXPECTED = [
  ["look", { order: "A1" }, { total: 30 }],
  ["pay", { amount: 5 }, "failed"],
];

async function expectRead(messages, expected = EXPECTED) {
  expect(await callsIn({ messages })).toEqual(expected);
  expect(await callsIn(messages)).toEqual(expected);
}

describe("the AI SDK", () => {
  async function stream(payFields = {}, more = []) {
    const calls = CALLS.map(({ id, name, args }) => ({ toolCallId: id, toolName: name, input: JSON.stringify(args) }));
    const chunks = [
      ...[...calls, ...more].map((call) => ({ type: "tool-call", ...call })),
      { type: "finish", finishReason: { unified: "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} } },
    ];
    const result = ai.streamText({
      model: new MockLanguageModelV3({ doStream: async () => ({ stream: ai.simulateReadableStream({ chunks }) }) }),
      prompt: "Refund me",
      tools: {
        look: ai.dynamicTool({ inputSchema: look.schema, execute: look.run }),
        pay: ai.tool({ inputSchema: pay.schema, execute: pay.run, ...payFields }),
        result: ai.tool({ inputSchema: z.object({}), execute: () => "noted" }),
      },
    });
    let message = {};
    for await (message of ai.readUIMessageStream({ stream: result.toUIMessageStream() }));
    return { ui: [message], model: (await result.response).messages };
  }

  it("reads UI messages and model messages alike", async () => {
    const { ui, model } = await stream();
    expect(ui[0].parts.map(({ type }) => type)).toEqual(expect.arrayContaining(["dynamic-tool", "tool-pay"]));
    for (const messages of [ui, model, await ai.convertToModelMessages(ui)]) await expectRead(messages);
  });

  it("takes a person's denial for a failure", async () => {
    const { ui } = await stream({ needsApproval: true, execute: () => "paid" });
    await expectRead(ui, [EXPECTED[0], ["pay", { amount: 5 }, undefined]]);
    const held = ui[0].parts.find(({ type }) => type === "tool-pay");
    Object.assign(held, { state: "output-denied", approval: { ...held.approval, approved: false } });
    for (const messages of [ui, await ai.convertToModelMessages(ui)]) await expectRead(messages);
  });

  it("reads a tool that is named like a part, and leaves out the provider's own", async () => {
    const hosted = { toolCallId: "c4", toolName: "search", input: "{}", providerExecuted: true, dynamic: true };
    const { ui, model } = await stream({}, [{ toolCallId: "c3", toolName: "result", input: "{}" }, hosted]);
    for (const messages of [ui, model]) await expectRead(messages, [...EXPECTED, ["result", {}, "noted"]]);
  });
});

describe("LangChain", () => {
  class Scripted extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools = () => this;
    async _generate(messages) {
      // As Anthropic's integration does, it leaves each call in the content too.
      const content = CALLS.map(({ id, name }) => ({ type: "tool_use", id, name, input: "" }));
      const message = new AIMessage(messages.length > 1 ? "Done" : { content, tool_calls: CALLS });
      return { generations: [{ text: "", message }] };
    }
  }

  it("reads messages that are serialised, stored or plain, and a graph's snapshot", async () => {
    const tools = Object.entries({ look, pay }).map(([name, { run, schema }]) => langchain.tool(run, { name, schema }));
    const agent = langchain.createAgent({ model: new Scripted({}), tools, checkpointer: new MemorySaver() });
    const config = { configurable: { thread_id: "t" } };
    const { messages } = await agent.invoke({ messages: "Refund me" }, config);
    const stored = mapChatMessagesToStoredMessages(messages);
    for (const form of [messages, stored, stored.map(({ type, data }) => ({ ...data, type }))]) await expectRead(form);
    expect(await callsIn(await agent.graph.getState(config))).toEqual(EXPECTED);
  });

  it("reads a call whose arguments did not parse", async () => {
    const message = new AIMessage({ content: "", invalid_tool_calls: [{ id: "c", name: "pay", args: "amount=5" }] });
    await expectRead([message], [["pay", "amount=5", undefined]]);
  });
});

describe("OpenAI", () => {
  const toolOf = (name, { schema, run }) => agents.tool({ name, description: name, parameters: schema, execute: run });
  async function historyOf(tools, calls) {
    const model = new ScriptedModel([calls, [assistantMessage("Done")]]);
    const runner = new agents.Runner({ tracingDisabled: true });
    return (await runner.run(new agents.Agent({ name: "shop", model, tools }), "Refund me")).history;
  }

  it("reads the Agents SDK's history", async () => {
    const calls = CALLS.map(({ id, name, args }) => functionCall(name, args, { callId: id }));
    await expectRead(await historyOf([toolOf("look", look), toolOf("pay", pay)], calls));
  });

  it("names a tool with its namespace, as the adapter does, and reads a shell's calls", async () => {
    const output = [{ stdout: "a", stderr: "", outcome: { type: "exit", exitCode: 0 } }];
    const tools = [
      ...agents.toolNamespace({ name: "crm", description: "Orders", tools: [toolOf("look", look)] }),
      agents.shellTool({ shell: { run: async () => ({ output }) } }),
    ];
    const history = await historyOf(tools, [
      { ...functionCall("look", { order: "A1" }, { callId: "c1" }), namespace: "crm" },
      { type: "shell_call", callId: "c2", status: "completed", action: { commands: ["ls"] } },
    ]);
    await expectRead(history, [
      ["crm.look", { order: "A1" }, { total: 30 }],
      ["shell", { commands: ["ls"] }, output],
    ]);
  });

  it("judges the custom, namespaced and ready tools of a Responses request", async () => {
    const tools = [
      { type: "custom", name: "sql" },
      { type: "apply_patch" },
      { type: "web_search" },
      { type: "namespace", name: "crm", tools: [{ type: "function", name: "look" }] },
    ];
    const input = [
      { type: "web_search_call", id: "w" },
      { type: "custom_tool_call", call_id: "a", name: "sql", input: "DROP TABLE orders" },
      { type: "custom_tool_call_output", call_id: "a", output: "ok" },
      { type: "apply_patch_call", call_id: "b", operation: { type: "delete_file", path: "a" } },
    ];
    const output = [{ type: "function_call", call_id: "c", namespace: "crm", name: "look", arguments: "{}" }];
    const rules = [{ name: "drop", tool: "sql", when: "args.input.startsWith('DROP')", then: "deny" }];
    const { calls } = await replay({ "countersign.yaml": { rules }, "log.jsonl": { tools, input, output } });
    expect(calls).toMatchObject([
      { tool: "sql", verdict: "denied", rule: "drop" },
      { tool: "apply_patch", verdict: "asked" },
      { tool: "crm.look", verdict: "asked" },
    ]);
  });
});

it("reads Gemini's contents", async () => {
  const replies = [
    createPartFromFunctionResponse("", "pay", { error: "Declined" }),
    createPartFromFunctionResponse("", "look", { output: { total: 30 } }),
  ];
  const calls = createModelContent(CALLS.map(({ name, args }) => createPartFromFunctionCall(name, args)));
  expect(await callsIn({ contents: [calls, { role: "user", parts: replies }] })).toEqual(EXPECTED);
});

it("reads the messages of an OpenTelemetry span", async () => {
  // OpenTelemetry's SDK only carries these. Its schema calls the result `response`, and its example `result`.
  const messages = [
    { role: "assistant", parts: CALLS.map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: args })) },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c2", response: { denied: true } }] },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c1", result: { total: 30 } }] },
  ];
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("test");
  tracer.startSpan("chat", { attributes: { "gen_ai.input.messages": JSON.stringify(messages) } }).end();
  const [{ calls }] = await readText(exporter.getFinishedSpans()[0].attributes["gen_ai.input.messages"]);
  expect(calls.map(brief)).toEqual(EXPECTED);
});

it("takes each bare list for a conversation of its own", async () => {
  const history = [{ role: "user", content: "Hi" }, functionCall("pay", {}, { callId: "c" })];
  for (const text of [jsonLines([history, history]), JSON.stringify([history, history], null, 2)]) {
    expect((await readText(text)).map(({ calls }) => calls.length)).toEqual([1, 1]);
  }
});

describe("session files", () => {
  function claudeCode(sessionId) {
    const row = (uuid, role, block) => ({
      type: role,
      uuid,
      parentUuid: "u",
      sessionId,
      message: { role, content: [block] },
    });
    const [first, second] = CALLS.map(({ id, name, args }) =>
      row(id, "assistant", { type: "tool_use", id, name, input: args }),
    );
    return [
      { type: "summary", summary: "A refund", leafUuid: "r2" },
      { type: "file-history-snapshot", messageId: "u", snapshot: {} },
      { type: "user", uuid: "u", parentUuid: null, sessionId, message: { role: "user", content: "Refund me" } },
      first,
      second,
      second,
      { type: "system", uuid: "s", parentUuid: null, sessionId, subtype: "compact_boundary" },
      row("r2", "user", { type: "tool_result", tool_use_id: "c2", is_error: true, content: "Declined" }),
      {
        ...row("r1", "user", { type: "tool_result", tool_use_id: "c1", content: '{"total":30}' }),
        sessionId: "resumed",
      },
    ];
  }

  function codex(id) {
    const row = (type, payload) => ({ timestamp: "2030-01-01T00:00:00.000Z", type, payload });
    return [
      row("session_meta", { id }),
      row("turn_context", { approval_policy: "never" }),
      row("response_item", { type: "message", role: "user", content: [{ type: "input_text", text: "Refund me" }] }),
      row("response_item", { type: "function_call", call_id: "c1", name: "look", arguments: '{"order":"A1"}' }),
      row("event_msg", { type: "mcp_tool_call_end", call_id: "c1" }),
      row("response_item", { type: "function_call_output", call_id: "c1", output: '{"total":30}' }),
      row("response_item", { type: "custom_tool_call", call_id: "c2", name: "apply_patch", input: "*** Begin Patch" }),
      row("response_item", {
        type: "custom_tool_call_output",
        call_id: "c2",
        output: [{ type: "output_text", text: "Done" }],
      }),
      row("compacted", { replacement_history: [{ type: "function_call", name: "look" }] }),
    ];
  }

  it.each([
    ["Claude Code", claudeCode, EXPECTED],
    ["Codex", codex, [EXPECTED[0], ["apply_patch", { input: "*** Begin Patch" }, "Done"]]],
  ])("takes a session of %s for one conversation, also where files are joined", async (_name, rowsOf, expected) => {
    const found = await readText(jsonLines([...rowsOf("one"), ...rowsOf("two")]));
    expect(found.map(({ id, calls }) => [id, calls.map(brief)])).toEqual([
      ["one", expected],
      ["two", expected],
    ]);
  });
});
