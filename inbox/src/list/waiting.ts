import { isPlanId } from "../../../src/core/plan-call.js";
import type { Action } from "../../../src/core/views.js";
import { isMe, mayResolve, whyNoVote } from "../action/standing.js";
import { may } from "../data/api.js";
import type { Row } from "./steady.js";

/** Whether a row waits for the person who is signed in. A plan's row knows only one step, so it waits until they vote. */
export function waitsForMe({ item, isGone }: Row<Action>): boolean {
  if (isGone) return false;
  if (item.status === "unknown") return mayResolve(item);
  return isPlanId(item.id) ? may("approve") && !item.votes.some(({ by }) => isMe(by)) : !whyNoVote(item);
}
