import { promiseHooks } from "node:v8";
import {
  type FunctionTool,
  getCurrentTraceContext,
  invokeFunctionTool,
  type MCPServer,
  mcpToFunctionTool,
  NoopSpan,
  NoopTrace,
  RunContext,
  tool as sdkTool,
  withTraceContext,
} from "@openai/agents";
import { reworded } from "../../util/environment.js";
import { CountersignError, messageOf, OutcomeUnknownError, ToolError } from "../../util/errors.js";

export type AnyTool = FunctionTool<unknown, never>;
export type Details = Parameters<FunctionTool["invoke"]>[2];
type TraceContext = NonNullable<ReturnType<typeof getCurrentTraceContext>>;

// A tool of the SDK's own making, to copy from. The SDK recognises its `needsApproval` as a fixed "no". With any other
// function there, it pauses at unreadable JSON.
export const PLAIN = plainTool(() => {});

/** Among the promises that the SDK's `invoke` makes, the place of the one that settles as the tool does. */
const OUTCOME_PROMISE = 2;
const SDK_INVOKE = String(PLAIN.invoke);
const SDK_ERROR_TEXT = "An error occurred while running the tool.";

/**
 * Runs a function tool, and rejects if its `execute` threw. The SDK's `tool()` hides `execute` and turns its error into
 * text, which would read as a success. It does mark the current span, so that tells whether the tool threw. The error
 * itself is taken from the promise that the SDK caught it on, since the SDK passes it only to the `errorFunction` that
 * `tool()` closed over. Where the error cannot be known, a write is left in doubt.
 */
export async function invokeAndRethrow(
  tool: AnyTool,
  runContext: RunContext,
  input: string,
  details: Details,
): Promise<unknown> {
  let threw = false;
  let ownText: string | undefined;
  let outcome: Promise<unknown> | undefined;
  const invoke: typeof tool.invoke = (...given) => {
    // Other code makes promises of its own, and one of their errors must not pass for the tool's.
    if (String(tool.invoke) !== SDK_INVOKE) return tool.invoke(...given);
    const made: Promise<unknown>[] = [];
    const stop = promiseHooks.onInit((promise) => void made.push(promise));
    try {
      return tool.invoke(...given);
    } finally {
      stop();
      outcome = made[OUTCOME_PROMISE];
    }
  };
  const context = watched(() => {
    threw = true;
  });
  try {
    // The gate enforces the timeout, since the SDK's own would answer with text as well.
    const result = await withTraceContext(context, () =>
      invokeFunctionTool({ tool: { ...tool, invoke, timeoutMs: undefined }, runContext, input, details }),
    ).catch((error: unknown) => {
      // Once the span is marked, this comes from an `errorFunction`, and is no evidence of what the tool did.
      if (!threw) throw error;
    });
    // Code around the SDK's `invoke` may have opened a span of its own, which then takes the mark.
    const isDefaultText = typeof result === "string" && result.startsWith(SDK_ERROR_TEXT);
    if (!threw && !isDefaultText) return result;
    if (!isDefaultText && result !== undefined) ownText = typeof result === "string" ? result : JSON.stringify(result);
    await outcome;
    throw new OutcomeUnknownError("It threw an error that the Agents SDK has hidden.");
  } catch (error) {
    const thrown = error instanceof Error ? translated(error) : error;
    // An `errorFunction` may be there to hide the error's words, and any later report is made from the ledger's.
    throw ownText === undefined ? thrown : reworded(thrown, ownText || "It threw an error.");
  }
}

/** Why no call of this tool can be told from a failed one, and what to do instead. */
export function whyErrorsAreHidden(tool: AnyTool): string | undefined {
  if (isFromMcpServer(tool)) {
    return (
      "the Agents SDK drops an MCP server's isError, so a failure would count as done. List the server under the " +
      "policy's mcpServers, and use connectMcpServers from countersign/mcp, or the gateway, countersign mcp"
    );
  }
  // Only `asTool` gives a tool events to listen to.
  if (!("on" in tool && typeof tool.on === "function")) return undefined;
  return (
    "it is an agent, which answers with text even when its tools failed or it paused, so that would count as done. " +
    "Gate that agent's own tools, and pass it beside the others"
  );
}

/** The SDK does not say which tools it made from a server's, but it gives them all an extractor of its own. */
function isFromMcpServer({ customDataExtractor }: AnyTool): boolean {
  if (!customDataExtractor) return false;
  const inputSchema = { type: "object" as const, properties: {}, required: [], additionalProperties: false };
  return [true, false].some((strict) => {
    const sample = mcpToFunctionTool({ name: "sample", inputSchema }, { name: "sample" } as MCPServer, strict);
    return String(sample.customDataExtractor) === String(customDataExtractor);
  });
}

let probe: Promise<void> | undefined;

/** Rejects if this version of the SDK hides errors in a way that `invokeAndRethrow` misreads. Nothing may then run. */
export function requireVisibleErrors(): Promise<void> {
  probe ??= withTraceContext({ trace: new NoopTrace() }, async () => {
    const own = new Error("A probe.");
    const execute = (): Promise<never> => {
      Promise.reject(new Error("A decoy.")).catch(() => {});
      return Promise.reject(own);
    };
    const tool = plainTool(execute, () => "Hidden.");
    const seen = await invokeAndRethrow(tool, new RunContext(), "{}", {}).catch((error: unknown) => error);
    const { cause } = seen as Error;
    if (cause === own || cause instanceof OutcomeUnknownError) return;
    throw new CountersignError("invalid_tool", "gateTools: this version of @openai/agents hides a tool's errors.");
  });
  return probe;
}

/** A tool of the SDK's own making that takes any arguments. */
function plainTool(execute: () => unknown, errorFunction?: () => string): AnyTool {
  const parameters = { type: "object" as const, properties: {}, required: [], additionalProperties: true as const };
  const tool = sdkTool({ name: "plain", description: "", parameters, strict: false, execute, errorFunction });
  return tool as unknown as AnyTool;
}

/**
 * The SDK checks what JSON Schema cannot say, such as a refinement, before it calls the tool, and the output after.
 * Its two errors are known by their fields, since their names do not survive a minifier.
 */
function translated(error: Error): Error {
  if (!("originalError" in error)) return error;
  if ("toolOutput" in error) return new OutcomeUnknownError("Its result broke its outputSchema.");
  if (!("toolInvocation" in error)) return error;
  const why = error.originalError === undefined ? "." : `: ${messageOf(error.originalError)}`;
  return new ToolError(`Its own schema refused the arguments${why}`);
}

/** The current trace, or one that goes nowhere, with a span that reports being marked as failed. */
function watched(onError: () => void): TraceContext {
  const { trace = new NoopTrace(), span } = getCurrentTraceContext() ?? {};
  const target = span ?? new NoopSpan({ type: "custom", name: "countersign", data: {} }, undefined as never);
  const get = (_: unknown, key: string | symbol): unknown => {
    const value: unknown = Reflect.get(target, key);
    if (typeof value !== "function") return value;
    return (...given: unknown[]) => {
      if (key === "setError") onError();
      return value.apply(target, given);
    };
  };
  return { trace, span: new Proxy<typeof target>(target, { get }) };
}
