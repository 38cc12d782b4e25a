import picomatch from "picomatch";
import { isGlob } from "./text.js";

// A tool's name is no path, so `*` must cross a slash. This private-use character cannot occur in a name.
const flatten = (name: string): string => name.replaceAll("/", "\ue000");

/** False for text such as `a, b` or `get_{a`, which would match no tool and so switch its rule off unnoticed. */
export function isNameOrGlob(pattern: string): boolean {
  const outsideGroups = pattern.replace(/\{[^{}\s]*,[^{}\s]*\}|\[[^[\]\s]+\]/g, "*");
  return /^[\p{L}\p{M}\p{N}_.:/*?-]+$/u.test(outsideGroups);
}

export function matcher(patterns: readonly string[]): (tool: string) => boolean {
  const names = new Set(patterns.filter((pattern) => !isGlob(pattern)));
  const globs = patterns
    .filter(isGlob)
    .map((glob) => picomatch.makeRe(flatten(glob), { dot: true, nonegate: true, posix: true, windows: false }));
  return (tool) => names.has(tool) || globs.some((glob) => glob.test(flatten(tool)));
}
