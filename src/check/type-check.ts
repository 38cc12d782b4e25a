import type { ASTNode } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { parseExpression } from "../policy/cel/syntax.js";
import type { Policy } from "../policy/compile.js";
import { expressionsIn } from "../policy/conditions.js";
import { factSources } from "../policy/facts.js";
import type { FactSourceData } from "../policy/schema.js";
import { Shape } from "../schema/shape.js";
import { matcher } from "../util/globs.js";
import { ownValue, type Path } from "../util/json.js";
import { isGlob } from "../util/text.js";
import { asCondition, readNode } from "./expression-reader.js";
import { type Finding, someOf } from "./finding.js";
import type { KnownTool, Toolbox } from "./toolbox.js";
import { constant, expecting, guarded, itemOf, type Remark, shaped, type Value } from "./values.js";

/** A remark, with the tool that it was made for. */
interface ToolRemark extends Remark {
  tool: string;
  /** The rule or limit that an error here makes deny. */
  denier?: string;
  /** Whether the expression also meets tools that are not known. */
  isPartial: boolean;
}

/** Reads an expression for one tool. `more` adds variables. */
type Reader = (source: unknown, more?: Record<string, Value>) => Value;

type Find = (read: Reader, tool: KnownTool) => Value[];

const CONFIDENCE = Shape.of({ type: ["number", "null"] });

const parsed = new LRUCache<string, ASTNode>({ max: 100, memoMethod: parseExpression });

/** Checks every expression against the schema of each tool that it covers. */
export function typeCheck(policy: Policy, { tools, isComplete }: Toolbox): Finding[] {
  const { rules, limits, define, facts } = policy.data;
  const names = tools.map(({ name }) => name);
  const usedNames = new Set<string>();
  const readers = tools
    .filter(({ name }) => policy.allows(name))
    .map((tool) => ({ tool, read: readerFor(tool, define ?? {}, isComplete ? names : undefined, usedNames) }));
  const noted: ToolRemark[] = [];
  const look = (given: string | string[], path: Path, find: Find, denier?: string): void => {
    const patterns = [given].flat();
    const covers = matcher(patterns);
    const isPartial = !isComplete && patterns.some((pattern) => isGlob(pattern) || !names.includes(pattern));
    for (const { tool, read } of readers.filter(({ tool }) => covers(tool.name))) {
      for (const remark of find(read, tool).flatMap(({ remarks = [] }) => remarks))
        noted.push({ path, ...remark, tool: tool.name, denier, isPartial });
    }
  };

  for (const [index, { name = `rules[${index}]`, tool = "*", when = true, reason = "" }] of (rules ?? []).entries()) {
    look(tool, ["rules", index, "when"], (read) => [asCondition(read(when))], `the rule "${name}"`);
    const quoted = expressionsIn(reason);
    look(tool, ["rules", index, "reason"], (read) =>
      quoted.flatMap((each) => (read(when).constant === false ? [] : read(each))),
    );
  }
  for (const [index, limit] of (limits ?? []).entries()) {
    const { name = `limits[${index}]`, tool = "*", when = true, by = 1, sum = 1, max, reason = "" } = limit;
    const denier = `the limit "${name}"`;
    look(tool, ["limits", index, "when"], (read) => [asCondition(read(when))], denier);
    // The rest is worked out only for calls that pass `when`, so that guards it.
    const within = (key: string, find: (read: Reader) => Value[], denies?: string): void => {
      const past: Find = (read) => {
        const { constant: applies, ifTrue } = read(when);
        return applies === false ? [] : find(read).map(({ remarks }) => ({ remarks: guarded(remarks, ifTrue) }));
      };
      look(tool, ["limits", index, key], past, denies);
    };
    within("by", (read) => [expecting(read(by), ["text", "a number", "true or false"], "divide a count")], denier);
    within("sum", (read) => [expecting(read(sum), ["a number", "text"], "be added up")], denier);
    if (policy.limits[index]?.maxFor)
      within("max", (read) => [expecting(read(max), ["a number", "text"], "be a maximum")], denier);
    within("reason", (read) => expressionsIn(reason).map((each) => read(each)));
  }
  for (const [tool, entry] of Object.entries(policy.data.tools ?? {})) {
    const asKey: Find = (read) => [read(entry?.key)];
    if (entry?.key !== undefined) look(tool, ["tools", tool, "key"], asKey, "its key");
  }
  for (const { path, source } of factSources(facts)) {
    for (const part of ["each", "when", "key", "value"] as const) {
      look(source.from, [...path, part], (read, tool) => [
        read(source[part] ?? true, factVariables(source, read, tool)),
      ]);
    }
  }
  for (const [name, source] of Object.entries(define ?? {}).toReversed()) {
    if (!usedNames.has(name)) look("*", ["define", name], (read) => [read(source)]);
  }
  return groups(noted, ({ path, subject }) => JSON.stringify([path, subject])).flatMap(conclude);
}

/** `toolNames` is every tool's name, if all are known. Each definition that is reached is added to `usedNames`. */
function readerFor(
  { name, args, settings }: KnownTool,
  definitions: Record<string, unknown>,
  toolNames: string[] | undefined,
  usedNames: Set<string>,
): Reader {
  const variables = new Map<string, Value>([
    ["args", shaped("args", args, settings.extraArgs === "reject")],
    ["confidence", shaped("confidence", CONFIDENCE)],
    ["now", { kinds: ["a timestamp"] }],
    [
      "session",
      { name: "session", fields: { calls: { name: "session.calls", toolNames }, held: { kinds: ["a number"] } } },
    ],
    [
      "tool",
      {
        name: "tool",
        fields: { name: { ...constant(name), name: "tool.name", toolNames }, tier: constant(settings.tier) },
      },
    ],
  ]);
  const variable = (name: string): Value | undefined => {
    if (!variables.has(name) && Object.hasOwn(definitions, name)) {
      usedNames.add(name);
      const value = read(definitions[name]);
      variables.set(name, { ...value, remarks: value.remarks?.map((each) => ({ path: ["define", name], ...each })) });
    }
    return variables.get(name);
  };
  const read: Reader = (source, more = {}) =>
    readNode(parsed.memo(String(source)), (name) => ownValue(more, name) ?? variable(name));
  return read;
}

function factVariables({ each }: FactSourceData, read: Reader, { result: shape }: KnownTool): Record<string, Value> {
  // Text is parsed and an MCP result is unwrapped, so such a schema does not describe what a fact sees.
  const isAsDeclared = shape && !shape.admits("") && !shape.keys().includes("content");
  const result = shaped("result", isAsDeclared ? shape : undefined);
  return { result, item: each === undefined ? result : itemOf(read(each, { result })) };
}

/** What is wrong for every tool is a problem. What is wrong for some matters only where an error denies. */
function conclude(noted: ToolRemark[]): Finding[] {
  const isCertain = noted.every(({ fault, effect, isPartial }) => fault && effect !== "risk" && !isPartial);
  const reported = isCertain ? noted : noted.filter(isDenying);
  const level = isCertain && reported.some(({ effect }) => effect !== "guarded") ? "problem" : "warning";
  // Only some tools may have a name near the one that is missing.
  const hinted = reported.filter(({ fault }) => fault?.includes("Did you mean"));
  return groups(reported, ({ effect }) => (isCertain ? "" : `${effect}`)).map((group) => {
    const { path, fault = "", effect } = hinted.find((each) => isCertain && each) ?? (group[0] as ToolRemark);
    const tools = someOf([...new Set(group.map(({ tool }) => tool))]);
    const deniers = someOf([...new Set(group.filter(isDenying).map(({ denier }) => denier ?? ""))]);
    const outcome =
      deniers && ` ${effect === "risk" ? "Without that," : "So"} ${deniers} can fail, which denies the call.`;
    return { level, path, message: fault.replace("{tools}", () => tools) + outcome };
  });
}

function isDenying({ effect, denier }: ToolRemark): boolean {
  return denier !== undefined && (effect === "error" || effect === "risk");
}

function groups<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const byKey = new Map<string, Item[]>();
  for (const item of items) {
    const group = byKey.get(keyOf(item));
    if (group) group.push(item);
    else byKey.set(keyOf(item), [item]);
  }
  return [...byKey.values()];
}
