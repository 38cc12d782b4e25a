import type { ActivityOptions } from "../../audit/activity/activity.js";
import type { Reading } from "../../audit/activity/calls.js";
import type { Activity, CallFilter } from "../../audit/activity/types.js";
import { type Action, viewAction } from "../../core/views.js";
import { environmentHider } from "../../util/environment.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";
import type { ActionPage } from "../types.js";

export async function readActivity({ ledger }: Context, options: ActivityOptions): Promise<Activity> {
  return (await import("../../audit/activity/activity.js")).activity(ledger.store, options);
}

/** A page of the actions behind a figure, newest first. Its cursor is the id of its last action. */
export async function listCalls(
  context: Context,
  filter: CallFilter,
  { limit, mostCharacters, ...reading }: Reading & { limit: number; mostCharacters: number },
): Promise<ActionPage> {
  const { chosenCalls } = await import("../../audit/activity/calls.js");
  const hider = environmentHider();
  const actions: Action[] = [];
  let characters = 0;
  for await (const calls of chosenCalls(context.ledger.store, filter, reading)) {
    for (const { id } of calls) {
      if (actions.length === limit || characters >= mostCharacters)
        return { actions, cursor: actions.at(-1)?.id ?? null };
      const action = viewAction(await current(context, await context.ledger.findInTurn(id)), false, hider);
      actions.push(action);
      characters += JSON.stringify(action).length;
    }
  }
  return { actions, cursor: null };
}
