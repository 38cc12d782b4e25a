import { isObject, type Json, ownValue } from "../../util/json.js";
import { copyJson, isPlainObject, UNBOUNDED } from "../../util/strict-json.js";

/**
 * A schema's output as rules and the record see it. Only a part that JSON cannot carry is replaced: a collection or a
 * value with `toJSON` by that form, and anything else by the input that it came from. Nothing is left out, so undefined
 * tells the container to bring its own input in.
 */
export function asJson(value: unknown, given: Json | undefined, argsDepth: number): Json | undefined {
  return plainCopy(value, argsDepth) ?? partAsJson(value, given, argsDepth);
}

/** Whether the input stands in `json` for some part of the value. */
export function hasStandIn(value: unknown, json: Json | undefined): boolean {
  if (Array.isArray(value) && Array.isArray(json)) return value.some((item, index) => hasStandIn(item, json[index]));
  if (isPlainObject(value) && isObject(json))
    return Object.entries(json).some(([key, item]) => hasStandIn(value[key], item));
  return isStandIn(value, json);
}

function isStandIn(value: unknown, json: Json | undefined): boolean {
  return typeof value === "bigint" ? String(value) !== String(json) : value instanceof Uint8Array;
}

function plainCopy(value: unknown, argsDepth: number): Json | undefined {
  try {
    return copyJson(value, { ...UNBOUNDED, argsDepth });
  } catch {
    return undefined;
  }
}

function partAsJson(value: unknown, given: Json | undefined, argsDepth: number): Json | undefined {
  if (value === null) return null;
  if (typeof value === "bigint" && given === undefined)
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "bigint") return given;
  if (typeof value !== "object") return plainCopy(value, argsDepth) ?? given;
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
  if (value instanceof Uint8Array && given === undefined) return Buffer.from(value).toString("base64");
  if (argsDepth <= 0 || ArrayBuffer.isView(value)) return given;
  if ("toJSON" in value && typeof value.toJSON === "function") return partAsJson(value.toJSON(), given, argsDepth - 1);
  if (Array.isArray(value) || value instanceof Set) return listAsJson([...value], given, argsDepth);
  return objectAsJson(value, given, argsDepth);
}

function listAsJson(items: unknown[], given: Json | undefined, argsDepth: number): Json | undefined {
  // A list that changed its length may have been reordered too, so its items cannot be paired with those given.
  const sources = Array.isArray(given) && given.length === items.length ? given : [];
  const list = items.map((item, index) => partAsJson(item, sources[index], argsDepth - 1));
  return list.every((item) => item !== undefined) ? list : given;
}

function objectAsJson(object: object, given: Json | undefined, argsDepth: number): Json | undefined {
  const parts = (object instanceof Map ? [...object] : Object.entries(object)).filter(([, item]) => item !== undefined);
  const entries = parts.flatMap(([key, item]) => {
    const json = partAsJson(item, isObject(given) ? ownValue(given, String(key)) : undefined, argsDepth - 1);
    return json === undefined ? [] : [[String(key), json] as const];
  });
  // An instance may keep some of its state in private fields.
  const isWhole = entries.length === parts.length && (isPlainObject(object) || object instanceof Map);
  // An amount that is recorded as it was given means nothing without the unit that the transform used up.
  const needsGiven =
    isWhole && isObject(given) && parts.some(([, item], place) => isStandIn(item, entries[place]?.[1]));
  if (isWhole && !needsGiven) return Object.fromEntries(entries);
  return isObject(given) ? { ...given, ...Object.fromEntries(entries) } : given;
}

/** The same as ledger format 1 recorded it: the input stood for every list or value that JSON could not carry. */
export function asFormat1Json(value: unknown, given: Json | undefined): Json | undefined {
  try {
    return copyJson(value, UNBOUNDED);
  } catch {
    if (!isPlainObject(value) || !isObject(given)) return given;
    const entries = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, asFormat1Json(item, ownValue(given, key))]);
    return entries.some(([, item]) => item === undefined) ? given : Object.fromEntries(entries);
  }
}
