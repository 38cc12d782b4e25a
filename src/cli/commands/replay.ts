import { Option } from "commander";
import { withContext } from "../context.js";
import type { Program } from "../help.js";
import { filePath, pointInTime } from "../options.js";
import { addHistoryInputs, type ReplayFlags } from "../replay/inputs.js";

export function addReplay(program: Program): void {
  addHistoryInputs(program.command("replay"))
    .description("judge recorded conversations, or the ledger's history, under the policy, without running any tool")
    .option(
      "--against <old.yaml>",
      "the OLD policy: list each verdict that the configured, NEW policy changes, and exit 1 if any is looser",
      filePath,
    )
    .addOption(
      new Option("--now <time>", "the time at which every conversation takes place (default: the present)")
        .argParser(pointInTime)
        .conflicts("ledger"),
    )
    .option("--calls <out.jsonl>", "write the verdict on each call to this file")
    .notes(
      "A conversation is a row `{ id?, messages, tools? }` of up to 32 MiB, a bare list of messages, or a session " +
        "file of Claude Code or Codex. /dev/stdin reads a pipe. --ledger judges each call at its recorded time.",
      "A conversation's tools are its own, else those of --tools, else those of the policy's module. With none of " +
        "these, or with a module beside `mcpServers`, a tool that is not defined is taken to exist and to accept any " +
        "object. The tools that the policy declares are known too.",
      "Messages may be those of OpenAI's Chat Completions, Responses or Agents SDK, Anthropic, Gemini, the AI SDK " +
        "(UI or model), LangChain (serialised, stored or plain) or OpenTelemetry GenAI. Calls that the provider " +
        "runs are left out. A custom tool's text is `args.input`.",
      "A tool answers with its recorded result, and fails if that is marked as an error or a denial, or matches " +
        "--error-pattern. A call with no result succeeds.",
      "--json prints `{ conversations, calls, broken, verdicts, byTool, byRule, version? }`. --ledger adds `differing`, " +
        "the number of verdicts that are not the recorded ones, and `skipped`. --against adds `{ old, oldVersion?, new, " +
        "looser, stricter, other, changes }`.",
      "A row of --calls is `{ conversation, call, tool, verdict, rule?, approvers?, self? }`, where `call` " +
        "counts from 0. --ledger adds `action` and `recorded`, and --against adds `old`.",
      "It exits 1 if there was no call to judge, if a row was broken, or if --against finds a looser verdict.",
    )
    .action(
      withContext(async (context, files: string[], flags: ReplayFlags) =>
        (await import("../replay/replay.js")).replay(context, files, flags),
      ),
    );
}
