import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { checkTool, type Tool } from "../tools/define.js";
import { CountersignError, messageOf } from "../util/errors.js";
import type { LoadedPolicy } from "./load.js";

/** What the policy's `module` exports. */
export interface PolicyModule {
  tools: Tool[];
  /** The server checks what it returns. */
  authenticate?(request: Request): unknown;
}

export async function loadModuleTools(loaded: LoadedPolicy): Promise<Tool[]> {
  return (await loadModule(loaded)).tools;
}

/** The policy's `module` is TypeScript or JavaScript. Loading it runs its code. */
export async function loadModule({ policy, folder }: LoadedPolicy): Promise<PolicyModule> {
  if (policy.data.module === undefined) return { tools: [] };
  const path = resolve(folder, policy.data.module);
  const fault = (what: string, cause?: unknown): CountersignError =>
    new CountersignError("invalid_policy", `The policy's module ${path} ${what}`, { cause });
  if (!existsSync(path)) throw fault(`does not exist. Correct "module:", whose path starts at the policy's folder.`);

  const { createJiti } = await import("jiti");
  let exported: { default?: unknown; authenticate?: unknown } | undefined;
  try {
    exported = await createJiti(import.meta.url, { fsCache: false }).import(path);
  } catch (error) {
    throw fault(`failed to load: ${messageOf(error)}`, error);
  }
  const tools = exported?.default ?? exported;
  if (!Array.isArray(tools)) throw fault("must have a list of tools as its default export.");
  for (const tool of tools) checkTool(tool);
  const authenticate = exported?.authenticate;
  if (authenticate === undefined) return { tools };
  if (typeof authenticate !== "function") throw fault("exports an authenticate that is not a function.");
  return { tools, authenticate: (request) => authenticate(request) };
}
