import { isObject, type Json, type JsonObject } from "../util/json.js";
import { answerOf, callOf, customCallOf, readItem, unknownCall } from "./items.js";
import type { Message } from "./pairing.js";
import { BrokenRow, type RecordedCall } from "./recording.js";

/** A role, or the type or class that LangChain gives in its place. */
const MODEL = /^(assistant|model|ai|reasoning|AIMessage(Chunk)?)$/;
const TOOL = /^(tool|function|(Tool|Function)Message(Chunk)?)$/;

export function isMessage(row: Json): boolean {
  return isObject(row) && row.messages === undefined && typeof (row.role ?? row.type) === "string";
}

/** Reads a message, or an item that stands among messages, in any known format. `where` names it in a fault. */
export function readMessage(given: Json, where: string): Message {
  if (!isObject(given)) throw new BrokenRow(`${where} must be an object`);
  const message = withoutEnvelope(given);
  const speaker = message.role ?? message.type;
  if (typeof speaker !== "string") throw new BrokenRow(`${where} has no "role"`);

  const listed = listedCalls(message, where);
  const parts = [message.content, message.parts].flat().filter((part): part is JsonObject => isObject(part));
  const isAnswer = TOOL.test(speaker) && (message.tool_call_id !== undefined || !parts.some(mayHoldAnswer));
  if (isAnswer) {
    return { fromModel: false, calls: [], answers: [answerOf(message, message.content, message.tool_call_id ?? null)] };
  }
  // LangChain leaves the provider's own form of each listed call among the parts.
  const items = listed.length > 0 ? [] : [message, ...parts].flatMap((item) => readItem(item, where) ?? []);
  const calls = [...listed, ...items.flatMap(({ call }) => call ?? [])];
  if (calls.length === 0 && [message.toolCalls, message.toolInvocations].flat().some(isObject))
    throw unknownCall(where);
  const answers = items.flatMap(({ answer }) => answer ?? []);
  return { fromModel: MODEL.test(speaker) || calls.length > 0, calls, answers };
}

/** The parts of a tool's message may be one result's content, or the results of several calls. */
function mayHoldAnswer({ type, functionResponse }: JsonObject): boolean {
  return functionResponse !== undefined || /^tool[_-]/.test(String(type));
}

/** LangChain serialises a message's fields under `kwargs`, and stores them under `data`. */
function withoutEnvelope(message: JsonObject): JsonObject {
  const { id, type, kwargs, data } = message;
  if (isObject(kwargs) && Array.isArray(id)) return { ...kwargs, type: id.at(-1) ?? null };
  return isObject(data) && data.content !== undefined ? { ...data, type: type ?? null } : message;
}

/** The calls that OpenAI's chat messages and LangChain's list beside their content. */
function listedCalls(message: JsonObject, where: string): RecordedCall[] {
  const { function_call: single, additional_kwargs: original } = message;
  const calls = ["tool_calls", "invalid_tool_calls"].flatMap((key) => {
    const entries = message[key] ?? [];
    if (!Array.isArray(entries)) throw new BrokenRow(`${where}.${key} must be a list`);
    return entries.map((entry, index) => {
      if (!isObject(entry)) throw new BrokenRow(`${where}.${key}[${index}] must be an object`);
      if (isObject(entry.function)) return callOf(entry.function, entry.id);
      return isObject(entry.custom) ? customCallOf(entry.custom, entry.id) : callOf(entry);
    });
  });
  if (calls.length > 0) return calls;
  // Some servers fill every message with an empty `function_call`.
  if (isObject(single) && single.name) return [callOf(single)];
  return isObject(original) ? listedCalls(original, where) : [];
}
