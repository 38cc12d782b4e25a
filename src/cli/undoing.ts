import type { Command } from "commander";
import type { Gate } from "../gate/index.js";
import { sentence } from "../util/text.js";
import { addByOption } from "./decision.js";
import { note } from "./output/print.js";

export function addUndoOptions(command: Command): Command {
  return addByOption(command)
    .option("--dry-run", "only say what would be undone")
    .option("--despite-pause", "run inverses even where the gate is paused");
}

export const PAUSED = "The gate is paused. Resume first, or add --despite-pause.";

/** Whether nothing will run. If that was not asked for, a note says why. */
export function isDryRun(asked: boolean | undefined, policy: { dryRun: boolean }): boolean {
  if (!asked && policy.dryRun) note("The policy sets dryRun, so this is a dry run.");
  return asked ?? policy.dryRun;
}

/** Why an inverse undid nothing, and what to do next. Its outcome's own message is written for the model. */
export async function describeSetback(gate: Gate, inverseId: string): Promise<string> {
  const { status, code, detail } = await gate.get(inverseId);
  if (code === "paused") return PAUSED;
  const cause = detail ? ` ${sentence(detail)}` : "";
  if (status === "unknown") {
    return `Its inverse may have taken effect.${cause} Find out, then record it with: countersign resolve ${inverseId}`;
  }
  return `Its inverse ${inverseId} ${status === "failed" ? "failed" : `is ${status}`}.${cause}`;
}
