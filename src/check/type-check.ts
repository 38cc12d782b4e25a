import type { ASTNode } from "@marcbachmann/cel-js";
import { parseExpression } from "../policy/cel/syntax.js";
import type { Policy } from "../policy/compile.js";
import { expressionsIn } from "../policy/conditions.js";
import { factSources } from "../policy/facts.js";
import type { FactSourceData } from "../policy/schema.js";
import { Shape } from "../schema/shape.js";
import { matcher } from "../util/globs.js";
import { ownValue, type Path } from "../util/json.js";
import { isGlob } from "../util/text.js";
import { ExpressionReader, type Scope } from "./expression-reader.js";
import { type Finding, someOf } from "./finding.js";
import { Operators } from "./operators.js";
import { constant, distinct, itemOf, plainly, type Reading, type Remark, shaped, type Value } from "./readings.js";
import type { KnownTool, Toolbox } from "./toolbox.js";

/** A remark, with the tool that it was made for. */
interface Sighting extends Remark {
  tool: string;
  /** The rule or limit that an error here makes deny. */
  denier?: string;
  /** Whether the expression also meets tools that are not known. */
  isPartial: boolean;
}

const CONFIDENCE = Shape.of({ type: ["number", "null"] });

/** Checks every expression against the schema of each tool that it covers. */
export function typeCheck(policy: Policy, toolbox: Toolbox): Finding[] {
  const { rules, limits, define } = policy.data;
  const usedNames = new Set<string>();
  const readers = toolbox.tools
    .filter(({ name }) => policy.allows(name))
    .map((tool) => new ToolReader(policy, toolbox, tool, usedNames));
  const sightings: Sighting[] = [];
  const look = (tools: string | string[] = "*", read: (reader: ToolReader) => Remark[], denier?: string): void => {
    const patterns = [tools].flat();
    const covers = matcher(patterns);
    const isUnseen = (pattern: string): boolean =>
      isGlob(pattern) || !toolbox.tools.some(({ name }) => name === pattern);
    const isPartial = !toolbox.isComplete && patterns.some(isUnseen);
    for (const reader of readers.filter(({ name }) => covers(name))) {
      for (const remark of read(reader)) sightings.push({ ...remark, tool: reader.name, denier, isPartial });
    }
  };

  for (const [index, { name = `rules[${index}]`, tool, when = true, reason }] of (rules ?? []).entries()) {
    const condition = (reader: ToolReader): Reading => reader.at(["rules", index, "when"]).readCondition(parse(when));
    look(tool, (reader) => condition(reader).remarks, `the rule "${name}"`);
    look(tool, (reader) => (condition(reader).value.constant === false ? [] : reader.reason(["rules", index], reason)));
  }
  for (const [index, { name = `limits[${index}]`, tool, sum = 1, reason }] of (limits ?? []).entries()) {
    const amount = (reader: ToolReader): Reading =>
      reader.at(["limits", index, "sum"]).readAs(parse(sum), ["a number", "text"], "be added up");
    look(tool, (reader) => amount(reader).remarks, `the limit "${name}"`);
    look(tool, (reader) => reader.reason(["limits", index], reason));
  }
  for (const { path, source } of factSources(policy.data.facts))
    look(source.from, (reader) => reader.fact(path, source));
  for (const name of Object.keys(define ?? {}).toReversed()) {
    if (!usedNames.has(name)) look("*", (reader) => reader.named(name)?.remarks ?? []);
  }
  return groups(sightings, ({ path, subject }) => JSON.stringify([path, subject])).flatMap(conclude);
}

const parsed = new Map<string, ASTNode>();

function parse(source: string | number | boolean): ASTNode {
  const text = String(source);
  const node = parsed.get(text) ?? parseExpression(text);
  parsed.set(text, node);
  return node;
}

/** The policy's expressions, as they read for one tool. */
class ToolReader {
  readonly name: string;
  readonly #tool: KnownTool;
  readonly #definitions: NonNullable<Policy["data"]["define"]>;
  readonly #toolNames: string[] | undefined;
  readonly #usedNames: Set<string>;
  readonly #variables: Map<string, Value>;
  readonly #named = new Map<string, Reading>();

  constructor({ data }: Policy, { tools, isComplete }: Toolbox, tool: KnownTool, usedNames: Set<string>) {
    this.name = tool.name;
    this.#tool = tool;
    this.#definitions = data.define ?? {};
    this.#toolNames = isComplete ? tools.map(({ name }) => name) : undefined;
    this.#usedNames = usedNames;
    this.#variables = new Map<string, Value>([
      ["args", shaped("args", tool.args, tool.settings.extraArgs === "reject")],
      ["confidence", shaped("confidence", CONFIDENCE)],
      ["now", { kinds: ["a timestamp"] }],
      ["session", { name: "session" }],
      ["tool", { name: "tool" }],
      ["tool.name", { ...constant(tool.name), name: "tool.name" }],
      ["tool.tier", constant(tool.settings.tier)],
    ]);
  }

  at(path: Path, more: Record<string, Value> = {}): ExpressionReader {
    const scope: Scope = (name) => {
      const value = Object.hasOwn(more, name) ? more[name] : this.#variables.get(name);
      return value ? plainly(value) : this.named(name);
    };
    return new ExpressionReader(new Operators(path, this.#toolNames), scope);
  }

  named(name: string): Reading | undefined {
    const source = ownValue(this.#definitions, name);
    if (source === undefined) return undefined;
    this.#usedNames.add(name);
    if (!this.#named.has(name)) {
      const { value, remarks, ifTrue, ifFalse } = this.at(["define", name]).read(parse(source));
      this.#named.set(name, {
        value,
        remarks: distinct(remarks),
        ifTrue: [...new Set(ifTrue)],
        ifFalse: [...new Set(ifFalse)],
      });
    }
    return this.#named.get(name);
  }

  reason(owner: Path, template = ""): Remark[] {
    return expressionsIn(template).flatMap((source) => this.at([...owner, "reason"]).read(parse(source)).remarks);
  }

  fact(path: Path, source: FactSourceData): Remark[] {
    const { result: shape } = this.#tool;
    // Text is parsed and an MCP result is unwrapped, so such a schema does not describe what a fact sees.
    const isAsDeclared = shape && !shape.admits("") && !shape.keys().includes("content");
    const result = shaped("result", isAsDeclared ? shape : undefined);
    const list =
      source.each === undefined ? undefined : this.at([...path, "each"], { result }).read(parse(source.each));
    const item = list ? itemOf(list.value) : result;
    const remarks = (["when", "key", "value"] as const).flatMap((part) =>
      source[part] === undefined ? [] : this.at([...path, part], { result, item }).read(parse(source[part])).remarks,
    );
    return [...(list?.remarks ?? []), ...remarks];
  }
}

/** What is wrong for every tool is a problem. What is wrong for some matters only where an error denies. */
function conclude(sightings: Sighting[]): Finding[] {
  const isCertain = sightings.every(({ fault, effect, isPartial }) => fault && effect !== "risk" && !isPartial);
  const told = isCertain ? sightings : sightings.filter(isDenying);
  const level = isCertain && told.some(({ effect }) => effect !== "guarded") ? "problem" : "warning";
  // Only some tools may have a name near the one that is missing.
  const hinted = told.filter(({ fault }) => fault?.includes("Did you mean"));
  return groups(told, ({ effect }) => (isCertain ? "" : `${effect}`)).map((group) => {
    const { path, fault = "", effect } = hinted.find((each) => isCertain && each) ?? (group[0] as Sighting);
    const tools = someOf([...new Set(group.map(({ tool }) => tool))]);
    const deniers = someOf([...new Set(group.filter(isDenying).map(({ denier }) => denier ?? ""))]);
    const outcome =
      deniers && ` ${effect === "risk" ? "Without that," : "So"} ${deniers} can fail, which denies the call.`;
    return { level, path, message: fault.replace("{tools}", () => tools) + outcome };
  });
}

function isDenying({ effect, denier }: Sighting): boolean {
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
