import { ALL_UNKNOWN, UNKNOWN } from "../core/facts.js";
import type { FactBook } from "../core/rulebook.js";
import { digestOf } from "../util/digest.js";
import { matcher } from "../util/globs.js";
import type { Json, Path } from "../util/json.js";
import { environmentFor } from "./cel/environment.js";
import { fromCel, isFactKey, toCel } from "./cel/values.js";
import { BOOLEAN, callVariables, compileExpression, type Expected, type Expression } from "./expressions.js";
import type { FactSourceData, PolicyData } from "./schema.js";

/** Runs one part of a compilation, and notes its fault under that path. */
export type Attempt = <T>(path: Path, compile: () => T) => T | undefined;

type Learnt = ReturnType<FactBook["learn"]>;

interface Source {
  covers(tool: string): boolean;
  learn(variables: { result: unknown }): Learnt;
  /** What the call alone teaches. Whatever needs its result is unknown. */
  learnWithoutResult(variables: object): Learnt;
  allUnknown: Learnt;
}

const EXPECTED: Record<"each" | "when" | "key" | "value", Expected | undefined> = {
  each: { types: /^list/, inWords: "a list" },
  when: BOOLEAN,
  key: { types: /^(u?int|double|string)$/, inWords: "text or a number" },
  value: undefined,
};

/** Every source of every fact, with its place in the policy. */
export function factSources(facts: PolicyData["facts"]): { name: string; source: FactSourceData; path: Path }[] {
  return Object.entries(facts ?? {}).flatMap(([name, given]) =>
    [given]
      .flat()
      .map((source, i) => ({ name, source, path: Array.isArray(given) ? ["facts", name, i] : ["facts", name] })),
  );
}

export function compileFacts(facts: PolicyData["facts"], attempt: Attempt): FactBook | undefined {
  const sources = factSources(facts).map(({ name, source, path }) => compileSource(name, source, path, attempt));
  if (sources.length === 0) return undefined;
  return {
    // The number rises when the same definitions come to teach something else, so that stored facts are learnt again.
    digest: attempt(["facts"], () => digestOf([2, facts]).slice(0, 16)) ?? "",
    covers: (tool) => sources.some(({ covers }) => covers(tool)),
    learn(call, result) {
      const covering = sources.filter(({ covers }) => covers(call.tool));
      if (result === ALL_UNKNOWN) return covering.flatMap(({ allUnknown }) => allUnknown);
      if (result === UNKNOWN) return covering.flatMap((source) => source.learnWithoutResult(callVariables(call)));
      const variables = { ...callVariables(call), result: unlessItFails(() => toCel(result)) };
      return covering.flatMap(({ learn }) => learn(variables));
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
    const given = key?.(variables);
    if (!isFactKey(given)) return [];
    const learnt: Json | undefined = data.forget ? undefined : fromCel(value ? value(variables) : variables.item);
    return [{ name, key: String(given), value: learnt }];
  };
  // Without `each`, the item is the result. A text that only mentions either name errs on the side of doubt.
  const readsResult = (part: keyof typeof EXPECTED, fallback = ""): boolean =>
    (each ? /\bresult\b/ : /\b(result|item)\b/).test(String(data[part] ?? fallback));
  const allUnknown: Learnt = [{ name, key: "", value: ALL_UNKNOWN }];
  const guessItem = (variables: { item: unknown }): Learnt => {
    if (when && !readsResult("when") && when(variables) !== true) return [];
    if (readsResult("key")) return allUnknown;
    if (!readsResult("when") && (data.forget || !readsResult("value", "item"))) return learnItem(variables);
    const given = key?.(variables);
    return isFactKey(given) ? [{ name, key: String(given), value: UNKNOWN }] : [];
  };
  return {
    covers: matcher([data.from].flat()),
    allUnknown,
    learnWithoutResult(variables) {
      if (readsResult("each")) return allUnknown;
      const items = each ? unlessItFails(() => each(variables)) : [null];
      if (!Array.isArray(items)) return allUnknown;
      return items.flatMap((item) => unlessItFails(() => guessItem({ ...variables, item })) ?? allUnknown);
    },
    learn(variables) {
      const items = each ? unlessItFails(() => each(variables)) : [variables.result];
      if (!Array.isArray(items)) return [];
      return items.flatMap((item) => unlessItFails(() => learnItem({ ...variables, item })) ?? []);
    },
  };
}

// A result of another shape, such as "not found", is normal, and simply teaches nothing.
function unlessItFails<T>(evaluate: () => T): T | undefined {
  try {
    return evaluate();
  } catch {
    return undefined;
  }
}
