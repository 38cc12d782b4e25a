import { hasHappened } from "../../core/lifecycle.js";
import { INVERSE_PREFIX } from "../../core/pause.js";
import { isPlanId } from "../../core/plan-call.js";
import { type Action, iso } from "../../core/views.js";
import { everyAction, type Gate } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { escapeText } from "../../util/escape.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withLedgerOf } from "../ledger.js";
import { pointInTime } from "../options.js";
import { describeAction } from "../output/describe.js";
import { describeEvent } from "../output/describe-event.js";
import { describePlan } from "../output/describe-plan.js";
import { type Field, formatFields } from "../output/fields.js";
import { print, printJson } from "../output/print.js";

interface ShowOptions {
  reveal?: boolean;
  at?: number;
}

export function addShow(program: Program): void {
  program
    .command("show <id>")
    .description("show one action in full, with its events, or a plan with its steps")
    .option("--reveal", "unmask sensitive arguments")
    .option("--at <time>", "as it stood at this time: a date, an ISO 8601 time, or an age such as 2h", pointInTime)
    .notes(
      "--json prints what `gate.get` returns, with `events`, which stay masked. For a plan, it is `getPlan` with `details`.",
    )
    .action(withContext(show));
}

function show(context: Context, id: string, { reveal, at }: ShowOptions): Promise<void> {
  return withLedgerOf(id, context, "read", async (gate) => {
    if (isPlanId(id)) {
      if (at !== undefined) throw new CountersignError("invalid_usage", "--at takes one action. Give a step's id.");
      const plan = await gate.getPlan(id, { details: true, reveal });
      return context.json ? printJson(plan) : print(formatFields(describePlan(plan), process.stdout.columns));
    }
    const action = await gate.get(id, { reveal, at });
    const events = await gate.events({ actionId: id, until: at });
    if (context.json) return printJson({ ...action, events });
    const fields: Field[] = [
      ["As of", at === undefined ? undefined : iso(at)],
      ...describeAction(action, at),
      ["Undo tried", (await unsuccessfulInverses(gate, action, at)).join("\n")],
      ["Events", events.map(describeEvent).map(escapeText).join("\n")],
    ];
    await print(formatFields(fields, process.stdout.columns));
  });
}

/** An action names only the inverse that undid it. One that failed, or is in doubt, has to be looked for. */
async function unsuccessfulInverses(gate: Gate, action: Action, at?: number): Promise<string[]> {
  const { id, status, session, tenant, tool } = action;
  if (!hasHappened(status)) return [];
  const lines: string[] = [];
  for await (const inverse of everyAction(gate, { session, tenant, tool: INVERSE_PREFIX + tool, at })) {
    if (inverse.undoes === id && inverse.id !== action.undoneBy) lines.push(`${inverse.id} (${inverse.status})`);
  }
  return lines;
}
