import { setTimeout as sleep } from "node:timers/promises";
import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import { createMasker } from "../../core/sensitive.js";
import { claimApproved } from "../../core/steps/claim.js";
import { backoffMs, type Grounds, groundsHold, restart } from "../../core/steps/restart.js";
import { confirm } from "../../core/steps/settle.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { type Context, toolFor } from "../context.js";
import { type Patience, waitWhile } from "../query/wait.js";
import { claimAndRun } from "./claim.js";
import { type Run, successOf } from "./execute.js";
import { mementoOf } from "./memento.js";
import { storedValue } from "./stored-value.js";
import { callTool } from "./tool-calls.js";

type Progress = Run & { ran?: boolean };

export function runApproved(context: Context, seen: ActionRecord, tool: GatedTool): Promise<Run> {
  return context.work.share(seen.state.id, async () =>
    pursue(context, await claimAndRun(context, seen, tool, { step: claimApproved }), tool),
  );
}

/** The tool that could settle an `unknown` action here, if any. */
export function settlerOf(context: Context, { state }: ActionRecord): GatedTool | undefined {
  const tool = state.status === "unknown" ? toolFor(context, state) : undefined;
  return tool?.definition.reconcile || tool?.settings.retrySafe ? tool : undefined;
}

/** Does what this gate can to settle an `unknown` action. Never rejects: what cannot be settled stays as it is. */
export async function recoverAction(context: Context, action: ActionRecord): Promise<Run> {
  const tool = settlerOf(context, action);
  if (!tool || context.work.closed) return { action };
  return context.work.share(action.state.id, () => pursue(context, { action }, tool)).catch(() => ({ action }));
}

/** Like `waitWhile`, but an action that this gate can still settle is not reported as `unknown`. */
export async function waitRecovering(
  context: Context,
  seen: ActionRecord,
  waiting: (status: Status) => boolean,
  { timeoutMs = Infinity, signal }: Patience = {},
): Promise<ActionRecord> {
  const deadline = performance.now() + timeoutMs;
  const wait = (action: ActionRecord, until: (status: Status) => boolean): Promise<ActionRecord> =>
    waitWhile(context, action, until, { timeoutMs: deadline - performance.now(), signal });
  for (let action = seen; ; ) {
    action = await wait(action, waiting);
    if (!settlerOf(context, action)) return action;
    let recovering = true;
    void recoverAction(context, action).then(() => {
      recovering = false;
      context.ledger.notify(seen.state.id);
    });
    action = await wait(action, (status) => recovering && (status === "unknown" || waiting(status)));
    if (!waiting(action.state.status) || performance.now() >= deadline) return action;
  }
}

async function pursue(context: Context, start: Run, tool: GatedTool): Promise<Run> {
  let run: Progress = { ...start, ran: true };
  try {
    while (run.ran && settlerOf(context, run.action)) {
      run = await (tool.definition.reconcile ? reconcile : retry)(context, run.action, tool);
    }
  } catch (error) {
    // The effect may have happened, so the caller must hear `unknown`, not an error that invites another try.
    if (!context.work.closed) context.warn(`Action ${run.action.state.id} could not be settled: ${messageOf(error)}`);
  }
  return run;
}

async function reconcile(context: Context, action: ActionRecord, tool: GatedTool): Promise<Progress> {
  const { state, content } = action;
  const stored = await storedValue(context, action, tool);
  if (stored.fault !== undefined) throw new Error(stored.fault);
  const memento = await mementoOf(context.ledger, action);
  const askedAt = context.ledger.store.now();
  const answer = await callTool(tool, state, (toolContext) =>
    tool.definition.reconcile?.(stored.value, Object.assign(toolContext, { memento })),
  );
  if (answer.kind !== "returned") {
    const mask = createMasker(state.sensitive, [content.args, content.input]);
    throw new Error(`reconcile failed: ${mask.quoted(messageOf(answer.error))}`);
  }
  const { status, result } = isObject(answer.value) ? answer.value : { status: undefined, result: undefined };
  if (status === "unknown") return { action };
  if (status === "not_executed") return runAgain(context, action, tool, { kind: "not_executed", askedAt });
  if (status !== "executed")
    throw new Error('reconcile must give a status of "executed", "not_executed" or "unknown".');
  const { ending, whole } = await successOf(context, state, tool, result);
  return { action: await context.ledger.run(state, confirm(ending)), whole };
}

function retry(context: Context, action: ActionRecord, tool: GatedTool): Promise<Progress> {
  return runAgain(context, action, tool, { kind: "retry_safe" });
}

async function runAgain(context: Context, action: ActionRecord, tool: GatedTool, grounds: Grounds): Promise<Progress> {
  const { ledger, policy, work } = context;
  if (!groundsHold(action.state, grounds, policy, ledger.store.now())) return { action };
  const keepBasis = grounds.kind === "retry_safe";
  if (keepBasis && !work.closing) await sleep(backoffMs(action.state, policy));
  if (work.closing) return { action };
  return claimAndRun(context, action, tool, { step: (claiming) => restart(claiming, grounds), keepBasis });
}
