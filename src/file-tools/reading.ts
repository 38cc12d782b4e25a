import { relative } from "node:path";
import { RE2JS } from "re2js";
import { z } from "zod";
import { defineTool, type Tool, type ToolContext } from "../tools/define.js";
import { messageOf, ToolError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { readState } from "./disk.js";
import { reasonToHoldRead } from "./guarded.js";
import { asText, requiredText } from "./text.js";
import { walk } from "./walk.js";

const MOST_CHARACTERS = 100_000;
const MOST_FILES = 500;
const MOST_MATCHES = 200;

// Each batch of files is judged in one step of the ledger.
const BATCH = 500;

export const READ_FILE = "read_file";
export const READ_DEFAULTS = { line: 1, lines: 2000 };

export function pathField(): z.ZodString {
  return z.string().min(1).max(4096).describe("Absolute, or relative to the workspace");
}

export function readingTools(): Tool[] {
  const reading = { tier: 1, paths: ["path"] } as const;
  const glob = z.string().min(1).max(200);
  const readFile = defineTool({
    ...reading,
    name: READ_FILE,
    caution: reasonToHoldRead as Tool["caution"],
    description:
      "Read a text file. If the result has nextLine, there is more: call again with it as line. " +
      "If it has truncated, a very long line was cut short.",
    input: z.object({
      path: pathField(),
      line: z.int().min(1).default(READ_DEFAULTS.line),
      lines: z.int().min(1).default(READ_DEFAULTS.lines),
    }),
    async execute({ path, line, lines }) {
      return { path, ...excerpt(requiredText(path, await readState(path)), line, lines) };
    },
  });
  const findFiles = defineTool({
    ...reading,
    name: "glob",
    description: "List the files under a folder whose relative paths match a pattern such as **/*.md.",
    input: z.object({ pattern: glob, path: pathField().default(".") }),
    async execute({ pattern, path }, context) {
      const files: string[] = [];
      for await (const file of walk(path, pattern, context)) {
        if (file === undefined || files.length === MOST_FILES) return { path, files, truncated: true };
        files.push(relative(path, file) || file);
      }
      return { path, files };
    },
  });
  const search = defineTool({
    ...reading,
    name: "search",
    description:
      "Find the lines that match a regular expression (RE2) in the text files under a folder. " +
      "If the result has withheld, that many files were not searched, because they may not be read unasked.",
    input: z.object({
      pattern: z.string().min(1).max(1000),
      path: pathField().default("."),
      glob: glob.default("**"),
      ignore_case: z.boolean().default(false),
    }),
    async execute({ pattern, path, glob, ignore_case }, context) {
      const isMatch = testerFor(pattern, ignore_case);
      const matches: { file: string; line: number; text: string }[] = [];
      const result: { path: string; matches: typeof matches; withheld?: number } = { path, matches };
      const noteWithheld = (count: number): void => {
        if (count > 0) result.withheld = (result.withheld ?? 0) + count;
      };
      for await (const file of readableOf(walk(path, glob, context), context, noteWithheld)) {
        if (file === undefined) return { ...result, truncated: true };
        context.signal.throwIfAborted();
        const state = await readState(file).catch(() => undefined);
        for (const [index, text] of ((state && asText(state.bytes)?.split(/\r?\n/)) ?? []).entries()) {
          if (!isMatch(text)) continue;
          if (matches.length === MOST_MATCHES) return { ...result, truncated: true };
          matches.push({ file: relative(path, file) || file, line: index + 1, text: clip(text, 300) });
        }
      }
      return result;
    },
  });
  return [readFile, findFiles, search];
}

/** A walk without the files that `read_file` could not read unasked. Those are never opened, so the result says nothing of their content. */
async function* readableOf(
  files: AsyncIterable<string | undefined>,
  { readable }: ToolContext,
  noteWithheld: (count: number) => void,
): AsyncGenerator<string | undefined> {
  const batch: string[] = [];
  const judgeBatch = async (): Promise<string[]> => {
    const paths = batch.splice(0);
    const allowed = readable ? await readable(paths) : paths.filter((path) => !reasonToHoldRead({ path }));
    noteWithheld(paths.length - allowed.length);
    return allowed;
  };
  for await (const file of files) {
    if (file === undefined || batch.push(file) === BATCH) yield* await judgeBatch();
    if (file === undefined) yield undefined;
  }
  yield* await judgeBatch();
}

function excerpt(text: string, first: number, most: number): { content: string; nextLine?: number; truncated?: true } {
  const lines = text.split(/(?<=\n)/);
  let content = "";
  let next = first;
  for (const line of lines.slice(first - 1, first - 1 + most)) {
    if (content !== "" && content.length + line.length > MOST_CHARACTERS) break;
    content += clip(line, MOST_CHARACTERS);
    next += 1;
  }
  const isCut = (lines[first - 1]?.length ?? 0) > MOST_CHARACTERS;
  return { content, ...(next <= lines.length && { nextLine: next }), ...(isCut && { truncated: true }) };
}

function testerFor(pattern: string, ignoreCase: boolean): (line: string) => boolean {
  try {
    const compiled = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (line) => compiled.test(line);
  } catch (error) {
    throw new ToolError(`pattern: ${messageOf(error)}`);
  }
}
