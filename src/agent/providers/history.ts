import type { Json, JsonObject } from "../../util/json.js";
import { parseObject } from "../loose-json.js";
import type { Exchange } from "../run-window.js";

// A server may refuse in a request what its own model wrote. These change what is sent back, never what is stored.

/** Replaces each id that is empty or already used. Later turns change no earlier id, so a provider's cache holds. */
export function withDistinctIds(history: readonly Exchange[]): Exchange[] {
  const used = new Set([""]);
  let replaced = 0;
  const distinct = (given: string): string => {
    let id = given;
    // The strictest server asks for nine letters and digits.
    while (used.has(id)) id = `c${(replaced++).toString(36).padStart(8, "0")}`;
    used.add(id);
    return id;
  };
  return history.map((exchange) => ({
    ...exchange,
    calls: exchange.calls.map((call) => (call.id === undefined ? call : { ...call, id: distinct(call.id) })),
  }));
}

/** A turn's parts, with each that is a call rewritten under the id that its result will name. */
export function rewriteCalls(
  parts: JsonObject[],
  calls: Exchange["calls"],
  isCall: (part: JsonObject) => boolean,
  rewrite: (part: JsonObject, id: string) => JsonObject,
): JsonObject[] {
  let position = 0;
  return parts.map((part) => (isCall(part) ? rewrite(part, calls[position++]?.id ?? "") : part));
}

/** The text of one JSON object. Other text is wrapped in one, so that the model still sees what it wrote. */
export function argumentsText(given: Json | undefined): string {
  const text = typeof given === "string" ? given : JSON.stringify(given ?? {});
  if (parseObject(text)) return text;
  return JSON.stringify(text.trim() === "" ? {} : { unparsed_arguments: text });
}
