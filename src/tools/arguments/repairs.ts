import type { Repair } from "../../core/action.js";
import { UNDECLARED } from "../../schema/json-schema.js";
import type { Shape } from "../../schema/shape.js";
import { formatPath, isObject, type Json, type JsonObject, type Path } from "../../util/json.js";
import type { Problem } from "../../util/problems.js";
import { type ArgumentBounds, exactNumber, parseStrictly, Unreadable } from "../../util/strict-json.js";
import { didYouMean } from "../../util/text.js";

/**
 * Lossless repairs, tried only where the schema does not admit a value as it is. A validator may accept more than its
 * shape says, as a preprocessor does, so its `problems`, if given, confine the repairs further.
 */
export function repair(
  args: JsonObject,
  root: Shape,
  bounds: ArgumentBounds,
  problems?: readonly Problem[],
): { args: JsonObject; repairs: Repair[] } {
  const fails = failureTest(problems);
  const repairs: Repair[] = [];
  const note = (path: Path, kind: Repair["repair"]): void =>
    void repairs.push({ path: formatPath(path), repair: kind });

  function mend(given: Json, shape: Shape, path: Path): Json {
    if (shape.saysNothing) return given;
    let value = given;
    if (typeof given === "string" && !shape.admits(given) && fails(path)) {
      const read = readText(given, { ...bounds, argsDepth: bounds.argsDepth - path.length });
      if (read && shape.admits(read.value)) {
        value = read.value;
        note(path, read.kind);
      }
    }
    if (typeof value !== "object" || value === null) return value;
    const parent = shape.narrowTo(value);
    if (Array.isArray(value)) return value.map((item, index) => mend(item, parent.child(index), [...path, index]));
    const object: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      const child = parent.child(key);
      const isUnwantedNull =
        item === null && !child.admits(null) && !parent.requires(key) && parent.keys().includes(key);
      if (isUnwantedNull && fails([...path, key])) note([...path, key], "dropped_null");
      else object[key] = mend(item, child, [...path, key]);
    }
    return object;
  }
  return { args: mend(args, root, []) as JsonObject, repairs };
}

/** Whether a place lies at, inside or around one of the problems. */
function failureTest(problems: readonly Problem[] | undefined): (path: Path) => boolean {
  if (!problems) return () => true;
  const lineage = (path: Path): string[] => ["", ...path.map((_, depth) => formatPath(path.slice(0, depth + 1)))];
  const places = new Set(problems.map(({ path }) => formatPath(path)));
  const around = new Set(problems.flatMap(({ path }) => lineage(path)));
  return (path) => around.has(formatPath(path)) || lineage(path).some((place) => places.has(place));
}

function readText(text: string, bounds: ArgumentBounds): { value: Json; kind: Repair["repair"] } | undefined {
  if (text === "true" || text === "false") return { value: text === "true", kind: "boolean" };
  const number = exactNumber(text);
  if (number !== undefined) return { value: number === 0 ? 0 : number, kind: "number" };
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return { value: parseStrictly(text, bounds), kind: "decoded" };
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** The value with the schema's defaults filled in for absent keys. */
export function withDefaults(value: Json, shape: Shape): Json {
  if (typeof value !== "object" || value === null || shape.saysNothing) return value;
  const parent = shape.narrowTo(value);
  if (Array.isArray(value)) return value.map((item, index) => withDefaults(item, parent.child(index)));
  const entries = Object.entries(value).map(([key, item]) => [key, withDefaults(item, parent.child(key))]);
  for (const key of parent.keys()) {
    const child = parent.child(key);
    const fallback = Object.hasOwn(value, key) ? undefined : child.defaultValue();
    if (fallback !== undefined && child.admits(fallback)) entries.push([key, structuredClone(fallback)]);
  }
  return Object.fromEntries(entries);
}

const MOST_UNDECLARED = 20;

/** Keys that the schema does not declare, in objects that list their properties and are silent about others. */
export function undeclaredKeys(args: JsonObject, root: Shape): Problem[] {
  const problems: Problem[] = [];
  function inspect(value: JsonObject | Json[], shape: Shape, path: Path): void {
    if (shape.saysNothing) return;
    const parent = shape.narrowTo(value);
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (problems.length >= MOST_UNDECLARED) return;
      if (typeof key === "string" && parent.omits(key)) {
        problems.push({ path: [...path, key], message: UNDECLARED + didYouMean(key, parent.keys()) });
      } else if (isObject(item) || Array.isArray(item)) inspect(item, parent.child(key), [...path, key]);
    }
  }
  inspect(args, root, []);
  return problems;
}
