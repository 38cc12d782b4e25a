import type { ActionState } from "../../core/action.js";
import { type Earlier, firstUnended } from "../../core/order.js";
import type { Context } from "../context.js";

type Ordered = Pick<ActionState, "after">;

/** The statuses of the actions that must end before this one starts. Their content is not read. */
export function readEarlier({ ledger }: Context, { after = [] }: Ordered): Promise<Earlier[]> {
  return Promise.all(after.map(async (id) => (await ledger.store.actionHead(id)) ?? (await ledger.find(id)).state));
}

/** The id of the earlier action that this one is waiting for, if any. */
export async function awaitedBy(context: Context, state: Ordered): Promise<string | undefined> {
  return firstUnended(state, await readEarlier(context, state));
}
