import { isLive } from "../../core/lifecycle.js";
import { type Earlier, earlierIds, firstUnended, type Ordered, vouchesForEarlier } from "../../core/order.js";
import type { Context } from "../context.js";

/** The statuses of the actions that must end before this one starts. Of a plan's steps, only the nearest are needed. */
export async function readEarlier({ ledger }: Context, action: Ordered): Promise<Earlier[]> {
  const ids = earlierIds(action);
  if (!action.plan)
    return Promise.all(ids.map(async (id) => (await ledger.store.actionHead(id)) ?? (await ledger.find(id)).state));
  const earlier: Earlier[] = [];
  for (const id of ids) {
    const { state } = await ledger.find(id);
    earlier.push(state);
    if (isLive(state.status) || vouchesForEarlier(state)) break;
  }
  return earlier;
}

/** The id of the earlier action that this one is waiting for, if any. */
export async function awaitedBy(context: Context, state: Ordered): Promise<string | undefined> {
  return firstUnended(state, await readEarlier(context, state));
}
