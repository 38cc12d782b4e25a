import { isObject, type Json } from "../../util/json.js";

/** What these hold is the server's own data, in which null is a value. */
const HOLDS_DATA = new Set([
  "_meta",
  "structuredContent",
  "inputSchema",
  "outputSchema",
  "requestedSchema",
  "input",
  "data",
  "metadata",
]);

/**
 * Parses a server's message. Many serialisers write null for a field that is not set, and the SDK refuses the whole
 * message over one, so those are left out. Throws if the text is not JSON.
 */
export function parseMessage(text: string): Json {
  const message: Json = JSON.parse(text);
  return /null|\[\s*\]/.test(text) ? withoutBlanks(message) : message;
}

function withoutBlanks(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    // From 2026-07-28, whose results have a `resultType`, any JSON may be structured content.
    const takesNull = key === "data" || (key === "structuredContent" && "resultType" in value);
    const isEmptyMap = (key === "_meta" || key === "annotations") && Array.isArray(item) && item.length === 0;
    if ((item === null && !takesNull) || isEmptyMap) return [];
    return [[key, HOLDS_DATA.has(key) ? item : withoutBlanks(item)]];
  });
  return Object.fromEntries(entries);
}

/** The same response, with each message in it as `parseMessage` gives it. */
export function withTidyMessages(response: Response): Response {
  const { body, ok, status, headers } = response;
  if (!ok || !body) return response;
  const isStream = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
  const lines = new LineBuffer();
  const tidyLine = (line: string): string =>
    isStream && line.startsWith("data:") ? `data:${tidyText(line.slice(5))}` : line;
  let whole = "";
  const tidier = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      const text = lines
        .add(chunk)
        .map((line) => `${tidyLine(line)}\n`)
        .join("");
      if (isStream) output.enqueue(Buffer.from(text));
      else whole += text;
    },
    flush: (output) => output.enqueue(Buffer.from(isStream ? lines.rest() : tidyText(whole + lines.rest()))),
  });
  return new Response(body.pipeThrough(tidier), { status, headers });
}

/** Text that is not a whole message is left for the SDK to judge. */
function tidyText(text: string): string {
  try {
    const message = parseMessage(text);
    return isObject(message) && "jsonrpc" in message ? JSON.stringify(message) : text;
  } catch {
    return text;
  }
}

/** Cuts a stream of bytes into lines. */
export class LineBuffer {
  /** The size of the line that has not ended yet. */
  bytes = 0;
  #parts: Uint8Array[] = [];

  /** The lines that this chunk ends. */
  add(chunk: Uint8Array): string[] {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; start = end + 1, end = chunk.indexOf(10, start)) {
      this.#parts.push(chunk.subarray(start, end));
      lines.push(this.rest());
    }
    this.#parts.push(chunk.subarray(start));
    this.bytes += chunk.length - start;
    return lines;
  }

  /** Takes the line that has not ended yet. */
  rest(): string {
    const line = Buffer.concat(this.#parts).toString();
    this.#parts = [];
    this.bytes = 0;
    return line;
  }
}
