import { needsPerson, STATUSES } from "../../core/lifecycle.js";
import type { Action } from "../../core/views.js";
import type { ActionFilter } from "../../gate/index.js";
import { count } from "../../util/text.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withLedger } from "../ledger.js";
import { addActionFilters, wholeNumber } from "../options.js";
import { describePauses, timeLeft } from "../output/describe.js";
import { note, print, printJson } from "../output/print.js";
import { type Cell, type Column, fittedTable } from "../output/table.js";

const COLUMNS: readonly Column[] = [
  { title: "ID", most: Infinity },
  { title: "TOOL", most: 32 },
  { title: "SESSION", most: 20 },
  { title: "STATUS" },
  { title: "EXPIRES", align: "right" },
  { title: "PREVIEW", most: 60 },
];

export function addPending(program: Program): void {
  addActionFilters(program.command("pending"))
    .description("list the actions that wait for a person, held or unknown, oldest first")
    .option("--limit <count>", "the most to list, up to 1000 (default: 100)", wholeNumber(1, 1000))
    .option("--cursor <cursor>", "go on from an earlier page")
    .notes(
      "A plan is one entry, which in JSON is its first such step. " +
        "It notes any pause or contradiction on stderr. --json prints `{ actions, cursor }`.",
    )
    .action(withContext(pending));
}

async function pending(context: Context, filter: ActionFilter): Promise<void> {
  const page = await withLedger(context, "read", async (gate) => {
    for (const line of describePauses(await gate.pauses())) note(line);
    for (const { id, tool, contradiction } of await gate.contradictions({ tenant: filter.tenant })) {
      note(`Contradicted: ${id} (${tool}). ${contradiction} Look into it, then run: countersign acknowledge ${id}`);
    }
    return gate.list({ ...filter, status: STATUSES.filter(needsPerson), foldPlans: true });
  });
  if (context.json) return printJson(page ?? { actions: [], cursor: null });
  if (!page) return;
  if (page.actions.length > 0) await print(fittedTable(COLUMNS, page.actions.map(rowOf)));
  if (page.actions.some(({ status }) => status === "unknown")) {
    note("An unknown action may have taken effect. Find out, then record it with: countersign resolve ID");
  }
  if (page.cursor !== null) note(`There are more. For the next page, add --cursor ${page.cursor}`);
  else if (page.actions.length === 0) note("Nothing is pending.");
}

function rowOf({ id, tool, session, status, expiresAt, preview, args, plan, awaitsPlan }: Action): Cell[] {
  const expires = status === "pending" ? expiresAt && timeLeft(expiresAt) : undefined;
  if (plan && awaitsPlan)
    return [plan.id, `plan of ${count(plan.size, "step")}`, session, status, expires, plan.title ?? `${tool}, …`];
  return [id, tool, session, status, expires, preview?.summary ?? JSON.stringify(args)];
}
