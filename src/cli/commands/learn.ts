import { setFlagsFromString } from "node:v8";
import { Option } from "commander";
import { servicesOf } from "../../gate/index.js";
import { readConversationFiles } from "../../replay/conversation-files.js";
import { sizeOfInputs } from "../../replay/paths.js";
import { type Context, policyOf, withContext } from "../context.js";
import { EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { divertConsole, note, printJson, write } from "../output/print.js";
import { addHistoryInputs, type HistoryFlags, requireOneHistory } from "../replay/inputs.js";
import { Progress } from "../replay/progress.js";

export function addLearn(program: Program): void {
  const command = program
    .command("learn")
    .description("print a policy, with its evidence, that asks about whatever is unusual in recorded calls")
    .addOption(new Option("--ledger", "learn from the ledger's own history").conflicts("errorPattern"));
  addHistoryInputs(command)
    .notes(
      "It reads what replay reads, and needs no model. If there is a policy, it prints that policy with its own " +
        "lines added, so send the output to another file.",
      "It learns only from calls that went well. A rule needs 5 sessions, and a list of values also 20 calls. A " +
        "bound on an amount is a round figure, at least twice the top of 99% of them, unless a call in that " +
        "margin was refused. A lookup is expected if it came before 90% of a tool's calls. A tier 3 tool gets a " +
        "rule that allows it, unless it has one, or people turned down over 5% of its calls.",
      "A value is copied only if it was seen in 3 sessions, and either its schema lists it, or it is a currency, a " +
        "country or a common word such as `paid`, in an argument with a name such as `status` or `currency`. Sensitive arguments are not read. " +
        "Names are understood in English only.",
      "check --strict also fails on its advice about the tools' own code, such as a missing preview. No policy " +
        "can mend that, and --no-lint leaves it out.",
      "--json prints `{ policy, sessions, calls, leftOut, findings, broken }`, where `findings` are those of " +
        "check. It exits 1 if no call went well, or if a row was broken.",
    )
    .action(withContext(learnPolicy));
}

async function learnPolicy(context: Context, files: string[], flags: HistoryFlags): Promise<void> {
  requireOneHistory(files, flags);
  const [loaded, { learn }] = await Promise.all([policyOf(context), import("../../learn/learn.js")]);
  divertConsole();
  // Only counts outlive a session, yet on a long input V8 would grow its young generation by 100 MB.
  setFlagsFromString("--semi-space-growth-factor=1");
  const progress = new Progress(await sizeOfInputs(files), "Learning");
  const options = { ...flags, warn: progress.warn };
  const learnt = await (flags.ledger
    ? withExistingLedger(context, (gate) => learn(loaded, servicesOf(gate).ledger, options))
    : learn(loaded, readConversationFiles(files, progress.tally, progress), options)
  ).finally(() => progress.clear());

  const { broken } = progress.tally;
  const { version } = loaded.policy;
  if (learnt.policy === undefined) note("No call went well, so there is nothing to learn from.");
  else if (version !== undefined) note(`The draft adds to version ${version}. Give it a version of its own.`);
  for (const finding of learnt.findings) note(`Warning: ${finding}`);
  if (learnt.policy === undefined || broken > 0) process.exitCode = EXIT.failed;
  // Escaping would change the policy's own text, and what was added to it needs none.
  await (context.json ? printJson({ ...learnt, broken }) : write(process.stdout, learnt.policy ?? ""));
}
