import type { VNode } from "preact";
import type { Me } from "../data/api.js";
import { Text } from "../parts/text.js";

/** It is on every page and cannot be closed, so that nobody takes observing for protection. */
export function ObserveBanner({ me: { observing } }: { me: Me }): VNode | null {
  if (!observing) return null;
  return (
    <aside class="observing" aria-label="Observe mode">
      {observing.enforce ? (
        <>
          <strong>Only observed, not enforced:</strong> <Text most={300}>{observing.unenforced.join(", ")}</Text>
        </>
      ) : (
        <>
          <strong>Observe mode is on.</strong> Tiers, rules and limits stop nothing. Calls run without approval.
        </>
      )}
    </aside>
  );
}
