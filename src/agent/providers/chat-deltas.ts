import { isObject, type Json, type JsonObject } from "../../util/json.js";
import { objectOf, objectsOf, parseObject, textOf } from "../loose-json.js";

/** Text under these keys comes in pieces. Any other, such as a role or an id, may be repeated whole. */
const IN_PIECES = ["content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary", "thinking"];

/** Builds a Chat Completions message from its deltas, with every field that a compatible server adds. */
export class ChatMessage {
  #fields: JsonObject = { role: "assistant" };
  readonly #calls: { index: Json | undefined; call: JsonObject }[] = [];

  /** Returns the names of the calls that this delta begins. */
  add(delta: JsonObject): string[] {
    const { tool_calls: parts, ...fields } = delta;
    this.#fields = merged(this.#fields, Array.isArray(parts) ? fields : delta);
    const begun: string[] = [];
    for (const { index, ...part } of objectsOf(parts)) {
      const open = this.#calls.findLast((each) => each.index === index);
      const earlier =
        open && !beginsAnother(open.call, part) && !this.#followsStray(open.call, part) ? open : undefined;
      if (nameOf(part) && !nameOf(earlier?.call)) begun.push(nameOf(part));
      if (earlier) earlier.call = merged(earlier.call, part);
      else this.#calls.push({ index, call: part });
    }
    return begun;
  }

  get whole(): JsonObject {
    const calls: JsonObject[] = [];
    for (const { call } of this.#calls) {
      if (continuesLast(calls, call)) calls.push(merged(calls.pop() ?? {}, call));
      else calls.push(call);
    }
    return calls.length === 0 ? this.#fields : { ...this.#fields, tool_calls: calls };
  }

  /** Whether `part` opens a call under an index that has so far carried the arguments of the call before. */
  #followsStray(open: JsonObject, part: JsonObject): boolean {
    const before = this.#calls.map(({ call }) => call);
    const previous = before[before.indexOf(open) - 1];
    return nameOf(part) !== "" && previous !== undefined && continuesLast([previous], open);
  }
}

export function nameOf(call: JsonObject | undefined): string {
  return textOf(objectOf(call?.function).name);
}

function argumentsOf(call: JsonObject): string {
  return textOf(objectOf(call.function).arguments);
}

/** Some servers send a call's arguments under another index. They are joined only where one call alone lacks its own. */
function continuesLast(calls: JsonObject[], piece: JsonObject): boolean {
  const [lacking] = calls.filter((call) => parseObject(argumentsOf(call)) === undefined);
  return !nameOf(piece) && lacking !== undefined && lacking === calls.at(-1) && (!piece.id || piece.id === lacking.id);
}

// Some servers give every call the same index, or none.
function beginsAnother(call: JsonObject, part: JsonObject): boolean {
  if (!nameOf(part) || !nameOf(call)) return false;
  if (nameOf(part) !== nameOf(call) || (part.id && call.id && part.id !== call.id)) return true;
  return argumentsOf(part).trim() !== "" && parseObject(argumentsOf(call)) !== undefined;
}

function merged(whole: JsonObject, delta: JsonObject): JsonObject {
  const joined = Object.entries(delta).map(([key, piece]) => [
    key,
    Object.hasOwn(whole, key) ? join(key, whole[key] ?? null, piece) : piece,
  ]);
  return { ...whole, ...Object.fromEntries(joined) };
}

function join(key: string, old: Json, piece: Json): Json {
  if (old === null) return piece;
  if (piece === null || piece === "") return old;
  if (isObject(old) && isObject(piece)) return merged(old, piece);
  if (Array.isArray(old) || Array.isArray(piece)) return partsOf(piece).reduce(appendPart, partsOf(old));
  return typeof old === "string" && typeof piece === "string" && IN_PIECES.includes(key) ? old + piece : piece;
}

/** Content may change from a list of parts to plain text in the middle of a stream. */
function partsOf(value: Json): Json[] {
  if (Array.isArray(value)) return value;
  return typeof value === "string" && value !== "" ? [{ type: "text", text: value }] : [];
}

function appendPart(parts: Json[], part: Json): Json[] {
  const [last, next] = [objectOf(parts.at(-1)), objectOf(part)];
  const isText = IN_PIECES.some((key) => key in last);
  const continues = isText && last.type === next.type && last.index === next.index && !last.signature;
  return continues ? [...parts.slice(0, -1), merged(last, next)] : [...parts, part];
}
