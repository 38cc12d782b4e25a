import type { ActionRecord } from "../../core/action.js";
import { isRunning, isUnderWay, needsPerson } from "../../core/lifecycle.js";
import { isNoteLost, withNoteLost } from "../../core/notes.js";
import { type Outcome, outcomeOf } from "../../core/outcome.js";
import { rejectStep } from "../../core/steps/decide-plan.js";
import { acknowledge as acknowledgeStep, resolveByHand } from "../../core/steps/ruling.js";
import { type Ballot, endHold, vote } from "../../core/steps/vote.js";
import { readResult } from "../../tools/results/read.js";
import { CountersignError } from "../../util/errors.js";
import type { Context } from "../context.js";
import { keptBytes } from "../execute/ending.js";
import { outcomeOfRun, type Run } from "../execute/execute.js";
import { carryOn } from "../execute/plan.js";
import { runApproved } from "../execute/recover.js";
import { current } from "../maintain/sweep.js";
import { changePlan, currentSteps } from "../query/plan.js";
import { waitFrom } from "../query/wait.js";
import { toolFor } from "../tools.js";
import type { Acknowledgement, Approval, Rejection, Resolution } from "../types.js";
import { applyEdit } from "./edit.js";
import { castWithGrant, type Grant } from "./grants.js";

const LARGE_ACTION_BYTES = 64 * 1024;

export async function approve(context: Context, id: string, approval: Approval): Promise<Outcome & { grant?: Grant }> {
  const { ledger } = context;
  const held = await ledger.find(id);
  const ballot = ballotOf(approval);
  const [form, second] = (["args", "input"] as const).filter((key) => (approval[key] ?? null) !== null);
  if (second) throw new CountersignError("invalid_usage", "approve: give args or input, and not both.");
  if (approval.grant) {
    // The granter has not seen which rules would hold the edited call.
    if (form) throw new CountersignError("invalid_usage", "approve: a grant cannot go with an edit.");
    const { voted, grant } = await castWithGrant(context, held, ballot, approval.grant, approval.withToken);
    const outcome = { ...(await runWhenRoom(context, voted)), grant };
    return isNoteLost([voted], ballot) ? withNoteLost(outcome) : outcome;
  }
  const voted = form
    ? await applyEdit(context, held, ballot, form, approval[form])
    : await ledger.run(held.state, vote(ballot));
  const outcome = runWhenRoom(context, voted);
  return isNoteLost([voted], ballot) ? outcome.then(withNoteLost) : outcome;
}

function runWhenRoom(context: Context, voted: ActionRecord): Promise<Outcome> {
  const bytes = voted.state.status === "approved" ? JSON.stringify(voted.content).length : 0;
  if (bytes < LARGE_ACTION_BYTES) return runVoted(context, voted);
  const { id } = voted.state;
  // It is read again when there is room, so that it takes no memory while it waits.
  return context.backlog.whenRoom(voted.state, bytes, async () => runVoted(context, await context.ledger.find(id)));
}

async function runVoted(context: Context, voted: ActionRecord): Promise<Outcome> {
  if (voted.state.external) return outcomeOf(voted);
  const tool = isUnderWay(voted.state.status) && !needsPerson(voted.state.status) && (await toolFor(context, voted));
  if (!tool) return outcomeOf(voted);
  const run: Run = voted.state.status === "approved" ? await runApproved(context, voted, tool) : { action: voted };
  // Another gate may have won the claim. Every approver gets the ending all the same.
  const action = await waitFrom(context, run.action, isRunning, { recover: false });
  const { plan } = action.state;
  if (plan && !context.background) await carryOn(context, await currentSteps(context, plan.id));
  return outcomeOfRun({ ...run, action });
}

export async function decline(
  status: "rejected" | "cancelled",
  context: Context,
  id: string,
  decision: Approval,
): Promise<Outcome> {
  const { ledger } = context;
  const { state } = await ledger.find(id);
  const { plan } = state;
  const ballot = ballotOf(decision);
  const ended =
    plan && state.awaitsPlan && status === "rejected"
      ? ((await changePlan(context, plan.id, rejectStep(plan.position, ballot)))[plan.position] as ActionRecord)
      : await ledger.run(state, endHold(status, ballot));
  if (status === "cancelled" && decision.by === state.principal.id) ledger.deliveries.note(ended.state);
  // Its plan may stop here, and the later steps should not keep their share of the limits.
  if (plan) await currentSteps(context, plan.id);
  return outcomeOf(ended);
}

export function ballotOf({ by, roles = [], digest, note, asRequester, ifDigest }: Approval & Rejection): Ballot {
  return { by, roles: [...roles], digest, ifDigest, note: note?.toWellFormed(), asRequester };
}

export async function resolve(
  context: Context,
  id: string,
  { by, roles = [], executed, result, note, attempt, elsewhere }: Resolution,
): Promise<Outcome> {
  const { ledger, policy } = context;
  const { state } = await current(context, await ledger.find(id));
  if (!executed && result !== undefined)
    throw new CountersignError("invalid_usage", "resolve: result needs executed: true.");
  if (!executed && elsewhere) throw new CountersignError("invalid_usage", "resolve: elsewhere needs executed: true.");
  const { ending } = await readResult(result, undefined, { maxBytes: keptBytes(policy) });
  if (ending.detail) throw new CountersignError("invalid_usage", "resolve: result must be a JSON value.");
  const ruling = {
    by,
    roles: [...roles],
    attempt,
    elsewhere,
    note: note?.toWellFormed(),
    ending: executed ? ending : undefined,
    self: policy.approval.self,
  };
  return outcomeOf(await ledger.run(state, resolveByHand(ruling)));
}

export async function acknowledge({ ledger }: Context, id: string, { by, note }: Acknowledgement): Promise<Outcome> {
  const { state } = await ledger.find(id);
  return outcomeOf(await ledger.run(state, acknowledgeStep(by, note?.toWellFormed())));
}
