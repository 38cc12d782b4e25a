// A wrong total is worse than none, so only what is known to be an amount is added up, and only with its like.
import Big from "big.js";
import type { Action } from "../../../src/core/views.js";
import { MASK } from "../../../src/util/hider.js";
import { isObject, type Json } from "../../../src/util/json.js";
import { briefly, fieldsOf, groupBy, namesIn, wordsIn } from "./fields.js";

export interface Total {
  tool: string;
  field: string;
  /** A currency or the like. Empty if the steps name none. */
  unit: string;
  steps: number;
  /** An exact decimal. Absent if some step masks or lacks its amount or its unit. */
  sum?: string;
}

const AMOUNT = /^(amount|total|subtotal|cost|fee|cents|credits|points|quantity|qty)$/;
const NO_AMOUNT = /^(ids?|number|no|code|ref|key|type|rate|percent|pct|per|unit|max|min|limit|currency|at|date)$/;
const UNIT = /^(currency|ccy|curr|units?|asset|coin|symbol|denomination)$/;
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));

export function decimalOf(value: Json | undefined): Big | undefined {
  const isDecimal = typeof value === "number" || (typeof value === "string" && /^-?\d{1,40}(\.\d{1,40})?$/.test(value));
  return isDecimal ? new Big(value) : undefined;
}

/** Of steps with one tool: the arguments whose name says that they are amounts, or that one of the limits sums. */
export function amountFieldsOf(steps: Action[]): string[] {
  const all = steps.map(({ args }) => fieldsOf(args));
  const isSummed = (name: string): boolean =>
    steps.every(({ explanation }, index) => {
      const value = decimalOf(all[index]?.get(name));
      // A limit that only counts calls takes 1 from each.
      return explanation?.limits.some(({ amount }) => amount !== "1" && amount === value?.toFixed());
    });
  return namesIn(all).filter((name) => {
    const words = wordsIn(name);
    if (words.some((word) => NO_AMOUNT.test(word))) return false;
    const hasNumbers = all.some((fields) => fields.get(name) === MASK || decimalOf(fields.get(name)));
    return hasNumbers && (words.some((word) => AMOUNT.test(word)) || isSummed(name));
  });
}

/** A tool may look its currency up, so the context and the preview are read as well as the arguments. */
export function unitOf({ args, context = {}, preview }: Action): string {
  const named = [args, context, preview?.details]
    .flatMap((source) => (isObject(source) ? [...fieldsOf(source)].sort(([a], [b]) => a.localeCompare(b)) : []))
    .flatMap(([name, value]) => {
      if (typeof value === "string" && CURRENCIES.has(value)) return value;
      const words = wordsIn(name);
      const isUnit = words.some((word) => UNIT.test(word)) && !words.some((word) => /^(price|amount|cost)$/.test(word));
      if (!isUnit || (typeof value === "number" && words.at(-1)?.startsWith("unit"))) return [];
      const text = typeof value === "string" ? value : briefly(value);
      return CURRENCIES.has(text.toUpperCase()) ? text.toUpperCase() : text;
    });
  const signs = (preview?.summary.match(/[A-Z]{0,3}\p{Sc}|\b[A-Z]{3}\b/gu) ?? []).filter(
    (sign) => /\p{Sc}/u.test(sign) || CURRENCIES.has(sign),
  );
  return [...new Set(named.some((unit) => CURRENCIES.has(unit)) ? named : [...named, ...signs])].join(" ");
}

/** The totals of `counted`. All of the plan's `steps` decide which arguments are amounts, so unticking changes none. */
export function totalsOf(counted: Action[], steps: Action[]): Total[] {
  return groupBy(counted, ({ tool }) => tool).flatMap((ofTool) => {
    const tool = ofTool[0]?.tool ?? "";
    const groups = groupBy(ofTool, unitOf);
    const alike = steps.filter((step) => step.tool === tool);
    // A step that the policy allows has no preview, which may be where the others name their currency.
    const needsUnit = alike.some(unitOf);
    return amountFieldsOf(alike).flatMap((field) =>
      groups.map((group): Total => {
        const unit = unitOf(group[0] as Action);
        const values = group.flatMap(({ args }) => decimalOf(fieldsOf(args).get(field)) ?? []);
        const isWhole = values.length === group.length && !unit.includes(MASK) && (unit !== "" || !needsUnit);
        const sum = isWhole ? values.reduce((all, value) => all.plus(value)).toFixed() : undefined;
        return { tool, field, unit, steps: group.length, sum };
      }),
    );
  });
}
