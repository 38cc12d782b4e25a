import { isObject, type Json, type JsonObject } from "../util/json.js";
import { didYouMean } from "../util/text.js";
import { readMessage } from "./messages.js";
import { Turns } from "./pairing.js";
import { BrokenRow, type Recording } from "./recording.js";
import { readToolList } from "./tool-lists.js";

/** Reads a row `{ id?, messages, tools? }` or a list of messages, or throws `BrokenRow`. `place` stands in for a missing id. */
export function readConversation(given: Json, place: string): Recording {
  const row = Array.isArray(given) ? { messages: given } : given;
  if (!isObject(row)) throw new BrokenRow('the row must be an object with a list of "messages"');
  const { id } = row;
  const messages = messagesOf(row);
  if (!Array.isArray(messages)) throw new BrokenRow(whyNoMessages(Object.keys(row)));
  const declared = row.tools ?? row.functions ?? [];
  if (!Array.isArray(declared)) throw new BrokenRow('"tools" must be a list');
  const turns = new Turns();
  for (const [index, message] of messages.entries()) turns.add(readMessage(message, `messages[${index}]`));
  return {
    id: typeof id === "string" || typeof id === "number" ? id : place,
    calls: turns.pairedCalls(),
    // Loggers write an empty list where they know of no tools.
    tools: declared.length > 0 ? readToolList(declared) : undefined,
  };
}

/** Gemini has `contents`, a LangGraph snapshot has `values`, and OpenAI's Responses have `input` and `output`. */
function messagesOf({ messages, contents, values, input, output }: JsonObject): Json | undefined {
  const items = [input, output].filter((list) => Array.isArray(list));
  return messages ?? contents ?? (isObject(values) ? values.messages : items.length > 0 ? items.flat() : undefined);
}

function whyNoMessages(keys: readonly string[]): string {
  if (keys.includes("messages")) return '"messages" must be a list';
  if (keys.includes("role")) return 'the row is a single message. Write each conversation as { "messages": [...] }';
  if (keys.includes("resourceSpans") || keys.includes("attributes")) {
    return 'the row is a trace. Write the gen_ai.input.messages of each conversation\'s last span as { "messages": [...] }';
  }
  const slip = keys.slice(0, 50).find((key) => didYouMean(key, ["messages"]));
  return `the row has no "messages"${slip === undefined ? "" : `, only "${slip}"`}`;
}
