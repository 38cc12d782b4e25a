import { CountersignError, messageOf } from "../util/errors.js";

/** JSON that loses no value silently. `JSON.stringify` alone would send NaN as null, and a Map as `{}`. */
export function encode(body: object, method = "propose"): string {
  try {
    return JSON.stringify(body, function (this: Record<string, unknown>, key: string, value: unknown): unknown {
      const given = this[key];
      // A model's 1e999 parses to Infinity. The gate finds this number invalid too, so the model gets an outcome.
      if (typeof given === "number" && !Number.isFinite(given) && method === "propose") return Number.MAX_VALUE;
      if (isJson(given) || (given === undefined && !Array.isArray(this))) return value;
      throw new Error(`${JSON.stringify(key)} is not a JSON value`);
    });
  } catch (cause) {
    throw new CountersignError("invalid_usage", `${method}: ${messageOf(cause)}.`, { cause });
  }
}

function isJson(value: unknown): boolean {
  if (typeof value !== "object") return ["string", "boolean"].includes(typeof value) || Number.isFinite(value);
  if (value instanceof Date) return !Number.isNaN(value.getTime());
  return (
    value === null ||
    Array.isArray(value) ||
    Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null
  );
}
