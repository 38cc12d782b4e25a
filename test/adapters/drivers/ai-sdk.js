import { generateText, stepCountIs, tool } from "ai";
import { answerHeldCalls, currentAction, gateTools, toolForAction } from "countersign/ai-sdk";
import { script, textOf } from "./model.js";

export { currentAction, gateTools, toolForAction };

export function toolsOf(specs) {
  const entries = specs.map(({ name, schema, execute, needsApproval }) => [
    name,
    tool({
      inputSchema: schema,
      needsApproval,
      execute: (args, { context, experimental_context, abortSignal }) =>
        execute(args, { user: (context ?? experimental_context)?.user, signal: abortSignal }),
    }),
  ]);
  return Object.fromEntries(entries);
}

export function modelOf(calls) {
  const { next, seen } = script(calls);
  const itemOf = (role) => (part) => {
    if (part.type === "tool-call") return { call: part.toolCallId };
    if (part.type === "tool-result") return { result: part.toolCallId, text: textOf(part.output.value) };
    return role === "user" ? { user: part.text } : {};
  };
  const doGenerate = async ({ prompt }) => {
    const made = next(prompt.flatMap(({ role, content }) => content.map(itemOf(role))));
    const parts = made.map(({ id, name, args }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: textOf(args),
    }));
    return {
      content: parts.length > 0 ? parts : [{ type: "text", text: "Noted." }],
      finishReason: { unified: parts.length > 0 ? "tool-calls" : "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  };
  const doStream = async (options) => {
    const { content, finishReason, usage } = await doGenerate(options);
    const parts = [...content.filter(({ type }) => type === "tool-call"), { type: "finish", finishReason, usage }];
    return { stream: ReadableStream.from(parts) };
  };
  const model = { specificationVersion: "v3", provider: "scripted", modelId: "scripted", supportedUrls: {} };
  return { model: { ...model, doGenerate, doStream }, seen };
}

async function turn(history, { tools, calls, user, signal, timeout }) {
  const { model, seen } = modelOf(calls);
  const result = await generateText({
    model,
    tools,
    messages: answerHeldCalls(history),
    stopWhen: stepCountIs(5),
    abortSignal: signal,
    timeout,
    toolsContext: Object.fromEntries(Object.keys(tools).map((name) => [name, { user }])),
    experimental_context: { user },
  });
  const paused = result.content.some(({ type }) => type === "tool-approval-request");
  return {
    ...seen,
    paused,
    state: JSON.stringify([...history, ...(result.responseMessages ?? result.response.messages)]),
  };
}

export function say({ state = "[]", text = "Refund me.", ...rest }) {
  return turn([...JSON.parse(state), { role: "user", content: text }], rest);
}

export function wake({ state, ...rest }) {
  const history = JSON.parse(state);
  const parts = history.flatMap(({ content }) => content);
  const content = parts
    .filter(
      ({ type, approvalId }) =>
        type === "tool-approval-request" && parts.filter((part) => part.approvalId === approvalId).length === 1,
    )
    .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
  return turn([...history, { role: "tool", content }], rest);
}
