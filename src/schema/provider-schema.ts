import { canonical } from "../util/digest.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { requiredKeys, Shape } from "./shape.js";

const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const SCHEMA_HOLDERS = [
  "items",
  "prefixItems",
  "additionalProperties",
  "anyOf",
  "oneOf",
  "allOf",
  "not",
  "if",
  "then",
  "else",
];
const INTO_A_CHOICE = /^#\/(anyOf|oneOf|allOf)\//;

/**
 * An input schema in the form that model providers accept, since one that they refuse fails the whole request. It may
 * admit more than the original, which is still the one that validates.
 */
export function providerSchema(schema: JsonObject): JsonObject {
  const { $schema: _dialect, $ref, anyOf, oneOf, allOf, not: _not, enum: _enum, ...plain } = schema;
  if (!($ref || anyOf || oneOf || allOf)) return modernise({ ...plain, properties: plain.properties ?? {} });

  const flat = { ...plain, ...fieldsOfEveryBranch(schema) };
  if (!/"\$ref":"#\/(anyOf|oneOf|allOf)\//.test(JSON.stringify(flat))) return modernise(flat);
  const choices = { ...(anyOf && { anyOf }), ...(oneOf && { oneOf }), ...(allOf && { allOf }) };
  return modernise({ ...flat, $defs: { ...(isObject(plain.$defs) && plain.$defs), choices } });
}

/** Providers want one object at the top: each field of any branch, required if every branch requires it. */
function fieldsOfEveryBranch(schema: JsonObject): JsonObject {
  const { branches } = Shape.of(schema);
  const forms = new Map<string, Json[]>();
  for (const branch of branches) {
    const fields = branch.flatMap(({ properties }) => (isObject(properties) ? Object.entries(properties) : []));
    for (const key of new Set(fields.map(([key]) => key))) {
      const parts = fields.filter(([name]) => name === key).map(([, part]) => part);
      forms.set(key, [...(forms.get(key) ?? []), joined("allOf", parts)]);
    }
  }
  const [first = [], ...others] = branches.map(requiredKeys);
  return {
    properties: Object.fromEntries([...forms].map(([key, each]) => [key, joined("anyOf", each)])),
    required: [...new Set(first)].filter((key) => others.every((keys) => keys.includes(key))),
  };
}

function joined(keyword: "allOf" | "anyOf", schemas: Json[]): Json {
  const distinct = [...new Map(schemas.map((schema) => [canonical(schema), schema])).values()];
  return distinct.length === 1 ? (distinct[0] ?? {}) : { [keyword]: distinct };
}

/** Tuples as 2020-12 writes them, and `items` on every list. */
function modernise(schema: JsonObject): JsonObject {
  const { additionalItems, ...result } = schema;
  if (Array.isArray(schema.items)) Object.assign(result, { prefixItems: schema.items, items: additionalItems ?? {} });
  if ([schema.type].flat().includes("array")) result.items ??= {};
  if (typeof schema.$ref === "string") result.$ref = schema.$ref.replace(INTO_A_CHOICE, "#/$$defs/choices/$1/");

  const each = (part: Json): Json => (Array.isArray(part) ? part.map(each) : isObject(part) ? modernise(part) : part);
  for (const [keyword, part] of Object.entries(result)) {
    if (SCHEMA_HOLDERS.includes(keyword)) result[keyword] = each(part);
    else if (SCHEMA_MAPS.includes(keyword) && isObject(part)) {
      result[keyword] = Object.fromEntries(Object.entries(part).map(([key, item]) => [key, each(item)]));
    }
  }
  return result;
}
