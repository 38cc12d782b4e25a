import { formatPath, isObject, type Json, type JsonObject, ownValue, type Path } from "../../../src/util/json.js";
import { exactNumber, parseStrictly, Unreadable } from "../../../src/util/strict-json.js";
import { changesBetween } from "./differences.js";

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
export type Draft = null | boolean | number | string | Typed | Draft[] | DraftObject;
export type DraftObject = { [key: string]: Draft };

export function isDraftObject(draft: Draft | undefined): draft is DraftObject {
  return isObject(draft as unknown) && !(draft instanceof Typed);
}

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

/** As JSON writes it, from what a keyboard gives: full-width or Arabic digits, a plus sign, or a bare point. */
function asJsonNumber(typed: string): string {
  return typed
    .trim()
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16))
    .replace(/[。٫]/, ".")
    .replace(/^−/, "-")
    .replace(/^\+(?=[\d.])/, "")
    .replace(/(?<=^-?)\.(?=\d)/, "0.")
    .replace(/(?<=^-?\d+)\.$/, "");
}

function readNumber(typed: string, path: Path): number {
  const text = asJsonNumber(typed);
  const number = exactNumber(text);
  if (number !== undefined) return number;
  const isLong = /^-?[1-9]\d*(\.\d+)?$|^-?0\.\d+$/.test(text);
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

/** Undefined while some of it cannot be read. */
function tryToFinish(draft: Draft): Json | undefined {
  try {
    return finish(draft, []);
  } catch {
    return undefined;
  }
}

/** Carries a draft over to a newer version: what the person changed stays theirs, and the rest follows the new one. */
export function rebase(draft: Draft | undefined, base: Json | undefined, newer: Json | undefined): Draft | undefined {
  const read = draft === undefined ? undefined : tryToFinish(draft);
  if (draft === undefined ? base === undefined : read !== undefined && changesBetween(base, read).length === 0)
    return newer;
  const mine = read === undefined ? draft : read;
  if (!isDraftObject(mine) || !isObject(base) || !isObject(newer)) return draft;
  const entries = Object.keys({ ...newer, ...mine }).map((key) => [
    key,
    rebase(ownValue(mine, key), ownValue(base, key), ownValue(newer, key)),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
