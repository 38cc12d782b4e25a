import { setTimeout as sleep } from "node:timers/promises";
import { type ActionRecord, type ActionState, isWrite, RESULT_WITHHELD } from "../../core/action.js";
import { mayHaveTakenEffect } from "../../core/doubt.js";
import { keepMemento } from "../../core/memento.js";
import { type Outcome, outcomeOf } from "../../core/outcome.js";
import { quietTime, renewLease } from "../../core/steps/lapse.js";
import { type AttemptEnding, settle, statusAfter } from "../../core/steps/settle.js";
import { isExternal, type ToolContext } from "../../tools/define.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { harmlessMatcher } from "../../tools/harmless.js";
import { throwIfFailure } from "../../tools/results/returned-failure.js";
import { messageOf, ToolError } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import { carryWatch, runAsCaller } from "../../watch/attempt-context.js";
import { RequestWatch } from "../../watch/request-watch.js";
import type { Context } from "../context.js";
import { readablePaths } from "../propose/readable.js";
import { endingOf } from "./ending.js";
import { type Answer, callTool } from "./tool-calls.js";
import { traceAttempt } from "./tracing.js";

const NEVER_CALLED: AttemptEnding = {
  status: "failed",
  code: "not_started",
  detail: "The gate stalled before it called the tool.",
};

/** An action as a run left it. */
export interface Run {
  action: ActionRecord;
  /** The whole result, where the ledger keeps only its start. */
  whole?: Json;
  /** It was left as it is, for a gate that has the schema which it was held under. */
  isForAnotherGate?: boolean;
}

export function outcomeOfRun({ action, whole }: Run): Outcome {
  const outcome = outcomeOf(action);
  if (whole === undefined || outcome.status !== "executed") return outcome;
  const { code: _truncated, ...rest } = outcome;
  return { ...rest, result: whole };
}

export function execute(context: Context, claimed: ActionRecord, tool: GatedTool, value: unknown): Promise<Run> {
  const { definition } = tool;
  if (isExternal(definition)) throw new Error(`The gate claimed action ${claimed.state.id}, which is external.`);
  return attempt(context, claimed, tool, (toolContext) => definition.execute(value, toolContext));
}

/** Makes the call for an action whose claim this gate has just committed, and records how that ended. */
export function attempt(
  context: Context,
  claimed: ActionRecord,
  tool: GatedTool,
  call: (toolContext: ToolContext) => unknown,
): Promise<Run> {
  const withArguments = context.policy.data.tracing?.arguments ?? false;
  return traceAttempt(claimed, withArguments, () => callAndRecord(context, claimed, tool, call));
}

async function callAndRecord(
  context: Context,
  claimed: ActionRecord,
  tool: GatedTool,
  call: (toolContext: ToolContext) => unknown,
): Promise<Run> {
  const { state } = claimed;
  const { ledger, leaseMs } = context;
  const release = context.leases.hold({
    actionId: state.id,
    durationMs: leaseMs,
    renewedAt: state.updatedAt,
    renew: () => ledger.run(state, renewLease(state.attempt ?? 1, leaseMs)),
  });
  try {
    // After a long freeze, another gate may have concluded that this attempt never happened. It must stay true.
    const elapsedMs = Math.max(
      Math.abs(ledger.store.now() - state.updatedAt),
      Math.floor(ledger.clock.msSinceClaim(claimed)),
    );
    const timeLeftMs = quietTime(claimed, state.updatedAt) - state.updatedAt - elapsedMs;
    if (timeLeftMs <= 0 || context.work.closed) return { action: await recordEnding(context, claimed, NEVER_CALLED) };
    const watch = isWrite(state.tier) && !tool.definition.isRelay ? new RequestWatch() : undefined;
    let memento: Json | undefined;
    const watchedCall = async (toolContext: ToolContext): Promise<unknown> => {
      toolContext.carryWatch = carryWatch;
      toolContext.isApproved = Boolean(state.votes?.length);
      toolContext.callId = state.callId;
      toolContext.salt = claimed.content.salt;
      toolContext.timeoutMs = tool.settings.timeoutMs;
      toolContext.onRequest = (listener) =>
        watch?.listen((request) => {
          const isHarmless = harmlessMatcher(tool.settings.harmless)(request);
          if (mayHaveTakenEffect({ ...request, isHarmless })) listener();
        });
      toolContext.readable = (paths) => readablePaths(context, state, paths);
      toolContext.keep = async (given) => {
        await storeMemento(context, state, given);
        memento = given;
      };
      const returned = await runAsCaller(state, watch?.start(), () => call(toolContext));
      throwIfFailure(returned);
      return returned;
    };
    const answer = await callTool(tool, claimed, watchedCall, timeLeftMs);
    watch?.stop();
    if (answer.kind === "timed_out" && isWrite(state.tier)) {
      const read = async (late: Answer): Promise<AttemptEnding> => ({
        ...(await endingOf(context, state, tool, late, watch)).ending,
        memento,
      });
      void recordLateAnswer(context, claimed, answer.late, read);
    }
    const { ending, whole } = await endingOf(context, state, tool, answer, watch);
    ending.memento = memento;
    return { action: await recordEnding(context, claimed, ending), whole };
  } finally {
    release();
  }
}

/** Resolves once the memento is durable. Otherwise it throws a refusal, since the tool has changed nothing yet. */
async function storeMemento({ ledger }: Context, state: ActionState, memento: Json): Promise<void> {
  const isKept = await ledger.run(state, keepMemento(state.attempt ?? 1, memento)).catch((error: unknown) => {
    throw new ToolError(`Nothing was changed, because the ledger could not keep a copy for undo: ${messageOf(error)}`);
  });
  if (!isKept) throw new ToolError("Nothing was changed, because this attempt had been given up on.");
}

async function recordLateAnswer(
  context: Context,
  claimed: ActionRecord,
  late: Promise<Answer>,
  read: (answer: Answer) => Promise<AttemptEnding>,
): Promise<void> {
  const answer = await late;
  await context.work.track(async () => {
    const ending = await read(answer);
    const mayTakeEffect = ending.status === "executed" || ending.status === "accepted";
    const mustRecord = mayTakeEffect || (ending.status === "failed" && !context.work.closed);
    if (mustRecord) await recordEnding(context, claimed, { ...ending, isPastTimeout: true });
  });
}

/** The tool has been called, so a fault of the ledger must not lose the answer: this tries until the gate closes. */
async function recordEnding(
  { ledger, policy, work, warn }: Context,
  claimed: ActionRecord,
  ending: AttemptEnding,
): Promise<ActionRecord> {
  const { state, content } = claimed;
  for (let delayMs = 10; ; delayMs = Math.min(delayMs * 2, 1000)) {
    try {
      const options = { factBook: policy.facts, keepsCharges: ending.status === "executed" };
      return await ledger.run(state, settle(state.attempt ?? 1, ending), options);
    } catch (error) {
      const status = statusAfter(state, ending);
      const fault = `Action ${state.id} ended as ${status}, but that is not recorded`;
      if (work.closed) {
        warn(`${fault}, because the gate closed first. The ledger will hold it as in doubt.`);
        const { partlyDone, code = "", detail } = ending;
        const result = RESULT_WITHHELD.includes(code) ? undefined : ending.result;
        const unrecorded = { ...state, status, partlyDone, code: "unrecorded" as const };
        return { ...claimed, state: unrecorded, content: { ...content, result, detail } };
      }
      if (delayMs === 10) warn(`${fault} yet. Trying again. ${messageOf(error)}`);
      await sleep(delayMs);
    }
  }
}
