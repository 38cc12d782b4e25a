import { type FileHandle, open } from "node:fs/promises";
import { unwritableFile } from "../util/files/encoding.js";

const BATCH_LENGTH = 64 * 1024;

/** The output of `--calls`: lines, written in batches. */
export class CallsFile {
  readonly #path: string;
  readonly #handle: FileHandle;
  #batch = "";

  private constructor(path: string, handle: FileHandle) {
    this.#path = path;
    this.#handle = handle;
  }

  static async create(path: string): Promise<CallsFile> {
    return new CallsFile(path, await writing(path, open(path, "w")));
  }

  async add(line: string): Promise<void> {
    this.#batch += `${line}\n`;
    if (this.#batch.length >= BATCH_LENGTH) await this.#flush();
  }

  async close(): Promise<void> {
    await this.#flush().finally(() => this.#handle.close());
  }

  #flush(): Promise<void> {
    const batch = this.#batch;
    this.#batch = "";
    return writing(this.#path, this.#handle.appendFile(batch));
  }
}

async function writing<T>(path: string, operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (error) {
    throw unwritableFile(path, error);
  }
}
