import { checkTool, type ExternalTool } from "../tools/define.js";
import { messageOf } from "../util/errors.js";
import type { Problem } from "../util/problems.js";
import { isGlob } from "../util/text.js";
import type { PolicyData } from "./schema.js";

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
