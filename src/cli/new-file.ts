import { lstatSync } from "node:fs";
import { mkdir, open, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { CountersignError } from "../util/errors.js";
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
export async function writeNewFile(path: string, text: string, mode?: number): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    const file = await open(path, "wx", mode);
    try {
      await file.writeFile(text);
      await file.sync();
    } catch (error) {
      await rm(path, { force: true });
      throw error;
    } finally {
      await file.close();
    }
  } catch (error) {
    throw unwritableFile(path, error);
  }
}
