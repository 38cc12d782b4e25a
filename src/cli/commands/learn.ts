import { withContext } from "../context.js";
import type { Program } from "../help.js";
import { addHistoryInputs, type HistoryFlags } from "../replay/inputs.js";

export function addLearn(program: Program): void {
  addHistoryInputs(program.command("learn"))
    .description("print a policy, with its evidence, that asks about whatever is unusual in recorded calls")
    .notes(
      "It reads what replay reads, and needs no model. If there is a policy, it prints that policy with its own " +
        "lines added, so send the output to another file.",
      "It learns only from calls that went well. A rule needs 5 sessions, and a list of values also 20 calls. A " +
        "bound on an amount is a round figure, at least twice the top of 99% of them, unless a call in that " +
        "margin was refused. A lookup is expected if it came before 90% of a tool's calls. A tier 3 tool gets a " +
        "rule that allows it, unless it has one, or people turned down over 5% of its calls.",
      "A value is copied only if it was seen in 3 sessions, and either its schema lists it, or it is a currency, a " +
        "country or a common word such as `paid`, in an argument with a name such as `status` or `currency`. " +
        "Sensitive arguments are not read. Names are understood in English only.",
      "check --strict also fails on its advice about the tools' own code, such as a missing preview. No policy " +
        "can mend that, and --no-lint leaves it out.",
      "--json prints `{ policy, sessions, calls, leftOut, findings, broken }`, where `findings` are those of " +
        "check. It exits 1 if no call went well, or if a row was broken.",
    )
    .action(
      withContext(async (context, files: string[], flags: HistoryFlags) =>
        (await import("../replay/learn.js")).learnPolicy(context, files, flags),
      ),
    );
}
