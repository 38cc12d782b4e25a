import type { LoadedPolicy } from "../policy/load.js";
import { placeIn } from "../policy/yaml.js";
import { formatPath } from "../util/json.js";
import type { Finding } from "./finding.js";
import { type Linted, lintTools } from "./lint.js";
import { runTests } from "./policy-tests.js";
import { hiddenContext, strayArguments, unmatchedPatterns } from "./references.js";
import { loadToolbox, type ToolSources } from "./toolbox.js";
import { typeCheck } from "./type-check.js";

interface CheckReport {
  tools: number;
  tests: { passed: number; failed: number };
  /** Those about a part of the policy start with `file:line:column`. */
  problems: string[];
  warnings: string[];
  lint: Linted["all"];
}

/** Everything that can be found wrong with a valid policy and its tools. The policy's ledger is not opened. */
export async function checkPolicy(
  loaded: LoadedPolicy,
  options: ToolSources & { lint: boolean },
): Promise<CheckReport> {
  const { policy } = loaded;
  const toolbox = await loadToolbox(loaded, options);
  const tested = await runTests(loaded, toolbox);
  const linted = lintTools(toolbox.tools.filter(({ name }) => options.lint && policy.allows(name)));
  const findings = [
    ...toolbox.findings,
    ...[unmatchedPatterns, strayArguments, hiddenContext, typeCheck].flatMap((check) => check(policy, toolbox)),
    ...tested,
    ...linted.findings,
  ];
  const linesOf = (wanted: Finding["level"]): string[] =>
    findings
      .filter(({ level }) => level === wanted)
      .map(({ path, message }) => (path ? `${placeIn(policy, path)}: ${formatPath(path)}: ${message}` : message));
  const failed = tested.filter(({ level }) => level === "problem").length;
  return {
    tools: toolbox.tools.length,
    tests: { passed: (policy.data.tests?.length ?? 0) - failed, failed },
    problems: linesOf("problem"),
    warnings: linesOf("warning"),
    lint: linted.all,
  };
}
