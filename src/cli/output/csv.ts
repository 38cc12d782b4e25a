import { escapeText, toJson } from "../../util/escape.js";
import { clip } from "../../util/text.js";

/** What a spreadsheet takes for the start of a formula, with the full-width forms that some locales accept. */
const FORMULA = String.raw`[\s"]*[=+\-@＝＋－＠]`;
const STARTS_FORMULA = new RegExp(`^${FORMULA}`);

// Where the list separator is a semicolon, a spreadsheet starts a cell after each, quoted or not.
const SEMICOLON_BEFORE_FORMULA = new RegExp(`;(?=${FORMULA})`, "g");

/** One RFC 4180 row, on one line, in which no cell is a formula. Objects and lists become JSON. */
export function csvRow(cells: readonly unknown[]): string {
  return `${cells.map(csvCell).join(",")}\r\n`;
}

/** Without it, Excel reads the file in the system's own code page. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** Excel holds 32,767 characters in a cell, and spills the rest into rows of its own. */
const LONGEST_CELL = 32_000;

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
/** The letters that a number, a date or a time may hold. */
const LETTERS_OF_VALUES = new RegExp(`${MONTH}|[ap]m?|[e年月日时分秒]`, "gi");

/** The same, for a file that is opened with a double click: no id loses a digit or turns into a date. */
export function spreadsheetRow(cells: readonly unknown[]): string {
  return csvRow(
    cells.map((value) => {
      if (value === undefined) return value;
      const text = textOf(value);
      if (text.length > LONGEST_CELL) return `${clip(text, LONGEST_CELL)} (cut: --json has all of it)`;
      // A spreadsheet shows 11 digits, and keeps 15.
      const isAltered =
        typeof value === "string" ? looksLikeValue(text) : typeof value === "number" && text.length > 11;
      return isAltered ? `'${text}` : text;
    }),
  );
}

function looksLikeValue(text: string): boolean {
  return (
    /^\s*(true|false)\s*$/i.test(text) || (/\p{Nd}/u.test(text) && !/\p{L}/u.test(text.replace(LETTERS_OF_VALUES, "")))
  );
}

function textOf(value: unknown): string {
  return typeof value === "string" ? escapeText(value) : toJson(value);
}

function csvCell(value: unknown): string {
  if (value === undefined) return "";
  const text = textOf(value);
  const inert = `${STARTS_FORMULA.test(text) ? "'" : ""}${text.replace(SEMICOLON_BEFORE_FORMULA, "\\u003b")}`;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
