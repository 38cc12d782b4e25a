import { describeObserving } from "../../core/observe.js";
import { POLICY_FILE } from "../../policy/project.js";
import { CountersignError } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { type Context, policyFileOf, policyOf, withContext } from "../context.js";
import { EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { repeatable } from "../options.js";
import { divertConsole, note, print, printJson } from "../output/print.js";

interface CheckFlags {
  tools?: string[];
  strict?: boolean;
  lint: boolean;
  servers: boolean;
}

export function addCheck(program: Program): void {
  program
    .command("check")
    .description("validate the policy, run its tests, and check it against its tools, without running any tool")
    .option("--tools <file>", "tool definitions, beside those of the module and the servers (repeatable)", repeatable)
    .option("--strict", "exit 1 on a warning too")
    .option("--no-lint", "leave out the advice on tools")
    .option("--no-servers", "do not start the policy's MCP servers to list their tools")
    .notes(
      "It does not open the ledger. A failed test or another problem exits 1, and a missing or invalid policy " +
        "exits 2. --json prints `{ ok, file, version, enforce, unenforced, rules, limits, tools, tests, " +
        "problems, warnings, lint }`.",
      "A --tools file holds OpenAI, Anthropic, Gemini or MCP definitions, as JSON or JSON Lines.",
    )
    .action(withContext(check));
}

async function check(context: Context, { tools: files = [], strict, lint, servers }: CheckFlags): Promise<void> {
  const file = policyFileOf(context);
  if (file === undefined) {
    const hint = "Write one with countersign init, or name one with --config.";
    throw new CountersignError("invalid_usage", `There is no ${POLICY_FILE} in this folder or above it. ${hint}`);
  }
  const [loaded, { checkPolicy }] = await Promise.all([policyOf(context), import("../../check/check.js")]);
  divertConsole();
  const report = await checkPolicy(loaded, { files, lint, servers });
  const { tools, tests, problems, warnings } = report;
  const { rules, limits, data, version, enforce, unenforced } = loaded.policy;
  // An empty policy is valid, but it is also what a failed save leaves.
  if (Object.keys(data).every((key) => key === "$schema"))
    warnings.push(`${file} sets nothing, so every default applies.`);

  const ok = problems.length === 0 && !(strict && warnings.length > 0);
  if (!ok) process.exitCode = EXIT.failed;
  const about = { file, version, enforce, unenforced, rules: rules.length, limits: limits.length };
  if (context.json) return printJson({ ok, ...about, ...report });

  for (const warning of warnings) note(`Warning: ${warning}`);
  const toolCount = tools === 0 ? "no tools to check against" : count(tools, "tool");
  const contents = `${count(rules.length, "rule")}, ${count(limits.length, "limit")}, ${toolCount}`;
  const faults = problems.length > 0 ? count(problems.length, "problem") : count(warnings.length, "warning");
  const total = tests.passed + tests.failed;
  const tested = total === 0 ? "" : ` ${tests.failed > 0 ? `${tests.passed} of ` : ""}${count(total, "test")} passed.`;
  // It is a choice and no fault, so --strict lets it pass.
  const observing = describeObserving(loaded.policy) ?? [];
  await print([problems, observing, `${file} ${ok ? `is valid: ${contents}` : `has ${faults}`}.${tested}`].flat());
}
