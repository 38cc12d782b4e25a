import { ToolError } from "../util/errors.js";
import { clip } from "../util/text.js";
import type { ToolList } from "./outlines.js";
import type { RecordedResult, Recording } from "./recording.js";
import type { ScratchGate, ToolStub } from "./scratch-gate.js";
import type { Judge } from "./tally.js";
import { toolsCalledIn } from "./tool-choice.js";

/** Longer than any tool's name, so that only a model's runaway text is cut. */
const LONGEST_NAME = 200;

interface ReplayOptions {
  /** For recordings that declare no tools. */
  known: ToolList;
  /** A recorded result that matches is a failure. */
  errorPattern?: RegExp;
  warn(message: string): void;
}

/** Judges recorded conversations, each as a new session. */
export function conversationJudge(
  scratch: ScratchGate,
  { known, errorPattern, warn }: ReplayOptions,
): Judge<Recording> {
  let sessions = 0;
  return async function* (recording) {
    // Recorded ids may repeat, and each conversation must still start afresh.
    sessions += 1;
    const session = `replay-${sessions}`;
    const all = recording.tools ?? (known.areAll ? known.tools : undefined);
    const removeTools = scratch.addTools(toolsCalledIn(recording, known, warn), { session }, all);
    try {
      for (const [index, { tool, args, callId, result }] of recording.calls.entries()) {
        const stub = standInFor(result, errorPattern);
        const { ruling, outcome } = await scratch.propose({ session, tool, args, callId }, stub);
        // A recording has no result for each step of a plan, so one stays held, where limits count it all the same.
        if (outcome.status === "pending" && !outcome.plan) await scratch.approve(outcome.actionId, stub);
        yield { conversation: recording.id, call: index, tool: clip(tool, LONGEST_NAME), ...ruling };
      }
    } finally {
      removeTools();
    }
  };
}

function standInFor(result: RecordedResult | undefined, errorPattern: RegExp | undefined): ToolStub {
  return () => {
    if (result && (result.isError || errorPattern?.test(result.text))) throw new ToolError(result.text);
    return result?.value;
  };
}
