import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { readError } from "../core/failure.js";
import { errorIn } from "../core/mcp-result.js";
import type { ToolContext } from "../tools/define.js";
import { throwIfFailure } from "../tools/results/returned-failure.js";
import { CountersignError, messageOf, OutcomeUnknownError, ToolError } from "../util/errors.js";
import type { FrameworkTool } from "./framework-tool.js";
import type { WrapSettings } from "./options.js";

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
    // A deferred action gets its result from `settle`, so the return value is ignored.
    if (this.hasDeferred) return undefined;
    // This comes before the result is kept, since `reconcile` may yet find that this call executed.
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
