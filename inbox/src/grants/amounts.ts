import type { Json } from "../../../src/util/json.js";

interface Amount {
  expression: string;
  name: string;
  value: string | number;
}

/** The arguments that a grant could add up. Those in lists are left out, since another call's list differs. */
export function amountsIn(value: Json, expression = "args", path: string[] = []): Amount[] {
  if (typeof value === "number" || typeof value === "string")
    return /^\d+(\.\d+)?$/.test(String(value)) ? [{ expression, name: path.join("."), value }] : [];
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const isPlain = /^[a-z_]\w*$/i.test(key) && !["in", "true", "false", "null"].includes(key);
    return amountsIn(item, expression + (isPlain ? `.${key}` : `[${JSON.stringify(key)}]`), [...path, key]);
  });
}
