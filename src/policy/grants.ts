import { LRUCache } from "lru-cache";
import type { GrantRules, Measures, Rule } from "../core/rulebook.js";
import { digestOf } from "../util/digest.js";
import { parseDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { compileApplies, compileSum } from "./expressions.js";
import type { PolicyData } from "./schema.js";

/** Undefined unless the policy allows grants. */
export function compileGrantRules(data: PolicyData, rules: readonly Rule[], steps: number): GrantRules | undefined {
  const longestMs = parseDuration(data.approval?.grants);
  if (longestMs === undefined) return undefined;
  const digests = new Map<string, string>();
  for (const [index, { name, then }] of rules.entries()) {
    const rule = data.rules?.[index];
    if (then === "ask" && rule?.enforce !== false)
      digests.set(name, digestOf([rule, data.define ?? null, data.facts ?? null]));
  }
  const part = <Compiled>(
    key: string,
    source: string | undefined,
    compile: (source: string, steps: number) => Compiled,
  ) => {
    try {
      return source === undefined ? undefined : compile(source, steps);
    } catch (error) {
      throw new Error(`${key}: ${messageOf(error)}`);
    }
  };
  const compiled = new LRUCache<string, Measures>({ max: 100 });
  return {
    longestMs,
    digests,
    measures({ when, sum }) {
      const key = JSON.stringify([when, sum]);
      const measures = compiled.get(key) ?? {
        applies: part("when", when, (source) => compileApplies(source, steps, false)),
        measure: part("sum", sum, compileSum),
      };
      compiled.set(key, measures);
      return measures;
    },
  };
}
