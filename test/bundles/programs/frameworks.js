// Adds the three adapters and a registered tracer to core.js.
import { tool as langchainTool } from "@langchain/core/tools";
import { tool as agentsTool, RunContext } from "@openai/agents";
import { trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { tool as aiTool } from "ai";
import * as aiSdk from "countersign/ai-sdk";
import * as langchain from "countersign/langchain";
import * as openaiAgents from "countersign/openai-agents";
import { z } from "zod";
import { withGate } from "./core.js";

export * from "./core.js";

export function frameworks(store) {
  const spans = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }));
  return withGate({ policy: {}, store }, async (gate) => ({
    ...(await adapters(gate)),
    spans: [...new Set(spans.getFinishedSpans().map(({ name }) => name))],
  }));
}

/** Each adapter holds a call, which then runs once it is approved. */
async function adapters(gate) {
  const schema = z.object({ amount: z.number() });
  const input = { amount: 40 };
  const execute = ({ amount }) => `paid ${amount} in ${aiSdk.currentAction().session}`;
  const agents = (session, more) => {
    const tools = [agentsTool({ name: "pay", description: "", parameters: schema, execute, ...more })];
    return openaiAgents.gateTools(gate, { session, tools })[0].invoke(new RunContext(), JSON.stringify(input));
  };
  const calls = {
    ai: (session) =>
      aiSdk
        .gateTools(gate, { session, tools: { pay: aiTool({ inputSchema: schema, execute }) } })
        .pay.execute(input, { toolCallId: "call_1", messages: [] })
        .catch(() => {}),
    langchain: (session) =>
      langchain
        .gateTools(gate, { session, tools: [langchainTool(execute, { name: "pay", schema })] })[0]
        .invoke({ type: "tool_call", id: "call_1", name: "pay", args: input }),
    agents,
    // The SDK names these two errors after their classes, which a minifier renames.
    refused: (session) => agents(session, { parameters: schema.refine(() => false) }),
    misshapen: (session) => agents(session, { outputSchema: z.object({ receipt: z.number() }) }),
  };
  const endings = {};
  for (const [session, call] of Object.entries(calls)) {
    await call(session);
    const [{ id }] = (await gate.list({ session, status: "pending" })).actions;
    const { status, result, message } = await gate.approve(id, { by: "lee" });
    endings[session] = `${status}: ${result ?? message}`;
  }
  return endings;
}
