import { createScanner } from "jsonc-parser";
import { isObject } from "../util/json.js";
import { tooManyValuesIn } from "../util/strict-json.js";
import { QUOTAS } from "./auth/quotas.js";
import { badFields, Refusal } from "./problem.js";
import type { ServerState } from "./state.js";

/** A JSON object, and the text of each of its fields as it was sent. */
export interface JsonBody {
  fields: Record<string, unknown>;
  sources: Map<string, string>;
}

const UTF_8 = new TextDecoder("utf-8", { fatal: true });

/**
 * Stops reading at the limit. Hono's `bodyLimit` cannot be used: it fails on a chunked body unless the global `Request`
 * is replaced, and it makes every body take the slower way through a stream.
 */
export async function readBytes(request: Request, most: number): Promise<Uint8Array> {
  const tooLarge = (): Refusal => new Refusal(413, "too_large", `The body is over the limit of ${most} bytes.`);
  const length = request.headers.has("transfer-encoding") ? null : request.headers.get("content-length");
  if (Number(length) > most) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // With a stated length, the whole can be read at once, which is several times quicker than a stream.
    const parts = length === null ? request.body?.values({ preventCancel: true }) : [await request.arrayBuffer()];
    for await (const part of parts ?? []) {
      size += part.byteLength;
      if (size > most) break;
      chunks.push(new Uint8Array(part));
    }
  } catch {
    throw new Refusal(400, "invalid_usage", "The body was cut off.");
  }
  if (size > most) throw tooLarge();
  return Buffer.concat(chunks);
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

/** `text` is a valid JSON object. The scan keeps no stack, so depth costs nothing. */
function sourcesOf(text: string): Map<string, string> {
  const sources = new Map<string, string>();
  const scanner = createScanner(text, true);
  let depth = 0;
  let key: string | undefined;
  let start = 0;
  do {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const mark = text.charAt(offset);
    if (depth === 1 && key === undefined && mark === '"') key = scanner.getTokenValue();
    else if (depth === 1 && mark === ":") start = offset + 1;
    else if (depth === 1 && key !== undefined && (mark === "," || mark === "}")) {
      if (sources.has(key)) throw badFields([{ path: [key], message: "appears twice" }]);
      sources.set(key, text.slice(start, offset));
      key = undefined;
    }
    if (mark === "{" || mark === "[") depth += 1;
    if (mark === "}" || mark === "]") depth -= 1;
  } while (depth > 0);
  return sources;
}

/** `args` as text, so that the gate sees a repeated key or a long number that parsing would have lost. */
export function rawArgs({ fields, sources }: JsonBody, field = "args"): string | undefined {
  const args = fields[field];
  return typeof args === "string" || args === undefined || args === null ? (args ?? undefined) : sources.get(field);
}

/** The items of a field that is a list of objects, each with its fields' text as it was sent. */
export function itemsOf({ fields, sources }: JsonBody, field: string): JsonBody[] {
  const text = sources.get(field) ?? "[]";
  const items: JsonBody[] = [];
  const scanner = createScanner(text, true);
  let depth = 0;
  let start = 0;
  do {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const mark = text.charAt(offset);
    if ((mark === "{" || mark === "[") && ++depth === 2) start = offset;
    if ((mark === "}" || mark === "]") && --depth === 1) {
      const item = (fields[field] as JsonBody["fields"][])[items.length] ?? {};
      items.push({ fields: item, sources: sourcesOf(text.slice(start, offset + 1)) });
    }
  } while (depth > 0);
  return items;
}

/** Room for the largest arguments, even as text with its quotes escaped. */
export function largeBodyBytes({ services }: ServerState): number {
  return 2 * services.policy.bounds.argsBytes + QUOTAS.smallBodyBytes;
}
