import type { Policy } from "../policy/compile.js";
import { parseDuration, SECOND } from "../util/duration.js";
import { merge } from "../util/json.js";
import { version } from "../util/package.js";

/** How the gateway introduces itself, to clients and to servers. */
export const IDENTITY = { name: "countersign", version };

export type McpSettings = Record<"prefix" | "hints" | "input" | "roots" | "prompts" | "resources", boolean> & {
  ask: "ledger" | "client";
  holdMs: number;
  skip: string[];
};

const SWITCHES = { prefix: false, hints: true, input: true, roots: false, prompts: false, resources: false };

/** The policy's `mcp` section, with its defaults. */
export function settingsOf({ data }: Pick<Policy, "data">): McpSettings {
  const { ask = "ledger", hold = "", skip, pins: _pins, ...switches } = data.mcp ?? {};
  return { ...merge(SWITCHES, switches), ask, holdMs: parseDuration(hold) ?? 45 * SECOND, skip: skip ?? [] };
}

/** The name under which a server's tool or prompt is offered. */
export function offeredName(server: string, name: string, { prefix }: Pick<McpSettings, "prefix">): string {
  return prefix ? `${server.replace(/^-|[^A-Za-z0-9_-]/g, "_")}__${name}` : name;
}

/** Starts every message about one server. */
export function aboutServer(name: string): string {
  return `The MCP server "${name}"`;
}
