import { type AnyTool, checkTool, type Tool } from "../tools/define.js";
import { settingsShape, type ToolSettings } from "../tools/settings.js";
import { CountersignError } from "../util/errors.js";

/** A tool without its behaviour: enough to judge a call, and nothing that could reach the outside world. */
export type ToolOutline = Omit<Tool, "execute" | "preview" | "reconcile" | "undo" | "output">;

export interface ToolList {
  tools: readonly ToolOutline[];
  /** Whether no other tool exists. */
  areAll: boolean;
}

const SETTINGS = Object.keys(settingsShape) as (keyof ToolSettings)[];

// Fields are picked, not dropped, so that no callback that tools gain later can ever run in a replay.
export function outlineOf(tool: AnyTool): ToolOutline {
  const settings: ToolSettings = Object.fromEntries(SETTINGS.map((setting) => [setting, tool[setting]]));
  const { name, description, input, hints, isRelay } = tool;
  return {
    ...settings,
    name,
    description,
    input,
    hints,
    isRelay,
    key: tool.key?.bind(tool),
    hold: tool.hold?.bind(tool),
    caution: tool.caution?.bind(tool),
    actsOnLinks: tool.actsOnLinks,
  };
}

export const ANY_ARGUMENTS = { type: "object" };

/** A tool that takes any object. */
export function permissiveTool(name: string): ToolOutline {
  return { name, input: ANY_ARGUMENTS };
}

/** Why the gate would not take this tool, if it would not. */
export function faultOf(outline: object): string | undefined {
  try {
    checkTool({ ...outline, execute: () => undefined });
    return undefined;
  } catch (error) {
    if (error instanceof CountersignError) return error.message;
    throw error;
  }
}
