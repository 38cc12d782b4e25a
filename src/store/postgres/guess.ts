// A node usually knows what a load would give it, having just written those rows itself. It then runs its steps on that
// guess, and sends it along with their writes. `save` takes the locks, and writes only if the guess is right.
import { LRUCache } from "lru-cache";
import { SECOND } from "../../util/duration.js";
import { MOST_COMMIT_SIZE } from "../group-commit.js";
import { sizeOf } from "../rows.js";
import type { Batch } from "./batch.js";
import { type LoadedRow, pair, type Request } from "./load.js";
import { isRestored } from "./origin.js";
import { digest, head, listed } from "./tables.js";

/** How far a guess of the server's time may lag behind it, once the locks are held. */
export const MOST_LAG_MS = SECOND / 4;

export interface Guess {
  /** What it takes the server's time to be. */
  now: number;
  rows: LoadedRow[];
  /** The part of `save`'s message that `isGuessRight` reads. */
  expects: Record<string, unknown>;
}

/** The rows that this node last loaded or wrote. Any may be out of date. */
export class RecentRows {
  /** By kind and key. */
  readonly #rows = new LRUCache<string, LoadedRow>({
    maxSize: MOST_COMMIT_SIZE,
    sizeCalculation: (row) => (row[0] === "action" ? 2 : 1) * sizeOf(row) + 200,
  });
  #settings: ReadonlyMap<string, string> | undefined;

  /**
   * Undefined where a guess would rest on nothing. It assumes no earlier action, no lapsed charge and nothing overdue,
   * and that a batch which is `underWay` will be committed.
   */
  guess(request: Request, now: number, underWay?: Batch): Guess | undefined {
    const { actions = [], identities, sessions = [], counters = [], entries, prefixes } = request;
    const settings = underWay?.settings ?? this.#settings;
    if (!settings || entries || prefixes) return undefined;
    const newer = underWay && new Map(underWay.lastingRows());
    const rows: LoadedRow[] = [["time", null, null, now]];
    for (const [name, value] of settings) rows.push(["setting", name, null, null, null, value]);
    const recall = <Kind extends LoadedRow[0]>(
      kind: Kind,
      key: string,
    ): Extract<LoadedRow, { 0: Kind }> | undefined => {
      const row = newer?.get(pair(kind, key)) ?? this.#rows.get(pair(kind, key));
      if (row) rows.push(row);
      return row as Extract<LoadedRow, { 0: Kind }> | undefined;
    };

    const expectedActions = [];
    for (const id of actions) {
      const row = recall("action", id);
      if (!row) return undefined;
      expectedActions.push({ id, charges: row[11], dueAt: row[12] });
    }
    const expects = {
      time: now,
      expectedSettings: Object.fromEntries(settings),
      expectedActions,
      unusedIdentities: identities,
      expectedSessions: sessions.map(({ tenant, id }) => ({
        tenant,
        id,
        state: recall("session", pair(tenant, id))?.[5],
      })),
      expectedCounters: counters.map(({ id, windowMs }) => {
        const [, , , since, , total] = recall("counter", id) ?? [];
        return { id, since, total, lapsedAt: now - windowMs };
      }),
    };
    return { now, rows, expects };
  }

  /** Call once the batch's transaction has ended well. */
  remember(request: Request, batch: Batch): void {
    this.#settings = batch.settings;
    for (const id of request.actions ?? []) this.#rows.delete(pair("action", id));
    for (const { id } of request.counters ?? []) this.#rows.delete(pair("counter", id));
    for (const [key, row] of batch.lastingRows()) this.#rows.set(key, row);
  }
}

/**
 * Whether a guess had all that was then loaded, and was recent enough, which it never is over a slow network. It only
 * tells whether the next guess is worth a round trip.
 */
export function wouldHaveBeenRight({ now, rows: guessed }: Guess, { now: loadedAt, loaded }: Batch): boolean {
  if (loadedAt - now > MOST_LAG_MS) return false;
  const texts = new Set(guessed.map((row) => row[5]));
  return loaded.every(
    ([kind, , , , , text]) => ["time", "standby", "receipt"].includes(kind) || (text && texts.has(text)),
  );
}

/** SQL for whether `load` would now give the guessed rows. Only an action with one event is guessed at. */
export function isGuessRight(schema: string): string {
  const guessedTime = "(request->'time')::float8";
  return `
    ${guessedTime} BETWEEN moment - ${MOST_LAG_MS} AND moment
    AND (SELECT jsonb_object_agg(t.name, t.value) FROM settings t) = request->'expectedSettings'
    AND NOT ${isRestored(schema)}
    AND NOT EXISTS (SELECT FROM actions t WHERE t.due_at <= moment)
    AND NOT EXISTS (
      SELECT FROM ${listed("expectedActions", 'id text, charges text, "dueAt" float8')}
      WHERE NOT EXISTS (
          SELECT FROM actions t WHERE t.id = r.id AND t.status = 'running' AND t.charges = r.charges AND t.due_at = r."dueAt"
          OFFSET 0)
        OR (SELECT count(*) FROM events t WHERE t.action = r.id) <> 1)
    AND NOT EXISTS (
      SELECT FROM jsonb_array_elements_text(request->'unusedIdentities') r,
        LATERAL (SELECT FROM identities t WHERE t.identity = r OFFSET 0) t)
    AND NOT EXISTS (
      SELECT FROM ${listed("expectedSessions", "id text, tenant text, state text")}
      WHERE r.state IS DISTINCT FROM (SELECT t.state FROM sessions t WHERE t.id = r.id AND t.digest = ${digest("r.tenant")}))
    AND NOT EXISTS (
      SELECT FROM ${listed("expectedCounters", 'id text, since float8, total text, "lapsedAt" float8')}
        LEFT JOIN LATERAL (SELECT * FROM counters t WHERE t.head = ${head("r.id")} AND t.digest = ${digest("r.id")} OFFSET 0) t ON TRUE
      WHERE (t.since, t.total) IS DISTINCT FROM (r.since, r.total)
        OR EXISTS (SELECT FROM window_entries w WHERE w.digest = t.digest AND w.at > t.since AND w.at <= r."lapsedAt" OFFSET 0))`;
}
