import { DEFAULT_BOUNDS } from "../core/bounds.js";
import { ALL_UNKNOWN, UNKNOWN } from "../core/facts.js";
import { type FactBook, OverBudget } from "../core/rulebook.js";
import { digestOf } from "../util/digest.js";
import { matcher } from "../util/globs.js";
import { extend, type Json, type Path } from "../util/json.js";
import { spend, spendOnError, spendOnText, withinBudget } from "./cel/budget.js";
import { environmentFor } from "./cel/environment.js";
import type { Expression } from "./cel/evaluator.js";
import { fromCel, isFactKey } from "./cel/values.js";
import { BOOLEAN, callVariables, compileExpression, type Expected } from "./expressions.js";
import type { FactSourceData, PolicyData } from "./schema.js";

/** Runs one part of a compilation, and notes its fault under that path. */
export type Attempt = <T>(path: Path, compile: () => T) => T | undefined;

/** `lacksValue` marks a fact that is forgotten only because a result about its key has no value for it. */
type Learnt = (ReturnType<FactBook["learn"]>[number] & { lacksValue?: true })[];

interface Source {
  covers(tool: string): boolean;
  learn(variables: { result: unknown }): Learnt;
  /** What the call alone teaches. Whatever needs its result is unknown. */
  learnWithoutResult(variables: object): Learnt;
  allUnknown: Learnt;
}

/** Each fact is hashed and written. */
const STEPS_PER_FACT = 10;

const EXPECTED: Record<"each" | "when" | "key" | "value", Expected | undefined> = {
  each: { types: /^list/, inWords: "a list" },
  when: BOOLEAN,
  key: { types: /^(u?int|double|string)$/, inWords: "text or a number" },
  value: undefined,
};

/** Each of the things that a key holds, with its place, whether the key holds one or a list. */
export function placed<Item>(path: Path, given: Item | Item[] | undefined): [Path, Item][] {
  if (given === undefined) return [];
  return Array.isArray(given) ? given.map((item, index) => [[...path, index], item]) : [[path, given]];
}

/** Every source of every fact, with its place in the policy. */
export function factSources(facts: PolicyData["facts"]): { name: string; source: FactSourceData; path: Path }[] {
  return Object.entries(facts ?? {}).flatMap(([name, given]) =>
    placed(["facts", name], given).map(([path, source]) => ({ name, source, path })),
  );
}

export function compileFacts(facts: PolicyData["facts"], steps: number, attempt: Attempt): FactBook | undefined {
  const sources = factSources(facts).map(({ name, source, path }) => compileSource(name, source, path, attempt));
  if (sources.length === 0) return undefined;
  const setSteps = steps === DEFAULT_BOUNDS.expressionSteps ? [] : [steps];
  return {
    // The number rises when the same definitions come to teach something else, so that stored facts are learnt again.
    digest: attempt(["facts"], () => digestOf([3, facts, ...setSteps]).slice(0, 16)) ?? "",
    covers: (tool) => sources.some(({ covers }) => covers(tool)),
    learn(call, result) {
      const covering = sources.filter(({ covers }) => covers(call.tool));
      if (result === ALL_UNKNOWN) return covering.flatMap(({ allUnknown }) => allUnknown);
      const work = { steps: 0 };
      const unlessOverBudget = (learn: () => Learnt): Learnt | undefined => {
        try {
          return withinBudget(steps, work, learn);
        } catch (error) {
          if (error instanceof OverBudget) return undefined;
          throw error;
        }
      };
      // A result that takes too much work to read is like one that cannot be had.
      const variables = callVariables(call);
      const learnt = covering.flatMap(
        ({ learn, learnWithoutResult, allUnknown }) =>
          (result === UNKNOWN ? undefined : unlessOverBudget(() => learn({ ...variables, result }))) ??
          unlessOverBudget(() => learnWithoutResult(variables)) ??
          allUnknown,
      );
      // Another source may have found a value in the same result, and the later one wins.
      return [...learnt.filter(({ lacksValue }) => lacksValue), ...learnt.filter(({ lacksValue }) => !lacksValue)];
    },
  };
}

function compileSource(name: string, data: FactSourceData, path: Path, attempt: Attempt): Source {
  const [each, when, key, value] = (["each", "when", "key", "value"] as const).map((part): Expression | undefined => {
    if (data[part] === undefined) return undefined;
    return attempt([...path, part], () =>
      compileExpression(String(data[part]), environmentFor("fact"), EXPECTED[part]),
    );
  });
  const learnItem = (variables: { item: unknown }): Learnt => {
    if (when && when(variables) !== true) return [];
    if (data.forget || !namesItsKey) return underKey(variables, () => (data.forget ? undefined : valueFrom(variables)));
    // The latest result for a key wins, even one that has no value for it.
    const learnt = underKey(variables, () => unlessItFails(() => valueFrom(variables)));
    return learnt.map((fact) => (fact.value === undefined ? { ...fact, lacksValue: true } : fact));
  };
  const valueFrom = (variables: { item: unknown }): Json => {
    if (value || each) return fromCel(value ? value(variables) : variables.item);
    // Keeping the result as it is takes no expression, so only the bound on its size applies.
    return withinBudget(Infinity, { steps: 0 }, () => fromCel(variables.item));
  };
  const underKey = (variables: object, valueOfFact: () => Json | undefined): Learnt => {
    const given = key?.(variables);
    spend(STEPS_PER_FACT);
    spendOnText(given);
    return isFactKey(given) ? [{ name, key: String(given), value: valueOfFact() }] : [];
  };
  // Without `each`, the item is the result. A text that only mentions either name errs on the side of doubt.
  const readsResult = (part: keyof typeof EXPECTED, fallback = ""): boolean =>
    (each ? /\bresult\b/ : /\b(result|item)\b/).test(String(data[part] ?? fallback));
  // Otherwise a result such as "Busy" would seem to be about the key in its call.
  const namesItsKey = readsResult("key") || (readsResult("each") && /\bitem\b/.test(String(data.key)));
  const allUnknown: Learnt = [{ name, key: "", value: ALL_UNKNOWN }];
  const guessItem = (variables: { item: unknown }): Learnt => {
    if (when && !readsResult("when") && when(variables) !== true) return [];
    if (readsResult("key")) return allUnknown;
    if (!readsResult("when") && (data.forget || !readsResult("value", "item"))) return learnItem(variables);
    return underKey(variables, () => UNKNOWN);
  };
  return {
    covers: matcher([data.from].flat()),
    allUnknown,
    learnWithoutResult(variables) {
      if (readsResult("each")) return allUnknown;
      const items = each ? unlessItFails(() => each(variables)) : [null];
      if (!Array.isArray(items)) return allUnknown;
      return items.flatMap((item) => unlessItFails(() => guessItem(withItem(variables, item))) ?? allUnknown);
    },
    learn(variables) {
      const items = each ? unlessItFails(() => each(variables)) : [variables.result];
      if (!Array.isArray(items)) return [];
      return items.flatMap((item) => unlessItFails(() => learnItem(withItem(variables, item))) ?? []);
    },
  };
}

function withItem(variables: object, item: unknown): { item: unknown } {
  spend(2);
  return extend(variables, { item });
}

// A result of another shape, such as "not found", is normal.
function unlessItFails<T>(evaluate: () => T): T | undefined {
  try {
    return evaluate();
  } catch {
    spendOnError();
    return undefined;
  }
}
