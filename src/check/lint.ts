import type { Shape } from "../schema/shape.js";
import type { JsonObject } from "../util/json.js";
import { wordsOf } from "../util/near-miss.js";
import { count } from "../util/text.js";
import { type Finding, someOf } from "./finding.js";
import { constantsIn, itemsOf } from "./kinds.js";
import type { KnownTool } from "./toolbox.js";

interface Lint {
  /** What the tool does wrong: its name, or the names of its fields at fault. */
  find(tool: KnownTool): string[];
  what: string;
  advice: string;
}

export type LintName = keyof typeof LINTS;

const LINTS = {
  modeSwitch: {
    find: ({ name, input }) =>
      (input?.keys() ?? []).filter((key) => isSwitch(key, input)).map((key) => `${name}.${key}`),
    what: "a switch between reading and writing",
    advice: "A tool has one tier, so make it two tools",
  },
  noDescription: {
    find: ({ name, outline }) => (outline.description?.trim() ? [] : [name]),
    what: "no description",
    advice: "A model chooses tools by it",
  },
  unboundedText: {
    find: ({ name, input }) => (input ? unboundedIn(input, name, new Set()) : []),
    what: "strings of any length",
    advice: "Give each a maximum length",
  },
  noPreview: {
    find: ({ name, settings, has }) => (settings.tier >= 3 && has?.preview === false ? [name] : []),
    what: "tier 3 or 4 and no preview",
    advice: "An approver sees only the arguments",
  },
  noReconcile: {
    find: ({ name, settings, has }) =>
      settings.tier >= 3 && has?.reconcile === false && !settings.retrySafe ? [name] : [],
    what: "tier 3 or 4 and no reconcile",
    advice: "A person must settle each lost answer",
  },
} satisfies Record<string, Lint>;

export interface Linted {
  /** One warning for each kind of fault, however many tools have it. */
  findings: Finding[];
  /** Every tool or field at fault, by kind. */
  all: Record<string, string[]>;
}

export function lintTools(tools: readonly KnownTool[]): Linted {
  const linted: Linted = { findings: [], all: {} };
  for (const [kind, { find, what, advice }] of Object.entries<Lint>(LINTS)) {
    const byTool = tools.map(find).filter((found) => found.length > 0);
    if (byTool.length === 0) continue;
    linted.all[kind] = byTool.flat();
    const message = `${count(byTool.length, "tool")} with ${what}: ${someOf(byTool.flat())}. ${advice}.`;
    linted.findings.push({ level: "warning", message });
  }
  return linted;
}

const SWITCH = /^(mode|action|op|operation|method|command|cmd|verb)$/;
const READS = /^(r|read|get|list|view|show|search|find|query|select|fetch|describe|head)$/;
const WRITES =
  /^(w|write|append|create|add|insert|update|edit|replace|set|put|post|patch|delete|remove|drop|move|rename|send)$/;

function isSwitch(key: string, input: Shape | undefined): boolean {
  if (!input || !SWITCH.test(wordsOf(key).at(-1) ?? "")) return false;
  const values = constantsIn(input.child(key)).map((value) => wordsOf(String(value))[0] ?? "");
  return values.some((value) => READS.test(value)) && values.some((value) => WRITES.test(value));
}

/** `seen` ends the walk in a schema that refers to itself. */
function unboundedIn(shape: Shape, name: string, seen: Set<JsonObject>): string[] {
  const isOpenText = (branch: JsonObject[]): boolean =>
    branch.some(({ type }) => [type].flat().includes("string")) && !branch.some(boundsText);
  if (shape.branches.some(isOpenText)) return [name];
  const fresh = shape.branches.flat().filter((schema) => !seen.has(schema));
  if (fresh.length === 0) return [];
  for (const schema of fresh) seen.add(schema);
  const items = itemsOf(shape);
  if (items) return unboundedIn(items, `${name}[]`, seen);
  return shape.keys().flatMap((key) => unboundedIn(shape.child(key), `${name}.${key}`, seen));
}

function boundsText({ maxLength, enum: values, const: value, format, pattern }: JsonObject): boolean {
  if (maxLength !== undefined || values !== undefined || value !== undefined) return true;
  if (/^(date|time|date-time|uuid|ipv4|ipv6)$/.test(String(format))) return true;
  return (
    typeof pattern === "string" && /^\^.*\$$/.test(pattern) && !/[*+]|,\}/.test(pattern.replace(/\\.|\[.*?\]/g, ""))
  );
}
