import { isObject, type Json, type JsonObject } from "../util/json.js";

const HOLDS_DATA = ["const", "enum", "default", "examples", "dependentRequired"];
const HOLDS_NAMES = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];
const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/** The same schema, with no default to fill in. */
export function withoutDefaults(schema: object): JsonObject {
  return rewrite(JSON.parse(JSON.stringify(schema)), ({ default: _default, ...rest }) => rest) as JsonObject;
}

/**
 * What a schema plainly means, where it uses the spellings of an old draft, of OpenAPI 3.0 or of a careless serialiser.
 * Validators and model providers refuse those. Every part stays in its place, so references still lead to it.
 */
export function standardForm(schema: JsonObject): JsonObject {
  return rewrite(schema, (part) =>
    withNullable(withRequiredList(withNumericBounds(withoutBlanks(part)))),
  ) as JsonObject;
}

/** Applies `change` to a schema, and then to each schema within the result. */
function rewrite(schema: Json, change: (schema: JsonObject) => JsonObject): Json {
  if (Array.isArray(schema)) return schema.map((item) => rewrite(item, change));
  if (!isObject(schema)) return schema;
  return mapValues(change(schema), (item, keyword) => {
    if (HOLDS_DATA.includes(keyword)) return item;
    const isMap = HOLDS_NAMES.includes(keyword) && isObject(item);
    return isMap ? mapValues(item, (each) => rewrite(each, change)) : rewrite(item, change);
  });
}

function mapValues(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

/** Serialisers write null for a keyword that is not set, and PHP writes `[]` for an empty map. */
function withoutBlanks(schema: JsonObject): JsonObject {
  const entries = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
    if (value === null) return keyword === "const" || keyword === "default" ? [[keyword, value]] : [];
    if (keyword === "examples" && !Array.isArray(value)) return [[keyword, [value]]];
    return [[keyword, HOLDS_NAMES.includes(keyword) && Array.isArray(value) && value.length === 0 ? {} : value]];
  });
  return Object.fromEntries(entries);
}

/** In draft-04, `exclusiveMinimum` is a flag on `minimum`. */
function withNumericBounds(schema: JsonObject): JsonObject {
  return Object.entries(BOUNDS).reduce((result, [exclusive, inclusive]) => {
    if (typeof result[exclusive] !== "boolean") return result;
    const { [exclusive]: isExclusive, [inclusive]: bound, ...rest } = result;
    return bound === undefined ? rest : { ...rest, [isExclusive ? exclusive : inclusive]: bound };
  }, schema);
}

/** In draft-03, `required` is a flag on each property. */
function withRequiredList(schema: JsonObject): JsonObject {
  const { required, ...rest } = schema;
  if (required !== undefined && typeof required !== "boolean" && !Array.isArray(required)) return schema;
  const flagged = Object.entries(isObject(schema.properties) ? schema.properties : {})
    .filter(([, field]) => isObject(field) && field.required === true)
    .map(([name]) => name);
  if (!Array.isArray(required) && flagged.length === 0) return rest;
  return { ...schema, required: [...new Set([...(Array.isArray(required) ? required : []), ...flagged])] };
}

/** The validator knows OpenAPI's `nullable` only beside a `type`. */
function withNullable(schema: JsonObject): JsonObject {
  if (typeof schema.nullable !== "boolean" || schema.type !== undefined) return schema;
  const { nullable, ...result } = schema;
  if (!nullable) return result;
  const { $ref, allOf, anyOf, oneOf, enum: values } = result;
  const parts: Json[] = Array.isArray(allOf)
    ? allOf.map((part) => (isObject(part) ? { ...part, nullable } : part))
    : [];
  if ($ref !== undefined) parts.push({ anyOf: [{ $ref }, { type: "null" }] });
  delete result.$ref;
  if (parts.length > 0) result.allOf = parts;
  if (Array.isArray(anyOf)) result.anyOf = orNull(anyOf);
  if (Array.isArray(oneOf)) result.oneOf = orNull(oneOf);
  if (Array.isArray(values) && !values.includes(null)) result.enum = [...values, null];
  return result;
}

function orNull(choices: Json[]): Json[] {
  const hasNull = choices.some((each) => isObject(each) && (each.nullable || [each.type].flat().includes("null")));
  return hasNull ? choices : [...choices, { type: "null" }];
}
