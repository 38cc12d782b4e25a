import { createScanner } from "jsonc-parser";
import { isObject, type Json } from "../util/json.js";
import { readBodyUpTo, tooManyValuesIn } from "../util/request-body.js";
import { parseStrictly, Unreadable } from "../util/strict-json.js";
import { QUOTAS } from "./auth/quotas.js";
import { badField, badFields, Refusal } from "./problem.js";
import type { ServerState } from "./state.js";

/** A JSON object, and the text of each of its fields as it was sent. */
export interface JsonBody {
  fields: Record<string, unknown>;
  sources: Map<string, string>;
}

const UTF_8 = new TextDecoder("utf-8", { fatal: true });

export async function readBytes(request: Request, most: number): Promise<Uint8Array> {
  const bytes = await readBodyUpTo(request, most).catch(() => {
    throw new Refusal(400, "invalid_usage", "The body was cut off.");
  });
  if (!bytes) throw new Refusal(413, "too_large", `The body is over the limit of ${most} bytes.`);
  return bytes;
}

/** An empty body reads as `{}`. */
export function parseBody(bytes: Uint8Array, argsValues = Infinity): JsonBody {
  let text: string;
  let fields: unknown;
  try {
    text = UTF_8.decode(bytes).trim() || "{}";
    const fault = tooManyValuesIn(text, argsValues);
    if (fault) throw new Refusal(413, "too_large", fault);
    fields = JSON.parse(text);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // The parser's message may quote the body, and so a secret.
    const place = error instanceof SyntaxError ? / at position \d+/.exec(error.message)?.[0] : undefined;
    throw new Refusal(400, "invalid_usage", `The body is not valid JSON in UTF-8${place ?? ""}.`);
  }
  if (!isObject(fields)) throw new Refusal(400, "invalid_usage", "The body must be one JSON object.");
  return { fields, sources: sourcesOf(text) };
}

function sourcesOf(objectText: string): Map<string, string> {
  const sources = new Map<string, string>();
  for (const [key, source] of membersOf(objectText)) {
    if (sources.has(key)) throw badField(key, "appears twice");
    sources.set(key, source);
  }
  return sources;
}

/** The text of each value in a valid JSON object or list. The scan keeps no stack, so depth costs nothing. */
function* membersOf(text: string): Generator<[key: string, source: string]> {
  const scanner = createScanner(text, true);
  let depth = 0;
  let key = "";
  let start = 0;
  do {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const mark = text.charAt(offset);
    const isClosing = mark === "}" || mark === "]";
    if (depth === 1 && (mark === ":" || mark === "," || isClosing)) {
      const source = text.slice(start, offset);
      if (mark === ":") key = JSON.parse(source);
      else if (source.trim() !== "") yield [key, source];
      start = offset + 1;
    }
    if ((mark === "{" || mark === "[") && ++depth === 1) start = offset + 1;
    if (isClosing) depth -= 1;
  } while (depth > 0);
}

/** `args` as text, so that the gate sees a repeated key or a long number that parsing would have lost. */
export function rawArgs({ fields, sources }: JsonBody, field = "args"): string | undefined {
  const args = fields[field];
  return typeof args === "string" || args === undefined || args === null ? (args ?? undefined) : sources.get(field);
}

/** The items of a field that is a list of objects, each with its fields' text as it was sent. */
export function itemsOf({ fields, sources }: JsonBody, field: string): JsonBody[] {
  const items = fields[field] as JsonBody["fields"][];
  return Array.from(membersOf(sources.get(field) ?? "[]"), ([, source], index) => ({
    fields: items[index] ?? {},
    sources: sourcesOf(source),
  }));
}

/** A result goes into the record, so a number in it must not be rounded on the way. */
export function exactResult({ services }: ServerState, { sources }: JsonBody): Json | undefined {
  const source = sources.get("result");
  try {
    return source === undefined ? undefined : parseStrictly(source, services.policy.bounds);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw badFields([{ ...error.problem, path: ["result", ...error.problem.path] }]);
  }
}

/** Room for the largest arguments, even as text with its quotes escaped. */
export function largeBodyBytes({ services }: ServerState): number {
  return 2 * services.policy.bounds.argsBytes + QUOTAS.smallBodyBytes;
}
