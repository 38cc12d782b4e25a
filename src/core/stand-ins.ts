import { canVote, neededNow } from "./approvers.js";
import { requesterOf } from "./people.js";
import type { Action } from "./views.js";

/** For replays and tests: someone who can cast the next vote on a held action. `name` must be new to it. */
export function nextVoter(action: Action, name: string): { by: string; roles: string[] } {
  const { approvers = [], votes } = action;
  const roles = approvers.flatMap(({ role }) => role ?? []);
  return { by: canVote(neededNow(approvers, votes), [], true) ? requesterOf(action) : name, roles };
}

/** How many votes can be needed. */
export function mostVotes({ approvers = [] }: Action): number {
  return approvers.reduce((sum, { quorum }) => sum + quorum, 0);
}
