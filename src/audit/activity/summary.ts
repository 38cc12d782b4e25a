import type { ActionState } from "../../core/action.js";
import type { ActionEventBody } from "../../core/events.js";
import type { WouldHave } from "../../core/observe.js";
import { type Case, Cases } from "../report/cases.js";
import type { Decision, FirstVerdict } from "./types.js";

/** All that the figures need to know of one call. It comes from nothing that a prune erases. */
export interface Summary {
  id: string;
  at: number;
  tool: string;
  verdict: FirstVerdict;
  /** The rule or limit that gave the verdict. */
  rule: string | null;
  decision?: Decision;
  decisionMs?: number;
  wouldHave?: WouldHave;
  /** The rule or limit that would have stopped it. */
  observedRule: string | null;
}

/** Undefined if a later change has replaced its first verdict or the time of its decision, so that its log is needed. */
export function summaryFromState(state: ActionState, now: number): Summary | undefined {
  const { status, hold, votes = [], createdAt, endedBy, startedAt } = state;
  if (!hold) return summary(state, state, startedAt === undefined ? firstVerdictOf(state) : "allowed");
  // Ledger format 1, whose holds have no index, may not say that an action was held again.
  if (hold.index === undefined || state.reopenings !== undefined || state.proposedCall !== undefined) return undefined;
  if (status === "denied") return undefined;
  if (hold.approvers.length === 0 || votes[0]?.grant) return summary(state, state, "allowed");

  const held = (decision: Decision, decidedAt?: number): Summary =>
    summary(state, state, "held", decision, decidedAt === undefined ? undefined : Math.max(decidedAt - createdAt, 0));
  if (status === "pending") return held(hold.expiresAt <= now ? "expired" : "pending");
  if (startedAt !== undefined && endedBy === undefined) return held("approved", votes.at(-1)?.at);
  if (votes.length > 0) return undefined;
  if (status === "expired" || status === "cancelled") return held(status);
  return status === "rejected" && !state.erased ? held(status, state.updatedAt) : undefined;
}

/** Takes the action's events in order, and reads them as the report does. */
export function summaryFromLog(state: ActionState, [first, ...later]: ActionEventBody[], now: number): Summary {
  if (!first) return summary(state, state, firstVerdictOf(state));
  const cases = new Cases();
  let found: Case | undefined = cases.begin(first, null);
  for (const event of later) found ??= cases.advance(event);
  const { hold } = found ?? [...cases.rest(now)][0] ?? {};
  return summary(state, first.state, firstVerdictOf(first.state), hold?.decision, hold?.decisionMs);
}

/** Takes the state that the call was proposed with. */
export function firstVerdictOf({
  status,
  verdict,
  votes,
}: Pick<ActionState, "status" | "verdict" | "votes">): FirstVerdict {
  if (status === "invalid" || status === "denied" || status === "previewed") return status;
  // Only a step of a plan is cancelled as it is proposed, or is pending though the policy or a grant allows it.
  if (status === "cancelled") return "denied";
  return status === "pending" && verdict?.decision !== "allow" && !votes?.[0]?.grant ? "held" : "allowed";
}

function summary(
  { id, createdAt: at, tool, wouldHave, observed }: ActionState,
  first: Partial<ActionState>,
  verdict: FirstVerdict,
  decision?: Decision,
  decisionMs?: number,
): Summary {
  const rule = first.verdict?.rule ?? null;
  const observedRule = observed?.rule ?? null;
  // A dry run let nothing through.
  const letThrough = verdict === "previewed" ? undefined : (wouldHave ?? undefined);
  return { id, at, tool, verdict, rule, decision, decisionMs, wouldHave: letThrough, observedRule };
}
