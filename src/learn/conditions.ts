// A rule that errors denies, and a learnt rule may only ask. So each condition here gives true or false for any
// arguments that the tool's schema admits, and for any arguments at all where there is no schema.
import { type Kind, kindsOf, narrowed } from "../check/kinds.js";
import type { Shape } from "../schema/shape.js";
import { ITEMS, shapeAt } from "./fields.js";

/** A test of one value, which is never null. A value of another kind than `needs` counts as passing it. */
export interface Test {
  needs?: Kind;
  of(value: string): string;
}

const CEL_TYPES: Partial<Record<Kind, string>> = {
  text: "string",
  "a number": "double",
  "a list": "list",
  "a map": "map",
};

const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

function isIdentifier(key: string): boolean {
  return /^[A-Za-z_]\w*$/.test(key) && !RESERVED.test(key);
}

/** The key must hold no quote or backslash, as no tool's name and no plain key does. */
export function select(holder: string, key: string): string {
  return isIdentifier(key) ? `${holder}.${key}` : `${holder}['${key}']`;
}

/** A condition that holds if any value at the path passes the test. With no test, if there is any value. */
export function anyValueAt(path: readonly string[], args: Shape | undefined, test?: Test): string {
  const inside = (holder: string, shape: Shape | undefined, depth: number): string => {
    const step = path[depth] ?? "";
    const value = step === ITEMS ? `item${holder.startsWith("args") ? "" : depth}` : select(holder, step);
    const valueShape = shapeAt(shape, step);
    const kinds = valueShape && kindsOf(valueShape);
    const next = path[depth + 1];
    const rest: Test | undefined =
      next === undefined
        ? test
        : { needs: next === ITEMS ? "a list" : "a map", of: () => inside(value, valueShape, depth + 1) };

    const guards: string[] = [];
    if (step !== ITEMS && !(shape && narrowed(shape, {}).requires(step))) {
      guards.push(isIdentifier(step) ? `has(${value})` : `'${step}' in ${holder}`);
    }
    if (kinds?.includes("null") ?? true) guards.push(`${value} != null`);
    const isKindSure = !rest?.needs || kinds?.every((kind) => kind === "null" || kind === rest.needs);
    const tests = rest ? [rest.of(value)] : [];
    if (rest?.needs && !isKindSure) tests.unshift(`type(${value}) != ${CEL_TYPES[rest.needs]}`);
    const either = tests.join(" || ");
    const last = guards.length > 0 && either.includes(" || ") ? `(${either})` : either;
    const all = [...guards, last].filter((part) => part !== "").join(" && ") || "true";
    return step === ITEMS ? `${holder}.exists(${value}, ${all})` : all;
  };
  return inside("args", args, 0);
}
