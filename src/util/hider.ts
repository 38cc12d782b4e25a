import { isObject, type Json } from "./json.js";
import { isAmount, isShortNumeral, NUMERALS } from "./numerals.js";
import { unescapeOnce } from "./unescape.js";

export const MASK = "[masked]";

// Hiding every "1" or "no" would garble a text and protect nothing.
const SHORTEST_SECRET = 3;
// A longer secret is looked for in pieces, which bounds the work at each place in a text.
const LONGEST_PIECE = 256;
const LONG_START = 16;
// Such as a URL, in JSON, in JSON.
const DEEPEST_ESCAPING = 3;
// A shorter secret's base64 turns up by chance, and a longer one is a document.
const BASE64_BYTES = { least: 6, most: 8192 };

/** Whether a number that matches a short secret stands for something else. `before` is the text that leads up to it. */
export type IsPublic = (numeral: string, before: string) => boolean;

/** What is known of one character of a text. */
const [SHOWN, HIDDEN, IN_SHORT_NUMERAL] = [0, 1, 2];

/** Masks secrets wherever they are quoted. Its time is linear in the text, however many secrets there are. */
export class Hider {
  readonly #pieces: string[];
  /** A quick test for the places where a piece may start: by the hash of three characters, the shortest such piece. */
  readonly #starts = new Uint16Array(4096);
  /** A long secret has pieces that start in every way, so these hashes of longer starts are tested next. */
  readonly #longStarts = new Set<number>();

  constructor(secrets: Iterable<string>) {
    const forms = new Set([...secrets].flatMap(formsOf).filter((form) => form.length >= SHORTEST_SECRET));
    this.#pieces = [...forms].flatMap(piecesOf).sort();
    for (const piece of this.#pieces) {
      const start = startAt(piece, 0);
      this.#starts[start] = Math.min(this.#starts[start] || piece.length, piece.length);
      if (piece.length >= LONG_START) this.#longStarts.add(longStartAt(piece, 0));
    }
  }

  /** Masks every text, key and number in the value. */
  hide<T extends Json | undefined>(whole: T, isPublic: IsPublic = () => false): T {
    const visit = (value: Json | undefined, key: string): Json | undefined => {
      const hide = (text: string): string =>
        this.#hideText(text, (numeral, before) => isPublic(numeral, before || key));
      if (typeof value === "string") return hide(value);
      if (typeof value === "number") return hide(String(Math.abs(value))) === MASK ? MASK : value;
      if (Array.isArray(value)) return value.map((item) => visit(item, key) ?? null);
      if (!isObject(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [hide(name), visit(item, name) ?? null]));
    };
    return this.#pieces.length === 0 ? whole : (visit(whole, "") as T);
  }

  /** Secrets that touch or overlap share one mask. */
  #hideText(text: string, isPublic: IsPublic): string {
    const marks = this.#marksIn(text, isPublic, DEEPEST_ESCAPING);
    if (!marks) return text;
    let [shown, end] = ["", 0];
    for (let start = marks.indexOf(HIDDEN); start !== -1; start = marks.indexOf(HIDDEN, end)) {
      shown += text.slice(end, start) + MASK;
      end = marks.indexOf(SHOWN, start);
    }
    return shown + text.slice(end);
  }

  /** A mark for each character and for the end. The text is unescaped, since encoders differ in what they escape. */
  #marksIn(text: string, isPublic: IsPublic, depth: number): Uint8Array | undefined {
    const own = this.#literalMarksIn(text, isPublic);
    const inner = depth > 0 ? unescapeOnce(text) : undefined;
    const innerMarks = inner && this.#marksIn(inner.text, isPublic, depth - 1);
    if (!inner || !innerMarks) return own;
    const marks = own ?? new Uint8Array(text.length + 1);
    for (let at = innerMarks.indexOf(HIDDEN); at !== -1; at = innerMarks.indexOf(HIDDEN, at + 1))
      marks.fill(HIDDEN, inner.origins[at], inner.origins[at + 1]);
    return marks;
  }

  #mayStartAt(text: string, at: number): boolean {
    const shortest = this.#starts[startAt(text, at)] ?? 0;
    if (shortest < LONG_START) return shortest > 0;
    return this.#longStarts.has(longStartAt(text, at)) || text.slice(at, at + LONG_START).includes("…");
  }

  #literalMarksIn(text: string, isPublic: IsPublic): Uint8Array | undefined {
    let marks: Uint8Array | undefined;
    let hiddenTo = 0;
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at += 1) {
      if (!this.#mayStartAt(text, at)) continue;
      const end = at + secretLength(this.#pieces, text.slice(at, at + LONGEST_PIECE));
      if (end === at || end <= hiddenTo) continue;
      marks ??= new Uint8Array(text.length + 1);
      const mark = isShortNumeral(text.slice(at, end)) ? IN_SHORT_NUMERAL : HIDDEN;
      marks.fill(mark, Math.max(at, hiddenTo), end);
      if (mark === HIDDEN) hiddenTo = end;
    }
    if (!marks?.includes(IN_SHORT_NUMERAL)) return marks;
    for (const { 0: numeral, index } of text.matchAll(NUMERALS)) spareAmounts(text, marks, numeral, index, isPublic);
    return marks.map((mark) => (mark === SHOWN ? SHOWN : HIDDEN));
  }
}

/** Takes the marks off a numeral that only has a short secret's digits by chance. */
function spareAmounts(text: string, marks: Uint8Array, numeral: string, start: number, isPublic: IsPublic): void {
  const own = marks.subarray(start, start + numeral.length);
  if (!own.includes(IN_SHORT_NUMERAL)) return;
  const isAllSecret = own.every((mark, at) => mark !== SHOWN || !/\d/.test(numeral.charAt(at)));
  const isByChance =
    isPublic(numeral, text.slice(Math.max(start - 64, 0), start)) || (!isAllSecret && isAmount(numeral));
  if (isByChance && !own.includes(HIDDEN)) own.fill(SHOWN);
  else if (!isAllSecret && /\D/.test(numeral)) {
    for (const { 0: part, index } of numeral.matchAll(/\d+(?:\.\d\d?\b)?/g)) {
      if (part !== numeral) spareAmounts(text, marks, part, start + index, isPublic);
    }
  }
}

function startAt(text: string, at: number): number {
  return (text.charCodeAt(at) * 961 + text.charCodeAt(at + 1) * 31 + text.charCodeAt(at + 2)) & 4095;
}

function longStartAt(text: string, at: number): number {
  let hash = 0;
  for (let next = at; next < at + LONG_START; next += 1) hash = (hash * 31 + text.charCodeAt(next)) & 0xfffffff;
  return hash;
}

/** How a secret may look in a text once that is unescaped. A diff quotes it line by line. */
function formsOf(secret: string): string[] {
  const lines = secret.includes("\n") ? secret.split("\n").map((line) => line.trim()) : [];
  // Forms write a space as a plus. SQL and CSV double a quote.
  const respelt = [secret.replaceAll(" ", "+"), secret.replaceAll("'", "''"), secret.replaceAll('"', '""')];
  return [...[...new Set([secret, ...lines, ...respelt])].flatMap(withUnescaped), ...base64Of(secret)];
}

/** What looks like an escape in the secret itself is read along with the text's own. */
function withUnescaped(secret: string): string[] {
  const forms = [secret];
  for (let inner = unescapeOnce(secret); inner && forms.length <= DEEPEST_ESCAPING; inner = unescapeOnce(inner.text))
    forms.push(inner.text);
  return forms;
}

/** Alone, and at each of the three offsets that it can have in longer data, such as a Basic header. */
function base64Of(secret: string): string[] {
  const length = Buffer.byteLength(secret);
  if (length < BASE64_BYTES.least || length > BASE64_BYTES.most) return [];
  const within = [0, 1, 2].map((offset) =>
    Buffer.from(" ".repeat(offset) + secret)
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + length) * 4) / 3)),
  );
  const alone = Buffer.from(secret).toString("base64").replaceAll("=", "");
  return [alone, ...within].flatMap((form) => [form, form.replaceAll("+", "-").replaceAll("/", "_")]);
}

function piecesOf(secret: string): string[] {
  const count = Math.ceil(secret.length / LONGEST_PIECE);
  const edge = (index: number): number => Math.floor((index * secret.length) / count);
  return Array.from({ length: count }, (_, index) => secret.slice(edge(index), edge(index + 1)));
}

/** How much of the text's start is one of the sorted pieces, or as much of one as was left where it was cut short. */
function secretLength(pieces: string[], text: string): number {
  const kept = text.slice(0, Math.max(text.indexOf("…"), 0));
  const cut = kept.length >= SHORTEST_SECRET && pieces[countUpTo(pieces, kept)]?.startsWith(kept) ? kept.length : 0;
  // Any piece that the text starts with also starts the last piece that sorts before it.
  for (let start = text; start.length >= SHORTEST_SECRET; ) {
    const before = pieces[countUpTo(pieces, start) - 1];
    if (before === undefined) break;
    if (start.startsWith(before)) return Math.max(before.length, cut);
    let shared = 0;
    while (start[shared] === before[shared]) shared += 1;
    start = start.slice(0, shared);
  }
  return cut;
}

/** How many of the sorted texts sort no later than this one. */
function countUpTo(sorted: string[], text: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? "") <= text) low = middle + 1;
    else high = middle;
  }
  return low;
}
