import { Console } from "node:console";
import { CountersignError } from "../../util/errors.js";
import { escapeText, toJson } from "../../util/escape.js";

/** The reader went away, as `head` does. It unwinds the command, which ends quietly. */
export class OutputClosed extends Error {}

/** Writes results to stdout, each line escaped. Await it: it resolves once the reader has room for more. */
export function print(lines: string | readonly string[]): Promise<void> {
  return writeLines(process.stdout, lines);
}

/** Indented, unless it is one of a stream of values. */
export function printJson(value: unknown, layout: "indented" | "line" = "indented"): Promise<void> {
  return write(process.stdout, `${toJson(value, layout === "indented" ? 2 : 0)}\n`);
}

/** Writes many escaped texts, gathered into few writes. What was gathered is written even if `texts` then throws. */
export async function writeGathered(texts: AsyncIterable<string>, gather = 64 * 1024): Promise<void> {
  let gathered = "";
  try {
    for await (const text of texts) {
      gathered += text;
      if (gathered.length < gather) continue;
      const full = gathered;
      gathered = "";
      await write(process.stdout, full);
    }
  } finally {
    if (gathered !== "") await write(process.stdout, gathered);
  }
}

/** What the policy's module logs is not a result. */
export function divertConsole(): void {
  globalThis.console = new Console(process.stderr);
}

/** One escaped line on stderr, for whatever is not a result. */
export function note(text: string): void {
  process.stderr.write(`${escapeText(text)}\n`);
}

export function writeLines(stream: NodeJS.WriteStream, lines: string | readonly string[]): Promise<void> {
  const escaped = [lines].flat().map((line) => `${escapeText(line)}\n`);
  return write(stream, escaped.join(""));
}

/** Writes text that is already escaped. */
export function write(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (!error) resolve();
      else if (error.code === "EPIPE" || error.code === "ECONNRESET") reject(new OutputClosed());
      else reject(new CountersignError("invalid_file", `Cannot write the output: ${error.message}.`, { cause: error }));
    });
  });
}

/** A failed write is reported to its caller. With no listener, the stream's own event would crash the process. */
export function ignoreStreamErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

export async function flush(): Promise<void> {
  await Promise.allSettled([write(process.stdout, ""), write(process.stderr, "")]);
}
