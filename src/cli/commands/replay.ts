import { existsSync, realpathSync } from "node:fs";
import { Option } from "commander";
import { storeLocation } from "../../gate/index.js";
import type { LoadedPolicy } from "../../policy/load.js";
import { POLICY_FILE } from "../../policy/project.js";
import { confinementOf } from "../../policy/workspace.js";
import { refuseToOverwrite } from "../../replay/paths.js";
import { CountersignError } from "../../util/errors.js";
import { withCompanions } from "../../util/files/paths.js";
import { type Context, policyFileOf, policyOf, withContext } from "../context.js";
import { EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { filePath, pointInTime } from "../options.js";
import { divertConsole, note, print, printJson } from "../output/print.js";
import { compare, formatComparison } from "../replay/comparison.js";
import { addHistoryInputs, requireOneHistory } from "../replay/inputs.js";
import type { ReplayFlags } from "../replay/judge.js";
import { formatSummary } from "../replay/summary.js";

export function addReplay(program: Program): void {
  const command = program
    .command("replay")
    .description("judge recorded conversations, or the ledger's history, under the policy, without running any tool")
    .addOption(
      new Option("--ledger", "replay the ledger's own history, at its recorded times").conflicts([
        "errorPattern",
        "now",
      ]),
    );
  addHistoryInputs(command)
    .option(
      "--against <old.yaml>",
      "the OLD policy: list each verdict that the configured, NEW policy changes, and exit 1 if any is looser",
      filePath,
    )
    .option("--now <time>", "the time at which every conversation takes place (default: the present)", pointInTime)
    .option("--calls <out.jsonl>", "write the verdict on each call to this file")
    .notes(
      "A conversation is a row `{ id?, messages, tools? }` of up to 32 MiB, a bare list of messages, or a session " +
        "file of Claude Code or Codex. /dev/stdin reads a pipe. A conversation's tools are its own, else those of --tools, else those of the policy's module. With none of " +
        "these, every tool exists and takes any object.",
      "Messages may be those of OpenAI's Chat Completions, Responses or Agents SDK, Anthropic, Gemini, the AI SDK " +
        "(UI or model), LangChain (serialised, stored or plain) or OpenTelemetry GenAI. Calls that the provider " +
        "runs are left out. A custom tool's text is `args.input`.",
      "A tool answers with its recorded result, and fails if that is marked as an error or a denial, or matches " +
        "--error-pattern. A call with no result succeeds.",
      "--json prints `{ conversations, calls, broken, verdicts, byTool, byRule, version? }`. --ledger adds `differing`, " +
        "the number of verdicts that are not the recorded ones, and `skipped`. --against adds `{ old, oldVersion?, new, " +
        "looser, stricter, other, changes }`.",
      "A row of --calls is `{ conversation, call, tool, verdict, rule?, approvers?, self? }`, where `call` " +
        "counts from 0. --ledger adds `action` and `recorded`, and --against adds `old`.",
      "It exits 1 if there was no call to judge, if a row was broken, or if --against finds a looser verdict.",
    )
    .action(withContext(replay));
}

async function replay(context: Context, files: string[], flags: ReplayFlags): Promise<void> {
  const { against, ledger } = flags;
  requireOneHistory(files, flags);
  const [current, { judgeFiles, judgeLedger }] = await Promise.all([policyOf(context), import("../replay/judge.js")]);
  const policies = { current, old: against === undefined ? undefined : await baselineOf(context, against, current) };
  if (flags.calls !== undefined) {
    const inputs = [...files, ...(flags.tools ?? []), against ?? []].flat();
    await refuseToOverwrite(flags.calls, [...inputs, ...existingOwnFiles(current, context.store)]);
  }
  divertConsole();
  const { summary, changes } = await (ledger
    ? withExistingLedger(context, (gate) => judgeLedger(policies, gate, flags))
    : judgeFiles(policies, files, flags));
  if (summary.calls === 0) note("No call was judged, so this says nothing about the policy.");
  if (summary.broken > 0 || summary.calls === 0) process.exitCode = EXIT.failed;
  const { version } = current.policy;
  if (against === undefined)
    return context.json ? printJson({ ...summary, version }) : print(formatSummary(summary, current));

  const comparison = compare({ old: against, new: policyFileOf(context) ?? "" }, changes);
  if (comparison.looser > 0) process.exitCode = EXIT.failed;
  const versions = { oldVersion: policies.old?.policy.version, version };
  await (context.json
    ? printJson({ ...summary, ...comparison, ...versions })
    : print(formatComparison(summary, comparison, versions)));
}

/** The old policy, as if it stood in the new one's place: a copy from version control may have been saved anywhere. */
async function baselineOf(context: Context, file: string, current: LoadedPolicy): Promise<LoadedPolicy> {
  if (!current.given) {
    const hint = "Name the new policy with --config.";
    throw new CountersignError("invalid_usage", `There is no ${POLICY_FILE} to compare with ${file}. ${hint}`);
  }
  const { policy } = await policyOf({ ...context, config: file });
  if (policy.dryRun && !current.policy.dryRun) {
    note("The old policy only previews writes, and the new one runs them. Verdicts do not show that.");
  }
  return { ...current, policy };
}

/** The gate's own files that exist. The policy's ledger is among them even where `store` names another. */
function existingOwnFiles(loaded: LoadedPolicy, store: string | undefined): string[] {
  return [storeLocation(loaded), storeLocation(loaded, store)]
    .flatMap((ledger) => confinementOf(loaded.policy, loaded, ledger).ownFiles)
    .filter((file) => existsSync(file))
    .flatMap((file) => withCompanions(realpathSync(file)));
}
