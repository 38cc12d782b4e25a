import type { Policy } from "../policy/compile.js";
import type { Definition } from "./upstream/definitions.js";

/** Why calls to this tool are held, if they are. Once a policy has pins, a tool that has none is new. */
export function pinFault(
  policy: Pick<Policy, "data">,
  server: string,
  { tool, digest }: Definition,
): string | undefined {
  const pins = policy.data.mcp?.pins;
  if (pins === undefined) return undefined;
  const pin = pins?.[server]?.[tool.name];
  if (pin === digest) return undefined;
  const fault = typeof pin === "string" ? "has changed since it was pinned" : "is not pinned";
  return `The definition of ${tool.name}, from the MCP server "${server}", ${fault}.`;
}
