import { Option } from "commander";
import type { Action } from "../../core/views.js";
import { type EventFilter, everyAction, type Gate } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withExistingLedger, withLedger } from "../ledger.js";
import { addActionFilters, periodBound, pointInTime, statusList, wholeNumber } from "../options.js";
import { ACTIONS, csvLayout, EVENTS, JSON_LINES, type Listing, printListing, textLayout } from "../output/listing.js";

const PAGE_ACTIONS = 250;

type LogOptions = Omit<EventFilter, "actionId"> & { action?: string; at?: number; csv?: boolean };

export function addLog(program: Program): void {
  addActionFilters(program.command("log"))
    .description("print the ledger's events, oldest first")
    .option("--principal <id>", "only this principal's")
    .option("--action <id>", "only this action's")
    .option("--status <list>", "only those that left an action in one of these statuses", statusList)
    .option("--since <time>", "from this time: a date, an ISO 8601 time, or an age such as 2h", periodBound)
    .option("--until <time>", "up to this time; a date includes its whole day", periodBound)
    .option("--after <seq>", "only those after this event", wholeNumber(0))
    .option("--limit <count>", "the most to print", wholeNumber(1))
    .addOption(new Option("-f, --follow", "go on printing new events until interrupted").conflicts("until"))
    .addOption(
      new Option("--at <time>", "print the actions as they stood at this time, in place of events")
        .argParser(pointInTime)
        .conflicts(["action", "since", "until", "after", "follow"]),
    )
    .option("--csv", "print CSV for a spreadsheet (--json prints JSON Lines)")
    .notes(
      "Sensitive arguments are masked. --since and --until are inclusive. JSON Lines have every field, exactly. " +
        "CSV has the main ones, and puts a `'` before a cell that a spreadsheet would take for a formula.",
    )
    .action(withContext(log));
}

async function log(context: Context, { action: actionId, at, csv, ...given }: LogOptions): Promise<void> {
  if (csv && context.json) throw new CountersignError("invalid_usage", "Choose one of --csv and --json.");
  const { LocalTime } = await import("../local-time.js");
  const filter = { ...given, ...new LocalTime("UTC").period(given.since, given.until) };
  const list = <Item>(items: AsyncIterable<Item>, { plural, describe, columns }: Listing<Item>): Promise<void> => {
    const layout = context.json ? JSON_LINES : csv ? csvLayout(columns) : textLayout(describe);
    return printListing(items, plural, layout, filter.follow ? 0 : undefined);
  };
  if (filter.follow) {
    return withExistingLedger(context, "read", (gate) =>
      list(gate.events({ ...filter, actionId, signal: interruption() }), EVENTS),
    );
  }
  await withLedger(context, "read", (gate) =>
    at === undefined ? list(gate.events({ ...filter, actionId }), EVENTS) : list(actionsAt(gate, at, filter), ACTIONS),
  );
}

function interruption(): AbortSignal {
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  return interrupted.signal;
}

async function* actionsAt(gate: Gate, at: number, filter: EventFilter): AsyncGenerator<Action> {
  const { session, tenant, tool, status, principal, limit = Infinity } = filter;
  let listed = 0;
  for await (const action of everyAction(gate, { session, tenant, tool, status, principal, at, limit: PAGE_ACTIONS })) {
    yield action;
    if (++listed === limit) return;
  }
}
