import { resolve } from "node:path";
import type { Confinement } from "../tools/arguments/confine.js";
import { resolveFrom } from "../util/files/paths.js";
import { isFileStore } from "../util/location.js";
import type { Policy } from "./compile.js";
import type { PolicySource } from "./load.js";
import { DATA_FOLDER, POLICY_FILE } from "./project.js";

/** Where the policy lets path arguments lead. `store` is the ledger's location. */
export function confinementOf(
  { data, mode }: Policy,
  { file, folder }: PolicySource,
  store: string,
  moreOwnFiles: string[] = [],
): Confinement {
  // A policy that a tool wrote would be in force at the next start, and the data folder may hold an admin token.
  const ofProject = [POLICY_FILE, DATA_FOLDER];
  const own = [isFileStore(store) && store, file, data.module, data.mcpServers, ...ofProject, ...moreOwnFiles];
  return {
    roots: [data.workspace ?? "./workspace"].flat().map((root) => resolveFrom(folder, root)),
    anywhere: mode === "full",
    ownFiles: own.filter((path) => typeof path === "string").map((path) => resolve(folder, path)),
  };
}
