import { type Gate, servicesOf } from "../../gate/index.js";
import type { LoadedPolicy } from "../../policy/load.js";
import { loadModuleTools } from "../../policy/module.js";
import { type ChangedCall, changeOf, rulingOf } from "../../replay/changes.js";
import { readConversationFiles } from "../../replay/conversation-files.js";
import { conversationJudge } from "../../replay/conversation-judge.js";
import { type PastStep, readHistory } from "../../replay/ledger-history.js";
import { ledgerJudge } from "../../replay/ledger-judge.js";
import type { Recording } from "../../replay/recording.js";
import { ScratchGate } from "../../replay/scratch-gate.js";
import type { Judge, ReplaySummary } from "../../replay/tally.js";
import { knownTools } from "../../replay/tool-choice.js";
import { readToolFiles } from "../../replay/tool-lists.js";
import { toJson } from "../../util/escape.js";
import { openCallsFile } from "./calls-file.js";
import type { ReplayFlags } from "./inputs.js";
import { Progress } from "./progress.js";

/** The configured policy, and the baseline that it is compared against. */
interface Policies {
  current: LoadedPolicy;
  old?: LoadedPolicy;
}

interface Replayed {
  summary: ReplaySummary;
  changes: ChangedCall[];
}

export async function judgeFiles(policies: Policies, files: string[], flags: ReplayFlags): Promise<Replayed> {
  const progress = await Progress.through(files, "Replaying");
  const { tally, warn } = progress;
  const listed = await readToolFiles(flags.tools ?? [], warn);
  // A list stands in for the module, which is then not loaded.
  const known = knownTools(
    policies.current.policy,
    listed.length > 0 ? [] : await loadModuleTools(policies.current),
    listed,
  );
  if (!policies.current.given) {
    warn("There is no policy file, so every tool has tier 4. Write one with: countersign init");
  }
  const recordings = readConversationFiles(files, tally, progress);
  const judgeOn = (scratch: ScratchGate): Judge<Recording> =>
    conversationJudge(scratch, { known, errorPattern: flags.errorPattern, warn });
  return judgeAll(policies, flags, recordings, judgeOn, progress);
}

/** `source` is a gate on the ledger whose history is replayed. */
export async function judgeLedger(policies: Policies, source: Gate, flags: ReplayFlags): Promise<Replayed> {
  const progress = await Progress.through([], "Replaying");
  const { tally, warn } = progress;
  const options = {
    module: knownTools(policies.current.policy, await loadModuleTools(policies.current), []).tools,
    listed: await readToolFiles(flags.tools ?? [], warn),
    policies: [policies.current, policies.old].flatMap((loaded) => loaded?.policy ?? []),
  };
  const names = options.policies.map(({ name }) => name);
  const steps = readHistory(servicesOf(source).ledger, names, tally, warn);
  const judgeOn = (scratch: ScratchGate): Judge<PastStep> => ledgerJudge(scratch, options);
  const { summary, changes } = await judgeAll(policies, flags, steps, judgeOn, progress);
  return { summary: { ...summary, skipped: tally.skipped, differing: tally.differing }, changes };
}

/** Each policy has a scratch ledger of its own, and the two go through the inputs in step. */
async function judgeAll<Input>(
  policies: Policies,
  flags: ReplayFlags,
  inputs: AsyncIterable<Input>,
  judgeOn: (scratch: ScratchGate) => Judge<Input>,
  progress: Progress,
): Promise<Replayed> {
  const { now = Date.now() } = flags;
  const opened: { close(): Promise<void> }[] = [];
  const judgeUnder = async (loaded: LoadedPolicy): Promise<Judge<Input>> => {
    const scratch = await ScratchGate.open(loaded, now, progress.warn);
    opened.push(scratch);
    return judgeOn(scratch);
  };
  const changes: ChangedCall[] = [];
  try {
    const current = await judgeUnder(policies.current);
    const old = policies.old && (await judgeUnder(policies.old));
    const callsFile = flags.calls === undefined ? undefined : await openCallsFile(flags.calls);
    if (callsFile) opened.push(callsFile);
    for await (const input of inputs) {
      const baseline = [];
      for await (const judged of old?.(input) ?? []) baseline.push(judged);
      let index = 0;
      for await (const judged of current(input)) {
        const before = baseline[index++];
        const change = before && changeOf(before, judged);
        if (change) changes.push(change);
        progress.tally.add(judged);
        await callsFile?.add(toJson({ ...judged, old: before && rulingOf(before) }));
        progress.update();
      }
    }
  } finally {
    progress.clear();
    await Promise.all(opened.map((each) => each.close()));
  }
  return { summary: progress.tally.summary(), changes };
}
