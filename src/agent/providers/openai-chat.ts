import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { Json, JsonObject } from "../../util/json.js";
import type { ModelRequest, ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import { ChatMessage, nameOf } from "./chat-deltas.js";
import { openaiClient } from "./openai-client.js";
import {
  type Connection,
  type EndingsByStopReason,
  endingOf,
  objectOf,
  objectsOf,
  type Respond,
  STRAY_ARGUMENTS,
  sumOf,
  textOf,
  wholeAnswer,
} from "./provider.js";

// Some compatible servers end a turn of calls with `stop`.
const ENDINGS: EndingsByStopReason = {
  stop: "complete",
  tool_calls: "calls",
  function_call: "calls",
  length: "cut_off",
  content_filter: "refused",
};

export async function openaiChat(connection: Connection): Promise<Respond> {
  const client = await openaiClient(connection);
  return async (request) => {
    const { system, task, tools, history, maxOutputTokens, params, signal, onText, onCall } = request;
    const opening = [
      ...(system === undefined ? [] : [{ role: "system", content: system }]),
      { role: "user", content: task },
    ];
    const body = {
      stream_options: { include_usage: true },
      ...params,
      ...(maxOutputTokens && { max_completion_tokens: maxOutputTokens }),
      model: connection.model,
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      messages: [...opening, ...history.flatMap(messagesOf)],
      stream: true,
    } as ChatCompletionCreateParamsStreaming;
    const { data: chunks, response } = await client.chat.completions.create(body, { signal }).withResponse();

    const whole = await wholeAnswer(response);
    if (whole) {
      const { message, finish_reason } = objectOf(objectsOf(whole.choices)[0]);
      const turn = turnOf(objectOf(message), textOf(finish_reason), whole.usage, request);
      onText(turn.text);
      for (const { tool } of turn.calls) onCall(tool);
      return turn;
    }
    const message = new ChatMessage();
    let finish = "";
    let usage: Json | undefined;
    for await (const each of chunks) {
      const chunk = objectOf(each);
      const { delta, finish_reason } = objectOf(objectsOf(chunk.choices).find(({ index }) => !index));
      onText(textIn(objectOf(delta)));
      for (const tool of message.add(objectOf(delta))) onCall(tool);
      finish ||= textOf(finish_reason);
      usage = chunk.usage ?? usage;
    }
    return turnOf(message.whole, finish, usage, request);
  };
}

function turnOf(native: JsonObject, finish: string, usage: Json | undefined, { step }: ModelRequest): ModelTurn {
  const calls = objectsOf(native.tool_calls).map((call, position) => ({
    // A result must name its call. This stand-in has the nine letters and digits that the strictest server asks for.
    id: textOf(call.id) || `c${step.toString(36).padStart(5, "0")}${position.toString(36).padStart(3, "0")}`,
    tool: nameOf(call),
    args: objectOf(call.function).arguments ?? "",
  }));
  const { prompt_tokens, completion_tokens } = objectOf(usage);
  const refused = textOf(native.refusal) !== "";
  const turn = { native, text: textIn(native), calls, tokens: sumOf(prompt_tokens, completion_tokens) };
  // They may be another call's, which would then run without them.
  if (!refused && calls.some(({ tool }) => !tool)) return { ...turn, ending: "unknown", stopReason: STRAY_ARGUMENTS };
  return {
    ...turn,
    ending: refused ? "refused" : endingOf(ENDINGS, finish, calls),
    stopReason: refused ? "refusal" : finish,
  };
}

function textIn({ content, refusal }: JsonObject): string {
  const parts = objectsOf(content).map(({ type, text }) => (type === "text" ? textOf(text) : ""));
  return textOf(content) + parts.join("") + textOf(refusal);
}

function messagesOf({ native, calls, results }: Exchange): Json[] {
  const message = objectOf(native);
  const idAt = (index: number): string => calls[index]?.id ?? "";
  const named = objectsOf(message.tool_calls).map((call, index) => ({ ...call, id: idAt(index) }));
  return [
    named.length > 0 ? { ...message, tool_calls: named } : message,
    ...results.map(({ text }, index) => ({ role: "tool", tool_call_id: idAt(index), content: text })),
  ];
}
