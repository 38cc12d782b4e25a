import { type ActionRecord, isWrite } from "../core/action.js";
import { viewAction } from "../core/views.js";
import { confinementOf } from "../policy/workspace.js";
import { type AnyTool, checkTool, isExternal } from "../tools/define.js";
import { GatedTool } from "../tools/gated-tool.js";
import { PLAN_TOOL } from "../tools/plan-tool.js";
import type { Registry, ToolScope } from "../tools/registry.js";
import { resolveSettings } from "../tools/settings.js";
import { formatDuration, SECOND } from "../util/duration.js";
import { endsWithin } from "../util/ends-within.js";
import { environmentHider } from "../util/environment.js";
import { CountersignError, messageOf } from "../util/errors.js";
import type { Context } from "./context.js";
import type { GateOptions } from "./types.js";

export type ToolResolver = (action: ActionRecord) => AnyTool | undefined | PromiseLike<AnyTool | undefined>;

const RESOLVE_TIMEOUT_MS = 10 * SECOND;

type PolicySetup = Pick<Context, "policy" | "source" | "location" | "moreOwnFiles" | "warn">;

type ToolSetup = PolicySetup & { tools: Registry };

export function addTools(context: ToolSetup, tools: readonly AnyTool[], scope: ToolScope): () => void {
  if (!Array.isArray(tools)) throw new CountersignError("invalid_usage", "addTools takes a list of tools.");
  const gated = tools.map((tool: unknown) => {
    checkTool(tool);
    return applyPolicy(context, tool);
  });
  return context.tools.add(gated, scope);
}

/** Gives the gate the external tools that this policy declares, in place of an earlier policy's. */
export function declareTools(context: ToolSetup): void {
  context.tools.declare(context.policy.externalTools.map((tool) => applyPolicy(context, tool)));
}

/** The tool under the policy in force. */
export function applyPolicy({ policy, source, location, moreOwnFiles, warn }: PolicySetup, tool: AnyTool): GatedTool {
  const settings = resolveSettings(tool, policy.settingsFor(tool.name));
  const confinement = confinementOf(policy, source, location, moreOwnFiles);
  return new GatedTool(tool, settings, policy.bounds, warn, confinement, policy.keyFor(tool.name));
}

export function reapplyPolicy(context: ToolSetup): void {
  context.tools.replaceEach(({ definition }) => applyPolicy(context, definition));
}

/** From now on, no path argument of any tool may reach these files. */
export function protectFiles(context: ToolSetup, files: string[]): void {
  if (files.length === 0) return;
  context.moreOwnFiles = [...(context.moreOwnFiles ?? []), ...files];
  reapplyPolicy(context);
}

/** The tool that may run a stored action here, if any. Gates run only their own name's actions. */
export async function toolFor(context: Context, action: ActionRecord): Promise<GatedTool | undefined> {
  const { state } = action;
  if (state.gate !== context.policy.name || state.undoes !== undefined) return undefined;
  const tool = context.tools.findAt(state.scope, state.tool, state) ?? (await resolveTool(context, action));
  if (!tool || tool.definition.isAvailable?.() === false) return undefined;
  // Who runs an action is fixed when it is proposed.
  return isExternal(tool.definition) === (state.external ?? false) ? tool : undefined;
}

/** The application's `resolveTool`. It is shown the masked action, and cannot stall a call by hanging. */
export function applicationResolver(resolve: NonNullable<GateOptions["resolveTool"]>): ToolResolver {
  return async (action) => {
    const answer = Promise.resolve(resolve(viewAction(action, false, environmentHider())));
    if (await endsWithin(answer, RESOLVE_TIMEOUT_MS)) return answer;
    throw new Error(`it gave no answer within ${formatDuration(RESOLVE_TIMEOUT_MS)}.`);
  };
}

/** A resolver that fails gives no tool, so the action waits as it would for another gate. */
async function resolveTool(context: Context, action: ActionRecord): Promise<GatedTool | undefined> {
  const { id, tool: name } = action.state;
  try {
    for (const resolver of context.resolvers) {
      const tool: unknown = await resolver(action);
      if (!tool) continue;
      checkTool(tool);
      if (tool.name !== name) throw new Error(`it gave the tool "${tool.name}", and the action needs "${name}".`);
      return applyPolicy(context, tool);
    }
  } catch (error) {
    context.warnOnce(`resolveTool failed for action ${id}: ${messageOf(error)}`);
  }
  return undefined;
}

/** Whether a model should be told of the tool. */
export function isOffered({ policy }: Pick<Context, "policy">, { name, settings }: GatedTool): boolean {
  return policy.allows(name) && !(policy.mode === "read_only" && isWrite(settings.tier));
}

/** Whether a call by this name proposes a plan. A real tool that has the name keeps it. */
export function isPlanCall({ policy, tools }: Context, name: string, scope: ToolScope): boolean {
  return name === PLAN_TOOL && policy.approval.plans && !tools.find(name, scope);
}
