import { McpToolError, messageOf, OutcomeUnknownError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { errorText } from "../core/mcp-result.js";

/** MCP's SDKs also send it for a result that they cannot encode, when the tool has already run. */
const INVALID_PARAMS = -32602;

/** An MCP client returns its server's errors, as a result or as a list of blocks that carries `isError`. */
export function throwIfMcpError(result: unknown): void {
  const error = errorIn(result);
  if (error) throw error;
}

/** What a wrapped tool threw, as the gateway would report it, if it came from an MCP client. */
export function asMcpError(error: unknown): Error | undefined {
  if (!(error instanceof Error)) return undefined;
  const isUnclear = [error, error.cause].some((each) => (each as { code?: unknown })?.code === INVALID_PARAMS);
  if (isUnclear) return new OutcomeUnknownError(messageOf(error), { cause: error });
  // LangChain's client keeps the server's answer on its error.
  return error.name === "ToolException" ? errorIn((error as { result?: unknown }).result) : undefined;
}

function errorIn(result: unknown): McpToolError | undefined {
  if ((result as { isError?: unknown } | undefined)?.isError !== true) return undefined;
  const content = isObject(result) ? result.content : result;
  return Array.isArray(content) ? new McpToolError(errorText(content)) : undefined;
}
