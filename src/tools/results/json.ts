import { EventEmitter } from "node:events";
import { types } from "node:util";
import { MASK } from "../../util/hider.js";
import { isObject, type Json } from "../../util/json.js";

// Far deeper values overflow the stack when the ledger digests them, and by then the effect has happened.
const DEEPEST_RESULT = 500;

/** Marks stored bytes. A result's own key of this form gains a `$`, so that it cannot pass for the mark. */
const MARK = "$countersign";
const MARK_LIKE = /^\$+countersign$/;
const CREDENTIAL_KEY = /^auth$|authorization|cookie|api.?key|password|secret|token/i;

export class CycleError extends Error {}

export class TooLargeError extends Error {}

/**
 * A value as `JSON.stringify` writes it, with a form for bytes, BigInts, Maps and Sets too. It gives up with
 * `TooLargeError` once it has met more than `mostValues` values, and with `CycleError` at a cycle.
 * With `cutsCycles`, each object is written once instead. A value with a cycle is often an HTTP client's whole response,
 * so what looks like a credential is then masked.
 */
export function toJson(root: unknown, mostValues = Infinity, cutsCycles = false): Json | undefined {
  const seen = new Set<object>();
  let values = 0;
  const visit = (given: unknown, depth: number): Json | undefined => {
    if (++values > mostValues) throw new TooLargeError();
    const bytes = storedBytes(given);
    if (bytes) return bytes;
    const value = plainOf(given);
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "boolean" || value === null) return value;
    if (typeof value !== "object") return undefined;
    if (cutsCycles && depth > 1 && value instanceof EventEmitter) return "[left out]";
    if (seen.has(given as object)) {
      if (cutsCycles) return "[repeated]";
      throw new CycleError("it holds a cycle");
    }
    checkDepth(depth);
    seen.add(given as object);
    const json = visitParts(value, depth + 1);
    if (!cutsCycles) seen.delete(given as object);
    return json;
  };
  const visitParts = (value: object, depth: number): Json => {
    const isList = types.isMap(value)
      ? [...value.keys()].some((key) => typeof key !== "string")
      : Array.isArray(value) || types.isSet(value);
    if (isList) return [...(value as Iterable<unknown>)].map((item) => visit(item, depth) ?? null);
    const entries: [string, Json][] = [];
    for (const [key, item] of types.isMap(value) ? (value as Map<string, unknown>) : Object.entries(value)) {
      const json = cutsCycles && CREDENTIAL_KEY.test(key) ? MASK : visit(item, depth);
      if (json !== undefined) entries.push([MARK_LIKE.test(key) ? `$${key}` : key.toWellFormed(), json]);
    }
    return Object.fromEntries(entries);
  };
  return visit(root, 1);
}

export function checkDepth(depth: number): void {
  if (depth > DEEPEST_RESULT) throw new Error(`it is nested past ${DEEPEST_RESULT} levels`);
}

/** What JSON takes an object for: the value of its `toJSON`, or the primitive that it boxes. */
export function plainOf(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON("");
  return types.isBoxedPrimitive(value) ? value.valueOf() : value;
}

/** The stored form of a `Buffer`, a `Uint8Array` or an `ArrayBuffer`. Undefined for any other value. */
export function storedBytes(value: unknown): Json | undefined {
  if (typeof value !== "object") return undefined;
  if (types.isAnyArrayBuffer(value)) return { [MARK]: "ArrayBuffer", base64: Buffer.from(value).toString("base64") };
  if (!types.isUint8Array(value)) return undefined;
  const base64 = Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64");
  return { [MARK]: Buffer.isBuffer(value) ? "Buffer" : "Uint8Array", base64 };
}

/** A copy of what `toJson` gave, in which each `Buffer`, `Uint8Array` and `ArrayBuffer` is one again. */
export function revivedResult(json: Json | undefined): unknown {
  if (Array.isArray(json)) return json.map(revivedResult);
  if (!isObject(json)) return json;
  if (typeof json[MARK] === "string" && typeof json.base64 === "string") {
    const bytes = Buffer.from(json.base64, "base64");
    if (json[MARK] === "Buffer") return bytes;
    return json[MARK] === "ArrayBuffer" ? new Uint8Array(bytes).buffer : new Uint8Array(bytes);
  }
  const ownKey = (key: string): string => (key !== MARK && MARK_LIKE.test(key) ? key.slice(1) : key);
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [ownKey(key), revivedResult(item)]));
}
