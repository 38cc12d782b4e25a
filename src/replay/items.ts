// The calls and results that stand in a message's list of parts, or in a history as items of their own.
import { isObject, type Json, type JsonObject, ownValue } from "../util/json.js";
import type { Answer } from "./pairing.js";
import { BrokenRow, type RecordedCall, type RecordedResult } from "./recording.js";

export type Item = { call: RecordedCall; answer?: undefined } | { answer: Answer; call?: undefined };

/** OpenAI's ready tools that the application runs. A call has no name, only a type such as `shell_call`. */
export const CLIENT_TOOLS = ["shell", "local_shell", "apply_patch", "computer"];

/** The provider runs these, so no gate ever sees them. */
const HOSTED_CALL = /^(server_|hosted_|mcp_|web_search|file_search|tool_search|code_interpreter|image_generation)/;
const ANY_CALL = /tool.?(call|use)$|[_-]call$/i;

/** All that the OpenAI Agents SDK keeps of a tool that threw. */
const AGENTS_FAILURE = /^An error occurred while running the tool\./;

/** How the OpenAI Agents SDK, LangChain and Claude Code say that a person turned a call down. */
const DENIAL = /^(Tool execution was not approved|User rejected the tool call|The user doesn't want to proceed)/;
const DENIED: RecordedResult = { value: null, text: "It was denied.", isError: true, isDenial: true };

const call = (item: JsonObject): Item => ({ call: callOf(item) });
const output = (item: JsonObject): Item => ({ answer: answerOf(item, item.output) });

const READERS: Record<string, (item: JsonObject) => Item> = {
  // Anthropic
  tool_use: call,
  tool_result: (item) => ({ answer: answerOf(item, item.content) }),
  // OpenAI's Responses and Agents SDK
  function_call: call,
  function_call_output: output,
  function_call_result(item) {
    const answer = answerOf(item, item.output);
    answer.result.isError ||= AGENTS_FAILURE.test(answer.result.text);
    return { answer };
  },
  custom_tool_call: (item) => ({ call: customCallOf(item) }),
  custom_tool_call_output: output,
  ...Object.fromEntries(
    CLIENT_TOOLS.flatMap((name) => [
      [`${name}_call`, (item: JsonObject) => call({ ...item, name, args: clientArgsOf(item) })],
      [`${name}_call_output`, output],
      [`${name}_call_result`, output],
    ]),
  ),
  // OpenTelemetry, and LangChain's content blocks
  tool_call: call,
  invalid_tool_call: call,
  tool_call_response(item) {
    const answer = answerOf(item, item.response ?? item.result);
    // The conventions have no mark for a denial. This one is the AI SDK's.
    return {
      answer: isObject(item.response) && item.response.denied === true ? { ...answer, result: DENIED } : answer,
    };
  },
  // The AI SDK's model messages
  "tool-call": call,
  "tool-result": (item) => ({ answer: modelOutputOf(item) }),
};

/** Nothing for text, pictures and the like. An unknown kind of call throws: to pass over it would hide a risk. */
export function readItem(item: JsonObject, where: string): Item | undefined {
  const type = typeof item.type === "string" ? item.type : "";
  if (item.providerExecuted === true || HOSTED_CALL.test(type)) return undefined;
  if (isObject(item.toolInvocation)) return uiPartOf(item.toolInvocation, "");
  // A tool may be named "call" or "result", so only `state` tells the AI SDK's two kinds of part apart.
  if (item.state !== undefined && /^(tool-|dynamic-tool$)/.test(type)) return uiPartOf(item, type);
  const read = ownValue(READERS, type);
  if (read) return read(item);

  const [geminiCall, reply] = [
    item.functionCall ?? item.function_call,
    item.functionResponse ?? item.function_response,
  ];
  if (isObject(geminiCall) && item.role === undefined) return call(geminiCall);
  if (isObject(reply)) return { answer: geminiAnswerOf(reply) };
  if (ANY_CALL.test(type) || item.toolUse) throw unknownCall(where);
  return undefined;
}

export function unknownCall(where: string): BrokenRow {
  return new BrokenRow(`${where} has a call in an unknown format. For the formats, run: countersign replay --help`);
}

export function callOf(body: JsonObject, id: Json | undefined = idOf(body)): RecordedCall {
  const [name = "", namespace] = [labelOf(body.toolName ?? body.name), labelOf(body.namespace)];
  const tool = namespace === undefined || namespace === name ? name : `${namespace}.${name}`;
  return { callId: labelOf(id), tool, args: body.arguments ?? body.input ?? body.args };
}

/** A custom tool takes free text, which rules see as `args.input`. */
export function customCallOf(body: JsonObject, id?: Json): RecordedCall {
  const read = callOf(body, id);
  return typeof body.input === "string" ? { ...read, args: { input: body.input } } : read;
}

function clientArgsOf({ action, operation, actions }: JsonObject): Json {
  return action ?? operation ?? { actions: actions ?? [] };
}

/** A UI message holds a call and its result in one part. */
function uiPartOf(part: JsonObject, type: string): Item | undefined {
  const { state } = part;
  if (state === "input-streaming" || state === "partial-call") return undefined;
  const read = callOf({ name: type.slice("tool-".length), args: part.rawInput ?? null, ...part });
  if (state === "output-available" || state === "result") read.result = resultOf(part.output ?? part.result);
  const isDenied = state === "output-denied" || (isObject(part.approval) && part.approval.approved === false);
  if (state === "output-error") read.result = resultOf(part.errorText, true);
  if (isDenied) read.result = DENIED;
  return { call: read };
}

function modelOutputOf(part: JsonObject): Answer {
  if (!isObject(part.output)) return answerOf(part, part.output ?? part.result);
  const { type, value } = part.output;
  const answer = answerOf({ ...part, isError: String(type).startsWith("error-") }, value);
  return type === "execution-denied" ? { ...answer, result: DENIED } : answer;
}

function geminiAnswerOf(reply: JsonObject): Answer {
  const { output, error } = isObject(reply.response) ? reply.response : ({} as JsonObject);
  return answerOf({ ...reply, isError: Boolean(error) }, error || (output ?? reply.response));
}

export function answerOf(source: JsonObject, content: Json | undefined, id: Json | undefined = idOf(source)): Answer {
  const { is_error, isError, status } = source;
  const hasFailed = is_error === true || isError === true || /^(error|failed|incomplete)$/.test(String(status));
  return { callId: labelOf(id), tool: labelOf(source.toolName ?? source.name), result: resultOf(content, hasFailed) };
}

function resultOf(content: Json = null, hasFailed = false): RecordedResult {
  const text = textOf(content);
  if (DENIAL.test(text)) return DENIED;
  const blocks = [content].flat();
  const isText = blocks.length > 0 && blocks.every(isTextBlock);
  const isError = hasFailed || (isObject(content) && content.isError === true);
  return { value: isText ? text : content, text, isError };
}

function textOf(content: Json): string {
  if (typeof content === "string" || content === null) return content ?? "";
  const blocks = [content].flat().filter(isTextBlock);
  return blocks.length > 0 ? blocks.map(({ text }) => text).join("\n") : JSON.stringify(content);
}

function isTextBlock(block: Json): block is { text: string } {
  return isObject(block) && typeof block.text === "string" && /^(input_|output_)?text$/.test(String(block.type));
}

/** Where an item has both, `id` names the item and not the call. */
function idOf({ call_id, callId, toolCallId, tool_use_id, id }: JsonObject): Json | undefined {
  return call_id ?? callId ?? toolCallId ?? tool_use_id ?? id;
}

/** An id or a name. An empty one is as good as none. */
function labelOf(value: Json | undefined): string | undefined {
  return typeof value === "number" || (typeof value === "string" && value !== "") ? String(value) : undefined;
}
