import { access, constants, stat } from "node:fs/promises";
import { CountersignError } from "../util/errors.js";
import { unreadableFile } from "../util/files/encoding.js";

/** Their total size, or nothing if one is a pipe. An unreadable one throws now, not after the others are replayed. */
export async function sizeOfInputs(paths: readonly string[]): Promise<number | undefined> {
  let total: number | undefined = 0;
  for (const path of paths) {
    try {
      await access(path, constants.R_OK);
      const file = await stat(path);
      if (file.isDirectory()) throw new Error("it is a folder");
      total = total !== undefined && file.isFile() ? total + file.size : undefined;
    } catch (error) {
      throw unreadableFile(path, error, "invalid_file");
    }
  }
  return total;
}

/** Throws if `output` is one of the files to keep, by any name. */
export async function refuseToOverwrite(output: string, kept: readonly string[]): Promise<void> {
  const target = await identityOf(output);
  if (target === undefined) return;
  for (const path of kept) {
    if ((await identityOf(path)) !== target) continue;
    throw new CountersignError("invalid_usage", `--calls would overwrite ${path}. Name another file.`);
  }
}

async function identityOf(path: string): Promise<string | undefined> {
  const file = await stat(path, { bigint: true }).catch(() => undefined);
  return file?.isFile() ? `${file.dev}:${file.ino}` : undefined;
}
