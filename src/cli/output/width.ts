/**
 * Each of these takes one column. Most text has no other, so `string-width` and the segmenter, which are slow to set up,
 * are loaded only when text needs them.
 */
const PLAIN = /^[ -~…]*$/;

// The segmenter's time grows with the square of a text's length, so it is given a piece at a time.
const PIECE = 256;

let segmenter: Intl.Segmenter | undefined;
let stringWidth: ((text: string) => number) | undefined;

/** How many columns of a terminal escaped text takes. */
export function widthOf(text: string): number {
  if (PLAIN.test(text)) return text.length;
  stringWidth ??= (require("string-width") as typeof import("string-width")).default;
  return stringWidth(text);
}

/** At most `width` columns, with a mark where it was cut. */
export function clipToWidth(text: string, width: number): string {
  if (text.length <= width && PLAIN.test(text)) return text;
  const [first] = wrapToWidth(text, width);
  if (first === text) return text;
  const [start] = wrapToWidth(text, width - 1);
  return `${start}…`;
}

/** The whole text, in lines of at most `width` columns. There is always at least one. */
export function* wrapToWidth(text: string, width: number): Generator<string> {
  let line = "";
  let used = 0;
  for (const character of PLAIN.test(text) ? text : charactersOf(text)) {
    const columns = widthOf(character);
    if (used > 0 && used + columns > width) {
      yield line;
      line = "";
      used = 0;
    }
    line += character;
    used += columns;
  }
  yield line;
}

/** Characters as a reader counts them: a letter with its accents, or a whole emoji. */
function* charactersOf(text: string): Generator<string> {
  segmenter ??= new Intl.Segmenter();
  for (let start = 0; start < text.length; ) {
    const splitsPair = (text.codePointAt(start + PIECE - 1) ?? 0) > 0xffff;
    const end = start + PIECE + (splitsPair ? 1 : 0);
    const characters = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    // The last one may go on in the next piece.
    if (end < text.length && characters.length > 1) characters.pop();
    for (const character of characters) start += character.length;
    yield* characters;
  }
}
