// The rule of order: an action is claimed only once those named in its `after` have ended.
import { type ActionState, isWrite } from "./action.js";
import { isLive } from "./lifecycle.js";

/** The most actions that one may name. */
export const MOST_EARLIER = 100;

/**
 * An action named in `after`, as it was read before the step. No ending leads back to a live status, so that read needs
 * no lock: a stale one can only make an action wait longer.
 */
export type Earlier = Pick<ActionState, "id" | "status">;

/**
 * The first named action that has not ended, if any. One that is `unknown` or `accepted` may yet take effect, so it has
 * not. One that was not read counts as live.
 */
export function firstUnended({ after }: Pick<ActionState, "after">, earlier: readonly Earlier[]): string | undefined {
  return after?.find((id) => !earlier.some((each) => each.id === id && !isLive(each.status)));
}

/** The policy allowed it, and it was held only for its worker or its turn. */
export function needsNoVote({ external, after, verdict }: ActionState): boolean {
  return (external === true || after !== undefined) && verdict?.decision === "allow";
}

/**
 * A write that the agent loop proposed ahead of its turn, and that nobody was asked about. Only its run starts it, so
 * whoever rejects the call before it can still cancel or abandon the run, and nothing more happens.
 */
export function awaitsItsRun({ after, tier, votes, callId }: ActionState): boolean {
  return after !== undefined && isWrite(tier) && !votes?.length && callId?.startsWith("run_") === true;
}
