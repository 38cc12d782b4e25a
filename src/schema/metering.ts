// A schema library may try every branch of a recursive union on the whole value, which takes time exponential in its
// depth, and it may keep millions of issues. It cannot be interrupted. So a value that could cause either is first tried
// through a view that counts reads, and throws when there are too many.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { ZodType } from "zod";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { countValues, isPlainObject } from "../util/strict-json.js";
import { compileJsonSchema } from "./json-schema.js";
import { MOST_ERRORS_OF_A_LOOP } from "./linear-ajv.js";

/** `isPartial` says that the library stopped at its first issue. */
type Result = StandardSchemaV1.Result<unknown> & { isPartial?: boolean };
type Validate = (value: unknown) => Result | Promise<Result>;

/** What one read costs. `part` is what it found in `parent`, at that depth. */
type Price = (parent: object, part: unknown, depth: number) => number;

const FEW_VALUES = 200;
/** In a value no deeper than this, unions have no room to multiply. */
const SHALLOW = 3;
/** The width that is assumed for the unions of a schema that cannot describe itself. */
const UNKNOWN_WIDTH = 20;
const FREE_READS = 20_000;
/** Any read may end in an issue, whose path is as long as the read is deep. This bounds the sum of those lengths. */
const MOST_PATH_STEPS = 400_000;

const TOO_COSTLY =
  "The value is nested too deeply to be checked against this schema's unions. Flatten it, or have the tool's author " +
  "use a discriminated union";

/**
 * Zod goes on past a failed check such as `min`, even when told to stop early, and copies each issue at every level of a
 * recursive schema. So a value that is both large and deep meets the schema's description first. If that finds many
 * problems, they are the answer. A few may be the description's own mistake, as with a preprocessor.
 */
export function manyDeepProblems(described: JsonObject, value: Json): Problem[] | undefined {
  if (deepSteps(value, 0) <= MOST_PATH_STEPS || !hasReferences(described)) return undefined;
  const problems = compileJsonSchema(described)(value);
  return problems.length >= MOST_ERRORS_OF_A_LOOP ? problems : undefined;
}

/** The sum, over all values, of how far each lies below the shallow levels. */
function deepSteps(value: Json, depth: number): number {
  const own = Math.max(depth - SHALLOW, 0);
  if (typeof value !== "object" || value === null) return own;
  return Object.values(value).reduce<number>((sum, item) => sum + deepSteps(item, depth + 1), own);
}

function hasReferences(described: JsonObject): boolean {
  return JSON.stringify(described).includes('"$ref":');
}

/** The schema's validator. It throws on a value that would cost more than a few reads for each branch of a union. */
export function meteredValidator(schema: StandardSchemaV1, described: JsonObject | undefined): Validate {
  const toEveryIssue: Validate = (value) => schema["~standard"].validate(value);
  const toFirstIssue = firstIssueValidator(schema);
  const width = described ? widestUnion(described) : UNKNOWN_WIDTH;
  const hasRecursiveUnion = width > 1 && (!described || hasReferences(described));

  async function validateWithCare(value: unknown, values: number, mayMultiply: boolean): Promise<Result> {
    const quickest = toFirstIssue ?? toEveryIssue;
    const mostReads = FREE_READS + 2 * (width + 1) * values;
    if (mayMultiply && !(await finishesWithin(mostReads, priceOfDescent, quickest, value))) throw new Error(TOO_COSTLY);
    const result = await quickest(value);
    if (!result.issues || !toFirstIssue) return result;
    const canListAll = await finishesWithin(MOST_PATH_STEPS, (_parent, _part, depth) => depth, toEveryIssue, value);
    return canListAll ? toEveryIssue(value) : { issues: result.issues, isPartial: true };
  }
  return (value) => {
    const values = countValues(value);
    const mayMultiply = hasRecursiveUnion && isDeeperThan(value, SHALLOW);
    return mayMultiply || values > FEW_VALUES ? validateWithCare(value, values, mayMultiply) : toEveryIssue(value);
  };
}

interface ValibotSchema extends StandardSchemaV1 {
  "~run"(dataset: { value: unknown }, config: object): Result | Promise<Result>;
}

/** Standard Schema has no option to stop at the first issue, but these two libraries have their own. */
function firstIssueValidator(schema: StandardSchemaV1): Validate | undefined {
  const { vendor } = schema["~standard"];
  const options: object = { abortEarly: true };
  if (vendor === "valibot") return (value) => (schema as ValibotSchema)["~run"]({ value }, options);
  if (vendor !== "zod" || !("safeParseAsync" in schema)) return undefined;
  return async (value) => {
    const parsed = await (schema as ZodType).safeParseAsync(value, options);
    return parsed.success ? { value: parsed.data } : { issues: parsed.error.issues };
  };
}

function widestUnion(schema: Json): number {
  if (typeof schema !== "object" || schema === null) return 0;
  const unions = isObject(schema) ? [schema.anyOf, schema.oneOf, schema.allOf].filter(Array.isArray) : [];
  const own = Math.max(0, ...unions.map(({ length }) => length));
  return Object.values(schema).reduce<number>((widest, part) => Math.max(widest, widestUnion(part)), own);
}

function isContainer(value: unknown): value is object {
  return Array.isArray(value) || isPlainObject(value);
}

function isDeeperThan(value: unknown, depth: number): boolean {
  return isContainer(value) && (depth === 0 || Object.values(value).some((item) => isDeeperThan(item, depth - 1)));
}

/**
 * Going into a list or an object costs its size. The objects in a list are paid for with the list, so that a user's own
 * check which compares them with each other, as a test for duplicates does, is not taken for a runaway union.
 */
function priceOfDescent(parent: object, part: unknown): number {
  const priceOfItem = (item: unknown): number => (isPlainObject(item) ? 1 + Object.keys(item).length : 1);
  if (Array.isArray(part)) return part.reduce<number>((price, item) => price + priceOfItem(item), 1);
  return isPlainObject(part) && !Array.isArray(parent) ? priceOfItem(part) : 0;
}

async function finishesWithin(budget: number, priceOf: Price, validate: Validate, value: unknown): Promise<boolean> {
  let spent = 0;
  // One view for each object, since a library may remember its answers by identity.
  const views = new Map<unknown, object>();
  const handlers: ProxyHandler<object>[] = [];
  const handlerAt = (depth: number): ProxyHandler<object> => {
    const read = (parent: object, key: string | symbol): unknown => {
      const part: unknown = Reflect.get(parent, key);
      if (key !== "length") spent += priceOf(parent, part, depth);
      if (spent > budget) throw new Error(TOO_COSTLY);
      return part;
    };
    return {
      get: (parent, key) => viewOf(read(parent, key), depth + 1),
      // Some libraries never read a key that is absent.
      has: (parent, key) => key in parent || read(parent, key) !== undefined,
    };
  };
  const viewOf = (part: unknown, depth: number): unknown => {
    if (!isContainer(part)) return part;
    const known = views.get(part);
    if (known) return known;
    // The view is of a copy, so that a transform which alters its input does not alter it twice.
    const copy = Array.isArray(part) ? [...part] : Object.setPrototypeOf({ ...part }, Object.getPrototypeOf(part));
    handlers[depth] ??= handlerAt(depth);
    const view = new Proxy(copy, handlers[depth]);
    views.set(part, view).set(view, view);
    return view;
  };
  try {
    await validate(viewOf(value, 1));
  } catch {
    // Any other error comes again when the value itself is validated.
  }
  return spent <= budget;
}
