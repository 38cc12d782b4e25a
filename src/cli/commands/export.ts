import type { ExportedAction } from "../../audit/export.js";
import type { Status } from "../../core/lifecycle.js";
import { servicesOf } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { toJson } from "../../util/escape.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import type { LocalTime } from "../local-time.js";
import { addActionFilters, statusList, timeText, wholeNumber } from "../options.js";
import { BYTE_ORDER_MARK, spreadsheetRow } from "../output/csv.js";
import { exportColumns } from "../output/export-columns.js";
import { note, writeGathered } from "../output/print.js";

type ExportFlags = Partial<
  Record<"session" | "tenant" | "tool" | "principal" | "action" | "since" | "until", string>
> & {
  timeZone: string;
  status?: Status[];
  limit?: number;
  csv?: boolean;
};

export function addExport(program: Program): void {
  addActionFilters(program.command("export"))
    .description("print a row for each action, with who approved it and under which policy")
    .option("--principal <id>", "only this principal's")
    .option("--action <id>", "only this action")
    .option("--status <list>", "only those that now have one of these statuses", statusList)
    .option("--since <time>", "proposed from this time: a date, an ISO 8601 time, or an age such as 30d", timeText)
    .option("--until <time>", "proposed up to this time; a date includes its whole day", timeText)
    .option("--time-zone <zone>", "the zone of those times, and of the CSV's, such as Asia/Shanghai", "UTC")
    .option("--limit <count>", "the most to print", wholeNumber(1))
    .option("--csv", "print CSV for a spreadsheet, which is the default (--json prints JSON Lines)")
    .notes(
      "Sensitive arguments are masked. The CSV is UTF-8 with a byte-order mark. It puts a `'` before text that a " +
        "spreadsheet would take for a formula, a number or a date, and cuts a cell at 32,000 characters.",
      "JSON Lines are exact, and in UTC. Each is what `gate.get` returns, with the latest `decision`: " +
        "`{ type, by, at, shown }`.",
    )
    .action(withContext(exportRows));
}

async function exportRows(context: Context, flags: ExportFlags): Promise<void> {
  const { action: actionId, status: statuses, since, until, timeZone, csv, ...names } = flags;
  if (csv && context.json) throw new CountersignError("invalid_usage", "Choose one of --csv and --json.");
  const [{ exportActions }, { LocalTime }] = await Promise.all([
    import("../../audit/export.js"),
    import("../local-time.js"),
  ]);
  const clock = new LocalTime(timeZone);
  const period = clock.period(since, until);
  await withExistingLedger(context, async (gate) => {
    // Listing ends the holds that are overdue, so that none is exported as still waiting.
    await gate.list({ limit: 1 });
    const actions = exportActions(servicesOf(gate).ledger, { ...names, ...period, actionId, statuses });
    await writeGathered(linesOf(actions, context.json ? undefined : clock));
  });
}

/** CSV on this clock, or JSON Lines without one. */
async function* linesOf(actions: AsyncIterable<ExportedAction>, clock: LocalTime | undefined): AsyncGenerator<string> {
  const columns = clock && exportColumns(clock);
  const readers = Object.values(columns ?? {});
  if (columns) yield BYTE_ORDER_MARK + spreadsheetRow(Object.keys(columns));
  let isEmpty = true;
  for await (const action of actions) {
    isEmpty = false;
    yield columns ? spreadsheetRow(readers.map((read) => read(action))) : `${toJson(action)}\n`;
  }
  if (isEmpty) note("No actions match.");
}
