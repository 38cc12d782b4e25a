import { clip, count } from "../util/text.js";
import { answerCalls } from "./calls.js";
import { ChildStopped } from "./delegation.js";
import type { LoopContext } from "./loop-context.js";
import { checkTurn, type ModelTurn } from "./model.js";
import { isTooLong, ModelFailure, withRetries } from "./retry.js";
import { INTERRUPTED, isUsableTurn, type RunRecord, type RunStop, type TurnRecord } from "./run.js";
import { turnsOf } from "./run-store.js";
import { ContextWindow, estimateTokens } from "./run-window.js";
import { findRecordedActions } from "./runs.js";

/** Takes the run on until it stops, and records why. It throws if the run passes to another process. */
export async function drive(context: LoopContext): Promise<void> {
  const { run, signal, secrets } = context;
  try {
    await loop(context);
  } catch (error) {
    run.lost.throwIfAborted();
    if (signal.aborted) {
      await run.advance({ stop: INTERRUPTED });
    } else if (error instanceof ChildStopped) {
      // The budget is the parent's, so its own figures are the ones to give.
      await run.advance({ stop: (error.stop.code === "token_budget" && limitReached(run.record)) || error.stop });
    } else if (error instanceof ModelFailure) {
      await run.advance({ stop: { status: "failed", code: "model_error", reason: secrets.hide(error.message) } });
    } else {
      // The fault to report is the first. If the ledger cannot be told of it, the lease lapses by itself.
      await run.advance({ stop: { status: "failed", code: "error" } }).catch(() => {});
      throw error;
    }
  } finally {
    run.stopRenewing();
  }
}

async function loop(context: LoopContext): Promise<void> {
  const { run, setup, signal } = context;
  let window = new ContextWindow(setup, run.record.settings);
  let turn = await restore(context, window);
  for (;;) {
    if (turn) {
      const pending = await answerCalls(context, turn);
      if (pending.length > 0) return run.advance({ stop: { status: "paused", pending } });
      window.add(turn);
    }
    const limit = limitReached(run.record);
    if (limit) return run.advance({ stop: limit });
    signal.throwIfAborted();

    const step = run.record.steps + 1;
    const asked = await askUntilItFits(context, window, step);
    const { native, ending, stopReason, calls, text, tokens } = asked.turn;
    window = asked.window;
    turn = { step, view: window.view, native, ending, stopReason, calls: calls.map((call) => ({ ...call })) };
    const stop = stopAfter(turn, text);
    const { contextTokens } = window;
    await run.advance({ turn, tokens: tokens || window.tokens + estimateTokens(native), contextTokens, stop });
    if (stop) return;
  }
}

/** Fills the window from the ledger. Returns the turn that still lacks results, if there is one. */
async function restore(context: LoopContext, window: ContextWindow): Promise<TurnRecord | undefined> {
  const { services, run, secrets } = context;
  for await (const turn of turnsOf(services.entries, run.record.id)) {
    const isOpen = isUsableTurn(turn) && turn.calls.some(({ result }) => !result);
    if (isOpen) await findRecordedActions(services, run.record, turn);
    await secrets.recall(turn.calls);
    if (isOpen) return turn;
    if (isUsableTurn(turn)) window.add(turn);
  }
  return undefined;
}

/** Halves the history for as long as the provider finds it too long. Gives the window that the run goes on with. */
async function askUntilItFits(
  context: LoopContext,
  first: ContextWindow,
  step: number,
): Promise<{ turn: ModelTurn; window: ContextWindow }> {
  const { services, run, emit } = context;
  for (let window = first, attempt = 1; ; attempt += 1) {
    const answer = await ask(context, window, step).catch((error: unknown) => {
      if (error instanceof ModelFailure) return error;
      throw error;
    });
    if (!isTooLong(answer)) {
      if (answer instanceof ModelFailure) throw answer;
      return { turn: answer, window };
    }
    const smaller = window.halved();
    for await (const turn of turnsOf(services.entries, run.record.id)) if (isUsableTurn(turn)) smaller.add(turn);
    // Trimming did not help, so the run keeps its setting for a resume with a larger model.
    if (smaller.tokens >= window.tokens) {
      if (answer instanceof ModelFailure) throw answer;
      return { turn: answer, window: first };
    }
    if (!(answer instanceof ModelFailure)) await run.advance({ tokens: answer.tokens });
    emit?.({ type: "retry", attempt, delayMs: 0, reason: "The request was too long for the model, so it is trimmed." });
    window = smaller;
  }
}

async function ask(context: LoopContext, window: ContextWindow, step: number): Promise<ModelTurn> {
  const { model, setup, run, secrets, signal, emit } = context;
  // Text may quote a secret before the call that marks it as one has arrived.
  const withholding = secrets.arePossible;
  const request = {
    step,
    system: setup.system,
    task: window.task,
    tools: setup.tools,
    history: window.history,
    maxOutputTokens: run.record.settings.maxOutputTokens,
    params: setup.params,
    onText: (text: string) => void (text && !withholding && emit?.({ type: "text", text })),
    onCall: (tool: string) => void (!withholding && emit?.({ type: "call", tool })),
  };
  const attempt = async (): Promise<ModelTurn> => {
    // SDKs leave a listener on the signal that they are given, so each request gets its own.
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    signal.addEventListener("abort", abort);
    try {
      const turn = checkTurn(await model.respond({ ...request, signal: controller.signal }));
      // An aborted stream ends without an error, and its partial output must not count as a turn.
      if (!isUsableTurn(turn)) signal.throwIfAborted();
      return turn;
    } finally {
      signal.removeEventListener("abort", abort);
    }
  };
  const turn = await withRetries(attempt, context);
  secrets.learn(turn.calls);
  const text = secrets.hide(turn.text);
  // The calls of a turn that was cut off may be unreadable, and then its secrets cannot be known.
  if (withholding && (isUsableTurn(turn) || turn.calls.length === 0)) {
    if (text) emit?.({ type: "text", text });
    for (const { tool } of turn.calls) emit?.({ type: "call", tool });
  }
  return { ...turn, text };
}

function stopAfter({ ending, stopReason, calls }: TurnRecord, text: string): RunStop | undefined {
  const failed = (code: RunStop["code"], what: string): RunStop => ({
    status: "failed",
    code,
    reason: `${what} (${clip(stopReason, 200) || "no stop reason"}). Nothing in that turn was run.`,
  });
  switch (ending) {
    case "complete":
      return calls.length === 0 ? { status: "done", text } : undefined;
    case "continue":
      return undefined;
    case "cut_off":
      return failed("cut_off", "The model's turn was cut off");
    case "refused":
      return failed("refused", "The model or its provider refused");
    default:
      return failed("unknown_ending", "The model's turn did not end in a known way");
  }
}

function limitReached({ steps, tokens, settings: { maxSteps, tokenBudget } }: RunRecord): RunStop | undefined {
  if (steps >= maxSteps) return { status: "step_limit", reason: `It reached its limit of ${count(maxSteps, "step")}.` };
  if (tokenBudget === undefined || tokens < tokenBudget) return undefined;
  return {
    status: "failed",
    code: "token_budget",
    reason: `It has used ${tokens} tokens of a budget of ${tokenBudget}.`,
  };
}
