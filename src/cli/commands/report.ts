import { InvalidArgumentError } from "commander";
import type { ReportOptions } from "../../audit/report/types.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { addLocalPeriod, type LocalPeriodFlags, toolName } from "../options.js";
import { note, print, printJson } from "../output/print.js";

type ReportFlags = ReportOptions & LocalPeriodFlags;

export function addReport(program: Program): void {
  addLocalPeriod(program.command("report"))
    .description("count calls by verdict, show how people decided the held ones, and suggest a minConfidence")
    .option("--tenant <id>", "only this tenant's")
    .option("--tool <name>", "only this tool's", toolName)
    .option("--target-error-rate <rate>", "the share of wrong calls that may run unseen (default: 5%)", rate)
    .notes("--json prints what `gate.report` returns.")
    .action(withContext(report));
}

function rate(text: string): number {
  const value = Number(text.replace(/%$/, "e-2"));
  if (value > 0 && value < 1) return value;
  throw new InvalidArgumentError("It must lie between 0 and 1, as 0.02 or 2% does.");
}

async function report(context: Context, flags: ReportFlags): Promise<void> {
  const { LocalTime } = await import("../local-time.js");
  const options = { ...flags, ...new LocalTime(flags.timeZone).period(flags.since, flags.until) };
  const found = await withExistingLedger(context, "read", (gate) => gate.report(options));
  if (context.json) return printJson(found);
  if (found.activity.calls === 0) return note("No matching call was proposed.");
  const { formatReport } = await import("../report/format.js");
  await print(formatReport(found));
}
