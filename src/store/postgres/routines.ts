import { SERVER_NOW } from "./clock.js";
import { type Insert, insertWithDerived } from "./derived.js";
import { DURABLE, HAS_STANDBY } from "./durability.js";
import { ledgerLock, logLock } from "./locks.js";
import { isRestored } from "./origin.js";
import { withRedactedErrors } from "./redaction.js";
import { digest, head, inRange } from "./tables.js";

const LOADED = "TABLE (kind text, name text, ref text, x float8, y float8, a text, b text, c text)";

const insertAsGiven: Insert = (table, columns, query) => `INSERT INTO ${table} (${columns}) ${query}`;

/**
 * Format 1's functions. They only lock, load and write. The server caches the plans of a function, and unlike
 * prepared statements that works behind a pooler. Each statement in one sees all that was committed before it.
 */
export function format1Routines(schema: string): string {
  const planned = planning(schema);
  return `
    CREATE FUNCTION load(request jsonb)
    RETURNS ${LOADED} ${planned}
    AS $$ ${load(schema)} $$;

    CREATE FUNCTION save(writes jsonb) RETURNS void ${planned} AS $$ ${save(schema, insertAsGiven)} $$;

    -- Waits for the writers that have numbered events, so that none can still commit one below the number it returns.
    CREATE FUNCTION log_end() RETURNS bigint ${planned} AS $$ BEGIN
      PERFORM pg_advisory_xact_lock(${logLock(schema)});
      RETURN coalesce((SELECT seq FROM events ORDER BY seq DESC LIMIT 1), 0);
    END $$;`;
}

/**
 * Format 2's `load` and `save`. They parse their own JSON, so that no error quotes it. `load` also makes its transaction
 * durable, and reports whether there is a standby, whether this is a restored dump, and the node's last commit.
 */
export function format2Routines(schema: string): string {
  // Keepalives detect a node whose network fails between two messages, when the idle timeout is not running.
  const more = `
      PERFORM ${DURABLE}, set_config('tcp_keepalives_idle', '2', true), set_config('tcp_keepalives_interval', '1', true);
      IF ${HAS_STANDBY} THEN kind := 'standby'; RETURN NEXT; END IF;
      IF ${isRestored(schema)} THEN kind := 'restored'; RETURN NEXT; END IF;
      SELECT 'receipt', number INTO kind, x FROM receipts WHERE writer = request->>'node';
      IF FOUND THEN RETURN NEXT; END IF;`;
  const parsing = (name: string, block: string): string =>
    `${planning(schema)} AS $$ DECLARE ${name} jsonb; ${withRedactedErrors(`${name} := message::jsonb; ${block}`)} $$`;
  return `
    DROP FUNCTION load(jsonb), save(jsonb);
    CREATE FUNCTION load(message text) RETURNS ${LOADED} ${parsing("request", load(schema, more))};
    CREATE FUNCTION save(message text) RETURNS void ${parsing("writes", save(schema, insertWithDerived))};`;
}

// A plan is made once, perhaps while the tables are empty, and must stay right when they are large.
// To that end, each OFFSET 0 keeps a lookup from being turned into a join.
function planning(schema: string): string {
  return `
    LANGUAGE plpgsql SET search_path = "${schema}", pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off`;
}

/** SQL for one list of a request, as the table `r`. */
function listed(json: string, list: string, columns: string): string {
  return `jsonb_to_recordset(${json}->'${list}') AS r(${columns})`;
}

function load(schema: string, more = ""): string {
  const asked = (list: string, columns: string): string => listed("request", list, columns);
  return `
    DECLARE
      moment float8;
      ids text[] := ARRAY(SELECT jsonb_array_elements_text(request->'actions'));
    BEGIN
      PERFORM set_config('lock_timeout', request->>'lockMs', true),
        set_config('idle_in_transaction_session_timeout', request->>'idleMs', true),
        set_config('tcp_user_timeout', request->>'idleMs', true),
        CASE WHEN request ? 'exclusive' THEN pg_advisory_xact_lock(${ledgerLock(schema)})
          ELSE pg_advisory_xact_lock_shared(${ledgerLock(schema)}) END;
      PERFORM pg_advisory_xact_lock(k::bigint) FROM jsonb_array_elements(request->'locks') k;
      moment := coalesce((request->'now')::float8, ${SERVER_NOW});

      RETURN QUERY
        SELECT 'time', NULL::text COLLATE "C", NULL::text, moment,
          (SELECT t.due_at FROM actions t WHERE t.due_at IS NOT NULL AND t.id <> ALL (ids) ORDER BY 1 LIMIT 1),
          NULL, NULL::text, NULL::text
        UNION ALL SELECT 'setting', t.name, NULL, NULL, NULL, t.value, NULL, NULL FROM settings t;
      IF request ? 'actions' THEN RETURN QUERY
        SELECT 'action', NULL::text, t.id, t.seq::float8, t.due_at, t.state, t.content, t.charges
        FROM actions t WHERE t.id = ANY (ids);
      END IF;
      IF request ? 'identities' THEN RETURN QUERY
        SELECT 'match', i.identity, t.id, t.seq::float8, t.due_at, t.state, t.content, t.charges
        FROM jsonb_array_elements_text(request->'identities') r,
          LATERAL (SELECT * FROM identities i WHERE i.identity = r OFFSET 0) i,
          LATERAL (SELECT * FROM actions t WHERE t.id = i.action OFFSET 0) t;
      END IF;
      IF request ? 'sessions' THEN RETURN QUERY
        SELECT 'session', r.id, r.tenant, NULL::float8, NULL::float8, t.state, NULL::text, NULL::text
        FROM ${asked("sessions", "id text, tenant text")},
          LATERAL (SELECT * FROM sessions t WHERE t.id = r.id AND t.digest = ${digest("r.tenant")} OFFSET 0) t;
      END IF;
      IF request ? 'counters' THEN RETURN QUERY
        SELECT found.* FROM ${asked("counters", 'id text, "windowMs" float8')},
          LATERAL (SELECT * FROM counters t WHERE t.head = ${head("r.id")} AND t.digest = ${digest("r.id")} OFFSET 0) t,
          LATERAL (
            SELECT 'counter', r.id, NULL::text COLLATE "C", t.since, NULL::float8, t.total, NULL::text, NULL::text
            UNION ALL SELECT 'lapsed', r.id, w.action, w.at, NULL, w.amount, NULL, NULL FROM window_entries w
            WHERE w.digest = t.digest AND w.at > t.since AND w.at <= moment - r."windowMs"
          ) found;
      END IF;
      IF request ? 'entries' THEN RETURN QUERY
        SELECT 'entry', t.key, NULL::text, NULL::float8, NULL::float8, t.text, NULL::text, NULL::text
        FROM jsonb_array_elements_text(request->'entries') r,
          LATERAL (SELECT * FROM entries t WHERE t.head = ${head("r")} AND t.digest = ${digest("r")} OFFSET 0) t;
      END IF;
      IF request ? 'prefixes' THEN RETURN QUERY
        SELECT 'entry', t.key, NULL::text, NULL::float8, NULL::float8, t.text, NULL::text, NULL::text
        FROM ${asked("prefixes", "low text, high text")},
          LATERAL (SELECT * FROM entries t WHERE ${inRange("t", "key", "r.low", "r.high")} OFFSET 0) t;
      END IF;${more}
    END`;
}

function save(schema: string, insert: Insert): string {
  const changing = 'id text, status text, "dueAt" float8, state text, charges text, content text';
  const dated = 'counter text, at float8, "actionId" text';
  const link = 'identity text, "actionId" text';
  const range = "low text, high text";
  return `
    DECLARE
      one record;
      gone bytea;
    BEGIN
      -- A stricter setting, such as remote_apply, is kept.
      IF writes ? 'lazy' OR current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', CASE WHEN writes ? 'lazy' THEN 'off' ELSE 'on' END, true);
      END IF;
      INSERT INTO receipts VALUES (writes->>'writer', (writes->'number')::bigint, now())
      ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at;
      IF writes ? 'first' THEN
        DELETE FROM receipts WHERE writer = ANY (
          ARRAY(SELECT writer FROM receipts WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED));
      END IF;

      IF writes ? 'added' THEN
        INSERT INTO actions (id, status, due_at, state, charges, content, tenant, session, tool, principal)
        ${rowsOf("added", `${changing}, tenant text, session text, tool text, principal text`)};
      END IF;
      ${forEach("changed", changing)}
        UPDATE actions SET status = one.status, due_at = one."dueAt", state = one.state, charges = one.charges,
          content = coalesce(one.content, content)
        WHERE id = one.id;
      ${END}
      ${forEach("erase", "id text")} UPDATE events SET content = NULL WHERE action = one.id; ${END}
      IF writes ? 'sessions' THEN
        ${insert("sessions", "id, tenant, state", rowsOf("sessions", "id text, tenant text, state text"))}
        ON CONFLICT (id, digest) DO UPDATE SET state = excluded.state;
      END IF;
      ${forEach("unlink", link)} DELETE FROM identities WHERE identity = one.identity AND action = one."actionId"; ${END}
      IF writes ? 'link' THEN INSERT INTO identities ${rowsOf("link", link)} ON CONFLICT DO NOTHING; END IF;

      IF writes ? 'counters' THEN
        ${insert("counters", "id, total, since", rowsOf("counters", "id text, total text, since float8"))}
        ON CONFLICT (head, digest) DO UPDATE SET total = excluded.total, since = excluded.since;
      END IF;
      ${forEach("roll", "counter text, low float8, high float8")}
        DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at > one.low AND at <= one.high;
      ${END}
      ${forEach("dequeue", dated)}
        DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at = one.at AND action = one."actionId";
      ${END}
      IF writes ? 'enqueue' THEN
        ${insert("window_entries", "counter, at, action, amount", rowsOf("enqueue", `${dated}, amount text`))};
      END IF;
      ${forEach("dropCounters", range)}
        FOR gone IN DELETE FROM counters t WHERE ${inRange("t", "id", "one.low", "one.high")} RETURNING digest LOOP
          DELETE FROM window_entries WHERE digest = gone;
        END LOOP;
      ${END}

      IF writes ? 'documents' THEN
        INSERT INTO documents ${rowsOf("documents", "digest text, text text")} ORDER BY 1 ON CONFLICT DO NOTHING;
      END IF;
      ${forEach("dropEntries", range)} DELETE FROM entries t WHERE ${inRange("t", "key", "one.low", "one.high")}; ${END}
      ${forEach("deleted", "key text")}
        DELETE FROM entries WHERE head = ${head("one.key")} AND digest = ${digest("one.key")};
      ${END}
      IF writes ? 'entries' THEN
        ${insert("entries", "key, text", rowsOf("entries", "key text, text text"))}
        ON CONFLICT (head, digest) DO UPDATE SET text = excluded.text;
      END IF;
      IF writes ? 'settings' THEN
        INSERT INTO settings ${rowsOf("settings", "name text, value text")}
        ON CONFLICT (name) DO UPDATE SET value = excluded.value;
      END IF;

      IF writes ? 'events' THEN
        PERFORM pg_advisory_xact_lock_shared(${logLock(schema)});
        INSERT INTO events (tenant, session, action, hash, body, content)
        ${rowsOf("events", "tenant text, session text, action text, hash text, body text, content text")};
      END IF;
    END`;
}

function rowsOf(list: string, columns: string): string {
  return `SELECT * FROM ${listed("writes", list, columns)}`;
}

/** Opens a loop, up to `END`. As a join that was planned while its table was small, it would scan the whole table. */
function forEach(list: string, columns: string): string {
  return `IF writes ? '${list}' THEN FOR one IN ${rowsOf(list, columns)} LOOP`;
}

const END = "END LOOP; END IF;";
