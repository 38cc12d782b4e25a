import { existsSync, realpathSync } from "node:fs";
import { storeLocation } from "../../gate/index.js";
import type { LoadedPolicy } from "../../policy/load.js";
import { confinementOf } from "../../policy/workspace.js";
import { withCompanions } from "../../tools/arguments/confine.js";

/** The gate's own files that exist. The policy's ledger is among them even where `store` names another. */
export function existingOwnFiles(loaded: LoadedPolicy, store: string | undefined): string[] {
  return [storeLocation(loaded), storeLocation(loaded, store)]
    .flatMap((ledger) => confinementOf(loaded.policy, loaded, ledger).ownFiles)
    .filter((file) => existsSync(file))
    .flatMap((file) => withCompanions(realpathSync(file)));
}
