import type { Bounds } from "../core/bounds.js";
import { isObject, type JsonObject } from "../util/json.js";
import { TooLargeError, toJson } from "./results/json.js";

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
