import { createReadStream } from "node:fs";
import { decoderFor, HOLDS_NUL, unreadableFile } from "./encoding.js";
import type { FileRecord } from "./parse-record.js";
import { type RecordLimits, RecordScanner } from "./record-scanner.js";

const RECORD_LIMITS: RecordLimits = { bytes: 32 * 1024 * 1024, depth: 1000 };
const START_BYTES = 64;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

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

export async function* recordsIn(chunks: Chunks, limits: RecordLimits = RECORD_LIMITS): AsyncGenerator<FileRecord> {
  const scanner = new RecordScanner(limits);
  let decoder: ReturnType<typeof decoderFor> | undefined;
  for await (const chunk of withWholeStart(chunks)) {
    if (!decoder && decoderFor(chunk, false).decode(chunk.subarray(0, START_BYTES)).includes("\0"))
      throw new Error(HOLDS_NUL);
    decoder ??= decoderFor(chunk);
    // UTF-8 is checked row by row, so that a bad byte costs one row.
    yield* scanner.push(decoder.encoding === "utf-8" ? chunk : Buffer.from(decoder.decode(chunk, { stream: true })));
  }
  // This throws if UTF-16 ends in the middle of a character.
  decoder?.decode();
  yield* scanner.end();
}

/** The same bytes, with a first chunk that is long enough to tell text from other data. */
async function* withWholeStart(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (start === undefined) yield chunk;
    else start = Buffer.concat([start, chunk]);
    if (start !== undefined && start.length >= START_BYTES) {
      yield start;
      start = undefined;
    }
  }
  if (start?.length) yield start;
}
