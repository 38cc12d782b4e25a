import type { ActionRecord } from "../../core/action.js";
import { type ParsedEvent, parseEvent } from "../../core/events.js";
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

export async function eventsOf(context: Context, actionId: string): Promise<ParsedEvent[]> {
  return (await historyOf(context.ledger.store, actionId)).map(({ event }) => parseEvent(event));
}
