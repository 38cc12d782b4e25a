import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import Big from "big.js";
import { spend } from "./budget.js";

export type Arithmetic = "+" | "-" | "*" | "/" | "%";

export function isNumeric(value: unknown): value is number | bigint | UnsignedInt {
  return typeof value === "number" || typeof value === "bigint" || value instanceof UnsignedInt;
}

/** Throws if CEL's int cannot hold the value. */
export function checkedInt(value: bigint): bigint {
  if (BigInt.asIntN(64, value) !== value) throw new Error("integer overflow");
  return value;
}

export function intFromDouble(value: number): bigint {
  if (!(Math.abs(value) < 2 ** 63)) throw new Error("integer overflow");
  return BigInt(Math.trunc(value));
}

export function uintFromDouble(value: number): UnsignedInt {
  if (!(value >= 0 && value < 2 ** 64)) throw new Error("unsigned integer overflow");
  return new UnsignedInt(Math.trunc(value));
}

/** `BigInt` alone would also read empty text, spaces, 0b11 and 0o17. */
export function parseInteger(text: string): bigint {
  const [, sign, digits] = /^([+-]?)0*(0|[1-9]\d{0,19})$/.exec(text) ?? [];
  if (digits === undefined) throw new Error("the text is not a whole number that fits in 64 bits");
  return BigInt(sign + digits);
}

/** "NaN" is refused, since every comparison with it is false, and so it would slip past a rule. */
export function parseDouble(text: string): number {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  if (!Number.isFinite(value)) throw new Error("the text is not a decimal number that a double can hold");
  return value;
}

/** A number, or text that is a plain decimal. An exponent in a model's text could ask for a billion digits. */
export function toDecimal(value: unknown): Big {
  const isDecimalText = typeof value === "string" && /^-?\d{1,40}(\.\d{1,40})?$/.test(value);
  if (!isDecimalText && !(isNumeric(value) && Number.isFinite(Number(value)))) throw new Error("it is not a number");
  return new Big(String(value));
}

/** The result may be beyond 64 bits. */
export const ON_INTEGERS: Record<Arithmetic, (left: bigint, right: bigint) => bigint> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "%": (left, right) => left % right,
};

/** Decimal, so that 0.1 + 0.2 is 0.3. As with integers, dividing by zero throws. */
export function onDecimals(left: Big, sign: Arithmetic, right: Big): Big {
  const result = ON_DECIMALS[sign](left, right);
  // Lining up 1e300 with 1e-300 takes 600 digits. That is the most, so the work can be counted once it is done.
  const width = Math.abs(left.e - right.e) + Math.max(left.c.length, right.c.length);
  const quotient = sign === "/" ? result.c.length : sign === "%" ? Math.max(0, left.e - right.e) : 0;
  const passesOverRight = sign === "*" ? left.c.length / 8 : quotient;
  spend((width < 32 ? 1 + width / 8 : width / 2) + (passesOverRight * (2 + right.c.length)) / 4);
  return result;
}

const ON_DECIMALS: Record<Arithmetic, (left: Big, right: Big) => Big> = {
  "+": (left, right) => left.plus(right),
  "-": (left, right) => left.minus(right),
  "*": (left, right) => left.times(right),
  // Big keeps 20 decimal places, so a small quotient is scaled up until those are all significant.
  "/": (left, right) =>
    left
      .times(`1e${right.e - left.e}`)
      .div(right)
      .times(`1e${left.e - right.e}`),
  "%": (left, right) => left.mod(right),
};
