import { detectEncoding } from "./encoding.js";

const SNIFFED_BYTES = 64;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A stream of UTF-8 or UTF-16 as UTF-8. Bad UTF-8 is passed on as it is. Throws if the start is not text at all. */
export async function* asUtf8(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let decoder: InstanceType<typeof TextDecoder> | null | undefined;
  for await (const chunk of withWholeStart(chunks)) {
    if (decoder === undefined) decoder = decoderFor(chunk.subarray(0, SNIFFED_BYTES));
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  if (decoder) yield Buffer.from(decoder.decode());
}

/** Null for UTF-8, which needs none. */
function decoderFor(start: Uint8Array): InstanceType<typeof TextDecoder> | null {
  const encoding = detectEncoding(start);
  if (new TextDecoder(encoding).decode(start).includes("\0")) {
    throw new Error("it is not UTF-8 or UTF-16 text. If it is compressed, unpack it first");
  }
  return encoding === "utf-8" ? null : new TextDecoder(encoding);
}

/** The same bytes, with a first chunk that is long enough to tell the encoding from. */
async function* withWholeStart(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (start === undefined) yield chunk;
    else start = Buffer.concat([start, chunk]);
    if (start !== undefined && start.length >= SNIFFED_BYTES) {
      yield start;
      start = undefined;
    }
  }
  if (start?.length) yield start;
}
