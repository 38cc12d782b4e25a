import { constants } from "node:os";
import { openModel } from "../../agent/providers/index.js";
import { runAgent } from "../../agent/run-agent.js";
import type { RunOptions, RunResult } from "../../agent/types.js";
import { awaitsWorker } from "../../core/lifecycle.js";
import { isPlanId } from "../../core/plan-call.js";
import type { Gate } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { count } from "../../util/text.js";
import type { Context } from "../context.js";
import { voterOf } from "../decision.js";
import { EXIT, STOP_SIGNALS } from "../exit.js";
import { note, printJson } from "../output/print.js";
import { reviewEach } from "../review/dialogue.js";
import { RunDisplay } from "./display.js";
import type { RunFlags } from "./flags.js";
import { withRunGate } from "./gate.js";

/** The flag that lets a stopped run go further. */
const RAISES: Record<string, string> = {
  step_limit: "--max-steps",
  token_budget: "--token-budget",
  cut_off: "--max-output-tokens",
};

export async function run(context: Context, task: string | undefined, flags: RunFlags): Promise<void> {
  const { baseUrl, maxSteps, contextTokens, tokenBudget, maxOutputTokens } = flags;
  const subject = subjectOf(task, flags);
  // Opening the gate makes a ledger and starts servers, so a missing key or package is found first.
  if (subject.task !== undefined) await openModel(subject.model, { baseUrl });
  const display = new RunDisplay(context.json ? process.stderr : process.stdout);
  const signal = interruption(display);
  await withRunGate(context, flags, signal, async (gate) => {
    const result = await runAgent({
      ...subject,
      gate,
      baseUrl,
      maxSteps,
      contextTokens,
      tokenBudget,
      maxOutputTokens,
      signal,
      onHold: holdHandler(gate, flags),
      onEvent: (event) => display.show(event),
    });
    if (result.status === "failed" || result.status === "step_limit") process.exitCode = EXIT.failed;
    if (result.code === "interrupted" && signal.aborted) process.exitCode = signal.reason;
    // Another process finished the run, so its answer was never streamed here.
    if (!display.hasShownText && !context.json) display.show({ type: "text", text: result.text });
    display.endLine();
    const held = await Promise.all(result.pending.map((id) => describePause(gate, id)));
    for (const line of adviceOn(result, held, context)) note(line);
    if (context.json) await printJson(result);
  }).catch((error: unknown) => {
    if (!signal.aborted || error !== signal.reason) throw error;
    process.exitCode = signal.reason;
  });
}

function subjectOf(task: string | undefined, { resume, model, system, session, allowMarkup }: RunFlags) {
  if (resume !== undefined) return { resume, model };
  if (task !== undefined && model !== undefined) return { task, model, system, session, input: { allowMarkup } };
  const missing = task === undefined ? "a task, --resume RUN_ID or --list" : "--model PROVIDER:NAME";
  throw new CountersignError("invalid_usage", `run needs ${missing}.`);
}

/** Aborts at the first signal, with the exit code as its reason. The second ends the process. */
function interruption(display: RunDisplay): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) {
    const exitCode = 128 + constants.signals[name];
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(exitCode);
      display.endLine();
      note("Stopping, once any running tool has finished. Press Ctrl-C again to stop at once.");
      controller.abort(exitCode);
    });
  }
  return controller.signal;
}

function holdHandler(gate: Gate, flags: RunFlags): RunOptions["onHold"] {
  if (flags.wait) return "wait";
  // A pipe's lines were written before the question existed, so they are no answer to it.
  if (!process.stdin.isTTY) return "pause";
  return async ({ actionId }) => {
    await reviewEach([actionId], { gate, voter: voterOf(flags), isStdoutTaken: true });
    // A refused vote does not decide how the run ends.
    process.exitCode = EXIT.ok;
  };
}

function adviceOn({ runId, status, code, reason }: RunResult, held: string[], { config, store }: Context): string[] {
  if (status === "done") return [];
  const stopped = reason === undefined ? [] : [`${status === "failed" ? "Failed" : "Stopped"}: ${reason}`];
  if (code === "input_refused" || code === "cancelled") return stopped;
  const raise = RAISES[code ?? status];
  const same = [config !== undefined && "--config", store !== undefined && "--store"].filter(Boolean).join(" and ");
  return [
    ...stopped,
    ...held,
    `To go on${raise ? `, with a higher ${raise}` : ""}${same ? ` (and the same ${same})` : ""}: countersign run --resume ${runId}`,
  ];
}

async function describePause(gate: Gate, id: string): Promise<string> {
  if (isPlanId(id)) {
    const { steps } = await gate.getPlan(id);
    return `Paused for a plan of ${count(steps.length, "step")}. To decide it: countersign review ${id}`;
  }
  const { status, external } = await gate.get(id);
  const next = awaitsWorker({ status, external })
    ? "A worker must claim it."
    : `To decide it: countersign review ${id}`;
  return `Paused for ${id}. ${next}`;
}
