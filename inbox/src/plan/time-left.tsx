import type { VNode } from "preact";
import { TimeLeft } from "../parts/time.js";
import { firstExpiryOf, usePlan } from "./standing.js";

/** The queue lists only a plan's first step, and a rule may give a later one less time. */
export function PlanTimeLeft({ id }: { id: string }): VNode | null {
  const { data } = usePlan(id);
  const until = data && firstExpiryOf(data);
  return until ? <TimeLeft until={until} /> : null;
}
