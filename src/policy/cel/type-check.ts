import { type ASTNode, type Environment, serialize } from "@marcbachmann/cel-js";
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
  if (node.op === "value") return literal(node.args);
  if (node.op === "list" && node.args.length === 0) return `[${ANY}]`;
  if (node.op === "map" && node.args.length === 0) return `{${ANY}: ${ANY}}`;
  const [name, given] = node.op === "call" ? node.args : [];
  // The library's `has` takes only a chain of names.
  if (name === "has" && given?.length === 1 && given[0]?.op === ".")
    return `(dyn(${standIn(given[0].args[0])}) == null)`;
  // The library takes a duration plus a timestamp for a duration.
  const isSwapped = node.op === "+" && node.args[0].op === "call" && node.args[0].args[0] === "duration";
  const source = serialize({
    op: node.op,
    args: asNames(isSwapped ? node.args.toReversed() : node.args, node),
  } as ASTNode);
  if (source === "optional.none()") return `optional.of(${ANY})`;
  return name === "double" ? `dyn(${source})` : source;
}

const SELF_CONTAINED = ["value", "id", ".", ".?", "[]", "[?]", "list", "map", "call", "rcall"];

/** `serialize` drops parentheses that matter, so it is given each operand as a name that holds its finished source. */
function asNames(part: unknown, parent: ASTNode): unknown {
  if (Array.isArray(part)) return part.map((each) => asNames(each, parent));
  if (typeof part === "string") return part;
  const node = part as ASTNode;
  // A long chain gets no parentheses, which would count against the parser's depth.
  const isChained = node.op === parent.op && node === (parent.args as ASTNode[])[node.op === "?:" ? 2 : 0];
  return { op: "id", args: isChained || SELF_CONTAINED.includes(node.op) ? standIn(node) : `(${standIn(node)})` };
}

function literal(value: unknown): string {
  if (typeof value === "string") return `'${value.replace(/['\\\n\r]/g, (sign) => `\\${ESCAPES[sign] ?? sign}`)}'`;
  return SAMPLES[typeName(value)] ?? String(value);
}

const ESCAPES: Record<string, string> = { "\n": "n", "\r": "r" };
const SAMPLES: Record<string, string> = { double: "dyn(0.0)", uint: "0u", bytes: "b''" };
