export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
export type Path = readonly (string | number)[];

export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `items[2].price`. An odd key is quoted, so that the path stays unambiguous. */
export function formatPath(path: Path): string {
  return path
    .map((part, depth) => {
      if (typeof part === "number") return `[${part}]`;
      if (!/^[\p{L}_$][\p{L}\p{N}_$-]*$/u.test(part)) return `[${JSON.stringify(part)}]`;
      return depth === 0 ? part : `.${part}`;
    })
    .join("");
}

/** The defined fields of both. An undefined field is skipped, as it is once it is stored. */
export function merge<T extends object>(base: T, patch: Partial<T> | undefined): T {
  return addDefined(addDefined({} as T, base), patch);
}

function addDefined<T extends object>(target: T, fields: Partial<T> | undefined): T {
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined) target[key] = value;
  }
  return target;
}

/** `{ ...base, ...more }` for the path that every call takes. On Node 20, a spread that gains keys is 20 times slower. */
export function extend<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}

/** The value under a key that a user chose. It is never an inherited one, such as `constructor`. */
export function ownValue<Value>(object: Readonly<Record<string, Value>>, key: string): Value | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Whether `result` has every value of `given` unchanged. It may have gained keys. */
export function keeps(result: Json | undefined, given: Json): boolean {
  if (Array.isArray(given)) {
    return Array.isArray(result) && result.length === given.length && given.every((item, i) => keeps(result[i], item));
  }
  if (!isObject(given)) return result === given;
  return isObject(result) && Object.keys(given).every((key) => keeps(result[key], given[key] as Json));
}

/** What is left of dotted paths inside this key, or undefined if one ends at it. `*` is any key, and `**` any depth. */
export function pathsInside(key: string, paths: readonly string[]): string[] | undefined {
  const inside = new Set<string>();
  for (const whole of paths) {
    const isDeep = whole.startsWith("**.");
    const path = isDeep ? whole.slice(3) : whole;
    if (path === key || path === "*") return undefined;
    if (isDeep) inside.add(whole);
    if (path.startsWith(key) && path[key.length] === ".") inside.add(path.slice(key.length + 1));
    else if (path.startsWith("*.")) inside.add(path.slice(2));
  }
  return [...inside];
}
