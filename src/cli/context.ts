import type { Command } from "commander";
import { type LoadedPolicy, loadPolicyOrDefault } from "../policy/load.js";
import { findProject } from "../policy/project.js";
import { CountersignError } from "../util/errors.js";

/** The options that every command takes, before or after its name. */
export interface Context {
  config: string | undefined;
  store: string | undefined;
  json: boolean;
}

/** A command's action, which gets the context first, then the command's arguments and options. */
export function withContext<Args extends unknown[]>(run: (context: Context, ...args: Args) => Promise<void>) {
  return function (this: Command, ...args: Args): Promise<void> {
    return run(contextOf(this), ...args);
  };
}

function contextOf(command: Command): Context {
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
export function policyOf(context: Context): Promise<LoadedPolicy> {
  return loadPolicyOrDefault(context.config);
}
