import { isObject, type Json, type JsonObject } from "../util/json.js";
import { isStandardSchema } from "./compile.js";
import { targetOf } from "./references.js";
import { describe } from "./standard-schema.js";

const known = new WeakMap<object, string[]>();

/** The fields that a tool's input marks as secret, as `sensitive` would name them. Never throws. */
export function secretFieldsOf(input: object): string[] {
  const fields = known.get(input) ?? readSecretFields(input);
  known.set(input, fields);
  return fields;
}

function readSecretFields(input: object): string[] {
  try {
    // A mark that comes after a transform shows only on the output side.
    const sides = isStandardSchema(input) ? [describe(input, "input"), describe(input, "output")] : [input];
    const marked = sides
      .map((side) => JSON.stringify(side ?? {}))
      .filter((text) => /"writeOnly"|"password"/.test(text));
    return [...new Set(marked.flatMap((text) => markedFields(JSON.parse(text))))];
  } catch {
    // Any field of a schema that cannot be read may be a secret.
    return ["*"];
  }
}

function isMarked({ writeOnly, format }: JsonObject): boolean {
  return writeOnly === true || format === "password";
}

/** A schema inside another, with the key that leads to it. It has none if it is about the same value, or its items. */
type Part = [schema: JsonObject, key: string | undefined];

// References can multiply without end. Past this, fields are matched by their last key, at any depth.
const MOST_VISITS = 2000;

/** A mark in any branch counts, since a refused call fits none of them. */
function markedFields(root: JsonObject): string[] {
  const partsOf = partReader(root);
  const fields: string[] = [];
  const lastKeys = new Map<JsonObject, Set<string | undefined>>();
  let visits = 0;
  const visit = (schema: JsonObject, path: string[], ancestors: JsonObject[]): void => {
    if (isMarked(schema)) fields.push(path.join(".") || "*");
    else if (ancestors.includes(schema) || ++visits > MOST_VISITS) {
      const keys = lastKeys.get(schema) ?? markedKeysUnder(schema, partsOf);
      lastKeys.set(schema, keys);
      for (const key of keys) fields.push((key === undefined ? path : [...path, "**", key]).join(".") || "*");
    } else {
      for (const [part, key] of partsOf(schema))
        visit(part, key === undefined ? path : [...path, key], [...ancestors, schema]);
    }
  };
  visit(root, [], []);
  return fields;
}

/** The last key on each way from this schema to a mark. */
function markedKeysUnder(start: JsonObject, partsOf: (schema: JsonObject) => Part[]): Set<string | undefined> {
  const found = new Set<string | undefined>();
  const seen = new Map<JsonObject, Set<string | undefined>>();
  const queue: Part[] = [[start, undefined]];
  for (const [schema, lastKey] of queue) {
    const keys = seen.get(schema) ?? new Set();
    if (keys.has(lastKey)) continue;
    const isFirst = keys.size === 0;
    seen.set(schema, keys.add(lastKey));
    if (isMarked(schema)) found.add(lastKey);
    else
      for (const [part, key] of partsOf(schema)) if (isFirst || key === undefined) queue.push([part, key ?? lastKey]);
  }
  return found;
}

const IN_PLACE = "allOf anyOf oneOf if then else items prefixItems additionalItems unevaluatedItems contains".split(
  " ",
);

function partReader(root: JsonObject): (schema: JsonObject) => Part[] {
  // An `$id` may be written in another way than a reference to it, so an unknown one is taken for the root's.
  const target = (reference: Json | undefined, holder: JsonObject): Json | undefined =>
    typeof reference === "string"
      ? (targetOf(reference, holder, root) ?? targetOf(reference.replace(/^[^#]*/, ""), root, root))
      : undefined;
  const entriesOf = (map: Json | undefined): [string, Json][] => (isObject(map) ? Object.entries(map) : []);
  const valuesOf = (map: Json | undefined): Json[] => entriesOf(map).map(([, value]) => value);
  return (schema) => {
    const inPlace = [
      ...IN_PLACE.flatMap((keyword) => schema[keyword]),
      ...[schema.dependentSchemas, schema.dependencies].flatMap(valuesOf),
      ...[schema.$ref, schema.$dynamicRef].map((reference) => target(reference, schema)),
    ];
    const underAnyKey = [
      schema.additionalProperties,
      schema.unevaluatedProperties,
      ...valuesOf(schema.patternProperties),
    ];
    const parts = [
      ...inPlace.map((part) => [part, undefined]),
      ...underAnyKey.map((part) => [part, "*"]),
      ...entriesOf(schema.properties).map(([key, part]) => [part, key]),
    ];
    return parts.filter((part): part is Part => isObject(part[0]));
  };
}
