// What a run is given before its first turn, whether a caller or a parent run starts it.
import type { GateServices } from "../gate/index.js";
import { providerName } from "../tools/declarations.js";
import { PLAN_TOOL } from "../tools/plan-tool.js";
import type { ToolScope } from "../tools/registry.js";
import { CountersignError } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { merge } from "../util/json.js";
import { didYouMean } from "../util/text.js";
import type { Model } from "./model.js";
import { openModel } from "./providers/index.js";
import type { DeclaredTool, RunRecord, RunSettings, RunSetup } from "./run.js";
import { ContextWindow } from "./run-window.js";
import type { RunOptions, SubAgent } from "./types.js";

export function settingsOf(earlier: RunSettings, options: RunOptions): RunSettings {
  const { model, baseUrl, maxSteps, contextTokens, tokenBudget, maxOutputTokens } = options;
  const name = typeof model === "object" ? model.name : model;
  const ownKeyFor = options.apiKey?.trim() ? originOf(baseUrl ?? earlier.baseUrl) : undefined;
  return merge(earlier, { model: name, baseUrl, ownKeyFor, maxSteps, contextTokens, tokenBudget, maxOutputTokens });
}

function originOf(baseUrl: string | undefined): string | undefined {
  return baseUrl && new URL(baseUrl).origin;
}

export async function modelOf(
  { model: name, baseUrl, ownKeyFor }: RunSettings,
  { model, apiKey, idleTimeoutMs }: RunOptions,
): Promise<Model> {
  if (ownKeyFor && ownKeyFor === originOf(baseUrl) && !apiKey?.trim()) {
    throw misuse(
      `This run gave ${ownKeyFor} a key of its own, so the environment's is not sent there. Pass apiKey again.`,
    );
  }
  return typeof model === "object" ? model : openModel(name, { baseUrl, apiKey, idleTimeoutMs });
}

export function scopeOf({ principal, session }: RunRecord): ToolScope {
  return { tenant: principal.tenant, session };
}

/** Why the prompt and tools alone do not fit the context, if they do not. */
export function lackOfRoom(setup: RunSetup, settings: RunSettings): string | undefined {
  const { tokens } = new ContextWindow(setup, settings);
  if (tokens < settings.contextTokens) return undefined;
  return `The system prompt, task and tools alone take about ${tokens} tokens, so a context of ${settings.contextTokens} is too small.`;
}

/** Those of the declared tools whose own names are wanted. A model may know a tool by another name. */
export function narrowTools(
  { tools: registry, isPlanCall }: GateServices,
  run: RunRecord,
  declared: DeclaredTool[],
  isWanted: (name: string) => boolean,
): Pick<RunSetup, "tools" | "only"> {
  const only = registry
    .visibleIn(scopeOf(run))
    .map(({ name }) => name)
    .filter((name) => isWanted(name) && declared.some((tool) => tool.name === providerName(name)));
  const kept = new Set(only.map(providerName));
  // A plan is only a way to call the others, and its steps are held to `only`.
  if (only.length > 0 && isPlanCall(PLAN_TOOL, scopeOf(run))) kept.add(PLAN_TOOL);
  return { tools: declared.filter(({ name }) => kept.has(name)), only };
}

/** Words for the first pattern that matches none of the gate's tools, if there is one. */
export function strayPattern(
  { tools, isPlanCall }: GateServices,
  run: RunRecord,
  patterns: readonly string[],
): string | undefined {
  const names = tools.visibleIn(scopeOf(run)).map(({ name }) => name);
  const stray = patterns.find((pattern) => !names.some(matcher([pattern])) && !isPlanCall(pattern, scopeOf(run)));
  return stray && `"${stray}" matches none of the gate's tools.${didYouMean(stray, names)}`;
}

/** The sub-agent behind a tool's name, if it is one. */
export function subAgentOf({ tools }: GateServices, run: RunRecord, tool: string): SubAgent | undefined {
  return tools.find(tool, scopeOf(run))?.definition.subAgent as SubAgent | undefined;
}

export function misuse(message: string): CountersignError {
  return new CountersignError("invalid_usage", message);
}
