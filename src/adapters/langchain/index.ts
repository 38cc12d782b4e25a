import type { CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import {
  DynamicStructuredTool,
  type DynamicTool,
  type StructuredTool,
  type StructuredToolInterface,
  type ToolRunnableConfig,
} from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import type { Action } from "../../core/views.js";
import type { Gate } from "../../gate/index.js";
import type { Tool as GateTool, JsonSchema } from "../../tools/define.js";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { sentence } from "../../util/text.js";
import { connect, type Framework, misuse, namedEntries, resolveAmong } from "../connect.js";
import { cannotWrap, type FrameworkTool, inputOf } from "../framework-tool.js";
import type { AllOptions, GateOrClient, GateToolsOptions, WrapSettings } from "../options.js";
import { type GateAnswer, UNANSWERED } from "../report.js";
import type { ToolProxy } from "../tool-proxy.js";
import { resultOf, shownInPlan } from "./output.js";
import { type CallableTool, type Native, runToCompletion } from "./run.js";

export { createGate } from "../../gate/index.js";
export type { GateToolsOptions, WrapSettings } from "../options.js";
export { OutcomeError } from "../report.js";
export { currentAction } from "../tool-runner.js";

type Fields = Pick<StructuredTool, "name" | "description" | "schema"> & Partial<StructuredTool>;

/** A tool made by `tool()` keeps its type. A class's own methods are not carried over. */
type Gated<Tool> = Tool extends Pick<DynamicStructuredTool | DynamicTool, "name"> & { func: unknown }
  ? Tool
  : DynamicStructuredTool;

/** Your own LangChain tools, with every call sent through the gate. */
export function gateTools<const Tools extends readonly StructuredToolInterface[]>(
  gate: Gate,
  // biome-ignore lint/suspicious/noExplicitAny: a list's tools need not carry their names in their types
  options: GateToolsOptions & { tools: Tools; settings?: Record<string, WrapSettings<any>> },
): { -readonly [Index in keyof Tools]: Gated<Tools[Index]> };
/** The tools of a gate or of a client's server, as LangChain tools. */
export function gateTools(
  gate: GateOrClient,
  options: GateToolsOptions & { tools?: undefined },
): DynamicStructuredTool[];
export function gateTools(gate: GateOrClient, options: AllOptions<unknown>): unknown {
  requireVersion("gateTools");
  return connect(langChain, gate, options);
}

/**
 * An answer for a gate's `resolveTool`: the action's tool among those that you give to `gateTools`, if it is there.
 * The tool finds `context` in its config, which has no graph's state.
 */
export function toolForAction(
  action: Action,
  // biome-ignore lint/suspicious/noExplicitAny: a list's tools need not carry their names in their types
  options: { tools: readonly StructuredToolInterface[]; settings?: Record<string, WrapSettings<any>> },
  context?: unknown,
): Promise<GateTool | undefined> {
  requireVersion("toolForAction");
  return resolveAmong(langChain, action, options, () => ({ config: { context } }));
}

/** The history as a model can take it, when a new message ended a pause: each unanswered call gets a stand-in result. */
export function answerHeldCalls(messages: readonly BaseMessage[]): BaseMessage[] {
  requireVersion("answerHeldCalls");
  return messages.flatMap((message, at) => {
    const calls = (AIMessage.isInstance(message) && message.tool_calls) || [];
    const answered = new Set<string>();
    for (let next = at + 1; calls.length > 0 && ToolMessage.isInstance(messages[next]); next += 1) {
      answered.add((messages[next] as ToolMessage).tool_call_id);
    }
    const standIns = calls.flatMap(({ id, name }) =>
      id === undefined || answered.has(id) ? [] : new ToolMessage({ tool_call_id: id, name, content: UNANSWERED }),
    );
    return [message, ...standIns];
  });
}

function requireVersion(caller: string): void {
  if (!("isInstance" in AIMessage))
    throw misuse('it needs version 1 or later of the package "@langchain/core".', caller);
}

const langChain: Framework<StructuredTool, Native, StructuredTool[]> = {
  entriesOf: namedEntries,
  collect: (entries) => entries.map(([, tool]) => tool),
  read,
  wrap: (tool, proxy) => new GatedTool(tool, proxy),
  declare: ({ name, description, input_schema }, proxy) =>
    new GatedTool({ name, description, schema: input_schema } as Fields, proxy),
};

function read(name: string, tool: StructuredTool): FrameworkTool<Native> {
  const callable = tool as unknown as CallableTool;
  if (typeof callable._call !== "function") throw cannotWrap(name, "it is not a tool from tool() or StructuredTool");
  if (tool.metadata?.headlessTool)
    throw cannotWrap(name, "it is headless, so a client runs it. Pass it beside the others");
  return {
    name,
    description: tool.description,
    input: () => inputOf(tool.schema, () => toJsonSchema(tool.schema) as JsonSchema),
    run: (value, native, signal) => runToCompletion(callable, value, native ?? {}, signal),
    stored(result) {
      if (!ToolMessage.isInstance(result)) return result;
      return tool.responseFormat === "content_and_artifact" ? [result.content, result.artifact] : result.content;
    },
    inPlan: {
      native: ({ runManager, config }, id, args) => {
        const call = { toolCall: { type: "tool_call", id, name, args }, toolCallId: id, signal: undefined };
        return { runManager, config: { ...tool.defaultConfig, ...config, ...call } as ToolRunnableConfig };
      },
      check: async () => ({ barred: tool.returnDirect ? "its result ends the run" : undefined }),
      shown: (result) => shownInPlan(result, tool),
    },
  };
}

class GatedTool extends DynamicStructuredTool {
  readonly #unchecked: DynamicStructuredTool;

  constructor(tool: Fields, proxy: ToolProxy<Native>) {
    const { name, description, schema, returnDirect, responseFormat, defaultConfig, metadata, extras } = tool;
    const func = async (args: unknown, runManager?: CallbackManagerForToolRun, config?: ToolRunnableConfig) =>
      resultOf(await send(proxy, args, { runManager, config }), tool, config?.toolCall?.id);
    const { callbacks, tags, verbose } = tool;
    const fields = {
      name,
      description,
      func,
      returnDirect,
      responseFormat,
      metadata,
      extras,
      callbacks,
      tags,
      verbose,
    };
    super({ ...fields, defaultConfig, schema });
    this.#unchecked = new DynamicStructuredTool({ ...fields, schema: {} as DynamicStructuredTool["schema"] });
  }

  /** Skips LangChain's validation, so that the gate sees a bad call and a transform is applied once. */
  override call: DynamicStructuredTool["call"] = (args, ...rest) =>
    this.#unchecked.call(typeof args === "string" ? { input: args } : args, ...rest);
}

async function send(proxy: ToolProxy<Native>, args: unknown, native: Native): Promise<GateAnswer> {
  const { toolCall, signal, configurable } = native.config ?? {};
  const call = { args, callId: toolCall?.id, native, signal };
  let answer = await proxy.send({ ...call, isResumed: hasResumeValue(configurable) });
  // A resume value decides nothing, so the graph pauses again while the action is pending.
  while (proxy.onHold === "interrupt" && answer.outcome.status === "pending") {
    const { actionId, digest, preview, message } = answer.outcome;
    let langgraph: typeof import("@langchain/langgraph") | undefined;
    try {
      // An application's bundler lets this package be missing only if its import stands inside the `try`.
      langgraph = await import("@langchain/langgraph");
      langgraph.interrupt({ actionId, digest, preview, message });
    } catch (error) {
      if (langgraph?.isGraphInterrupt(error)) throw error;
      // The action is live, so the model must not be told that the call failed.
      const why = sentence(messageOf(error).split("\n")[0] ?? "");
      proxy.warn(`The run could not pause for ${actionId}, so the hold was reported. ${why}`);
      break;
    }
    answer = await proxy.send({ ...call, isResumed: true });
  }
  return answer;
}

// LangGraph has no public way to ask this without pausing. If it is missed, an ended action is proposed afresh.
function hasResumeValue(configurable: Record<string, unknown> | undefined): boolean {
  const scratchpad = configurable?.__pregel_scratchpad;
  if (!isObject(scratchpad)) return false;
  return scratchpad.nullResume !== undefined || (Array.isArray(scratchpad.resume) && scratchpad.resume.length > 0);
}
