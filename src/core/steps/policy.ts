import { PAUSE_CHAIN } from "../pause.js";
import { LATEST_POLICIES, USED_POLICIES } from "../policies.js";
import type { Rulebook } from "../rulebook.js";
import type { Decided, Document, Needs, Snapshot } from "../step.js";
import { ledgerEvent } from "./pause.js";

export function policyNeeds({ name, digest }: Rulebook): Needs {
  return { session: PAUSE_CHAIN, entries: [LATEST_POLICIES.key(name), USED_POLICIES.key(digest)] };
}

/**
 * Stores a policy that a gate is about to judge by. If it replaces another of its name, that is an event. Gives whether
 * there may be grants under that name.
 */
export function takeUpPolicy(
  snapshot: Snapshot,
  now: number,
  { name, digest, version, enforce, unenforced, grants, document }: Rulebook & { document: Document },
): Decided<boolean> {
  const latest = LATEST_POLICIES.read(snapshot.entries, name);
  const previous = latest?.digest;
  const value = Boolean(grants ?? latest?.grants);
  if (previous === digest) return { value };
  const entries = [LATEST_POLICIES.put(name, { digest, enforce, unenforced, grants: value || undefined })];
  if (!USED_POLICIES.read(snapshot.entries, digest)) entries.push(USED_POLICIES.put(digest, { firstUsedAt: now }));
  const policy = { name, digest, version, enforce };
  const event = previous && ledgerEvent(snapshot, now, { type: "policy_changed", scope: {}, policy, previous });
  return { value, writes: { ...event, entries, documents: [document] } };
}
