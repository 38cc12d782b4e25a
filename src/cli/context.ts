import type { Command } from "commander";
import type { LoadedPolicy } from "../policy/load.js";
import { findProject, POLICY_FILE } from "../policy/project.js";
import { CountersignError } from "../util/errors.js";

export const DEFAULT_CONFIG = POLICY_FILE;

/** The options that every command takes, before or after its name. */
export interface Context {
  config: string | undefined;
  store: string | undefined;
  json: boolean;
}

export function contextOf(command: Command): Context {
  const { config, store, json = false } = command.optsWithGlobals<Partial<Context>>();
  // An unset shell variable must not quietly select the default.
  if (config === "" || store === "") {
    throw new CountersignError("invalid_usage", `${config === "" ? "--config" : "--store"} must not be empty.`);
  }
  return { config, store, json };
}

/** The policy file to read, or nothing if none was named and the project has none. */
export function policyFileOf({ config }: Context): string | undefined {
  return config ?? findProject()?.policyFile;
}

/** Without a policy file, the defaults apply. A file that is named but missing, or is bad, throws. */
export async function policyOf(context: Context): Promise<LoadedPolicy> {
  const { loadPolicyOrDefault } = await import("../policy/load.js");
  return loadPolicyOrDefault(context.config);
}
