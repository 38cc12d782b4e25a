import { appendFile, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { replaceAtomically } from "../../util/files/atomic.js";
import { unwritableFile } from "../../util/files/encoding.js";
import type { Path } from "../../util/json.js";

/** JSON text with one value set, or removed if it is undefined. The rest keeps its comments. */
export function withJsonValue(text: string, place: Path, value: unknown): string {
  const indent = /^([ \t]+)\S/m.exec(text)?.[1] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  return applyEdits(text, modify(text, [...place], value, { formattingOptions }));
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
