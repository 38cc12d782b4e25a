import { type PauseScope, sameScope } from "../../core/pause.js";
import { type Context, withContext } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import { EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger, withLedger } from "../ledger.js";
import { describePauses, describeScope } from "../output/describe.js";
import { note, print, printJson } from "../output/print.js";

type PauseFlags = PauseScope & { by?: string; reason?: string; force?: boolean };

function addScopeOptions(command: Program): Program {
  return addByOption(command)
    .option("--tenant <id>", "only this tenant (default: every tenant)")
    .option("--tool <name>", "only this tool, or those that match a glob (default: every tool)");
}

export function addPause(program: Program): void {
  addScopeOptions(program.command("pause"))
    .description("stop every gate on the ledger from starting actions")
    .option("--reason <text>", "why, which the model is told")
    .option("--force", "pause a name that looks like a misspelling of a known one")
    .notes(
      "New calls are denied, approved ones wait, and running ones finish. A near miss of a known name, such as " +
        "Refund for refund, would stop nothing, so it is refused. --json prints `{ pauses }`, those in force.",
    )
    .action(withContext(pause));
}

function pause(context: Context, { by = osUser(), reason, force, ...scope }: PauseFlags): Promise<void> {
  return withExistingLedger(context, "write", async (gate) => {
    const pauses = await gate.pause({ by, reason, force, ...scope });
    await (context.json ? printJson({ pauses }) : print(describePauses(pauses)));

    // A name that is like no known one may be a tool or tenant that has not been used yet.
    const named = { tenant: scope.tenant, tool: /^[\w.:-]+$/.test(scope.tool ?? "") ? scope.tool : undefined };
    if (named.tenant === undefined && named.tool === undefined) return;
    const { actions } = await gate.list({ ...named, limit: 1 });
    if (actions.length === 0)
      note(`Warning: the ledger has no action for ${describeScope(named)}. Check the spelling.`);
  });
}

export function addResume(program: Program): void {
  addScopeOptions(program.command("resume"))
    .description("lift the pause that was made with the same --tenant and --tool")
    .notes("It exits 1 if it lifts none while others remain. --json prints `{ pauses }`, those still in force.")
    .action(withContext(resume));
}

function resume(context: Context, { by = osUser(), ...scope }: PauseFlags): Promise<void> {
  return withExistingLedger(context, "write", async (gate) => {
    const lifted = (await gate.pauses()).some((pause) => sameScope(pause, scope));
    const pauses = await gate.resume({ by, ...scope });
    if (!lifted && pauses.length === 0) note("Nothing was paused.");
    else if (!lifted) {
      process.exitCode = EXIT.failed;
      note("Nothing was lifted. Give the same --tenant and --tool as the pause has.");
    }
    if (context.json) return printJson({ pauses });
    await print([...(lifted ? [`Lifted the pause on ${describeScope(scope)}.`] : []), ...describePauses(pauses)]);
  });
}

export function addPauses(program: Program): void {
  program.command("pauses").description("list the pauses in force").action(withContext(listPauses));
}

async function listPauses(context: Context): Promise<void> {
  const pauses = await withLedger(context, "read", (gate) => gate.pauses());
  if (context.json) return printJson({ pauses: pauses ?? [] });
  if (pauses?.length === 0) note("Nothing is paused.");
  else if (pauses) await print(describePauses(pauses));
}
