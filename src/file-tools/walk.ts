import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import picomatch from "picomatch";
import type { ToolContext } from "../tools/define.js";
import { ToolError } from "../util/errors.js";

const SKIPPED_FOLDERS = [".git", "node_modules"];
const MOST_ENTRIES = 100_000;

/**
 * The regular files under `start` whose relative paths match, in order. It follows no link and skips the gate's own
 * files. `undefined` comes last if it gave up early.
 */
export async function* walk(start: string, glob: string, context: ToolContext): AsyncGenerator<string | undefined> {
  const matches = matcherFor(glob);
  const stats = await stat(start).catch(() => undefined);
  if (!stats) throw new ToolError(`${start} does not exist.`);
  if (!stats.isDirectory()) return matches(basename(start)) ? yield start : undefined;

  let entriesLeft = MOST_ENTRIES;
  async function* under(folder: string, prefix: string): AsyncGenerator<string> {
    context.signal.throwIfAborted();
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
      if (--entriesLeft < 0) return;
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !SKIPPED_FOLDERS.includes(entry.name)) yield* under(path, `${prefix}${entry.name}/`);
      else if (entry.isFile() && matches(prefix + entry.name) && !context.isProtected(path)) yield path;
    }
  }
  yield* under(start, "");
  if (entriesLeft < 0) yield undefined;
}

// A glob becomes a backtracking expression, whose cost grows with the power of its wildcards.
function matcherFor(glob: string): (path: string) => boolean {
  if ((glob.match(/\*+/g) ?? []).length > 4 || (glob.match(/\{/g) ?? []).length > 4) {
    throw new ToolError("A glob may hold at most four * or ** and four { } groups.");
  }
  if (/^[\\/]|(^|\/)\.\.(\/|$)/.test(glob))
    throw new ToolError('A glob is relative, with no "..". Give the folder as path.');
  // The library would read these as parts of a regular expression, and a "+" after a group takes exponential time.
  const escaped = glob.replace(/\\.|[()|+]/g, (found) => (found.length === 1 ? `\\${found}` : found));
  return picomatch(escaped, { dot: true, noextglob: true, windows: false });
}
