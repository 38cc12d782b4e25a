import { isUtf8 } from "node:buffer";
import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import type { Json } from "../json.js";
import { clip } from "../text.js";

/** One row of a file, or why it cannot be read. `line` is where it starts, from 1. The items of one list share `list`. */
export type FileRecord =
  { line: number; value: Json; list?: number; fault?: undefined } | { line: number; fault: string };

const SYNTAX_FAULTS: Record<string, string> = {
  PropertyNameExpected: "a key in double quotes is expected",
  ValueExpected: "a value is expected",
  ColonExpected: "a colon is expected",
  CommaExpected: "a comma is expected",
  CloseBraceExpected: "a } is expected",
  CloseBracketExpected: "a ] is expected",
  InvalidCommentToken: "a comment is not allowed",
  InvalidUnicode: "a string has a bad \\u escape",
  InvalidEscapeCharacter: "a string has a backslash that is not escaped",
  InvalidCharacter: "a string has a control character that is not escaped",
};

/** What other programs write where JSON is meant, by the text at the fault. */
const HABITS: [start: RegExp, fault: string][] = [
  [/^(NaN|-?Infinity|None)\b/, "JSON has no such value, so write null"],
  [/^```/, "a Markdown fence must be removed"],
  [/^'/, "a string must be in double quotes"],
];

export function parseRecord(bytes: Buffer, line: number): FileRecord {
  // Guessing a legacy code page could change what a rule compares against.
  if (!isUtf8(bytes)) return { line, fault: "the row is not UTF-8 or UTF-16. Save the file as UTF-8" };
  const text = bytes.toString();
  try {
    return { line, value: JSON.parse(text) };
  } catch {
    return { line, fault: `the row is not JSON${firstSyntaxFault(text, line)}` };
  }
}

// The wording of JSON.parse differs between versions of Node, and often gives no place.
function firstSyntaxFault(text: string, line: number): string {
  let found = "";
  const onError = (code: ParseErrorCode, offset: number, _length: number, linesBefore: number): void => {
    const [excerpt = ""] = text.slice(offset, offset + 40).split(/[\r\n]/);
    const trailingComma = /^[\]}]/.test(excerpt) && text.slice(0, offset).trimEnd().endsWith(",");
    const habit = trailingComma
      ? "a trailing comma must be removed"
      : HABITS.find(([start]) => start.test(excerpt))?.[1];
    const what = habit ?? SYNTAX_FAULTS[printParseErrorCode(code)] ?? "there is unexpected text";
    found = `: ${what}${linesBefore > 0 ? ` on line ${line + linesBefore}` : ""} at \`${clip(excerpt, 30)}\``;
    throw new Error("The first fault is enough.");
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    return found;
  }
  return found;
}
