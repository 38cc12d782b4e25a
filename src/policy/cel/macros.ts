import { spendOnError } from "./budget.js";
import { asBoolean } from "./operators.js";

/** One of a macro's expressions, worked out for an item. */
export type Body = (item: unknown) => unknown;

/** The macros that name a variable for each item. Only `map` may have a second body. */
export const MACROS: Record<string, (items: unknown[], first: Body, second?: Body) => unknown> = {
  all: (items, test) => shortCircuit(items, test, false),
  exists: (items, test) => shortCircuit(items, test, true),
  exists_one: (items, test) => filter(items, test).length === 1,
  filter,
  map: (items, first, second) => (second ? filter(items, first).map(second) : items.map(first)),
};

function filter(items: unknown[], test: Body): unknown[] {
  return items.filter((item) => asBoolean(test(item)));
}

/** `||` if `decisive` is true, and `&&` if it is false. A decisive item hides any error but a spent budget. */
export function shortCircuit<Item>(items: readonly Item[], test: (item: Item) => unknown, decisive: boolean): boolean {
  let failure: unknown;
  for (const item of items) {
    try {
      if (asBoolean(test(item)) === decisive) return decisive;
    } catch (error) {
      spendOnError();
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return !decisive;
}
