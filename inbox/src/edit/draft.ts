import { formatPath, isObject, type Json, type JsonObject, type Path } from "../../../src/util/json.js";
import { exactNumber, parseStrictly, Unreadable } from "../../../src/util/strict-json.js";

/** What a person has typed so far for a value that is not text. It is read only when they are done. */
export class Typed {
  readonly kind: "number" | "json";
  readonly text: string;

  constructor(kind: Typed["kind"], text: string) {
    this.kind = kind;
    this.text = text;
  }
}

/** The arguments under edit. A value that nobody touched is still the very one that was proposed. */
export type Draft = null | boolean | number | string | Typed | Draft[] | { [key: string]: Draft };

// The server applies the policy's own bounds.
const BOUNDS = { argsBytes: Number.POSITIVE_INFINITY, argsDepth: 1000 };

/** Read as the gate reads it: no number is rounded, and no repeated key dropped. Throws a message for the person. */
export function readJson(text: string, path: Path): Json {
  try {
    return parseStrictly(text, BOUNDS);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    // Its second sentence is advice for a model.
    const fault = error.message
      .replace(/\. [A-Z].*/, "")
      .replace("The arguments are", "is")
      .replace("they end", "it ends");
    throw new Error(`${formatPath([...path, ...error.problem.path]) || "The text"} ${fault}.`);
  }
}

export function finishArguments(draft: Draft): JsonObject {
  const args = finish(draft, []);
  if (!isObject(args)) throw new Error("The arguments must be one JSON object.");
  return args;
}

function finish(draft: Draft, path: Path): Json {
  if (draft instanceof Typed) return draft.kind === "json" ? readJson(draft.text, path) : readNumber(draft.text, path);
  if (Array.isArray(draft)) return draft.map((item, index) => finish(item, [...path, index]));
  if (typeof draft !== "object" || draft === null) return draft;
  return Object.fromEntries(Object.entries(draft).map(([key, item]) => [key, finish(item, [...path, key])]));
}

function readNumber(text: string, path: Path): number {
  const number = exactNumber(text.trim());
  if (number !== undefined) return number;
  const isLong = /^-?[1-9]\d*(\.\d+)?$|^-?0\.\d+$/.test(text.trim());
  const fault = isLong ? "has more digits than can be sent exactly" : "must be a plain number, such as 1250 or 0.5";
  throw new Error(`${formatPath(path)} ${fault}.`);
}

/** A text box turns every line ending into a line feed. */
export function asInTextBox(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** `text` with only the part replaced that the person changed in its box, so the other line endings stay as they are. */
export function retype(text: string, typed: string): string {
  const units = text.match(/\r\n|[\s\S]/g) ?? [];
  const shown = asInTextBox(text);
  const most = Math.min(shown.length, typed.length);
  let start = 0;
  while (start < most && shown[start] === typed[start]) start += 1;
  let end = 0;
  while (end < most - start && shown.at(-1 - end) === typed.at(-1 - end)) end += 1;
  const ending = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const inserted = Array.from(typed.slice(start, typed.length - end), (unit) => (unit === "\n" ? ending : unit));
  const all = [...units.slice(0, start), ...inserted, ...units.slice(units.length - end)];
  // A lone carriage return must not fuse with a line feed that now follows it.
  return all.map((unit, index) => (unit === "\r" && all[index + 1] === "\n" ? "\r\n" : unit)).join("");
}

/** A side is undefined where the value is absent. */
export interface Change {
  path: Path;
  before?: Json;
  after?: Json;
}

export function changesBetween(before: Json | undefined, after: Json | undefined, path: Path = []): Change[] {
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => changesBetween(own(before, key), own(after, key), [...path, key]));
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, index) => changesBetween(item, after[index], [...path, index]));
  }
  return before === after ? [] : [{ path, before, after }];
}

export function own<T>(object: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}
