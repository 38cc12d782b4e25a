import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
import type { JsonObject } from "../../util/json.js";
import { objectOf, objectsOf, parseObject, sumOf, textOf } from "../loose-json.js";
import type { ModelRequest, ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import { meetingDemands } from "./demands.js";
import { rewriteCalls } from "./history.js";
import {
  type Connection,
  type EndingsByStopReason,
  endingOf,
  type ProviderRequest,
  type Respond,
  STRAY_ARGUMENTS,
  sdkLoadError,
  wholeAnswer,
} from "./provider.js";

/** The API has no default. */
const MAX_OUTPUT_TOKENS = 16_000;
const LEAST_THINKING_TOKENS = 1024;
/** What a thinking budget leaves for the answer, where no limit was given. */
const ANSWER_TOKENS = 4000;

const DEMANDS = { noCacheControl: /cache_control/ };

const ENDINGS: EndingsByStopReason = {
  end_turn: "complete",
  stop_sequence: "complete",
  tool_use: "calls",
  pause_turn: "continue",
  max_tokens: "cut_off",
  model_context_window_exceeded: "cut_off",
  refusal: "refused",
};

export async function anthropic({ model, baseUrl, apiKey }: Connection): Promise<Respond> {
  const { Anthropic } = await importSdk();
  // The SDK adds the version itself. Without the null, an older one sends ANTHROPIC_AUTH_TOKEN beside the key.
  const client = new Anthropic({ apiKey, authToken: null, baseURL: baseUrl?.replace(/\/v1\/*$/, ""), maxRetries: 0 });
  return meetingDemands(DEMANDS, async (request, demands) => {
    const { system, task, tools, history, params, signal } = request;
    const declared = tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    }));
    const body = {
      ...(!demands.has("noCacheControl") && { cache_control: { type: "ephemeral" } }),
      ...params,
      ...outputLimits(request),
      model,
      system,
      tools: declared.length > 0 ? declared : undefined,
      messages: [{ role: "user", content: task }, ...history.flatMap(messagesOf)] as unknown[],
      stream: true,
    } as MessageCreateParamsStreaming;
    const { data: events, response } = await client.messages.create(body, { signal }).withResponse();
    const whole = await wholeAnswer(response);
    return readStream(whole ? eventsOf(whole) : events, request);
  });
}

/** The API wants the thinking budget below `max_tokens`. A limit that was given holds, and the budget yields to it. */
function outputLimits({ maxOutputTokens, params }: ModelRequest): { max_tokens: number; thinking?: JsonObject } {
  const thinking = objectOf(params?.thinking);
  const budget = sumOf(thinking.budget_tokens);
  const limit = maxOutputTokens ?? params?.max_tokens;
  if (typeof limit !== "number") return { max_tokens: Math.max(MAX_OUTPUT_TOKENS, budget + ANSWER_TOKENS) };
  if (budget === 0 || budget < limit) return { max_tokens: limit };
  if (limit <= LEAST_THINKING_TOKENS) {
    throw new Error(`Thinking needs a maxOutputTokens above ${LEAST_THINKING_TOKENS}, and it is ${limit}.`);
  }
  const budget_tokens = Math.max(LEAST_THINKING_TOKENS, Math.floor(limit / 2));
  return { max_tokens: limit, thinking: { ...thinking, budget_tokens } };
}

// Thinking is signed together with all that came before it, so after a trim the API refuses it.
function messagesOf({ native, calls, results, rebased, followUp }: Exchange): JsonObject[] {
  const isVoid = ({ type }: JsonObject): boolean => rebased && (type === "thinking" || type === "redacted_thinking");
  const blocks = objectsOf(native).filter((block) => !isVoid(block));
  const content = rewriteCalls(
    blocks,
    calls,
    ({ type }) => type === "tool_use",
    (block, id) => ({ ...block, id }),
  );
  const answers = results.map(({ text, isError }, index) => ({
    type: "tool_result",
    tool_use_id: calls[index]?.id ?? "",
    content: text,
    ...(isError && { is_error: true }),
  }));
  return [
    { role: "assistant", content },
    { role: "user", content: followUp ?? answers },
  ].filter((message) => message.content.length > 0);
}

/** A whole message, as the events that would have streamed it. */
function eventsOf(message: JsonObject): JsonObject[] {
  return [
    { type: "message_start", message },
    ...objectsOf(message.content).map((block, index) => ({ type: "content_block_start", index, content_block: block })),
    { type: "message_delta", delta: message },
  ];
}

interface OpenBlock {
  block: JsonObject;
  input: string;
}

/** The SDK's own accumulator completes arguments that were cut off, and rounds large numbers. This keeps their text. */
async function readStream(events: AsyncIterable<unknown> | unknown[], request: ProviderRequest): Promise<ModelTurn> {
  const byIndex = new Map<unknown, OpenBlock>();
  let totals: JsonObject = {};
  let stopReason = "";
  /** Arguments came for a block that is no call, so some call may lack its own. */
  let hasStrayInput = false;
  for await (const event of events) {
    request.onProgress();
    const { type, index, message, content_block, delta, usage } = objectOf(event);
    if (type === "message_start") totals = objectOf(objectOf(message).usage);
    else if (type === "content_block_start") {
      const block = objectOf(content_block);
      byIndex.set(index, { block, input: "" });
      if (block.type === "text") request.onText(textOf(block.text));
      if (block.type === "tool_use") request.onCall(textOf(block.name));
    } else if (type === "content_block_delta") {
      const open = byIndex.get(index);
      if (textOf(objectOf(delta).partial_json).trim() && !textOf(open?.block.type).endsWith("tool_use"))
        hasStrayInput = true;
      if (open) extend(open, objectOf(delta), request);
    } else if (type === "message_delta") {
      stopReason = textOf(objectOf(delta).stop_reason);
      for (const [key, total] of Object.entries(objectOf(usage))) if (total !== null) totals[key] = total;
    }
  }

  const blocks = [...byIndex.values()];
  const calls = blocks
    .filter(({ block }) => block.type === "tool_use")
    .map(({ block, input }) => ({
      id: textOf(block.id),
      tool: textOf(block.name),
      args: input || (block.input ?? {}),
    }));
  const native = blocks.map(({ block, input }) => (input ? { ...block, input: parseObject(input) ?? {} } : block));
  const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = totals;
  return {
    native,
    text: blocks.map(({ block }) => (block.type === "text" ? textOf(block.text) : "")).join(""),
    calls,
    ...(hasStrayInput ? STRAY_ARGUMENTS : endingOf(ENDINGS, stopReason, calls)),
    tokens: sumOf(input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens),
  };
}

function extend(open: OpenBlock, delta: JsonObject, { onText }: ModelRequest): void {
  const { type, text, thinking, signature, citation, partial_json } = delta;
  const { block } = open;
  if (type === "input_json_delta") open.input += textOf(partial_json);
  else if (type === "thinking_delta") block.thinking = textOf(block.thinking) + textOf(thinking);
  else if (type === "signature_delta") block.signature = textOf(signature);
  else if (type === "citations_delta") block.citations = [...objectsOf(block.citations), objectOf(citation)];
  else if (type === "text_delta") {
    block.text = textOf(block.text) + textOf(text);
    onText(textOf(text));
  }
}

async function importSdk() {
  try {
    return await import("@anthropic-ai/sdk");
  } catch (error) {
    throw sdkLoadError("@anthropic-ai/sdk", error);
  }
}
