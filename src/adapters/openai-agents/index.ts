import { type Agent, type FunctionTool, getToolSearchRuntimeToolKey, RunContext, type Tool } from "@openai/agents";
import type { Action } from "../../core/views.js";
import type { Gate } from "../../gate/index.js";
import type { Tool as GateTool, JsonSchema } from "../../tools/define.js";
import { isObject, type Json } from "../../util/json.js";
import { connect, type Framework, namedEntries, resolveAmong } from "../connect.js";
import { cannotWrap, type FrameworkTool } from "../framework-tool.js";
import type { AllOptions, GateOrClient, GateToolsOptions, WrapSettings } from "../options.js";
import type { ToolCall, ToolProxy } from "../tool-proxy.js";
import { asksForPerson, beforeResume, isAlwaysRejected, wasResumed, withdrawRejected } from "./approvals.js";
import {
  type AnyTool,
  type Details,
  invokeAndRethrow,
  PLAIN,
  requireVisibleErrors,
  whyErrorsAreHidden,
} from "./errors.js";
import { checkChangedInput, guardrailsOf, outputOf } from "./guards.js";

export { createGate } from "../../gate/index.js";
export type { GateToolsOptions, WrapSettings } from "../options.js";
export { currentAction } from "../tool-runner.js";

interface Native {
  runContext: RunContext;
  details: Details;
  /** Whose turn it is. */
  agent?: Agent;
}

/** The tool that each gated one stands for, by its `invoke`, which a copy in a namespace shares. */
const originals = new WeakMap<object, AnyTool>();

/** Your own function tools, with every call sent through the gate. */
export function gateTools<const Tools extends readonly Pick<Tool, "type" | "name">[]>(
  gate: Gate,
  // biome-ignore lint/suspicious/noExplicitAny: the SDK's tools do not carry their names in their types
  options: GateToolsOptions & { tools: Tools; settings?: Record<string, WrapSettings<any>> },
): { -readonly [Index in keyof Tools]: Tools[Index] };
/** The tools of a gate or of a client's server, as function tools. */
export function gateTools(gate: GateOrClient, options: GateToolsOptions & { tools?: undefined }): FunctionTool[];
export function gateTools(gate: GateOrClient, options: AllOptions<unknown>): unknown {
  return connect(openAiAgents, gate, options);
}

/**
 * An answer for a gate's `resolveTool`: the action's tool among those that you give to `gateTools`, if it is there.
 * The tool finds `context` in its run context. One with input guardrails is refused, since no run is there to apply them.
 */
export function toolForAction(
  action: Action,
  // biome-ignore lint/suspicious/noExplicitAny: the SDK's tools do not carry their names in their types
  options: { tools: readonly Pick<Tool, "type" | "name">[]; settings?: Record<string, WrapSettings<any>> },
  context?: unknown,
): Promise<GateTool | undefined> {
  return resolveAmong(openAiAgents, action, options, () => ({
    runContext: new RunContext(context),
    details: undefined,
  }));
}

const openAiAgents: Framework<AnyTool, Native, AnyTool[]> = {
  entriesOf: (tools) => namedEntries<AnyTool>(tools).map(([name, tool]) => [fullNameOf(tool) ?? name, tool]),
  collect: (entries) => entries.map(([, tool]) => tool),
  read,
  wrap,
  declare: ({ name, description, input_schema }, proxy) =>
    wrap({ ...PLAIN, name, description, parameters: input_schema as unknown as AnyTool["parameters"] }, proxy),
};

/** With its namespace, such as `crm.save`. */
function fullNameOf(tool: AnyTool | undefined): string | undefined {
  return tool?.type === "function" ? getToolSearchRuntimeToolKey(tool as Tool) : undefined;
}

function read(name: string, tool: AnyTool): FrameworkTool<Native> {
  if (tool.type !== "function" || typeof tool.invoke !== "function") {
    throw cannotWrap(name, "it is not a function tool. Pass it beside the others");
  }
  const hidden = whyErrorsAreHidden(tool);
  if (hidden) throw cannotWrap(name, hidden);
  return {
    name,
    shortName: name === tool.name ? undefined : tool.name,
    description: tool.description,
    async input() {
      await requireVisibleErrors();
      return (tool.strict ? withOptionalNulls(tool.parameters as Json) : tool.parameters) as JsonSchema;
    },
    hints: tool.timeoutMs === undefined ? undefined : { timeout: `${Math.ceil(tool.timeoutMs)}ms` },
    isGuarded: (tool.inputGuardrails?.length ?? 0) > 0,
    async run(value, { runContext, details } = { runContext: new RunContext(), details: undefined }, signal) {
      const input = JSON.stringify(value);
      await checkChangedInput(tool, runContext, details, input);
      return invokeAndRethrow(tool, runContext, input, withDetail(details, "signal", signal));
    },
    inPlan: {
      native: ({ details, ...rest }, callId, args) => {
        const toolCall = { type: "function_call", name: tool.name, callId, arguments: JSON.stringify(args) };
        return { ...rest, details: withDetail(details, "toolCall", toolCall) };
      },
      check: async (args, native) => {
        const barred = await whyBarred(name, tool, native);
        if (barred) return { barred };
        const { runContext, details } = native;
        return { needsPerson: await asksForPerson(tool, JSON.stringify(args), runContext, details?.toolCall?.callId) };
      },
    },
  };
}

/** A copy with one field replaced. The runner puts hidden fields on `details`, which a spread would lose. */
function withDetail(details: Details, key: keyof NonNullable<Details>, value: unknown): Details {
  const fields = { ...Object.getOwnPropertyDescriptors(details ?? {}), [key]: { value, enumerable: true } };
  return Object.create(Object.prototype, fields);
}

/** Why the tool cannot be a step of a plan in this run, if it cannot. */
async function whyBarred(name: string, tool: AnyTool, { runContext, agent }: Native): Promise<string | undefined> {
  if (tool.inputGuardrails?.length || tool.outputGuardrails?.length) return "its guardrails check only a direct call";
  if (isAlwaysRejected(runContext, name)) return "its calls are rejected for this run";
  // Only a turn that is resumed from a stored state has no agent, and its plan was checked before the pause.
  if (!agent) return undefined;
  // One that was put in a namespace after it was wrapped has another name in the policy.
  const isListed = (agent.tools as AnyTool[]).some(
    (each) => originals.get(each.invoke) === tool && (fullNameOf(each) ?? each.name) === name,
  );
  return isListed && (await isOn(tool, runContext, agent)) ? undefined : "the agent does not have it";
}

async function isOn(tool: AnyTool, ...given: Parameters<AnyTool["isEnabled"]>): Promise<boolean> {
  return typeof tool.isEnabled === "function" ? tool.isEnabled(...given) : tool.isEnabled !== false;
}

function wrap(tool: AnyTool, proxy: ToolProxy<Native>): AnyTool {
  const { name } = tool;
  // `toolNamespace` copies a tool, so one that was wrapped first learns its namespace only as it is called.
  const nameWhenCalled = (called: AnyTool | undefined, namespace?: string): string =>
    namespace && namespace !== name ? `${namespace}.${name}` : (fullNameOf(called) ?? fullNameOf(tool) ?? name);
  const call = async (toolName: string, args: string, native: Native): Promise<ToolCall<Native>> => {
    const { runContext, details } = native;
    const callId = details?.toolCall?.callId;
    const isResumed = callId !== undefined && wasResumed(runContext, toolName, callId);
    const needsPerson = await asksForPerson(tool, args, runContext, callId);
    const agent = turns.get(runContext);
    return { args, callId, native: { ...native, agent }, signal: details?.signal, isResumed, needsPerson };
  };
  async function pauses(this: AnyTool, runContext: RunContext, args: unknown, callId = ""): Promise<boolean> {
    const fullName = nameWhenCalled(this);
    const toolCall = { type: "function_call", name, callId, arguments: JSON.stringify(args) } as const;
    return proxy
      .named(fullName)
      .pauses(await call(fullName, toolCall.arguments, { runContext, details: { toolCall } }));
  }
  /** The agent whose turn it is in each run. A tool's `invoke` is not told. */
  const turns = new WeakMap<RunContext, Agent>();
  // The SDK asks this before each turn.
  async function isEnabled(...given: Parameters<AnyTool["isEnabled"]>): Promise<boolean> {
    const [runContext, agent] = given;
    turns.set(runContext, agent);
    if (proxy.onHold === "interrupt") await withdrawRejected(runContext, name, proxy);
    return isOn(tool, ...given);
  }
  // A report would not fit the output schema, and the gate enforces the timeout.
  const { outputSchema: _output, errorFunction: _error, ...rest } = tool;
  const gated: AnyTool = {
    ...rest,
    ...guardrailsOf(tool),
    isEnabled,
    timeoutMs: undefined,
    needsApproval: proxy.onHold === "interrupt" ? pauses : PLAIN.needsApproval,
    async invoke(runContext, input, details) {
      const fullName = nameWhenCalled(this, details?.toolCall?.namespace);
      const answer = await proxy.named(fullName).send(await call(fullName, input, { runContext, details }));
      return outputOf(answer, tool, stopsAt(turns.get(runContext)?.toolUseBehavior, [name, fullName]));
    },
  };
  originals.set(gated.invoke, tool);
  if (proxy.onHold === "interrupt") beforeResume(gated, (runContext) => withdrawRejected(runContext, name, proxy));
  return gated;
}

/** Whether the agent gives the tool's output as its final answer. */
function stopsAt(behavior: Agent["toolUseBehavior"] | undefined, names: string[]): boolean {
  if (typeof behavior !== "object") return behavior === "stop_on_first_tool";
  return behavior.stopAtToolNames.some((name) => names.includes(name));
}

/** A strict schema makes an optional field a required one that may be null. The SDK still lets a model leave it out. */
function withOptionalNulls(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withOptionalNulls);
  if (!isObject(schema)) return schema;
  const copy = Object.fromEntries(Object.entries(schema).map(([key, part]) => [key, withOptionalNulls(part)]));
  const { properties, required } = copy;
  if (!isObject(properties) || !Array.isArray(required)) return copy;
  return { ...copy, required: required.filter((key) => !admitsNull(properties[String(key)])) };
}

function admitsNull(schema: Json | undefined): boolean {
  if (!isObject(schema)) return false;
  return [schema.type].flat().includes("null") || (Array.isArray(schema.anyOf) && schema.anyOf.some(admitsNull));
}
