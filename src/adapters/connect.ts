import type { Principal } from "../core/action.js";
import { isLive, STATUSES } from "../core/lifecycle.js";
import { completePrincipal } from "../core/principal.js";
import type { Action } from "../core/views.js";
import { everyAction, type Gate, isLocalGate, servicesOf } from "../gate/index.js";
import { type Declarations, declarePlanTool } from "../tools/declarations.js";
import { checkTool, type Tool as GateTool } from "../tools/define.js";
import { PLAN_DESCRIPTION, PLAN_TOOL } from "../tools/plan-tool.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { ownValue } from "../util/json.js";
import { parseInput } from "../util/problems.js";
import { didYouMean } from "../util/text.js";
import { type AllOptions, allOptions, type GateOrClient, toolsAndSettings } from "./options.js";
import { PlanSteps, type StepTool } from "./plan-steps.js";
import { type Caller, ToolProxy } from "./tool-proxy.js";
import { cannotWrap, type FrameworkTool, ToolRunner } from "./tool-runner.js";
import { definitionOf, type Owner, WrappedTools } from "./wrapped-tools.js";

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
  const { session, onHold = "report", tools, settings } = options;
  if (settings && tools === undefined) throw misuse("settings are for wrapped tools, so they need tools.");
  const declared = (declarations: Declaration[], caller: Caller): Tools =>
    framework.collect(
      declarations.map((each) => {
        const proxy = new ToolProxy<Native>(gate, each.name, caller, onHold);
        // A real tool may have the name.
        if (each.name === PLAN_TOOL && each.description === PLAN_DESCRIPTION) proxy.plan = {};
        return [each.name, framework.declare(each, proxy)];
      }),
    );

  if (!isLocalGate(gate)) {
    if (tools !== undefined) throw misuse("a remote client serves the server's tools, and cannot wrap yours.");
    if (options.context)
      throw misuse("an agent's token cannot send a context. Give the server's tool a context function.");
    return declared(gate.declarations("anthropic"), {
      session,
      principal: options.principal,
      onBehalfOf: options.onBehalfOf,
    });
  }
  const caller = {
    session,
    principal: completePrincipal(options.principal),
    onBehalfOf: options.onBehalfOf,
    context: options.context,
  };
  const { tenant } = caller.principal;
  if (tools === undefined) return declared(gate.declarations("anthropic", { tenant, session }), caller);
  return wrapAll(framework, gate, caller, options);
}

function wrapAll<Tool, Native, Tools>(
  framework: Framework<Tool, Native, Tools>,
  gate: Gate,
  caller: Caller & { principal: Principal },
  { tools, settings = {}, onHold = "report" }: AllOptions<unknown>,
): Tools {
  const entries = framework.entriesOf(tools);
  const names = entries.map(([name]) => name);
  checkNames(names, Object.keys(settings));
  servicesOf(gate).tools.noteNames(names);
  const { session, principal } = caller;
  const owner = { session, principal, tenant: principal.tenant };
  const proxies: ToolProxy<Native>[] = [];
  const steps = new Map<string, StepTool<Native>>();
  const wrapped = entries.map(([name, original]): [string, Tool] => {
    const tool = framework.read(name, original);
    // Another tool has the short name as its full name.
    if (tool.shortName && names.includes(tool.shortName)) tool.shortName = undefined;
    const own = ownValue(settings, name) || {};
    const { standalone, ...rest } = own;
    checkTool({ ...rest, name, input: {}, execute: tool.run });
    if (standalone && tool.isGuarded) throw cannotWrap(name, "a standalone run would skip its input guardrails");
    const proxy = new ToolProxy(gate, name, caller, onHold, {
      wrapped: WrappedTools.of(gate),
      owner,
      tool,
      settings: own,
    });
    if (standalone) proxies.push(proxy);
    steps.set(name, { tool, settings: own });
    const replacement = framework.wrap(original, proxy);
    gated.add(replacement as object);
    return [name, replacement];
  });
  if (servicesOf(gate).policy.approval.plans && steps.size > 0 && !steps.has(PLAN_TOOL)) {
    const proxy = new ToolProxy<Native>(gate, PLAN_TOOL, caller, onHold);
    proxy.plan = { steps: new PlanSteps(WrappedTools.of(gate), owner, steps) };
    wrapped.push([PLAN_TOOL, framework.declare(declarePlanTool("anthropic"), proxy)]);
  }
  if (proxies.length > 0) void adoptLeftovers(gate, owner, proxies);
  return framework.collect(wrapped);
}

/** `toolForAction`, for any framework. `native` stands in for what the framework would pass beside the arguments. */
export async function resolveAmong<Tool, Native, Tools>(
  framework: Framework<Tool, Native, Tools>,
  action: Action,
  options: Pick<AllOptions<unknown>, "tools" | "settings">,
  native: (action: Action) => Native,
): Promise<GateTool | undefined> {
  if (typeof action?.tool !== "string") throw misuse("it takes the action that resolveTool is given.", "toolForAction");
  parseInput(toolsAndSettings, options, "toolForAction");
  const { tools, settings = {} } = options;
  const entries = framework.entriesOf(tools);
  checkNames(
    entries.map(([name]) => name),
    Object.keys(settings),
  );
  const entry = entries.find(([name]) => name === action.tool);
  if (!entry) return undefined;
  if (gated.has(entry[1] as object))
    throw misuse(`"${action.tool}" came from gateTools. Pass the tool that you gave to gateTools.`, "toolForAction");
  const tool = framework.read(...entry);
  if (tool.isGuarded)
    throw misuse(`"${action.tool}" has input guardrails, which only its agent's run can apply.`, "toolForAction");
  return definitionOf(new ToolRunner(tool, ownValue(settings, action.tool) || {}, native(action)));
}

async function adoptLeftovers<Native>(gate: Gate, owner: Owner, proxies: ToolProxy<Native>[]): Promise<void> {
  const services = servicesOf(gate);
  try {
    for await (const action of everyAction(gate, {
      ...owner,
      principal: owner.principal.id,
      status: STATUSES.filter(isLive),
    })) {
      for (const proxy of proxies) await proxy.adopt(action);
    }
  } catch (error) {
    if (!services.isClosing)
      services.warn(`The held actions of session ${owner.session} were not taken up: ${messageOf(error)}`);
  }
}

// A misspelt name would leave a tool without its key, with no sign.
function checkNames(names: string[], configured: string[]): void {
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice !== undefined) throw misuse(`two tools are named "${twice}".`);
  const stray = configured.find((name) => !names.includes(name));
  if (stray !== undefined) throw misuse(`settings name "${stray}", which is not in tools.${didYouMean(stray, names)}`);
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
