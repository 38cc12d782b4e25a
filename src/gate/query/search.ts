import type { Action } from "../../core/views.js";
import { isObject } from "../../util/json.js";

/** What JSON and the inbox's rows put between values. It parts words, so text that is copied from either finds them. */
const SEPARATORS = /[\s"“”(){}[\]\\·…]+/g;
const PUNCTUATION_AT_ENDS = /^[,:;./]+|[,:;./]+$/g;
/** Text in quotes, and what ends it. A row that cuts one short ends it with an ellipsis. */
const QUOTATION = /["“]((?:\\[^…]|[^"“”…\\])*)\\?(["”…]|$)/g;
/** What would make a quotation part of a longer word, number or id. Scripts with no capitals often have no spaces. */
const WORD_PART = String.raw`[\p{Ll}\p{N}]`;
/** Shorter words are found by chance among an id's random characters. */
const SHORTEST_PART_OF_ID = 8;

/** The id of an action or of a plan's step, if the search is just that. */
export function idIn(search: string | undefined): string | undefined {
  return /^act_[0-9a-z]{25}(_\d\d)?$/.exec(search?.trim().toLowerCase() ?? "")?.[0];
}

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

function wordsOf(text: string): string[] {
  return text.split(SEPARATORS).filter((word) => word !== "");
}

function patternFor(quotation: string): RegExp {
  const words = wordsOf(quotation).map((word) => word.replace(/[$*+.?^|]/g, "\\$&"));
  return new RegExp(`(?<!${WORD_PART}[-_.]?)${words.join(SEPARATORS.source)}(?![-_.]?${WORD_PART})`, "u");
}

/** One line for each key and value. */
function linesOf(value: unknown, lines: string[] = []): string[] {
  if (Array.isArray(value)) for (const item of value) linesOf(item, lines);
  else if (isObject(value)) {
    for (const key in value) {
      lines.push(key);
      linesOf(value[key], lines);
    }
  } else if (value !== undefined) lines.push(String(value));
  return lines;
}

/**
 * Whether an action has every word of the search, in any case and order, and each quotation whole. Give it only the
 * view that the searcher may see, or searching becomes a way to guess a secret.
 */
export function matcherFor(search: string): (action: Action) => boolean {
  const quotations: RegExp[] = [];
  const unquoted = search.replace(QUOTATION, (whole, quoted: string, end: string) => {
    if (!/["”]/.test(end) || quoted.includes("\\")) return whole;
    if (wordsOf(quoted).length > 0) quotations.push(patternFor(fold(quoted)));
    return " ";
  });
  const words = wordsOf(unquoted).map((word) => fold(word).replace(PUNCTUATION_AT_ENDS, ""));
  return (action) => {
    const { id, ref, callId, tool, status, tenant, session, principal, args, preview, reason, note, result } = action;
    const people = [action.votes.map(({ by }) => by), action.endedBy, action.claimedBy, action.settledBy];
    const names = [ref, callId, tool, status, tenant, session, principal.id, people, action.plan?.title];
    // A row with no preview shows the arguments as JSON, escapes and all.
    const parts = [names, args, JSON.stringify(args), preview?.summary, reason, note, result];
    const text = fold(linesOf(parts).join("\n"));
    return (
      words.every((word) => text.includes(word) || (word.length >= SHORTEST_PART_OF_ID && id.includes(word))) &&
      quotations.every((quotation) => quotation.test(text))
    );
  };
}
