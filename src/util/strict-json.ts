import Big from "big.js";
import { printParseErrorCode, visit } from "jsonc-parser";
import type { Json, JsonObject, Path } from "./json.js";
import type { Problem } from "./problems.js";

export interface ArgumentBounds {
  argsBytes: number;
  argsDepth: number;
  /** Every object, list, text, number, boolean and null is one value. Absent means no limit. */
  argsValues?: number;
}

export const UNBOUNDED: ArgumentBounds = { argsBytes: Infinity, argsDepth: Infinity };

/** Stops a walk at the first thing that makes a value unreadable. */
export class Unreadable extends Error {
  readonly problem: Problem;

  constructor(path: Path, message: string) {
    super(message);
    this.problem = { path: [...path], message };
  }
}

const INEXACT = "has more digits than a JSON number keeps exactly. Send it as a string";

function tooLarge({ argsBytes }: ArgumentBounds): Unreadable {
  return new Unreadable([], `The arguments are over the limit of ${argsBytes} bytes. Send less`);
}

function tooDeep({ argsDepth }: ArgumentBounds): Unreadable {
  return new Unreadable([], `The arguments are nested past the limit of ${argsDepth} levels. Flatten them`);
}

export class TooManyValues extends Unreadable {
  constructor({ argsValues }: ArgumentBounds) {
    super([], `The arguments are over the limit of ${argsValues} values. Send fewer in each call`);
  }
}

/** A function to call for each value. It throws at the first that is past the limit. */
function valueCounter(bounds: ArgumentBounds): () => void {
  let left = bounds.argsValues ?? Infinity;
  return () => {
    if (--left < 0) throw new TooManyValues(bounds);
  };
}

/** How many values this holds, counting itself. A list or an object that is reached twice is entered once. */
export function countValues(root: unknown): number {
  let count = 1;
  const containers = new Set([root]);
  for (const container of containers) {
    const items = Array.isArray(container) ? container : isPlainObject(container) ? Object.values(container) : [];
    for (const item of items) {
      count += 1;
      if (typeof item === "object") containers.add(item);
    }
  }
  return count;
}

export function checkTextSize(text: string, bounds: ArgumentBounds): void {
  if (text.length > bounds.argsBytes || Buffer.byteLength(text) > bounds.argsBytes) throw tooLarge(bounds);
}

/** The number that a JSON literal spells, if a double holds it without rounding. */
export function exactNumber(literal: string): number | undefined {
  if (literal.length > 400 || !/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,4})?$/.test(literal)) return undefined;
  const value = Number(literal);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return undefined;
  return String(value) === literal || new Big(literal).eq(value) ? value : undefined;
}

/** Strict JSON, with no key twice and no number rounded. Nothing is completed or guessed. */
export function parseStrictly(text: string, bounds: ArgumentBounds): Json {
  const open: Set<string>[] = [];
  const countValue = valueCounter(bounds);
  const enter = (): void => {
    countValue();
    if (open.push(new Set()) > bounds.argsDepth) throw tooDeep(bounds);
  };
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty(key, _offset, _length, _line, _column, path) {
        if (open.at(-1)?.has(key)) throw new Unreadable([...path(), key], "appears twice. Send it once");
        open.at(-1)?.add(key);
      },
      onLiteralValue(value, offset, length, _line, _column, path) {
        countValue();
        if (typeof value !== "number" || exactNumber(text.slice(offset, offset + length)) !== undefined) return;
        throw new Unreadable(path(), INEXACT);
      },
      onError(code, offset, length) {
        const rest = text.slice(offset + length).trim();
        const cutOff = rest === "" && (length === 0 || (open.length > 0 && !/[}\]]/.test(text.charAt(offset))));
        const fault = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        throw notJson(cutOff ? "they end too early" : `${fault} at character ${offset + 1}`);
      },
    },
    { disallowComments: true },
  );
  try {
    return copyJson(JSON.parse(text), bounds);
  } catch (error) {
    throw error instanceof Unreadable ? error : notJson("a character that JSON does not allow");
  }
}

function notJson(fault: string): Unreadable {
  const mend = "Send one complete JSON object, with double quotes around keys and text";
  return new Unreadable([], `The arguments are not valid JSON: ${fault}. ${mend}`);
}

/** A deep copy that holds only what JSON can carry unchanged. Undefined fields are left out, and dates become text. */
export function copyJson(source: unknown, bounds: ArgumentBounds): Json {
  const path: (string | number)[] = [];
  const countValue = valueCounter(bounds);
  let bytes = 0;
  const spend = (amount: number): void => {
    bytes += amount;
    if (bytes > bounds.argsBytes) throw tooLarge(bounds);
  };
  const copyText = (text: string): string => {
    spend(text.length > bounds.argsBytes ? text.length : Buffer.byteLength(text) + 2);
    if (!text.isWellFormed()) throw new Unreadable(path, "holds half of a surrogate pair. Send valid Unicode");
    return text;
  };
  const copyAt = (key: string | number, value: unknown): Json => {
    path.push(key);
    const copied = copy(value);
    path.pop();
    return copied;
  };

  function copy(value: unknown): Json {
    countValue();
    if (typeof value === "string") return copyText(value);
    if (typeof value === "number") {
      if (!Number.isFinite(value)) throw new Unreadable(path, "must be a finite number");
      if (Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new Unreadable(path, INEXACT);
    }
    if (value === null || typeof value === "number" || typeof value === "boolean") {
      spend(String(value).length);
      return value === 0 ? 0 : value;
    }
    if (value instanceof Date && !Number.isNaN(value.getTime())) return copyText(value.toISOString());
    if (path.length >= bounds.argsDepth) throw tooDeep(bounds);
    if (Array.isArray(value)) {
      spend(Math.max(value.length + 1, 2));
      // A list that is made at its full length takes a third of the memory of one that grows.
      return [...value].map((item, index) => copyAt(index, item));
    }
    if (!isPlainObject(value)) throw new Unreadable(path, "is not a JSON value");
    const object: JsonObject = {};
    spend(1);
    for (const key of Object.keys(value)) {
      if (value[key] === undefined) continue;
      if (key === "__proto__") throw new Unreadable([...path, key], "is a reserved name. Leave it out");
      spend(2);
      object[copyText(key)] = copyAt(key, value[key]);
    }
    return object;
  }
  return copy(source);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
