import { isNoteLost, withNoteLost, withPlanNote } from "../../core/notes.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import { endPlan, voteForPlan } from "../../core/steps/decide-plan.js";
import type { Context } from "../context.js";
import { carryOn } from "../execute/plan.js";
import { changePlan, viewPlan } from "../query/plan.js";
import type { PlanApproval, Rejection } from "../types.js";
import { ballotOf } from "./decide.js";

export async function approvePlan(context: Context, id: string, approval: PlanApproval): Promise<PlanOutcome> {
  const ballot = { ...ballotOf(approval), skip: approval.skip ?? [] };
  const voted = await changePlan(context, id, (world) => voteForPlan(withPlanNote(ballot, world.steps))(world));
  const outcome = await viewPlan(context, await carryOn(context, voted));
  return isNoteLost(voted, withPlanNote(ballot, voted)) ? withNoteLost(outcome) : outcome;
}

export async function declinePlan(
  status: "rejected" | "cancelled",
  context: Context,
  id: string,
  decision: Rejection,
): Promise<PlanOutcome> {
  const ballot = ballotOf(decision);
  const ended = await changePlan(context, id, (world) => endPlan(status, withPlanNote(ballot, world.steps))(world));
  return viewPlan(context, ended);
}
