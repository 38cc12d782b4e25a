// A library may try every branch of a recursive union on the whole value, which takes time exponential in its depth.
// It cannot be interrupted, so it first gets a view of the value that counts reads, and throws when there are too many.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { countValues, isPlainObject } from "../util/strict-json.js";

type Validator = Pick<StandardSchemaV1.Props, "validate">;

interface ValibotSchema extends StandardSchemaV1 {
  "~run"(dataset: { value: unknown }, config: { abortEarly: true }): ReturnType<Validator["validate"]>;
}

const FREE_READS = 20_000;
/** The width that is assumed for the unions of a schema that cannot describe itself. */
const UNKNOWN_WIDTH = 20;
/** In a value no deeper than this, unions have no room to multiply. */
const SHALLOW = 3;

const TOO_COSTLY =
  "The value is nested too deeply to be checked against this schema's unions. Flatten it, or have the tool's author " +
  "use a discriminated union";

/** The schema's validator. It throws on a value that would cost it more than a few reads for each branch of a union. */
export function meteredValidator(schema: StandardSchemaV1, described: JsonObject | undefined): Validator {
  const standard = schema["~standard"];
  const width = described ? widestUnion(described) : UNKNOWN_WIDTH;
  if (width < 2 || (described && !JSON.stringify(described).includes('"$ref":'))) return standard;
  // Valibot can leave a branch at its first issue, which is usually the tag.
  const toFirstIssue: Validator = {
    validate: (value) => (schema as ValibotSchema)["~run"]({ value }, { abortEarly: true }),
  };
  return {
    async validate(value) {
      if (!isDeeperThan(value, SHALLOW)) return standard.validate(value);
      const mostReads = FREE_READS + 2 * (width + 1) * countValues(value);
      for (const validator of standard.vendor === "valibot" ? [standard, toFirstIssue] : [standard]) {
        if (await finishesWithin(mostReads, validator, value)) return validator.validate(value);
      }
      throw new Error(TOO_COSTLY);
    },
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
 * The objects in a list are paid for when the list is read. So a check of the user's own that compares them with each
 * other, as a test for duplicates does, is not taken for a runaway union.
 */
async function finishesWithin(mostReads: number, validator: Validator, value: unknown): Promise<boolean> {
  let reads = 0;
  // One view for each object, since a library may remember its answers by identity.
  const known = new Map<object, { view: object; cost: number }>();
  const entryOf = (part: object): { view: object; cost: number } => {
    let entry = known.get(part);
    if (entry) return entry;
    // The view is of a copy, so that a transform which alters its input does not alter it twice.
    const copy = Array.isArray(part) ? [...part] : Object.setPrototypeOf({ ...part }, Object.getPrototypeOf(part));
    entry = { view: new Proxy(copy, handler), cost: costOf(part) };
    known.set(part, entry).set(entry.view, entry);
    return entry;
  };
  const handler: ProxyHandler<object> = {
    get(target, key) {
      const part: unknown = Reflect.get(target, key);
      if (!isContainer(part) || !Object.hasOwn(target, key)) return part;
      const { view, cost } = entryOf(part);
      if (Array.isArray(part) || !Array.isArray(target)) reads += cost;
      if (reads > mostReads) throw new Error(TOO_COSTLY);
      return view;
    },
  };
  try {
    await validator.validate(entryOf(value as object).view);
  } catch {
    // Any other error comes again when the value itself is validated.
  }
  return reads <= mostReads;
}

function costOf(part: object): number {
  if (!Array.isArray(part)) return 1 + Object.keys(part).length;
  return part.reduce<number>((cost, item) => cost + (isPlainObject(item) ? costOf(item) : 1), 1);
}
