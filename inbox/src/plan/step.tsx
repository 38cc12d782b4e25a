// What a step's own page says of its plan.
import type { VNode } from "preact";
import type { Action } from "../../../src/core/views.js";
import { linkTo, place } from "../data/place.js";
import { Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { titleOfPlan } from "../words.js";

export function linkToPlan({ plan }: Action): string {
  return linkTo(place.value.section, plan?.id, place.value.query);
}

export function InPlan({ action }: { action: Action }): VNode | null {
  if (!action.plan) return null;
  return (
    <Notice tone="plain">
      <p>
        Step {action.plan.position + 1} of {action.plan.size} in the plan{" "}
        <a href={linkToPlan(action)}>
          <Text most={200}>{titleOfPlan(action)}</Text>
        </a>
      </p>
    </Notice>
  );
}
