import { constantsIn, itemsOf, narrowed } from "../check/kinds.js";
import type { Shape } from "../schema/shape.js";
import { MASK } from "../util/hider.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { Count, Distribution } from "./counts.js";
import { isCommonKey, isConstant, isPlain, namesAmount, namesCategory, namesParticular, namesSecret } from "./words.js";

/** Stands in a path for each item of a list. No plain key looks like it. */
export const ITEMS = "[]";

/** An amount that is written as text, in a form that JavaScript and RE2 read alike. */
export const DECIMAL = "^[0-9]{1,15}([.][0-9]{1,15})?$";
const DECIMAL_TEXT = new RegExp(DECIMAL);

const MOST_FIELDS = 200;
const MOST_VALUES = 50;
const DEEPEST_PATH = 5;

/** What was seen at one place in a tool's arguments. */
export class Field {
  readonly path: readonly string[];
  /** The last key of its path. */
  readonly name: string;
  readonly shape: Shape | undefined;
  /** The values that its schema lists. */
  readonly choices: readonly Json[];
  readonly children = new Map<string, Field>();
  isSecret: boolean;
  hasNegatives = false;
  readonly amounts = new Distribution();
  readonly amountsAsText = new Distribution();
  readonly listSizes = new Distribution();
  readonly textLengths = new Distribution();
  readonly seen = new Count();
  /** All values but lists, maps and null. */
  readonly scalars = new Count();
  /** Of those, the ones that may be copied into a policy. */
  readonly values = new Map<string | boolean, Count>();
  /** By lookup: how many of the values it had been asked for, earlier in the session. */
  readonly lookedUp = new Map<string, number>();
  readonly #mayBeAmount: boolean;
  readonly #isAmount: boolean;
  readonly #isCategory: boolean;

  constructor(path: readonly string[], shape: Shape | undefined) {
    this.path = path;
    this.name = path.findLast((step) => step !== ITEMS) ?? "";
    this.shape = shape;
    this.choices = shape ? constantsIn(shape) : [];
    this.isSecret = path.some(namesSecret);
    this.#mayBeAmount = !namesParticular(this.name);
    this.#isAmount = namesAmount(this.name);
    this.#isCategory = namesCategory(this.name);
  }

  /** Notes a value from a call that went well. */
  add(value: Json, session: number): void {
    this.seen.add(session);
    for (const [sizes, size] of this.#sizesOf(value)) sizes.add(size, session);
    if (typeof value === "object") return;
    this.scalars.add(session);
    if (typeof value === "number") this.hasNegatives ||= value < 0;
    else if (this.#mayCopy(value)) {
      if (!this.values.has(value) && this.values.size < MOST_VALUES) this.values.set(value, new Count());
      this.values.get(value)?.add(session);
    }
  }

  /** Notes a value from a call that was rejected, denied or undone. */
  refuse(value: Json): void {
    for (const [sizes, size] of this.#sizesOf(value)) sizes.refuse(size);
  }

  #sizesOf(value: Json): [Distribution, number][] {
    if (Array.isArray(value)) return [[this.listSizes, value.length]];
    if (typeof value === "number") return this.#mayBeAmount ? [[this.amounts, Math.abs(value)]] : [];
    if (typeof value !== "string") return [];
    // Digits alone may be a code, unless the name says otherwise.
    const mayBeAmount = this.#isAmount || (this.#mayBeAmount && value.includes("."));
    if (mayBeAmount && DECIMAL_TEXT.test(value)) return [[this.amountsAsText, Number(value)]];
    return [[this.textLengths, value.length]];
  }

  /** A name can be as frequent as any constant, so a value needs its schema, or else known words, to vouch for it. */
  #mayCopy(value: string | boolean): boolean {
    if (typeof value === "boolean") return true;
    if (this.choices.includes(value)) return this.#mayBeAmount && isPlain(value);
    return this.#isCategory && isConstant(this.name, value);
  }
}

/** The fields of one tool's arguments. Their number is bounded, whatever keys a model sends. */
export class Fields {
  readonly all: Field[] = [];
  readonly #root: Field;

  constructor(shape: Shape | undefined) {
    this.#root = new Field([], shape);
  }

  /** Calls `visit` for each value, at any depth, that is no secret and whose path may be written in a policy. */
  walk(args: JsonObject, visit: (field: Field, value: Json) => void): void {
    const enter = (parent: Field, step: string, value: Json): void => {
      const field = parent.children.get(step) ?? this.#add(parent, step);
      if (field && value === MASK) field.isSecret = true;
      if (!field || field.isSecret) return;
      visit(field, value);
      if (Array.isArray(value)) for (const item of value) enter(field, ITEMS, item);
      else if (isObject(value)) enterEach(field, value);
    };
    const enterEach = (parent: Field, object: JsonObject): void => {
      for (const [key, value] of Object.entries(object)) if (key !== ITEMS) enter(parent, key, value);
    };
    enterEach(this.#root, args);
  }

  #add(parent: Field, step: string): Field | undefined {
    if (this.all.length >= MOST_FIELDS || parent.path.length >= DEEPEST_PATH) return undefined;
    if (step !== ITEMS && !isFieldName(parent, step)) return undefined;
    const field = new Field([...parent.path, step], shapeAt(parent.shape, step));
    parent.children.set(step, field);
    this.all.push(field);
    return field;
  }
}

export function shapeAt(holder: Shape | undefined, step: string): Shape | undefined {
  return holder && (step === ITEMS ? itemsOf(holder) : narrowed(holder, {}).child(step));
}

function isFieldName({ path, shape }: Field, key: string): boolean {
  const holder = shape && narrowed(shape, {});
  if (!isPlain(key) || holder?.omits(key)) return false;
  const areKeysUnknown = path.length === 0 && !holder?.keys().length;
  return areKeysUnknown || holder?.declares(key) || isCommonKey(key);
}
