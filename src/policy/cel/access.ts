import { Optional } from "@marcbachmann/cel-js";
import { spend } from "./budget.js";
import { isNumeric } from "./numbers.js";
import { equals } from "./operators.js";
import { isMap, keysOf, lookUp, typeName, valueAt } from "./values.js";

/** `holder.key` and `holder[key]`. */
export function select(holder: unknown, key: unknown): unknown {
  const value = find(holder, key);
  if (holder instanceof Optional) return Optional.of(value);
  if (value === undefined) throw new Error(noSuchKey(key));
  return value;
}

/** `holder.?key` and `holder[?key]`. Null holds nothing, so it gives none. */
export function selectOptionally(holder: unknown, key: unknown): Optional {
  const isNull = (holder instanceof Optional ? holder.orValue(null) : holder) === null;
  return Optional.of(isNull ? undefined : find(holder, key));
}

/** Undefined if the key is absent. Throws if the holder could have no such key, as text or null could not. */
export function find(holder: unknown, key: unknown): unknown {
  if (isMap(holder)) return lookUp(holder, key);
  if (holder instanceof Optional) return holder.hasValue() ? find(holder.value(), key) : undefined;
  if (Array.isArray(holder) && isNumeric(key) && Number.isInteger(Number(key))) return holder[Number(key)];
  throw new Error(`${noSuchKey(key)}, in a value of type ${typeName(holder)}`);
}

// The text of a list could be far larger than the list, whose items may be shared.
function noSuchKey(key: unknown): string {
  return `No such key: ${Array.isArray(key) || isMap(key) ? `a ${typeName(key)}` : key}`;
}

/** What a macro such as `all` goes through: a list's items, or a map's keys. */
export function rangeOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (isMap(value)) return keysOf(value);
  throw new Error(`no such overload: ${typeName(value)} is used as a list or a map`);
}

const KEY_TYPES = ["string", "int", "uint", "bool"];

/** A map that is written out. A number finds its key by value, so that the JSON number 1 finds the integer 1. */
export class LiteralMap extends Map<unknown, unknown> {
  constructor(entries: readonly [unknown, unknown][]) {
    super();
    spend(4 + 2 * entries.length);
    for (const [key, value] of entries) {
      if (!KEY_TYPES.includes(typeName(key))) throw new Error(`a map's key cannot be of type ${typeName(key)}`);
      if (valueAt(this, key) !== undefined) throw new Error(`the map has the key ${key} twice`);
      this.set(key, value);
    }
  }

  override get(key: unknown): unknown {
    return super.get(isNumeric(key) && !super.has(key) ? keysOf(this).find((each) => equals(each, key)) : key);
  }
}
