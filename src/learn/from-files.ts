import { createMasker } from "../core/sensitive.js";
import type { ToolList } from "../replay/outlines.js";
import type { RecordedCall, RecordedResult, Recording } from "../replay/recording.js";
import { toolsCalledIn } from "../replay/tool-choice.js";
import { readArguments } from "../tools/arguments/read.js";
import { providerName } from "../tools/declarations.js";
import type { Evidence, PastCall } from "./evidence.js";
import type { GatedProfile, Profiler } from "./profiles.js";

interface FileOptions {
  /** For recordings that declare no tools. */
  known: ToolList;
  errorPattern: RegExp | undefined;
  profileOf: Profiler;
  warn(message: string): void;
}

/** What a gate tells the model in place of a result. A conversation may have been recorded behind one. */
const GATE_REPORT = /^(?:Error: )?\{"status":"(\w+)","actionId":"act_/;

export async function learnFromRecording(
  evidence: Evidence,
  recording: Recording,
  { known, errorPattern, profileOf, warn }: FileOptions,
): Promise<void> {
  evidence.addUnseen(recording.tools ?? [], profileOf);
  const profiles = new Map<string, GatedProfile | undefined>();
  for (const outline of toolsCalledIn(recording, known, warn)) {
    const profile = profileOf(outline);
    profiles.set(outline.name, profile).set(providerName(outline.name), profile);
  }
  // Some logs keep no results at all. In any other, a call without one may never have run.
  const keepsResults = recording.calls.some(({ result }) => result);

  async function read({ tool: name, args, result }: RecordedCall): Promise<PastCall | undefined> {
    const tool = profiles.get(name);
    const compiled = tool?.gated.compile();
    const ending = result ? endingOf(result, errorPattern) : keepsResults ? undefined : "done";
    if (!tool || !ending || !compiled || compiled.fault !== undefined) return undefined;
    const given = await readArguments(args, compiled.reader);
    if (given.problems) return undefined;
    return { tool, ending, args: createMasker(tool.gated.settings.sensitive, []).args(given.args) };
  }

  async function* calls(): AsyncGenerator<PastCall | undefined> {
    for (const call of recording.calls) yield await read(call);
  }
  await evidence.addSession(calls());
}

function endingOf({ text, isError, isDenial }: RecordedResult, errorPattern?: RegExp): PastCall["ending"] | undefined {
  const [, status] = GATE_REPORT.exec(text) ?? [];
  if (isDenial) return "rejected";
  if (status === undefined) return isError || errorPattern?.test(text) ? "failed" : "done";
  // The report on an executed call says that it ran with other arguments, or earlier.
  return (["failed", "rejected", "denied"] as const).find((ending) => ending === status);
}
