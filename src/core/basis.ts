import type { Preview } from "./action.js";
import { sameJson } from "./digest.js";
import type { Json, JsonObject } from "./json.js";

type Shown = Preview | null | undefined;

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]";
/** A number with its separators, one character of a script that has no spaces, or a word. */
const TERM = new RegExp(`\\d+(?:[,.]\\d+)*|${UNSPACED}|(?:(?!${UNSPACED})[\\p{L}\\p{M}])+`, "gu");

/** A preview that names no `basis` is its own. */
export function isOwnBasis(preview: Shown): boolean {
  return Boolean(preview) && preview?.basis === undefined;
}

export function hasSameBasis(shown: Shown, fresh: Shown): boolean {
  // An action that was held with no preview relied on none.
  return !shown || sameJson(basisOf(shown), basisOf(fresh));
}

/**
 * Whether someone who saw one preview, and then typed these arguments, has seen all that the new preview rests on. Where
 * the preview is its own basis, it must hold no word or number that is in neither.
 */
export function editorSawBasis(shown: Shown, fresh: Shown, args: JsonObject): boolean {
  if (!isOwnBasis(shown) || !isOwnBasis(fresh)) return hasSameBasis(shown, fresh);
  const known = new Set(termsOf([basisOf(shown), args]));
  return termsOf(basisOf(fresh)).every((term) => known.has(term));
}

function basisOf(preview: Shown): Json {
  if (!preview) return null;
  return preview.basis === undefined ? [preview.summary, preview.details ?? null] : preview.basis;
}

function termsOf(value: Json): string[] {
  if (value === null) return [];
  if (typeof value === "object") return Object.values(value).flatMap(termsOf);
  // 1,240.50 and 1240.5 are one number.
  const terms = String(value).toLowerCase().match(TERM) ?? [];
  return terms.map((term) => term.replaceAll(",", "").replace(/\.(\d*?)0*$/, (_, kept) => (kept ? `.${kept}` : "")));
}
