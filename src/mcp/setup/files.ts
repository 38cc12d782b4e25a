import { appendFile, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { applyEdits, createScanner, findNodeAtLocation, modify, type Node, parseTree, visit } from "jsonc-parser";
import { replaceAtomically } from "../../util/files/atomic.js";
import { unwritableFile } from "../../util/files/encoding.js";
import type { Path } from "../../util/json.js";

/** JSON text with one value set, or removed if it is undefined. Every comment stays, even one inside the old value. */
export function withJsonValue(text: string, place: Path, value: unknown): string {
  const root = parseTree(text);
  const old = root && findNodeAtLocation(root, [...place])?.parent;
  if (old && value === undefined) return withoutProperty(text, old);
  const kept = old ? text.slice(0, old.offset) + commentsIn(text, old) + text.slice(old.offset) : text;
  const indent = /^([ \t]+)\S/m.exec(text)?.[1] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  return applyEdits(kept, modify(kept, [...place], value, { formattingOptions }));
}

/** `modify` would also remove the comments between the property and its neighbour. */
function withoutProperty(text: string, property: Node): string {
  const { offset, length, parent } = property;
  const previous = parent?.children?.findLast((each) => each.offset < offset);
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const edits = [{ offset, length, content: commentsIn(text, property) }];
  if (comma) edits.push({ offset: comma, length: 1, content: "" });
  const edited = applyEdits(text, edits);
  const end = edited.length - (text.length - Math.max(offset + length, (comma ?? 0) + 1));
  const [before, after] = [edited.slice(0, end), edited.slice(end)];
  return after.startsWith("\n") ? before.trimEnd() + after : edited;
}

function commaAfter(text: string, { offset, length }: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** The comments inside a property, as lines to put before it. */
function commentsIn(text: string, { offset, length }: Node): string {
  const indent = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0];
  const inside = `{${text.slice(offset, offset + length)}}`;
  const comments: string[] = [];
  visit(inside, { onComment: (start, size) => void comments.push(`${inside.slice(start, start + size)}\n${indent}`) });
  return comments.join("");
}

/** Its mode, its line ends and any link to it stay. */
export async function replaceFile(file: string, text: string): Promise<void> {
  try {
    const target = await realpath(file);
    const [{ mode }, old] = await Promise.all([stat(target), readFile(target)]);
    await replaceAtomically(target, old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text, mode);
  } catch (error) {
    throw unwritableFile(file, error);
  }
}

/** Names these files in the .gitignore beside them, which holds even if the repository is made later. */
export async function ignoreInGit(files: string[]): Promise<void> {
  for (const file of files) {
    const list = join(dirname(file), ".gitignore");
    const line = `/${basename(file).replace(/[\\*?[ ]/g, "\\$&")}`;
    try {
      await mkdir(dirname(file), { recursive: true });
      const old = await readFile(list, { encoding: "utf8", flag: "a+" });
      if (old.split(/\r?\n/).includes(line)) continue;
      const end = old.includes("\r\n") ? "\r\n" : "\n";
      await appendFile(list, (old === "" || old.endsWith("\n") ? "" : end) + line + end);
    } catch (error) {
      throw unwritableFile(list, error);
    }
  }
}
