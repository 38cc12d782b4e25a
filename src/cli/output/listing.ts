import type { Action, LedgerEvent } from "../../core/views.js";
import { escapeText, toJson } from "../../util/escape.js";
import { csvRow } from "./csv.js";
import { describeLogAction, describeLogEvent } from "./describe.js";
import { note } from "./print.js";
import { wrapToWidth } from "./width.js";

export type Format = "text" | "jsonl" | "csv";

/** How one kind of record is written by `log`. */
interface Listing<Item> {
  plural: string;
  line(item: Item): string;
  /** In the order of the CSV's columns. */
  columns: Record<string, (item: Item) => unknown>;
}

const GOES_ON = "      : ";

function fields<Item>(...names: (keyof Item & string)[]): Listing<Item>["columns"] {
  return Object.fromEntries(names.map((name) => [name, (item: Item) => item[name]]));
}

export const EVENTS: Listing<LedgerEvent> = {
  plural: "events",
  line: describeLogEvent,
  columns: {
    ...fields<LedgerEvent>("seq", "at", "type", "status", "code", "by", "actionId", "tool", "tenant", "session"),
    ...fields<LedgerEvent>("principal", "args", "result", "reason", "detail", "note", "hash"),
  },
};

export const ACTIONS: Listing<Action> = {
  plural: "actions",
  line: describeLogAction,
  columns: {
    ...fields<Action>("id", "createdAt", "updatedAt", "status", "code", "tool", "tenant", "session"),
    principal: ({ principal }) => principal.id,
    ...fields<Action>("attempts", "args", "result", "reason", "detail", "note"),
  },
};

/** Escaped text for each item, with its line end. */
export async function* formatListing<Item>(
  items: AsyncIterable<Item>,
  { plural, line, columns }: Listing<Item>,
  format: Format,
): AsyncGenerator<string> {
  const readers = Object.values(columns);
  const formatItem = {
    text: (item: Item) => `${fitTerminal(escapeText(line(item)))}\n`,
    jsonl: (item: Item) => `${toJson(item)}\n`,
    csv: (item: Item) => csvRow(readers.map((read) => read(item))),
  }[format];
  if (format === "csv") yield csvRow(Object.keys(columns));
  let empty = true;
  for await (const item of items) {
    empty = false;
    yield formatItem(item);
  }
  if (empty) note(`No ${plural} match.`);
}

/** Left to the terminal, the end of a long line could pass for a record of its own. */
function fitTerminal(line: string): string {
  const { columns } = process.stdout;
  return columns ? [...wrapToWidth(line, Math.max(columns - GOES_ON.length, 10))].join(`\n${GOES_ON}`) : line;
}
