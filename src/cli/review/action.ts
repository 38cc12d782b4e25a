import type { GrantTerms } from "../../core/grants.js";
import type { Outcome } from "../../core/outcome.js";
import type { Action } from "../../core/views.js";
import { servicesOf } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import type { JsonObject } from "../../util/json.js";
import { isRefusal } from "../exit.js";
import { note } from "../output/print.js";
import { formatCell } from "../output/table.js";
import { askForArguments, correct, describeChanges, isCorrection } from "./edit.js";
import { type Prompt, type Reviewer, rejectionIn, YES } from "./prompt.js";

const EDIT = /^e(?:dit)?$/i;
const GRANT = /^g(?:rant)?$/i;

/** Undefined when nothing was decided. Every vote names the digest that was shown. */
export async function decideAction(action: Action, reviewer: Reviewer): Promise<Outcome | undefined> {
  const { gate, voter, prompt } = reviewer;
  const { id, tool, digest, input } = action;
  const args = input ?? action.args;
  const longestGrant = action.tier < 4 ? servicesOf(gate).policy.data.approval?.grants : undefined;
  const choices = `[y]es, [n]o [note], [e]dit, ${longestGrant ? "[g]rant, " : ""}field=value, Enter to skip`;
  for (;;) {
    const answer = await prompt.ask(`Approve ${formatCell(tool, 40)}? ${choices}: `);
    if (YES.test(answer)) return gate.approve(id, { ...voter, digest });
    if (longestGrant && GRANT.test(answer)) return approveAndGrant(action, longestGrant, reviewer);
    if (!EDIT.test(answer) && !isCorrection(answer)) {
      const rejection = rejectionIn(answer);
      return rejection && gate.reject(id, { ...voter, ...rejection });
    }
    const edited = isCorrection(answer) ? correct(prompt, args, answer) : await askForArguments(prompt, args);
    // A correction that could not be read gives back the same object.
    if (edited === args) continue;
    const confirmed = await confirmEdit(prompt, args, edited);
    return confirmed && gate.approve(id, { ...voter, digest, [input ? "input" : "args"]: confirmed });
  }
}

/** Shows the changes, and takes further corrections. Undefined unless the last answer is yes. */
async function confirmEdit(prompt: Prompt, args: JsonObject, edited: JsonObject): Promise<JsonObject | undefined> {
  await prompt.show([["Changes", describeChanges(args, edited).join("\n") || "none"]]);
  const answer = await prompt.ask("Approve with these changes? [y]es, field=value, Enter to skip: ");
  if (isCorrection(answer)) return confirmEdit(prompt, args, correct(prompt, edited, answer));
  return YES.test(answer) ? edited : undefined;
}

/** Shows what the grant would cover. Undefined unless the answer to that is yes. */
async function approveAndGrant(action: Action, longest: string, reviewer: Reviewer): Promise<Outcome | undefined> {
  const { id, digest } = action;
  const { gate, voter, prompt } = reviewer;
  const grant = await askForTerms(prompt, longest);
  let covers: string;
  try {
    ({ covers } = await servicesOf(gate).previewGrant(id, { ...voter, grant }));
  } catch (error) {
    if (!isRefusal(error) && !(error instanceof CountersignError && error.code === "invalid_usage")) throw error;
    prompt.refuseAnswer(error.message.replace("previewGrant: grant.", "No grant was made. "));
    return decideAction(action, reviewer);
  }
  await prompt.show([["Grant", covers]]);
  if (!YES.test(await prompt.ask("Approve this call, and make this grant? [y]es, Enter to skip: "))) return undefined;
  const outcome = await gate.approve(id, { ...voter, digest, grant });
  if (outcome.grant) note(`Made the grant ${outcome.grant.id}. End it with countersign grant revoke.`);
  return outcome;
}

/** The gate checks the answers, and words what is wrong with them. */
async function askForTerms(prompt: Prompt, longest: string): Promise<GrantTerms> {
  const ask = async (question: string): Promise<string | undefined> => (await prompt.ask(question)) || undefined;
  const duration = await prompt.ask(`For how long? Such as 30m, and at most ${longest}: `);
  const when = await ask("Only where? Such as args.amount <= 100, or Enter for every call: ");
  const uses = await ask("At most how many calls? Enter for any number: ");
  const max = await ask("Up to how much in all? Enter for no limit: ");
  const sum = max && (await ask("Adding up what? Such as args.amount: "));
  return { for: duration, when, uses: uses === undefined ? undefined : Number(uses), sum, max };
}
