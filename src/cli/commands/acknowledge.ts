import type { Command } from "commander";
import { type Context, withContext } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import { withLedgerOf } from "../ledger.js";
import { print, printJson } from "../output/print.js";

interface AcknowledgeOptions {
  by?: string;
  note?: string;
}

export function addAcknowledge(program: Command): void {
  addByOption(program.command("acknowledge <id>"))
    .description("record that you have seen an action's contradiction")
    .option("--note <text>", "a note for the record")
    .action(withContext(acknowledge));
}

async function acknowledge(context: Context, id: string, { by = osUser(), note }: AcknowledgeOptions): Promise<void> {
  const outcome = await withLedgerOf(id, context, (gate) => gate.acknowledge(id, { by, note }));
  await (context.json ? printJson(outcome) : print(`Acknowledged. ${id} stays ${outcome.status}.`));
}
