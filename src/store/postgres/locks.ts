import type { Needs } from "../../core/step.js";
import { sha256 } from "../../util/digest.js";

// Every lock is an advisory one that ends with its transaction, so a row that does not exist yet is locked like any
// other. The order is: the ledger, the names in rising order, the log. Nodes of two versions must agree on all this.

/** The names that a step locks. */
export function namesOf(needs: Needs): string[] {
  const { action, linked, session, identities = [], ofSession, counters = [], entries = [] } = needs;
  return [
    ...[action, linked].flatMap((id) => (id === undefined ? [] : `action ${id}`)),
    ...(session ? [`session ${session.tenant} ${session.id}`] : []),
    ...identities.flatMap((identity) => (ofSession?.has(identity) ? [] : `identity ${identity}`)),
    ...counters.map(({ id }) => `counter ${id}`),
    ...entries.map((key) => `entry ${key}`),
  ];
}

/** In the order of locking. Two names with one key only wait for each other. */
export function keysOf(schema: string, names: Iterable<string>): number[] {
  return Array.from(names, (name) => Number.parseInt(sha256(`${schema} ${name}`).slice(0, 13), 16)).sort(
    (left, right) => left - right,
  );
}

/** Shared by every transaction of steps, unless it is exclusive. A pair of keys never meets a single one. */
export function ledgerLock(schema: string): string {
  return `${Number.parseInt(sha256(schema).slice(0, 7), 16)}, 1`;
}

/** Shared by each writer from before it numbers its events until it has committed. */
export function logLock(schema: string): string {
  return `${Number.parseInt(sha256(schema).slice(0, 7), 16)}, 2`;
}
