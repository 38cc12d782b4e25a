import type { ActionRecord } from "../../core/action.js";
import { type Projection, rebuild } from "../../core/events.js";
import { isAuthentic } from "../../core/integrity.js";
import { historyOf } from "../../store/store.js";
import type { Context } from "../context.js";

/** Whether the row is what the log says. `stale` means that a recorded event has changed it since it was read. */
export async function authenticity(context: Context, seen: ActionRecord): Promise<"authentic" | "stale" | "altered"> {
  const history = await historyOf(context.ledger.store, seen.state.id);
  const events = history.map(({ event }) => event);
  if (isAuthentic(seen, events)) return "authentic";
  const latest = history.at(-1)?.action;
  return latest && isAuthentic(latest, events) ? "stale" : "altered";
}

/** The action as it stood at a time, or undefined if it did not exist yet. */
export async function actionAt(context: Context, actionId: string, time: number): Promise<Projection | undefined> {
  const events = (await historyOf(context.ledger.store, actionId)).map(({ event }) => event);
  const later = events.findIndex(({ body }) => body.at > time);
  const action = rebuild(later === -1 ? events : events.slice(0, later));
  if (action && events.some(({ body }) => body.type === "erased")) action.state.erased = true;
  return action;
}
