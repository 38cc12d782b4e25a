import type { ActionRecord } from "../../core/action.js";
import { isDuplicate, stepId, stepIds } from "../../core/plan.js";
import { outcomeOfPlan, type PlanOutcome } from "../../core/plan-outcome.js";
import type { Step } from "../../core/step.js";
import { settlePlan } from "../../core/steps/decide-plan.js";
import { viewAction } from "../../core/views.js";
import { environmentHider } from "../../util/environment.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import type { Context } from "../context.js";
import type { GetPlanOptions } from "../types.js";

/** Commits a step that is given all of a plan's actions. */
export async function changePlan<T>({ ledger }: Context, planId: string, step: Step<T>): Promise<T> {
  const first = (await ledger.store.action(stepId(planId, 0)))?.state;
  if (first?.plan?.id !== planId)
    throw new CountersignError("not_found", `The ledger has no plan ${clip(JSON.stringify(planId), 100)}.`);
  return ledger.run({ ...first, id: undefined }, step, { plan: { steps: stepIds(planId, first.plan.size) } });
}

/** A plan's steps at one moment, after any expiry or stop that was due. */
export function currentSteps(context: Context, planId: string): Promise<ActionRecord[]> {
  return changePlan(context, planId, settlePlan);
}

export async function viewPlan({ ledger }: Context, steps: ActionRecord[], isRepeat?: boolean): Promise<PlanOutcome> {
  const ids = new Set(steps.flatMap(({ state }) => (isDuplicate(state) && state.repeats) || []));
  const originals = await Promise.all([...ids].map((id) => ledger.findInTurn(id)));
  return outcomeOfPlan(steps, new Map(originals.map((action) => [action.state.id, action])), isRepeat);
}

export async function getPlan(context: Context, id: string, { details, reveal }: GetPlanOptions): Promise<PlanOutcome> {
  const steps = await currentSteps(context, id);
  const plan = await viewPlan(context, steps);
  if (!details) return plan;
  const hider = environmentHider();
  return { ...plan, actions: steps.map((step) => viewAction(step, reveal, hider)) };
}
