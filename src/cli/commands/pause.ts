import type { Command } from "commander";
import type { PauseScope } from "../../core/pause.js";
import { type Context, contextOf } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import { withExistingLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { addScopeOptions, describePauses, describeScope } from "../pauses.js";

type PauseFlags = PauseScope & { by?: string; reason?: string; force?: boolean };

export function register(program: Command): void {
  addScopeOptions(addByOption(program.command("pause")))
    .description("stop every gate on the ledger from starting actions")
    .option("--reason <text>", "why, which the model is told")
    .option("--force", "pause a name that looks like a slip for a known one")
    .action((options: PauseFlags, command: Command) => pause(contextOf(command), options));
}

function pause(context: Context, { by = osUser(), reason, force, ...scope }: PauseFlags): Promise<void> {
  return withExistingLedger(context, async (gate) => {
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
