import type { Outcome } from "../../../src/core/outcome.js";
import type { Action } from "../../../src/core/views.js";
import { actionPath, get, post } from "../data/api.js";
import { isMe } from "./standing.js";

/** What an approval can lead to that its sender did not want, and must hear of. */
export const MISHAPS: Partial<Record<Outcome["status"], string>> = {
  denied: "It was approved, and then refused. It did not run.",
  failed: "It was approved, and then failed.",
  unknown: "It was approved, but it is not known whether it ran.",
};

/**
 * Posts a decision to one of an action's routes. The server answers one that others have already made with the outcome,
 * so this reads the action again, and throws if the decision on record is someone else's.
 */
export async function decide(id: string, route: string, body: object): Promise<{ outcome: Outcome; after?: Action }> {
  const outcome = await post<Outcome>(actionPath(id, `/${route}`), body);
  const after = await get<Action>(actionPath(id)).catch(() => undefined);
  if (after && isByOthers(after, route)) throw new Error("It had already been decided, so yours was not recorded.");
  return { outcome, after };
}

function isByOthers({ status, votes, endedBy }: Action, route: string): boolean {
  if (route === "approve") return status !== "pending" && !votes.some(({ by }) => isMe(by));
  return ["reject", "cancel", "resolve"].includes(route) && !isMe(endedBy);
}
