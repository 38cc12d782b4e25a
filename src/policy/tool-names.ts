import { LRUCache } from "lru-cache";
import { matcher } from "../util/globs.js";
import { ownValue, type Path } from "../util/json.js";
import { isNearMiss, wordsOf } from "../util/near-miss.js";
import { isGlob } from "../util/text.js";
import { factSources, placed } from "./facts.js";
import type { PolicyData } from "./schema.js";

/** A tool's name or a glob, and where the policy has it. */
export interface NamedTool {
  pattern: string;
  path: Path;
  isInExpression?: boolean;
}

const QUOTED = /(['"])([^'"\\]+)\1/g;
const NAMING = [
  /\bsession\.calls\.\??(\w+)\b(?!\s*\()/g,
  /\bsession\.calls\[\??\s*['"]([^'"\\]+)['"]\s*\]/g,
  /\btool\.name\s*[=!]=\s*['"]([^'"\\]+)['"](?!\s*\+)/g,
  /['"]([^'"\\]+)['"]\s*(?:[=!]=\s*tool\.name|in\s+session\.calls)\b(?!\.)/g,
];

/** Every name that would protect nothing if it were misspelt. The allowlist is left out: a misspelling there denies. */
export function namedTools(data: PolicyData): NamedTool[] {
  const facts = factSources(data.facts);
  const patterns = [
    ...Object.keys(data.tools ?? {}).flatMap((pattern) => placed(["tools", pattern], pattern)),
    ...facts.flatMap(({ path, source }) => placed([...path, "from"], source.from)),
    ...(["rules", "limits"] as const).flatMap((section) =>
      (data[section] ?? []).flatMap(({ tool }, index) => placed([section, index, "tool"], tool)),
    ),
  ];
  const expressions = [
    ...Object.entries(data.define ?? {}).flatMap(([name, source]) => placed(["define", name], source)),
    ...facts.flatMap(({ path, source }) => placed([...path, "when"], source.when)),
    ...(data.rules ?? []).flatMap(({ when }, index) => placed(["rules", index, "when"], when)),
    ...(data.limits ?? []).flatMap((limit, index) =>
      (["when", "by", "sum", "max"] as const).flatMap((key) => placed(["limits", index, key], limit[key])),
    ),
  ];
  return [
    ...patterns.map(([path, pattern]) => ({ path, pattern })),
    ...expressions.flatMap(([path, source]) =>
      namesIn(String(source)).map((pattern) => ({ path, pattern, isInExpression: true })),
    ),
  ];
}

/** The names that an expression looks up in `session.calls`, or compares with `tool.name`. */
function namesIn(source: string): string[] {
  const lists = Array.from(source.matchAll(/\btool\.name\s+in\s*\[([^\]]*)\]/g), ([list]) => list);
  return [
    ...NAMING.flatMap((form) => Array.from(source.matchAll(form), ([, name = ""]) => name)),
    ...lists.flatMap((list) => Array.from(list.matchAll(QUOTED), ([, , name = ""]) => name)),
  ].filter((name) => !isGlob(name));
}

/** What a glob stands for: `{a,b}_c` is `a_c` and `b_c`, each of which can be misspelt alone. */
export function alternativesOf(pattern: string): string[] {
  const [, before, group, after] = /^([^{]*)\{([^{}]*)\}(.*)$/.exec(pattern) ?? [];
  return group?.split(",").flatMap((each) => alternativesOf(before + each + after)) ?? [pattern];
}

/** Whether a name or glob misses the tool narrowly. A glob does if only case, width or separators keep it from matching. */
export function narrowlyMisses(pattern: string, tool: string): boolean {
  if (!isGlob(pattern)) return isNearMiss(pattern, tool);
  const plain = (text: string): string => wordsOf(text).join("_");
  return !pattern.includes("[") && !matcher([pattern])(tool) && matcher([plain(pattern)])(plain(tool));
}

/** For each tool, the names in the policy that would be misspellings of it, should they match no other tool. */
export function compileLookalikes(data: PolicyData): (tool: string) => readonly NamedTool[] {
  const isListed = (name: string): boolean => ownValue(data.tools ?? {}, name) !== undefined;
  const named = namedTools(data);
  const search = (tool: string): NamedTool[] =>
    named.flatMap((each) =>
      alternativesOf(each.pattern)
        .filter((pattern) => narrowlyMisses(pattern, tool) && !matcher([each.pattern])(tool))
        .filter((pattern) => !(isListed(tool) && isListed(pattern)))
        .map((pattern) => ({ ...each, pattern })),
    );
  // A gate's sessions can bring new names without end.
  const found = new LRUCache<string, NamedTool[]>({ maxSize: 10_000, sizeCalculation: () => 1, memoMethod: search });
  return (tool) => found.memo(tool);
}

export function describeMisspelling(pattern: string, tool: string): string {
  return (
    `"${pattern}" matches no tool, and looks like a slip for "${tool}", which is therefore disabled. ` +
    'Correct the name, or, if they are two tools, list both under "tools:".'
  );
}
