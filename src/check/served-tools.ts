import { servicesOf } from "../gate/index.js";
import { connectMcpServers, Servers } from "../mcp/servers.js";
import type { LoadedPolicy } from "../policy/load.js";
import { outlineOf, type ToolList } from "../replay/outlines.js";
import { ScratchGate } from "../replay/scratch-gate.js";
import type { Tool } from "../tools/define.js";
import { messageOf } from "../util/errors.js";

/** Starts the servers as the gateway would, takes their tools' outlines, and ends them. */
export async function servedTools(
  loaded: LoadedPolicy,
  inCode: readonly Tool[],
  warn: (message: string) => void,
): Promise<ToolList> {
  const scratch = await ScratchGate.open(loaded, Date.now(), warn);
  try {
    // With the module's tools in place, a clash of names shows.
    scratch.addTools(inCode.map(outlineOf));
    const servers = await connectMcpServers(scratch.gate);
    const offered = servicesOf(scratch.gate).tools.visibleIn({});
    const tools = offered.flatMap(({ name, definition }) =>
      servers.tools.includes(name) ? outlineOf(definition) : [],
    );
    const areAll = servers instanceof Servers && servers.isComplete;
    await servers.close();
    return { tools, areAll };
  } catch (error) {
    for (const fault of messageOf(error).split("\n")) warn(`${fault} No MCP tool is checked.`);
    return { tools: [], areAll: false };
  } finally {
    await scratch.close();
  }
}
