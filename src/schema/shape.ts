import { isObject, type Json, type JsonObject, ownValue } from "../util/json.js";
import { pointerParts } from "./json-schema.js";
import { compilePattern, type Pattern } from "./pattern.js";

/** One way to satisfy a schema. Every schema in it applies. */
type Branch = JsonObject[];

// Past these, a schema is treated as saying nothing. That only switches off repairs: the validator still applies it.
const MOST_BRANCHES = 512;
const DEEPEST_NESTING = 32;
const DEEPEST_LIST = 4;

/**
 * What a JSON Schema says about one place in a value, with `$ref`, `allOf`, `anyOf` and `oneOf` unfolded. It guides
 * repairs, defaults and the check for undeclared keys. It never decides that a value is valid.
 */
export class Shape {
  readonly #root: JsonObject;
  readonly branches: readonly Branch[];
  readonly #longestTuple: number;
  readonly #children = new Map<string | number, Shape>();

  private constructor(root: JsonObject, branches: readonly Branch[]) {
    this.#root = root;
    this.branches = branches;
    const tuples = branches.flat().map(({ prefixItems, items }) => listOf(prefixItems ?? items).length);
    this.#longestTuple = Math.max(0, ...tuples);
  }

  static of(schema: JsonObject): Shape {
    return new Shape(schema, unfold(schema, schema, 0));
  }

  get saysNothing(): boolean {
    return this.branches.every((branch) => branch.length === 0);
  }

  /** Whether the value can be valid here, going by types and constants alone. */
  admits(value: Json): boolean {
    return this.branches.some((branch) => admits(branch, value));
  }

  /** The branches that this object or list most plausibly means. */
  narrowTo(value: JsonObject | Json[]): Shape {
    if (this.branches.length <= 1) return this;
    let branches = this.branches;
    const keep = (test: (branch: Branch) => boolean): void => {
      if (branches.some(test)) branches = branches.filter(test);
    };
    keep((branch) => admits(branch, value));
    if (isObject(value)) {
      keep((branch) => Object.entries(value).every(([key, item]) => fitsConstants(declared(branch, key), item)));
      keep((branch) => requiredKeys(branch).every((key) => Object.hasOwn(value, key)));
    }
    return new Shape(this.#root, branches);
  }

  child(place: string | number): Shape {
    // Every item past the longest tuple has the same shape.
    const key = typeof place === "number" ? Math.min(place, this.#longestTuple) : place;
    const known = this.#children.get(key);
    if (known) return known;
    const branches = this.branches.flatMap((branch) => {
      const schemas = branch.flatMap((schema) => (typeof key === "number" ? ofItem(schema, key) : ofKey(schema, key)));
      return unfoldAll(schemas, this.#root, 0);
    });
    const shape = new Shape(this.#root, branches.length > MOST_BRANCHES ? [[]] : branches);
    // A model chooses the keys, so only a bounded number is remembered.
    if (this.#children.size < 200) this.#children.set(key, shape);
    return shape;
  }

  requires(key: string): boolean {
    return this.branches.every((branch) => requiredKeys(branch).includes(key));
  }

  /** Whether the schema lists its properties, is silent about others, and does not name this one. */
  omits(key: string): boolean {
    const omitsKey = (branch: Branch): boolean =>
      branch.some((schema) => isObject(schema.properties)) &&
      !branch.some((schema) => isOpen(schema) || mentions(schema, key, this.#root, 0));
    return this.branches.length > 0 && this.branches.every(omitsKey);
  }

  keys(): string[] {
    return [
      ...new Set(
        this.branches.flat().flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : [])),
      ),
    ];
  }

  /**
   * Whether a valid value can have this field. The name is dotted and passes through lists, and a key may itself hold
   * a dot. `isClosed` says that undeclared keys are refused.
   */
  mayHold(name: string, isClosed: boolean): boolean {
    return this.#objects().some((object) => {
      const has = (key: string): boolean =>
        object.branches.some((branch) => {
          const one = new Shape(this.#root, [branch]);
          return one.child(key).branches.length > 0 && !(isClosed && one.omits(key));
        });
      const declaredKeys = object.keys();
      const starts = [...name.matchAll(/\.|$/g)].map(({ index }) => name.slice(0, index));
      const declaredStarts = starts.filter((key) => declaredKeys.includes(key));
      return (declaredStarts.length > 0 ? declaredStarts : starts).some(
        (key) => has(key) && (key === name || object.child(key).mayHold(name.slice(key.length + 1), isClosed)),
      );
    });
  }

  /** The dotted names of the declared fields, down to this depth. */
  fields(depth: number): string[] {
    const within = (object: Shape, key: string): string[] =>
      object
        .child(key)
        .fields(depth - 1)
        .map((rest) => `${key}.${rest}`);
    return depth === 0
      ? []
      : this.#objects().flatMap((object) => object.keys().flatMap((key) => [key, ...within(object, key)]));
  }

  /** The objects that can stand here, or in a list that stands here. */
  #objects(depth = DEEPEST_LIST): Shape[] {
    const only = (test: (branch: Branch) => boolean): Shape => new Shape(this.#root, this.branches.filter(test));
    const objects = only((branch) => admits(branch, {}));
    // One that gives properties and no type is meant for an object.
    const lists = only(
      (branch) => admits(branch, []) && branch.some(({ type, items, prefixItems }) => type ?? items ?? prefixItems),
    );
    if (depth === 0 || lists.branches.length === 0) return [objects];
    const items = Array.from({ length: lists.#longestTuple + 1 }, (_, index) => lists.child(index));
    return [objects, ...items.flatMap((item) => item.#objects(depth - 1))];
  }

  /** The default that every branch agrees on. */
  defaultValue(): Json | undefined {
    const defaults = this.branches.map((branch) => branch.find((schema) => schema.default !== undefined)?.default);
    return defaults.every((each) => each === defaults[0]) ? defaults[0] : undefined;
  }
}

function unfold(schema: Json | undefined, root: JsonObject, depth: number): Branch[] {
  if (schema === false) return [];
  if (!isObject(schema) || depth > DEEPEST_NESTING) return [[]];
  const { $ref, allOf, anyOf, oneOf } = schema;
  const parts = [...(typeof $ref === "string" ? [resolve($ref, root)] : []), ...listOf(allOf)];
  let branches = combine([[schema]], unfoldAll(parts, root, depth + 1));
  for (const choices of [listOf(anyOf), listOf(oneOf)]) {
    if (choices.length > 0)
      branches = combine(
        branches,
        choices.flatMap((choice) => unfold(choice, root, depth + 1)),
      );
  }
  return branches;
}

function unfoldAll(schemas: (Json | undefined)[], root: JsonObject, depth: number): Branch[] {
  return schemas.reduce<Branch[]>((branches, schema) => combine(branches, unfold(schema, root, depth)), [[]]);
}

function combine(left: Branch[], right: Branch[]): Branch[] {
  if (left.length * right.length > MOST_BRANCHES) return [[]];
  return left.flatMap((first) => right.map((second) => [...first, ...second]));
}

// A reference that is not a local pointer may declare anything.
export function resolve(reference: string, root: JsonObject): Json {
  const anything = { additionalProperties: true };
  if (!/^#(\/|$)/.test(reference)) return anything;
  const step = (parent: Json | undefined, part: string): Json | undefined =>
    Array.isArray(parent) ? parent[Number(part)] : own(parent, part);
  return pointerParts(decodeURIComponent(reference)).reduce(step, root) ?? anything;
}

function admits(branch: Branch, value: Json): boolean {
  return branch.every((schema) => {
    if (value === null && schema.nullable === true) return true;
    const types = typeof schema.type === "string" ? [schema.type] : schema.type;
    const wanted = (type: Json): boolean => type === typeOf(value) || (type === "integer" && Number.isInteger(value));
    if (Array.isArray(types) && !types.some(wanted)) return false;
    const isLike = (constant: Json): boolean =>
      typeof value === "object" ? typeOf(constant) === typeOf(value) : constant === value;
    return constantsOf(schema)?.some(isLike) ?? true;
  });
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

function constantsOf(schema: JsonObject): Json[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return Array.isArray(schema.enum) ? schema.enum : undefined;
}

function fitsConstants(schemas: Json[], value: Json): boolean {
  return typeof value === "object" || schemas.every((s) => !isObject(s) || (constantsOf(s)?.includes(value) ?? true));
}

function declared(branch: Branch, key: string): Json[] {
  return branch.map((schema) => own(schema.properties, key)).filter((schema) => schema !== undefined);
}

export function requiredKeys(branch: Branch): string[] {
  return branch.flatMap(({ required }) => listOf(required).filter((key) => typeof key === "string"));
}

function ofKey(schema: JsonObject, key: string): Json[] {
  const named = [...declared([schema], key), ...byPattern(schema, key)];
  return named.length > 0 || schema.additionalProperties === undefined ? named : [schema.additionalProperties];
}

function ofItem({ prefixItems, items, additionalItems }: JsonObject, index: number): Json[] {
  const schema = Array.isArray(items) ? (items[index] ?? additionalItems) : (listOf(prefixItems)[index] ?? items);
  return schema === undefined ? [] : [schema];
}

const patternsOf = new WeakMap<JsonObject, [Pattern, Json][]>();

function byPattern({ patternProperties: schemas }: JsonObject, key: string): Json[] {
  if (!isObject(schemas)) return [];
  const patterns =
    patternsOf.get(schemas) ?? Object.entries(schemas).map(([p, s]): [Pattern, Json] => [compilePattern(p), s]);
  patternsOf.set(schemas, patterns);
  return patterns.filter(([pattern]) => pattern.test(key)).map(([, schema]) => schema);
}

function isOpen({ additionalProperties, unevaluatedProperties }: JsonObject): boolean {
  return additionalProperties !== undefined || unevaluatedProperties !== undefined;
}

function mentions(schema: JsonObject, key: string, root: JsonObject, depth: number): boolean {
  if (ofKey(schema, key).length > 0 || listOf(schema.required).includes(key)) return true;
  const dependents = [schema.dependentSchemas, schema.dependencies].flatMap((map) =>
    isObject(map) ? Object.values(map) : [],
  );
  const conditional = [schema.if, schema.then, schema.else, ...dependents].filter((part) => isObject(part));
  if (depth > DEEPEST_NESTING) return false;
  return conditional.some((part) =>
    unfold(part, root, 0)
      .flat()
      .some((each) => mentions(each, key, root, depth + 1)),
  );
}

function own(parent: Json | undefined, key: string): Json | undefined {
  return isObject(parent) ? ownValue(parent, key) : undefined;
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
