import type { Decision, FirstVerdict } from "../../../src/audit/activity/types.js";
import type { WouldHave } from "../../../src/core/observe.js";
import { formatAmount, formatWait } from "../words.js";

export const VERDICT_WORDS: Record<FirstVerdict, string> = {
  allowed: "Allowed",
  held: "Held",
  denied: "Denied",
  invalid: "Invalid",
  previewed: "Dry run",
};

export const DECISION_WORDS: Record<Decision, string> = {
  approved: "Approved",
  edited: "Edited",
  rejected: "Rejected",
  expired: "Expired",
  cancelled: "Cancelled",
  pending: "Still waiting",
};

export const WOULD_HAVE_WORDS: Record<WouldHave, string> = {
  asked: "Would be held",
  denied: "Would be denied",
  duplicate: "Would be a duplicate",
};

export const NO_RULE = "No rule";

export function countCalls(calls: number): string {
  return `${formatAmount(calls)} ${calls === 1 ? "call" : "calls"}`;
}

export function describeWait({ afterMs, withinMs }: { afterMs?: number; withinMs?: number }): string {
  if (withinMs === undefined) return `Over ${formatWait(afterMs ?? 0)}`;
  return afterMs === undefined ? `Up to ${formatWait(withinMs)}` : `${formatWait(afterMs)} to ${formatWait(withinMs)}`;
}
