import type { Status } from "../../core/lifecycle.js";
import { servicesOf } from "../../gate/index.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { addActionFilters, addLocalPeriod, type LocalPeriodFlags, statusList, wholeNumber } from "../options.js";
import { BYTE_ORDER_MARK, spreadsheetRow } from "../output/csv.js";
import { exportColumns } from "../output/export-columns.js";
import { csvLayout, JSON_LINES, printListing } from "../output/listing.js";

interface ExportFlags extends LocalPeriodFlags {
  session?: string;
  tenant?: string;
  tool?: string;
  principal?: string;
  action?: string;
  status?: Status[];
  limit?: number;
}

export function addExport(program: Program): void {
  addActionFilters(addLocalPeriod(program.command("export")))
    .description("print a row of CSV for each action, with who approved it and under which policy")
    .option("--principal <id>", "only this principal's")
    .option("--action <id>", "only this action")
    .option("--status <list>", "only those that now have one of these statuses", statusList)
    .option("--limit <count>", "the most to print", wholeNumber(1))
    .notes(
      "Sensitive arguments are masked. The CSV is UTF-8 with a byte-order mark. It puts a `'` before text that a " +
        "spreadsheet would take for a formula, a number or a date, and cuts a cell at 32,000 characters.",
      "--json prints JSON Lines, which are exact, and in UTC. Each is what `gate.get` returns, with the latest `decision`: " +
        "`{ type, by, at, shown }`.",
    )
    .action(withContext(exportRows));
}

async function exportRows(context: Context, flags: ExportFlags): Promise<void> {
  const { action: actionId, status: statuses, since, until, timeZone, ...names } = flags;
  const [{ exportActions }, { LocalTime }] = await Promise.all([
    import("../../audit/export.js"),
    import("../local-time.js"),
  ]);
  const clock = new LocalTime(timeZone);
  const period = clock.period(since, until);
  await withExistingLedger(context, "read", async (gate) => {
    // Listing expires the holds that are overdue, so that none is exported as still waiting.
    await gate.list({ limit: 1 });
    const actions = exportActions(servicesOf(gate).ledger, { ...names, ...period, actionId, statuses });
    const layout = context.json ? JSON_LINES : csvLayout(exportColumns(clock), spreadsheetRow, BYTE_ORDER_MARK);
    await printListing(actions, "actions", layout);
  });
}
