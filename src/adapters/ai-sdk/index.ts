import { isDeepStrictEqual, types } from "node:util";
import { asSchema, type InferToolInput, jsonSchema, type Tool, type ToolSet } from "ai";
import { isDone } from "../../core/lifecycle.js";
import type { Action } from "../../core/views.js";
import type { Gate } from "../../gate/index.js";
import { isStandardSchema } from "../../schema/compile.js";
import type { Tool as GateTool, JsonSchema } from "../../tools/define.js";
import { revivedResult } from "../../tools/results/json.js";
import { messageOf } from "../../util/errors.js";
import { isObject, type Json } from "../../util/json.js";
import { connect, type Framework, misuse, resolveAmong } from "../connect.js";
import { cannotWrap, describedSchema, drain, type FrameworkTool, type InPlan, inputOf } from "../framework-tool.js";
import type { AllOptions, GateOrClient, GateToolsOptions, WrapSettings } from "../options.js";
import { OutcomeError, reportOf } from "../report.js";
import type { ToolCall, ToolProxy } from "../tool-proxy.js";
import { onDenial } from "./denials.js";
import { isResumedCall, sentInput, showsInput } from "./history.js";
import { parseWith, ToolInput } from "./input.js";
import { ToolOutput } from "./output.js";
import { progressListener, streamed } from "./streaming.js";

export { createGate } from "../../gate/index.js";
export type { GateToolsOptions, WrapSettings } from "../options.js";
export { OutcomeError } from "../report.js";
export { currentAction } from "../tool-runner.js";
export { answerHeldCalls } from "./history.js";

type Native = Parameters<NonNullable<Tool["execute"]>>[1];

/** Version 5 has no approval hook, and gives `toModelOutput` the bare output. Only its schemas carry this mark. */
const IS_VERSION_5 = Symbol.for("vercel.ai.validator") in jsonSchema({});

/** Your own AI SDK tools, with every call sent through the gate. A call that has not executed throws `OutcomeError`. */
export function gateTools<Tools extends ToolSet>(
  gate: Gate,
  options: GateToolsOptions & {
    tools: Tools;
    settings?: { [Name in keyof Tools]?: WrapSettings<InferToolInput<Tools[Name]>> };
  },
): Tools;
/** The tools of a gate or of a client's server, as AI SDK tools. */
export function gateTools(gate: GateOrClient, options: GateToolsOptions & { tools?: undefined }): ToolSet;
export function gateTools(gate: GateOrClient, options: AllOptions<ToolSet>): ToolSet {
  return connect(aiSdk, gate, options);
}

/**
 * An answer for a gate's `resolveTool`: the action's tool among those that you give to `gateTools`, if it is there.
 * The tool is called with `context` as its own, and with no messages.
 */
export function toolForAction<Tools extends ToolSet>(
  action: Action,
  options: { tools: Tools; settings?: { [Name in keyof Tools]?: WrapSettings<InferToolInput<Tools[Name]>> } },
  context?: unknown,
): Promise<GateTool | undefined>;
export function toolForAction(
  action: Action,
  options: Pick<AllOptions<ToolSet>, "tools" | "settings">,
  context?: unknown,
): Promise<GateTool | undefined> {
  // Version 6 calls it `experimental_context`.
  const native = { messages: [], context, experimental_context: context };
  return resolveAmong(aiSdk, action, options, ({ callId = "" }) => ({ ...native, toolCallId: callId }));
}

const aiSdk: Framework<Tool, Native, ToolSet> = {
  entriesOf(tools) {
    if (isObject(tools)) return Object.entries(tools as Record<string, unknown>) as [string, Tool][];
    throw misuse("tools must be an object, with a tool under each name.");
  },
  collect: (entries) => Object.fromEntries(entries) as ToolSet,
  read,
  wrap,
  declare: ({ description, input_schema }, proxy) => {
    const execute = async (args: unknown, native: Native): Promise<unknown> => {
      const { outcome, isPlain } = await proxy.send(callOf(args, native));
      if (proxy.isPlan && !isDone(outcome)) throw new OutcomeError(outcome);
      // It goes to the model as JSON, where bytes are better left as the ledger writes them.
      return isPlain && outcome.result !== undefined ? outcome.result : reportOf(outcome);
    };
    const call = async (args: unknown, native: Native): Promise<ToolCall<Native>> => callOf(args, native);
    return { description, inputSchema: jsonSchema(input_schema), ...approvalHook(proxy, execute, call), execute };
  },
};

function read(name: string, tool: Tool): FrameworkTool<Native> {
  const execute = tool?.execute;
  if (typeof execute !== "function") throw cannotWrap(name, "it has no execute function. Pass it beside the others");
  if ("isProviderExecuted" in tool && tool.isProviderExecuted) {
    throw cannotWrap(name, "its provider runs it. Pass it beside the others");
  }
  if ("experimental_toolCaller" in tool) {
    throw cannotWrap(name, "it calls other tools. Gate those, and pass it beside them");
  }
  return {
    name,
    description: typeof tool.description === "string" ? tool.description : undefined,
    async input() {
      const schema = asSchema(tool.inputSchema);
      const json = (await schema.jsonSchema) as JsonSchema;
      const { validate } = schema;
      if (isStandardSchema(tool.inputSchema) || !validate) return inputOf(tool.inputSchema, () => json);
      return describedSchema(async (value) => {
        const result = await validate(value);
        return result.success ? { value: result.value } : { issues: [{ message: messageOf(result.error) }] };
      }, json);
    },
    async run(value, native = { toolCallId: "", messages: [], context: undefined }, abortSignal) {
      return drain(await execute.call(tool, value, { ...native, abortSignal }), "last", progressListener(native));
    },
    inPlan: inPlan(tool),
  };
}

function inPlan(tool: Tool): InPlan<Native> {
  const { needsApproval, onInputAvailable, toModelOutput } = tool;
  const parse = (args: unknown) => parseWith(asSchema(tool.inputSchema), args);
  return {
    native: (ofPlan, toolCallId) => ({ ...ofPlan, toolCallId, abortSignal: undefined }),
    async check(args, native) {
      // AI SDK gives each tool only the context under its own name.
      if ("contextSchema" in tool && tool.contextSchema) return { barred: "only a direct call has its context" };
      const parsed = await parse(args);
      if (!parsed) return { needsPerson: Boolean(needsApproval) };
      await onInputAvailable?.({ ...native, input: parsed.value });
      return {
        needsPerson: typeof needsApproval === "function" ? await needsApproval(parsed.value, native) : needsApproval,
      };
    },
    shown:
      toModelOutput &&
      (async (result, toolCallId, args) => {
        const [output, parsed] = [revivedResult(result), await parse(args)];
        const options = { toolCallId, output, input: parsed ? parsed.value : args };
        const shown = await toModelOutput.call(tool, (IS_VERSION_5 ? output : options) as typeof options);
        if (shown.type !== "content") return "value" in shown ? (shown.value as Json) : undefined;
        return shown.value.map((part) => (part.type === "text" ? part.text : "[A file is left out.]")).join("\n");
      }),
  };
}

function wrap(tool: Tool, proxy: ToolProxy<Native>): Tool {
  const { needsApproval, onInputAvailable, ...rest } = tool;
  const given = new ToolInput(tool.inputSchema);
  const call = async (input: unknown, native: Native): Promise<ToolCall<Native>> =>
    callOf(await given.argumentsFor(input, sentInput(native.messages ?? [], native.toolCallId)), native);
  const askingCall = async (input: unknown, native: Native): Promise<ToolCall<Native>> => {
    const sent = await call(input, native);
    // The history shows the schema's output. A model that copies a call from it would have the transform applied twice.
    if (!isDeepStrictEqual(sent.args, input) && showsInput(native.messages ?? [], native.toolCallId, sent.args)) {
      sent.hold = "It may be an earlier call again, with arguments that the schema has now transformed twice.";
    }
    if (typeof needsApproval !== "function") return { ...sent, needsPerson: needsApproval };
    // Where `coerce` is set, the gate may mend arguments that the schema refuses, and then nothing has asked the tool.
    return { ...sent, needsPerson: given.isRefused(input) || (await needsApproval(input, native)) };
  };
  const output = new ToolOutput(tool);
  const send = async (input: unknown, native: Native): Promise<unknown> => {
    const answer = await proxy.send(await askingCall(input, native));
    if (!isDone(answer.outcome)) throw new OutcomeError(answer.outcome, answer.thrown);
    return output.forApplication(answer, native.toolCallId);
  };
  const execute = types.isGeneratorFunction(tool.execute) ? streamed(send) : send;
  return {
    ...rest,
    inputSchema: given.schema,
    outputSchema: output.schema,
    ...approvalHook(proxy, execute, call, askingCall),
    onInputAvailable:
      onInputAvailable &&
      (async (options) => {
        if (!given.isRefused(options.input)) await onInputAvailable(options);
      }),
    execute,
    toModelOutput: (options) =>
      IS_VERSION_5
        ? output.forModel(options, undefined, (value) => value)
        : output.forModel(options.output, options.toolCallId, (value) => ({ ...options, output: value })),
  } as Tool;
}

function callOf(args: unknown, native: Native): ToolCall<Native> {
  const { toolCallId: callId, abortSignal: signal, messages = [] } = native;
  return { args, callId, native, signal, isResumed: isResumedCall(messages, callId) };
}

function approvalHook(
  proxy: ToolProxy<Native>,
  execute: object,
  call: (input: unknown, native: Native) => Promise<ToolCall<Native>>,
  askingCall = call,
): Pick<Tool, "needsApproval"> {
  if (proxy.onHold !== "interrupt") return {};
  if (IS_VERSION_5) throw misuse('onHold: "interrupt" needs version 6 or later of the package "ai".');
  let withdrawn = Promise.resolve();
  onDenial(execute, ({ call: { toolName, toolCallId, input }, callIds }, messages) => {
    withdrawn = withdrawn
      .then(async () =>
        callIds
          ? proxy.withdrawById((id) => callIds.includes(id))
          : proxy.withdraw(await call(input, { toolCallId, messages, context: undefined })),
      )
      .catch((error) =>
        proxy.warn(`A call of ${toolName} was turned down, and may still be held. ${messageOf(error)}`),
      );
  });
  return {
    async needsApproval(args, native) {
      // A new identical call must not join an action that is about to be cancelled.
      await withdrawn;
      // The hook runs again when the run resumes, where AI SDK may read `false` as a forged approval.
      return isResumedCall(native.messages, native.toolCallId) || proxy.pauses(await askingCall(args, native));
    },
  };
}
