import type { Action, LedgerEvent } from "../../core/views.js";
import { escapeText, toJson } from "../../util/escape.js";
import { csvRow } from "./csv.js";
import { describeLogAction, describeLogEvent } from "./describe-event.js";
import { note, writeGathered } from "./print.js";
import { wrapToWidth } from "./width.js";

export type Columns<Item> = Record<string, (item: Item) => unknown>;

/** How a stream of records is written. Each text is escaped, and has its line end. */
export interface Layout<Item> {
  heading?: string;
  line(item: Item): string;
}

/** One kind of record that `log` prints. */
export interface Listing<Item> {
  plural: string;
  describe(item: Item): string;
  /** In the order of the CSV's columns. */
  columns: Columns<Item>;
}

const GOES_ON = "      : ";

function fields<Item>(...names: (keyof Item & string)[]): Columns<Item> {
  return Object.fromEntries(names.map((name) => [name, (item: Item) => item[name]]));
}

export const EVENTS: Listing<LedgerEvent> = {
  plural: "events",
  describe: describeLogEvent,
  columns: {
    ...fields<LedgerEvent>("seq", "at", "type", "status", "code", "by", "actionId", "tool", "tenant", "session"),
    ...fields<LedgerEvent>("principal", "args", "result", "reason", "detail", "note", "hash"),
  },
};

export const ACTIONS: Listing<Action> = {
  plural: "actions",
  describe: describeLogAction,
  columns: {
    ...fields<Action>("id", "createdAt", "updatedAt", "status", "code", "tool", "tenant", "session"),
    principal: ({ principal }) => principal.id,
    ...fields<Action>("attempts", "args", "result", "reason", "detail", "note"),
  },
};

export const JSON_LINES: Layout<unknown> = { line: (item) => `${toJson(item)}\n` };

export function csvLayout<Item>(columns: Columns<Item>, row = csvRow, start = ""): Layout<Item> {
  const readers = Object.values(columns);
  return { heading: start + row(Object.keys(columns)), line: (item) => row(readers.map((read) => read(item))) };
}

export function textLayout<Item>(describe: (item: Item) => string): Layout<Item> {
  return { line: (item) => `${fitTerminal(escapeText(describe(item)))}\n` };
}

/** Notes it if there are no items. `gather` is that of `writeGathered`. */
export function printListing<Item>(
  items: AsyncIterable<Item>,
  plural: string,
  { heading, line }: Layout<Item>,
  gather?: number,
): Promise<void> {
  async function* texts(): AsyncGenerator<string> {
    if (heading) yield heading;
    let isEmpty = true;
    for await (const item of items) {
      isEmpty = false;
      yield line(item);
    }
    if (isEmpty) note(`No ${plural} match.`);
  }
  return writeGathered(texts(), gather);
}

/** Left to the terminal, the end of a long line could pass for a record of its own. */
function fitTerminal(line: string): string {
  const { columns } = process.stdout;
  return columns ? [...wrapToWidth(line, Math.max(columns - GOES_ON.length, 10))].join(`\n${GOES_ON}`) : line;
}
