import { resolve } from "node:path";
import { Option } from "commander";
import { type Gate, servicesOf } from "../gate/index.js";
import { CountersignError } from "../util/errors.js";
import { repeatable } from "./options.js";

export function workspaceOption(): Option {
  const description = "replaces the policy's workspace, and adds the file tools; repeatable";
  return new Option("--workspace <folder>", description).argParser<string[]>(repeatable);
}

/** The folders of `--workspace`, which start at the working directory. */
export function workspaceOf(folders: readonly string[] | undefined): string[] | undefined {
  // An unset shell variable must not open the working directory to the model.
  if (folders?.includes("")) throw new CountersignError("invalid_usage", "--workspace must not be empty.");
  return folders?.map((folder) => resolve(folder));
}

/** A tool of the user's keeps its name, and may well be one of these. */
export async function addFileTools(gate: Gate): Promise<void> {
  const { fileTools } = await import("../file-tools/index.js");
  gate.addTools(fileTools().filter(({ name }) => !servicesOf(gate).tools.find(name, {})));
}
