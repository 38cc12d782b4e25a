import type { Action } from "../../../src/core/views.js";

/** It is decided with its whole plan, and never alone. */
export function waitsForPlan({ status, awaitsPlan }: Action): boolean {
  return status === "pending" && awaitsPlan === true;
}

/** A waiting plan is one entry: its first listed step, under the plan's id. The server does not fold a search. */
export function foldPlans(actions: Action[]): Action[] {
  const entries = actions.map((action) =>
    action.plan && waitsForPlan(action) ? { ...action, id: action.plan.id } : action,
  );
  return entries.filter(({ id }, index) => entries.findIndex((each) => each.id === id) === index);
}
