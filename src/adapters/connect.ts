import type { Principal } from "../core/action.js";
import { completePrincipal } from "../core/principal.js";
import type { Action } from "../core/views.js";
import { type Gate, isLocalGate } from "../gate/index.js";
import { type Declarations, declarePlanTool } from "../tools/declarations.js";
import { checkTool, type Tool as GateTool } from "../tools/define.js";
import { PLAN_DESCRIPTION, PLAN_TOOL } from "../tools/plan-tool.js";
import { CountersignError } from "../util/errors.js";
import { ownValue } from "../util/json.js";
import { parseInput } from "../util/problems.js";
import { didYouMean } from "../util/text.js";
import { cannotWrap, type FrameworkTool } from "./framework-tool.js";
import { type AllOptions, allOptions, type GateOrClient, toolsAndSettings } from "./options.js";
import { PlanSteps } from "./plan-steps.js";
import { type Caller, ToolProxy } from "./tool-proxy.js";
import { ToolRunner } from "./tool-runner.js";
import { definitionOf, type WrappedTool, WrappedTools } from "./wrapped-tools.js";

type Declaration = Declarations["anthropic"];

/** What `gateTools` has returned. Run for a stored action, such a tool would wait for that very action. */
const gated = new WeakSet<object>();

/** What differs from one framework to the next. */
export interface Framework<Tool, Native, Tools> {
  /** The user's tools by name. Throws if they are not in this framework's form. */
  entriesOf(tools: unknown): [name: string, tool: Tool][];
  collect(entries: [name: string, tool: Tool][]): Tools;
  /** Throws if the tool cannot be gated. */
  read(name: string, tool: Tool): FrameworkTool<Native>;
  /** The tool with its execution sent through the proxy. */
  wrap(tool: Tool, proxy: ToolProxy<Native>): Tool;
  /** One of the gate's own tools. */
  declare(declaration: Declaration, proxy: ToolProxy<Native>): Tool;
}

/** `gateTools`, for any framework. */
export function connect<Tool, Native, Tools>(
  framework: Framework<Tool, Native, Tools>,
  gate: GateOrClient,
  options: AllOptions<unknown>,
): Tools {
  if (typeof gate?.propose !== "function") {
    throw misuse("it takes a gate from createGate, or a client from countersign/client. Is an await missing?");
  }
  parseInput(allOptions, options, "gateTools");
  const { session, onBehalfOf, context, onHold = "report", tools, settings } = options;
  if (settings && tools === undefined) throw misuse("settings are for wrapped tools, so they need tools.");
  const declareAll = (declarations: Declaration[], caller: Caller): Tools =>
    framework.collect(
      declarations.map((each) => {
        // A real tool may have the name.
        const isPlan = each.name === PLAN_TOOL && each.description === PLAN_DESCRIPTION;
        return [each.name, framework.declare(each, new ToolProxy(gate, each.name, caller, onHold, { isPlan }))];
      }),
    );

  if (!isLocalGate(gate)) {
    if (tools !== undefined) throw misuse("a remote client serves the server's tools, and cannot wrap yours.");
    if (context) throw misuse("an agent's token cannot send a context. Give the server's tool a context function.");
    return declareAll(gate.declarations("anthropic"), { session, principal: options.principal, onBehalfOf });
  }
  const principal = completePrincipal(options.principal);
  const caller = { session, principal, onBehalfOf, context };
  if (tools !== undefined) return wrapAll(framework, gate, caller, options);
  return declareAll(gate.declarations("anthropic", { tenant: principal.tenant, session }), caller);
}

function wrapAll<Tool, Native, Tools>(
  framework: Framework<Tool, Native, Tools>,
  gate: Gate,
  caller: Caller & { principal: Principal },
  { tools, settings = {}, onHold = "report" }: AllOptions<unknown>,
): Tools {
  const wrapped = WrappedTools.of(gate);
  const originals = toolsByName(framework.entriesOf(tools), settings);
  wrapped.services.tools.noteNames([...originals.keys()]);
  const { session, principal } = caller;
  const owner = { session, principal, tenant: principal.tenant };
  const byName = new Map<string, WrappedTool<Native>>();
  const replacements = [...originals].map(([name, original]): [string, Tool] => {
    const tool = framework.read(name, original);
    // Another tool has the short name as its full name.
    if (tool.shortName && originals.has(tool.shortName)) tool.shortName = undefined;
    const own = { tool, settings: ownValue(settings, name) || {}, wrapped, owner };
    const { standalone, ...rest } = own.settings;
    checkTool({ ...rest, name, input: {}, execute: tool.run });
    if (standalone && tool.isGuarded) throw cannotWrap(name, "a standalone run would skip its input guardrails");
    byName.set(name, own);
    const replacement = framework.wrap(original, new ToolProxy(gate, name, caller, onHold, { own }));
    gated.add(replacement as object);
    return [name, replacement];
  });
  if (wrapped.services.policy.approval.plans && byName.size > 0 && !byName.has(PLAN_TOOL)) {
    const steps = new PlanSteps(wrapped, owner, byName);
    const proxy = new ToolProxy(gate, PLAN_TOOL, caller, onHold, { isPlan: true, steps });
    replacements.push([PLAN_TOOL, framework.declare(declarePlanTool("anthropic"), proxy)]);
  }
  void wrapped.adopt(owner, byName);
  return framework.collect(replacements);
}

/** `toolForAction`, for any framework. `native` stands in for what the framework would pass beside the arguments. */
export async function resolveAmong<Tool, Native, Tools>(
  framework: Framework<Tool, Native, Tools>,
  action: Action,
  options: Pick<AllOptions<unknown>, "tools" | "settings">,
  native: (action: Action) => Native,
): Promise<GateTool | undefined> {
  const refuse = (why: string): CountersignError => misuse(why, "toolForAction");
  if (typeof action?.tool !== "string") throw refuse("it takes the action that resolveTool is given.");
  parseInput(toolsAndSettings, options, "toolForAction");
  const { tools, settings = {} } = options;
  const name = action.tool;
  const original = toolsByName(framework.entriesOf(tools), settings).get(name);
  if (!original) return undefined;
  if (gated.has(original)) throw refuse(`"${name}" came from gateTools. Pass the tool that you gave to gateTools.`);
  const tool = framework.read(name, original);
  if (tool.isGuarded) throw refuse(`"${name}" has input guardrails, which only its agent's run can apply.`);
  return definitionOf(new ToolRunner(tool, ownValue(settings, name) || {}, native(action)));
}

/** Throws if two tools share a name, or if `settings` names none of them, which would leave a tool without its key. */
function toolsByName<Tool>(entries: [string, Tool][], settings: object): Map<string, Tool> {
  const tools = new Map<string, Tool>();
  for (const [name, tool] of entries) {
    if (tools.has(name)) throw misuse(`two tools are named "${name}".`);
    tools.set(name, tool);
  }
  const stray = Object.keys(settings).find((name) => !tools.has(name));
  if (stray === undefined) return tools;
  throw misuse(`settings name "${stray}", which is not in tools.${didYouMean(stray, [...tools.keys()])}`);
}

/** For the frameworks whose tools come as a list. */
export function namedEntries<Tool extends { name: string }>(tools: unknown): [string, Tool][] {
  if (Array.isArray(tools) && tools.every((tool) => typeof tool?.name === "string")) {
    return tools.map((tool: Tool) => [tool.name, tool]);
  }
  throw misuse("tools must be a list of this framework's tools.");
}

export function misuse(why: string, caller = "gateTools"): CountersignError {
  return new CountersignError("invalid_usage", `${caller}: ${why}`);
}
