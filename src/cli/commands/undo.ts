import type { Outcome } from "../../core/outcome.js";
import type { Gate, Rollback, RollbackOptions, RollbackStep, UndoOptions } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { count, sentence } from "../../util/text.js";
import { type Context, withContext } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import { abandonWritesOnSignal, EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { withModuleTools } from "../ledger.js";
import { pointInTime } from "../options.js";
import { note, print, printJson } from "../output/print.js";
import { type Cell, type Column, fittedTable } from "../output/table.js";
import { workspaceOption } from "../workspace.js";

const PAUSED = "The gate is paused. Resume first, or add --despite-pause.";

type UndoFlags = Partial<UndoOptions> & { workspace?: string[] };

export function addUndo(program: Program): void {
  addUndoOptions(program.command("undo <id>"))
    .description("run an executed action's inverse, from the policy's module")
    .notes(
      "It loads the policy's module, runs inverses in its own process, and starts no approved action. --json " +
        "prints the inverse's outcome.",
    )
    .action(withContext(undo));
}

function undo(context: Context, id: string, { by = osUser(), workspace, ...options }: UndoFlags): Promise<void> {
  return withModuleTools(context, { workspace, dryRun: options.dryRun }, async (gate, { policy }) => {
    const dryRun = isDryRun(options.dryRun, policy);
    const outcome = await gate.undo(id, { by, ...options, dryRun });
    const success = describeSuccess(id, outcome);
    if (success === undefined) process.exitCode = EXIT.failed;
    if (context.json) return printJson(outcome);
    if (success !== undefined) return print(success);
    const why = outcome.code === "paused" ? PAUSED : await describeFailedInverse(gate, outcome.actionId);
    await print(`${dryRun ? "Nothing ran. It would stop" : "Stopped"} at ${id}. ${why}`);
  });
}

function describeSuccess(id: string, { status, actionId: inverseId }: Outcome): string | undefined {
  switch (status) {
    case "executed":
      return `Undid ${id}. Its inverse is ${inverseId}.`;
    case "duplicate":
      return `${id} was already undone, by ${inverseId}.`;
    case "previewed":
      return `${id} can be undone. Nothing ran.`;
    default:
      return undefined;
  }
}

type RollbackFlags = Omit<RollbackOptions, "by"> & { by?: string; workspace?: string[] };

const COLUMNS: readonly Column[] = [
  { title: "ID", most: Infinity },
  { title: "TOOL", most: 32 },
  { title: "RESULT" },
  { title: "PREVIEW", most: 60 },
];

export function addRollback(program: Program): void {
  addUndoOptions(program.command("rollback"))
    .description("undo a session's or a plan's writes, newest first, with the policy's module")
    .option("--session <id>", "the session")
    .option("--plan <id>", "a plan, in place of a session; its steps that have not started are cancelled")
    .option("--tenant <id>", "its tenant (default: default)")
    .option("--to <id-or-time>", "undo only what started after this action or time", idOrTime)
    .notes(
      "It stops, and exits 1, at the first write that cannot be undone; a dry run exits 1 if it would. Run it " +
        "again to go on: nothing is undone twice. --json prints `{ ok, steps, stoppedAt? }`.",
    )
    .action(withContext(rollback));
}

function idOrTime(text: string): string | number {
  return text.startsWith("act_") ? text : pointInTime(text);
}

function rollback(context: Context, { by = osUser(), workspace, ...options }: RollbackFlags): Promise<void> {
  if (options.plan === undefined ? options.session === undefined : (options.session ?? options.tenant) !== undefined)
    throw new CountersignError("invalid_usage", "rollback needs either --session, with any --tenant, or --plan.");
  return withModuleTools(context, { workspace, dryRun: options.dryRun }, async (gate, { policy }) => {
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
  const reached = stoppedAt ? steps.slice(0, steps.indexOf(stoppedAt)) : steps;
  const passed = reached.filter(({ status }) => status === "partly_done").map(({ message }) => message);
  const undone = reached.length - passed.length;
  if (!stoppedAt) return [`${undid} ${count(undone, "action")}.`, ...passed].join(" ");
  const { actionId } = stoppedAt;
  const why = await whyStopped(gate, stoppedAt);
  const planned = steps.filter(({ status }) => status !== "newer_write").length;
  return [`${undid} ${undone} of ${count(planned, "action")}, and ${stopped} at ${actionId}.`, why, ...passed].join(
    " ",
  );
}

async function whyStopped(gate: Gate, { status, inverseId, message = "" }: RollbackStep): Promise<string> {
  if (inverseId !== undefined) return describeFailedInverse(gate, inverseId);
  // A dry run records no inverse, and only a pause makes one fail.
  return status === "failed" ? PAUSED : message;
}

function addUndoOptions(command: Program): Program {
  return addByOption(command)
    .option("--dry-run", "only say what would be undone")
    .option("--despite-pause", "run inverses even where the gate is paused")
    .hook("preAction", abandonWritesOnSignal)
    .addOption(workspaceOption());
}

/** Whether nothing will run. If that was not asked for, a note says why. */
function isDryRun(asked: boolean | undefined, policy: { dryRun: boolean }): boolean {
  if (!asked && policy.dryRun) note("The policy sets dryRun, so this is a dry run.");
  return asked ?? policy.dryRun;
}

/** Why an inverse undid nothing, and what to do next. Its outcome's own message is written for the model. */
async function describeFailedInverse(gate: Gate, inverseId: string): Promise<string> {
  const { status, code, detail } = await gate.get(inverseId);
  if (code === "paused") return PAUSED;
  const cause = detail ? ` ${sentence(detail)}` : "";
  if (status === "unknown") {
    return `Its inverse may have taken effect.${cause} Find out, then record it with: countersign resolve ${inverseId}`;
  }
  return `Its inverse ${inverseId} ${status === "failed" ? "failed" : `is ${status}`}.${cause}`;
}
