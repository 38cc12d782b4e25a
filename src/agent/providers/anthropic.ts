import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
import type { JsonObject } from "../../util/json.js";
import type { ModelRequest, ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import {
  type Connection,
  type EndingsByStopReason,
  endingOf,
  loadSdk,
  objectOf,
  objectsOf,
  parseObject,
  type Respond,
  STRAY_ARGUMENTS,
  sumOf,
  textOf,
  wholeAnswer,
} from "./provider.js";

/** The API has no default. */
const MAX_OUTPUT_TOKENS = 16_000;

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
  const { Anthropic } = await loadSdk("@anthropic-ai/sdk", () => import("@anthropic-ai/sdk"));
  // The SDK adds the version itself.
  const client = new Anthropic({ apiKey, baseURL: baseUrl?.replace(/\/v1\/*$/, ""), maxRetries: 0 });
  return async (request) => {
    const { system, task, tools, history, maxOutputTokens, params, signal } = request;
    const declared = tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    }));
    const body = {
      ...params,
      model,
      max_tokens: maxOutputTokens ?? params?.max_tokens ?? MAX_OUTPUT_TOKENS,
      system,
      tools: declared.length > 0 ? declared : undefined,
      messages: [{ role: "user", content: task }, ...history.flatMap(messagesOf)] as unknown[],
      stream: true,
    } as MessageCreateParamsStreaming;
    const { data: events, response } = await client.messages.create(body, { signal }).withResponse();

    const reading = new StreamedMessage(request);
    const whole = await wholeAnswer(response);
    if (whole) reading.takeWhole(whole);
    else for await (const event of events) reading.take(objectOf(event));
    return reading.turn();
  };
}

// Thinking is signed together with all that came before it, so after a trim the API refuses it.
function messagesOf({ native, calls, results, rebased }: Exchange): JsonObject[] {
  const isVoid = ({ type }: JsonObject): boolean => rebased && (type === "thinking" || type === "redacted_thinking");
  const content = objectsOf(native).filter((block) => !isVoid(block));
  const answers = results.map(({ text, isError }, index) => ({
    type: "tool_result",
    tool_use_id: calls[index]?.id ?? "",
    content: text,
    ...(isError && { is_error: true }),
  }));
  return [
    { role: "assistant", content },
    { role: "user", content: answers },
  ].filter((message) => message.content.length > 0);
}

/** The SDK's own accumulator completes arguments that were cut off, and rounds large numbers. This keeps their text. */
class StreamedMessage {
  readonly #request: ModelRequest;
  readonly #blocks = new Map<unknown, { block: JsonObject; input: string }>();
  #usage: JsonObject = {};
  #stopReason = "";
  /** Arguments came for a block that is no call, so some call may lack its own. */
  #hasStrayInput = false;

  constructor(request: ModelRequest) {
    this.#request = request;
  }

  takeWhole({ content, stop_reason, usage }: JsonObject): void {
    for (const [index, block] of objectsOf(content).entries()) this.#open(index, block);
    this.#usage = objectOf(usage);
    this.#stopReason = textOf(stop_reason);
  }

  take({ type, index, message, content_block, delta, usage }: JsonObject): void {
    if (type === "message_start") this.#usage = objectOf(objectOf(message).usage);
    else if (type === "content_block_start") this.#open(index, objectOf(content_block));
    else if (type === "content_block_delta") this.#extend(index, objectOf(delta));
    else if (type === "message_delta") {
      this.#stopReason = textOf(objectOf(delta).stop_reason);
      for (const [key, total] of Object.entries(objectOf(usage))) if (total !== null) this.#usage[key] = total;
    }
  }

  #open(index: unknown, block: JsonObject): void {
    this.#blocks.set(index, { block, input: "" });
    if (block.type === "text") this.#request.onText(textOf(block.text));
    if (block.type === "tool_use") this.#request.onCall(textOf(block.name));
  }

  #extend(index: unknown, { type, text, thinking, signature, citation, partial_json }: JsonObject): void {
    const open = this.#blocks.get(index);
    if (textOf(partial_json).trim() && !textOf(open?.block.type).endsWith("tool_use")) this.#hasStrayInput = true;
    if (!open) return;
    const { block } = open;
    if (type === "input_json_delta") open.input += textOf(partial_json);
    else if (type === "thinking_delta") block.thinking = textOf(block.thinking) + textOf(thinking);
    else if (type === "signature_delta") block.signature = textOf(signature);
    else if (type === "citations_delta") block.citations = [...objectsOf(block.citations), objectOf(citation)];
    else if (type === "text_delta") {
      block.text = textOf(block.text) + textOf(text);
      this.#request.onText(textOf(text));
    }
  }

  turn(): ModelTurn {
    const blocks = [...this.#blocks.values()];
    const calls = blocks
      .filter(({ block }) => block.type === "tool_use")
      .map(({ block, input }) => ({
        id: textOf(block.id),
        tool: textOf(block.name),
        args: input || (block.input ?? {}),
      }));
    const native = blocks.map(({ block, input }) => (input ? { ...block, input: parseObject(input) ?? {} } : block));
    const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = this.#usage;
    return {
      native,
      text: blocks.map(({ block }) => (block.type === "text" ? textOf(block.text) : "")).join(""),
      calls,
      ending: this.#hasStrayInput ? "unknown" : endingOf(ENDINGS, this.#stopReason, calls),
      stopReason: this.#hasStrayInput ? STRAY_ARGUMENTS : this.#stopReason,
      tokens: sumOf(input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens),
    };
  }
}
