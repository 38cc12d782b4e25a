import type { Command } from "commander";
import type { Gate, Rollback, RollbackOptions, RollbackStep } from "../../gate/index.js";
import { count } from "../../util/text.js";
import { type Context, contextOf } from "../context.js";
import { osUser } from "../decision.js";
import { EXIT } from "../exit.js";
import { withModuleTools } from "../ledger.js";
import { pointInTime } from "../options.js";
import { print, printJson } from "../output/print.js";
import { type Cell, type Column, fittedTable } from "../output/table.js";
import { addUndoOptions, describeSetback, isDryRun, PAUSED } from "../undoing.js";
import { workspaceOption } from "../workspace.js";

type RollbackFlags = Omit<RollbackOptions, "by"> & { by?: string; workspace?: string[] };

const COLUMNS: readonly Column[] = [
  { title: "ID", most: Infinity },
  { title: "TOOL", most: 32 },
  { title: "RESULT" },
  { title: "PREVIEW", most: 60 },
];

export function register(program: Command): void {
  addUndoOptions(program.command("rollback"))
    .description("undo a session's writes, newest first, with the policy's module")
    .requiredOption("--session <id>", "the session")
    .option("--tenant <id>", "its tenant (default: default)")
    .option("--to <id-or-time>", "undo only what started after this action or time", idOrTime)
    .addOption(workspaceOption())
    .action((options: RollbackFlags, command: Command) => rollback(contextOf(command), options));
}

function idOrTime(text: string): string | number {
  return text.startsWith("act_") ? text : pointInTime(text);
}

function rollback(context: Context, { by = osUser(), workspace, ...options }: RollbackFlags): Promise<void> {
  return withModuleTools(context, workspace, async (gate, { policy }) => {
    const dryRun = isDryRun(options.dryRun, policy);
    const report = await gate.rollback({ by, ...options, dryRun });
    if (!report.ok) process.exitCode = EXIT.failed;
    if (context.json) return printJson(report);
    if (report.steps.length === 0) return print("There is nothing to undo.");
    const rows: Cell[][] = [];
    for (const step of report.steps) rows.push(await rowOf(gate, step));
    await print([...fittedTable(COLUMNS, rows), await conclusion(gate, report, dryRun)]);
  });
}

async function rowOf(gate: Gate, { actionId, tool, status }: RollbackStep): Promise<Cell[]> {
  const { preview, args, erased } = await gate.get(actionId);
  return [actionId, tool, status.replace("_", " "), erased ? "(erased)" : (preview?.summary ?? JSON.stringify(args))];
}

async function conclusion(gate: Gate, { steps, stoppedAt }: Rollback, dryRun: boolean): Promise<string> {
  const [undid, stopped] = dryRun ? ["Nothing ran. It would undo", "stop"] : ["Undid", "stopped"];
  if (!stoppedAt) return `${undid} ${count(steps.length, "action")}.`;
  const { actionId } = stoppedAt;
  const why = await whyStopped(gate, stoppedAt);
  const planned = steps.filter(({ status }) => status !== "newer_write").length;
  return `${undid} ${steps.indexOf(stoppedAt)} of ${count(planned, "action")}, and ${stopped} at ${actionId}. ${why}`;
}

async function whyStopped(gate: Gate, { status, inverseId, message = "" }: RollbackStep): Promise<string> {
  if (inverseId !== undefined) return describeSetback(gate, inverseId);
  // A dry run records no inverse, and only a pause makes one fail.
  return status === "failed" ? PAUSED : message;
}
