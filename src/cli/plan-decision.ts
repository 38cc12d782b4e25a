import { describeApprovers } from "../core/approvers.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import { CountersignError } from "../util/errors.js";
import { clip, count } from "../util/text.js";
import type { Context } from "./context.js";
import { EXIT } from "./exit.js";
import { print, printJson } from "./output/print.js";

/** The positions, from 0, of steps that a person gives by their numbers, from 1: "3,7-9". */
export function positionsIn(text: string, { steps }: PlanOutcome): number[] {
  const positions = text.split(/\s*,\s*|(?<=\d)\s+(?=\d)/).flatMap((part) => {
    const [, first = "", last = first] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(part.trim()) ?? [];
    const [from, to] = [Number(first), Number(last)];
    if (from >= 1 && from <= to && to <= steps.length)
      return Array.from({ length: to - from + 1 }, (_, offset) => from - 1 + offset);
    const message = `Cannot skip "${clip(part, 40)}": give step numbers from 1 to ${steps.length}, such as 3,7-9.`;
    throw new CountersignError("invalid_usage", message);
  });
  return [...new Set(positions)];
}

/** Prints what came of a decision on a plan. One that came too late fails the command. */
export async function reportPlanDecision(plan: PlanOutcome, { json }: Context, layout?: "line"): Promise<void> {
  if (plan.status === "expired" || plan.status === "denied") process.exitCode = EXIT.failed;
  await (json ? printJson(plan, layout) : print(describeDecision(plan)));
}

// A plan's own message is written for the model.
function describeDecision({ planId: id, status, steps, skipped, needs }: PlanOutcome): string {
  const skips = skipped.length === 0 ? "" : ` Skipped: ${skipped.map((position) => position + 1).join(", ")}.`;
  switch (status) {
    case "running":
      return (
        `Approved ${count(steps.length - skipped.length, "step")} of ${id}.${skips} They are run by a process that has ` +
        "their tools, not by this command. If none is running, start your agent again."
      );
    case "pending":
      return `Recorded.${skips} ${id} is still pending: it needs ${describeApprovers(needs ?? []) || "no one else"}.`;
    case "rejected":
      return `Rejected ${id}. It will not run.`;
    case "expired":
      return `Too late: ${id} has expired, and will not run.`;
    default:
      return `Recorded.${skips} The status of ${id} is now ${status}. For each step's, run: countersign show ${id}`;
  }
}
