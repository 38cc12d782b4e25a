import { requesterOf } from "../../core/people.js";
import { isDuplicate } from "../../core/plan.js";
import { isPlanId } from "../../core/plan-call.js";
import type { Action } from "../../core/views.js";
import type { Approval, Gate } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { addVoterOptions, positionsIn, type VoterOptions, voterOf } from "../decision.js";
import type { Program } from "../help.js";
import { withLedgerOf } from "../ledger.js";
import { repeatable } from "../options.js";
import { type Decided, reportDecision } from "../output/decision.js";

type DecisionOptions = VoterOptions & Pick<Approval, "note" | "digest"> & { args?: string; skip?: string[] };

export function addApprove(program: Program): void {
  addVoterOptions(program.command("approve <id>"))
    .description("vote for a held action or plan")
    .option("--note <text>", "a note, which the model is told")
    .option(
      "--digest <digest>",
      "approve only the version with this digest; needed once it has changed or is held again",
    )
    .option(
      "--args <json>",
      "replace all the arguments with this JSON object, which must pass the schema and the policy",
    )
    .option("--skip <steps>", "leave these steps out of a plan, counted from 1, as in 3,7-9", repeatable)
    .notes(
      "It loads no tool. The action is run by an open gate that has the tool, or by the next one to open before " +
        "it expires. Names and roles are taken on trust. --json prints the outcome.",
    )
    .action(withContext(approve));
}

async function approve(context: Context, id: string, options: DecisionOptions): Promise<void> {
  const { note, digest, args, skip } = options;
  if (isPlanId(id)) return decide(context, id, (gate) => approvePlan(gate, id, options));
  if (skip) throw new CountersignError("invalid_usage", "--skip is for a plan. Give the plan's id.");
  // The gate reads blank text as {}, so an unset shell variable would approve a call with no arguments.
  if (args?.trim() === "") throw new CountersignError("invalid_usage", "--args must be a JSON object.");
  const approval = { ...voterOf(options), note, digest, args };
  await decide(context, id, (gate) => gate.approve(id, approval));
}

async function approvePlan(gate: Gate, id: string, options: DecisionOptions): Promise<Decided> {
  if (options.args !== undefined)
    throw new CountersignError("invalid_usage", "--args edits one action. Give a step's id.");
  const plan = await gate.getPlan(id, { details: true });
  const voter = voterOf(options);
  const change = plan.actions?.map((step) => changeTo(step, voter.by)).find(Boolean);
  if (options.digest === undefined && change && plan.steps.some(({ status }) => status === "pending")) {
    const message = `A step of ${id} was ${change}. Look at it with countersign show, and give its --digest.`;
    throw new CountersignError("digest_required", message);
  }
  const skip = options.skip && positionsIn(options.skip.join(","), plan);
  const { note, digest = plan.digest } = options;
  return gate.approvePlan(id, { ...voter, note, digest, skip });
}

/** How a step differs from what was proposed, which is all that a vote with no digest can be taken to mean. */
function changeTo(step: Action, by: string): string | undefined {
  const { status, edited, awaitsPlan, endedBy } = step;
  if (edited) return "edited";
  if (!awaitsPlan) return status === "pending" ? "held again" : undefined;
  if (status === "rejected") return endedBy === requesterOf(step) && endedBy !== by ? "left out" : undefined;
  return status === "expired" || (status === "cancelled" && !isDuplicate(step)) ? "left out" : undefined;
}

export function addReject(program: Program): void {
  addVoterOptions(program.command("reject <id>"))
    .description("end a held action or plan, so that it never runs")
    .option("--note <text>", "the reason, which the model is told")
    .action(withContext(reject));
}

async function reject(context: Context, id: string, options: DecisionOptions): Promise<void> {
  const rejection = { ...voterOf(options), note: options.note };
  await decide(context, id, (gate) => (isPlanId(id) ? gate.rejectPlan(id, rejection) : gate.reject(id, rejection)));
}

function decide(context: Context, id: string, vote: (gate: Gate) => Promise<Decided>): Promise<void> {
  return withLedgerOf(id, context, "write", async (gate) => reportDecision(gate, await vote(gate), context));
}
