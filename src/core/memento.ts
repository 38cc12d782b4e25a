import type { Json } from "../util/json.js";
import { Collection } from "./collection.js";
import { type Step, subjectOf } from "./step.js";

/** What each action's inverse will need. It is stored here before the effect, and moves into the action on success. */
export const MEMENTOS = new Collection<Json>("memento/", "/");

/** Stores what the inverse will need. False if the attempt has been given up on, so that it must change nothing. */
export function keepMemento(attempt: number, memento: Json): Step<boolean> {
  return (world) => {
    const { state } = subjectOf(world);
    if (state.status !== "running" || state.attempt !== attempt) return { value: false };
    return { value: true, writes: { entries: [MEMENTOS.put(state.id, memento)] } };
  };
}
