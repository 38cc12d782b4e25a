// Observe mode: what a policy would have done is put on record, and not done.
import type { ActionState, OutcomeCode } from "./action.js";
import type { Change } from "./events.js";
import type { Rulebook } from "./rulebook.js";
import type { Finding, Judgement } from "./verdict.js";

/** What enforcing would have done to a call that observe mode let through. */
export type WouldHave = "asked" | "denied" | "duplicate";

export const WOULD_HAVE = ["asked", "denied", "duplicate"] as const satisfies WouldHave[];

/** The grounds of a `wouldHave`. */
export interface Observed {
  /** The rule or limit that would have decided. Absent when the tier or an earlier action would have. */
  rule?: string;
  /** The code that a denial would have had. */
  code?: OutcomeCode;
  /** Every rule that matched and every limit that was reached, enforced or not. */
  matched: string[];
  /** The earlier action that it repeated. */
  repeats?: string;
}

/** What enforcing everything would have done to a call, where that is stricter than its verdict. */
export interface Observation extends Observed {
  wouldHave: WouldHave;
  detail: string | undefined;
}

const STRICTNESS = { allow: 0, ask: 1, deny: 2 };

/** The binding judgement, with what the whole policy found beside it. Nothing that the model is told changes. */
export function withObservation(binding: Judgement, whole: Judgement): Judgement {
  const { rules = [], limits = [] } = binding.explanation ?? {};
  const withRest = <Item extends { name: string }>(applied: Item[], all: Item[] = []): Item[] => [
    ...applied,
    ...all
      .filter((item) => !applied.some(({ name }) => name === item.name))
      .map((item) => ({ ...item, enforce: false })),
  ];
  const explanation = whole.explanation && {
    rules: withRest(rules, whole.explanation.rules),
    limits: withRest(limits, whole.explanation.limits),
  };
  const { verdict, code, detail } = whole;
  const { decision, rule, matched } = verdict;
  const observation: Observation | undefined =
    STRICTNESS[decision] > STRICTNESS[binding.verdict.decision]
      ? { wouldHave: decision === "deny" ? "denied" : "asked", rule, code, matched, detail }
      : undefined;
  return { ...binding, explanation: explanation ?? binding.explanation, observation };
}

/** An enforcing gate finds a duplicate before it applies any rule, so that comes first here too. */
export function observedDuplicate(repeats: string, seen: Observation | undefined): Observation {
  const detail = `It is identical to action ${repeats}, which had already run.`;
  return { wouldHave: "duplicate", matched: seen?.matched ?? [], repeats, detail };
}

type Fields = { state: Partial<ActionState>; content?: Change["content"] };

export function fieldsOf({ wouldHave, detail, ...observed }: Observation): Fields {
  return { state: { wouldHave, observed }, content: { observedDetail: detail } };
}

/**
 * The reasons to ask that only a proposal can find, for an action that was let past them and has had no vote. If the
 * gate enforces by the time of its claim, a person is asked after all.
 */
export function waivedAsks(state: ActionState | undefined): Finding[] {
  if (!state?.observed || state.verdict?.decision !== "allow") return [];
  const { repeats, matched } = state.observed;
  const asks: Omit<Finding, "then">[] = [];
  if (repeats !== undefined) asks.push({ detail: `It would repeat action ${repeats}.` });
  if (matched.includes("minConfidence")) asks.push({ name: "minConfidence", detail: "Its confidence is too low." });
  return asks.map((ask) => ({ ...ask, then: "ask", isWaivable: true }));
}

/** What a claim's judgement changes in the record of what would have happened. `status` is what the claim leaves. */
export function observedAtClaim(
  state: ActionState,
  { observation }: Judgement,
  status: ActionState["status"],
): Fields | undefined {
  // A call that the gate has stopped after all was not let through.
  if (state.wouldHave && status !== "running" && !observation)
    return { state: { wouldHave: null, observed: null }, content: { observedDetail: null } };
  // "Would have asked" is no news about an action that a person was asked about.
  const isNews =
    observation?.wouldHave === "denied"
      ? !state.wouldHave || state.wouldHave === "asked"
      : !state.wouldHave && state.verdict?.decision === "allow";
  return observation && isNews ? fieldsOf(observation) : undefined;
}

/** A warning for people, if any part of the policy only observes. */
export function describeObserving({
  enforce,
  unenforced,
}: Pick<Rulebook, "enforce" | "unenforced">): string | undefined {
  if (!enforce)
    return "Observe mode is on (enforce: false). Tiers, rules and limits stop nothing, and an identical call runs again.";
  if (unenforced.length === 0) return undefined;
  return `Not enforced, only observed (enforce: false): ${unenforced.join(", ")}.`;
}
