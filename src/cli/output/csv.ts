import { escapeText, toJson } from "../../util/escape.js";

/** What a spreadsheet takes for the start of a formula, with the full-width forms that some locales accept. */
const FORMULA = String.raw`[\s"]*[=+\-@＝＋－＠]`;
const STARTS_FORMULA = new RegExp(`^${FORMULA}`);

// Where the list separator is a semicolon, a spreadsheet starts a cell after each, quoted or not.
const SEMICOLON_BEFORE_FORMULA = new RegExp(`;(?=${FORMULA})`, "g");

/** One RFC 4180 row, on one line, in which no cell is a formula. Objects and lists become JSON. */
export function csvRow(cells: readonly unknown[]): string {
  return `${cells.map(csvCell).join(",")}\r\n`;
}

function csvCell(value: unknown): string {
  if (value === undefined) return "";
  const text = typeof value === "string" ? escapeText(value) : toJson(value);
  const inert = `${STARTS_FORMULA.test(text) ? "'" : ""}${text.replace(SEMICOLON_BEFORE_FORMULA, "\\u003b")}`;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
