import { type ASTNode, Optional } from "@marcbachmann/cel-js";
import { parseDuration } from "../../util/duration.js";
import { messageOf } from "../../util/errors.js";
import { ownValue } from "../../util/json.js";
import { find, LiteralMap, rangeOf, select, selectOptionally } from "./access.js";
import { spend, spendOnText } from "./budget.js";
import { functionNamed } from "./functions.js";
import { type Body, MACROS, shortCircuit } from "./macros.js";
import { checkedInt } from "./numbers.js";
import { asBoolean, BINARY, negate } from "./operators.js";
import { matches, regex } from "./patterns.js";
import { isName, nodesIn } from "./syntax.js";
import { CLOCK_FIELDS, DURATION, Duration, NANOS, TIMESTAMP, zoneNamed } from "./time.js";
import { asRead } from "./unicode-forms.js";
import { CelType, typeName } from "./values.js";

export type Expression = (variables: object) => unknown;

/** The names that macros have bound around a node. */
type Locals = ReadonlyMap<string, Expression>;

const TYPES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const CONSTANTS = new Map<string, unknown>([
  ...TYPES.map((name) => [name, new CelType(name)] as const),
  ["google", { protobuf: { Timestamp: new CelType(TIMESTAMP), Duration: new CelType(DURATION) } }],
]);

/** Turns a node whose types have been checked into a function. Throws on a literal that could never work. */
export function evaluatorFor(node: ASTNode, locals: Locals = new Map()): Expression {
  const compile = (part: ASTNode): Expression => evaluatorFor(part, locals);
  switch (node.op) {
    case "value":
      return constant(typeof node.args === "bigint" ? checkedInt(node.args) : node.args);
    case "id":
      return locals.get(node.args) ?? variable(node.args);
    case ".":
    case ".?":
      return binary(node.op === "." ? select : selectOptionally, compile(node.args[0]), constant(node.args[1]));
    case "[]":
    case "[?]":
      return binary(node.op === "[]" ? select : selectOptionally, compile(node.args[0]), compile(node.args[1]));
    case "list":
      return list(node.args.map(compile));
    case "map": {
      const entries = list(node.args.map((entry) => list(entry.map(compile))));
      return folded(
        unary((pairs) => new LiteralMap(pairs as [unknown, unknown][]), entries),
        node.args.flat(),
      );
    }
    case "!_":
      return unary((value) => !asBoolean(value), compile(node.args));
    case "-_": {
      // The least integer overflows without its sign, so its sign is part of the literal.
      const { op, args } = node.args;
      return op === "value" && typeof args === "bigint"
        ? constant(checkedInt(-args))
        : unary(negate, compile(node.args));
    }
    case "&&":
    case "||": {
      const [sides, decisive] = [node.args.map(compile), node.op === "||"];
      return (variables) => shortCircuit(sides, (side) => side(variables), decisive);
    }
    case "?:": {
      const [test, yes, no] = [compile(node.args[0]), compile(node.args[1]), compile(node.args[2])];
      return (variables) => (asBoolean(test(variables)) ? yes : no)(variables);
    }
    case "call":
      return call(...node.args, locals);
    case "rcall":
      return method(...node.args, locals);
    default:
      return binary(BINARY[node.op], compile(node.args[0]), compile(node.args[1]));
  }
}

function constant(value: unknown): Expression {
  return () => value;
}

function unary(apply: (value: unknown) => unknown, operand: Expression): Expression {
  return (variables) => apply(operand(variables));
}

function binary(apply: (left: unknown, right: unknown) => unknown, left: Expression, right: Expression): Expression {
  return (variables) => apply(left(variables), right(variables));
}

function list(items: readonly Expression[]): (variables: object) => unknown[] {
  return (variables) => items.map((item) => item(variables));
}

function variable(name: string): Expression {
  if (CONSTANTS.has(name)) return constant(CONSTANTS.get(name));
  return (variables) => {
    const value = (variables as Record<string, unknown>)[name];
    if (value === undefined) throw new Error(`Unknown variable: ${name}`);
    return value;
  };
}

/** An expression whose operands are all literals is worked out now, so that a bad one is the policy's fault. */
function folded(expression: Expression, operands: readonly ASTNode[]): Expression {
  if (operands.some(({ op }) => op !== "value")) return expression;
  return constant(naming(operands.length === 1 ? operands[0] : undefined, () => expression({})));
}

/** An error at load may quote a literal. One at evaluation does not quote its operand, which may be a secret. */
function naming<Result>(literal: ASTNode | undefined, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw literal ? new Error(`cannot read "${literal.args}": ${messageOf(error)}`) : error;
  }
}

function literalText(node: ASTNode | undefined): string | undefined {
  return node?.op === "value" && typeof node.args === "string" ? node.args : undefined;
}

function call(name: string, given: ASTNode[], locals: Locals): Expression {
  const [first] = given;
  if (name === "has" && first?.op === ".") {
    return unary((holder) => find(holder, first.args[1]) !== undefined, evaluatorFor(first.args[0], locals));
  }
  // A duration that is written out may count days, as everywhere else in a policy.
  const text = name === "duration" ? literalText(first) : undefined;
  const millis = text && /[dw]/.test(text) ? parseDuration(text) : undefined;
  if (millis !== undefined) return constant(new Duration(BigInt(millis) * NANOS.ms));
  return folded(invocation(name, false, given, locals), given);
}

function invocation(name: string, isMethod: boolean, operands: ASTNode[], locals: Locals): Expression {
  // A pattern or a zone that is written out is prepared now, so that a bad one is not some later call's fault.
  const text = literalText(operands[1]);
  const pattern = text !== undefined && name === "matches" ? regex(text) : undefined;
  if (text !== undefined && Object.hasOwn(CLOCK_FIELDS, name)) naming(operands[1], () => zoneNamed(text));
  const apply = functionNamed(name, isMethod);
  const values = list(operands.map((operand) => evaluatorFor(operand, locals)));
  if (!pattern || text !== text?.normalize()) return (variables) => apply(values(variables));
  return (variables) => {
    const given = values(variables);
    spendOnText(given[0]);
    return typeof given[0] === "string" ? matches(asRead(given[0]), pattern) : apply(given);
  };
}

function method(name: string, receiver: ASTNode, given: ASTNode[], locals: Locals): Expression {
  const [first, second, third] = given;
  if (isName(receiver, "optional") && (name === "of" || name === "none")) {
    return first ? unary(Optional.of, evaluatorFor(first, locals)) : constant(Optional.none());
  }
  if (first && (name === "or" || name === "orValue")) {
    return fallback(name, evaluatorFor(receiver, locals), evaluatorFor(first, locals));
  }
  if (first?.op === "id" && second) {
    if (name === "bind" && third) return binding(first.args, second, third, locals);
    const macro = ownValue(MACROS, name);
    if (macro) {
      const [range, body] = [evaluatorFor(receiver, locals), bodyOf(first.args, second, locals)];
      const last = third && bodyOf(first.args, third, locals);
      return (variables) => macro(rangeOf(range(variables)), body(variables), last?.(variables));
    }
  }
  return invocation(name, true, [receiver, ...given], locals);
}

/** The alternative is worked out only if the optional is empty. */
function fallback(name: "or" | "orValue", receiver: Expression, alternative: Expression): Expression {
  const asOptional = (value: unknown): Optional => {
    if (value instanceof Optional) return value;
    throw new Error(`no such overload: ${name}() needs an optional, not ${typeName(value)}`);
  };
  return (variables) => {
    const optional = asOptional(receiver(variables));
    if (name === "or") return optional.hasValue() ? optional : asOptional(alternative(variables));
    return optional.hasValue() ? optional.value() : alternative(variables);
  };
}

/** What it costs to evaluate a node once more, apart from the work that depends on its values. */
export function stepsOf(node: ASTNode): number {
  return nodesIn(node).reduce((steps, { op }) => steps + (op === "list" ? 1 : 1 / 4), 1 / 4);
}

// Evaluation is synchronous and never recurses, so each local needs only one place for its value.

function bodyOf(name: string, node: ASTNode, locals: Locals): (variables: object) => Body {
  let current: unknown;
  const body = evaluatorFor(
    node,
    new Map(locals).set(name, () => current),
  );
  const steps = stepsOf(node);
  return (variables) => (item) => {
    spend(steps);
    current = item;
    return body(variables);
  };
}

/** `cel.bind`. The value is worked out at most once, and only if it is used. */
function binding(name: string, valueNode: ASTNode, bodyNode: ASTNode, locals: Locals): Expression {
  const compute = evaluatorFor(valueNode, locals);
  let known: { value: unknown } | undefined;
  const read: Expression = (variables) => {
    known ??= { value: compute(variables) };
    return known.value;
  };
  const body = evaluatorFor(bodyNode, new Map(locals).set(name, read));
  return (variables) => {
    known = undefined;
    return body(variables);
  };
}
