import type { Command } from "commander";
import type { Outcome } from "../../core/outcome.js";
import type { UndoOptions } from "../../gate/index.js";
import { type Context, contextOf } from "../context.js";
import { osUser } from "../decision.js";
import { EXIT } from "../exit.js";
import { withModuleTools } from "../ledger.js";
import { print, printJson } from "../output/print.js";
import { addUndoOptions, describeSetback, isDryRun, PAUSED } from "../undoing.js";
import { workspaceOption } from "../workspace.js";

type UndoFlags = Partial<UndoOptions> & { workspace?: string[] };

export function register(program: Command): void {
  addUndoOptions(program.command("undo <id>"))
    .addOption(workspaceOption())
    .description("run an executed action's inverse, from the policy's module")
    .action((id: string, options: UndoFlags, command: Command) => undo(contextOf(command), id, options));
}

function undo(context: Context, id: string, { by = osUser(), workspace, ...options }: UndoFlags): Promise<void> {
  return withModuleTools(context, workspace, async (gate, { policy }) => {
    const dryRun = isDryRun(options.dryRun, policy);
    const outcome = await gate.undo(id, { by, ...options, dryRun });
    const success = describeSuccess(id, outcome);
    if (success === undefined) process.exitCode = EXIT.failed;
    if (context.json) return printJson(outcome);
    if (success !== undefined) return print(success);
    const why = outcome.code === "paused" ? PAUSED : await describeSetback(gate, outcome.actionId);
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
