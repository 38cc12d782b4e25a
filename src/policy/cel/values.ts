import { Optional } from "@marcbachmann/cel-js";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import type { Facts } from "../../core/rulebook.js";
import { type Json, ownValue } from "../../util/json.js";
import { spend, spendOnText } from "./budget.js";
import { isNumeric } from "./numbers.js";
import { DURATION, Duration, TIMESTAMP, Timestamp } from "./time.js";
import { underOtherForm } from "./unicode-forms.js";

// An int is a bigint and a double is a number. JSON is used as it stands, so what a rule does not read costs nothing.

/** Read it only through `valueAt` and `keysOf`. */
export type CelMap = Map<unknown, unknown> | Record<string, unknown>;

/** What `type()` gives. */
export class CelType {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  toString(): string {
    return this.name;
  }
}

export function typeName(value: unknown): string {
  if (typeof value === "string") return "string";
  if (typeof value === "number") return "double";
  if (typeof value === "bigint") return "int";
  if (typeof value === "boolean") return "bool";
  if (value === null) return "null_type";
  if (Array.isArray(value)) return "list";
  if (value instanceof Timestamp) return TIMESTAMP;
  if (value instanceof Duration) return DURATION;
  if (value instanceof Optional) return "optional";
  if (value instanceof UnsignedInt) return "uint";
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof CelType) return "type";
  if (typeof value === "object") return "map";
  throw new Error("the value has no CEL type");
}

export function isMap(value: unknown): value is CelMap {
  // Nearly every map is plain JSON, and that is the last thing that `typeName` looks for.
  return (value as object | null)?.constructor === Object || typeName(value) === "map";
}

export function valueAt(map: CelMap, key: unknown): unknown {
  spendOnText(key);
  if (map instanceof Map) return map.get(key);
  return typeof key === "string" ? ownValue(map, key) : undefined;
}

/** As `valueAt`, for a key that an expression gives. */
export function lookUp(map: CelMap, key: unknown): unknown {
  const value = valueAt(map, key);
  return value === undefined ? underOtherForm(key, (form) => valueAt(map, form)) : value;
}

export function keysOf(map: CelMap): unknown[] {
  const keys = map instanceof Map ? [...map.keys()] : Object.keys(map);
  spend(1 + 2 * keys.length);
  return keys;
}

/** A timestamp becomes ISO 8601 text, an optional its value or null, and anything else that JSON lacks its own text. */
export function fromCel(value: unknown): Json {
  spend(1 / 2);
  spendOnText(value);
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (isNumeric(value)) return Number(value);
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Timestamp) return value.toString(3);
  if (value instanceof Optional) return fromCel(value.orValue(null));
  if (!isMap(value)) return String(value);
  return Object.fromEntries(keysOf(value).map((key) => [String(key), fromCel(valueAt(value, key))]));
}

export function isFactKey(value: unknown): boolean {
  return typeof value === "string" || isNumeric(value);
}

/** A map that reads one fact at a time. */
export class FactMap extends Map<unknown, unknown> {
  readonly #facts: Facts;
  readonly #name: string;
  #keys: string[] | undefined;

  constructor(facts: Facts, name: string) {
    super();
    this.#facts = facts;
    this.#name = name;
  }

  override get(given: unknown): unknown {
    if (!isFactKey(given)) return undefined;
    const key = String(given);
    if (!super.has(key)) {
      spend(20);
      super.set(key, this.#facts.get(this.#name, key));
    }
    return super.get(key);
  }

  override keys(): MapIterator<string> {
    this.#keys ??= this.#facts.keys(this.#name);
    return this.#keys.values();
  }
}

/** A session's calls by tool name. Every tool has a count. */
export class CallCounts extends Map<string, bigint> {
  override get(tool: string): bigint {
    return super.get(tool) ?? 0n;
  }
}
