import { isObject, type Json, type JsonObject } from "../util/json.js";
import type { Answer } from "./pairing.js";
import { BrokenRow, type RecordedCall } from "./recording.js";

/** What one message adds to a conversation. */
interface Message {
  fromModel: boolean;
  calls: RecordedCall[];
  answers: Answer[];
}

/** Reads a message in OpenAI's or Anthropic's format. `where` names it in a fault. */
export function readMessage(message: Json, where: string): Message {
  if (!isObject(message)) throw new BrokenRow(`${where} must be an object`);
  const { role, type } = message;
  if (type === "function_call") return { fromModel: true, calls: [callOf(message, message.call_id)], answers: [] };
  if (type === "function_call_output") {
    return { fromModel: false, calls: [], answers: [answerOf(message, message.call_id, message.output)] };
  }
  if (typeof role !== "string" && typeof type !== "string") throw new BrokenRow(`${where} has no "role"`);

  const blocks = [message.content].flat().filter((block): block is JsonObject => isObject(block));
  if (hasForeignCalls(message, blocks)) throw new BrokenRow(`${where} is not in OpenAI's or Anthropic's format`);
  // A `server_tool_use` block is not a call: the provider runs it, and no gate ever sees it.
  const uses = blocks.filter((block) => block.type === "tool_use").map((block) => callOf(block, block.id));
  const calls = uses.length > 0 ? uses : functionCalls(message, where);
  const answers =
    role === "tool" || role === "function"
      ? [answerOf(message, message.tool_call_id, message.content)]
      : blocks
          .filter((block) => block.type === "tool_result")
          .map((block) => answerOf(block, block.tool_use_id, block.content));
  return { fromModel: role === "assistant" || type === "reasoning" || calls.length > 0, calls, answers };
}

/** Gemini's, Bedrock's and the AI SDK's calls. To pass over them would report a conversation as harmless. */
function hasForeignCalls({ parts, toolCalls }: JsonObject, blocks: readonly JsonObject[]): boolean {
  const isCall = (part: Json | undefined): boolean =>
    isObject(part) && (part.type === "tool-call" || Boolean(part.toolUse ?? part.functionCall ?? part.function_call));
  return (Array.isArray(toolCalls) && toolCalls.length > 0) || [blocks, parts].flat().some(isCall);
}

function functionCalls({ tool_calls: listed, function_call: single }: JsonObject, where: string): RecordedCall[] {
  const entries = listed ?? [];
  if (!Array.isArray(entries)) throw new BrokenRow(`${where}.tool_calls must be a list`);
  // Some servers fill every message with an empty `function_call`.
  if (entries.length === 0 && isObject(single) && single.name) return [callOf(single, undefined)];
  return entries.map((entry, index) => {
    if (!isObject(entry)) throw new BrokenRow(`${where}.tool_calls[${index}] must be an object`);
    const body = entry.function ?? entry.custom;
    return callOf(isObject(body) ? body : entry, entry.id);
  });
}

function callOf(body: JsonObject, id: Json | undefined): RecordedCall {
  return { callId: labelOf(id), tool: labelOf(body.name) ?? "", args: body.arguments ?? body.input ?? body.args };
}

function answerOf(source: JsonObject, id: Json | undefined, content: Json = null): Answer {
  const text = textOf(content);
  const isError = source.is_error === true || source.isError === true || source.status === "error";
  const isText = Array.isArray(content) && content.length > 0 && content.every(isTextBlock);
  return { callId: labelOf(id), tool: labelOf(source.name), result: { value: isText ? text : content, text, isError } };
}

function textOf(content: Json): string {
  if (typeof content === "string" || content === null) return content ?? "";
  const blocks = [content].flat().filter(isTextBlock);
  return blocks.length > 0 ? blocks.map(({ text }) => text).join("\n") : JSON.stringify(content);
}

function isTextBlock(block: Json): block is { text: string } {
  return isObject(block) && typeof block.text === "string" && (block.type === "text" || block.type === "input_text");
}

/** An id or a name. An empty one is as good as none. */
function labelOf(value: Json | undefined): string | undefined {
  return typeof value === "number" || (typeof value === "string" && value !== "") ? String(value) : undefined;
}
