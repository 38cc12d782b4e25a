import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { isPostgresUrl } from "../../store/url.js";
import { CountersignError } from "../../util/errors.js";
import { isFileStore } from "../../util/location.js";
import { count } from "../../util/text.js";
import { type Context, contextOf, policyOf } from "../context.js";
import { print, printJson } from "../output/print.js";

export function register(program: Command): void {
  program
    .command("migrate")
    .description("move a SQLite ledger to PostgreSQL, and retire its file")
    .requiredOption("--to <url>", "the postgres:// URL of a database that holds no ledger yet")
    .action(({ to }: { to: string }, command: Command) => migrate(contextOf(command), to));
}

async function migrate(context: Context, url: string): Promise<void> {
  if (!isPostgresUrl(url)) throw new CountersignError("invalid_usage", "--to must be a postgres:// URL.");
  const [loaded, { chooseLedger }, { isAbsent }, { moveLedger }] = await Promise.all([
    policyOf(context),
    import("../../gate/index.js"),
    import("../../store/open.js"),
    import("../../store/move.js"),
  ]);
  const path = await chooseLedger(loaded, context.store);
  if (!isFileStore(path)) {
    throw new CountersignError("invalid_usage", "The store is not a SQLite file. Name the file to move with --store.");
  }
  if (await isAbsent(path)) throw new CountersignError("store_unavailable", `There is no ledger at ${path} to move.`);

  const moved = await moveLedger(realpathSync(path), url);
  if (context.json) return printJson(moved);
  const { rows, to } = moved;
  await print([
    rows
      ? `Moved ${count(rows.actions ?? 0, "action")} and ${count(rows.events ?? 0, "event")} to ${to}. Every row was read back, and matches.`
      : `An earlier run made the copy in ${to}. It is ready.`,
    `${path} can no longer be used. Set "store" to the new URL.`,
  ]);
}
