// What a person typed in a dialog outlives it, until they send it or press Cancel. It may quote sensitive arguments, so
// it stays in this page's memory, and out of the browser's storage.
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { signedIn } from "./api.js";

const drafts = new Map<string, Record<string, unknown>>();

/** The draft that the dialog inside it fills in, from `draftKey`. */
export const DraftKey = createContext<string | undefined>(undefined);

/** Someone else who signs in on this page does not get the draft. */
export function draftKey(...subject: string[]): string {
  return JSON.stringify([signedIn.value?.id, ...subject]);
}

/** Like `useState`, for one field of a dialog's draft. */
export function useDraft<T>(field: string, blank: T): [T, (value: T) => void] {
  const key = useContext(DraftKey);
  const [value, setValue] = useState(() => ((key && drafts.get(key)?.[field]) as T | undefined) ?? blank);
  function keep(typed: T): void {
    setValue(() => typed);
    if (key) drafts.set(key, { ...drafts.get(key), [field]: typed });
  }
  return [value, keep];
}

export function hasDraft(key: string | undefined): boolean {
  return key !== undefined && Object.values(drafts.get(key) ?? {}).some(Boolean);
}

export function hasAnyDraft(): boolean {
  return [...drafts.keys()].some(hasDraft);
}

export function discardDraft(key: string | undefined): void {
  if (key !== undefined) drafts.delete(key);
}

export function discardAllDrafts(): void {
  drafts.clear();
}

/** Has the browser ask before a reload or a closed tab loses a draft. Gives the function that ends this. */
export function guardDrafts(isAtRisk: () => boolean): () => void {
  const ask = (event: Event): void => {
    if (isAtRisk()) event.preventDefault();
  };
  window.addEventListener("beforeunload", ask);
  return () => window.removeEventListener("beforeunload", ask);
}
