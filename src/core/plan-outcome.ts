import { clip } from "../util/text.js";
import type { ActionRecord, ActionState, Approvers } from "./action.js";
import { combineApprovers, describeApprovers, stillNeededFor } from "./approvers.js";
import { awaitsWorker } from "./lifecycle.js";
import { approversNotes, type Outcome, outcomeOf, outcomeOfRepeat } from "./outcome.js";
import { isDuplicate, isSkipped, type PlanStatus, planDigest, planStatus, withOriginal } from "./plan.js";
import { maskerFor } from "./sensitive.js";
import type { Action } from "./views.js";

/** What became of a plan. */
export interface PlanOutcome {
  planId: string;
  /** While any step is live, it is `pending` or `running`. `executed` means every step that was not skipped. */
  status: PlanStatus;
  /** Names the version that is held. Pass it to `approvePlan`. */
  digest: string;
  /** Written for the model: which steps ran, which did not, and what to do next. It counts steps from 1. */
  message: string;
  /** One for each step, in order. A `duplicate` names the action that ran in its place. */
  steps: Outcome[];
  title?: string;
  /** The positions that a person left out. */
  skipped: number[];
  /** While it is `pending`: whose votes it still needs. */
  needs?: Approvers[];
  /** With `details`: each step as an approver sees it, in the version that `digest` names. */
  actions?: Action[];
}

const WORDING: Record<PlanStatus, [what: string, next: string]> = {
  invalid: ["Not run: the plan has an invalid step, so none of it started.", "Correct it, and propose the plan again."],
  denied: ["Not run: the plan was denied.", "Do not send the same plan again unless the cause has changed."],
  pending: [
    "Not done yet: the plan is waiting for approval.",
    "Say that it is waiting, not that it is done. The same plan will report how it goes, and will not run twice.",
  ],
  running: ["Not done yet: the plan is under way.", "Report as done only the steps that ran."],
  executed: ["The plan has finished.", ""],
  partial: [
    "The plan ran only in part.",
    "Say which steps ran and which did not. If you try again, leave out those that ran.",
  ],
  rejected: ["Not run: a person rejected the plan.", "Do not propose it again."],
  expired: ["Not run: the approval for the plan expired.", "Propose it again only if it is still wanted."],
  cancelled: ["Not run: the plan was cancelled.", "Propose it again only if it is still wanted."],
  failed: ["The plan failed.", ""],
  undone: ["What the plan ran was later undone.", ""],
};

export const SAME_PLAN = "This plan was proposed before, and nothing was run again.";
const SKIPPED = "Not run, skipped by a person";

/** In the order in which the message lists them. */
const FATES: Record<Outcome["status"], string> = {
  executed: "Ran",
  duplicate: "Already done, and not run again",
  undone: "Ran, and later undone",
  running: "Still running",
  accepted: "Accepted, and not finished",
  unknown: "Not known whether it took effect",
  failed: "Failed",
  partial: "Ran in part",
  invalid: "Not run, invalid",
  denied: "Not run, denied",
  rejected: "Not run, rejected",
  expired: "Not run, expired",
  cancelled: "Not run, cancelled",
  previewed: "Not run",
  pending: "Not run yet",
  approved: "Not run yet",
};

const MOST_EXPLAINED = 5;

/**
 * `originals` has the action that each duplicate step repeats. With `isRepeat`, the plan has ended, and an earlier
 * call proposed it.
 */
export function outcomeOfPlan(
  actions: readonly ActionRecord[],
  originals: ReadonlyMap<string, ActionRecord>,
  isRepeat = false,
): PlanOutcome {
  const states = actions.map(({ state }) => state);
  const originalOf = (step: ActionState): ActionRecord | undefined =>
    isDuplicate(step) ? originals.get(step.repeats ?? "") : undefined;
  const status = planStatus(states.map((step) => withOriginal(step, originalOf(step)?.state)));
  const steps = actions.map((action) => {
    const original = originalOf(action.state);
    return original || isRepeat ? outcomeOfRepeat(original ?? action, action.state) : outcomeOf(action);
  });
  const pending = states.filter((state) => state.status === "pending");
  const open = pending.flatMap(stillNeededFor);
  const needs = status === "pending" ? combineApprovers(open) : undefined;
  const skipped = status === "rejected" ? [] : states.flatMap((state, position) => (isSkipped(state) ? position : []));
  const [what, next] = WORDING[status];
  const explained = explain(actions, steps, originalOf);
  const message = [
    isRepeat && SAME_PLAN,
    what,
    needs && `It needs ${describeApprovers(needs)}.`,
    ...listFates(states, steps, skipped),
    ...explained,
    ...notesOn(actions).filter((note) => !explained.some((line) => line.includes(note))),
    skipped.length > 0 && "Do not propose a skipped step again.",
    next,
  ];
  const title = actions.find(({ content }) => content.planTitle)?.content.planTitle;
  return {
    planId: states[0]?.plan?.id ?? "",
    status,
    digest: planDigest(states),
    message: message.filter(Boolean).join(" "),
    steps,
    ...(title && { title }),
    skipped,
    ...(needs && { needs }),
  };
}

/** One sentence for each fate, such as "Ran: steps 1-3, 5 (refund)." */
function listFates(states: ActionState[], steps: Outcome[], skipped: number[]): string[] {
  const fates = steps.map(({ status }, position) => (skipped.includes(position) ? SKIPPED : FATES[status]));
  return [...new Set([...Object.values(FATES), SKIPPED])].flatMap((fate) => {
    const positions = fates.flatMap((each, position) => (each === fate ? position : []));
    if (positions.length === 0) return [];
    const tools = [...new Set(positions.map((position) => states[position]?.tool))].join(", ");
    return `${fate}: ${positions.length === 1 ? "step" : "steps"} ${rangesOf(positions)} (${clip(tools, 200)}).`;
  });
}

function rangesOf(positions: number[]): string {
  const starts = positions.filter((position) => !positions.includes(position - 1));
  const ends = positions.filter((position) => !positions.includes(position + 1));
  return starts
    .map((start, run) => (start === ends[run] ? start + 1 : `${start + 1}-${(ends[run] ?? 0) + 1}`))
    .join(", ");
}

/** A note on the plan is on each step that its vote was for, and is told once. */
function notesOn(actions: readonly ActionRecord[]): string[] {
  const noted = actions.filter(({ content }) => content.voteNotes);
  return [...new Set(noted.flatMap((action) => approversNotes(action, maskerFor(action))))];
}

/** The own message of each step whose fate does not say enough. Steps with the same message share it. */
function explain(
  actions: readonly ActionRecord[],
  steps: Outcome[],
  originalOf: (step: ActionState) => ActionRecord | undefined,
): string[] {
  const next = actions.find(({ state }) => ["pending", "approved", "running"].includes(state.status));
  const byMessage = new Map<string, number[]>();
  for (const [position, action] of actions.entries()) {
    const { state, content } = action;
    const { proposedCall, contradiction } = originalOf(state)?.state ?? state;
    const isNotable =
      ["invalid", "denied", "failed", "unknown", "accepted"].includes(state.status) ||
      (state.status === "rejected" && content.note) ||
      (state.status === "executed" && content.detail && state.code) ||
      (action === next && (awaitsWorker(state) || (state.status === "pending" && !state.awaitsPlan))) ||
      proposedCall !== undefined ||
      contradiction;
    const message = steps[position]?.message ?? "";
    if (isNotable) byMessage.set(message, [...(byMessage.get(message) ?? []), position]);
  }
  const lines = Array.from(byMessage, ([message, positions]) => {
    return `${positions.length === 1 ? "Step" : "Steps"} ${rangesOf(positions)}: ${message}`;
  });
  const rest = [...byMessage.values()]
    .slice(MOST_EXPLAINED)
    .flat()
    .sort((left, right) => left - right);
  if (rest.length === 0) return lines;
  return [...lines.slice(0, MOST_EXPLAINED), `These steps were also changed or met a problem: ${rangesOf(rest)}.`];
}
