// A plan's arguments, read as the columns of a table.
import type { Action } from "../../../src/core/views.js";
import { formatPath, isObject, type Json, type JsonObject } from "../../../src/util/json.js";
import { clip } from "../../../src/util/text.js";

export type Fields = Map<string, Json>;

const DEEPEST = 3;
const MOST_COLUMNS = 4;
/** Of one step. Its own page has the rest. */
const MOST_FIELDS = 40;

/** Each value by its path, such as `money.amount`. A list is one value. */
export function fieldsOf(object: JsonObject): Fields {
  const leaves = (value: Json, path: string[]): [string, Json][] =>
    isObject(value) && path.length < DEEPEST && (path.length === 0 || Object.keys(value).length > 0)
      ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key]))
      : [[formatPath(path), value]];
  return new Map(leaves(object, []));
}

export function namesIn(all: Fields[]): string[] {
  return [...new Set(all.flatMap((fields) => [...fields.keys()].slice(0, MOST_FIELDS)))];
}

/** The lower-case words of a name in snake_case or camelCase. */
export function wordsIn(name: string): string[] {
  return name.split(/[^\p{L}]+|(?<=\p{Ll})(?=\p{Lu})/u).map((word) => word.toLowerCase());
}

/** A value on one line. Text that would pass for another type is quoted. */
export function briefly(value: Json | undefined, most = 60): string {
  if (value === undefined) return "none";
  const isPlain = typeof value === "string" && !/^$|^[\s"[{]|\s$|^(true|false|null|none|[-\d.e+]+)$/i.test(value);
  return clip(isPlain ? value : JSON.stringify(value), most);
}

/** The largest group comes first. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string | undefined): T[][] {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()].sort((left, right) => right.length - left.length);
}

export interface Layout {
  /** The plan's commonest tool. The columns are its arguments. */
  tool: string;
  columns: string[];
  numeric: string[];
  /** The arguments that all of that tool's steps have alike, which are shown once. */
  shared: Fields;
}

export function layoutOf(steps: Action[]): Layout {
  const [main = []] = groupBy(steps, ({ tool }) => tool);
  const all = main.map(({ args }) => fieldsOf(args));
  const names = main.length > 1 ? namesIn(all) : [];
  const isAlike = (name: string): boolean => groupBy(all, (fields) => JSON.stringify(fields.get(name))).length === 1;
  return {
    tool: main[0]?.tool ?? "",
    columns: names.filter((name) => !isAlike(name)).slice(0, MOST_COLUMNS),
    numeric: names.filter((name) => all.every((fields) => typeof (fields.get(name) ?? 0) === "number")),
    shared: new Map(names.filter(isAlike).map((name) => [name, all[0]?.get(name) ?? null])),
  };
}
