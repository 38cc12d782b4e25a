import type { ASTNode } from "@marcbachmann/cel-js";
import { isObject } from "../../util/json.js";
import { environmentFor } from "./environment.js";

const QUOTED = String.raw`"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^"\\\n\r])*"|'(?:\\.|[^'\\\n\r])*'`;
const RAW = String.raw`"""[^]*?"""|'''[^]*?'''|"[^"\n\r]*"|'[^'\n\r]*'`;

/** A comment, a raw text, any other text, or a word. Matching them in order keeps one from being seen inside another. */
const TOKEN = new RegExp(String.raw`//[^\n]*|([bB]?)(?:[rR](${RAW})|(${QUOTED}))|\w+(?:\.\d\w*)?|\.\d|\f`, "g");

const RELATIONS = ["<", "<=", ">", ">=", "in"];

/** Throws if the source is not CEL. */
export function parseExpression(source: string): ASTNode {
  const respelt = source.replace(TOKEN, respell);
  const root = environmentFor("sum").parse(respelt).ast;
  for (const node of nodesIn(root)) checkGrouping(node, respelt);
  return root;
}

/** Spells a token that the library's parser would refuse or misread in a way that it reads rightly. */
function respell(token: string, bytesPrefix?: string, raw?: string, quoted?: string): string {
  if (token === "\f") return " ";
  if (token.startsWith(".")) return `0${token}`;
  const text = raw?.replaceAll("\\", "\\\\") ?? quoted;
  if (text === undefined) return token;
  return bytesPrefix ? `b${text.replace(/\\.|\P{ASCII}/gsu, asBytes)}` : text;
}

/** In a bytes literal, a character stands for its UTF-8. An escape stays as it is. */
function asBytes(part: string): string {
  return part.startsWith("\\") ? part : Buffer.from(part).toString("hex").replace(/../g, "\\x$&");
}

/** The node, and all that it holds. */
export function nodesIn(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesIn);
  return isObject(part) && "op" in part ? [part as unknown as ASTNode, ...nodesIn(part.args)] : [];
}

/** CEL reads `a == b < c` from the left, and the library from the right. Whoever wrote it could mean either. */
function checkGrouping(node: ASTNode, source: string): void {
  if (node.op !== "==" && node.op !== "!=") return;
  const [, right] = node.args;
  if (!RELATIONS.includes(right.op)) return;
  if (depthOfOperator(right, source) === depthOfOperator(node, source)) {
    throw new Error(`put parentheses around "${node.op}" or "${right.op}", to show which comes first`);
  }
}

/** How many parentheses are open at a binary operator. */
function depthOfOperator(node: ASTNode, source: string): number {
  const [left, right] = node.args as [ASTNode, ASTNode];
  const signs = (start: number, end: number): string => source.slice(start, end).replace(TOKEN, "");
  const before = signs(0, left.end) + signs(left.end, right.start).replaceAll("(", "");
  return before.split("(").length - before.split(")").length;
}

export function isName(node: ASTNode, name: string): boolean {
  return node.op === "id" && node.args === name;
}
