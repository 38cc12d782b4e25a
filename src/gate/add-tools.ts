import type { ActionState } from "../core/action.js";
import type { Policy } from "../policy/compile.js";
import type { PolicySource } from "../policy/load.js";
import { confinementOf } from "../policy/workspace.js";
import { checkTool, type Tool } from "../tools/define.js";
import { GatedTool } from "../tools/gated-tool.js";
import type { Registry, ToolScope } from "../tools/registry.js";
import { resolveSettings } from "../tools/settings.js";
import { CountersignError } from "../util/errors.js";

interface Equipment {
  policy: Policy;
  source: PolicySource;
  location: string;
  moreOwnFiles?: string[];
  warn(message: string): void;
}

type Equipped = Equipment & { tools: Registry };

export function addTools(context: Equipped, tools: readonly Tool[], scope: ToolScope): () => void {
  if (!Array.isArray(tools)) throw new CountersignError("invalid_usage", "addTools takes a list of tools.");
  const gated = tools.map((tool: unknown) => {
    checkTool(tool);
    return equip(context, tool);
  });
  return context.tools.add(gated, scope);
}

/** The tool under the policy in force. */
export function equip({ policy, source, location, moreOwnFiles, warn }: Equipment, tool: Tool): GatedTool {
  const settings = resolveSettings(tool, policy.settingsFor(tool.name));
  return new GatedTool(tool, settings, policy.bounds, warn, confinementOf(policy, source, location, moreOwnFiles));
}

export function equipAllAgain(context: Equipped): void {
  context.tools.replaceEach(({ definition }) => equip(context, definition));
}

/** From now on, no path argument of any tool may reach these files. */
export function protectFiles(context: Equipped, files: string[]): void {
  if (files.length === 0) return;
  context.moreOwnFiles = [...(context.moreOwnFiles ?? []), ...files];
  equipAllAgain(context);
}

/** The tool itself, or the one that it holds a place for. */
export function actualTool(
  context: Equipment,
  tool: GatedTool | undefined,
  state?: ActionState,
): GatedTool | undefined {
  if (!tool?.definition.lent) return tool;
  const lent = tool.definition.lent(state);
  return lent && equip(context, lent);
}
