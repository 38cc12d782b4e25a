// The file that `replay --calls` writes.
import { existsSync, realpathSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { storeLocation } from "../../gate/index.js";
import type { LoadedPolicy } from "../../policy/load.js";
import { confinementOf } from "../../policy/workspace.js";
import { CountersignError } from "../../util/errors.js";
import { unwritableFile } from "../../util/files/encoding.js";
import { fileIdentity, withCompanions } from "../../util/files/paths.js";

const BATCH_LENGTH = 64 * 1024;

/** Its lines are written in batches. */
export async function openCallsFile(
  path: string,
): Promise<{ add(line: string): Promise<void>; close(): Promise<void> }> {
  const refuse = (error: unknown): Promise<never> => Promise.reject(unwritableFile(path, error));
  const handle = await open(path, "w").catch(refuse);
  let batch = "";
  const flush = (): Promise<void> => {
    const text = batch;
    batch = "";
    return handle.appendFile(text).catch(refuse);
  };
  return {
    async add(line) {
      batch += `${line}\n`;
      if (batch.length >= BATCH_LENGTH) await flush();
    },
    close: () => flush().finally(() => handle.close()),
  };
}

/** Throws if `output` is one of the files to keep, by any name. A terminal or a pipe holds nothing to lose. */
export async function refuseToOverwrite(output: string, kept: readonly string[]): Promise<void> {
  const target = (await stat(output).catch(() => undefined))?.isFile() && fileIdentity(output);
  const same = target && kept.find((path) => fileIdentity(path) === target);
  if (same) throw new CountersignError("invalid_usage", `--calls would overwrite ${same}. Name another file.`);
}

/** The gate's own files that exist. The policy's ledger is among them even where `store` names another. */
export function existingOwnFiles(loaded: LoadedPolicy, store: string | undefined): string[] {
  return [storeLocation(loaded), storeLocation(loaded, store)]
    .flatMap((ledger) => confinementOf(loaded.policy, loaded, ledger).ownFiles)
    .filter((file) => existsSync(file))
    .flatMap((file) => withCompanions(realpathSync(file)));
}
