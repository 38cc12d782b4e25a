import { useRef } from "preact/hooks";
import { isPlanId } from "../../../src/core/plan-call.js";
import type { Action } from "../../../src/core/views.js";
import type { ActionPage } from "../../../src/gate/types.js";
import { isMe, mayResolve, whyNoVote } from "../action/standing.js";
import { get, may, withQuery } from "../data/api.js";
import { useLoad } from "../data/load.js";
import { foldPlans } from "../plan/entries.js";
import type { Row } from "./steady.js";

/** Whether a row waits for the person who is signed in. A plan's row knows only one step, so it waits until they vote. */
export function waitsForMe({ item, isGone }: Row<Action>): boolean {
  if (isGone) return false;
  if (item.status === "unknown") return mayResolve(item);
  return isPlanId(item.id) ? may("approve") && !item.votes.some(({ by }) => isMe(by)) : !whyNoVote(item);
}

const MOST_CHECKED = 100;

/** How many rows with this status wait for the person. Beyond the oldest hundred, every row is counted. */
export function useWaitingCount(status: "pending" | "unknown"): number {
  const filter = { status, foldPlans: status === "pending" ? "true" : undefined };
  const checked = useRef<ActionPage>({ actions: [], cursor: null });
  const { data } = useLoad(withQuery("v1/actions", { ...filter, limit: MOST_CHECKED }), {
    on(event) {
      const { actions, cursor } = checked.current;
      return event.status === status || cursor !== null || actions.some(({ id }) => id === event.actionId);
    },
    async read(path) {
      checked.current = await get<ActionPage>(path);
      const { actions, cursor } = checked.current;
      const mine = foldPlans(actions).filter((item) => waitsForMe({ item, isGone: false })).length;
      if (cursor === null) return mine;
      const { counts } = await get<{ counts: Record<string, number> }>(withQuery("v1/counts", filter));
      return mine + Math.max((counts[status] ?? 0) - actions.length, 0);
    },
  });
  return data ?? 0;
}
