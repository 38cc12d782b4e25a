import type { VNode } from "preact";
import { useLoad } from "../data/load.js";
import { TimeLeft } from "../parts/time.js";
import { firstExpiryOf, type Plan, planPath } from "./standing.js";

/** The queue lists only a plan's first step, and a rule may give a later one less time. */
export function PlanTimeLeft({ id }: { id: string }): VNode | null {
  const { data } = useLoad<Plan>(planPath(id, "?details=true"), { on: ({ planId }) => planId === id });
  const until = data && firstExpiryOf(data);
  return until ? <TimeLeft until={until} /> : null;
}
