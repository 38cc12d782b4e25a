import { distance } from "fastest-levenshtein";

/** Well-formed text of at most `length` characters, with a mark where it was cut. */
export function clip(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}

/** The candidate that `word` is closest to, ignoring case. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const scores = candidates.map((candidate) => difference(word, candidate));
  return candidates[scores.indexOf(Math.min(...scores))];
}

/** ` Did you mean "x"?`, or nothing when no candidate is a plausible slip. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const best = nearest(word, candidates);
  return best !== undefined && difference(word, best) <= 0.5 ? ` Did you mean "${best}"?` : "";
}

function difference(word: string, candidate: string): number {
  const typed = word.slice(0, 200).toLowerCase();
  return distance(typed, candidate.toLowerCase()) / Math.max(typed.length, candidate.length, 1);
}

export function sentence(text: string): string {
  const trimmed = text.trim();
  return /[.!?。！？…]$/.test(trimmed) ? trimmed : `${trimmed}.`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}
