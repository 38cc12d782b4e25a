// What the entries under `tools:` give: external tools, business keys and settings.
import { checkTool, type ExternalTool } from "../tools/define.js";
import type { PolicyKey } from "../tools/gated-tool.js";
import type { PolicySettings, ToolSettings } from "../tools/settings.js";
import { messageOf } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { merge, ownValue } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { isGlob } from "../util/text.js";
import { compileKey } from "./expressions.js";
import type { Attempt } from "./facts.js";
import type { PolicyData } from "./schema.js";

type Entries = NonNullable<PolicyData["tools"]>;

const DEFINING_KEYS = ["description", "input", "output"] as const;

/** The external tools that a policy declares in full. What is wrong with one is added to `problems`. */
export function declaredTools({ tools }: PolicyData, problems: Problem[]): ExternalTool[] {
  return Object.entries(tools ?? {}).flatMap(([name, entry]): ExternalTool[] => {
    const refuse = (message: string, ...keys: string[]): [] => {
      problems.push({ path: ["tools", name, ...keys], message });
      return [];
    };
    if (!entry?.external) {
      const stray = DEFINING_KEYS.find((key) => entry?.[key] !== undefined);
      return stray ? refuse('applies only with "external: true"', stray) : [];
    }
    const { description, input, output } = entry;
    if (isGlob(name)) return refuse("declares one tool, so it cannot stand under a glob", "external");
    if (!input) return refuse('an external tool needs "input", the JSON Schema of its arguments');
    const tool: ExternalTool = { name, external: true, description, input, output };
    try {
      checkTool(tool);
      return [tool];
    } catch (error) {
      return refuse(messageOf(error));
    }
  });
}

/** As with any setting, the exact name wins, and then the last glob. */
export function compileKeys(
  entries: Entries,
  steps: number,
  attempt: Attempt,
): (tool: string) => PolicyKey | undefined {
  const keys = Object.entries(entries).flatMap(([pattern, entry]) => {
    if (entry?.key === undefined) return [];
    const key = attempt(["tools", pattern, "key"], () => compileKey(String(entry.key), steps));
    return { pattern, covers: matcher([pattern]), key };
  });
  return (tool) => (keys.find(({ pattern }) => pattern === tool) ?? keys.findLast(({ covers }) => covers(tool)))?.key;
}

export function compileSettings(entries: Entries): (tool: string) => PolicySettings {
  const globs = Object.entries(entries)
    .filter(([pattern]) => isGlob(pattern))
    .map(([pattern, settings]) => ({ covers: matcher([pattern]), settings: settings ?? {} }));
  return (tool) => {
    const matching = globs.filter(({ covers }) => covers(tool)).map(({ settings }) => settings);
    const sensitive = matching.flatMap((settings) => settings.sensitive ?? []);
    // An empty list says that there are no paths, which differs from saying nothing.
    const paths = matching.some((settings) => settings.paths)
      ? matching.flatMap((settings) => settings.paths ?? [])
      : undefined;
    return {
      globs: { ...matching.reduce<ToolSettings>(merge, {}), sensitive, paths },
      exact: ownValue(entries, tool) ?? undefined,
    };
  };
}
