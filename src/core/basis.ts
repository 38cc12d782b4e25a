import { sameJson } from "../util/digest.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import type { Preview } from "./action.js";

type Shown = Preview | null | undefined;

/** A preview, with the arguments that it was made for. */
interface Version {
  preview?: Shown;
  args: JsonObject;
}

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]";
/** A number with its separators, a word of a script that has spaces, or any other one character. */
const TERM = new RegExp(`\\d+(?:[,.]\\d+)*|(?:(?!${UNSPACED})[\\p{L}\\p{M}])+|\\S`, "gu");
/** An edit of more values than this always needs a vote on its new preview. */
const MOST_CHANGED_VALUES = 100;
const NO_PREVIEW_YET = "The arguments were edited where the tool is not loaded, so there is no preview of them yet.";

/** With no `basis`, an approval relies on the whole preview. */
export function isOwnBasis(preview: Shown): boolean {
  return Boolean(preview) && preview?.basis === undefined;
}

export function hasSameBasis(shown: Shown, fresh: Shown): boolean {
  // An action that was held with no preview relied on none.
  return !shown || sameJson(basisOf(shown), basisOf(fresh));
}

/** The placeholder preview after an edit that was made without the tool. It keeps what the editor relied on. */
export function standInPreview(shown: Preview): Preview {
  const { basis, ...beforeTheEdit } = realPreview(shown);
  return { summary: NO_PREVIEW_YET, ...(basis === undefined ? { details: { beforeTheEdit } } : { basis }) };
}

function realPreview(preview: Preview): Preview {
  const { summary, details } = preview;
  const before = summary === NO_PREVIEW_YET && isObject(details) ? details.beforeTheEdit : undefined;
  return isObject(before) ? { summary: String(before.summary), details: before.details } : preview;
}

/**
 * Whether someone who saw one version, and typed the other's arguments, has seen all that the new preview rests on. A
 * preview that is its own basis may differ only where it quotes a value that they changed.
 */
export function editorSawBasis(shown: Version, edited: Version): boolean {
  if (!shown.preview || !isOwnBasis(shown.preview) || !isOwnBasis(edited.preview))
    return hasSameBasis(shown.preview, edited.preview);
  const [before, after] = [new Set(textsOf(shown.args)), new Set(textsOf(edited.args))];
  const changed = [...before, ...after].filter((text) => before.has(text) !== after.has(text) && text.trim() !== "");
  if (changed.length > MOST_CHANGED_VALUES) return false;
  changed.sort((left, right) => right.length - left.length);
  const outline = (preview: Shown): string =>
    changed.reduce((text, value) => text.replaceAll(value, "\0"), textsOf(basisOf(preview)).join("\n"));
  return outline(realPreview(shown.preview)) === outline(edited.preview);
}

function basisOf(preview: Shown): Json {
  if (!preview) return null;
  return preview.basis === undefined ? [preview.summary, preview.details ?? null] : preview.basis;
}

/** Each value as its terms, with a space on both sides of each, so that 40 is not found inside 400. */
function textsOf(value: Json): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsOf);
  // 1,240.50 and 1240.5 are one number.
  const plain = (term: string): string =>
    /^\d/.test(term) ? term.replaceAll(",", "").replace(/(\.\d*[1-9])0+$|\.0+$/, "$1") : term;
  return [(String(value).match(TERM) ?? []).map((term) => ` ${plain(term)} `).join("")];
}
