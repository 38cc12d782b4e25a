import { providerName } from "../tools/declarations.js";
import { faultOf, permissiveTool, type ToolOutline } from "./outlines.js";
import type { Recording } from "./recording.js";

const NO_TOOLS =
  "Some conversations declare no tools, so their calls are not checked against any schema. " +
  "Name a list with --tools, or a module in the policy.";

/** The tools that a recording's calls reach: from its own list, else from `fallback`, else permissive ones. */
export function toolsCalledIn(
  { calls, tools }: Recording,
  fallback: readonly ToolOutline[] | undefined,
  warn: (message: string) => void,
): ToolOutline[] {
  const called = new Set(calls.map(({ tool }) => tool));
  let offered = tools ?? fallback;
  if (!offered) {
    if (called.size > 0) warn(NO_TOOLS);
    offered = [...called].map(permissiveTool).filter((tool) => faultOf(tool) === undefined);
  }
  // A tool also answers to its provider name, and the gate takes no second tool under that name.
  const reached = offered.filter(({ name }) => called.has(name) || called.has(providerName(name)));
  const aliases = new Set(reached.map(({ name }) => (providerName(name) === name ? undefined : providerName(name))));
  return reached.filter(({ name }) => !aliases.has(name));
}
