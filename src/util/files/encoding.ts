import { readFile, stat } from "node:fs/promises";
import { CountersignError, type ErrorCode, messageOf } from "../errors.js";

/** By the byte-order mark; without one, by where ASCII text leaves its zero bytes. */
export function detectEncoding(start: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  const [first, second] = start;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function unreadableFile(path: string, error: unknown, code: ErrorCode): CountersignError {
  const fault = FILE_FAULTS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
  return new CountersignError(code, `Cannot read ${path}: ${fault}.`, { cause: error });
}

export function unwritableFile(path: string, error: unknown): CountersignError {
  return new CountersignError("invalid_file", `Cannot write ${path}: ${messageOf(error)}.`, { cause: error });
}

/** A small file as text, without its byte-order mark and with `\n` for every line end. */
export async function readText(path: string, maxBytes: number, code: ErrorCode): Promise<string> {
  let bytes: Buffer;
  try {
    if ((await stat(path)).size > maxBytes) throw new Error(`it is over the limit of ${maxBytes} bytes`);
    bytes = await readFile(path);
  } catch (error) {
    throw unreadableFile(path, error, code);
  }
  const encoding = detectEncoding(bytes);
  const decode = (fatal: boolean): string => new TextDecoder(encoding, { fatal }).decode(bytes).replace(/\r\n?/g, "\n");
  try {
    return decode(true);
  } catch {
    // Guessing a legacy code page could change what a rule compares against.
    const line =
      decode(false)
        .split("\n")
        .findIndex((text) => text.includes("\ufffd")) + 1;
    throw new CountersignError(code, `${path}:${line}: this line is not UTF-8 or UTF-16. Save the file as UTF-8.`);
  }
}
