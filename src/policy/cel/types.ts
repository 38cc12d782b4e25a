import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import { isName } from "./syntax.js";
import { typeName } from "./values.js";

/** A value of any type. */
const ANY = "dyn(0)";

/** The type that the expression gives. Throws if it uses an unknown name, or types that do not go together. */
export function typeOf(root: ASTNode, environment: Environment): string {
  const { error, type = "" } = environment.check(standIn(root));
  if (error) throw error;
  return type;
}

/**
 * Source with the node's types, in forms that the library's checker judges rightly. It is never evaluated.
 * A double is dynamic there, so that it mixes with integers.
 */
function standIn(node: ASTNode): string {
  switch (node.op) {
    case "value":
      return literal(node.args);
    case "id":
      return node.args;
    case ".":
    case ".?":
      return `${operand(node.args[0])}${node.op}${node.args[1]}`;
    case "[]":
    case "[?]":
      return `${operand(node.args[0])}${node.op.slice(0, -1)}${standIn(node.args[1])}]`;
    case "list":
      return `[${listed(node.args) || ANY}]`;
    case "map":
      return `{${node.args.map((entry) => entry.map(standIn).join(": ")).join(", ") || `${ANY}: ${ANY}`}}`;
    case "!_":
    case "-_":
      return `${node.op[0]}${operand(node.args)}`;
    case "?:":
      return `${operand(node.args[0])} ? ${operand(node.args[1])} : ${standIn(node.args[2])}`;
    case "call":
      return call(...node.args);
    case "rcall": {
      const [name, receiver, given] = node.args;
      const isNone = name === "none" && isName(receiver, "optional") && given.length === 0;
      return isNone ? `optional.of(${ANY})` : `${operand(receiver)}.${name}(${listed(given)})`;
    }
    default: {
      const [left, right] = node.args;
      // The library takes a duration plus a timestamp for a duration.
      if (node.op === "+" && left.op === "call" && left.args[0] === "duration") {
        return `${operand(right)} + ${standIn(left)}`;
      }
      // A long chain gets no parentheses, which would count against the parser's depth.
      return `${left.op === node.op ? standIn(left) : operand(left)} ${node.op} ${operand(right)}`;
    }
  }
}

function literal(value: unknown): string {
  if (typeof value === "string") return `'${value.replace(/['\\\n\r]/g, (sign) => `\\${ESCAPES[sign] ?? sign}`)}'`;
  return SAMPLES[typeName(value)] ?? String(value);
}

const ESCAPES: Record<string, string> = { "\n": "n", "\r": "r" };
const SAMPLES: Record<string, string> = { double: "dyn(0.0)", uint: "0u", bytes: "b''" };

function call(name: string, given: ASTNode[]): string {
  const [first] = given;
  // The library's `has` takes only a chain of names.
  if (name === "has" && given.length === 1 && first?.op === ".") return `(dyn(${standIn(first.args[0])}) == null)`;
  return name === "double" ? `dyn(double(${listed(given)}))` : `${name}(${listed(given)})`;
}

const SELF_CONTAINED = ["value", "id", ".", ".?", "[]", "[?]", "list", "map", "call", "rcall"];

function operand(node: ASTNode): string {
  return SELF_CONTAINED.includes(node.op) ? standIn(node) : `(${standIn(node)})`;
}

function listed(nodes: readonly ASTNode[]): string {
  return nodes.map(standIn).join(", ");
}
