// Turns what a tool returned or threw into the ending of its attempt.
import { type ActionState, isWrite } from "../../core/action.js";
import { judgeFailure, NO_TRAFFIC, type Stakes } from "../../core/doubt.js";
import type { Policy } from "../../policy/compile.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { harmlessMatcher } from "../../tools/harmless.js";
import { type Keeping, readResult, type Success, withheld } from "../../tools/results/read.js";
import { McpToolError, ToolError } from "../../util/errors.js";
import type { RequestWatch } from "../../watch/request-watch.js";
import type { Context } from "../context.js";
import { type Answer, callTool, describeError } from "./tool-calls.js";

const KEPT_RESULT_BYTES = 32 * 1024 * 1024;

export function endingOf(
  context: Context,
  state: ActionState,
  tool: GatedTool,
  answer: Answer,
  watch: RequestWatch | undefined,
): Promise<Success> {
  if (answer.kind !== "returned") return failureOf(context, state, tool, answer, watch);
  const { value, deferral } = answer;
  return deferral
    ? Promise.resolve({ ending: { status: "accepted", deferral } })
    : successOf(context, state, tool, value);
}

async function failureOf(
  context: Context,
  state: ActionState,
  tool: GatedTool,
  answer: Exclude<Answer, { kind: "returned" }>,
  watch: RequestWatch | undefined,
): Promise<Success> {
  const { error } = answer;
  const traffic = watch?.traffic(harmlessMatcher(tool.settings.harmless)) ?? NO_TRAFFIC;
  const { status, partlyDone, why } = judgeFailure(error, traffic, stakesOf(state, tool));
  const code = answer.kind === "timed_out" ? "timeout" : "tool_error";
  const detail = why ? `${describeError(error)} ${why}` : describeError(error);
  const given = error instanceof ToolError || error instanceof McpToolError ? error.result : undefined;
  const { maxBytes } = keepingOf(context.policy, state, tool);
  const { result } = (await readResult(given, undefined, { maxBytes })).ending;
  return { ending: { status, partlyDone, code, detail, result } };
}

function stakesOf({ tier }: ActionState, { definition, settings, policyKey }: GatedTool): Stakes {
  return {
    tier,
    isDeclaredTier4: settings.isTierDeclared && settings.tier === 4,
    hasKey: (policyKey ?? definition.key) !== undefined,
    canRecover: definition.reconcile !== undefined || settings.retrySafe,
  };
}

export function successOf({ policy }: Context, state: ActionState, tool: GatedTool, value: unknown): Promise<Success> {
  const compiled = tool.compile();
  const output = compiled.fault === undefined && state.undoes === undefined ? compiled.output : undefined;
  const keeping = keepingOf(policy, state, tool);
  const read = (): Promise<Success> => readResult(value, output, keeping);
  if (!output?.standard) return read();
  // A schema may check asynchronously, and one that hangs must not leave the action running for ever.
  return callTool(tool, { state, content: { args: {} } }, read).then((answer) =>
    answer.kind === "returned"
      ? (answer.value as Success)
      : withheld("invalid_output", "its check timed out", value, keeping),
  );
}

/** A read can be made again, so it keeps less, unless facts may have to be learnt from it again. */
function keepingOf(policy: Policy, state: ActionState, { definition }: GatedTool): Keeping {
  const writes = isWrite(state.tier);
  return {
    maxBytes: writes || policy.facts?.covers(state.tool) ? keptBytes(policy) : policy.bounds.resultBytes,
    isWrite: writes,
    hasUndo: writes && state.undoes === undefined && definition.undo !== undefined,
  };
}

export function keptBytes({ data, bounds }: Policy): number {
  return data.bounds?.keptResultBytes ?? Math.max(KEPT_RESULT_BYTES, bounds.resultBytes);
}
