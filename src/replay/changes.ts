import type { Approvers } from "../core/action.js";
import { combineApprovers, staffOf } from "../core/approvers.js";
import type { JudgedCall, ReplayVerdict, Ruling } from "./tally.js";

/** How close to running a verdict lets a call come. */
const LOOSENESS: Record<ReplayVerdict, number> = { denied: 0, invalid: 0, duplicate: 0, asked: 1, allowed: 2 };

export const DIRECTIONS = ["looser", "stricter", "other"] as const;

export interface ChangedCall extends Pick<JudgedCall, "conversation" | "call" | "tool" | "action"> {
  change: (typeof DIRECTIONS)[number];
  old: Ruling;
  new: Ruling;
}

/** How the verdict on one call changed, or who must approve it, if either did. */
export function changeOf(before: JudgedCall, after: JudgedCall): ChangedCall | undefined {
  const change = directionOf(before, after);
  const { conversation, call, tool, action } = after;
  return change && { conversation, call, tool, action, change, old: rulingOf(before), new: rulingOf(after) };
}

export function rulingOf({ verdict, rule, approvers, self }: Ruling): Ruling {
  return { verdict, rule, approvers, self };
}

function directionOf(before: Ruling, after: Ruling): ChangedCall["change"] | undefined {
  if (before.verdict === after.verdict) {
    if (!asksNoLess(after, before)) return "looser";
    return asksNoLess(before, after) ? undefined : "stricter";
  }
  const loosening = LOOSENESS[after.verdict] - LOOSENESS[before.verdict];
  return loosening > 0 ? "looser" : loosening < 0 ? "stricter" : "other";
}

/** Whether all votes that satisfy the first ruling would satisfy the second. */
function asksNoLess({ approvers = [], self }: Ruling, other: Ruling): boolean {
  const own = combineApprovers(approvers);
  // Moving a demand to another stage changes whose votes are taken, so it counts as looser, to be looked at.
  const isMet = ({ role, quorum, requester, stage }: Approvers): boolean =>
    own.some(
      (demand) =>
        demand.quorum >= quorum &&
        demand.requester === requester &&
        demand.stage === stage &&
        (role === undefined || role === demand.role),
    );
  return (!self || other.self === true) && (other.approvers?.every(isMet) ?? staffOf(own).length > 0);
}
