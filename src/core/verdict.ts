import { sentence } from "../util/text.js";
import type { Approvers, Explanation, Hold, OutcomeCode, Tier, Verdict } from "./action.js";
import { combineApprovers, staffOf } from "./approvers.js";
import type { Owner } from "./charges.js";
import { applyLimits, type Beside, wordError } from "./limits.js";
import { type Observation, waivedAsks, withObservation } from "./observe.js";
import { callsWith, isHeldWrite } from "./record.js";
import { type Call, OverBudget, type Rulebook, type Situation, type Work } from "./rulebook.js";
import type { World } from "./step.js";

/** What one rule, limit or other check decided about a call. */
export interface Finding {
  then: Verdict["decision"];
  /** The rule or limit that decided. */
  name?: string;
  code?: OutcomeCode;
  /** The model may be told it. */
  detail: string;
  /** The same in full, where that may quote the context. */
  forPeople?: string;
  approvers?: Approvers[];
  expiresMs?: number;
  /** On a reason to ask that lies outside the rules and limits: observe mode lets the call past it too. */
  isWaivable?: boolean;
}

export interface Judgement {
  verdict: Verdict;
  code?: OutcomeCode;
  detail?: string;
  explanation?: Explanation;
  /** Whom to ask, if the decision is `ask`. */
  approvers: Approvers[];
  /** The rules that ask, where nothing else does but tier 3. Only such a call can have a grant's vote. */
  grantable?: string[];
  /** The shortest wait that the rules which ask allow. */
  expiresMs?: number;
  observation?: Observation;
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
    const { name, then, reason, approvers, expiresMs } = rule;
    try {
      if (!rule.matches(situation, work)) continue;
      const detail = reason === undefined ? ruleApplies(name) : sentence(reason(situation, "model"));
      const forPeople = reason && rule.readsContext ? sentence(reason(situation, "people")) : undefined;
      findings.push({ name, then, approvers, expiresMs, detail, forPeople, code: "rule" });
    } catch (error) {
      const wording = wordError(`The rule "${name}" could not be evaluated`, error, rule.readsContext);
      findings.push({ name, then: "deny", ...wording, code: "rule_error" });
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
  const { tool, tier, principal, confidence, args, context } = call;
  return {
    tool,
    tier,
    principal,
    confidence,
    args,
    context,
    session: call.session,
    now,
    calls: callsWith(session, tool, action ? -1 : 0),
    tainted: session?.tainted ?? false,
    held: (session?.held ?? 0) - Number(action !== undefined && isHeldWrite(action.state)),
    facts,
  };
}

export function judge({ tier }: Call, findings: readonly Finding[], limits: Explanation["limits"] = []): Judgement {
  const { decision, grounds } = decisionOn(tier, findings);
  const rules: Explanation["rules"] = [];
  const matched: string[] = [];
  for (const { name, then, forPeople, detail } of findings) {
    if (name === undefined) continue;
    matched.push(name);
    if (limits.some((limit) => limit.name === name)) continue;
    if (forPeople) rules.push({ name, then, reason: forPeople, fromContext: true });
    else rules.push(detail === ruleApplies(name) ? { name, then } : { name, then, reason: detail });
  }
  const asks = decision === "ask";
  return {
    verdict: { decision, rule: grounds.find(({ name }) => name !== undefined)?.name, matched },
    code: decision === "deny" ? grounds[0]?.code : undefined,
    detail: decision === "allow" ? undefined : grounds.map(({ detail }) => detail).join(" "),
    explanation: rules.length + limits.length > 0 ? { rules, limits } : undefined,
    approvers: asks ? combineApprovers(grounds.flatMap(({ approvers }) => approvers ?? [undefined])) : [],
    grantable: asks && tier < 4 ? onlyRules(findings.filter(({ then }) => then === "ask")) : undefined,
    expiresMs: asks ? shortestWait(grounds) : undefined,
  };
}

/** Deny beats ask beats allow. Tier 3 needs an `allow` to go unheld, and nothing lifts the hold on tier 4. */
function decisionOn(
  tier: Tier,
  findings: readonly Finding[],
): { decision: Finding["then"]; grounds: readonly Finding[] } {
  const strictest = findings.find(({ then }) => then === "deny") ?? findings.find(({ then }) => then === "ask");
  if (strictest) return { decision: strictest.then, grounds: findings.filter(({ then }) => then === strictest.then) };
  if (tier < 3 || (tier === 3 && findings.length > 0)) return { decision: "allow", grounds: findings };
  const detail =
    tier === 4 ? "A tier 4 tool always needs a person." : "A tier 3 tool needs a person unless a rule allows the call.";
  return { decision: "ask", grounds: [{ then: "ask", detail }] };
}

function onlyRules(asks: readonly Finding[]): string[] | undefined {
  return asks.every(({ code }) => code === "rule") ? asks.flatMap(({ name }) => name ?? []) : undefined;
}

function shortestWait(asks: readonly Finding[]): number | undefined {
  const waits = asks.flatMap(({ expiresMs }) => expiresMs ?? []);
  return waits.length > 0 ? Math.min(...waits) : undefined;
}

/** A hold, once its action has been judged again. A rule may shorten its wait, and nothing lengthens it. */
export function heldAgain(hold: Hold, { approvers, expiresMs = Infinity }: Judgement, now: number): Hold {
  // Some reasons, such as the caller's own, are not judged again. The requester alone must not come to answer them.
  const hadStaff = staffOf(hold.approvers).length > 0;
  return {
    ...hold,
    approvers: combineApprovers(hadStaff ? [...approvers, undefined] : approvers),
    expiresAt: Math.min(hold.expiresAt, now + expiresMs),
  };
}

/** Applies the current rules and limits to a stored action that is about to be claimed. */
export function judgeAtClaim(world: World, rulebook: Rulebook, call: Call & Owner, caution?: string): Judgement {
  // A retry of an action that was never held has reserved nothing, so other actions' reservations count against it.
  const beside = world.action?.state.hold ? "claimed" : "reserved";
  return judgeCall(world, rulebook, call, waivedAsks(world.action?.state), caution, beside);
}

/** A tool's own caution asks a person, as tier 3 does, unless a rule allows the call. */
export function withCaution(byRules: Finding[], caution: string | undefined): Finding[] {
  if (caution === undefined || byRules.some(({ then }) => then === "allow")) return byRules;
  return [...byRules, { then: "ask", detail: `${caution}, so it needs a person unless a rule allows the call.` }];
}

/**
 * Rules and limits together, with any reasons to ask that lie outside the policy. Where some only observe, the call is
 * judged with them and again without, so that not even their errors or their cost can change its verdict.
 */
export function judgeCall(
  world: World,
  rulebook: Rulebook,
  call: Call & Owner,
  asks: Finding[],
  caution?: string,
  beside: Beside = "reserved",
): Judgement {
  const situation = (): Situation => situationOf(world, call);
  const judgeBy = (book: Rulebook): Judgement => {
    const work = { steps: 0 };
    const byRules = withCaution(applyRules(world, book, call, work), caution);
    const { findings, states } = applyLimits(world, book.limits, call, { beside, work, situation });
    return judge(call, [...byRules, ...findings, ...asks], states);
  };
  const whole = judgeBy(rulebook);
  if (!rulebook.binding) return whole;
  const binding = { ...rulebook, ...rulebook.binding };
  if (rulebook.enforce) return withObservation(judgeBy(binding), whole);

  // A rule can only lift a tool's caution here, and the tier holds nothing.
  const allows = applyRules(world, binding, call).filter(({ then }) => then === "allow");
  const firm = [...withCaution(allows, caution), ...asks.filter(({ isWaivable }) => !isWaivable)];
  return withObservation(judge({ ...call, tier: 1 }, firm), whole);
}
