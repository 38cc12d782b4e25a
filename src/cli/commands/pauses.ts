import type { Command } from "commander";
import { type Context, contextOf } from "../context.js";
import { withLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { describePauses } from "../pauses.js";

export function register(program: Command): void {
  program
    .command("pauses")
    .description("list the pauses in force")
    .action((_options: object, command: Command) => listPauses(contextOf(command)));
}

async function listPauses(context: Context): Promise<void> {
  const pauses = await withLedger(context, (gate) => gate.pauses());
  if (context.json) return printJson({ pauses: pauses ?? [] });
  if (pauses?.length === 0) note("Nothing is paused.");
  else if (pauses) await print(describePauses(pauses));
}
