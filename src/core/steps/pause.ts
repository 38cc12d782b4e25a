import { type PauseEventBody, type Place, type PolicyEventBody, sealBody } from "../events.js";
import { awaitsRestore, PAUSE_CHAIN, type Pause, pausesAfter, RESTORED_BY, sameScope } from "../pause.js";
import { emptySession } from "../record.js";
import type { Decided, Needs, Snapshot, Writes } from "../step.js";

export type PauseChange = Pick<PauseEventBody, "type" | "by" | "scope" | "reason">;

type PauseSnapshot = Pick<Snapshot, "pauses" | "session">;

/** What the steps of this file need. */
export const PAUSE_NEEDS: Needs = { session: PAUSE_CHAIN, exclusive: true };

const RESTORED =
  "This ledger is a copy from a backup, and does not know what ran after it was made. An operator must compare " +
  'its actions with the outside systems, then resume it. See "Restore" in Countersign\'s docs/guides/operate.md.';

/** Resuming what is not paused changes nothing. Nor does pausing what is, unless it gives a new reason. */
export function switchPause(snapshot: PauseSnapshot, now: number, change: PauseChange): Decided<Pause[]> {
  const pause = snapshot.pauses.find((each) => sameScope(each, change.scope));
  const isRepeat = change.type === "paused" ? pause && (pause.reason ?? "").includes(change.reason ?? "") : !pause;
  if (isRepeat) return { value: snapshot.pauses };
  return recordChange(snapshot, now, change);
}

/** Pauses everything in a copy of a ledger. It replaces an operator's own pause of everything, and quotes that. */
export function pauseCopy(snapshot: PauseSnapshot, now: number): Decided<Pause[]> {
  if (awaitsRestore(snapshot.pauses)) return { value: snapshot.pauses };
  const earlier = snapshot.pauses.find((pause) => sameScope(pause, {}));
  const quoted = earlier ? ` ${earlier.by} had already paused it${earlier.reason ? `: ${earlier.reason}` : "."}` : "";
  return recordChange(snapshot, now, { type: "paused", by: RESTORED_BY, scope: {}, reason: RESTORED + quoted });
}

function recordChange(snapshot: PauseSnapshot, now: number, change: PauseChange): Decided<Pause[]> {
  const pauses = pausesAfter(snapshot.pauses, { ...change, at: now });
  return { value: pauses, writes: { pauses, ...ledgerEvent(snapshot, now, change) } };
}

/** Appends to the chain of the events that belong to no action. */
export function ledgerEvent(
  snapshot: Pick<Snapshot, "session">,
  now: number,
  change: PauseChange | Omit<PolicyEventBody, keyof Place>,
): Pick<Writes, "events" | "session"> {
  const chain = snapshot.session ?? emptySession(PAUSE_CHAIN.tenant, PAUSE_CHAIN.id);
  const index = chain.length + 1;
  const event = sealBody(
    { tenant: chain.tenant, session: chain.id, index, prev: chain.head, at: now, ...change },
    null,
  );
  return { events: [event], session: { ...chain, length: index, head: event.hash } };
}
