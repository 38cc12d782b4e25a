import type { Command } from "commander";
import { type PauseScope, sameScope } from "../../core/pause.js";
import { type Context, contextOf } from "../context.js";
import { addByOption, osUser } from "../decision.js";
import { EXIT } from "../exit.js";
import { withExistingLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { addScopeOptions, describePauses, describeScope } from "../pauses.js";

type ResumeFlags = PauseScope & { by?: string };

export function register(program: Command): void {
  addScopeOptions(addByOption(program.command("resume")))
    .description("lift the pause that was made with the same --tenant and --tool")
    .action((options: ResumeFlags, command: Command) => resume(contextOf(command), options));
}

function resume(context: Context, { by = osUser(), ...scope }: ResumeFlags): Promise<void> {
  return withExistingLedger(context, async (gate) => {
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
