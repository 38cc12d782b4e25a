// The gate's side of work that it does not do itself: a worker's claim, and endings that are reported to it.
import type { ActionRecord } from "../../core/action.js";
import { type Outcome, outcomeOf } from "../../core/outcome.js";
import { notExternal, renewClaim, report } from "../../core/steps/report.js";
import type { AttemptEnding } from "../../core/steps/settle.js";
import { readResult } from "../../tools/results/read.js";
import { CountersignError } from "../../util/errors.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";
import { toolFor } from "../tools.js";
import type { Renewal, Settlement } from "../types.js";
import { claimStored } from "./claim.js";
import { keptBytes, successOf } from "./ending.js";
import { describeError } from "./tool-calls.js";

/** The commit decides who wins, so no work is shared between callers here. */
export async function claim(context: Context, id: string, { by }: { by: string }): Promise<Outcome> {
  const seen = await current(context, await context.ledger.findInTurn(id));
  const { external, status, gate, tool: name } = seen.state;
  if (!external) throw notExternal(seen.state);
  if (status !== "approved" && status !== "unknown") return outcomeOf(seen);
  const lacks = (what: string): Error =>
    new CountersignError("not_claimable", `Claiming action ${id} takes a gate named "${gate}" which has ${what}.`);
  const tool = await toolFor(context, seen);
  if (!tool) throw lacks(`the external tool ${name}`);
  if (status === "unknown" && !tool.settings.retrySafe) return outcomeOf(seen);

  const reason = status === "unknown" ? ({ kind: "retry_safe" } as const) : undefined;
  const { action, won, isForAnotherGate } = await claimStored(context, seen, tool, { reason, worker: by });
  if (isForAnotherGate) throw lacks(`the schema of ${name} that it was proposed under`);
  if (!won) return outcomeOf(action);
  const { attempt = 1, leaseMs = context.leaseMs } = action.state;
  return { ...outcomeOf(action), claim: { attempt, args: action.content.args, idempotencyKey: id, leaseMs } };
}

export async function renew({ ledger }: Context, id: string, renewal: Renewal): Promise<Outcome> {
  return outcomeOf(await ledger.run((await ledger.find(id)).state, renewClaim(renewal)));
}

export async function settle(context: Context, id: string, settlement: Settlement): Promise<Outcome> {
  const { ledger, policy } = context;
  const { by, attempt, claimant } = settlement;
  const seen = await ledger.find(id);
  const step = report(by, { attempt, claimant }, await endingOf(context, seen, settlement));
  const { action, isRefused } = await ledger.run(seen.state, step, { factBook: policy.facts });
  const { state } = action;
  if (isRefused) {
    const shown = state.contradiction ? " The conflict is shown to a person." : "";
    const message = `Action ${id} is already ${state.status}, so it cannot become ${settlement.status}.${shown}`;
    throw new CountersignError("already_settled", message);
  }
  // A proposer that ran the action itself knows how it ended.
  if (state.external && by === state.principal.id) ledger.deliveries.note(state);
  return outcomeOf(action);
}

/** Unlike a tool, a caller can try again, so a result that cannot be kept whole is refused. */
async function endingOf(context: Context, action: ActionRecord, settlement: Settlement): Promise<AttemptEnding> {
  const { status, result, error } = settlement;
  const misuse = (why: string): Error => new CountersignError("invalid_usage", `settle: ${why}.`);
  if (status === "executed" && error !== undefined) throw misuse('error needs the status "failed" or "unknown"');
  if (status === "unknown" && result !== undefined) throw misuse('result needs the status "executed" or "failed"');
  const maxBytes = keptBytes(context.policy);
  const { ending } = await readResult(result, undefined, { maxBytes });
  if (ending.code === "unstorable_result") throw misuse("result must be a JSON value");
  if (ending.code === "result_truncated") {
    const message = `settle: result is over the limit of ${maxBytes} bytes (bounds.keptResultBytes). Send less.`;
    throw new CountersignError("too_large", message);
  }
  if (status !== "executed")
    return { status, code: "tool_error", detail: error ? describeError(error) : undefined, result: ending.result };
  const tool = result === undefined ? undefined : await toolFor(context, action);
  return tool ? (await successOf(context, action.state, tool, result)).ending : ending;
}
