import type { Outcome } from "../../core/outcome.js";
import { outcomeOfPlanCall } from "../../core/plan-call.js";
import { completePrincipal } from "../../core/principal.js";
import { describeProblems } from "../../tools/arguments/read.js";
import { readPlanCall } from "../../tools/plan-tool.js";
import { environmentHider } from "../../util/environment.js";
import { CountersignError } from "../../util/errors.js";
import type { Context } from "../context.js";
import type { Proposal } from "../types.js";
import { admit } from "./admit.js";
import { type OwnStep, proposePlan } from "./plan.js";
import { refuse } from "./propose.js";
import { reasonOfHold } from "./terms.js";

const NO_SUB_AGENT = "it starts a sub-agent";

/** A model's call of `propose_plan`. Whatever is wrong with it is an outcome. `ownSteps` goes by position. */
export async function proposePlanCall(
  context: Context,
  proposal: Proposal,
  ownSteps: readonly OwnStep[] = [],
): Promise<Outcome> {
  const { tool: _tool, args, reason, confidence, requestKey, after: _after, dryRun, ...rest } = proposal;
  const { hold, holdIfAllowed, ...shared } = rest;
  if (requestKey !== undefined) return invalid(context, proposal, "A plan takes no requestKey. Make each call alone.");
  const { plan, problems } = readPlanCall(args, context.policy.bounds);
  if (problems) return invalid(context, proposal, environmentHider().hide(describeProblems(problems)));

  const scope = { tenant: completePrincipal(proposal.principal).tenant, session: proposal.session };
  const own = plan.steps.map(({ tool }, position): OwnStep => {
    if (ownSteps[position]?.tool) return ownSteps[position];
    // Only the loop's own call of a sub-agent drives its run.
    return { barred: context.tools.find(tool, scope)?.definition.subAgent ? NO_SUB_AGENT : undefined };
  });
  const whole = {
    ...shared,
    title: plan.title ?? undefined,
    steps: plan.steps.map((step) => ({ ...step, reason, confidence })),
    onFailure: plan.onFailure ?? undefined,
    dryRun: dryRun === false ? dryRun : undefined,
  };
  const terms = { own, hold: reasonOfHold(hold), holdIfAllowed, dryRun, collects: true };
  try {
    const proposed = await proposePlan(context, whole, terms);
    return "verdict" in proposed ? previewed(proposed) : outcomeOfPlanCall(proposed);
  } catch (error) {
    if (!(error instanceof CountersignError && error.code === "too_large")) throw error;
    return invalid(
      context,
      proposal,
      `The steps are over ${context.policy.bounds.argsBytes} bytes together. Split the plan.`,
    );
  }
}

function previewed({ planId, verdict }: { planId: string; verdict: "allow" | "ask" }): Outcome {
  const message = `Not run: this was a dry run of the plan. Without it, it would ${verdict === "ask" ? "be held" : "run"}.`;
  return { status: "previewed", actionId: planId, message, verdict };
}

/** It is recorded as an invalid call, without its arguments: nothing says which of them are secret. */
async function invalid(context: Context, proposal: Proposal, detail: string): Promise<Outcome> {
  await context.ledger.policies.record(context.policy);
  const { draft } = await admit(context, { ...proposal, args: undefined, reason: undefined });
  return (await refuse(context, { draft, refusal: { status: "invalid", code: "invalid_arguments", detail } })).outcome;
}
