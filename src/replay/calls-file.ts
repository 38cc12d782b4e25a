import { open } from "node:fs/promises";
import { unwritableFile } from "../util/files/encoding.js";

const BATCH_LENGTH = 64 * 1024;

/** The output of `--calls`: lines, written in batches. */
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
