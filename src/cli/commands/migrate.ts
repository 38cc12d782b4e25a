import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { chooseLedger } from "../../gate/index.js";
import { isAbsent } from "../../store/open.js";
import { isPostgresUrl } from "../../store/url.js";
import { CountersignError } from "../../util/errors.js";
import { isFileStore } from "../../util/location.js";
import { count } from "../../util/text.js";
import { type Context, policyOf, withContext } from "../context.js";
import { print, printJson } from "../output/print.js";

export function addMigrate(program: Command): void {
  program
    .command("migrate")
    .description("move a SQLite ledger to PostgreSQL, and retire its file unless that is a backup")
    .requiredOption("--to <url>", "the postgres:// URL of a database that holds no ledger yet")
    .action(withContext(migrate));
}

async function migrate(context: Context, { to: url }: { to: string }): Promise<void> {
  if (!isPostgresUrl(url)) throw new CountersignError("invalid_usage", "--to must be a postgres:// URL.");
  const path = await chooseLedger(await policyOf(context), context.store);
  if (!isFileStore(path)) {
    throw new CountersignError("invalid_usage", "The store is not a SQLite file. Name the file to move with --store.");
  }
  if (await isAbsent(path)) throw new CountersignError("store_unavailable", `There is no ledger at ${path} to move.`);

  const { moveLedger } = await import("../../store/move.js");
  const moved = await moveLedger(realpathSync(path), url);
  if (context.json) return printJson(moved);
  const { rows, to, isBackup } = moved;
  await print([
    rows
      ? `Moved ${count(rows.actions ?? 0, "action")} and ${count(rows.events ?? 0, "event")} to ${to}. Every row was read back, and matches.`
      : `An earlier run made the copy in ${to}. It is ready.`,
    `${path} ${isBackup ? "is still a backup" : "can no longer be used"}. Set "store" to the new URL.`,
  ]);
}
