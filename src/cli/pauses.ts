import type { Command } from "commander";
import type { PauseScope } from "../core/pause.js";
import type { Gate, PauseView } from "../gate/index.js";
import { note } from "./output/print.js";

export function addScopeOptions(command: Command): Command {
  return command
    .option("--tenant <id>", "only this tenant (default: every tenant)")
    .option("--tool <name>", "only this tool, or those that match a glob (default: every tool)");
}

export function describeScope({ tenant, tool }: PauseScope): string {
  if (tool === undefined) return tenant === undefined ? "everything" : `tenant ${tenant}`;
  return tenant === undefined ? `tool ${tool}` : `tool ${tool} of tenant ${tenant}`;
}

/** A line for each. */
export function describePauses(pauses: readonly PauseView[]): string[] {
  return pauses.map(
    ({ by, at, reason, ...scope }) =>
      `Paused: ${describeScope(scope)}, by ${by} at ${at}${reason ? `: ${reason}` : ""}`,
  );
}

export async function notePauses(gate: Gate): Promise<void> {
  for (const line of describePauses(await gate.pauses())) note(line);
}
