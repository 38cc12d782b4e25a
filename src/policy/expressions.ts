import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import { groupOf } from "../core/charges.js";
import { type Call, type Measure, type Measures, OverBudget, type Work } from "../core/rulebook.js";
import type { PolicyKey } from "../tools/gated-tool.js";
import { messageOf } from "../util/errors.js";
import { didYouMean, sentence } from "../util/text.js";
import { spend, withinBudget } from "./cel/budget.js";
import { environmentFor } from "./cel/environment.js";
import { type Expression, evaluatorFor, stepsOf } from "./cel/evaluator.js";
import { toDecimal } from "./cel/numbers.js";
import { isName, nodesIn, parseExpression } from "./cel/syntax.js";
import { typeOf } from "./cel/type-check.js";
import { inBothReadings } from "./cel/unicode-forms.js";
import { fromCel } from "./cel/values.js";

/** The CEL types that an expression may give, and how to say so. */
export interface Expected {
  types: RegExp;
  inWords: string;
}

export const BOOLEAN: Expected = { types: /^bool$/, inWords: "true or false" };
export const AMOUNT: Expected = { types: /^(u?int|double|string)$/, inWords: "a number" };

/** Throws, with a hint where there is one, if the source is not CEL that gives what is expected. */
export function compileExpression(source: string, environment: Environment, expected?: Expected): Expression {
  let program: Expression;
  let steps: number;
  try {
    const root = parseExpression(source);
    if (nodesIn(root).some(testsPresenceOfCalls)) {
      throw new Error("session.calls has a count for every tool, so this is always true. Compare the count with 0");
    }
    const type = typeOf(root, environment);
    if (expected && type !== "dyn" && !expected.types.test(type))
      throw new Error(`it gives ${type}, not ${expected.inWords}`);
    program = evaluatorFor(root);
    steps = stepsOf(root);
  } catch (error) {
    const summary = summaryOf(error);
    throw new Error(`${sentence(summary)}${hintFor(summary, source, environment)}`);
  }
  return (variables) => {
    try {
      spend(steps);
      return program(variables);
    } catch (error) {
      throw error instanceof OverBudget ? error : new Error(summaryOf(error));
    }
  };
}

/** The amount, as an exact decimal. It throws for one that is negative or not a number. */
export function compileSum(source: string, bound: number): Measure {
  const evaluate = compileExpression(source, environmentFor("sum"), AMOUNT);
  return (call, work = { steps: 0 }) => {
    const amount = toDecimal(withinBudget(bound, work, () => evaluate(callVariables(call))));
    if (amount.lt(0)) throw new Error("it is negative");
    return amount.abs().toFixed();
  };
}

/** A limit's or a grant's `when`. It gives `cautious` where Unicode form decides: a limit then applies, and a grant does not. */
export function compileApplies(source: string, bound: number, cautious = true): NonNullable<Measures["applies"]> {
  const evaluate = compileExpression(source, environmentFor("sum"), BOOLEAN);
  return (call, work = { steps: 0 }) =>
    withinBudget(bound, work, () => inBothReadings(cautious, () => asTruth(evaluate(callVariables(call)))));
}

export function asTruth(result: unknown): boolean {
  if (typeof result !== "boolean") throw new Error("the condition gave neither true nor false");
  return result;
}

/** Normalising a run of accents costs its length squared. */
const LONGEST_BY = 1000;

/** A limit's `by`. A number and the text that spells it are one value. */
export function compileGroupText(source: string, bound: number): (call: Call, work?: Work) => string {
  const expected = { types: /^(u?int|double|string|bool)$/, inWords: "text or a number" };
  const evaluate = compileExpression(source, environmentFor("sum"), expected);
  return (call, work = { steps: 0 }) =>
    withinBudget(bound, work, () => {
      const value = fromCel(evaluate(callVariables(call))) ?? "";
      if (typeof value === "object") throw new Error("it is neither text nor a number");
      const text = String(value);
      if (text.length > LONGEST_BY) throw new Error(`it has more than ${LONGEST_BY} characters`);
      spend(text.length);
      return text;
    });
}

/** The same as a digest, which is all that a counter keeps. */
export function compileGroup(source: string, bound: number): NonNullable<Measures["group"]> {
  const textOf = compileGroupText(source, bound);
  return (call, work) => {
    const group = groupOf(textOf(call, work));
    if (group === undefined) throw new Error("this call has no value for it");
    return group;
  };
}

/** A tool's business key. It sees only the arguments, so that every session and principal gets the same one. */
export function compileKey(source: string, bound: number): PolicyKey {
  const expected = { types: /^(u?int|double|string|null(_type)?)$/, inWords: "text, a number or null" };
  const evaluate = compileExpression(source, environmentFor("key"), expected);
  return (args) => withinBudget(bound, { steps: 0 }, () => fromCel(evaluate({ args })));
}

export function callVariables({
  args,
  tool,
  tier,
  principal,
  confidence,
  context = {},
}: Call): Record<string, unknown> {
  return {
    args,
    context,
    tool: { name: tool, tier: BigInt(tier) },
    principal: { id: principal.id, tenant: principal.tenant, roles: principal.roles },
    confidence: confidence ?? null,
  };
}

function testsPresenceOfCalls(node: ASTNode): boolean {
  if (node.op === "in") return isSessionCalls(node.args[1]);
  const field = node.op === "call" && node.args[0] === "has" ? node.args[1][0] : undefined;
  return field?.op === "." && isSessionCalls(field.args[0]);
}

function isSessionCalls(node: ASTNode): boolean {
  return node.op === "." && node.args[1] === "calls" && isName(node.args[0], "session");
}

function summaryOf(error: unknown): string {
  const summary = (error as { summary?: string }).summary ?? messageOf(error);
  return summary.replace("[big.js] ", "");
}

function hintFor(summary: string, source: string, environment: Environment): string {
  if (summary.startsWith("Unexpected") && /\b(and|or|not)\b|[^=!<>]=[^=]/i.test(source)) {
    return " CEL's operators are ==, &&, || and !.";
  }
  const unknown = /^Unknown variable: (\w+)/.exec(summary)?.[1];
  if (unknown === undefined) return "";
  if (["now", "session", "facts", "context"].includes(unknown)) {
    if (environment === environmentFor("key")) return " A key sees only the arguments.";
    if (environment === environmentFor("sum")) return " A limit's sum, when and by see only the call itself.";
    if (environment === environmentFor("fact")) return " A fact sees only the call and its result.";
    if (unknown === "facts") return ' The policy has no "facts" section.';
  }
  const names = environment.getDefinitions().variables.map(({ name }) => name);
  return didYouMean(unknown, names) || ' Put text in quotes, and "args." before an argument.';
}
