import type { Environment } from "@marcbachmann/cel-js";
import type { Limit, Reason, Rule, Situation, Work } from "../core/rulebook.js";
import { clip } from "../util/text.js";
import { withinBudget } from "./cel/budget.js";
import { environmentFor } from "./cel/environment.js";
import type { Expression } from "./cel/evaluator.js";
import { toDecimal } from "./cel/numbers.js";
import { nodesIn, parseExpression } from "./cel/syntax.js";
import { Timestamp } from "./cel/time.js";
import { inBothReadings, onceEachReading } from "./cel/unicode-forms.js";
import { CallCounts, FactMap, fromCel } from "./cel/values.js";
import { AMOUNT, asTruth, BOOLEAN, callVariables, compileExpression } from "./expressions.js";

/** `${…}` in a reason. `$${` stands for the characters themselves. */
const PLACEHOLDER = /\$(\$?)\{([^}]*)\}/g;

/** What the model is told in place of a value that comes from the context. */
const HIDDEN = "[hidden]";

/** The names that CEL has, and that its environment does not list. */
const KEYWORDS = ["true", "false", "null", "in"];

/** The source of each expression that a reason quotes. */
export function expressionsIn(reason: string): string[] {
  return [...reason.matchAll(PLACEHOLDER)].flatMap(([, escaped, source = ""]) => (escaped ? [] : source));
}

/** Whether an expression has one of these variables. Throws if it does not parse. */
export function namesAny(source: string, names: ReadonlySet<string>): boolean {
  return nodesIn(parseExpression(source)).some((node) => node.op === "id" && names.has(node.args));
}

/** The language of one policy's rules: CEL, with its facts and its named expressions. */
export class Conditions {
  readonly #factNames: readonly string[];
  readonly #bound: number;
  readonly #named = new Map<string, Expression>();
  readonly #base: Environment;
  /** `context`, and the named expressions that read it. */
  readonly #contextNames: Set<string>;
  #extended: Environment | undefined;
  // Every rule sees the same situation, so its variables are built once.
  #latest: { situation: Situation; variables: object; onReasons: Work } | undefined;

  /** Policies could define `context` before it was built in. In one that does, the name keeps that meaning. */
  constructor(factNames: readonly string[], bound: number, definesContext: boolean) {
    this.#base = environmentFor(definesContext ? "conditionWithoutContext" : "condition");
    this.#contextNames = new Set(definesContext ? [] : ["context"]);
    this.#bound = bound;
    this.#factNames = factNames;
  }

  /** Names an expression for what is compiled after it. It is worked out at most once a call, and only if used. */
  define(name: string, source: string): void {
    const environment = this.#environment();
    if (name === "facts" || KEYWORDS.includes(name) || environment.hasVariable(name))
      throw new Error("this name is taken");
    // Registered even if it fails to compile, so that its users report no fault of their own.
    this.#extended = environment.clone().registerVariable(name, "dyn");
    this.#named.set(name, compileExpression(source, environment));
    if (this.readsContext(source)) this.#contextNames.add(name);
  }

  /** Throws if the source does not parse. */
  readsContext(source: string): boolean {
    return namesAny(source, this.#contextNames);
  }

  /** A computed maximum. One below zero leaves no room. */
  maximum(source: string): NonNullable<Limit["maxFor"]> {
    const evaluate = compileExpression(source, this.#environment(), AMOUNT);
    return (situation, work) => {
      const max = toDecimal(withinBudget(this.#bound, work, () => evaluate(this.#scopeOf(situation).variables)));
      return max.gt(0) ? max.toFixed() : "0";
    };
  }

  /**
   * A rule's `matches`. Where Unicode form decides, an `allow` rule does not match, and any other does. Throws if
   * the source is not a CEL expression that gives true or false.
   */
  condition(source: string, then: Rule["then"]): Rule["matches"] {
    const evaluate = compileExpression(source, this.#environment(), BOOLEAN);
    const holdsIn = (situation: Situation): boolean => asTruth(evaluate(this.#scopeOf(situation).variables));
    return (situation, work = { steps: 0 }) =>
      withinBudget(this.#bound, work, () => inBothReadings(then !== "allow", () => holdsIn(situation)));
  }

  /** A value that cannot be worked out shows as "?": a reason never changes a verdict, so reasons have a budget apart. */
  reason(template: string): Reason {
    const sources = expressionsIn(template);
    const values = new Map(sources.map((source) => [source, compileExpression(source, this.#environment())]));
    const hidden = sources.filter((source) => this.readsContext(source));
    return (situation, reader) =>
      template.replace(PLACEHOLDER, (whole, escaped: string, source: string) => {
        if (escaped) return whole.slice(1);
        if (reader === "model" && hidden.includes(source)) return HIDDEN;
        try {
          const { variables, onReasons } = this.#scopeOf(situation);
          const value = withinBudget(this.#bound, onReasons, () => fromCel(values.get(source)?.(variables)));
          return clip(typeof value === "string" ? value : JSON.stringify(value), 300);
        } catch {
          return "?";
        }
      });
  }

  #environment(): Environment {
    if (this.#extended || this.#factNames.length === 0) return this.#extended ?? this.#base;
    const schema = Object.fromEntries(this.#factNames.map((name) => [name, "map<dyn, dyn>"]));
    this.#extended = this.#base.clone().registerVariable({ name: "facts", schema });
    return this.#extended;
  }

  #scopeOf(situation: Situation): { variables: object; onReasons: Work } {
    if (this.#latest?.situation === situation) return this.#latest;
    const calls = new CallCounts();
    for (const [tool, count] of situation.calls) calls.set(tool, BigInt(count));
    const variables = Object.assign(callVariables(situation), {
      now: Timestamp.fromMillis(situation.now),
      session: { id: situation.session, tainted: situation.tainted, held: BigInt(situation.held ?? 0), calls },
      facts: new Map(this.#factNames.map((name) => [name, new FactMap(situation.facts, name)])),
    });
    for (const [name, evaluate] of this.#named) {
      Object.defineProperty(variables, name, { get: onceEachReading(() => evaluate(variables)) });
    }
    this.#latest = { situation, variables, onReasons: { steps: 0 } };
    return this.#latest;
  }
}
