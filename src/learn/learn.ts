import { checkPolicy } from "../check/check.js";
import type { LoadedPolicy } from "../policy/load.js";
import { loadModuleTools } from "../policy/module.js";
import { parsePolicyText } from "../policy/yaml.js";
import type { Recording } from "../replay/recording.js";
import { knownTools } from "../replay/tool-choice.js";
import { readToolFiles } from "../replay/tool-lists.js";
import type { LedgerReader } from "../store/store.js";
import { readText } from "../util/files/encoding.js";
import { count } from "../util/text.js";
import { additionsTo } from "./additions.js";
import { writePolicy } from "./document.js";
import { Evidence } from "./evidence.js";
import { learnFromRecording } from "./from-files.js";
import { learnFromLedger } from "./from-ledger.js";
import { profiler } from "./profiles.js";

export interface LearnOptions {
  /** Files of tool definitions. */
  tools?: string[];
  errorPattern?: RegExp;
  warn(message: string): void;
}

export interface Learnt {
  /** Absent if no call went well. */
  policy?: string;
  sessions: number;
  calls: number;
  leftOut: number;
  /** What `check` finds in it, such as a test of the old policy that no longer passes. */
  findings: string[];
}

/** The policy, with what the history supports added to it. */
export async function learn(
  loaded: LoadedPolicy,
  history: AsyncIterable<Recording> | LedgerReader,
  { tools: files = [], errorPattern, warn }: LearnOptions,
): Promise<Learnt> {
  const { policy, file } = loaded;
  const known = knownTools(policy, await loadModuleTools(loaded), await readToolFiles(files, warn));
  const options = { name: policy.name, known, errorPattern, profileOf: profiler(loaded, warn), warn };

  const evidence = new Evidence();
  if (Symbol.asyncIterator in history) {
    for await (const recording of history) await learnFromRecording(evidence, recording, options);
  } else await learnFromLedger(evidence, history, options);
  const { sessions, calls, leftOut } = evidence;
  if (calls === 0) return { sessions, calls, leftOut, findings: [] };
  evidence.addUnseen(known.tools, options.profileOf);

  const heading = [
    `Drafted by countersign learn from ${count(calls, "call")} in ${count(sessions, "session")}.`,
    ...(leftOut > 0 ? [`It left out ${leftOut} that failed, were refused or did not run.`] : []),
    "It shows what was usual, which may not be what is right. Check each guessed tier, and each rule that allows.",
  ];
  const written = file === undefined ? "" : await readText(file, Number.MAX_SAFE_INTEGER, "invalid_policy");
  const text = writePolicy(written, policy.data, additionsTo(policy, evidence), heading);
  const draft = { ...loaded, policy: parsePolicyText(text, "draft") };
  const { problems, warnings } = await checkPolicy(draft, { files, lint: false });
  return { policy: text, sessions, calls, leftOut, findings: [...problems, ...warnings] };
}
