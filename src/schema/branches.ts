import { isObject, type Json, type JsonObject, ownValue } from "../util/json.js";
import { compilePattern, type Pattern } from "./pattern.js";
import { targetOf } from "./references.js";

/** One way to satisfy a schema. Every schema in it applies. */
export type Branch = JsonObject[];

// Past this, a schema is treated as saying nothing. That only switches off repairs: the validator still applies it.
export const MOST_BRANCHES = 512;

/** What a reference to another document may declare. */
const ANYTHING = { additionalProperties: true };

/** Unfolds each part of one schema once, however many references lead to it. */
export class Unfolder {
  readonly #root: JsonObject;
  readonly #unfolded = new Map<JsonObject, Branch[]>();
  readonly #numbers = new Map<JsonObject, number>();

  constructor(root: JsonObject) {
    this.#root = root;
  }

  /** Text that only branches with the same schemas share. */
  nameOf(branch: Branch): string {
    for (const schema of branch) if (!this.#numbers.has(schema)) this.#numbers.set(schema, this.#numbers.size);
    return `[${branch.map((schema) => this.#numbers.get(schema) ?? 0).sort()}]`;
  }

  unfold(schema: Json | undefined): Branch[] {
    if (schema === false) return [];
    if (!isObject(schema)) return [[]];
    const known = this.#unfolded.get(schema);
    if (known) return known;
    // A reference back to a schema that is still being unfolded adds nothing.
    this.#unfolded.set(schema, [[]]);
    const { $ref, allOf, anyOf, oneOf } = schema;
    const parts = [
      ...(typeof $ref === "string" ? [targetOf($ref, schema, this.#root) ?? ANYTHING] : []),
      ...listOf(allOf),
    ];
    let branches = combine([[schema]], this.unfoldAll(parts));
    for (const choices of [listOf(anyOf), listOf(oneOf)].filter(({ length }) => length > 0)) {
      const alternatives = choices.flatMap((choice) => this.unfold(choice));
      branches = combine(branches, alternatives);
    }
    this.#unfolded.set(schema, branches);
    return branches;
  }

  unfoldAll(schemas: (Json | undefined)[]): Branch[] {
    return schemas.reduce<Branch[]>((branches, schema) => combine(branches, this.unfold(schema)), [[]]);
  }
}

function combine(left: Branch[], right: Branch[]): Branch[] {
  if (left.length * right.length > MOST_BRANCHES) return [[]];
  return left.flatMap((first) => right.map((second) => [...new Set([...first, ...second])]));
}

/** Goes by types and constants alone. */
export function admits(branch: Branch, value: Json): boolean {
  return branch.every((schema) => {
    if (value === null && schema.nullable === true) return true;
    const types = typeof schema.type === "string" ? [schema.type] : schema.type;
    const wanted = (type: Json): boolean => type === typeOf(value) || (type === "integer" && Number.isInteger(value));
    if (Array.isArray(types) && !types.some(wanted)) return false;
    return constantsOf(schema)?.has(constantKey(value)) ?? true;
  });
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** A list or an object is compared with constants by its type alone. */
function constantKey(value: Json): unknown {
  return Array.isArray(value) ? Array : isObject(value) ? Object : value;
}

const knownConstants = new WeakMap<JsonObject, Set<unknown>>();

function constantsOf(schema: JsonObject): Set<unknown> | undefined {
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (!Array.isArray(values)) return undefined;
  if (!knownConstants.has(schema)) knownConstants.set(schema, new Set(values.map(constantKey)));
  return knownConstants.get(schema);
}

export function fitsConstants(schemas: Json[], value: Json): boolean {
  return typeof value === "object" || schemas.every((s) => !isObject(s) || (constantsOf(s)?.has(value) ?? true));
}

/** The schemas that the branch's `properties` give for this key. */
export function declared(branch: Branch, key: string): Json[] {
  return branch
    .map(({ properties }) => (isObject(properties) ? ownValue(properties, key) : undefined))
    .filter((schema) => schema !== undefined);
}

export function requiredKeys(branch: Branch): string[] {
  return branch.flatMap(({ required }) => listOf(required).filter((key) => typeof key === "string"));
}

/** The schemas that apply to this key of an object. */
export function ofKey(schema: JsonObject, key: string): Json[] {
  const named = [...declared([schema], key), ...byPattern(schema, key)];
  return named.length > 0 || schema.additionalProperties === undefined ? named : [schema.additionalProperties];
}

/** The schemas that apply to this item of a list. */
export function ofItem({ prefixItems, items, additionalItems }: JsonObject, index: number): Json[] {
  const schema = Array.isArray(items) ? (items[index] ?? additionalItems) : (listOf(prefixItems)[index] ?? items);
  return schema === undefined ? [] : [schema];
}

const knownPatterns = new WeakMap<JsonObject, [Pattern, Json][]>();

export function patternsIn({ patternProperties: schemas }: JsonObject): [Pattern, Json][] {
  if (!isObject(schemas)) return [];
  const patterns =
    knownPatterns.get(schemas) ?? Object.entries(schemas).map(([p, s]): [Pattern, Json] => [compilePattern(p), s]);
  knownPatterns.set(schemas, patterns);
  return patterns;
}

function byPattern(schema: JsonObject, key: string): Json[] {
  return patternsIn(schema).flatMap(([pattern, part]) => (pattern.test(key) ? [part] : []));
}

/** Whether the schema says anything of keys that it does not declare. */
export function isOpen({ additionalProperties, unevaluatedProperties }: JsonObject): boolean {
  return additionalProperties !== undefined || unevaluatedProperties !== undefined;
}

/** Whether the schema names the key, or one of its conditional parts does. */
export function mentions(start: JsonObject, key: string, unfolder: Unfolder): boolean {
  const schemas = new Set([start]);
  for (const schema of schemas) {
    if (ofKey(schema, key).length > 0 || listOf(schema.required).includes(key)) return true;
    const dependents = [schema.dependentSchemas, schema.dependencies].flatMap((map) =>
      isObject(map) ? Object.values(map) : [],
    );
    for (const part of [schema.if, schema.then, schema.else, ...dependents]) {
      if (isObject(part)) for (const each of unfolder.unfold(part).flat()) schemas.add(each);
    }
  }
  return false;
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
