import type { ResponseCreateParamsStreaming } from "openai/resources/responses/responses";
import type { Json, JsonObject } from "../../util/json.js";
import { objectOf, objectsOf, sumOf, textOf } from "../loose-json.js";
import type { ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import { argumentsText, rewriteCalls } from "./history.js";
import { openaiClient } from "./openai-client.js";
import {
  announceWhole,
  type Connection,
  type EndingsByStopReason,
  endingOf,
  faultOf,
  type ProviderRequest,
  type Respond,
  wholeAnswer,
} from "./provider.js";

const ENDINGS: EndingsByStopReason = {
  completed: "complete",
  incomplete: "cut_off",
  max_output_tokens: "cut_off",
  max_messages: "cut_off",
  reasoning_deadline_exceeded: "cut_off",
  steered: "cut_off",
  content_filter: "refused",
  refusal: "refused",
};

const LAST_EVENTS = ["response.completed", "response.incomplete", "response.failed"];

export async function openaiResponses(connection: Connection): Promise<Respond> {
  const client = await openaiClient(connection);
  return async (request) => {
    const { system, task, tools, history, maxOutputTokens, params, signal } = request;
    // The ledger holds the conversation, so the provider keeps none, and reasoning travels encrypted.
    const body = {
      store: false,
      include: ["reasoning.encrypted_content"],
      ...params,
      ...(maxOutputTokens && { max_output_tokens: maxOutputTokens }),
      model: connection.model,
      instructions: system,
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
      input: [{ role: "user", content: task }, ...history.flatMap(itemsOf)] as unknown[],
      stream: true,
    } as ResponseCreateParamsStreaming;
    const { data: events, response } = await client.responses.create(body, { signal }).withResponse();

    const whole = await wholeAnswer(response);
    return whole ? announceWhole(turnOf(whole), request) : turnOf(await readStream(events, request));
  };
}

async function readStream(
  events: AsyncIterable<unknown>,
  { onText, onCall, onProgress }: ProviderRequest,
): Promise<JsonObject> {
  const items: Json[] = [];
  let response: JsonObject = {};
  for await (const each of events) {
    const event = objectOf(each);
    const [type, item] = [textOf(event.type), objectOf(event.item)];
    if (type.startsWith("response.")) onProgress();
    if (type === "response.output_item.added" && item.type === "message" && items.some(isCommentary)) onText("\n\n");
    else if (type === "response.output_text.delta" || type === "response.refusal.delta") onText(textOf(event.delta));
    else if (type === "response.output_item.added" && item.type === "function_call") onCall(textOf(item.name));
    else if (type === "response.output_item.done") items.push(item);
    else if (LAST_EVENTS.includes(type)) response = objectOf(event.response);
    else if (type === "error") throw faultOf(event);
  }
  // Some servers leave the output out of the last event.
  return objectsOf(response.output).length > 0 ? response : { ...response, output: items };
}

/** What the model says while it works. It is no answer. */
function isCommentary(item: Json): boolean {
  return objectOf(item).phase === "commentary";
}

function turnOf({ status, output, incomplete_details, usage, error }: JsonObject): ModelTurn {
  if (status === "failed") throw faultOf(objectOf(error));
  const items = objectsOf(output);
  const callItems = items.filter(({ type }) => type === "function_call");
  const calls = callItems.map((item) => ({
    id: textOf(item.call_id),
    tool: textOf(item.name),
    args: item.arguments ?? "",
  }));

  const messages = items.filter(({ type }) => type === "message");
  const partsOf = (each: JsonObject[]): JsonObject[] => each.flatMap(({ content }) => objectsOf(content));
  const shown = calls.length > 0 ? messages : messages.filter((message) => !isCommentary(message));

  let stopReason = textOf(objectOf(incomplete_details).reason) || textOf(status);
  if (stopReason === "completed" && callItems.some((item) => item.status === "incomplete")) stopReason = "incomplete";
  if (partsOf(messages).some(({ type }) => type === "refusal")) stopReason = "refusal";
  const { input_tokens, output_tokens } = objectOf(usage);
  return {
    native: items,
    text: partsOf(shown)
      .map(({ text, refusal }) => textOf(text) + textOf(refusal))
      .join(""),
    calls,
    ...endingOf(ENDINGS, stopReason, calls),
    ...(stopReason === "completed" && shown.length === 0 && messages.length > 0 && { ending: "continue" }),
    tokens: sumOf(input_tokens, output_tokens),
  };
}

function itemsOf({ native, calls, results, followUp }: Exchange): Json[] {
  return [
    ...rewriteCalls(
      objectsOf(native),
      calls,
      ({ type }) => type === "function_call",
      (item, call_id) => ({ ...item, call_id, arguments: argumentsText(item.arguments) }),
    ),
    ...results.map(({ text }, index) => ({
      type: "function_call_output",
      call_id: calls[index]?.id ?? "",
      output: text,
    })),
    ...(followUp ? [{ role: "user", content: followUp }] : []),
  ];
}
