import type { ASTNode } from "@marcbachmann/cel-js";
import { type Json, ownValue } from "../util/json.js";
import type { Kind } from "./kinds.js";
import { both, NUMBER, negated, type Operators, orValue, patternFaults, textTest } from "./operators.js";
import { constant, guarded, itemOf, needing, plainly, type Reading, type Value } from "./readings.js";

/** What a name stands for. */
export type Scope = (name: string) => Reading | undefined;

const MACROS = ["all", "exists", "exists_one", "filter", "map"];
const TEXT_TESTS = ["startsWith", "endsWith", "contains", "matches"];
const SIZED: Kind[] = ["text", "a list", "a map"];
const GIVES: Record<string, Value | undefined> = {
  size: NUMBER,
  int: NUMBER,
  uint: NUMBER,
  double: NUMBER,
  string: { kinds: ["text"] },
  date: { kinds: ["a timestamp"] },
  timestamp: { kinds: ["a timestamp"] },
};

/**
 * Follows one CEL expression for one tool, with schemas in place of values. A branch that the tool can never reach,
 * such as one behind `tool.name == 'other'`, is left out. Whatever it does not understand passes.
 */
export class ExpressionReader {
  readonly #operators: Operators;
  readonly #scope: Scope;

  constructor(operators: Operators, scope: Scope) {
    this.#operators = operators;
    this.#scope = scope;
  }

  /** Reads an expression whose value must be one of these kinds. */
  readAs(node: ASTNode, kinds: readonly Kind[], use: string): Reading {
    const reading = this.read(node);
    return { ...reading, remarks: [...reading.remarks, ...this.#operators.placed(needing(reading.value, kinds, use))] };
  }

  readCondition(node: ASTNode): Reading {
    return this.readAs(node, ["true or false"], "be a condition");
  }

  read(node: ASTNode): Reading {
    switch (node.op) {
      case "value":
        return plainly(literal(node.args));
      case "id":
        return this.#scope(node.args) ?? plainly({});
      case ".":
      case ".?":
        return this.#field(this.read(node.args[0]), node.args[1], node.op === ".?");
      case "[]":
      case "[?]":
        return this.#index(this.read(node.args[0]), this.read(node.args[1]), node.op === "[?]");
      case "list":
        return this.#operators.list(node.args.map((item) => this.read(item)));
      case "map":
        return this.#operators.join({ kinds: ["a map"] }, this.#readAll(node.args.flat()));
      case "!_":
        return negated(this.readCondition(node.args));
      case "-_":
        return this.#operators.join({}, [this.readAs(node.args, ["a number"], "be negated")]);
      case "&&":
        return both(this.readCondition(node.args[0]), this.readCondition(node.args[1]));
      case "||":
        return negated(both(negated(this.readCondition(node.args[0])), negated(this.readCondition(node.args[1]))));
      case "?:":
        return this.#choice(...node.args);
      case "call":
        return this.#call(...node.args);
      case "rcall":
        return this.#method(...node.args);
      default:
        return this.#operators.binary(node.op, this.read(node.args[0]), this.read(node.args[1]));
    }
  }

  #readAll(nodes: readonly ASTNode[]): Reading[] {
    return nodes.map((node) => this.read(node));
  }

  #field(holder: Reading, key: string, isProbe: boolean): Reading {
    const known = holder.value.name === "tool" ? this.#scope(`tool.${key}`) : undefined;
    return known ?? this.#operators.field(holder, key, isProbe);
  }

  #index(holder: Reading, index: Reading, isProbe: boolean): Reading {
    const { constant: key } = index.value;
    return typeof key === "string" ? this.#field(holder, key, isProbe) : this.#operators.item(holder, index, isProbe);
  }

  #choice(test: ASTNode, ...branches: [ASTNode, ASTNode]): Reading {
    const condition = this.readCondition(test);
    const { constant: known } = condition.value;
    if (typeof known === "boolean") {
      const taken = this.read(branches[known ? 0 : 1]);
      return { ...taken, remarks: [...condition.remarks, ...taken.remarks] };
    }
    const [yes, no] = [this.read(branches[0]), this.read(branches[1])];
    const remarks = [condition.remarks, guarded(yes.remarks, condition.ifTrue), guarded(no.remarks, condition.ifFalse)];
    const probed = [...condition.ifTrue, ...condition.ifFalse];
    return { value: {}, remarks: remarks.flat(), ifTrue: probed, ifFalse: probed };
  }

  #call(name: string, nodes: ASTNode[]): Reading {
    const [first] = nodes;
    if (name === "has" && first?.op === ".") return this.#operators.presence(this.read(first.args[0]), first.args[1]);
    if (name === "size" && first) return this.#operators.join(NUMBER, [this.readAs(first, SIZED, "have a size")]);
    return this.#operators.join(ownValue(GIVES, name) ?? {}, this.#readAll(nodes));
  }

  #method(name: string, on: ASTNode, nodes: ASTNode[]): Reading {
    const [variable, ...rest] = nodes;
    if (variable?.op === "id" && rest[0]) {
      if (MACROS.includes(name)) return this.#macro(name, on, variable.args, rest);
      if (name === "bind" && rest[1]) return this.#binding(variable.args, this.read(rest[0])).read(rest[1]);
    }
    if (name === "size") return this.#call(name, [on]);
    const isTextTest = TEXT_TESTS.includes(name);
    const receiver = isTextTest ? this.readAs(on, ["text"], `take ${name}()`) : this.read(on);
    const given = this.#readAll(nodes);
    const first = given[0]?.value ?? {};
    const faults = name === "matches" ? patternFaults(first) : [];
    if (faults.length > 0) return this.#operators.join({}, [receiver, ...given], faults);
    const value = isTextTest
      ? textTest(name, receiver.value, first)
      : name === "orValue" && orValue(receiver.value, first);
    return this.#operators.join(value || {}, [receiver, ...given]);
  }

  #binding(variable: string, reading: Reading): ExpressionReader {
    const scope: Scope = (name) => (name === variable ? reading : this.#scope(name));
    return new ExpressionReader(this.#operators, scope);
  }

  #macro(name: string, on: ASTNode, variable: string, bodies: ASTNode[]): Reading {
    const list = this.readAs(on, ["a list", "a map"], `take ${name}()`);
    const [first = plainly({}), second] = this.#binding(variable, plainly(itemOf(list.value))).#readAll(bodies);
    const { filteredBy = [] } = list.value;
    const inside = guarded([...first.remarks, ...guarded(second?.remarks ?? [], first.ifTrue)], filteredBy);
    return {
      value:
        name === "filter" ? { ...list.value, constant: undefined, filteredBy: [...filteredBy, ...first.ifTrue] } : {},
      remarks: [...list.remarks, ...inside],
      ifTrue: [...list.ifTrue, ...(name === "all" ? first.ifTrue : [])],
      ifFalse: [...list.ifFalse, ...(name === "exists" ? first.ifFalse : [])],
    };
  }
}

function literal(value: unknown): Value {
  if (typeof value === "bigint") return constant(Number(value));
  return value === null || typeof value !== "object" ? constant(value as Json) : {};
}
