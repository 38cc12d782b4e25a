import { errorIn } from "../core/mcp-result.js";
import { messageOf, OutcomeUnknownError } from "../util/errors.js";

/** MCP's SDKs also send it for a result that they cannot encode, when the tool has already run. */
const INVALID_PARAMS = -32602;

/** What a wrapped tool threw, as the gateway would report it, if it came from an MCP client. */
export function asMcpError(error: unknown): Error | undefined {
  if (!(error instanceof Error)) return undefined;
  const isUnclear = [error, error.cause].some((each) => (each as { code?: unknown })?.code === INVALID_PARAMS);
  if (isUnclear) return new OutcomeUnknownError(messageOf(error), { cause: error });
  // LangChain's client keeps the server's answer on its error.
  return error.name === "ToolException" ? errorIn((error as { result?: unknown }).result) : undefined;
}
