import { isObject, type Json } from "../util/json.js";
import { didYouMean } from "../util/text.js";
import { readMessage } from "./messages.js";
import { pairResults, type Turn } from "./pairing.js";
import { BrokenRow, type RecordedCall, type Recording } from "./recording.js";
import { readToolList } from "./tool-lists.js";

/** Reads a row `{ id?, messages, tools? }`, or throws `BrokenRow`. `place` stands in for a missing id. */
export function readConversation(row: Json, place: string): Recording {
  if (!isObject(row)) throw new BrokenRow('the row must be an object with a list of "messages"');
  const { id, messages } = row;
  if (!Array.isArray(messages)) throw new BrokenRow(whyNoMessages(Object.keys(row)));
  const declared = row.tools ?? row.functions ?? [];
  if (!Array.isArray(declared)) throw new BrokenRow('"tools" must be a list');
  return {
    id: typeof id === "string" || typeof id === "number" ? id : place,
    calls: callsIn(messages),
    // Loggers write an empty list where they know of no tools.
    tools: declared.length > 0 ? readToolList(declared) : undefined,
  };
}

function whyNoMessages(keys: readonly string[]): string {
  if (keys.includes("messages")) return '"messages" must be a list';
  if (keys.includes("role")) return 'the row is a single message. Write each conversation as { "messages": [...] }';
  const slip = keys.slice(0, 50).find((key) => didYouMean(key, ["messages"]));
  return `the row has no "messages"${slip === undefined ? "" : `, only "${slip}"`}`;
}

function callsIn(messages: readonly Json[]): RecordedCall[] {
  const turns: Turn[] = [];
  // Some logs give each of a turn's parallel calls a message of its own.
  let open: Turn | undefined;
  for (const [index, message] of messages.entries()) {
    const { fromModel, calls, answers } = readMessage(message, `messages[${index}]`);
    if (!fromModel) open = undefined;
    for (const call of calls) {
      if (!open) {
        open = { calls: [], answers: [] };
        turns.push(open);
      }
      open.calls.push(call);
    }
    for (const answer of answers) turns.at(-1)?.answers.push(answer);
  }
  for (const turn of turns) pairResults(turn);
  return turns.flatMap(({ calls }) => calls);
}
