import Big from "big.js";
import { formatDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { extend } from "../util/json.js";
import { clip, sentence } from "../util/text.js";
import type { Approvers, Explanation, OutcomeCode, Verdict } from "./action.js";
import { combineApprovers } from "./approvers.js";
import { counterId, counterWithout, type Owner, UNMEASURED } from "./charges.js";
import { callsWith } from "./record.js";
import { type Call, type Limit, OverBudget, type Rulebook, type Situation, type Work } from "./rulebook.js";
import type { Meter, World } from "./step.js";

/** What one rule, limit or other check decided about a call. */
export interface Finding {
  then: Verdict["decision"];
  /** The rule or limit that decided. */
  name?: string;
  code?: OutcomeCode;
  detail: string;
  approvers?: Approvers;
}

export interface Judgement {
  verdict: Verdict;
  code?: OutcomeCode;
  detail?: string;
  explanation?: Explanation;
  /** Whom to ask, if the decision is `ask`. */
  approvers: Approvers[];
}

/** Past this much work, a step is too costly to run again for each new fact that it asks for. */
const COSTLY_STEPS = 100_000;

/** The matching rules. A rule that cannot be evaluated denies. `world.action`, if any, is the call being judged. */
export function applyRules(
  world: World,
  { rules }: Rulebook,
  call: Call & Owner,
  work: Work = { steps: 0 },
): Finding[] {
  const findings: Finding[] = [];
  let situation: Situation | undefined;
  for (const rule of rules) {
    if (!rule.covers(call.tool)) continue;
    situation ??= situationOf(world, call);
    const { name, then, reason, approvers } = rule;
    try {
      if (!rule.matches(situation, work)) continue;
      const detail = reason === undefined ? ruleApplies(name) : sentence(reason(situation));
      findings.push({ name, then, approvers, detail, code: "rule" });
    } catch (error) {
      const detail = sentence(`The rule "${name}" could not be evaluated: ${clip(messageOf(error), 300)}`);
      findings.push({ name, then: "deny", detail, code: "rule_error" });
      // The call is denied whatever the other rules say, and each could cost as much again.
      if (error instanceof OverBudget) break;
    }
  }
  if (work.steps > COSTLY_STEPS) world.facts.wantsWhole = true;
  return findings;
}

function ruleApplies(name: string): string {
  return `The rule "${name}" applies.`;
}

function situationOf({ now, session, action, facts }: World, call: Call & Owner): Situation {
  return extend(call, {
    now,
    calls: callsWith(session, call.tool, action ? -1 : 0),
    tainted: session?.tainted ?? false,
    facts,
  });
}

/**
 * The state of each limit that covers the call, and those that it would pass. An amount that cannot be measured denies.
 * With `beside` set to `claimed`, the amounts that held actions have only reserved are left out.
 */
function applyLimits(
  world: World,
  { limits }: Rulebook,
  call: Call & Owner,
  beside: "reserved" | "claimed",
  work: Work,
): { findings: Finding[]; states: Explanation["limits"] } {
  const findings: Finding[] = [];
  const states: Explanation["limits"] = [];
  for (const limit of limits) {
    const { name, max, then, reason, approvers } = limit;
    const meter = world.meters.find(({ key }) => key === limit.meterKey);
    if (!meter) continue;
    let amount: string;
    try {
      amount = limit.measure?.(call, work) ?? "1";
    } catch (error) {
      const detail = sentence(`The limit "${name}" cannot count ${meter.sum}: ${clip(messageOf(error), 300)}`);
      findings.push({ name, then: "deny", code: "invalid_amount", detail });
      if (error instanceof OverBudget) break;
      continue;
    }
    const totalOf = (each: Meter): string => counterWithout(world, each, counterId(each, call), world.action).total;
    const held = beside === "claimed" ? world.meters.find(({ key }) => key === limit.heldMeterKey) : undefined;
    const used = held ? new Big(totalOf(meter)).minus(totalOf(held)).toFixed() : totalOf(meter);
    const { per, windowMs } = meter;
    states.push({ name, per, max, used, amount, ...(windowMs !== undefined && { window: formatDuration(windowMs) }) });
    const left = new Big(max).minus(used);
    if (left.gte(amount)) continue;
    const why = reason ? ` ${sentence(reason(situationOf(world, call)))}` : "";
    const unmeasured = new Big(used).gte(UNMEASURED) ? ` ${FILLED_BY_UNMEASURED}` : "";
    findings.push({ name, then, approvers, code: "limit", detail: describeLimit(limit, left) + unmeasured + why });
  }
  return { findings, states };
}

const FILLED_BY_UNMEASURED =
  "It counts as full, since an earlier call's sum takes more than bounds.expressionSteps allows.";

function describeLimit({ name, max, definition: { per, sum, windowMs } }: Limit, left: Big): string {
  const what = sum === undefined ? `${max} ${max === "1" ? "call" : "calls"}` : `a total of ${max}`;
  const scope = per === "global" ? "overall" : `per ${per}`;
  const window = windowMs === undefined ? "" : ` in any ${formatDuration(windowMs)}`;
  // What is left of a global limit would tell one tenant about the others.
  const rest = sum !== undefined && per !== "global" && left.gt(0) ? `only ${left.toFixed()} is left` : undefined;
  return `The limit "${name}" allows ${what} ${scope}${window}, and ${rest ?? "this call would pass it"}.`;
}

/** Deny beats ask beats allow. Tier 3 needs an `allow` to go unheld, and nothing lifts the hold on tier 4. */
export function judge({ tier }: Call, findings: readonly Finding[], limits: Explanation["limits"] = []): Judgement {
  const rules = findings.flatMap(({ name, then, detail }) =>
    name === undefined || limits.some((limit) => limit.name === name)
      ? []
      : { name, then, ...(detail !== ruleApplies(name) && { reason: detail }) },
  );
  const matched = findings.flatMap(({ name }) => name ?? []);
  const saying = (then: Finding["then"]): Finding[] => findings.filter((finding) => finding.then === then);
  const conclude = (decision: Finding["then"], grounds: readonly Finding[]): Judgement => ({
    verdict: { decision, rule: grounds.find(({ name }) => name !== undefined)?.name, matched },
    code: decision === "deny" ? grounds[0]?.code : undefined,
    detail: decision === "allow" ? undefined : grounds.map(({ detail }) => detail).join(" "),
    explanation: rules.length + limits.length > 0 ? { rules, limits } : undefined,
    approvers: decision === "ask" ? combineApprovers(grounds.flatMap(({ approvers }) => approvers ?? [])) : [],
  });

  const denials = saying("deny");
  if (denials.length > 0) return conclude("deny", denials);
  const asks = saying("ask");
  if (asks.length > 0) return conclude("ask", asks);
  if (tier === 4) return conclude("ask", [{ then: "ask", detail: "A tier 4 tool always needs a person." }]);
  const allows = saying("allow");
  if (tier === 3 && allows.length === 0) {
    return conclude("ask", [{ then: "ask", detail: "A tier 3 tool needs a person unless a rule allows the call." }]);
  }
  return conclude("allow", allows);
}

/** Applies the current rules and limits to a stored action that is about to be claimed. */
export function judgeAtClaim(world: World, rulebook: Rulebook, call: Call & Owner, caution?: string): Judgement {
  // A retry of an action that was never held has reserved nothing, so other actions' reservations count against it.
  const beside = world.action?.state.hold ? "claimed" : "reserved";
  return judgeCall(world, rulebook, call, [], caution, beside);
}

/** A tool's own caution asks a person, as tier 3 does, unless a rule allows the call. */
export function withCaution(byRules: Finding[], caution: string | undefined): Finding[] {
  if (caution === undefined || byRules.some(({ then }) => then === "allow")) return byRules;
  return [...byRules, { then: "ask", detail: `${caution}, so it needs a person unless a rule allows the call.` }];
}

/** Rules and limits together, with any reasons to ask that lie outside the policy. */
export function judgeCall(
  world: World,
  rulebook: Rulebook,
  call: Call & Owner,
  asks: Finding[],
  caution?: string,
  beside: "reserved" | "claimed" = "reserved",
): Judgement {
  const work = { steps: 0 };
  const byRules = withCaution(applyRules(world, rulebook, call, work), caution);
  const { findings, states } = applyLimits(world, rulebook, call, beside, work);
  return judge(call, [...byRules, ...findings, ...asks], states);
}
