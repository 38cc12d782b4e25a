import type { Approval } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { addVoterOptions, reportDecision, type VoterOptions, voterOf } from "../decision.js";
import type { Program } from "../help.js";
import { withLedgerOf } from "../ledger.js";

type DecisionOptions = VoterOptions & Pick<Approval, "note" | "digest"> & { args?: string };

export function addApprove(program: Program): void {
  addVoterOptions(program.command("approve <id>"))
    .description("vote for a held action")
    .option("--note <text>", "a note for the record")
    .option("--digest <digest>", "approve only the version with this digest; needed after an edit")
    .option(
      "--args <json>",
      "replace all the arguments with this JSON object, which must pass the schema and the policy",
    )
    .notes(
      "It loads no tool. The action is run by an open gate that has the tool, or by the next one to open before " +
        "it expires. Names and roles are taken on trust. --json prints the outcome.",
    )
    .action(withContext(approve));
}

async function approve(context: Context, id: string, options: DecisionOptions): Promise<void> {
  const { note, digest, args } = options;
  // The gate reads blank text as {}, so an unset shell variable would approve a call with no arguments.
  if (args?.trim() === "") throw new CountersignError("invalid_usage", "--args must be a JSON object.");
  const approval = { ...voterOf(options), note, digest, args };
  await withLedgerOf(id, context, async (gate) => reportDecision(gate, await gate.approve(id, approval), context));
}

export function addReject(program: Program): void {
  addVoterOptions(program.command("reject <id>"))
    .description("end a held action, so that it never runs")
    .option("--note <text>", "the reason, which the model is told")
    .action(withContext(reject));
}

async function reject(context: Context, id: string, options: DecisionOptions): Promise<void> {
  const rejection = { ...voterOf(options), note: options.note };
  await withLedgerOf(id, context, async (gate) => reportDecision(gate, await gate.reject(id, rejection), context));
}
