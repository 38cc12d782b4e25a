import type { ActionState, Contradiction } from "./action.js";

/** The actions whose contradiction nobody has acknowledged are listed under this prefix, by id. */
export const CONTRADICTED = "contradicted/";

const WORDS: Record<Contradiction, string> = {
  happened_after_all:
    "It took effect after all, though that had been ruled out. If it was tried again since, it may have taken effect twice.",
  happened_twice: "Two attempts at it each reported a success, so it may have taken effect twice.",
  refused_after_all: "It is on record as done, but its tool has since reported that it was refused.",
};

export function describeContradiction({ contradiction }: ActionState): string | undefined {
  return contradiction ? WORDS[contradiction] : undefined;
}

/** Puts the action on the list, or takes it off. */
export function contradictionEntry({ id, tenant, contradiction }: ActionState): { key: string; text: string | null } {
  return { key: CONTRADICTED + id, text: contradiction ? JSON.stringify({ tenant }) : null };
}
