import { Collection } from "./collection.js";
import type { Rulebook } from "./rulebook.js";

/** By digest: every policy that has been used. Its text is the document with that digest. */
export const USED_POLICIES = new Collection<{ firstUsedAt: number }>("policy/used/");

/** By the policy's name: the one that a gate last took up. `grants` says that it, or one before it, allowed them. */
export const LATEST_POLICIES = new Collection<Pick<Rulebook, "digest" | "enforce" | "unenforced"> & { grants?: true }>(
  "policy/latest/",
);
