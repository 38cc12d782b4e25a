import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { checkTool, type Tool } from "../tools/define.js";
import { CountersignError, messageOf } from "../util/errors.js";
import type { LoadedPolicy } from "./load.js";

/** The default export of the policy's `module`, in TypeScript or JavaScript. Loading it runs its code. */
export async function loadModuleTools({ policy, folder }: LoadedPolicy): Promise<Tool[]> {
  if (policy.data.module === undefined) return [];
  const path = resolve(folder, policy.data.module);
  const fault = (what: string, cause?: unknown): CountersignError =>
    new CountersignError("invalid_policy", `The policy's module ${path} ${what}`, { cause });
  if (!existsSync(path)) throw fault(`does not exist. Correct "module:", whose path starts at the policy's folder.`);

  const { createJiti } = await import("jiti");
  let tools: unknown;
  try {
    tools = await createJiti(import.meta.url, { fsCache: false }).import(path, { default: true });
  } catch (error) {
    throw fault(`failed to load: ${messageOf(error)}`, error);
  }
  if (!Array.isArray(tools)) throw fault("must have a list of tools as its default export.");
  for (const tool of tools) checkTool(tool);
  return tools;
}
