import { combineApprovers, describeApprovers } from "../core/approvers.js";
import type { Outcome } from "../core/outcome.js";
import type { Action } from "../core/views.js";
import type { Proposal } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { ageOf, type EarlierCall, EXPECTATIONS, type PolicyTest } from "../policy/tests-schema.js";
import { type Judged, ScratchGate } from "../replay/scratch-gate.js";
import { toolsCalledIn } from "../replay/tool-choice.js";
import { formatDuration, parseDuration } from "../util/duration.js";
import { CountersignError, ToolError } from "../util/errors.js";
import type { Json, Path } from "../util/json.js";
import { clip, didYouMean, sentence } from "../util/text.js";
import { typedTime } from "../util/time.js";
import type { Finding } from "./finding.js";
import type { Toolbox } from "./toolbox.js";

/** A Tuesday at noon. It is fixed, so that a test which passes today passes tomorrow. */
const DEFAULT_NOW = "2030-01-01T12:00:00Z";

/** Runs each test on a ledger of its own. A test that fails gives exactly one problem. */
export async function runTests(loaded: LoadedPolicy, toolbox: Toolbox): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, test] of (loaded.policy.data.tests ?? []).entries()) {
    const found = await runTest(loaded, toolbox, test);
    if (!found) continue;
    const message = test.name === undefined ? found.message : `"${test.name}": ${found.message}`;
    findings.push({ level: found.level, path: ["tests", index, ...(found.path ?? [])], message });
  }
  return findings;
}

async function runTest(loaded: LoadedPolicy, toolbox: Toolbox, test: PolicyTest): Promise<Finding | undefined> {
  const now = typedTime(test.now ?? DEFAULT_NOW);
  // The tools' own faults have been reported already.
  const scratch = await ScratchGate.open(loaded, now, () => {});
  try {
    const known = { tools: toolbox.tools.map(({ outline }) => outline), areAll: toolbox.isComplete };
    scratch.addTools(toolsCalledIn({ calls: [...(test.given ?? []), test] }, known));
    for (const [index, call] of (test.given ?? []).entries()) {
      scratch.setClock(now - ageOf(call));
      const refusal = await addToHistory(scratch, test, call, index);
      if (refusal === undefined) continue;
      const message = `this earlier call did not become history. ${refusal}${toolHint(call.tool, toolbox, false)}`;
      return failure(message, ["given", index]);
    }
    scratch.setClock(now);
    const lifted = test.expect === "previewed" ? { dryRun: undefined } : {};
    const judged = await scratch.propose({ ...proposalOf(test, test), ...lifted }, () => undefined);
    return assess(test, judged, await scratch.gate.get(judged.outcome.actionId), toolbox);
  } catch (error) {
    if (error instanceof CountersignError && error.code === "invalid_usage") return failure(error.message);
    throw error;
  } finally {
    await scratch.close();
  }
}

function proposalOf(test: PolicyTest, call: EarlierCall): Proposal {
  const { tool, args, confidence, context, session = "test", principal = test.principal } = call;
  return { session, tool, args, confidence, context: context ?? undefined, principal: { id: "agent", ...principal } };
}

/** Makes an earlier call happen, past any hold. If it cannot, says why. */
async function addToHistory(
  scratch: ScratchGate,
  test: PolicyTest,
  call: EarlierCall,
  index: number,
): Promise<string | undefined> {
  const { result, error, times = 1 } = call;
  const standIn = (): Json | undefined => {
    if (error !== undefined) throw new ToolError(error);
    return result as Json | undefined;
  };
  for (let time = 1; time <= times; time++) {
    // With keys of their own, identical calls each happen. The tested call still finds them by its arguments.
    let { outcome } = await scratch.propose({ ...proposalOf(test, call), requestKey: `${index}.${time}` }, standIn);
    if (call.held) {
      if (outcome.status === "pending") continue;
      return `It is to be held, but was ${outcome.status}.`;
    }
    if (outcome.status === "pending") outcome = await scratch.approve(outcome.actionId, standIn);
    if (outcome.status === "failed" || (outcome.status === "executed" && outcome.code === undefined)) continue;
    const why = describeVerdict(outcome.status, outcome, await scratch.gate.get(outcome.actionId));
    return `${times > 1 ? `Call ${time} of ${times}` : "It"} was ${why}`;
  }
  return undefined;
}

function assess(test: PolicyTest, { ruling, outcome }: Judged, action: Action, toolbox: Toolbox): Finding | undefined {
  const verdict = outcome.status === "previewed" ? outcome.status : ruling.verdict;
  const hint = toolHint(test.tool, toolbox, test.expect === "invalid" || (verdict === "asked" && action.tier === 4));
  const happened = `${test.tool} was ${describeVerdict(verdict, outcome, action)}${hint}`;
  const expected = `expected ${test.expect}${test.rule === undefined ? "" : ` by "${test.rule}"`}`;
  const rules = verdict === "duplicate" ? [] : decidingRules(action);
  if (verdict !== EXPECTATIONS[test.expect] || (test.rule !== undefined && !rules.includes(test.rule))) {
    return failure(`${expected}, but ${happened}`);
  }
  if (test.approvers !== undefined) {
    const demands = [test.approvers].flat().map((demand, stage) => ({ quorum: 1, stage, ...demand }));
    const [wanted, needed] = [combineApprovers(demands), action.approvers ?? []].map((list) =>
      describeApprovers(list.toSorted((left, right) => (left.role ?? "").localeCompare(right.role ?? ""))),
    );
    if (wanted !== needed) return failure(`expected it to need ${wanted}, but it needs ${needed || "nobody"}.`);
  }
  if (test.expires !== undefined) {
    const waitMs = Date.parse(action.expiresAt ?? action.createdAt) - Date.parse(action.createdAt);
    if (waitMs !== parseDuration(test.expires))
      return failure(
        `expected it to wait ${test.expires}, but it ${waitMs ? `waits ${formatDuration(waitMs)}` : "is not held"}.`,
      );
  }
  if (test.message !== undefined && !outcome.message.includes(test.message)) {
    return failure(`expected the model to be told "${test.message}", but it was told: ${outcome.message}`);
  }
  const isByAccident = test.message === undefined && ["rule_error", "unknown_tool"].includes(outcome.code ?? "");
  return isByAccident ? { level: "warning", message: `it may pass by accident: ${happened}` } : undefined;
}

/** Several rules and limits can give one verdict, and their order is irrelevant. */
function decidingRules({ verdict, explanation }: Action): string[] {
  const outvoted = (explanation?.rules ?? []).filter(({ then }) => then !== verdict?.decision);
  return (verdict?.matched ?? []).filter((name) => !outvoted.some((rule) => rule.name === name));
}

/** The verdict, who gave it, and why. */
function describeVerdict(verdict: string, { status, rule }: Outcome, { detail, tier }: Action): string {
  if (status === "duplicate") return "a duplicate of an earlier call.";
  const why = detail ?? (rule === undefined && verdict === "allowed" ? `It has tier ${tier}, and no rule matched` : "");
  return sentence(`${verdict}${rule === undefined ? "" : ` by "${rule}"`}${why && `: ${clip(why, 600)}`}`);
}

/** For a tool that is not known. `mayMatter` says that its schema or its own tier could have changed the verdict. */
function toolHint(tool: string, { tools, isComplete }: Toolbox, mayMatter: boolean): string {
  const names = tools.map(({ name }) => name);
  if (names.includes(tool)) return "";
  if (isComplete) return didYouMean(tool, names);
  return mayMatter ? " The tool's definition is not known. Name a module in the policy, or a list with --tools." : "";
}

function failure(message: string, path?: Path): Finding {
  return { level: "problem", path, message };
}
