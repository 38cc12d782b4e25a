import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { Json, JsonObject } from "../../util/json.js";
import { objectOf, objectsOf, sumOf, textOf } from "../loose-json.js";
import type { ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import { ChatMessage, nameOf } from "./chat-deltas.js";
import { meetingDemands } from "./demands.js";
import { argumentsText } from "./history.js";
import { openaiClient } from "./openai-client.js";
import {
  announceWhole,
  type Connection,
  type EndingsByStopReason,
  endingOf,
  type Respond,
  STRAY_ARGUMENTS,
  wholeAnswer,
} from "./provider.js";

// Some compatible servers end a turn of calls with `stop`.
const ENDINGS: EndingsByStopReason = {
  stop: "complete",
  tool_calls: "calls",
  function_call: "calls",
  length: "cut_off",
  content_filter: "refused",
  insufficient_system_resource: "fault",
  network_error: "fault",
  error: "fault",
};

const DEMANDS = {
  // `max_tokens` is tried first. A server that lacks it says so, while one that lacks the newer name may ignore that.
  newerLimitName: /max_completion_tokens/,
  // A thinking model may skip its reasoning, and still want some on every turn. Other servers refuse the field.
  reasoningOnEveryTurn: /reasoning_content.{0,80}(passed back|missing)|missing.{0,20}reasoning_content/i,
};

export async function openaiChat(connection: Connection): Promise<Respond> {
  const client = await openaiClient(connection);
  return meetingDemands(DEMANDS, async (request, demands) => {
    const { system, task, tools, history, maxOutputTokens, params, signal, onText, onCall } = request;
    const opening = [
      ...(system === undefined ? [] : [{ role: "system", content: system }]),
      { role: "user", content: task },
    ];
    const limitName = demands.has("newerLimitName") ? "max_completion_tokens" : "max_tokens";
    const turns = history.flatMap((exchange) => messagesOf(exchange, demands.has("reasoningOnEveryTurn")));
    const body = {
      stream_options: { include_usage: true },
      ...params,
      // Some servers refuse the two names together.
      ...(maxOutputTokens && { max_tokens: undefined, max_completion_tokens: undefined, [limitName]: maxOutputTokens }),
      model: connection.model,
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      messages: [...opening, ...turns],
      stream: true,
    } as ChatCompletionCreateParamsStreaming;
    const { data: chunks, response } = await client.chat.completions.create(body, { signal }).withResponse();

    const whole = await wholeAnswer(response);
    if (whole) {
      const { message, finish_reason } = objectOf(objectsOf(whole.choices)[0]);
      return announceWhole(turnOf(objectOf(message), textOf(finish_reason), whole.usage), request);
    }
    const message = new ChatMessage();
    let finish = "";
    let usage: Json | undefined;
    for await (const each of chunks) {
      const chunk = objectOf(each);
      const { delta, finish_reason } = objectOf(objectsOf(chunk.choices).find(({ index }) => !index));
      if (Object.entries(objectOf(delta)).some(([key, piece]) => key !== "role" && piece)) request.onProgress();
      onText(textIn(objectOf(delta)));
      for (const tool of message.add(objectOf(delta))) onCall(tool);
      finish ||= textOf(finish_reason);
      usage = chunk.usage ?? usage;
    }
    return turnOf(message.whole, finish, usage);
  });
}

function turnOf(native: JsonObject, finish: string, usage: Json | undefined): ModelTurn {
  const calls = objectsOf(native.tool_calls).map((call) => ({
    id: textOf(call.id),
    tool: nameOf(call),
    args: objectOf(call.function).arguments ?? "",
  }));
  const { prompt_tokens, completion_tokens } = objectOf(usage);
  const turn = { native, text: textIn(native), calls, tokens: sumOf(prompt_tokens, completion_tokens) };
  if (textOf(native.refusal) !== "") return { ...turn, ending: "refused", stopReason: "refusal" };
  // They may be another call's, which would then run without them.
  if (calls.some(({ tool }) => !tool)) return { ...turn, ...STRAY_ARGUMENTS };
  return { ...turn, ...endingOf(ENDINGS, finish, calls) };
}

function textIn({ content, refusal }: JsonObject): string {
  const parts = objectsOf(content).map(({ type, text }) => (type === "text" ? textOf(text) : ""));
  return textOf(content) + parts.join("") + textOf(refusal);
}

function messagesOf({ native, calls, results, followUp }: Exchange, needsReasoning: boolean): Json[] {
  const message = { ...objectOf(native) };
  const idAt = (index: number): string => calls[index]?.id ?? "";
  if (needsReasoning) message.reasoning_content ||= " ";
  if (calls.length > 0) {
    message.tool_calls = objectsOf(message.tool_calls).map((call, index) => {
      const called = objectOf(call.function);
      return { ...call, id: idAt(index), function: { ...called, arguments: argumentsText(called.arguments) } };
    });
  }
  if (followUp) return [message, { role: "user", content: followUp }];
  return [message, ...results.map(({ text }, index) => ({ role: "tool", tool_call_id: idAt(index), content: text }))];
}
