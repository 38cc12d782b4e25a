import { readFile, stat } from "node:fs/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { CountersignError, type ErrorCode, messageOf } from "../errors.js";

/** Guessing any other encoding could change what a rule compares against. `start` is the first bytes of a file. */
export function decoderFor(start: Uint8Array, fatal = true): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal });
}

export const HOLDS_NUL =
  "it holds NUL characters. If it is UTF-16 with no byte-order mark, save it as UTF-8. If it is compressed, unpack it first";

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it starts as UTF-16, but is cut off or damaged. Save it as UTF-8",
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
  const decode = (fatal: boolean): string => decoderFor(bytes, fatal).decode(bytes).replace(/\r\n?/g, "\n");
  const text = decode(false);
  if (text.includes("\0")) throw unreadableFile(path, new Error(HOLDS_NUL), code);
  try {
    return text.includes("\ufffd") ? decode(true) : text;
  } catch {
    const line = text.split("\n").findIndex((each) => each.includes("\ufffd")) + 1;
    throw new CountersignError(code, `${path}:${line}: this line is not UTF-8 or UTF-16. Save the file as UTF-8.`);
  }
}
