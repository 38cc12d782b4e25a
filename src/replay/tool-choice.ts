import type { Policy } from "../policy/compile.js";
import { providerName } from "../tools/declarations.js";
import type { Tool } from "../tools/define.js";
import { faultOf, outlineOf, permissiveTool, type ToolList, type ToolOutline } from "./outlines.js";

const NO_TOOLS =
  "Some conversations declare no tools, so their calls are not checked against any schema. " +
  "Name a list with --tools, or a module in the policy.";

/** The module's tools and those that the policy declares, with any listed ones that have other names. */
export function knownTools(policy: Policy, inModule: readonly Tool[], listed: readonly ToolOutline[]): ToolList {
  const own = [...inModule, ...policy.externalTools].map(outlineOf);
  const others = listed.filter(({ name }) => !own.some((tool) => tool.name === name));
  // With no module, an application has its tools in its own code. Those of MCP servers are known only from a list.
  const { module, mcpServers } = policy.data;
  return { tools: [...others, ...own], areAll: listed.length > 0 || (module !== undefined && !mcpServers) };
}

/**
 * The tools that a recording's calls reach: from its own list, or else from `known`. Unless that has all, a name which
 * it lacks is a tool that takes any object.
 */
export function toolsCalledIn(
  { calls, tools: own }: { calls: readonly { tool: string }[]; tools?: readonly ToolOutline[] },
  known: ToolList,
  warn?: (message: string) => void,
): ToolOutline[] {
  const called = new Set(calls.map(({ tool }) => tool));
  // A tool also answers to its provider name, and the gate takes no second tool under that name.
  const listed = (own ?? known.tools).filter(({ name }) => called.has(name) || called.has(providerName(name)));
  for (const { name } of listed) for (const each of [name, providerName(name)]) called.delete(each);
  const unlisted = own || known.areAll ? [] : [...called];
  if (unlisted.length > 0) warn?.(NO_TOOLS);
  const reached = [...listed, ...unlisted.map(permissiveTool).filter((tool) => faultOf(tool) === undefined)];
  const aliases = new Set(reached.map(({ name }) => (providerName(name) === name ? undefined : providerName(name))));
  return reached.filter(({ name }) => !aliases.has(name));
}
