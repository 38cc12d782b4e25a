import { isDeepStrictEqual } from "node:util";
import { asSchema, type InferToolInput, jsonSchema, type Tool, type ToolSet } from "ai";
import type { Gate } from "../../gate/index.js";
import { isStandardSchema } from "../../schema/compile.js";
import type { JsonSchema } from "../../tools/define.js";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import type { Call, Channel } from "../channel.js";
import { connect, type Framework, misuse } from "../connect.js";
import { Notes } from "../notes.js";
import type { AllOptions, Door, GateToolsOptions, WrapSettings } from "../options.js";
import { type Answer, OutcomeError, reportOf, resultOrReport } from "../report.js";
import { cannotWrap, describedSchema, drain, inputOf, type Wrapped } from "../wrapped.js";
import { onDenial } from "./denials.js";
import { isWoken, sentInput, showsInput } from "./history.js";
import { ToolInput } from "./input.js";

export { createGate } from "../../gate/index.js";
export type { GateToolsOptions, WrapSettings } from "../options.js";
export { OutcomeError } from "../report.js";
export { currentAction } from "../wrapped.js";
export { answerHeldCalls } from "./history.js";

type Native = Parameters<NonNullable<Tool["execute"]>>[1];
type ModelOutput = Awaited<ReturnType<NonNullable<Tool["toModelOutput"]>>>;

/** Your own AI SDK tools, with every call sent through the gate. A call that gives no result throws `OutcomeError`. */
export function gateTools<Tools extends ToolSet>(
  gate: Gate,
  options: GateToolsOptions & {
    tools: Tools;
    settings?: { [Name in keyof Tools]?: WrapSettings<InferToolInput<Tools[Name]>> };
  },
): Tools;
/** The tools of a gate or of a client's server, as AI SDK tools. */
export function gateTools(gate: Door, options: GateToolsOptions & { tools?: undefined }): ToolSet;
export function gateTools(gate: Door, options: AllOptions<ToolSet>): ToolSet {
  return connect(aiSdk, gate, options);
}

const aiSdk: Framework<Tool, Native, ToolSet> = {
  entriesOf(tools) {
    if (isObject(tools)) return Object.entries(tools as Record<string, unknown>) as [string, Tool][];
    throw misuse("tools must be an object, with a tool under each name.");
  },
  collect: (entries) => Object.fromEntries(entries) as ToolSet,
  read,
  wrap,
  declare: ({ description, input_schema }, channel) => {
    const execute = async (args: unknown, native: Native): Promise<unknown> => {
      const answer = await channel.send(callOf(args, native));
      // It goes to the model as JSON, where bytes are better left as the ledger writes them.
      return resultOrReport({ ...answer, output: answer.output && { value: answer.outcome.result } });
    };
    const call = async (args: unknown, native: Native): Promise<Call<Native>> => callOf(args, native);
    return { description, inputSchema: jsonSchema(input_schema), ...approvalHook(channel, execute, call), execute };
  },
};

function read(name: string, tool: Tool): Wrapped<Native> {
  const execute = tool?.execute;
  if (typeof execute !== "function") throw cannotWrap(name, "it has no execute function. Pass it beside the others");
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
      return drain(await execute.call(tool, value, { ...native, abortSignal }), "last");
    },
  };
}

function wrap(tool: Tool, channel: Channel<Native>): Tool {
  const { needsApproval, onInputAvailable, toModelOutput, ...rest } = tool;
  const given = new ToolInput(tool.inputSchema);
  const call = async (input: unknown, native: Native): Promise<Call<Native>> =>
    callOf(await given.argumentsFor(input, sentInput(native.messages ?? [], native.toolCallId)), native);
  const askingCall = async (input: unknown, native: Native): Promise<Call<Native>> => {
    const sent = await call(input, native);
    // The history shows the schema's output. A model that copies a call from it would have the transform applied twice.
    if (!isDeepStrictEqual(sent.args, input) && showsInput(native.messages ?? [], native.toolCallId, sent.args)) {
      sent.hold = "It may be an earlier call again, with arguments that the schema has now transformed twice.";
    }
    if (typeof needsApproval !== "function") return { ...sent, needsPerson: needsApproval };
    // Where `coerce` is set, the gate may mend arguments that the schema refuses, and then nothing has asked the tool.
    return { ...sent, needsPerson: given.isRefused(input) || (await needsApproval(input, native)) };
  };
  const remarks = new Notes<Answer>();
  const execute = async (input: unknown, native: Native): Promise<unknown> => {
    const answer = await channel.send(await askingCall(input, native));
    if (!answer.output) throw new OutcomeError(answer.outcome);
    if (answer.isPlain) remarks.take(native.toolCallId);
    else remarks.set(native.toolCallId, answer);
    return answer.output.value;
  };
  return {
    ...rest,
    inputSchema: given.schema,
    ...approvalHook(channel, execute, call, askingCall),
    onInputAvailable:
      onInputAvailable &&
      (async (options) => {
        if (!given.isRefused(options.input)) await onInputAvailable(options);
      }),
    execute,
    async toModelOutput(options): Promise<ModelOutput> {
      const { output, toolCallId } = options;
      const shown: ModelOutput = toModelOutput
        ? await toModelOutput(options)
        : typeof output === "string"
          ? { type: "text", value: output }
          : { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") };
      const remark = remarks.get(toolCallId);
      return remark ? withRemark(shown, remark) : shown;
    },
  } as Tool;
}

/** The model sees only what the tool's own `toModelOutput` lets through, with the gate's message beside it. */
function withRemark(shown: ModelOutput, { outcome }: Answer): ModelOutput {
  const report = reportOf({ ...outcome, result: undefined });
  if (shown.type === "text" || shown.type === "json")
    return { type: "json", value: { ...report, result: shown.value } };
  if (shown.type !== "content") return shown;
  return { ...shown, value: [{ type: "text", text: JSON.stringify(report) }, ...shown.value] };
}

function callOf(args: unknown, native: Native): Call<Native> {
  const { toolCallId: callId, abortSignal: signal, messages = [] } = native;
  return { args, callId, native, signal, isResumed: isWoken(messages, callId) };
}

function approvalHook(
  channel: Channel<Native>,
  execute: object,
  call: (input: unknown, native: Native) => Promise<Call<Native>>,
  askingCall = call,
): Pick<Tool, "needsApproval"> {
  if (channel.onHold !== "interrupt") return {};
  onDenial(execute, ({ toolName, toolCallId, input }, messages) => {
    call(input, { toolCallId, messages, context: undefined }).then(
      (denied) => channel.withdraw(denied),
      (error) => channel.warn(`A call of ${toolName} was turned down, and may still be held. ${messageOf(error)}`),
    );
  });
  // The hook runs again on a wake-up, where AI SDK may read `false` as a forged approval.
  return {
    needsApproval: async (args, native) =>
      isWoken(native.messages, native.toolCallId) || channel.pauses(await askingCall(args, native)),
  };
}
