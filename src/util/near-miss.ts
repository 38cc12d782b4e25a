import { distance } from "fastest-levenshtein";

/** Shorter names differ by one letter too often, as `read` and `head` do, for that to suggest a slip. */
const SHORTEST_FOR_ONE_EDIT = 5;
const SHORTEST_FOR_TWO_EDITS = 6;

/** A name's words, in lower case and of ordinary width. The marks of a glob stay in them. */
export function wordsOf(name: string): string[] {
  const spaced = name.normalize("NFKC").replace(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})/gu, " ");
  return spaced.toLowerCase().match(/[^\s_.:/-]+/gu) ?? [];
}

/**
 * Whether two different names are probably one name and a slip: of case, width, separators, or a letter or two.
 * Names that are commonly meant to differ are not: `get_user` and `set_user`, `lock` and `unlock`, `v1` and `v2`.
 */
export function isNearMiss(left: string, right: string): boolean {
  if (left === right) return false;
  const [leftWords, rightWords] = [wordsOf(left), wordsOf(right)];
  const [a, b] = [leftWords.join(""), rightWords.join("")];
  if (a === b) return true;
  if (Math.min(a.length, b.length) < 3 || a.replace(/\D/g, "") !== b.replace(/\D/g, "")) return false;

  const [aLetters, bLetters] = differingParts([...a], [...b]);
  const isSwap = aLetters.length === 2 && aLetters.toReversed().join("") === bLetters.join("");
  if (isSwap || `${a}s` === b || `${b}s` === a) return true;

  const [aStem, bStem] = differingParts(leftWords, rightWords).map((words) => words.join("")) as [string, string];
  const stemLength = Math.max(aStem.length, bStem.length);
  const startsAlike = aStem[0] === bStem[0];
  const edits = distance(a, b);
  if (edits === 2) return startsAlike && stemLength >= SHORTEST_FOR_TWO_EDITS;
  const isOtherWord = !startsAlike && aStem.length === bStem.length && stemLength < SHORTEST_FOR_ONE_EDIT;
  return edits === 1 && !isOtherWord && Math.max(a.length, b.length) >= SHORTEST_FOR_ONE_EDIT;
}

/** Both lists, without the start and the end that they share. */
function differingParts(left: string[], right: string[]): [string[], string[]] {
  const shortest = Math.min(left.length, right.length);
  let start = 0;
  let end = 0;
  while (start < shortest && left[start] === right[start]) start += 1;
  while (start + end < shortest && left.at(-1 - end) === right.at(-1 - end)) end += 1;
  return [left.slice(start, left.length - end), right.slice(start, right.length - end)];
}
