import { isHeld } from "../core/lifecycle.js";
import { iso } from "../core/views.js";
import { type Gate, type GateServices, inputs, servicesOf } from "../gate/index.js";
import { name } from "../util/fields.js";
import { merge } from "../util/json.js";
import { parseInput, strictObject } from "../util/problems.js";
import { callIdOf, INTERRUPTED, isLeased, type RunRecord, type TurnRecord } from "./run.js";
import { endRun, readRun, runsIn, turnsOf } from "./run-store.js";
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

/** Ends a run for good, and cancels its held actions. A run that is done stays so. */
export async function cancelRun(gate: Gate, runId: string, options: { by: string }): Promise<RunResult> {
  const services = servicesOf(gate);
  const { by } = parseInput(inputs.cancellation, options, "cancelRun");
  const { id } = (await readRun(services.entries, runId)).run;
  const run = await endRun(services.entries, id, {
    status: "failed",
    code: "cancelled",
    reason: `${by} cancelled it.`,
  });
  await cancelHeldActions(gate, run, by);
  return resultOf(run);
}

/** Cancels what the run's last turn left held. */
export async function cancelHeldActions(gate: Gate, run: RunRecord, by: string): Promise<void> {
  const services = servicesOf(gate);
  const { id } = run;
  let last: TurnRecord | undefined;
  for await (const turn of turnsOf(services.entries, id)) last = turn;
  if (last) await findRecordedActions(services, run, last);
  for (const actionId of last?.calls.flatMap((call) => call.actionId ?? []) ?? []) {
    // A key may have matched an action that is not this run's to cancel.
    const { status, callId } = await gate.get(actionId);
    if (isHeld(status) && callId?.startsWith(`${id}:`)) await gate.cancel(actionId, { by });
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
    call.actionId ??= await services.findByCallId({ session, principal, callId: callIdOf(id, step, position) });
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
  return merge(summary, { title: run.title, erased: run.erased });
}
