import { escapeText } from "../../util/escape.js";
import { clipToWidth, widthOf } from "./width.js";

export interface Column {
  title: string;
  align?: "left" | "right";
  /** Longer cells are clipped. The default is 40 columns. */
  most?: number;
}

export type Cell = string | number | undefined;

const GAP = "  ";

export function numberColumns(titles: readonly string[]): Column[] {
  return titles.map((title) => ({ title: title.toUpperCase(), align: "right" }));
}

/** A line of titles and a line for each row, escaped and aligned. */
export function formatTable(columns: readonly Column[], rows: readonly (readonly Cell[])[]): string[] {
  const titles = columns.map(({ title }) => title);
  const cells = [titles, ...rows].map((row) => columns.map(({ most = 40 }, index) => formatCell(row[index], most)));
  const widths = columns.map((_, index) => cells.reduce((most, row) => Math.max(most, widthOf(row[index] ?? "")), 0));
  return cells.map((row) =>
    row
      .map((cell, index) => pad(cell, widths[index] ?? 0, columns[index]?.align))
      .join(GAP)
      .trimEnd(),
  );
}

/** A table for stdout. Left to the terminal, the end of a long row would start a line of its own. */
export function fittedTable(columns: readonly Column[], rows: readonly (readonly Cell[])[]): string[] {
  return formatTable(columns, rows).map((line) => clipToWidth(line, process.stdout.columns || Infinity));
}

/** One escaped line of at most `most` columns. */
export function formatCell(cell: Cell, most: number): string {
  const text = String(cell ?? "");
  // Megabytes are not escaped to show a few columns. No real character takes more code units than this.
  const enough = most * 16;
  return clipToWidth(escapeText(text.length > enough ? `${text.slice(0, enough)}…` : text), most);
}

export function pad(text: string, width: number, align: Column["align"] = "left"): string {
  const space = " ".repeat(Math.max(width - widthOf(text), 0));
  return align === "left" ? text + space : space + text;
}
