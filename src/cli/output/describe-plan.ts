import { describeApprovers } from "../../core/approvers.js";
import { isHeld } from "../../core/lifecycle.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import type { Action } from "../../core/views.js";
import { escapeText, toJson } from "../../util/escape.js";
import { count } from "../../util/text.js";
import { describeDetails, timeLeft } from "./describe.js";
import type { Field } from "./fields.js";

/** A plan from `getPlan` with `details`. One vote covers every step, so nothing is clipped. Steps count from 1. */
export function describePlan(plan: PlanOutcome): Field[] {
  const { planId, status, title, digest, needs, actions = [] } = plan;
  const { principal, createdAt, onBehalfOf, session, tenant, plan: place } = actions[0] as Action;
  const tools = [...new Set(actions.map(({ tool }) => tool))];
  const calls = tools.map((name) => `${actions.filter(({ tool }) => tool === name).length} ${name}`);
  const [expiresAt] = actions.flatMap((action) => (isHeld(action.status) && action.expiresAt) || []).sort();
  const usual = usualNotes(actions);
  return [
    ["Plan", planId],
    ["Model says", title && `${toJson(title)} (the model's own title, unverified)`],
    ["Status", status],
    ["Proposed", `by ${principal.id} at ${createdAt}`],
    ["On behalf of", onBehalfOf],
    ["Session", `${session} (tenant ${tenant})`],
    ...actions.flatMap((action, position): Field[] => {
      const fate = plan.skipped.includes(position) ? "skipped" : plan.steps[position]?.status;
      const args = action.erased ? "(erased)" : toJson(action.args);
      return [
        [`Step ${position + 1}`, `${action.tool} ${args}${fate === "pending" ? "" : `: ${fate} (${action.id})`}`],
        ...notesOn(action)
          .filter((note) => !usual.some((each) => isSame(each, note)))
          .map(([label, text]): Field => [`  ${label}`, text]),
      ];
    }),
    ["Calls", `${count(actions.length, "step")}: ${escapeText(calls.join(", "))}`],
    ...usual.map(([label, text]): Field => [`All: ${label.toLowerCase()}`, text]),
    ["On failure", place?.onFailure === "continue" ? "the later steps still run" : "the later steps are cancelled"],
    ["Needs", needs && describeApprovers(needs)],
    ["Digest", digest],
    ["Expires", expiresAt && `${expiresAt} (in ${timeLeft(expiresAt)})`],
  ];
}

/** What every step has alike is said once, so that what differs stands out. */
function usualNotes(actions: Action[]): Field[] {
  const [first = [], ...others] = actions.map(notesOn);
  return first.filter((note) => others.length > 0 && others.every((notes) => notes.some((each) => isSame(each, note))));
}

function notesOn({ tier, preview, detail, repeats, edited, context, votes, note, contradiction }: Action): Field[] {
  const notes: Field[] = [
    ["Preview", preview?.summary],
    ...describeDetails(preview?.details),
    ["Why", detail],
    ["Tier", tier === 4 ? "4: it cannot be undone" : undefined],
    ["Repeats", repeats],
    ["Edited", edited ? "An approver changed its arguments." : undefined],
    ["Context", context && toJson(context)],
    ["Votes", votes.map(({ by }) => by).join(", ")],
    ["Note", note],
    ["Conflict", contradiction],
  ];
  return notes.filter(([, text]) => text);
}

function isSame(left: Field, right: Field): boolean {
  return left[0] === right[0] && left[1] === right[1];
}
