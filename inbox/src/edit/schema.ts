import { isObject, type Json, type JsonObject, ownValue } from "../../../src/util/json.js";
import { clip } from "../../../src/util/text.js";
import { TYPE_WORDS } from "../data/plain-words.js";
import { type Draft, isDraftObject, Typed } from "./draft.js";

const MOST_STEPS = 8;
const MOST_ALTERNATIVES = 300;

/** What a value may be at one place, apart from null. Alternatives that are all constants make one list of choices. */
export function formsOf(schema: Json | undefined, root: JsonObject): { forms: JsonObject[]; isNullable: boolean } {
  const all = alternativesOf(schema, root);
  const isNull = (form: JsonObject): boolean => form.type === "null" || form.const === null;
  const isNullable = all.some((form) => isNull(form) || form.nullable === true || choicesOf(form).includes(null));
  const forms = all.filter((form) => !isNull(form));
  const isList = forms.length > 1 && forms.every((form) => choicesOf(form).length > 0);
  if (!isList) return { forms, isNullable };
  const { description = null, default: preset } = isObject(schema) ? schema : {};
  const list = { enum: forms.flatMap(choicesOf), description, ...(preset !== undefined && { default: preset }) };
  return { forms: [list], isNullable };
}

/** Through local references, unions and lists of types. A schema may refer to itself, so the work is bounded. */
function alternativesOf(schema: Json | undefined, root: JsonObject): JsonObject[] {
  let left = MOST_ALTERNATIVES;
  function expand(each: Json | undefined, steps: number): JsonObject[] {
    if (!isObject(each) || steps === MOST_STEPS || left-- <= 0) return [{}];
    const { $ref, anyOf, oneOf, allOf, ...rest } = each;
    const inner =
      typeof $ref === "string"
        ? [follow($ref, root)]
        : listOf(anyOf ?? oneOf ?? (listOf(allOf).length === 1 ? allOf : []));
    if (inner.length === 0)
      return Array.isArray(rest.type) && !rest.enum ? rest.type.map((type) => ({ ...rest, type })) : [rest];
    return inner
      .flatMap((option) => expand(option, steps + 1))
      .map((form) => ({
        ...rest,
        ...form,
        ...(rest.properties && { properties: { ...propertiesOf(rest), ...propertiesOf(form) } }),
      }));
  }
  return expand(schema, 0);
}

function follow(reference: string, root: JsonObject): Json | undefined {
  const [start, ...keys] = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce<Json | undefined>(
    (at, key) => (isObject(at) ? ownValue(at, key) : undefined),
    start === "#" ? root : undefined,
  );
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function choicesOf(schema: JsonObject): Json[] {
  return schema.const === undefined ? listOf(schema.enum) : [schema.const];
}

export function propertiesOf({ properties }: JsonObject): JsonObject {
  return isObject(properties) ? properties : {};
}

export function schemaOfKey(form: JsonObject, key: string): Json | undefined {
  const { additionalProperties, patternProperties } = form;
  const patterned = isObject(patternProperties) ? Object.values(patternProperties) : [];
  return ownValue(propertiesOf(form), key) ?? (additionalProperties || (patterned.length === 1 ? patterned[0] : true));
}

/** The gate refuses an undeclared key where a schema lists its properties, unless it says that others may come. */
export function takesNewKeys({ properties, additionalProperties, patternProperties }: JsonObject): boolean {
  return Boolean(patternProperties ?? additionalProperties ?? !properties);
}

/** The properties that have one fixed value, by which a union tells its objects apart. */
export function tagsOf(form: JsonObject, root: JsonObject): [key: string, value: Json][] {
  return Object.entries(propertiesOf(form)).flatMap(([key, schema]): [string, Json][] => {
    const { forms } = formsOf(schema, root);
    const choices = forms.length === 1 ? choicesOf(forms[0] ?? {}) : [];
    return choices.length === 1 ? [[key, choices[0] ?? null]] : [];
  });
}

function typeOf(value: Draft | undefined): string {
  return value instanceof Typed ? value.kind : Array.isArray(value) ? "array" : typeof value;
}

/** How well a value fits one of a union's alternatives. Only the order of the scores means anything. */
export function fitOf(form: JsonObject, value: Draft | undefined, root: JsonObject): number {
  if (value === undefined || value === null) return 0;
  const choices: Draft[] = choicesOf(form);
  if (choices.length > 0) return choices.includes(value) ? 0 : -Infinity;
  if (form.type !== undefined && (form.type === "integer" ? "number" : form.type) !== typeOf(value)) return -Infinity;
  if (!isDraftObject(value)) return 0;
  if (tagsOf(form, root).some(([key, tag]) => (ownValue(value, key) ?? tag) !== tag)) return -Infinity;
  const missing = listOf(form.required).filter((key) => !Object.hasOwn(value, String(key)));
  const undeclared = takesNewKeys(form)
    ? []
    : Object.keys(value).filter((key) => !Object.hasOwn(propertiesOf(form), key));
  return -missing.length - undeclared.length;
}

export function nameOfForm(form: JsonObject, root: JsonObject): string {
  const spell = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
  const kind = [
    TYPE_WORDS[String(form.type)] ?? "any value",
    ...(typeof form.format === "string" ? [form.format] : []),
  ];
  const names = [
    typeof form.title === "string" ? [form.title] : [],
    choicesOf(form).map(spell),
    tagsOf(form, root).map(([, tag]) => spell(tag)),
    Object.keys(propertiesOf(form)),
  ];
  return clip((names.find((each) => each.length > 0) ?? kind).join(", "), 80);
}

/** A value of another alternative. It keeps the fields that both declare alike. */
export function switchTo(form: JsonObject, from: JsonObject, value: Draft, root: JsonObject): Draft {
  // A default belongs to the whole union, and may be of another alternative.
  const { default: _, ...plain } = form;
  const blank = blankFor(plain, root);
  if (!isDraftObject(blank) || !isDraftObject(value)) return blank;
  const declared = (each: JsonObject, key: string): string | undefined =>
    JSON.stringify(ownValue(propertiesOf(each), key));
  const shared = Object.entries(value).filter(
    ([key]) => declared(form, key) && declared(form, key) === declared(from, key),
  );
  return { ...blank, ...Object.fromEntries(shared) };
}

/** Where a value that the person adds starts from. */
export function blankFor(schema: Json | undefined, root: JsonObject, depth = 0): Draft {
  const [form = {}] = formsOf(schema, root).forms;
  const given = form.default ?? choicesOf(form).find((choice) => choice !== null);
  if (given !== undefined) return given;
  switch (form.type ?? (form.properties && "object")) {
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
      const properties = depth < MOST_STEPS ? Object.entries(propertiesOf(form)) : [];
      const required = properties.filter(([key]) => listOf(form.required).includes(key));
      return Object.fromEntries(required.map(([key, each]) => [key, blankFor(each, root, depth + 1)]));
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

/** The schema's description, and the bounds and default that a person could not guess. */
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
    schema.default !== undefined && `Default: ${clip(JSON.stringify(schema.default), 100)}`,
  ];
  return parts.filter((part) => typeof part === "string").join(" · ");
}
