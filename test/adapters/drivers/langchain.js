import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver } from "@langchain/langgraph";
import { answerHeldCalls, currentAction, gateTools, toolForAction } from "countersign/langchain";
import { createAgent, createMiddleware, tool } from "langchain";
import { z } from "zod";
import { script, textOf } from "./model.js";

export { currentAction, gateTools, toolForAction };

for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
  for (const name of ["TRACING", "TRACING_V2"]) process.env[`${prefix}_${name}`] = "false";
}

export function toolsOf(specs) {
  return specs.map(({ name, schema, execute, ...rest }) =>
    tool((args, { context, signal }) => execute(args, { user: context?.user, signal }), { ...rest, name, schema }),
  );
}

function itemsOf({ type, tool_calls, tool_call_id, content }) {
  if (tool_calls?.length) return tool_calls.map(({ id }) => ({ call: id }));
  if (type === "tool") return { result: tool_call_id, text: textOf(content) };
  return type === "human" ? { user: content } : {};
}

function modelOf(next) {
  return new (class extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools() {
      return this;
    }
    async _generate(messages) {
      const calls = next(messages.flatMap(itemsOf));
      return { generations: [{ text: "", message: new AIMessage({ content: "Noted.", tool_calls: calls }) }] };
    }
  })({});
}

const heldCalls = createMiddleware({
  name: "heldCalls",
  wrapModelCall: (request, handler) => handler({ ...request, messages: answerHeldCalls(request.messages) }),
});

// The checkpoints travel between processes as text.
const save = (_, value) => (value instanceof Uint8Array ? { bytes: new TextDecoder().decode(value) } : value);
const load = (_, value) => (value?.bytes === undefined ? value : new TextEncoder().encode(value.bytes));

async function turn(input, { state = "{}", tools, calls, user = "", signal }) {
  const { next, seen } = script(calls);
  const checkpointer = Object.assign(new MemorySaver(), JSON.parse(state, load));
  const contextSchema = z.object({ user: z.string() });
  const agent = createAgent({ model: modelOf(next), tools, checkpointer, contextSchema, middleware: [heldCalls] });
  const result = await agent.invoke(input, { configurable: { thread_id: "chat" }, context: { user }, signal });
  const { storage, writes } = checkpointer;
  const pauses = (result.__interrupt__ ?? []).map(({ value }) => value);
  return {
    ...seen,
    pauses,
    paused: pauses.length > 0,
    messages: result.messages,
    state: JSON.stringify({ storage, writes }, save),
  };
}

export function say({ text = "Refund me.", ...rest }) {
  return turn({ messages: [{ role: "user", content: text }] }, rest);
}

export function wake(options) {
  return turn(new Command({ resume: true }), options);
}
