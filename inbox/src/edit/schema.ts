import { isObject, type Json, type JsonObject } from "../../../src/util/json.js";
import { type Draft, own, Typed } from "./draft.js";

const MOST_STEPS = 8;

/** The keywords that plainly apply at one place: through local references, and past a null alternative. */
export function simplify(schema: Json | undefined, root: JsonObject, steps = 0): JsonObject {
  if (!isObject(schema) || steps === MOST_STEPS) return {};
  const { $ref, anyOf, oneOf, allOf, ...rest } = schema;
  const options = listOf(anyOf ?? oneOf ?? allOf).filter((option) => !isObject(option) || option.type !== "null");
  const constants = options.flatMap((option) => (isObject(option) && option.const !== undefined ? [option.const] : []));
  if (constants.length > 0 && constants.length === options.length) return { enum: constants, ...rest };
  const inner = typeof $ref === "string" ? follow($ref, root) : options.length === 1 ? options[0] : undefined;
  return { ...simplify(inner, root, steps + 1), ...rest };
}

function follow(reference: string, root: JsonObject): Json | undefined {
  const [start, ...keys] = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce<Json | undefined>(
    (at, key) => (isObject(at) ? own(at, key) : undefined),
    start === "#" ? root : undefined,
  );
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function choicesOf(schema: JsonObject): Json[] {
  return schema.const === undefined ? listOf(schema.enum) : [schema.const];
}

/** Where a value that the person adds starts from. */
export function blankFor(schema: JsonObject, root: JsonObject, depth = 0): Draft {
  const given = schema.default ?? choicesOf(schema)[0];
  if (given !== undefined) return given;
  switch ([schema.type].flat().find((type) => type !== "null")) {
    case "string":
      return "";
    case "number":
    case "integer":
      return new Typed("number", "");
    case "boolean":
      return false;
    case "array":
      return [];
    case "object": {
      const properties = isObject(schema.properties) && depth < MOST_STEPS ? Object.entries(schema.properties) : [];
      const required = properties.filter(([key]) => listOf(schema.required).includes(key));
      return Object.fromEntries(required.map(([key, each]) => [key, blankFor(simplify(each, root), root, depth + 1)]));
    }
    default:
      return new Typed("json", "");
  }
}

const BOUNDS = {
  minimum: "at least",
  exclusiveMinimum: "more than",
  maximum: "at most",
  exclusiveMaximum: "less than",
};

/** The schema's description, and the bounds that a person could not guess. */
export function hintFor(schema: JsonObject): string {
  const bounds = Object.entries(BOUNDS).flatMap(([keyword, words]) => {
    const bound = schema[keyword];
    return typeof bound === "number" && Math.abs(bound) < Number.MAX_SAFE_INTEGER ? `${words} ${bound}` : [];
  });
  const kind = schema.type === "integer" ? "A whole number" : "A number";
  const parts = [
    schema.description,
    (bounds.length > 0 || schema.type === "integer") && [kind, ...bounds].join(", "),
    typeof schema.maxLength === "number" && `At most ${schema.maxLength} characters`,
    typeof schema.format === "string" && `Format: ${schema.format}`,
  ];
  return parts.filter((part) => typeof part === "string").join(" · ");
}
