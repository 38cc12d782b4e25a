import { McpToolError } from "../util/errors.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";

export type McpResult = JsonObject & { content: JsonObject[] };

/** Whether it has the shape of an MCP tool's result: a list of typed blocks under `content`. */
export function isMcpResult(result: Json): result is McpResult {
  if (!isObject(result) || !Array.isArray(result.content)) return false;
  return result.content.every((block) => isObject(block) && typeof block.type === "string");
}

/** An MCP client returns its server's errors, as a result or as a list of blocks that carries `isError`. */
export function errorIn(result: unknown): McpToolError | undefined {
  if ((result as { isError?: unknown } | undefined)?.isError !== true) return undefined;
  const content = isObject(result) ? result.content : result;
  return Array.isArray(content) ? new McpToolError(errorText(content)) : undefined;
}

/** What a result with `isError` says. */
export function errorText(content: readonly unknown[]): string {
  const said = content.flatMap((block) => (isObject(block) && block.type === "text" ? [block.text] : [])).join(" ");
  return said.trim() || "The server reported an error.";
}
