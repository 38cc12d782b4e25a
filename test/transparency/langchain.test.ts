import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { createAgent, createMiddleware, humanInTheLoopMiddleware, providerStrategy, tool } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
// The driver also turns off LangSmith's tracing.
import { gateTools } from "../adapters/drivers/langchain.js";
import { ARGS, aborting, bothWays, expectSame, listOf, PNG, RESULTS, SCHEMA } from "./frameworks.js";

/** A message without its random id. */
function plain({ type, content, name, status, artifact, tool_calls, tool_call_id, metadata }) {
  return { type, content, name, status, artifact, tool_calls, tool_call_id, metadata };
}

/** An agent whose model calls `refund`, and then answers. */
function agentOf(wrap, { execute, ...fields }, { args = ARGS, answer = "Noted.", ...more } = {}) {
  const seen = { model: [], tool: [] };
  const turns = [[{ id: "c1", name: "refund", args }]];
  const model = new (class extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools(tools) {
      seen.declared = tools.map((each) => convertToOpenAITool(each));
      return this;
    }
    async _generate(messages) {
      seen.model.push(messages.map(plain));
      const tool_calls = turns.shift();
      return { generations: [{ text: "", message: new AIMessage({ content: tool_calls ? "" : answer, tool_calls }) }] };
    }
  })({});
  const watched = (input, runtime) => {
    seen.tool.push([input, runtime.toolCall, runtime.context, runtime.state.messages.map(plain)]);
    return execute(input, runtime);
  };
  const tools = wrap([tool(watched, { name: "refund", description: "Refund an order", schema: SCHEMA, ...fields })]);
  return { seen, agent: createAgent({ model, tools, checkpointer: new MemorySaver(), ...more }) };
}

const input = () => ({ messages: [{ role: "user", content: "Refund me." }] });
const config = { configurable: { thread_id: "chat" }, context: { user: "ada" } };
const invoked = (fields, agentFields, next) => async (wrap) => {
  const { seen, agent } = agentOf(wrap, fields, agentFields);
  let result = await agent.invoke(input(), config);
  if (next) result = await agent.invoke(next(), config);
  return { ...seen, app: { messages: result.messages.map(plain), structured: result.structuredResponse } };
};

const paid = () => ({ receipt: "R-1" });

describe("the same with the gate", () => {
  test.each(RESULTS)("a result: %s", async (_, execute) => {
    const { tool } = await expectSame(gateTools, invoked({ execute }));
    expect(tool[0][0]).toEqual({ order: "A1", cents: 500 });
  });

  test("a stream, with the tool's chunks and what it writes", async () => {
    async function* execute(_, { writer }) {
      writer("calling the bank");
      yield "paying";
      return "paid";
    }
    const { app } = await expectSame(gateTools, async (wrap) => {
      const { seen, agent } = agentOf(wrap, { execute });
      return {
        ...seen,
        app: await listOf(await agent.stream(input(), { ...config, streamMode: ["custom", "tools"] })).then((chunks) =>
          chunks.map(([mode, chunk]) => [mode, chunk.output ? plain(chunk.output) : chunk]),
        ),
      };
    });
    expect(JSON.stringify(app)).toMatch(/calling the bank.*paying.*paid/);
  });

  test("a picture, with an artifact", async () => {
    const execute = () => [[{ type: "image", mimeType: "image/png", data: PNG }], { card: "4242" }];
    const { app } = await expectSame(gateTools, invoked({ execute, responseFormat: "content_and_artifact" }));
    expect(app.messages[2]).toMatchObject({ content: [{ type: "image" }], artifact: { card: "4242" } });
  });

  test("structured output", async () => {
    const agent = { responseFormat: providerStrategy(z.object({ receipt: z.string() })), answer: '{"receipt":"R-1"}' };
    expect((await expectSame(gateTools, invoked({ execute: paid }, agent))).app.structured).toEqual(paid());
  });

  test("returnDirect", async () => {
    expect((await expectSame(gateTools, invoked({ execute: paid, returnDirect: true }))).model).toHaveLength(1);
  });

  test("an abort", async () => {
    const scenario = async (wrap) => {
      const { signal, work, heard } = aborting();
      const { agent } = agentOf(wrap, { execute: (_, runtime) => work(runtime.signal) });
      return {
        app: await agent.invoke(input(), { ...config, signal }).catch((error) => error.message),
        tool: await heard,
      };
    };
    expect((await expectSame(gateTools, scenario, ["unknown"])).app).toBe("The customer left.");
  });

  test("middleware that changes a call and its result", async () => {
    const wrapToolCall = async ({ toolCall, ...rest }, handler) => {
      const { content } = await handler({ ...rest, toolCall: { ...toolCall, args: { ...ARGS, cents: 1 } } });
      return new ToolMessage({ tool_call_id: toolCall.id, content: `Checked: ${content}` });
    };
    const middleware = [createMiddleware({ name: "guard", wrapToolCall })];
    expect((await expectSame(gateTools, invoked({ execute: paid }, { middleware }))).tool[0][0].cents).toBe(100);
  });

  test.each([
    [{ type: "approve" }, ["executed"]],
    [{ type: "edit", editedAction: { name: "refund", args: { ...ARGS, cents: 1 } } }, ["executed"]],
    [{ type: "reject", message: "No." }, []],
  ])("humanInTheLoopMiddleware: $type", async (decision, statuses) => {
    const middleware = [humanInTheLoopMiddleware({ interruptOn: { refund: true } })];
    const resume = () => new Command({ resume: { decisions: [decision] } });
    await expectSame(gateTools, invoked({ execute: paid }, { middleware }, resume), statuses);
  });

  test("a handoff to another node of the parent graph", async () => {
    const execute = () =>
      new Command({ graph: Command.PARENT, goto: "billing", update: { messages: ["Handed over."] } });
    const { app } = await expectSame(gateTools, async (wrap) => {
      const { seen, agent } = agentOf(wrap, { execute }, { checkpointer: undefined });
      const graph = new StateGraph(MessagesAnnotation)
        .addNode("support", agent.graph, { ends: ["billing"] })
        .addNode("billing", () => ({ messages: [new AIMessage("Billing here.")] }))
        .addEdge(START, "support");
      return { ...seen, app: (await graph.compile().invoke(input())).messages.map(plain) };
    });
    expect(app.at(-1).content).toBe("Billing here.");
  });

  test("a thread's history on the next request", async () => {
    const { model } = await expectSame(gateTools, invoked({ execute: paid }, {}, input));
    expect(model[2].map(({ type }) => type)).toEqual(["human", "ai", "tool", "ai", "human"]);
  });
});

describe("different on purpose", () => {
  const toldOf = ({ model }) => model[1].at(-1);

  test("a thrown error gives a report, so middleware sees a message and no throw", async () => {
    const wrapToolCall = (request, handler) =>
      handler(request).catch(() => new ToolMessage({ tool_call_id: "c1", content: "Try again." }));
    const middleware = [createMiddleware({ name: "retry", wrapToolCall })];
    const execute = () => Promise.reject(new Error("Connection lost."));
    const { direct, gated } = await bothWays(gateTools, invoked({ execute }, { middleware }));
    expect([toldOf(direct).content, gated.tool]).toEqual(["Try again.", direct.tool]);
    expect(toldOf(gated)).toMatchObject({
      status: "error",
      content: expect.stringMatching(/"unknown".*Connection lost/),
    });
  });

  test("bad arguments get the gate's report", async () => {
    const { direct, gated } = await bothWays(gateTools, invoked({ execute: paid }, { args: { order: 1 } }));
    expect([direct.tool, gated.tool, JSON.parse(toldOf(gated).content).status]).toEqual([[], [], "invalid"]);
  });

  test("a Command that is collected later is not applied", async () => {
    const messages = [new ToolMessage({ tool_call_id: "c1", content: "Paid." }), new AIMessage("From the tool.")];
    const once = invoked({ execute: () => new Command({ update: { messages } }) });
    const { direct, gated } = await bothWays(gateTools, async (wrap) => (await once(wrap)) && once(wrap));
    const isApplied = ({ app }) => app.messages.some(({ content }) => content === "From the tool.");
    expect([isApplied(direct), isApplied(gated), JSON.parse(toldOf(gated).content).status]).toEqual([
      true,
      false,
      "duplicate",
    ]);
  });

  test("an override of invoke is skipped", async () => {
    const { direct, gated } = await bothWays(gateTools, (wrap) => {
      const own = tool(() => "Paid.", { name: "refund", schema: SCHEMA });
      own.invoke = async () => "Overridden.";
      return wrap([own])[0].invoke(ARGS);
    });
    expect([direct, gated]).toEqual(["Overridden.", "Paid."]);
  });
});
