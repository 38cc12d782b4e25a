import { InvalidArgumentError } from "commander";
import { iso } from "../../core/views.js";
import type { PruneOptions } from "../../gate/index.js";
import { DAY, parseDuration } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { type Context, withContext } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { pointInTime } from "../options.js";
import { print, printJson } from "../output/print.js";

type PruneFlags = Partial<PruneOptions> & { before?: number; yes?: boolean };

export function addPrune(program: Program): void {
  addByOption(program.command("prune"))
    .description("erase the arguments and results of actions that have ended, for good")
    .option(
      "--before <time>",
      "those that last changed before this time, or longer ago than an age such as 90d",
      cutOff,
    )
    .option("--session <id>", "this session's")
    .option("--tenant <id>", "only this tenant's (needed for a session outside the tenant default)")
    .option("--dry-run", "only count them")
    .option("--yes", "erase them")
    .notes(
      "It needs --before, --session or both, and erases nothing without --yes. --before refuses a time in the " +
        "future, and an age under a day, since 6m is six minutes. --json prints `{ erased, kept, runs?, dryRun " +
        "}`.",
    )
    .action(withContext(prune));
}

// `6m` meant as months, or a mistyped year, would erase nearly everything.
function cutOff(text: string): number {
  if ((parseDuration(text) ?? DAY) < DAY) {
    throw new InvalidArgumentError("An age must be a day or more, such as 180d: m is minutes. Or give a time, or now.");
  }
  const time = pointInTime(text);
  if (time > Date.now()) throw new InvalidArgumentError("It is in the future. For all that has ended, write now.");
  return time;
}

async function prune(
  context: Context,
  { by = osUser(), dryRun = false, yes, ...selection }: PruneFlags,
): Promise<void> {
  if (selection.before === undefined && selection.session === undefined) {
    throw new CountersignError("invalid_usage", "Say what to erase, with --before, --session or both.");
  }
  const erases = yes && !dryRun;
  const { erased, kept, runs } = await withExistingLedger(context, erases ? "write" : "read", (gate) =>
    gate.prune({ ...selection, by, dryRun: !erases }),
  );
  const andRuns = runs ? ` and ${count(runs.erased, "run")}` : "";
  const content = `the content of ${count(erased, "action")}${andRuns}${describeSelection(selection)}`;
  if (!dryRun && !yes) {
    throw new CountersignError("invalid_usage", `Nothing was erased. To erase ${content}, for good, add --yes.`);
  }
  if (context.json) return printJson({ erased, kept, runs, dryRun });
  const allKept = kept + (runs?.kept ?? 0);
  const live = allKept > 0 ? ` ${dryRun ? "Would keep" : "Kept"} ${allKept} still held, running or unknown.` : "";
  await print(`${dryRun ? "Would erase" : "Erased"} ${content}.${live}`);
}

function describeSelection({ before, session, tenant }: PruneFlags): string {
  return [
    session === undefined ? "" : ` in session ${session}`,
    tenant === undefined ? "" : ` of tenant ${tenant}`,
    before === undefined ? "" : ` last changed before ${iso(before)}`,
  ].join("");
}
