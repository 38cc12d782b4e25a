/** One column for each character. It holds the mark of a cut, since starting the segmenter takes milliseconds. */
const PLAIN = /^[ -~…]*$/;
const EMOJI = /^\p{Emoji_Presentation}|^\p{Emoji}(?:\ufe0f|\p{Emoji_Modifier})/u;
const MARKS_ONLY = /^[\p{Mn}\p{Me}]+$/u;

/** Hangul, the CJK blocks with their punctuation and kana, Yi, and the full-width forms. */
const WIDE =
  /^[\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\ua4cf\ua960-\ua97f\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{16fe0}-\u{1b2ff}\u{1f200}-\u{1f265}\u{20000}-\u{3fffd}]/u;

// The segmenter's time grows with the square of a text's length, so it is given a piece at a time.
const PIECE = 256;

let segmenter: Intl.Segmenter | undefined;

/** How many columns of a terminal escaped text takes. */
export function widthOf(text: string): number {
  if (PLAIN.test(text)) return text.length;
  let width = 0;
  for (const character of charactersOf(text)) width += columnsOf(character);
  return width;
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
    const columns = columnsOf(character);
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

function columnsOf(character: string): number {
  if (character.length === 1 && (character <= "~" || character === "…")) return 1;
  if (EMOJI.test(character)) return 2;
  let columns = 0;
  for (const point of character.normalize()) if (!MARKS_ONLY.test(point)) columns += WIDE.test(point) ? 2 : 1;
  return columns;
}
