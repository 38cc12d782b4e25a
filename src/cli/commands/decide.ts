import type { Command } from "commander";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { addVoterOptions, reportDecision, type VoterOptions, voterOf } from "../decision.js";
import { notes } from "../help.js";
import { withLedgerOf } from "../ledger.js";

interface RejectOptions extends VoterOptions {
  note?: string;
}

interface ApproveOptions extends RejectOptions {
  digest?: string;
  args?: string;
}

export function addApprove(program: Command): void {
  addVoterOptions(program.command("approve <id>"))
    .description("vote for a held action")
    .option("--note <text>", "a note for the record")
    .option("--digest <digest>", "approve only the version with this digest; needed after an edit")
    .option(
      "--args <json>",
      "replace all the arguments with this JSON object, which must pass the schema and the policy",
    )
    .addHelpText(
      "after",
      notes(
        "It loads no tool. The action is run by an open gate that has the tool, or by the next one to open before " +
          "it expires. Names and roles are taken on trust. --json prints the outcome.",
      ),
    )
    .action(withContext(approve));
}

async function approve(context: Context, id: string, options: ApproveOptions): Promise<void> {
  const { note, digest, args } = options;
  // The gate reads blank text as {}, so an unset shell variable would approve a call with no arguments.
  if (args?.trim() === "") throw new CountersignError("invalid_usage", "--args must be a JSON object.");
  const approval = { ...voterOf(options), note, digest, args };
  await withLedgerOf(id, context, async (gate) => reportDecision(gate, await gate.approve(id, approval), context));
}

export function addReject(program: Command): void {
  addVoterOptions(program.command("reject <id>"))
    .description("end a held action, so that it never runs")
    .option("--note <text>", "the reason, which the model is told")
    .action(withContext(reject));
}

async function reject(context: Context, id: string, options: RejectOptions): Promise<void> {
  const rejection = { ...voterOf(options), note: options.note };
  await withLedgerOf(id, context, async (gate) => reportDecision(gate, await gate.reject(id, rejection), context));
}
