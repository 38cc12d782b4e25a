import { lstatSync } from "node:fs";
import { CountersignError } from "../util/errors.js";
import { createAtomically } from "../util/files/atomic.js";
import { unwritableFile } from "../util/files/encoding.js";

/** To find out before long work, or before the first of several files is written. */
export function refuseExisting(path: string): void {
  let exists: boolean;
  try {
    exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    throw unwritableFile(path, error);
  }
  if (exists) throw new CountersignError("invalid_file", `${path} exists, and is not replaced. Name another file.`);
}

/** Writes a file that does not exist yet, through to the disk. A failed write leaves none. */
export function writeNewFile(path: string, text: string, mode?: number): Promise<void> {
  return createAtomically(path, mode, (file) => file.writeFile(text)).catch((error: unknown) => {
    throw unwritableFile(path, error);
  });
}
