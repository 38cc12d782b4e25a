import type { PlanOutcome } from "../../core/plan-outcome.js";
import { messageOf } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { positionsIn } from "../decision.js";
import { EXIT } from "../exit.js";
import { note } from "../output/print.js";
import { type Reviewer, rejectionIn, YES } from "./prompt.js";

// A bare "skip" means "not now", as Enter does, so the word for leaving steps out is another.
const WITHOUT = /^w(?:ithout)?\s*(?<steps>\d.*)$/i;

/** Undefined when nothing was decided. The vote names the digest that was shown. */
export async function decidePlan(
  plan: PlanOutcome,
  { gate, voter, prompt }: Reviewer,
): Promise<PlanOutcome | undefined> {
  const { planId, digest, steps } = plan;
  const waiting = count(steps.filter(({ status }) => status === "pending").length, "step");
  for (;;) {
    const answer = await prompt.ask(`Approve ${waiting}? [y]es, [w]ithout 3,7-9, [n]o [note], Enter to skip: `);
    if (YES.test(answer)) return gate.approvePlan(planId, { ...voter, digest });
    const rejection = rejectionIn(answer);
    if (rejection) return gate.rejectPlan(planId, { ...voter, ...rejection });
    const without = WITHOUT.exec(answer)?.groups?.steps;
    if (without === undefined) return undefined;
    let skip: number[];
    try {
      skip = positionsIn(without, plan);
    } catch (error) {
      note(messageOf(error));
      if (prompt.interactive) continue;
      // A pipe's next line was meant for the next question.
      process.exitCode = EXIT.failed;
      return undefined;
    }
    return gate.approvePlan(planId, { ...voter, digest, skip });
  }
}
