import type { Shape } from "../schema/shape.js";
import { isObject, type Json } from "../util/json.js";

/** The types that CEL tells apart, as a message names them. */
export type Kind = "text" | "a number" | "true or false" | "null" | "a list" | "a map" | "a timestamp";

export function kindOf(value: Json): Kind {
  if (value === null) return "null";
  if (typeof value === "object") return isObject(value) ? "a map" : "a list";
  if (typeof value === "boolean") return "true or false";
  return typeof value === "string" ? "text" : "a number";
}

const SAMPLES: Json[] = ["", 0, true, null, [], {}];

/** Undefined if it may be anything. */
export function kindsOf(shape: Shape): Kind[] | undefined {
  const kinds = new Set([...SAMPLES, ...constantsIn(shape)].filter((value) => shape.admits(value)).map(kindOf));
  return kinds.size === SAMPLES.length || kinds.size === 0 ? undefined : [...kinds];
}

/** The values that its `enum` and `const` keywords name. */
export function constantsIn({ branches }: Shape): Json[] {
  const named = branches.flat().flatMap(({ const: one, enum: many }) => (one === undefined ? (many ?? []) : [one]));
  return [...new Set(named)];
}

/** Whether no valid value has the key. `isClosed` says that keys which are not declared are refused. */
export function lacks(shape: Shape, key: string, isClosed: boolean): boolean {
  return shape.child(key).branches.length === 0 || (isClosed && shape.omits(key));
}

/** The shape of a list's items, unless they differ by position. */
export function itemsOf(shape: Shape): Shape | undefined {
  const isTuple = shape.branches.flat().some(({ prefixItems, items }) => Array.isArray(prefixItems ?? items));
  return kindsOf(shape)?.includes("a list") && !isTuple ? narrowed(shape, []).child(0) : undefined;
}

/** Without the branches, such as null, that cannot hold a field or an item. */
export function narrowed(shape: Shape, empty: [] | Record<string, never>): Shape {
  const kept = shape.branches.filter((branch) => branch.every(({ type }) => type !== "null"));
  return kept.length === 1 ? shape.narrowTo(empty) : shape;
}
