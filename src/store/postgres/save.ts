import { SERVER_NOW } from "./clock.js";
import { insertWithDerived } from "./derived.js";
import { isGuessRight } from "./guess.js";
import { logLock, takeLocks } from "./locks.js";
import { digest, head, inRange, listed } from "./tables.js";

/** The body of `save`. It follows a `load`, or else carries a guess, and gives false if that is wrong. */
export function save(schema: string): string {
  const changing = 'id text, status text, "dueAt" float8, state text, charges text, content text';
  const dated = 'counter text, at float8, "actionId" text';
  const link = 'identity text, "actionId" text';
  const range = "low text, high text";
  return `
    DECLARE
      one record;
      gone bytea;
      moment float8;
    BEGIN
      IF request ? 'follows' THEN
        ${takeLocks(schema)}
        moment := coalesce((request->'now')::float8, ${SERVER_NOW});
        IF (${isGuessRight(schema)}) IS NOT TRUE THEN RETURN FALSE; END IF;
      END IF;
      IF request ? 'lazy' THEN PERFORM set_config('synchronous_commit', 'off', true); END IF;
      INSERT INTO receipts VALUES (request->>'writer', (request->'number')::bigint, now())
      ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at;
      IF request ? 'first' THEN
        DELETE FROM receipts WHERE writer = ANY (
          ARRAY(SELECT writer FROM receipts WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED));
      END IF;

      IF request ? 'added' THEN
        INSERT INTO actions (id, status, due_at, state, charges, content, tenant, session, tool, principal)
        ${rowsOf("added", `${changing}, tenant text, session text, tool text, principal text`)};
      END IF;
      ${forEach("changed", changing)}
        UPDATE actions SET status = one.status, due_at = one."dueAt", state = one.state, charges = one.charges,
          content = coalesce(one.content, content)
        WHERE id = one.id;
      ${END}
      ${forEach("erase", "id text")} UPDATE events SET content = NULL WHERE action = one.id; ${END}
      IF request ? 'sessions' THEN
        ${insertWithDerived("sessions", "id, tenant, state", rowsOf("sessions", "id text, tenant text, state text"))}
        ON CONFLICT (id, digest) DO UPDATE SET state = excluded.state;
      END IF;
      ${forEach("unlink", link)} DELETE FROM identities WHERE identity = one.identity AND action = one."actionId"; ${END}
      IF request ? 'link' THEN INSERT INTO identities ${rowsOf("link", link)} ON CONFLICT DO NOTHING; END IF;

      IF request ? 'counters' THEN
        ${insertWithDerived("counters", "id, total, since", rowsOf("counters", "id text, total text, since float8"))}
        ON CONFLICT (head, digest) DO UPDATE SET total = excluded.total, since = excluded.since;
      END IF;
      ${forEach("roll", "counter text, low float8, high float8")}
        DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at > one.low AND at <= one.high;
      ${END}
      ${forEach("dequeue", dated)}
        DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at = one.at AND action = one."actionId";
      ${END}
      IF request ? 'enqueue' THEN
        ${insertWithDerived("window_entries", "counter, at, action, amount", rowsOf("enqueue", `${dated}, amount text`))};
      END IF;
      ${forEach("dropCounters", range)}
        FOR gone IN DELETE FROM counters t WHERE ${inRange("t", "id", "one.low", "one.high")} RETURNING digest LOOP
          DELETE FROM window_entries WHERE digest = gone;
        END LOOP;
      ${END}

      IF request ? 'documents' THEN
        INSERT INTO documents ${rowsOf("documents", "digest text, text text")} ORDER BY 1 ON CONFLICT DO NOTHING;
      END IF;
      ${forEach("dropEntries", range)} DELETE FROM entries t WHERE ${inRange("t", "key", "one.low", "one.high")}; ${END}
      ${forEach("deleted", "key text")}
        DELETE FROM entries WHERE head = ${head("one.key")} AND digest = ${digest("one.key")};
      ${END}
      IF request ? 'entries' THEN
        ${insertWithDerived("entries", "key, text", rowsOf("entries", "key text, text text"))}
        ON CONFLICT (head, digest) DO UPDATE SET text = excluded.text;
      END IF;
      IF request ? 'settings' THEN
        INSERT INTO settings ${rowsOf("settings", "name text, value text")}
        ON CONFLICT (name) DO UPDATE SET value = excluded.value;
      END IF;

      IF request ? 'events' THEN
        PERFORM pg_advisory_xact_lock_shared(${logLock(schema)});
        INSERT INTO events (tenant, session, action, hash, body, content)
        ${rowsOf("events", "tenant text, session text, action text, hash text, body text, content text")};
      END IF;
      RETURN TRUE;
    END`;
}

function rowsOf(list: string, columns: string): string {
  return `SELECT * FROM ${listed(list, columns)}`;
}

/** Opens a loop, up to `END`. As a join that was planned while its table was small, it would scan the whole table. */
function forEach(list: string, columns: string): string {
  return `IF request ? '${list}' THEN FOR one IN ${rowsOf(list, columns)} LOOP`;
}

const END = "END LOOP; END IF;";
