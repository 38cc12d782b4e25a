import { setFlagsFromString } from "node:v8";
import { servicesOf } from "../../gate/index.js";
import { learn } from "../../learn/learn.js";
import { readConversationFiles } from "../../replay/conversation-files.js";
import { type Context, policyOf } from "../context.js";
import { EXIT } from "../exit.js";
import { withExistingLedger } from "../ledger.js";
import { divertConsole, note, printJson, write } from "../output/print.js";
import { type HistoryFlags, requireOneHistory } from "./inputs.js";
import { Progress } from "./progress.js";

export async function learnPolicy(context: Context, files: string[], flags: HistoryFlags): Promise<void> {
  requireOneHistory(files, flags);
  const loaded = await policyOf(context);
  divertConsole();
  // Only counts outlive a session, yet on a long input V8 would grow its young generation by 100 MB.
  setFlagsFromString("--semi-space-growth-factor=1");
  const progress = await Progress.through(files, "Learning");
  const options = { ...flags, warn: progress.warn };
  const learnt = await (flags.ledger
    ? withExistingLedger(context, "read", (gate) => learn(loaded, servicesOf(gate).ledger, options))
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
