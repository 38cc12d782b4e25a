import type { ActionRecord } from "../action.js";
import { measuresOf } from "../charges.js";
import { factPrefix } from "../facts.js";
import { isLive } from "../lifecycle.js";
import { MEMENTOS } from "../memento.js";
import { record } from "../record.js";
import { type Step, subjectOf } from "../step.js";

/** An erased action can gain content again, from a success that came late. */
export function hasContent({ state, content }: ActionRecord): boolean {
  return !state.erased || Object.keys(content).length > 2;
}

/** Erases all of an action's content, with the salt that its digests were made with. A live action still needs it. */
export function erase(by: string): Step<boolean> {
  return (world) => {
    const action = subjectOf(world);
    const { id, status, tenant, session } = action.state;
    if (isLive(status) || !hasContent(action)) return { value: false };
    const measures = action.state.erased ? undefined : measuresOf(world, action);
    const { writes } = record(world, { type: "erased", by, state: { status, erased: true, ...measures } });
    const dropEntries = [factPrefix({ tenant, id: session }), MEMENTOS.key(id)];
    return { value: true, writes: { ...writes, erase: id, dropEntries } };
  };
}
