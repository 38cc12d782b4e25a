import { createReadStream } from "node:fs";
import { unreadableFile } from "./encoding.js";
import type { FileRecord } from "./parse-record.js";
import { type RecordLimits, RecordScanner } from "./record-scanner.js";
import { asUtf8 } from "./utf8.js";

const RECORD_LIMITS: RecordLimits = { bytes: 32 * 1024 * 1024, depth: 1000 };

/**
 * Streams the rows of JSON Lines, a JSON array or pretty-printed JSON, in UTF-8 or UTF-16. A broken row is yielded
 * as a fault, and reading goes on. Throws `invalid_file` only if the file itself cannot be read.
 */
export async function* readRecords(path: string, onBytes?: (count: number) => void): AsyncGenerator<FileRecord> {
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of createReadStream(path)) {
      onBytes?.(chunk.length);
      yield chunk;
    }
  }
  try {
    yield* recordsIn(chunks());
  } catch (error) {
    throw unreadableFile(path, error, "invalid_file");
  }
}

export async function* recordsIn(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  limits: RecordLimits = RECORD_LIMITS,
): AsyncGenerator<FileRecord> {
  const scanner = new RecordScanner(limits);
  for await (const chunk of asUtf8(chunks)) yield* scanner.push(chunk);
  yield* scanner.end();
}
