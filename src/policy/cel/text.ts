import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";

// CEL counts and orders text by code point, where JavaScript goes by UTF-16 unit.

// A model can supply patterns without end.
const patterns = new LRUCache<string, RE2JS>({
  maxSize: 100_000,
  sizeCalculation: (pattern, source) => 100 + source.length + pattern.programSize(),
  memoMethod: (source) => RE2JS.compile(source),
});

/** Runs in linear time. Throws if RE2 cannot express the pattern. */
export const regex = (source: string): RE2JS => patterns.memo(source);

const SURROGATE = /[\ud800-\udfff]/;

export function lengthOf(text: string): number {
  return SURROGATE.test(text) ? [...text].length : text.length;
}

export function compareText(left: string, right: string): number {
  if (SURROGATE.test(left) || SURROGATE.test(right)) return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : Number(left > right);
}

/** The UTF-16 offset of a position, which may be the text's end. */
function offsetOf(text: string, position: bigint): number {
  if (position < 0n || position > lengthOf(text)) throw new Error("the position is outside the text");
  return SURROGATE.test(text) ? [...text].slice(0, Number(position)).join("").length : Number(position);
}

function positionOf(text: string, offset: number): bigint {
  return offset < 0 ? -1n : BigInt(lengthOf(text.slice(0, offset)));
}

export function indexOf(text: string, part: string, from = 0n): bigint {
  return positionOf(text, text.indexOf(part, offsetOf(text, from)));
}

export function lastIndexOf(text: string, part: string, from?: bigint): bigint {
  return positionOf(text, text.lastIndexOf(part, from === undefined ? undefined : offsetOf(text, from)));
}

export function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) throw new Error("substring() cannot end before it starts");
  return text.slice(offsetOf(text, start), end === undefined ? undefined : offsetOf(text, end));
}

/** The last of `most` parts holds the rest of the text. A negative `most` sets no limit. */
export function split(text: string, separator: string, most = -1n): string[] {
  const parts = separator === "" ? [...text] : text.split(separator);
  if (most < 0n || parts.length <= most) return parts;
  const kept = Number(most) - 1;
  return most === 0n ? [] : [...parts.slice(0, kept), parts.slice(kept).join(separator)];
}

export function join(items: unknown[], separator = ""): string {
  if (items.some((item) => typeof item !== "string")) throw new Error("join() takes a list of texts");
  return items.join(separator);
}

const SPACE = /\p{White_Space}/u;

/** JavaScript's own would take a byte-order mark, and leave U+0085. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function lowerAscii(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function upperAscii(text: string): string {
  return text.replace(/[a-z]+/g, (letters) => letters.toUpperCase());
}

export function decode(bytes: Uint8Array): string {
  const text = Buffer.from(bytes).toString();
  if (!Buffer.from(text).equals(bytes)) throw new Error("the bytes are not UTF-8");
  return text;
}
