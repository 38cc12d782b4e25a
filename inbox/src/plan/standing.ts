// Where a plan stands, and what the person who is signed in can do about it. The server decides what is allowed.
import type { Approvers } from "../../../src/core/action.js";
import { combineApprovers, describeApprovers, stillNeeded } from "../../../src/core/approvers.js";
import { isHeld, isLive } from "../../../src/core/lifecycle.js";
import { isDuplicate } from "../../../src/core/plan.js";
import type { PlanOutcome } from "../../../src/core/plan-outcome.js";
import type { Action } from "../../../src/core/views.js";
import { count } from "../../../src/util/text.js";
import { isMe, isVoter, mayReject, neededAfterMyVote, whyNoVote } from "../action/standing.js";
import { may } from "../data/api.js";
import { type Loaded, useLoad } from "../data/load.js";
import { STATUS_WORDS, type Tone } from "../words.js";
import { waitsForPlan } from "./entries.js";
import { groupBy } from "./fields.js";

/** With its steps as actions, all from the moment that its digest names. */
export type Plan = PlanOutcome & { actions: Action[] };

export function planPath(id: string, rest = ""): string {
  return `v1/plans/${encodeURIComponent(id)}${rest}`;
}

export function usePlan(id: string): Loaded<Plan> {
  return useLoad(planPath(id, "?details=true"), { on: ({ planId }) => planId === id });
}

export function positionOf({ plan }: Action): number {
  return plan?.position ?? 0;
}

export function awaitsApproval({ actions }: Plan): boolean {
  return actions.some(waitsForPlan);
}

export function firstExpiryOf({ actions }: Plan): string | undefined {
  return actions.flatMap(({ status, expiresAt }) => (isHeld(status) && expiresAt) || []).sort()[0];
}

export function hasMyVote({ actions }: Plan): boolean {
  return actions.some(({ votes }) => votes.some(({ by }) => isMe(by)));
}

function combined(demands: Approvers[]): Approvers[] {
  return demands.length > 0 ? combineApprovers(demands) : [];
}

function stillNeededFor({ approvers = [], votes }: Action): Approvers[] {
  return stillNeeded(approvers, votes);
}

export function neededFor(kept: Action[]): Approvers[] {
  return combined(kept.flatMap(stillNeededFor));
}

export function neededAfterMyPlanVote(kept: Action[]): Approvers[] {
  return combined(kept.flatMap((step) => (whyNoVote(step) ? stillNeededFor(step) : neededAfterMyVote(step))));
}

export function mayVoteOn({ actions }: Plan): boolean {
  return may("approvePlan") && actions.some(isVoter);
}

/** Whether an approval would change anything. Steps may all have their votes, from edits, and still wait for one. */
export function mayApprove(plan: Plan, kept: Action[]): boolean {
  const leavesOut = kept.length < plan.actions.filter(waitsForPlan).length;
  const helps = kept.some((step) => !whyNoVote(step)) || neededFor(kept).length === 0;
  return mayVoteOn(plan) && kept.length > 0 && (helps || leavesOut);
}

export function mayRejectPlan({ actions }: Plan): boolean {
  const asked = actions.filter(({ approvers }) => approvers);
  const hasRole = asked.length === 0 || asked.some(mayReject);
  return may("rejectPlan") && hasRole && actions.some(({ status }) => isHeld(status));
}

export function fateOf(step: Action, { skipped }: Plan): [label: string, tone: Tone] {
  if (skipped.includes(positionOf(step))) return ["Left out", "plain"];
  if (isDuplicate(step)) return ["Already done", "plain"];
  if (step.status === "executed") return ["Ran", "good"];
  return step.status === "approved" ? ["To run", "waiting"] : STATUS_WORDS[step.status];
}

export const PLAN_WORDS: Record<Plan["status"], [label: string, tone: Tone, sentence: string]> = {
  pending: ["Waiting", "waiting", "It is waiting."],
  running: ["Under way", "waiting", "It is under way."],
  executed: ["Done", "good", "Done."],
  partial: ["Partly done", "bad", "Only part of it is in effect."],
  failed: ["Failed", "bad", "It failed."],
  rejected: ["Rejected", "bad", "It was rejected."],
  denied: ["Denied", "bad", "The gate refused it, so none of it ran."],
  invalid: ["Invalid", "bad", "A step was invalid, so none of it ran."],
  expired: ["Expired", "plain", "It expired."],
  cancelled: ["Cancelled", "plain", "It was cancelled."],
  undone: ["Rolled back", "plain", "What it ran was undone."],
};

const HOLD_UPS: Partial<Record<Action["status"], string>> = {
  pending: "is held again, and needs a decision of its own",
  unknown: "may or may not have run",
  accepted: "the outside system has not finished",
};

/** The step at which an approved plan waits, if that is for more than its tool's answer. */
export function heldUpAt(plan: Plan): Action | undefined {
  const next = plan.actions.find(({ status }) => isLive(status));
  return next && !waitsForPlan(next) && next.status in HOLD_UPS ? next : undefined;
}

export function describeProgress(plan: Plan): string {
  const stuck = heldUpAt(plan);
  const lead = stuck
    ? `It waits at step ${positionOf(stuck) + 1}, which ${HOLD_UPS[stuck.status]}.`
    : PLAN_WORDS[plan.status][2];
  const fates = groupBy(plan.actions, (step) => fateOf(step, plan)[0]).map(
    (group) => `${group.length} ${fateOf(group[0] as Action, plan)[0].toLowerCase()}`,
  );
  return `${lead} Of ${count(plan.actions.length, "step")}: ${fates.join(", ")}.`;
}

/** For a plan that awaits approval. */
export function describeChoice(plan: Plan, kept: Action[]): string {
  if (kept.length === 0) return "No step is ticked. Tick some, or reject the plan.";
  if (mayApprove(plan, kept)) return `${kept.length} of ${count(plan.actions.length, "step")} ticked.`;
  const needed = neededFor(kept);
  const who = needed.length > 0 ? describeApprovers(needed) : "an approval of the whole plan";
  if (hasMyVote(plan)) return `Your approval is recorded. It still needs ${who}.`;
  return `${mayVoteOn(plan) ? "Your approval would add nothing now" : "You cannot decide this"}. It needs ${who}.`;
}
