import { isUtf8 } from "node:buffer";
import { spend, spendOnText, stepsLeft } from "./budget.js";

// CEL counts and orders text by code point, where JavaScript goes by UTF-16 unit.

const SURROGATE = /[\ud800-\udfff]/;

export function lengthOf(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let length = 0;
  for (let offset = 0; offset < text.length; offset = nextOffset(text, offset)) length++;
  return length;
}

function nextOffset(text: string, offset: number): number {
  return offset + ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
}

export function compareText(left: string, right: string): number {
  if (!SURROGATE.test(left) && !SURROGATE.test(right)) return left < right ? -1 : Number(left > right);
  spend(4);
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

/** The UTF-16 offset of a position, which may be the text's end. */
function offsetOf(text: string, position: bigint): number {
  if (position < 0n || position > lengthOf(text)) throw new Error("the position is outside the text");
  let offset = 0;
  for (let left = Number(position); left > 0; left--) offset = nextOffset(text, offset);
  return offset;
}

function positionOf(text: string, offset: number): bigint {
  return offset < 0 ? -1n : BigInt(lengthOf(text.slice(0, offset)));
}

/** At worst, a search compares most of the part at each place in the text. */
function spendOnSearch(text: string, part: string): void {
  spend((Math.max(0, text.length - part.length) * part.length) / 256);
}

export function contains(text: string, part: string): boolean {
  spendOnSearch(text, part);
  return text.includes(part);
}

export function indexOf(text: string, part: string, from = 0n): bigint {
  spendOnSearch(text, part);
  return positionOf(text, text.indexOf(part, offsetOf(text, from)));
}

export function lastIndexOf(text: string, part: string, from?: bigint): bigint {
  spendOnSearch(text, part);
  return positionOf(text, text.lastIndexOf(part, from === undefined ? undefined : offsetOf(text, from)));
}

export function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) throw new Error("substring() cannot end before it starts");
  return text.slice(offsetOf(text, start), end === undefined ? undefined : offsetOf(text, end));
}

/** The last of `most` parts holds the rest of the text. A negative `most` sets no limit. */
export function split(text: string, separator: string, most = -1n): string[] {
  if (separator === "") spend(text.length);
  else spendOnSearch(text, separator);
  // One part more than the budget has room for is enough to spend it.
  const parts = separator === "" ? [...text] : text.split(separator, Math.min(stepsLeft(), text.length) + 1);
  spend(parts.length);
  if (most < 0n || parts.length <= most) return parts;
  const kept = Number(most) - 1;
  return most === 0n ? [] : [...parts.slice(0, kept), parts.slice(kept).join(separator)];
}

export function join(items: unknown[], separator = ""): string {
  for (const item of items) {
    if (typeof item !== "string") throw new Error("join() takes a list of texts");
    spend(1 / 2);
    spendOnText(item);
    spendOnText(separator);
  }
  return items.join(separator);
}

function isSpace(character: string): boolean {
  spend(1 / 4);
  return /\p{White_Space}/u.test(character);
}

/** JavaScript's own would take a byte-order mark, and leave U+0085. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charAt(start))) start++;
  while (start < end && isSpace(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Changes the case of ASCII letters alone. */
export function recase(text: string, change: "toLowerCase" | "toUpperCase"): string {
  if (!/[^\t-~]/.test(text)) return text[change]();
  spend(text.length / 4);
  return text.replace(/[\t-~]+/g, (ascii) => ascii[change]());
}

export function decode(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) throw new Error("the bytes are not UTF-8");
  return Buffer.from(bytes).toString();
}
