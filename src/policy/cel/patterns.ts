import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { payOnce, spend } from "./budget.js";

// A model can supply patterns without end.
const patterns = new LRUCache<string, RE2JS>({
  maxSize: 100_000,
  sizeCalculation: (_, source) => Math.ceil(stepsToCompile(source) / 100),
  memoMethod: (source) => RE2JS.compile(source),
});

/** Throws if RE2 cannot express the pattern. */
export function regex(source: string): RE2JS {
  return payOnce(
    `pattern ${source}`,
    () => stepsToCompile(source),
    () => patterns.memo(source),
  );
}

/** Each character can meet every instruction, unless the pattern is anchored and never has two ways to go on. */
export function matches(text: string, pattern: RE2JS): boolean {
  const instructions = pattern.re2().onepass ? 1 : pattern.programSize();
  const hasUnicodeClass = /\\p/i.test(pattern.pattern());
  spend(1 + (text.length * instructions) / (hasUnicodeClass ? 8 : 16));
  // `test` would build a table of states, which at worst is far slower and keeps 8 MB for each pattern.
  return pattern.matcher(text).find();
}

/** An estimate from the text, since a short pattern can take seconds to compile. */
function stepsToCompile(source: string): number {
  let [size, copies] = [source.length + 1, 1];
  for (const [, isGroup, least, most] of source.matchAll(/(\))?\{(\d{1,4})(?:,(\d{0,4}))?\}/g)) {
    const count = Number(most || least) || 1;
    if (isGroup) copies *= count;
    else size += count;
  }
  const unicodeClasses = source.match(/\\p|-\\x\{|-[^ -~]/gi)?.length ?? 0;
  const optionalParts = source.match(/(?<![(\\])[?*]/g)?.length ?? 0;
  // RE2 refuses more than 1,000 copies of any one part.
  return 100 * size * Math.min(copies, 1000) + 40_000 * unicodeClasses + 20 * optionalParts ** 2;
}
