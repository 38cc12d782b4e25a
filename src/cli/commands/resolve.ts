import { Option } from "commander";
import type { Resolution } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import { type Context, withContext } from "../context.js";
import { addByOption, addVoterOptions, osUser, type VoterOptions, voterOf } from "../decision.js";
import type { Program } from "../help.js";
import { withLedgerOf } from "../ledger.js";
import { wholeNumber } from "../options.js";
import { print, printJson } from "../output/print.js";

const RESULT_BOUNDS = { argsBytes: Infinity, argsDepth: 64 };

type ResolveOptions = VoterOptions & Partial<Resolution> & { notExecuted?: boolean; result?: string };

export function addResolve(program: Program): void {
  addVoterOptions(program.command("resolve <id>"))
    .description("record whether an unknown action took effect")
    .option("--executed", "it took effect")
    .addOption(
      new Option("--not-executed", "it did not, so the same call may run again").conflicts([
        "executed",
        "elsewhere",
        "result",
      ]),
    )
    .option("--elsewhere", "with --executed: it is still held here, as after a restore")
    .option("--result <json>", "what the tool would have returned")
    .option("--attempt <number>", "refuse if it has been tried again since this attempt", wholeNumber(1))
    .option("--note <text>", "a note for the record")
    .notes(
      "Ask the outside system first. --not-executed is refused until the attempt's lease and timeout have " +
        "passed. Give --result if the model or the tool's undo needs one, and --role if approving the action took " +
        "one.",
    )
    .action(withContext(resolve));
}

async function resolve(context: Context, id: string, options: ResolveOptions): Promise<void> {
  const { executed = false, notExecuted, elsewhere, attempt, note } = options;
  if (!executed && !notExecuted) {
    throw new CountersignError("invalid_usage", "Say what happened, with --executed or --not-executed.");
  }
  const result = options.result === undefined ? undefined : await readResult(options.result);
  const outcome = await withLedgerOf(id, context, "write", (gate) =>
    gate.resolve(id, { ...voterOf(options), executed, elsewhere, result, attempt, note }),
  );
  const finding = executed ? "took effect" : "did not take effect. The same call may now run again";
  await (context.json ? printJson(outcome) : print(`Recorded: ${id} ${finding}.`));
}

// An inverse may later rely on the result, so a long id in it must not be rounded.
async function readResult(text: string): Promise<Json> {
  const { parseStrictly } = await import("../../util/strict-json.js");
  try {
    return parseStrictly(text, RESULT_BOUNDS);
  } catch (error) {
    const rule = "--result must be one JSON value, with no key twice, and with very long numbers in quotes.";
    throw new CountersignError("invalid_usage", rule, { cause: error });
  }
}

export function addAcknowledge(program: Program): void {
  addByOption(program.command("acknowledge <id>"))
    .description("record that you have seen an action's contradiction")
    .option("--note <text>", "a note for the record")
    .action(withContext(acknowledge));
}

async function acknowledge(context: Context, id: string, { by = osUser(), note }: Partial<Resolution>): Promise<void> {
  const outcome = await withLedgerOf(id, context, "write", (gate) => gate.acknowledge(id, { by, note }));
  await (context.json ? printJson(outcome) : print(`Acknowledged. ${id} stays ${outcome.status}.`));
}
