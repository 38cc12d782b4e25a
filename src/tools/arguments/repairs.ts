import type { Repair } from "../../core/action.js";
import { UNDECLARED } from "../../schema/faults.js";
import type { Shape } from "../../schema/shape.js";
import { formatPath, isObject, type Json, type JsonObject, type Path } from "../../util/json.js";
import type { Problem } from "../../util/problems.js";
import {
  type ArgumentBounds,
  countValues,
  exactNumber,
  parseStrictly,
  TooManyValues,
  Unreadable,
} from "../../util/strict-json.js";
import { clip, didYouMean } from "../../util/text.js";

/** After this many, each kind of repair has one more entry, which counts the rest. */
const MOST_REPAIRS_LISTED = 20;

/**
 * Lossless repairs, tried only where the schema does not admit a value as it is. A validator may accept more than its
 * shape says, as a preprocessor does, so the places that it faulted, if given, confine the repairs further. With
 * nothing to repair, it gives back the same `args`. Throws `TooManyValues` if decoded text takes them past that limit.
 */
export function repair(
  args: JsonObject,
  root: Shape,
  bounds: ArgumentBounds,
  places: readonly Path[] = [[]],
  earlier: readonly Repair[] = [],
): { args: JsonObject; repairs: Repair[] } {
  const repairs = earlier.map((each) => ({ ...each }));
  const path: (string | number)[] = [];
  let isRepaired = false;
  let valuesLeft: number | undefined;

  function note(kind: Repair["repair"]): void {
    isRepaired = true;
    const summary = repairs.findLast((each, index) => index >= MOST_REPAIRS_LISTED && each.repair === kind);
    if (summary) summary.more = (summary.more ?? 0) + 1;
    else repairs.push({ path: clip(formatPath(path), 200), repair: kind });
  }

  function mendText(text: string, shape: Shape): Json {
    const read = readText(text, { ...bounds, argsDepth: bounds.argsDepth - path.length });
    if (!read || !shape.admits(read.value)) return text;
    if (read.kind === "decoded") {
      valuesLeft ??= (bounds.argsValues ?? Infinity) - countValues(args);
      valuesLeft -= countValues(read.value) - 1;
      if (valuesLeft < 0) throw new TooManyValues(bounds);
    }
    note(read.kind);
    return read.value;
  }

  function mend(original: Json, shape: Shape, faults: Faults | undefined): Json {
    if (!faults || shape.saysNothing) return original;
    const value = typeof original === "string" && !shape.admits(original) ? mendText(original, shape) : original;
    if (typeof value !== "object" || value === null) return value;
    const parent = shape.narrowTo(value);
    /** Undefined for a null that is dropped. */
    const mendAt = (key: string | number, item: Json): Json | undefined => {
      const child = parent.child(key);
      const inner = faults.isHere ? faults : faults.inside.get(key);
      const isOptional = item === null && typeof key === "string" && parent.declares(key) && !parent.requires(key);
      path.push(key);
      const isDropped = inner !== undefined && isOptional && !child.admits(null);
      if (isDropped) note("dropped_null");
      const mended = isDropped ? undefined : mend(item, child, inner);
      path.pop();
      return mended;
    };
    if (Array.isArray(value)) return value.map((item, index) => mendAt(index, item) ?? null);
    const object: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      const mended = mendAt(key, item);
      if (mended !== undefined) object[key] = mended;
    }
    return object;
  }
  const mended = mend(args, root, faultTree(places)) as JsonObject;
  return { args: isRepaired ? mended : args, repairs };
}

/** A place in a value that was faulted, or that holds one which was. */
interface Faults {
  isHere: boolean;
  inside: Map<string | number, Faults>;
}

const FAULTED: Faults = { isHere: true, inside: new Map() };

function faultTree(places: readonly Path[]): Faults {
  const root: Faults = { isHere: places.some((place) => place.length === 0), inside: new Map() };
  for (const place of places) {
    let node = root;
    for (const [depth, key] of place.entries()) {
      if (node.isHere) break;
      const next =
        depth === place.length - 1 ? FAULTED : (node.inside.get(key) ?? { isHere: false, inside: new Map() });
      node.inside.set(key, next);
      node = next;
    }
  }
  return root;
}

function readText(text: string, bounds: ArgumentBounds): { value: Json; kind: Repair["repair"] } | undefined {
  if (text === "true" || text === "false") return { value: text === "true", kind: "boolean" };
  const number = exactNumber(text);
  if (number !== undefined) return { value: number === 0 ? 0 : number, kind: "number" };
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return { value: parseStrictly(text, bounds), kind: "decoded" };
  } catch (error) {
    if (error instanceof Unreadable && !(error instanceof TooManyValues)) return undefined;
    throw error;
  }
}

const MOST_UNDECLARED = 20;

/** Keys that the schema does not declare, in objects that list their properties and are silent about others. */
export function undeclaredKeys(args: JsonObject, root: Shape): Problem[] {
  const problems: Problem[] = [];
  const path: (string | number)[] = [];
  function inspect(value: JsonObject | Json[], shape: Shape): void {
    if (shape.saysNothing) return;
    const parent = shape.narrowTo(value);
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (problems.length >= MOST_UNDECLARED) return;
      path.push(key);
      if (typeof key === "string" && parent.omits(key)) {
        problems.push({ path: [...path], message: UNDECLARED + didYouMean(key, parent.keys()) });
      } else if (isObject(item) || Array.isArray(item)) inspect(item, parent.child(key));
      path.pop();
    }
  }
  inspect(args, root);
  return problems;
}
