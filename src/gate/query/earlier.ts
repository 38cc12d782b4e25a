import type { ActionState } from "../../core/action.js";
import { isLive } from "../../core/lifecycle.js";
import { type Earlier, earlierIds, firstUnended, type Ordered, vouchesForEarlier } from "../../core/order.js";
import { isDuplicate, stepId, withOriginal } from "../../core/plan.js";
import type { Context } from "../context.js";

/** The statuses of the actions that must end before this one starts. Of a plan's steps, only the nearest are needed. */
export async function readEarlier({ ledger }: Context, action: Ordered): Promise<Earlier[]> {
  const ids = earlierIds(action);
  if (!action.plan)
    return Promise.all(ids.map(async (id) => (await ledger.store.actionHead(id)) ?? (await ledger.find(id)).state));
  const earlier: Earlier[] = [];
  for (const id of ids) {
    const { state } = await ledger.find(id);
    earlier.push(isDuplicate(state) ? withOriginal(state, await ledger.store.actionHead(state.repeats ?? "")) : state);
    if (isLive(state.status) || vouchesForEarlier(state)) break;
  }
  return earlier;
}

/** The steps of the action's plan, if it has one, without their content. */
export async function readPlanSteps({ ledger }: Context, { plan }: Ordered): Promise<ActionState[]> {
  if (!plan) return [];
  const steps: ActionState[] = [];
  // Their ids sort together. A page may be cut short.
  for (let below: string | undefined = `${stepId(plan.id, plan.size - 1)}~`; below && steps.length < plan.size; ) {
    const page = await ledger.store.actionStates({ below, limit: plan.size - steps.length });
    steps.push(...page.states);
    below = page.lastId;
  }
  return steps.filter((step) => step.plan?.id === plan.id);
}

/** The id of the earlier action that this one is waiting for, if any. */
export async function awaitedBy(context: Context, state: Ordered): Promise<string | undefined> {
  return firstUnended(state, await readEarlier(context, state));
}
