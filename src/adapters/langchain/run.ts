import type { CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import { ToolMessage } from "@langchain/core/messages";
import type { StructuredTool, ToolRunnableConfig } from "@langchain/core/tools";
import { McpToolError } from "../../util/errors.js";
import { drain } from "../framework-tool.js";
import { channelsOf, isCommand, splitArtifact } from "./output.js";

export interface Native {
  runManager?: CallbackManagerForToolRun;
  config?: ToolRunnableConfig;
}

/** `_call` is what each tool class implements. It takes the schema's output, where `invoke` would transform it again. */
export type CallableTool = Pick<StructuredTool, "metadata" | "responseFormat"> & {
  _call(value: unknown, ...native: unknown[]): unknown;
  func?: unknown;
};

/** Runs a LangChain tool to its own end, and rejects if it threw or reported an error. */
export async function runToCompletion(
  tool: CallableTool,
  value: unknown,
  { runManager, config }: Native,
  signal: AbortSignal,
): Promise<unknown> {
  const given = isFromToolHelper(tool) ? withSignalInCopies(config, signal) : { ...config, signal };
  // A listener's error must not stop the tool.
  const announce = (chunk: unknown): unknown =>
    runManager?.handleToolEvent?.(chunk).catch((error: unknown) => runManager.handleToolError(error));
  const result = await drain(await tool._call(value, runManager, given), "returned", announce);
  const report = messagesIn(tool, result).find(({ status }) => status === "error");
  if (!report) return result;
  throw isFromMcpClient(tool) ? new McpToolError(report.text) : new Error(report.text);
}

// By a method's name, which is the same in each of LangChain's builds, and in a minified bundle.
function isFromToolHelper({ func }: CallableTool): boolean {
  return String(func).includes(".runWithConfig(");
}

/**
 * On an abort, `tool()` rejects at once, and drops whatever its function goes on to do. It reads the signal from the
 * config itself, and gives the function a copy. So this config shows its signal only while it is being copied.
 */
function withSignalInCopies(config: ToolRunnableConfig | undefined, signal: AbortSignal): ToolRunnableConfig {
  let isBeingCopied = false;
  return new Proxy<ToolRunnableConfig>(
    { ...config, signal },
    {
      ownKeys(target) {
        isBeingCopied = true;
        return Reflect.ownKeys(target);
      },
      get(target, key) {
        if (key !== "signal") return Reflect.get(target, key);
        const shown = isBeingCopied ? signal : undefined;
        isBeingCopied = false;
        return shown;
      },
    },
  );
}

/** A tool's message may stand alone, beside an artifact, or in the update of a LangGraph `Command`. */
function messagesIn(tool: CallableTool, result: unknown): ToolMessage[] {
  const [content] = splitArtifact(result, tool);
  const updated = isCommand(content) ? channelsOf(content).flatMap(([, value]) => value) : [];
  return [content, ...updated].filter((each) => ToolMessage.isInstance(each));
}

function isFromMcpClient({ metadata = {}, responseFormat }: CallableTool): boolean {
  return responseFormat === "content_and_artifact" && "annotations" in metadata;
}
