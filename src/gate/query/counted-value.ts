import { callOf, groupOf, LATEST_CHARGED } from "../../core/charges.js";
import { viewAction } from "../../core/views.js";
import { compileGroupText } from "../../policy/expressions.js";
import { environmentHider } from "../../util/environment.js";
import type { Context } from "../context.js";

export interface CountedValue {
  by?: string;
  actionId?: string;
}

/**
 * Says what a counter of this `by` counts, from the latest action that was charged to it. It works on that action's
 * masked view, so a value that is sensitive or pruned does not give the counter's digest, and is left out.
 */
export function countedValueReader(
  { ledger, policy }: Context,
  source: string,
): (counter: string, group: string | undefined) => Promise<CountedValue> {
  const textOf = compileGroupText(source, policy.bounds.expressionSteps);
  const hider = environmentHider();
  return async (counter, group) => {
    const actionId = await ledger.entries.get(LATEST_CHARGED, counter);
    if (actionId === undefined) return {};
    const action = await ledger.findInTurn(actionId);
    const { args, context } = viewAction(action, false, hider);
    try {
      const by = textOf({ ...callOf(action), args, context });
      return groupOf(by) === group ? { by, actionId } : { actionId };
    } catch {
      return { actionId };
    }
  };
}
