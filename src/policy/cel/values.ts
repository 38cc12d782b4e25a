import { Optional } from "@marcbachmann/cel-js";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import type { Facts } from "../../core/rulebook.js";
import { isObject, type Json } from "../../util/json.js";
import { isNumeric } from "./numbers.js";
import { DURATION, Duration, TIMESTAMP, Timestamp } from "./time.js";

// An int is a bigint, a double is a number, and a map is a Map, of which only `get`, `keys` and `size` may be used.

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
  if (value instanceof Map) return "map";
  if (value instanceof Timestamp) return TIMESTAMP;
  if (value instanceof Duration) return DURATION;
  if (value instanceof Optional) return "optional";
  if (value instanceof UnsignedInt) return "uint";
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof CelType) return "type";
  throw new Error("the value has no CEL type");
}

export function toCel(value: Json): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (!isObject(value)) return value;
  const map = new Map<string, unknown>();
  for (const key of Object.keys(value)) map.set(key, toCel(value[key] as Json));
  return map;
}

/** A timestamp becomes ISO 8601 text, an optional its value or null, and anything else that JSON lacks its own text. */
export function fromCel(value: unknown): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (isNumeric(value)) return Number(value);
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Timestamp) return value.toString(3);
  if (value instanceof Optional) return fromCel(value.orValue(null));
  if (!(value instanceof Map)) return String(value);
  return Object.fromEntries([...value.keys()].map((key) => [String(key), fromCel(value.get(key))]));
}

export function isFactKey(value: unknown): boolean {
  return typeof value === "string" || isNumeric(value);
}

/** A map that reads one fact at a time. */
export class FactMap extends Map<unknown, unknown> {
  readonly #facts: Facts;
  readonly #name: string;

  constructor(facts: Facts, name: string) {
    super();
    this.#facts = facts;
    this.#name = name;
  }

  override get(given: unknown): unknown {
    if (!isFactKey(given)) return undefined;
    const key = String(given);
    if (!super.has(key)) {
      const fact = this.#facts.get(this.#name, key);
      super.set(key, fact === undefined ? undefined : toCel(fact));
    }
    return super.get(key);
  }

  override keys(): MapIterator<string> {
    return this.#facts.keys(this.#name).values();
  }

  override get size(): number {
    return this.#facts.keys(this.#name).length;
  }
}

/** A session's calls by tool name. Every tool has a count. */
export class CallCounts extends Map<string, bigint> {
  override get(tool: string): bigint {
    return super.get(tool) ?? 0n;
  }
}
