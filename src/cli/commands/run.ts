import { Option } from "commander";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { addVoterOptions } from "../decision.js";
import type { Program } from "../help.js";
import { wholeNumber } from "../options.js";
import type { RunFlags } from "../run/flags.js";
import { workspaceOption } from "../workspace.js";

export function addRun(program: Program): void {
  const command = program
    .command("run [task]")
    .description("have a model work on a task through the gate, or resume a run")
    .option("--model <provider:name>", "the provider is anthropic, openai, openai-responses or gemini")
    .option("--base-url <url>", "another server that speaks the provider's protocol")
    .option("--system <text>", "the system prompt")
    .option("--max-steps <count>", "the most turns in the whole run (default: 20)", wholeNumber(1))
    .option("--context-tokens <count>", "what each request is trimmed to (default: 100000)", wholeNumber(1))
    .option("--token-budget <count>", "stop once the run has used this many tokens", wholeNumber(1))
    .option("--max-output-tokens <count>", "the most tokens in one turn", wholeNumber(1))
    .addOption(new Option("--mode <mode>", "replaces the policy's mode").choices(["read_only", "workspace", "full"]))
    .addOption(workspaceOption())
    .option("--session <id>", "the session of its actions (default: the run's id)")
    .option("--allow-markup", "accept a task that holds script markup")
    .option("--wait", "wait for a held call to be decided elsewhere, instead of asking or pausing")
    .addOption(
      new Option("--resume <run-id>", "go on with a run").conflicts([
        "list",
        "cancel",
        "system",
        "session",
        "allowMarkup",
      ]),
    )
    .addOption(new Option("--cancel <run-id>", "end a run for good, and cancel its held calls").conflicts("list"))
    .option("--list", "list the runs, newest first")
    .notes(
      "The tools are those of the policy's `module` and `mcpServers`. At a terminal a held call is asked for as " +
        "in `review`, and elsewhere it pauses the run. The first Ctrl-C pauses the run once any running tool has " +
        "finished, and a second exits at once.",
      "It exits 0 if the run is done or paused, 1 if it failed or reached --max-steps, and 130 after Ctrl-C. " +
        "--json prints only the result.",
    );
  addVoterOptions(command).action(withContext(run));
}

async function run(context: Context, task: string | undefined, flags: RunFlags): Promise<void> {
  if (task !== undefined && (flags.list || flags.cancel !== undefined || flags.resume !== undefined)) {
    throw new CountersignError("invalid_usage", "A task cannot be given with --resume, --cancel or --list.");
  }
  if (flags.list) return (await import("../run/manage.js")).list(context, flags);
  if (flags.cancel !== undefined) return (await import("../run/manage.js")).cancel(context, flags.cancel, flags);
  return (await import("../run/start.js")).run(context, task, flags);
}
