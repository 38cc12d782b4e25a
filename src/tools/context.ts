import type { Bounds } from "../core/bounds.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { isObject, type JsonObject } from "../util/json.js";
import { TooLargeError, toJson } from "./results/json.js";

/** The context that a programmer gave to a method. Throws `invalid_usage`. */
export function callerContext(given: unknown, bounds: Bounds, method: string): JsonObject | undefined {
  try {
    return given === undefined ? undefined : readContext(given, bounds);
  } catch (error) {
    throw new CountersignError("invalid_usage", `${method}: context: ${messageOf(error)}.`);
  }
}

/** A copy of a context, as the ledger stores it. Throws if it is no object, or is larger than arguments may be. */
export function readContext(given: unknown, { argsValues, argsBytes }: Bounds): JsonObject {
  try {
    const context = toJson(given, argsValues);
    if (!isObject(context)) throw new Error("it must be an object, such as { risk: 0.2 } or {}");
    if (Buffer.byteLength(JSON.stringify(context)) <= argsBytes) return context;
  } catch (error) {
    if (!(error instanceof TooLargeError)) throw error;
  }
  throw new Error(`it is over the limit of ${argsValues} values or ${argsBytes} bytes, which arguments have too`);
}
