import type { VNode } from "preact";
import { hasHappened } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { useLoad } from "../data/load.js";
import { linkTo } from "../data/place.js";
import { Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { titleOf } from "../words.js";

const MOST_SHOWN = 3;

/** The actions whose contradiction nobody has acknowledged. */
export function useContradicted(): Action[] {
  const { data } = useLoad<{ actions: Action[] }>("v1/contradictions", {
    on: ({ type, status }) =>
      type === "late_acceptance" || type === "acknowledged" || (status !== undefined && hasHappened(status)),
  });
  return data?.actions ?? [];
}

export function Contradictions(): VNode | null {
  const actions = useContradicted();
  if (actions.length === 0) return null;
  return (
    <Notice tone="doubt">
      <h2>Late news contradicts the record</h2>
      {actions.slice(0, MOST_SHOWN).map((action) => (
        <p key={action.id}>
          <a href={linkTo("unknown", action.id)}>
            <Text most={120}>{titleOf(action)}</Text>
          </a>
        </p>
      ))}
      {actions.length > MOST_SHOWN && <p class="hint">More follow as these are acknowledged.</p>}
    </Notice>
  );
}
