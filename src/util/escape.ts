/** Characters that a terminal would obey, reorder text by, or draw as nothing. */
const HIDDEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;
const EACH_HIDDEN = new RegExp(HIDDEN, "gu");

/** The joiner, the emoji selector and the end of a flag's tags: hidden characters that standard emoji are made with. */
const EMOJI_GLUE = /\u200d|\ufe0f|\u{e007f}/u;

// Building this takes milliseconds, and most text never needs it.
let emojiOrHidden: RegExp | undefined;

const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line in which every character can be seen. Standard emoji stay whole. Escaping twice changes nothing. */
export function escapeText(text: string): string {
  if (!EMOJI_GLUE.test(text)) return text.replace(EACH_HIDDEN, escapeCharacter);
  emojiOrHidden ??= new RegExp(String.raw`(?=\p{Emoji}\P{ASCII})(\p{RGI_Emoji})|${HIDDEN}`, "gv");
  return text.replace(emojiOrHidden, (found, emoji: string | undefined) => emoji ?? escapeCharacter(found));
}

/** For text whose line breaks are kept. The caller marks the lines, so that none can pass for its own. */
export function escapeLines(text: string): string[] {
  return text.split("\n").map(escapeText);
}

/** JSON that is safe to look at, and parses to the same value. */
export function toJson(value: unknown, indent = 0): string {
  return escapeLines(JSON.stringify(value, null, indent)).join("\n");
}

function escapeCharacter(character: string): string {
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return SHORT_ESCAPES[character] ?? units.join("");
}
