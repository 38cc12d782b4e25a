import { isSessionKey } from "../../core/identity.js";
import type { Needs } from "../../core/step.js";
import { sha256 } from "../../util/digest.js";
import { DURABLE } from "./durability.js";

// Every lock is an advisory one that ends with its transaction, so a row that does not exist yet is locked like any
// other. The order is: the ledger, the names in rising order, the log. Nodes of two versions must agree on all this.

/** The names that a step locks. */
export function namesOf(needs: Needs): string[] {
  const { action, linked, session, identities = [], counters = [], entries = [] } = needs;
  const names = session
    ? [`session ${session.tenant} ${session.id}`]
    : [action, linked].flatMap((id) => (id === undefined ? [] : `action ${id}`));
  for (const identity of identities) if (!session || !isSessionKey(identity)) names.push(`identity ${identity}`);
  for (const { id } of counters) names.push(`counter ${id}`);
  for (const key of entries) names.push(`entry ${key}`);
  return names;
}

/** In the order of locking. Two names with one key only wait for each other. */
export function keysOf(schema: string, names: Iterable<string>): number[] {
  return Array.from(names, (name) => Number.parseInt(sha256(`${schema} ${name}`).slice(0, 13), 16)).sort(
    (left, right) => left - right,
  );
}

/**
 * Statements that make a function's transaction durable, bound its waits, and take the locks that its `request` lists.
 * Keepalives detect a node whose network fails between two messages, when the idle timeout is not running.
 */
export function takeLocks(schema: string): string {
  return `
    PERFORM ${DURABLE}, set_config('lock_timeout', request->>'lockMs', true),
      set_config('idle_in_transaction_session_timeout', request->>'idleMs', true),
      set_config('tcp_user_timeout', request->>'idleMs', true),
      set_config('tcp_keepalives_idle', '2', true), set_config('tcp_keepalives_interval', '1', true),
      CASE WHEN request ? 'exclusive' THEN pg_advisory_xact_lock(${ledgerLock(schema)})
        ELSE pg_advisory_xact_lock_shared(${ledgerLock(schema)}) END;
    PERFORM pg_advisory_xact_lock(k::bigint) FROM jsonb_array_elements(request->'locks') k;`;
}

/** Shared by every transaction of steps, unless it is exclusive. A pair of keys never meets a single one. */
export function ledgerLock(schema: string): string {
  return `${Number.parseInt(sha256(schema).slice(0, 7), 16)}, 1`;
}

/** Shared by each writer from before it numbers its events until it has committed. */
export function logLock(schema: string): string {
  return `${Number.parseInt(sha256(schema).slice(0, 7), 16)}, 2`;
}
