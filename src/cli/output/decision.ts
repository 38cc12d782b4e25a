import { describeApprovers } from "../../core/approvers.js";
import { NOTE_LOST } from "../../core/notes.js";
import type { Outcome } from "../../core/outcome.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import type { Gate } from "../../gate/index.js";
import { count } from "../../util/text.js";
import type { Context } from "../context.js";
import { EXIT } from "../exit.js";
import { describeNeeded } from "./describe.js";
import { note, print, printJson } from "./print.js";

export type Decided = Outcome | PlanOutcome;

/** Prints what came of a decision. One that came too late, or that the policy overruled, fails the command. */
export async function reportDecision(gate: Gate, decided: Decided, { json }: Context, layout?: "line"): Promise<void> {
  if (decided.status === "expired" || decided.status === "denied") process.exitCode = EXIT.failed;
  await (json ? printJson(decided, layout) : print(await describeDecision(gate, decided)));
  if (decided.message.endsWith(NOTE_LOST)) note(NOTE_LOST);
}

// An outcome's own message is written for the model.
async function describeDecision(gate: Gate, decided: Decided): Promise<string> {
  const isPlan = "planId" in decided;
  const id = isPlan ? decided.planId : decided.actionId;
  if (decided.status === "rejected") return `Rejected ${id}. It will not run.`;
  if (decided.status === "expired") return `Too late: ${id} has expired, and will not run.`;
  return isPlan ? describePlanVote(decided) : describeActionVote(gate, decided);
}

async function describeActionVote(gate: Gate, { status, actionId: id }: Outcome): Promise<string> {
  const action = await gate.get(id);
  const { tool, external, after, detail = "" } = action;
  switch (status) {
    case "approved":
      if (external) return `Approved ${id}. It has not run: ${tool} is external, so a worker must claim it.`;
      return (
        `Approved ${id}. It is run by a process that has the tool ${tool}, not by this command. ` +
        `If none is running, start your agent again.${after ? " It starts once the calls before it have ended." : ""}`
      );
    case "pending":
      return `Recorded. ${id} is still pending: it needs ${describeNeeded(action) || "no one else"}.`;
    case "denied":
      return `Denied: ${id} will not run. ${detail}`.trim();
    default:
      return `${id} is approved, and its status is now ${status}.`;
  }
}

function describePlanVote({ planId: id, status, steps, skipped, needs = [] }: PlanOutcome): string {
  const skips = skipped.length === 0 ? "" : ` Skipped: ${skipped.map((position) => position + 1).join(", ")}.`;
  switch (status) {
    case "running":
      return (
        `Approved ${count(steps.length - skipped.length, "step")} of ${id}.${skips} They are run by a process that has ` +
        "their tools, not by this command. If none is running, start your agent again."
      );
    case "pending":
      return `Recorded.${skips} ${id} is still pending: it needs ${describeApprovers(needs) || "no one else"}.`;
    default:
      return `Recorded.${skips} The status of ${id} is now ${status}. For each step's, run: countersign show ${id}`;
  }
}
