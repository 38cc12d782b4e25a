import type { GrantTerms } from "../../core/grants.js";
import type { Prompt } from "./prompt.js";

/** The gate checks the answers, and words what is wrong with them. */
export async function askForTerms(prompt: Prompt, longest: string): Promise<GrantTerms> {
  const ask = async (question: string): Promise<string | undefined> => (await prompt.ask(question)) || undefined;
  const duration = await prompt.ask(`For how long? Such as 30m, and at most ${longest}: `);
  const when = await ask("Only where? Such as args.amount <= 100, or Enter for every call: ");
  const uses = await ask("At most how many calls? Enter for any number: ");
  const max = await ask("Up to how much in all? Enter for no limit: ");
  const sum = max && (await ask("Adding up what? Such as args.amount: "));
  return { for: duration, when, uses: uses === undefined ? undefined : Number(uses), sum, max };
}
