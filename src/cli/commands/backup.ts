import { resolve } from "node:path";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { abandonWritesOnSignal } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { filePath } from "../options.js";
import { print, printJson } from "../output/print.js";

export function addBackup(program: Program): void {
  program
    .command("backup")
    .description("copy the ledger as of one moment, even while it is in use")
    .argument("<file>", "a file that does not exist yet", filePath)
    .notes(
      "The copy is a SQLite file, from PostgreSQL too. It is paused, so that restoring it runs nothing until " +
        "you resume it.",
    )
    .hook("preAction", abandonWritesOnSignal)
    .action(withContext(backup));
}

async function backup(context: Context, file: string): Promise<void> {
  if (/[\\/]$/.test(file)) throw new CountersignError("invalid_usage", `${file} names a folder. Name a file in it.`);
  await withExistingLedger(context, "read", (gate) => gate.backup(file));
  await (context.json
    ? printJson({ file: resolve(file) })
    : print(`Copied the ledger to ${file}. The copy opens paused.`));
}
