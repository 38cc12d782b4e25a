import { isPlanId } from "../../core/plan-call.js";
import { EXIT, isRefusal } from "../exit.js";
import type { Decided } from "../output/decision.js";
import { describeAction } from "../output/describe.js";
import { describePlan } from "../output/describe-plan.js";
import { note } from "../output/print.js";
import { decideAction } from "./action.js";
import { decidePlan } from "./plan.js";
import { InputEnded, Prompt, type Reviewer } from "./prompt.js";

export interface ReviewOptions extends Omit<Reviewer, "prompt"> {
  isStdoutTaken: boolean;
  onDecided?(decided: Decided): Promise<void>;
}

/** Asks about each action or plan in turn, until they or the answers run out. */
export async function reviewEach(ids: Iterable<string> | AsyncIterable<string>, options: ReviewOptions): Promise<void> {
  const prompt = new Prompt(options.isStdoutTaken);
  try {
    for await (const id of ids) await reviewOne(id, { ...options, prompt });
  } catch (error) {
    if (!(error instanceof InputEnded)) throw error;
    note("Stopped. Whatever was not decided is still pending.");
  } finally {
    prompt.close();
  }
}

async function reviewOne(id: string, review: ReviewOptions & Reviewer): Promise<void> {
  const { gate, prompt } = review;
  const subject = await (isPlanId(id)
    ? gate.getPlan(id, { details: true, reveal: true })
    : gate.get(id, { reveal: true }));
  const isPlan = "planId" in subject;
  if (!isPlan && subject.plan && subject.awaitsPlan) return reviewOne(subject.plan.id, review);
  if (subject.status !== "pending") {
    note(`${isPlan ? "Plan" : "Action"} ${id} is ${subject.status}, so it is not waiting for a decision.`);
    process.exitCode = EXIT.failed;
    // A pipe's answer for this action would fall to the next one.
    if (!prompt.interactive) throw new InputEnded();
    return;
  }
  await prompt.show(isPlan ? describePlan(subject) : describeAction(subject));
  try {
    const outcome = await (isPlan ? decidePlan(subject, review) : decideAction(subject, review));
    if (outcome) await review.onDecided?.(outcome);
    else note(`Left ${id} pending.`);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    note(error.message);
    const canRetry = error.code === "edit_refused" || error.code === "stale_digest";
    if (canRetry && prompt.interactive) return reviewOne(id, review);
    process.exitCode = EXIT.failed;
  }
}
