import type { ASTNode } from "@marcbachmann/cel-js";
import { MACROS } from "../policy/cel/macros.js";
import type { Json } from "../util/json.js";
import { apply, negated } from "./operators.js";
import { constant, distinct, expecting, guarded, itemOf, type Value } from "./values.js";

/** What a name stands for. */
export type Scope = (name: string) => Value | undefined;

/**
 * Follows one CEL expression for one tool, with schemas in place of values. A branch that the tool can never reach,
 * such as one behind `tool.name == 'other'`, is left out. Whatever it does not understand passes.
 *
 * The CEL library checks types as a policy loads. It cannot do this too: it stops at its first error, reads every
 * branch, and has no type for an enum or for a field that may be absent or null.
 */
export function readNode(node: ASTNode, scope: Scope): Value {
  const part = (each: ASTNode): Value => readNode(each, scope);
  const condition = (each: ASTNode): Value => asCondition(part(each));
  switch (node.op) {
    case "value":
      if (typeof node.args === "bigint") return constant(Number(node.args));
      return node.args === null || typeof node.args !== "object" ? constant(node.args as Json) : {};
    case "id":
      return scope(node.args) ?? {};
    case ".":
    case ".?":
      return apply(node.op === "." ? "[]" : "[?]", [part(node.args[0]), constant(node.args[1])]);
    case "!_":
      return negated(condition(node.args));
    case "&&":
      return both(node.args.map(condition));
    case "||":
      return negated(both(node.args.map(condition).map(negated)));
    case "?:":
      return choice(condition(node.args[0]), node.args[1], node.args[2], scope);
    case "call": {
      const [name, given] = node.args;
      const [first] = given;
      if (name === "has" && first?.op === ".") return apply(name, [part(first.args[0]), constant(first.args[1])]);
      return apply(name, given.map(part));
    }
    case "rcall": {
      const [name, receiver, given] = node.args;
      const [variable, first, second] = given;
      if (variable?.op === "id" && first) {
        const under = (value: Value, body: ASTNode): Value =>
          readNode(body, (each) => (each === variable.args ? value : scope(each)));
        if (name === "bind" && second) return under(part(first), second);
        if (Object.hasOwn(MACROS, name)) {
          const list = expecting(part(receiver), ["a list", "a map"], `take ${name}()`);
          return macro(name, list, under(itemOf(list), first), second && under(itemOf(list), second));
        }
      }
      return apply(name, [receiver, ...given].map(part));
    }
    default:
      return apply(node.op, [node.args].flat(2).map(part));
  }
}

export function asCondition(value: Value): Value {
  return expecting(value, ["true or false"], "be a condition");
}

/** In CEL, a false side hides an error on the other, whichever comes first. */
function both(sides: Value[]): Value {
  const decisive = sides.filter((side) => side.constant === false);
  if (decisive.length > 0) return { ...constant(false), remarks: distinct(decisive.map((side) => side.remarks)) };
  const open = sides.filter((side) => side.constant !== true);
  return {
    ...(open.length === 0 && constant(true)),
    remarks: distinct(sides.map((side, index) => guarded(side.remarks, sides[1 - index]?.ifTrue))),
    ifTrue: [...new Set(sides.flatMap(({ ifTrue = [] }) => ifTrue))],
    ifFalse: open[0]?.ifFalse?.filter((guard) => open.every(({ ifFalse }) => ifFalse?.includes(guard))),
  };
}

function choice(
  { constant: known, remarks, ifTrue = [], ifFalse = [] }: Value,
  yes: ASTNode,
  no: ASTNode,
  scope: Scope,
): Value {
  if (typeof known === "boolean") {
    const taken = readNode(known ? yes : no, scope);
    return { ...taken, remarks: distinct([remarks, taken.remarks]) };
  }
  const branches = [guarded(readNode(yes, scope).remarks, ifTrue), guarded(readNode(no, scope).remarks, ifFalse)];
  const probed = [...new Set([...ifTrue, ...ifFalse])];
  return { remarks: distinct([remarks, ...branches]), ifTrue: probed, ifFalse: probed };
}

function macro(name: string, list: Value, first: Value, second: Value | undefined): Value {
  const { filteredBy = [], ifTrue = [], ifFalse = [] } = list;
  const inside = [first.remarks, guarded(second?.remarks, first.ifTrue)].map((each) => guarded(each, filteredBy));
  return {
    ...(name === "filter" && { ...list, constant: undefined, filteredBy: filteredBy.concat(first.ifTrue ?? []) }),
    remarks: distinct([list.remarks, ...inside]),
    ifTrue: ifTrue.concat((name === "all" && first.ifTrue) || []),
    ifFalse: ifFalse.concat((name === "exists" && first.ifFalse) || []),
  };
}
