import { isHeld } from "../core/lifecycle.js";
import { planIdOf, stepId } from "../core/plan.js";
import { isPlanId } from "../core/plan-call.js";
import { type Action, iso } from "../core/views.js";
import { type Gate, type GateServices, inputs, servicesOf } from "../gate/index.js";
import { CountersignError } from "../util/errors.js";
import { name } from "../util/fields.js";
import { merge } from "../util/json.js";
import { parseInput, strictObject } from "../util/problems.js";
import { callIdOf, childIdOf, INTERRUPTED, isLeased, type RunRecord, runIdOfCall, type TurnRecord } from "./run.js";
import { endRun, readRun, runsIn, turnsOf } from "./run-store.js";
import { misuse } from "./setup.js";
import type { RunResult, RunSummary } from "./types.js";

const filterInput = strictObject({ session: name.optional(), tenant: name.optional() });

export function resultOf({ id, stop = INTERRUPTED, steps, tokens }: RunRecord): RunResult {
  const { status, text = "", pending = [], code, reason } = stop;
  return merge<RunResult>({ runId: id, status, text, pending, steps, tokens }, { code, reason });
}

/** The ledger's runs, newest first. */
export async function listRuns(gate: Gate, filter: { session?: string; tenant?: string } = {}): Promise<RunSummary[]> {
  const { entries, now } = servicesOf(gate);
  const wanted = parseInput(filterInput, filter, "listRuns");
  const runs: RunSummary[] = [];
  for await (const run of runsIn(entries)) {
    const summary = summaryOf(run, now());
    const { session = summary.session, tenant = summary.tenant } = wanted;
    if (session === summary.session && tenant === summary.tenant) runs.push(summary);
  }
  return runs.reverse();
}

/** Ends a run for good, with its sub-agents' runs, and cancels their held actions. A run that is done stays so. */
export async function cancelRun(gate: Gate, runId: string, options: { by: string }): Promise<RunResult> {
  const services = servicesOf(gate);
  const { by } = parseInput(inputs.cancellation, options, "cancelRun");
  const { run } = await readRun(services.entries, runId);
  requireOutermost(run, "Cancel");
  return resultOf(await cancel(gate, run.id, by));
}

/** A child is driven only through its parent, which holds the budget and waits for its answer. */
export function requireOutermost({ id, ancestors }: RunRecord, verb: "Resume" | "Cancel"): void {
  if (ancestors) throw misuse(`Run ${id} is a sub-agent's. ${verb} ${ancestors[0]}, which delegated to it.`);
}

async function cancel(gate: Gate, runId: string, by: string): Promise<RunRecord> {
  const stop = { status: "failed", code: "cancelled", reason: `${by} cancelled it.` } as const;
  const run = await endRun(servicesOf(gate).entries, runId, stop);
  await cancelHeldActions(gate, run, by);
  return run;
}

async function cancelChild(gate: Gate, { id, status }: Action, by: string): Promise<void> {
  await cancel(gate, childIdOf(id), by).catch((error: unknown) => {
    // The parent may have stopped before it made the child.
    if (!(error instanceof CountersignError && error.code === "not_found")) throw error;
  });
  const error = `${by} cancelled the run. The calls that the sub-agent had made still stand.`;
  if (status === "accepted") await gate.settle(id, { by, status: "failed", error });
}

/** Cancels what the run's last turn left held or delegated. The last call goes first, so that no other's end starts it. */
export async function cancelHeldActions(gate: Gate, run: RunRecord, by: string): Promise<void> {
  const services = servicesOf(gate);
  const { id } = run;
  let last: TurnRecord | undefined;
  for await (const turn of turnsOf(services.entries, id)) last = turn;
  if (last) await findRecordedActions(services, run, last);
  for (const actionId of last?.calls.flatMap((call) => call.actionId ?? []).reverse() ?? []) {
    // A key may have matched an action that is not this run's to cancel.
    const action = await gate.get(isPlanId(actionId) ? stepId(actionId, 0) : actionId, { reveal: true });
    if (runIdOfCall(action.callId) !== id) continue;
    const parts = isPlanId(actionId) ? (await gate.getPlan(actionId)).steps : [action];
    if (parts.some(({ status }) => isHeld(status))) await gate.cancel(actionId, { by });
    else if (action.ref === childIdOf(actionId)) await cancelChild(gate, action, by);
  }
}

/** Finds the actions that a process proposed for the turn before it crashed, so that none is proposed again. */
export async function findRecordedActions(
  services: GateServices,
  run: RunRecord,
  { step, calls }: TurnRecord,
): Promise<void> {
  const { id, session, principal } = run;
  const recalling = calls.map(async (call, position) => {
    if (call.actionId !== undefined) return;
    const found = await services.findByCallId({ session, principal, callId: callIdOf(id, step, position) });
    // A plan's first step has its call id.
    call.actionId = found && (planIdOf(found) ?? found);
  });
  await Promise.all(recalling);
}

function summaryOf(run: RunRecord, now: number): RunSummary {
  const { text: _text, ...result } = resultOf(run);
  const { runId, steps, tokens } = result;
  const summary: RunSummary = {
    ...(isLeased(run, now) ? { runId, status: "running", pending: [], steps, tokens } : result),
    model: run.settings.model,
    session: run.session,
    tenant: run.principal.tenant,
    createdAt: iso(run.createdAt),
    updatedAt: iso(run.updatedAt),
  };
  return merge(summary, { title: run.title, parent: run.ancestors?.at(-1), erased: run.erased });
}
