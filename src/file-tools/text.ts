import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { ToolError } from "../util/errors.js";
import { decoderFor } from "../util/files/encoding.js";
import { type FileState, required } from "./disk.js";

/** Undefined for bytes that could not be written back unchanged. */
export function asText(bytes: Buffer): string | undefined {
  try {
    const text = decoderFor(bytes).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export function requiredText(path: string, state: FileState | undefined): string {
  const text = asText(required(path, state).bytes);
  if (text === undefined) throw new ToolError(`${path} is not UTF-8 or UTF-16 text.`);
  return text;
}

/** Text in the encoding of `original`, with its byte-order mark if it has one. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const marked = getBOMEncoding(original);
  if (!marked) return Buffer.from(text);
  const bytes = Buffer.from(text.replace(/^\ufeff?/, "\ufeff"), marked === "utf-8" ? "utf8" : "utf16le");
  return marked === "utf-16be" ? bytes.swap16() : bytes;
}
