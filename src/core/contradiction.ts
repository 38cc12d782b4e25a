import type { ActionState, Contradiction } from "./action.js";
import { Collection } from "./collection.js";
import type { EntryChange } from "./step.js";

/** The actions whose contradiction nobody has acknowledged, by id. */
export const CONTRADICTED = new Collection<{ tenant: string }>("contradicted/");

const WORDS: Record<Contradiction, string> = {
  happened_after_all:
    "It took effect after all, though that had been ruled out. If it was tried again since, it may have taken effect twice.",
  happened_twice: "Two attempts at it each reported a success, so it may have taken effect twice.",
  refused_after_all: "It is on record as done, but its tool has since reported that it was refused.",
  accepted_after_all:
    "The outside system accepted it after it had been ruled out, so it may still take effect. Do not try it again.",
};

export function describeContradiction({ contradiction }: ActionState): string | undefined {
  return contradiction ? WORDS[contradiction] : undefined;
}

/** Puts the action on the list, or takes it off. */
export function contradictionEntry({ id, tenant, contradiction }: ActionState): EntryChange {
  return contradiction ? CONTRADICTED.put(id, { tenant }) : CONTRADICTED.remove(id);
}
