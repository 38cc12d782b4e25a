import { canonical } from "../util/digest.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { requiredKeys } from "./branches.js";
import { targetOf } from "./references.js";
import { Shape } from "./shape.js";

const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas"];
const SCHEMA_HOLDERS = [
  "items",
  "prefixItems",
  "additionalProperties",
  "propertyNames",
  "contains",
  "unevaluatedItems",
  "unevaluatedProperties",
  "anyOf",
  "oneOf",
  "allOf",
  "not",
  "if",
  "then",
  "else",
];
/** Providers take a boolean here, or ignore the keyword. */
const KEPT_AS_BOOLEANS = ["additionalProperties", "unevaluatedProperties", "unevaluatedItems", "not", "if"];

/** The reference that takes the place of one that `holder` has. Undefined if it leads nowhere. */
type Relink = (reference: string, holder: JsonObject) => string | undefined;

/**
 * An input schema in the form that model providers accept, since one that they refuse fails the whole request. It may
 * admit more than the original, which is still the one that validates.
 */
export function providerSchema(schema: JsonObject): JsonObject {
  const { $schema: _dialect, $ref, anyOf, oneOf, allOf, not: _not, enum: _enum, ...plain } = schema;
  const isChoice = $ref || anyOf || oneOf || allOf;
  const top = { ...plain, ...(isChoice ? fieldsOfEveryBranch(schema) : { properties: plain.properties ?? {} }) };

  // Some providers follow a reference only into the top's `$defs`, so whatever is referred to is put there.
  const names = new Map<Json, string>();
  const targets = new Map<string, Json>();
  const relink: Relink = (reference, holder) => {
    const target = targetOf(reference, holder, schema);
    if (target === undefined) return undefined;
    if (target === schema) return "#";
    if (!names.has(target)) {
      const last = reference.slice(reference.lastIndexOf("/") + 1).replace(/[^\w.-]/g, "_");
      let name = last || "_";
      for (let number = targets.size; targets.has(name); number += 1) name = `${last}_${number}`;
      names.set(target, name);
      targets.set(name, target);
    }
    return `#/$defs/${names.get(target)}`;
  };
  const result = portable(top, relink);
  const definitions: [string, Json][] = [];
  // A target may refer to further ones, which join the map as it is read.
  for (const [name, target] of targets) definitions.push([name, portable(target, relink)]);
  return definitions.length > 0 ? { ...result, $defs: Object.fromEntries(definitions) } : result;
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

/** Tuples as 2020-12 writes them, `items` on every list, and an object in place of `true` or `false`. */
function portable(schema: Json, relink: Relink): JsonObject {
  if (!isObject(schema)) return {};
  const {
    additionalItems,
    $ref,
    $id: _id,
    $anchor: _anchor,
    $defs: _defs,
    definitions: _definitions,
    ...result
  } = schema;
  if (Array.isArray(schema.items)) Object.assign(result, { prefixItems: schema.items, items: additionalItems ?? {} });
  if ([schema.type].flat().includes("array")) result.items ??= {};
  if (result.items === false) result.maxItems ??= Array.isArray(result.prefixItems) ? result.prefixItems.length : 0;
  const link = typeof $ref === "string" && relink($ref, schema);
  if (link) result.$ref = link;

  const each = (part: Json): Json => (Array.isArray(part) ? part.map(each) : portable(part, relink));
  for (const [keyword, part] of Object.entries(result)) {
    if (typeof part === "boolean" && KEPT_AS_BOOLEANS.includes(keyword)) continue;
    if (SCHEMA_HOLDERS.includes(keyword)) result[keyword] = each(part);
    else if (SCHEMA_MAPS.includes(keyword) && isObject(part)) {
      const allowed = Object.entries(part).filter(([, item]) => item !== false);
      result[keyword] = Object.fromEntries(allowed.map(([key, item]) => [key, each(item)]));
    }
  }
  return withChoicesInWords(withLengthInWords(result));
}

/** Gemini adds up the bounds of all a tool's lists, and refuses it past a total that it does not publish. */
function withLengthInWords(schema: JsonObject): JsonObject {
  const { minItems, maxItems, ...rest } = schema;
  const isLong = typeof minItems === "number" && minItems > 1;
  const bounds = [isLong && `at least ${minItems}`, typeof maxItems === "number" && `at most ${maxItems}`].filter(
    Boolean,
  );
  if (bounds.length === 0) return schema;
  const description = [rest.description, `Number of items: ${bounds.join(", ")}.`].filter(Boolean).join("\n");
  return { ...rest, ...(minItems === 1 && { minItems }), description };
}

/** Kimi takes no more values in an `enum`. */
const MOST_CHOICES = 1000;

function withChoicesInWords(schema: JsonObject): JsonObject {
  const { enum: choices, ...rest } = schema;
  if (!Array.isArray(choices) || choices.length <= MOST_CHOICES) return schema;
  return { ...rest, description: [rest.description, `One of: ${JSON.stringify(choices)}.`].filter(Boolean).join("\n") };
}
