import type { Outcome } from "../../core/outcome.js";
import { isPlanId } from "../../core/plan-call.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import type { Action } from "../../core/views.js";
import { type Gate, servicesOf } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import type { JsonObject } from "../../util/json.js";
import type { Context } from "../context.js";
import { reportDecision, type Voter } from "../decision.js";
import { EXIT, isRefusal } from "../exit.js";
import { describeAction } from "../output/describe.js";
import { describePlan } from "../output/describe-plan.js";
import { type Field, formatFields } from "../output/fields.js";
import { note, writeLines } from "../output/print.js";
import { formatCell } from "../output/table.js";
import { reportPlanDecision } from "../plan-decision.js";
import { askForArguments, correct, describeChanges, isCorrection } from "./edit.js";
import { askForTerms } from "./grant.js";
import { decidePlan } from "./plan.js";
import { InputEnded, NO, Prompt, YES } from "./prompt.js";

const EDIT = /^e(?:dit)?$/i;
const GRANT = /^g(?:rant)?$/i;

interface Review {
  gate: Gate;
  voter: Voter;
  context: Context;
  prompt: Prompt;
  report(outcome: Outcome | PlanOutcome): Promise<void>;
}

/** Asks about each action in turn, until they or the answers run out. */
export async function reviewActions(
  ids: Iterable<string> | AsyncIterable<string>,
  gate: Gate,
  voter: Voter,
  context: Context,
  report: Review["report"] = (outcome) =>
    "planId" in outcome ? reportPlanDecision(outcome, context, "line") : reportDecision(gate, outcome, context, "line"),
): Promise<void> {
  const prompt = new Prompt();
  try {
    for await (const id of ids) await reviewAction(id, { gate, voter, context, prompt, report });
  } catch (error) {
    if (!(error instanceof InputEnded)) throw error;
    note("Stopped. Whatever was not decided is still pending.");
  } finally {
    prompt.close();
  }
}

async function reviewAction(id: string, review: Review): Promise<void> {
  const { gate, prompt } = review;
  const subject = await (isPlanId(id)
    ? gate.getPlan(id, { details: true, reveal: true })
    : gate.get(id, { reveal: true }));
  const isPlan = "planId" in subject;
  if (!isPlan && subject.plan && subject.awaitsPlan) return reviewAction(subject.plan.id, review);
  if (subject.status !== "pending") {
    note(`${isPlan ? "Plan" : "Action"} ${id} is ${subject.status}, so it is not waiting for a decision.`);
    process.exitCode = EXIT.failed;
    // A pipe's answer for this action would fall to the next one.
    if (!prompt.interactive) throw new InputEnded();
    return;
  }
  await display(isPlan ? describePlan(subject) : describeAction(subject), review);
  try {
    const outcome = await (isPlan ? decidePlan(subject, review) : decide(subject, review));
    if (outcome) await review.report(outcome);
    else note(`Left ${id} pending.`);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    note(error.message);
    const canRetry = error.code === "edit_refused" || error.code === "stale_digest";
    if (canRetry && prompt.interactive) return reviewAction(id, review);
    process.exitCode = EXIT.failed;
  }
}

/** Undefined when nothing was decided. Every vote names the digest that was shown. */
async function decide(action: Action, review: Review): Promise<Outcome | undefined> {
  const { gate, voter, prompt } = review;
  const { id, tool, digest, input } = action;
  const args = input ?? action.args;
  const longestGrant = action.tier < 4 ? servicesOf(gate).policy.data.approval?.grants : undefined;
  const question = `Approve ${formatCell(tool, 40)}? [y]es, [n]o [note], [e]dit, ${longestGrant ? "[g]rant, " : ""}field=value, Enter to skip: `;
  for (;;) {
    const answer = await prompt.ask(question);
    if (YES.test(answer)) return gate.approve(id, { ...voter, digest });
    if (longestGrant && GRANT.test(answer)) return approveAndGrant(action, longestGrant, review);
    if (!EDIT.test(answer) && !isCorrection(answer)) {
      const refusal = NO.exec(answer);
      return refusal ? gate.reject(id, { ...voter, note: refusal.groups?.note || undefined }) : undefined;
    }
    const edited = isCorrection(answer) ? correct(prompt, args, answer) : await askForArguments(prompt, args);
    // A correction that could not be read gives back the same object.
    if (edited === args) continue;
    const confirmed = await confirm(args, edited, review);
    return confirmed && gate.approve(id, { ...voter, digest, [input ? "input" : "args"]: confirmed });
  }
}

/** Shows what the grant would cover. Undefined unless the answer to that is yes. */
async function approveAndGrant(action: Action, longest: string, review: Review): Promise<Outcome | undefined> {
  const { id, digest } = action;
  const { gate, voter, prompt } = review;
  const grant = await askForTerms(prompt, longest);
  let covers: string;
  try {
    ({ covers } = await gate.previewGrant(id, { ...voter, grant }));
  } catch (error) {
    if (!isRefusal(error) && !(error instanceof CountersignError && error.code === "invalid_usage")) throw error;
    note(error.message.replace("previewGrant: grant.", "No grant was made. "));
    if (prompt.interactive) return decide(action, review);
    // A pipe's yes was meant for this grant, and would fall to the next action.
    process.exitCode = EXIT.failed;
    throw new InputEnded();
  }
  await display([["Grant", covers]], review);
  if (!YES.test(await prompt.ask("Approve this call, and make this grant? [y]es, Enter to skip: "))) return undefined;
  const outcome = await gate.approve(id, { ...voter, digest, grant });
  if (outcome.grant) note(`Made the grant ${outcome.grant.id}. End it with countersign grant revoke.`);
  return outcome;
}

/** Shows the changes, and takes further corrections. Undefined unless the last answer is yes. */
async function confirm(args: JsonObject, edited: JsonObject, review: Review): Promise<JsonObject | undefined> {
  const { prompt } = review;
  await display([["Changes", describeChanges(args, edited).join("\n") || "none"]], review);
  const answer = await prompt.ask("Approve with these changes? [y]es, field=value, Enter to skip: ");
  if (isCorrection(answer)) return confirm(args, correct(prompt, edited, answer), review);
  return YES.test(answer) ? edited : undefined;
}

/** On stdout, unless that is kept for JSON, or is redirected away from the person who answers. */
function display(fields: readonly Field[], { context, prompt }: Review): Promise<void> {
  const stream = context.json || (prompt.interactive && !process.stdout.isTTY) ? process.stderr : process.stdout;
  return writeLines(stream, ["", ...formatFields(fields, stream.columns), ""]);
}
