import { type BinaryOperator, Optional } from "@marcbachmann/cel-js";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import { spend, spendOnText } from "./budget.js";
import { type Arithmetic, checkedInt, isNumeric, ON_INTEGERS, onDecimals, toDecimal } from "./numbers.js";
import { compareText } from "./text.js";
import { Duration, Timestamp } from "./time.js";
import { asRead, mayBeOneText } from "./unicode-forms.js";
import { CelType, isMap, keysOf, lookUp, typeName, valueAt } from "./values.js";

type Operator = (left: unknown, right: unknown) => unknown;

export const BINARY: Record<BinaryOperator, Operator> = {
  "==": equals,
  "!=": (left, right) => !equals(left, right),
  "<": (left, right) => compare(left, right, "<") < 0,
  "<=": (left, right) => compare(left, right, "<=") <= 0,
  ">": (left, right) => compare(left, right, ">") > 0,
  ">=": (left, right) => compare(left, right, ">=") >= 0,
  in: isIn,
  "+": (left, right) => concatenate(left, right) ?? calculate(left, right, "+"),
  "-": (left, right) => calculate(left, right, "-"),
  "*": (left, right) => calculate(left, right, "*"),
  "/": (left, right) => calculate(left, right, "/"),
  "%": (left, right) => calculate(left, right, "%"),
};

function mismatch(left: unknown, right: unknown, sign: string): never {
  throw new Error(`no such overload: ${typeName(left)} ${sign} ${typeName(right)}`);
}

/** Numbers are equal by value, whatever their types. Other values of different types are unequal. */
export function equals(left: unknown, right: unknown): boolean {
  spend(1 / 4);
  if (typeof left === "string" && typeof right === "string") return isSameText(left, right);
  if (left === right) return true;
  if (isNumeric(left)) return isNumeric(right) && order(left, right) === 0;
  if (typeof left !== "object" || typeName(left) !== typeName(right)) return false;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => equals(item, right[index]));
  }
  if (isMap(left) && isMap(right)) {
    const keys = keysOf(left);
    const isShared = (key: unknown): boolean =>
      valueAt(right, key) !== undefined && equals(valueAt(left, key), valueAt(right, key));
    return keys.length === keysOf(right).length && keys.every(isShared);
  }
  if (left instanceof Optional && right instanceof Optional) {
    return left.hasValue() === right.hasValue() && equals(left.orValue(null), right.orValue(null));
  }
  return left instanceof CelType ? left.name === String(right) : order(left, right) === 0;
}

function isSameText(left: string, right: string): boolean {
  if (left.length === right.length) spendOnText(left);
  if (left === right || !mayBeOneText(left, right)) return left === right;
  spendOnText(left);
  spendOnText(right);
  return asRead(left) === asRead(right);
}

/** Below zero if `left` comes first. Throws for values that have no order. */
export function compare(left: unknown, right: unknown, sign: string): number {
  return order(left, right) ?? mismatch(left, right, sign);
}

function order(left: unknown, right: unknown): number | undefined {
  if (isNumeric(left) && isNumeric(right)) {
    // An integer that meets a double is rounded to one, just as the same digits are in JSON.
    const isDouble = typeof left === "number" || typeof right === "number";
    return isDouble ? sign(Number(left), Number(right)) : sign(left.valueOf(), right.valueOf());
  }
  spendOnText(left);
  spendOnText(right);
  if (typeof left === "string" && typeof right === "string") return compareText(left, right);
  if (typeof left === "boolean" && typeof right === "boolean") return Number(left) - Number(right);
  if (left instanceof Timestamp && right instanceof Timestamp) return sign(left.nanos, right.nanos);
  if (left instanceof Duration && right instanceof Duration) return sign(left.nanos, right.nanos);
  return left instanceof Uint8Array && right instanceof Uint8Array ? Buffer.compare(left, right) : undefined;
}

function sign(left: number | bigint, right: number | bigint): number {
  return left < right ? -1 : Number(left > right);
}

function isIn(item: unknown, whole: unknown): boolean {
  if (Array.isArray(whole)) return whole.some((each) => equals(item, each));
  return isMap(whole) ? lookUp(whole, item) !== undefined : mismatch(item, whole, "in");
}

function concatenate(left: unknown, right: unknown): unknown {
  spendOnText(left);
  spendOnText(right);
  if (typeof left === "string" && typeof right === "string") return left + right;
  if (Array.isArray(left) && Array.isArray(right)) {
    spend((left.length + right.length) / 2);
    return left.concat(right);
  }
  return left instanceof Uint8Array && right instanceof Uint8Array ? Buffer.concat([left, right]) : undefined;
}

function calculate(left: unknown, right: unknown, sign: Arithmetic): unknown {
  const onIntegers = ON_INTEGERS[sign];
  if (typeof left === "bigint" && typeof right === "bigint") return checkedInt(onIntegers(left, right));
  spend(2);
  if (isSigned(left) && isSigned(right)) return onDecimals(toDecimal(left), sign, toDecimal(right)).toNumber();
  if (left instanceof UnsignedInt && right instanceof UnsignedInt) {
    return new UnsignedInt(onIntegers(left.value, right.value));
  }
  if (sign !== "+" && sign !== "-") return mismatch(left, right, sign);
  if (right instanceof Duration) {
    if (left instanceof Timestamp) return new Timestamp(onIntegers(left.nanos, right.nanos));
    if (left instanceof Duration) return new Duration(onIntegers(left.nanos, right.nanos));
  } else if (right instanceof Timestamp) {
    if (sign === "-" && left instanceof Timestamp) return new Duration(left.nanos - right.nanos);
    if (sign === "+" && left instanceof Duration) return new Timestamp(left.nanos + right.nanos);
  }
  return mismatch(left, right, sign);
}

function isSigned(value: unknown): boolean {
  return typeof value === "number" || typeof value === "bigint";
}

export function negate(value: unknown): unknown {
  if (typeof value === "number") return -value;
  if (typeof value === "bigint") return checkedInt(-value);
  throw new Error(`no such overload: -${typeName(value)}`);
}

export function asBoolean(value: unknown): boolean {
  if (typeof value === "boolean") return value;
  throw new Error(`no such overload: ${typeName(value)} is used as true or false`);
}
