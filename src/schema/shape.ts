import { isObject, type Json, type JsonObject } from "../util/json.js";
import {
  admits,
  type Branch,
  declared,
  fitsConstants,
  isOpen,
  listOf,
  MOST_BRANCHES,
  mentions,
  ofItem,
  ofKey,
  patternsIn,
  requiredKeys,
  Unfolder,
} from "./branches.js";
import type { Pattern } from "./pattern.js";

const DEEPEST_LIST = 4;
/** How many shapes, their branches and the steps between them are remembered for one schema. */
const MOST_REMEMBERED = 20_000;

/** What the shapes of one schema share. Equal shapes are one object, so a recursive schema has only a few. */
interface Family {
  unfolder: Unfolder;
  shapes: Map<string, Shape>;
  remembered: number;
  /** Whether this part's `properties` stand for all the keys that it takes. */
  listsKeys(schema: JsonObject): boolean;
}

/**
 * What a JSON Schema says about one place in a value, with `$ref`, `allOf`, `anyOf` and `oneOf` unfolded. It guides
 * repairs, defaults and the check for undeclared keys. It never decides that a value is valid.
 */
export class Shape {
  readonly #family: Family;
  readonly branches: readonly Branch[];
  readonly #longestTuple: number;
  readonly #keys: Set<string>;
  #patterns: Pattern[] | undefined;
  /** The shapes that this one leads to, by the step that leads there. */
  readonly #steps = new Map<string | number, Shape>();
  #defaults: [string, Json][] | undefined;

  private constructor(family: Family, branches: readonly Branch[]) {
    this.#family = family;
    this.branches = branches;
    const schemas = [...new Set(branches.flat())];
    this.#longestTuple = Math.max(0, ...schemas.map(({ prefixItems, items }) => listOf(prefixItems ?? items).length));
    this.#keys = new Set(schemas.flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : [])));
  }

  /**
   * Below the top, `properties: {}` is how many generators write a free-form object. It is closed only where the
   * validator `dropsUndeclared`, since its keys would be lost without a word.
   */
  static of(schema: JsonObject, { dropsUndeclared = false } = {}): Shape {
    const unfolder = new Unfolder(schema);
    const top = unfolder.unfold(schema);
    const atTop = new Set(top.flat());
    const listsKeys = (part: JsonObject): boolean =>
      isObject(part.properties) && (dropsUndeclared || atTop.has(part) || hasKeys(part.properties));
    return new Shape({ unfolder, shapes: new Map(), remembered: 0, listsKeys }, top);
  }

  #withBranches(branches: readonly Branch[]): Shape {
    const family = this.#family;
    const distinct = new Map(branches.map((branch) => [family.unfolder.nameOf(branch), branch]));
    if (distinct.size > MOST_BRANCHES) return this.#withBranches([[]]);
    const name = [...distinct.keys()].join("");
    const known = family.shapes.get(name);
    if (known) return known;
    const shape = new Shape(family, [...distinct.values()]);
    family.remembered += 1 + distinct.size + shape.#keys.size;
    if (family.remembered <= MOST_REMEMBERED) family.shapes.set(name, shape);
    return shape;
  }

  #step(step: string | number, branchesAfter: () => readonly Branch[]): Shape {
    const known = this.#steps.get(step);
    if (known) return known;
    const shape = this.#withBranches(branchesAfter());
    if (++this.#family.remembered <= MOST_REMEMBERED) this.#steps.set(step, shape);
    return shape;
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
      const fields = Object.entries(value).filter(([key]) => this.declares(key));
      keep((branch) => fields.every(([key, item]) => fitsConstants(declared(branch, key), item)));
      keep((branch) => requiredKeys(branch).every((key) => Object.hasOwn(value, key)));
    }
    return this.#step(`|${branches.map((branch) => this.branches.indexOf(branch))}`, () => branches);
  }

  child(place: string | number): Shape {
    const schemasAt = (schema: JsonObject): Json[] =>
      typeof place === "number" ? ofItem(schema, place) : ofKey(schema, place);
    return this.#step(this.#stepTo(place), () =>
      this.branches.flatMap((branch) => this.#family.unfolder.unfoldAll(branch.flatMap(schemasAt))),
    );
  }

  /** Items past the longest tuple share a step. So do undeclared keys that match the same patterns. */
  #stepTo(place: string | number): string | number {
    if (typeof place === "number") return Math.min(place, this.#longestTuple);
    if (this.declares(place)) return `.${place}`;
    this.#patterns ??= [...new Set(this.branches.flat())].flatMap(patternsIn).map(([pattern]) => pattern);
    return `*${this.#patterns.map((pattern) => Number(pattern.test(place)))}`;
  }

  declares(key: string): boolean {
    return this.#keys.has(key);
  }

  requires(key: string): boolean {
    return this.branches.every((branch) => requiredKeys(branch).includes(key));
  }

  /** Whether the schema lists its properties, is silent about others, and does not name this one. */
  omits(key: string): boolean {
    const omitsKey = (branch: Branch): boolean =>
      branch.some(this.#family.listsKeys) &&
      !branch.some((schema) => isOpen(schema) || mentions(schema, key, this.#family.unfolder));
    return this.branches.length > 0 && this.branches.every(omitsKey);
  }

  keys(): string[] {
    return [...this.#keys];
  }

  /**
   * Whether a valid value can have this field. The name is dotted and passes through lists, and a key may itself hold
   * a dot. `isClosed` says that undeclared keys are refused.
   */
  mayHold(name: string, isClosed: boolean): boolean {
    return this.#objects().some((object) => {
      const has = (key: string): boolean =>
        object.branches.some((branch) => {
          const one = this.#withBranches([branch]);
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
    const only = (test: (branch: Branch) => boolean): Shape => this.#withBranches(this.branches.filter(test));
    const objects = only((branch) => admits(branch, {}));
    // One that gives properties and no type is meant for an object.
    const lists = only(
      (branch) => admits(branch, []) && branch.some(({ type, items, prefixItems }) => type ?? items ?? prefixItems),
    );
    if (depth === 0 || lists.branches.length === 0) return [objects];
    const items = Array.from({ length: lists.#longestTuple + 1 }, (_, index) => lists.child(index));
    return [...new Set([objects, ...items.flatMap((item) => item.#objects(depth - 1))])];
  }

  /** The declared keys that have a default which their own schema admits. */
  defaults(): [string, Json][] {
    this.#defaults ??= this.keys().flatMap((key): [string, Json][] => {
      const fallback = this.child(key).defaultValue();
      return fallback !== undefined && this.child(key).admits(fallback) ? [[key, fallback]] : [];
    });
    return this.#defaults;
  }

  /** The default that every branch agrees on. */
  defaultValue(): Json | undefined {
    const defaults = this.branches.map((branch) => branch.find((schema) => schema.default !== undefined)?.default);
    return defaults.every((each) => each === defaults[0]) ? defaults[0] : undefined;
  }
}

function hasKeys(object: JsonObject): boolean {
  for (const _key in object) return true;
  return false;
}
