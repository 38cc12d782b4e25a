import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { readError } from "../core/failure.js";
import { errorIn } from "../core/mcp-result.js";
import { isStandardSchema } from "../schema/compile.js";
import type { JsonSchema, Tool, ToolContext } from "../tools/define.js";
import { throwIfFailure } from "../tools/results/returned-failure.js";
import type { ToolSettings } from "../tools/settings.js";
import { CountersignError, messageOf, OutcomeUnknownError, ToolError } from "../util/errors.js";
import type { Json, JsonObject } from "../util/json.js";
import type { WrapSettings } from "./options.js";

/** What the gate needs of a framework's own tool. `Native` is what that framework passes beside the arguments. */
export interface FrameworkTool<Native> {
  name: string;
  /** For a tool in a namespace: its name without it. */
  shortName?: string;
  description?: string;
  input(): Tool["input"] | Promise<Tool["input"]>;
  /** The tool's own settings in its framework, such as a timeout. */
  hints?: ToolSettings;
  /** Its framework checks a call only after a pause, so the context from before the pause must not run it. */
  isGuarded?: boolean;
  /** Calls the tool, and rejects with whatever it threw. `native` is missing for a standalone tool after a restart. */
  run(value: unknown, native: Native | undefined, signal: AbortSignal): Promise<unknown>;
  /** What the ledger keeps of a result, where that is not the result itself. */
  stored?(result: unknown): unknown;
  inPlan: InPlan<Native>;
}

/** What a framework would do around a direct call of the tool, and does not do for a step of a plan. */
export interface InPlan<Native> {
  /** The `native` of the plan's call, as that of a call of this tool. */
  native(ofPlan: Native, callId: string, args: unknown): Native;
  /** Applies the tool's own guards. `barred` says why it cannot be a step, such as "it has guardrails". */
  check(args: JsonObject, native: Native): Promise<{ barred?: string; needsPerson?: boolean }>;
  /** What a model may see of a stored result, where that is not all of it. */
  shown?(result: Json, callId: string, args: unknown): Json | undefined | Promise<Json | undefined>;
}

// A tool and the `gateTools` that wraps it may come from two copies of the package, as in Next.js's route bundles.
const RUNNING = Symbol.for("countersign.running");
const shared = globalThis as { [RUNNING]?: AsyncLocalStorage<ToolContext> };
shared[RUNNING] ??= new AsyncLocalStorage();
const running = shared[RUNNING];

/** Inside a wrapped tool: its action's id, `idempotencyKey`, session and principal. */
export function currentAction(): ToolContext {
  const context = running.getStore();
  if (context) return context;
  throw new CountersignError("invalid_usage", "currentAction works only inside a tool that gateTools has wrapped.");
}

/** What it takes to run one call of a wrapped tool: the tool, the framework's context and the caller's async context. */
export class ToolRunner<Native = unknown> {
  readonly tool: FrameworkTool<Native>;
  readonly settings: WrapSettings;
  /** The framework's signal, for as long as its call is waiting. An ended run's signal must not stop a later action. */
  signal: AbortSignal | undefined;
  /** What the tool returned, before the ledger made JSON of it. */
  returned: { actionId: string; value: unknown } | undefined;
  thrown: unknown;
  hasDeferred = false;
  readonly #native: Native | undefined;
  readonly #scope = new AsyncResource("countersign.runner");

  constructor(tool: FrameworkTool<Native>, settings: WrapSettings, native?: Native, signal?: AbortSignal) {
    this.tool = tool;
    this.settings = settings;
    this.#native = native;
    this.signal = signal;
  }

  async run(args: unknown, context: ToolContext): Promise<unknown> {
    const signal = this.signal ? AbortSignal.any([this.signal, context.signal]) : context.signal;
    if (signal.aborted) throw new ToolError("The run was aborted before the tool was called.");
    const watched = context.carryWatch?.() ?? ((call) => call());
    const { defer } = context;
    this.hasDeferred = false;
    context.defer = (options) => {
      this.hasDeferred = true;
      return defer(options);
    };
    let value: unknown;
    try {
      value = await this.#scope.runInAsyncScope(() =>
        watched(() => running.run(context, () => this.tool.run(args, this.#native, signal))),
      );
    } catch (error) {
      this.thrown = error;
      throw asMcpError(error) ?? (signal.aborted ? afterAbort(error) : error);
    }
    // What it returned is no result. That comes with `settle`, perhaps before this call has been answered.
    if (this.hasDeferred) return undefined;
    // Before the result is kept, since `reconcile` may yet find that this call executed.
    throwIfFailure(value);
    this.returned = { actionId: context.actionId, value };
    return this.tool.stored ? this.tool.stored(value) : value;
  }
}

/** MCP's SDKs also send it for a result that they cannot encode, when the tool has already run. */
const INVALID_PARAMS = -32602;

/** What a wrapped tool threw, as the gateway would report it, if it came from an MCP client. */
function asMcpError(error: unknown): Error | undefined {
  if (!(error instanceof Error)) return undefined;
  const isUnclear = [error, error.cause].some((each) => (each as { code?: unknown })?.code === INVALID_PARAMS);
  if (isUnclear) return new OutcomeUnknownError(messageOf(error), { cause: error });
  // LangChain's client keeps the server's answer on its error.
  return error.name === "ToolException" ? errorIn((error as { result?: unknown }).result) : undefined;
}

/** An abort's reason can be any value, so an unclear error after an abort leaves the action in doubt. */
function afterAbort(error: unknown): unknown {
  if (readError(error).verdict !== "unclear") return error;
  return new OutcomeUnknownError(`It was aborted: ${messageOf(error)}`, { cause: error });
}

/** A tool's schema for the gate. Zod 3 validates but cannot describe itself, so the framework's description is added. */
export function inputOf(schema: unknown, describe: () => JsonSchema): Tool["input"] {
  if (!isStandardSchema(schema)) return describe();
  const { vendor, validate } = schema["~standard"];
  return vendor === "zod" && !("_zod" in schema) ? describedSchema(validate, describe()) : schema;
}

export function describedSchema(validate: StandardSchemaV1.Props["validate"], json: JsonSchema): StandardSchemaV1 {
  const standard = { version: 1 as const, vendor: "countersign", validate, jsonSchema: { input: () => json } };
  return { "~standard": standard };
}

/** A streaming tool has ended only when its last value is out, and may throw until then. */
export async function drain(
  result: unknown,
  keep: "last" | "returned",
  onValue?: (value: unknown) => unknown,
): Promise<unknown> {
  const iterator = (result as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator]?.();
  if (!iterator) return result;
  for (let last: unknown; ; ) {
    const { done, value } = await iterator.next();
    if (done) return keep === "last" ? last : value;
    last = value;
    await onValue?.(value);
  }
}

export function cannotWrap(name: string, why: string): CountersignError {
  return new CountersignError("invalid_tool", `gateTools: "${name}" cannot be gated, because ${why}.`);
}
