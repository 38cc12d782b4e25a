import type { LoadedPolicy } from "../../policy/load.js";
import { POLICY_FILE } from "../../policy/project.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, policyFileOf, policyOf } from "../context.js";
import { EXIT } from "../exit.js";
import { withExistingLedger } from "../ledger.js";
import { divertConsole, note, print, printJson } from "../output/print.js";
import { existingOwnFiles, refuseToOverwrite } from "./calls-file.js";
import { compare, formatComparison } from "./comparison.js";
import { type ReplayFlags, requireOneHistory } from "./inputs.js";
import { judgeFiles, judgeLedger } from "./judge.js";
import { formatSummary } from "./summary.js";

export async function replay(context: Context, files: string[], flags: ReplayFlags): Promise<void> {
  const { against, ledger } = flags;
  requireOneHistory(files, flags);
  const current = await policyOf(context);
  const policies = { current, old: against === undefined ? undefined : await baselineOf(context, against, current) };
  if (flags.calls !== undefined) {
    const inputs = [...files, ...(flags.tools ?? []), against ?? []].flat();
    await refuseToOverwrite(flags.calls, [...inputs, ...existingOwnFiles(current, context.store)]);
  }
  divertConsole();
  const { summary, changes } = await (ledger
    ? withExistingLedger(context, "read", (gate) => judgeLedger(policies, gate, flags))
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
