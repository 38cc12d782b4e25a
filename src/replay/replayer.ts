import { ToolError } from "../util/errors.js";
import { clip } from "../util/text.js";
import type { ToolOutline } from "./outlines.js";
import type { RecordedResult, Recording } from "./recording.js";
import type { ScratchGate, ToolStub } from "./scratch-gate.js";
import type { Judge, JudgedCall } from "./tally.js";
import { toolsCalledIn } from "./tool-choice.js";

/** Longer than any tool's name, so that only a model's runaway text is cut. */
const LONGEST_NAME = 200;

interface ReplayOptions {
  /** For recordings that declare none. Without them, every tool that is called is taken to exist. */
  tools?: readonly ToolOutline[];
  /** A recorded result that matches is a failure. */
  errorPattern?: RegExp;
  warn(message: string): void;
}

/** Judges recorded conversations, each as a new session. */
export class Replayer implements Judge<Recording> {
  readonly #scratch: ScratchGate;
  readonly #options: ReplayOptions;
  #sessions = 0;

  constructor(scratch: ScratchGate, options: ReplayOptions) {
    this.#scratch = scratch;
    this.#options = options;
  }

  async *replay(recording: Recording): AsyncGenerator<JudgedCall> {
    // Recorded ids may repeat, and each conversation must still start afresh.
    this.#sessions += 1;
    const session = `replay-${this.#sessions}`;
    const outlines = toolsCalledIn(recording, this.#options.tools, this.#options.warn);
    const removeTools = this.#scratch.addTools(outlines, { session }, recording.tools ?? this.#options.tools);
    try {
      for (const [index, { tool, args, callId, result }] of recording.calls.entries()) {
        const stub = this.#standInFor(result);
        const { ruling, outcome } = await this.#scratch.propose({ session, tool, args, callId }, stub);
        if (outcome.status === "pending") await this.#scratch.approve(outcome.actionId, stub);
        yield { conversation: recording.id, call: index, tool: clip(tool, LONGEST_NAME), ...ruling };
      }
    } finally {
      removeTools();
    }
  }

  #standInFor(result: RecordedResult | undefined): ToolStub {
    return () => {
      if (result && (result.isError || this.#options.errorPattern?.test(result.text))) throw new ToolError(result.text);
      return result?.value;
    };
  }
}
