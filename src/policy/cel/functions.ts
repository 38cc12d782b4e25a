import type { Optional } from "@marcbachmann/cel-js";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import Big from "big.js";
import { canonical } from "../../util/digest.js";
import { spend, spendOnText } from "./budget.js";
import {
  checkedInt,
  intFromDouble,
  onDecimals,
  parseDouble,
  parseInteger,
  toDecimal,
  uintFromDouble,
} from "./numbers.js";
import { compare, equals } from "./operators.js";
import { matches, regex } from "./patterns.js";
import * as texts from "./text.js";
import {
  CLOCK_FIELDS,
  clockIn,
  DURATION,
  type Duration,
  NANOS,
  parseCelDuration,
  parseDate,
  parseTimestamp,
  TIMESTAMP,
  Timestamp,
} from "./time.js";
import { asRead } from "./unicode-forms.js";
import { parseUrl } from "./url.js";
import { type CelMap, CelType, fromCel, keysOf, typeName, valueAt } from "./values.js";

/** A method takes its receiver first. */
type Implementation = (...values: never[]) => unknown;

const same = (value: unknown): unknown => value;
const matchesSource = (text: string, pattern: string): boolean => matches(text, regex(pattern));

const SIZES: Record<string, Implementation> = {
  string: (text: string) => BigInt(texts.lengthOf(text)),
  bytes: (bytes: Uint8Array) => BigInt(bytes.length),
  list: (items: unknown[]) => BigInt(items.length),
  map: (map: CelMap) => BigInt(keysOf(map).length),
};

/** The functions that the library's type checker knows. */
const DECLARED: Record<string, Implementation> = {
  "dyn(dyn)": same,
  "type(dyn)": (value: unknown) => new CelType(typeName(value)),
  "bool(bool)": same,
  "bool(string)": parseBoolean,
  "bytes(bytes)": same,
  "bytes(string)": (text: string) => Buffer.from(text),
  "double(double)": same,
  "double(int)": Number,
  "double(uint)": Number,
  "double(string)": parseDouble,
  "int(int)": same,
  "int(double)": intFromDouble,
  "int(string)": (text: string) => checkedInt(parseInteger(text)),
  "uint(uint)": same,
  "uint(int)": (value: bigint) => new UnsignedInt(value),
  "uint(double)": uintFromDouble,
  "uint(string)": (text: string) => new UnsignedInt(parseInteger(text)),
  "string(string)": same,
  "string(bool)": String,
  "string(int)": String,
  "string(uint)": String,
  "string(double)": (value: number) =>
    String(value)
      .replace(/^Infinity/, "+Inf")
      .replace("Infinity", "Inf"),
  "string(bytes)": texts.decode,
  "timestamp(string)": parseTimestamp,
  "timestamp(int)": (seconds: bigint) => new Timestamp(seconds * NANOS.s),
  "duration(string)": parseCelDuration,

  "string.contains(string)": texts.contains,
  "string.startsWith(string)": (text: string, part: string) => text.startsWith(part),
  "string.endsWith(string)": (text: string, part: string) => text.endsWith(part),
  "string.matches(string)": matchesSource,
  "string.lowerAscii()": (text: string) => texts.recase(text, "toLowerCase"),
  "string.upperAscii()": (text: string) => texts.recase(text, "toUpperCase"),
  "string.trim()": texts.trim,
  "string.indexOf(string)": texts.indexOf,
  "string.indexOf(string, int)": texts.indexOf,
  "string.lastIndexOf(string)": texts.lastIndexOf,
  "string.lastIndexOf(string, int)": texts.lastIndexOf,
  "string.substring(int)": texts.substring,
  "string.substring(int, int)": texts.substring,
  "string.split(string)": texts.split,
  "string.split(string, int)": texts.split,
  "list.join()": texts.join,
  "list.join(string)": texts.join,

  "bytes.string()": texts.decode,
  "bytes.hex()": (bytes: Uint8Array) => Buffer.from(bytes).toString("hex"),
  "bytes.base64()": (bytes: Uint8Array) => Buffer.from(bytes).toString("base64"),
  "bytes.json()": parseJson,
  "bytes.at(int)": byteAt,

  "optional.hasValue()": (optional: Optional) => optional.hasValue(),
  "optional.value()": (optional: Optional) => optional.value(),

  [`${DURATION}.getHours()`]: ({ nanos }: Duration) => nanos / NANOS.h,
  [`${DURATION}.getMinutes()`]: ({ nanos }: Duration) => nanos / NANOS.m,
  [`${DURATION}.getSeconds()`]: ({ nanos }: Duration) => nanos / NANOS.s,
  [`${DURATION}.getMilliseconds()`]: ({ nanos }: Duration) => (nanos % NANOS.s) / NANOS.ms,
};
for (const [type, size] of Object.entries(SIZES)) {
  DECLARED[`size(${type})`] = size;
  DECLARED[`${type}.size()`] = size;
}
for (const [name, read] of Object.entries(CLOCK_FIELDS)) {
  const field = (timestamp: Timestamp, zone?: string): bigint => BigInt(read(clockIn(timestamp, zone)));
  DECLARED[`${TIMESTAMP}.${name}()`] = field;
  DECLARED[`${TIMESTAMP}.${name}(string)`] = field;
}

/** The rest of CEL's own functions, and then those that the policy's language adds. */
const UNDECLARED: Record<string, Implementation> = {
  "int(uint): int": ({ value }: UnsignedInt) => checkedInt(value),
  [`int(${TIMESTAMP}): int`]: (timestamp: Timestamp) => timestamp.count(NANOS.s),
  [`string(${TIMESTAMP}): string`]: String,
  [`string(${DURATION}): string`]: String,
  [`timestamp(${TIMESTAMP}): ${TIMESTAMP}`]: same,
  [`duration(${DURATION}): ${DURATION}`]: same,
  "matches(string, string): bool": matchesSource,

  "list.sum(): dyn": (items: unknown[]) =>
    items.reduce<Big>((total, item) => onDecimals(total, "+", toDecimal(item)), new Big(0)).toNumber(),
  "list.min(): dyn": (items: unknown[]) => extreme(items, -1),
  "list.max(): dyn": (items: unknown[]) => extreme(items, 1),
  "list.flatten(): list<dyn>": flatten,
  "list.distinct(): list<dyn>": distinct,
  "map.values(): list<dyn>": (map: CelMap) => keysOf(map).map((key) => valueAt(map, key)),
  [`date(string): ${TIMESTAMP}`]: parseDate,
  "url(string): map<string, dyn>": parseUrl,
};

export const UNDECLARED_SIGNATURES = Object.keys(UNDECLARED);
export const SIGNATURES = [...Object.keys(DECLARED), ...UNDECLARED_SIGNATURES];

/** The function of that name, which chooses its overload by the values that it is given. */
export function functionNamed(name: string, isMethod: boolean): (values: unknown[]) => unknown {
  const overloads = [...Object.entries(DECLARED), ...Object.entries(UNDECLARED)].flatMap(([signature, apply]) => {
    if (!(isMethod ? signature.includes(`.${name}(`) : signature.startsWith(`${name}(`))) return [];
    const types = signature.slice(0, signature.indexOf(")")).replace(new RegExp(`\\.?${name}\\(`), " ");
    return { types: types.match(/[\w.]+/g) ?? [], apply };
  });
  return (values) => {
    spend(1);
    for (const value of values) spendOnText(value);
    const fits = (type: string, index: number): boolean => type === "dyn" || type === typeName(values[index]);
    const overload = overloads.find(({ types }) => types.length === values.length && types.every(fits));
    if (overload) return overload.apply(...(values.map(asRead) as never[]));
    const types = values.map(typeName);
    throw new Error(
      `found no matching overload for '${isMethod ? `${types.shift()}.` : ""}${name}(${types.join(", ")})'`,
    );
  };
}

function parseBoolean(text: string): boolean {
  if (/^(1|t|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|false|False|FALSE)$/.test(text)) return false;
  throw new Error('bool() takes text such as "true" or "false"');
}

function parseJson(bytes: Uint8Array): unknown {
  spend(bytes.length);
  return JSON.parse(texts.decode(bytes));
}

function flatten(items: unknown[]): unknown[] {
  for (const item of items) spend(1 + (Array.isArray(item) ? item.length : 0));
  return items.flat();
}

function byteAt(bytes: Uint8Array, position: bigint): bigint {
  const byte = bytes[Number(position)];
  if (byte === undefined) throw new Error("the position is outside the bytes");
  return BigInt(byte);
}

function extreme(items: unknown[], sign: 1 | -1): unknown {
  if (items.length === 0) throw new Error("min() and max() take a list that is not empty");
  spend(items.length / 2);
  // The first item meets itself too, so that one which has no order is refused even when it is alone.
  return items.reduce((best, item) => (compare(item, best, "<") * sign > 0 ? item : best), items[0]);
}

/** Items are first grouped by their JSON, so that a long list does not cost its length squared. */
function distinct(items: unknown[]): unknown[] {
  const groups = new Map<string, unknown[]>();
  return items.filter((item) => {
    const key = canonical(fromCel(item));
    spend(4 + key.length / 8);
    const alike = groups.get(key) ?? [];
    if (alike.some((other) => equals(item, other))) return false;
    groups.set(key, [...alike, item]);
    return true;
  });
}
