import { type ActionFilter, everyAction, type Gate } from "../../gate/index.js";
import { type Context, withContext } from "../context.js";
import { addVoterOptions, type VoterOptions, voterOf } from "../decision.js";
import type { Program } from "../help.js";
import { withLedger, withLedgerOf } from "../ledger.js";
import { addActionFilters } from "../options.js";
import { reportDecision } from "../output/decision.js";
import { note } from "../output/print.js";

type ReviewFlags = VoterOptions & Pick<ActionFilter, "session" | "tenant" | "tool">;

export function addReview(program: Program): void {
  addActionFilters(addVoterOptions(program.command("review [id]")))
    .description("go through pending actions and plans, and answer yes, no or edit to each")
    .notes(
      "`y` approves the version that was shown. `n` rejects, and a note may follow it. `e` takes new arguments, " +
        "and `field=value` corrects one field; either shows the change, and approves on a further `y`. Anything " +
        "else leaves the action pending, and Ctrl-C leaves the rest too.",
      "After `e`, give one JSON object, or press Enter to go field by field: Enter keeps a value, `-` removes " +
        "the field, a text field takes what you type, and any other takes JSON.",
      "Where the policy has `approval.grants`, `g` asks for a grant's terms, shows what it would cover, and on a " +
        "further `y` approves the call and makes the grant.",
      "A plan is one question. `w 3,7-9` approves it without those steps, which are counted from 1.",
      "From a pipe, each line answers one question, so a script should name the action or use `approve " +
        "--digest`. --json prints one line for each outcome.",
    )
    .action(withContext(review));
}

async function review(context: Context, id: string | undefined, options: ReviewFlags): Promise<void> {
  const { by, role, ...filter } = options;
  const voter = voterOf({ by, role });
  const { reviewEach } = await import("../review/dialogue.js");
  const ask = (gate: Gate): Promise<void> =>
    reviewEach(id === undefined ? pendingIds(gate, filter) : [id], {
      gate,
      voter,
      isStdoutTaken: context.json,
      onDecided: (decided) => reportDecision(gate, decided, context, "line"),
    });
  await (id === undefined ? withLedger(context, "write", ask) : withLedgerOf(id, context, "write", ask));
}

async function* pendingIds(gate: Gate, filter: ActionFilter): AsyncGenerator<string> {
  let empty = true;
  for await (const { id } of everyAction(gate, { ...filter, status: "pending", foldPlans: true })) {
    empty = false;
    yield id;
  }
  if (empty) note("Nothing is pending.");
}
