--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: countersign; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA countersign;


--
-- Name: load(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.load(message text) RETURNS TABLE(c0 text, c1 text, c2 text, c3 double precision, c4 double precision, c5 text, c6 text, c7 text, c8 text, c9 text, c10 text, c11 text, c12 double precision)
    LANGUAGE plpgsql
    SET search_path TO 'countersign', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$ DECLARE request jsonb; 
    BEGIN
      request := message::jsonb; 
    DECLARE
      moment float8;
      ids text[] := ARRAY(SELECT jsonb_array_elements_text(request->'actions'));
    BEGIN
      
    PERFORM 
  set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
  set_config('client_min_messages', 'warning', true), set_config('lock_timeout', request->>'lockMs', true),
      set_config('idle_in_transaction_session_timeout', request->>'idleMs', true),
      set_config('tcp_user_timeout', request->>'idleMs', true),
      set_config('tcp_keepalives_idle', '2', true), set_config('tcp_keepalives_interval', '1', true),
      CASE WHEN request ? 'exclusive' THEN pg_advisory_xact_lock(250477940, 1)
        ELSE pg_advisory_xact_lock_shared(250477940, 1) END;
    PERFORM pg_advisory_xact_lock(k::bigint) FROM jsonb_array_elements(request->'locks') k;
      moment := coalesce((request->'now')::float8, floor(date_part('epoch', clock_timestamp()) * 1000));

      RETURN QUERY SELECT 'time'::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",moment::float8,NULL::float8,NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8
        UNION ALL SELECT 'overdue'::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 WHERE EXISTS (SELECT FROM actions t WHERE t.due_at <= moment AND t.id <> ALL (ids))
        UNION ALL SELECT 'standby'::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 WHERE current_setting('synchronous_standby_names') <> ''
        UNION ALL SELECT 'restored'::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 WHERE NOT EXISTS (SELECT FROM "countersign".settings s WHERE s.name = 'origin' AND s.value = concat_ws(' ', '"countersign".events'::regclass::oid, '"countersign".documents'::regclass::oid, s.xmin))
        UNION ALL SELECT 'receipt'::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",t.number::float8,NULL::float8,NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 FROM receipts t WHERE t.writer = request->>'node'
        UNION ALL SELECT 'setting'::text COLLATE "C",t.name::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,t.value::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 FROM settings t;
      IF request ? 'actions' THEN RETURN QUERY SELECT 'action', NULL::text, NULL::text, a.seq::float8, NULL::float8, a.id, a.tenant, a.session, a.status, a.state, CASE WHEN a.state = '' THEN (SELECT string_agg('[' || l.body || ',' || coalesce(l.content, 'null') || ']', ',') FROM events l WHERE l.action = a.id) ELSE a.content END, a.charges, a.due_at FROM actions a WHERE a.id = ANY (ids); END IF;
      IF request ? 'identities' THEN RETURN QUERY
        SELECT 'action', i.identity, NULL::text, a.seq::float8, NULL::float8, a.id, a.tenant, a.session, a.status, a.state, CASE WHEN a.state = '' THEN (SELECT string_agg('[' || l.body || ',' || coalesce(l.content, 'null') || ']', ',') FROM events l WHERE l.action = a.id) ELSE a.content END, a.charges, a.due_at FROM jsonb_array_elements_text(request->'identities') r,
          LATERAL (SELECT * FROM identities i WHERE i.identity = r OFFSET 0) i,
          LATERAL (SELECT * FROM actions a WHERE a.id = i.action OFFSET 0) a;
      END IF;
      IF request ? 'sessions' THEN RETURN QUERY
        SELECT 'session'::text COLLATE "C",r.id::text COLLATE "C",r.tenant::text COLLATE "C",NULL::float8,NULL::float8,t.state::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8
        FROM jsonb_to_recordset(request->'sessions') AS r(id text, tenant text),
          LATERAL (SELECT * FROM sessions t WHERE t.id = r.id AND t.digest = sha256(decode(replace(r.tenant, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t;
      END IF;
      IF request ? 'counters' THEN RETURN QUERY
        SELECT found.* FROM jsonb_to_recordset(request->'counters') AS r(id text, "windowMs" float8),
          LATERAL (SELECT * FROM counters t WHERE t.head = left(r.id, 600) AND t.digest = sha256(decode(replace(r.id, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t,
          LATERAL (
            SELECT 'counter'::text COLLATE "C",r.id::text COLLATE "C",NULL::text COLLATE "C",t.since::float8,NULL::float8,t.total::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8
            UNION ALL SELECT 'lapsed'::text COLLATE "C",r.id::text COLLATE "C",w.action::text COLLATE "C",w.at::float8,NULL::float8,w.amount::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8
            FROM window_entries w WHERE w.digest = t.digest AND w.at > t.since AND w.at <= moment - r."windowMs"
          ) found;
      END IF;
      IF request ? 'entries' THEN RETURN QUERY
        SELECT 'entry'::text COLLATE "C",t.key::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,t.text::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 FROM jsonb_array_elements_text(request->'entries') r,
          LATERAL (SELECT * FROM entries t WHERE t.head = left(r, 600) AND t.digest = sha256(decode(replace(r, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t;
      END IF;
      IF request ? 'prefixes' THEN RETURN QUERY
        SELECT 'entry'::text COLLATE "C",t.key::text COLLATE "C",NULL::text COLLATE "C",NULL::float8,NULL::float8,t.text::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::text COLLATE "C",NULL::float8 FROM jsonb_to_recordset(request->'prefixes') AS r(low text, high text),
          LATERAL (SELECT * FROM entries t WHERE t.head BETWEEN left(r.low, 600) AND left(r.high, 600) AND t.key >= r.low AND t.key < r.high OFFSET 0) t;
      END IF;
    END;
    EXCEPTION
      WHEN data_exception THEN RAISE 'a value does not fit its type (SQLSTATE %)', SQLSTATE USING ERRCODE = SQLSTATE;
      WHEN integrity_constraint_violation THEN RAISE '%', SQLERRM USING ERRCODE = SQLSTATE;
    END $$;


--
-- Name: log_end(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.log_end() RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'countersign', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$ BEGIN
      PERFORM pg_advisory_xact_lock(250477940, 2);
      RETURN coalesce((SELECT seq FROM events ORDER BY seq DESC LIMIT 1), 0);
    END $$;


--
-- Name: save(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.save(message text) RETURNS boolean
    LANGUAGE plpgsql
    SET search_path TO 'countersign', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$ DECLARE request jsonb; 
    BEGIN
      request := message::jsonb; 
    DECLARE
      one record;
      gone bytea;
      moment float8;
    BEGIN
      IF request ? 'follows' THEN
        
    PERFORM 
  set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
  set_config('client_min_messages', 'warning', true), set_config('lock_timeout', request->>'lockMs', true),
      set_config('idle_in_transaction_session_timeout', request->>'idleMs', true),
      set_config('tcp_user_timeout', request->>'idleMs', true),
      set_config('tcp_keepalives_idle', '2', true), set_config('tcp_keepalives_interval', '1', true),
      CASE WHEN request ? 'exclusive' THEN pg_advisory_xact_lock(250477940, 1)
        ELSE pg_advisory_xact_lock_shared(250477940, 1) END;
    PERFORM pg_advisory_xact_lock(k::bigint) FROM jsonb_array_elements(request->'locks') k;
        moment := coalesce((request->'now')::float8, floor(date_part('epoch', clock_timestamp()) * 1000));
        UPDATE receipts SET number = (request->'number')::bigint, at = now()
        WHERE writer = request->>'writer' AND number = (request->'follows')::bigint AND 
    (request->'time')::float8 BETWEEN moment - 250 AND moment
    AND (SELECT jsonb_object_agg(t.name, t.value) FROM settings t) = request->'expectedSettings'
    AND NOT NOT EXISTS (SELECT FROM "countersign".settings s WHERE s.name = 'origin' AND s.value = concat_ws(' ', '"countersign".events'::regclass::oid, '"countersign".documents'::regclass::oid, s.xmin))
    AND NOT EXISTS (SELECT FROM actions t WHERE t.due_at <= moment)
    AND NOT EXISTS (
      SELECT FROM jsonb_to_recordset(request->'expectedActions') AS r(id text, charges text, "dueAt" float8)
      WHERE NOT EXISTS (
          SELECT FROM actions t WHERE t.id = r.id AND t.status = 'running' AND t.charges = r.charges AND t.due_at = r."dueAt"
          OFFSET 0)
        OR (SELECT count(*) FROM events t WHERE t.action = r.id) <> 1)
    AND NOT EXISTS (
      SELECT FROM jsonb_array_elements_text(request->'unusedIdentities') r,
        LATERAL (SELECT FROM identities t WHERE t.identity = r OFFSET 0) t)
    AND NOT EXISTS (
      SELECT FROM jsonb_to_recordset(request->'expectedSessions') AS r(id text, tenant text, state text)
      WHERE r.state IS DISTINCT FROM (SELECT t.state FROM sessions t WHERE t.id = r.id AND t.digest = sha256(decode(replace(r.tenant, chr(92), chr(92) || chr(92)), 'escape'))))
    AND NOT EXISTS (
      SELECT FROM jsonb_to_recordset(request->'expectedCounters') AS r(id text, since float8, total text, "lapsedAt" float8)
        LEFT JOIN LATERAL (SELECT * FROM counters t WHERE t.head = left(r.id, 600) AND t.digest = sha256(decode(replace(r.id, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t ON TRUE
      WHERE (t.since, t.total) IS DISTINCT FROM (r.since, r.total)
        OR EXISTS (SELECT FROM window_entries w WHERE w.digest = t.digest AND w.at > t.since AND w.at <= r."lapsedAt" OFFSET 0));
        IF NOT FOUND THEN RETURN FALSE; END IF;
      ELSE
        INSERT INTO receipts VALUES (request->>'writer', (request->'number')::bigint, now())
        ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at;
      END IF;
      IF request ?| '{first,erase,unlink,dequeue,dropEntries,deleted}' THEN IF request ? 'first' THEN 
    DELETE FROM receipts WHERE writer = ANY (
      ARRAY(SELECT writer FROM receipts WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED)); END IF;
IF request ? 'erase' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'erase') AS r(id text) LOOP UPDATE events SET content = NULL WHERE action = one.id; END LOOP; END IF;
IF request ? 'unlink' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'unlink') AS r(identity text, "actionId" text) LOOP DELETE FROM identities WHERE identity = one.identity AND action = one."actionId"; END LOOP; END IF;
IF request ? 'dequeue' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'dequeue') AS r(counter text, at float8, "actionId" text) LOOP DELETE FROM window_entries WHERE digest = sha256(decode(replace(one.counter, chr(92), chr(92) || chr(92)), 'escape')) AND at = one.at AND action = one."actionId"; END LOOP; END IF;
IF request ? 'dropEntries' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'dropEntries') AS r(low text, high text) LOOP DELETE FROM entries t WHERE t.head BETWEEN left(one.low, 600) AND left(one.high, 600) AND t.key >= one.low AND t.key < one.high; END LOOP; END IF;
IF request ? 'deleted' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'deleted') AS r(key text) LOOP DELETE FROM entries WHERE head = left(one.key, 600) AND digest = sha256(decode(replace(one.key, chr(92), chr(92) || chr(92)), 'escape')); END LOOP; END IF;
 END IF;
IF request ?| '{added,link,counters,roll,enqueue}' THEN IF request ? 'added' THEN 
    INSERT INTO actions (id, status, due_at, state, charges, content, tenant, session, tool, principal)
    SELECT * FROM jsonb_to_recordset(request->'added') AS r(id text, status text, "dueAt" float8, state text, charges text, content text, tenant text, session text, tool text, principal text); END IF;
IF request ? 'link' THEN INSERT INTO identities SELECT * FROM jsonb_to_recordset(request->'link') AS r(identity text, "actionId" text) ON CONFLICT DO NOTHING; END IF;
IF request ? 'counters' THEN 
    INSERT INTO counters (id, total, since, head, digest) SELECT *, left(id, 600), sha256(decode(replace(id, chr(92), chr(92) || chr(92)), 'escape')) FROM (SELECT * FROM jsonb_to_recordset(request->'counters') AS r(id text, total text, since float8)) given
    ON CONFLICT (head, digest) DO UPDATE SET total = excluded.total, since = excluded.since; END IF;
IF request ? 'roll' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'roll') AS r(counter text, low float8, high float8) LOOP DELETE FROM window_entries WHERE digest = sha256(decode(replace(one.counter, chr(92), chr(92) || chr(92)), 'escape')) AND at > one.low AND at <= one.high; END LOOP; END IF;
IF request ? 'enqueue' THEN INSERT INTO window_entries (counter, at, action, amount, digest) SELECT *, sha256(decode(replace(counter, chr(92), chr(92) || chr(92)), 'escape')) FROM (SELECT * FROM jsonb_to_recordset(request->'enqueue') AS r(counter text, at float8, "actionId" text, amount text)) given; END IF;
 END IF;
IF request ?| '{lazy,dropCounters,documents,entries,settings}' THEN IF request ? 'lazy' THEN PERFORM set_config('synchronous_commit', 'off', true); END IF;
IF request ? 'dropCounters' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'dropCounters') AS r(low text, high text) LOOP FOR gone IN DELETE FROM counters t WHERE t.head BETWEEN left(one.low, 600) AND left(one.high, 600) AND t.id >= one.low AND t.id < one.high RETURNING digest LOOP
      DELETE FROM window_entries WHERE digest = gone;
    END LOOP; END LOOP; END IF;
IF request ? 'documents' THEN INSERT INTO documents SELECT * FROM jsonb_to_recordset(request->'documents') AS r(digest text, text text) ORDER BY 1 ON CONFLICT DO NOTHING; END IF;
IF request ? 'entries' THEN 
    INSERT INTO entries (key, text, head, digest) SELECT *, left(key, 600), sha256(decode(replace(key, chr(92), chr(92) || chr(92)), 'escape')) FROM (SELECT * FROM jsonb_to_recordset(request->'entries') AS r(key text, text text)) given
    ON CONFLICT (head, digest) DO UPDATE SET text = excluded.text; END IF;
IF request ? 'settings' THEN 
    INSERT INTO settings SELECT * FROM jsonb_to_recordset(request->'settings') AS r(name text, value text)
    ON CONFLICT (name) DO UPDATE SET value = excluded.value; END IF;
 END IF;

      IF request ? 'changed' THEN FOR one IN SELECT * FROM jsonb_to_recordset(request->'changed') AS r(id text, status text, "dueAt" float8, state text, charges text, content text) LOOP UPDATE actions SET status = one.status, due_at = one."dueAt", state = one.state, charges = one.charges,
        content = coalesce(one.content, content)
      WHERE id = one.id; END LOOP; END IF;
IF request ? 'sessions' THEN 
      INSERT INTO sessions (id, tenant, state, digest) SELECT *, sha256(decode(replace(tenant, chr(92), chr(92) || chr(92)), 'escape')) FROM (SELECT * FROM jsonb_to_recordset(request->'sessions') AS r(id text, tenant text, state text)) given
      ON CONFLICT (id, digest) DO UPDATE SET state = excluded.state; END IF;
IF request ? 'events' THEN 
      PERFORM pg_advisory_xact_lock_shared(250477940, 2);
      INSERT INTO events (tenant, session, action, hash, body, content)
      SELECT * FROM jsonb_to_recordset(request->'events') AS r(tenant text, session text, action text, hash text, body text, content text); END IF;

      RETURN TRUE;
    END;
    EXCEPTION
      WHEN data_exception THEN RAISE 'a value does not fit its type (SQLSTATE %)', SQLSTATE USING ERRCODE = SQLSTATE;
      WHEN integrity_constraint_violation THEN RAISE '%', SQLERRM USING ERRCODE = SQLSTATE;
    END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: actions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.actions (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    due_at double precision,
    state text NOT NULL,
    charges text NOT NULL,
    content text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02', toast_tuple_target='4096');


--
-- Name: actions_seq_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.actions ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME countersign.actions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: counters; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.counters (
    id text NOT NULL COLLATE pg_catalog."C",
    total text NOT NULL,
    since double precision NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL
);


--
-- Name: documents; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.documents (
    digest text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL
);


--
-- Name: entries; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.entries (
    key text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.events (
    seq bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    action text COLLATE pg_catalog."C",
    hash text NOT NULL,
    body text NOT NULL,
    content text
);


--
-- Name: events_seq_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.events ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME countersign.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: identities; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.identities (
    identity text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: receipts; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.receipts (
    writer text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    at timestamp with time zone NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    digest bytea NOT NULL
);


--
-- Name: settings; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.settings (
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);


--
-- Name: window_entries; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.window_entries (
    counter text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    action text NOT NULL COLLATE pg_catalog."C",
    amount text NOT NULL,
    digest bytea NOT NULL
);


--
-- Data for Name: actions; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.actions VALUES (12, 'act_0myh1tpfc23e775cccd6049d7', 'default', 'chat', 'email', 'agent', 'pending', 1799139600120, '{"id":"act_0myh1tpfc23e775cccd6049d7","tenant":"default","session":"chat","createdAt":1799053200120,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"03ebe51ab15bc042337c0dda4cc827eff241447dbb4d0d23ad0aeb49975f966f","hold":{"expiresAt":1799139600120,"approvers":[{"quorum":1}],"self":false,"contract":"25574b55a3eed72e6c5aa0cf7a0c0dd4fc8072f87531248cc69eecf6fe0399b6","index":12},"votes":[],"updatedAt":1799053200120}', '[]', '{"salt":"566bb364e73835a7593d234af3985e","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (1, 'act_0myh1tpca812f0f36e29e53ed', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (2, 'act_0myh1tpck0404f11ed92947bd', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (3, 'act_0myh1tpcu255d56db936b0acb', 'default', 'chat', 'refund', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (4, 'act_0myh1tpd416bc5e032cd2905a', 'default', 'chat', 'refund', 'agent', 'denied', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (5, 'act_0myh1tpdecd32d9bc47c24f1a', 'default', 'chat', 'credit', 'agent', 'executed', NULL, '', '[{"counter":"1:[\"default\"]","amount":"60.5","at":1799053200050}]', '');
INSERT INTO countersign.actions VALUES (13, 'act_0myh1tpfm85766602b963417f', 'default', 'payroll', 'wire', 'agent', 'executed', NULL, '{"id":"act_0myh1tpfm85766602b963417f","tenant":"default","session":"payroll","createdAt":1799053200130,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"499d11e1b3a302fad22a0b1647c1637f3711484c"},"digest":"fc495bcf6c729023082f720868b0be0ced6422855e96252b53dfd55d3f3801c7","hold":{"expiresAt":1799139600130,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":1},"votes":[{"by":"lead","roles":[],"digest":"fc495bcf6c729023082f720868b0be0ced6422855e96252b53dfd55d3f3801c7","at":1799053200130}],"updatedAt":1799053200130,"code":null,"grants":[{"id":"grt_0myh1tpfm85766602b963417f_1","by":"lead","roles":[],"createdAt":1799053200130,"expiresAt":1799056800130,"plain":true,"rules":[],"max":"50"}],"attempt":1,"startedAt":1799053200130,"timeoutAt":1799053260130,"leaseMs":30000,"startedIndex":4,"succeeded":1,"executedIndex":5}', '[]', '{"salt":"7f072b169b2a7f34468a412a38e4a3","args":{"to":"acct-1","amount":10},"detail":null,"preview":null,"grantExpressions":{"grt_0myh1tpfm85766602b963417f_1":{"sum":"args.amount"}},"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.actions VALUES (6, 'act_0myh1tpdoe8cd7d63405bc523', 'default', 'chat', 'coupon', 'agent', 'executed', NULL, '', '[{"counter":"3:[]","amount":"1","at":null}]', '');
INSERT INTO countersign.actions VALUES (7, 'act_0myh1tpdy8179bc33d4ddafbe', 'default', 'doubt', 'charge', 'agent', 'unknown', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (14, 'act_0myh1tpfw3001519bee1d2901', 'default', 'payroll', 'wire', 'agent', 'executed', NULL, '{"id":"act_0myh1tpfw3001519bee1d2901","tenant":"default","session":"payroll","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f313ad36fe5f9c6a06debed9016b8db619edc9e6"},"digest":"b44bb5e34d7369fabea9ff238ef1ae8f2563b10e6882e563d5a3468fb08dcbdc","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":6},"votes":[{"by":"lead","roles":[],"at":1799053200140,"grant":{"id":"grt_0myh1tpfm85766602b963417f_1","amount":"30"},"digest":"b44bb5e34d7369fabea9ff238ef1ae8f2563b10e6882e563d5a3468fb08dcbdc"}],"updatedAt":1799053200140,"attempt":1,"startedAt":1799053200140,"timeoutAt":1799053260140,"leaseMs":30000,"startedIndex":7,"succeeded":1,"executedIndex":8}', '[{"counter":"grant:grt_0myh1tpfm85766602b963417f_1:calls","amount":"1","at":null},{"counter":"grant:grt_0myh1tpfm85766602b963417f_1:sums","amount":"30","at":null}]', '{"salt":"c6881b58dc210ccb7c87f059b55f83","args":{"to":"acct-2","amount":30},"detail":null,"preview":null,"result":{"receipt":"wire-10"}}');
INSERT INTO countersign.actions VALUES (9, 'act_0myh1tpe82bff0cbc0f8185a0', 'default', 'trip', 'undo:reserve', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (8, 'act_0myh1tpe83bb5ba05a7217929', 'default', 'trip', 'reserve', 'agent', 'undone', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (10, 'act_0myh1tpei03b82b50ba8e458a', 'default', 'trip', 'reserve', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (11, 'act_0myh1tpesab949b70932a314f', 'default', 'forgotten', 'charge', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (15, 'act_0myh1tpfw1c5d5ad3bc2e265a_00', 'default', 'news', 'post', 'agent', 'pending', 1799139600140, '{"id":"act_0myh1tpfw1c5d5ad3bc2e265a_00","tenant":"default","session":"news","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw1c5d5ad3bc2e265a","position":0,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"e4690bba630c32b3e9987ff9714cf97a4c0d7da4"},"digest":"25e5375aaa1348520731a98d411a09d8e6cf0aa667c5df788724c54284c6c0d2","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":1},"votes":[],"updatedAt":1799053200140}', '[]', '{"salt":"758b0cc51eddaed7078d9a34bd6c97","args":{"text":"Doors open"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (16, 'act_0myh1tpfw1c5d5ad3bc2e265a_01', 'default', 'news', 'post', 'agent', 'pending', 1799139600140, '{"id":"act_0myh1tpfw1c5d5ad3bc2e265a_01","tenant":"default","session":"news","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw1c5d5ad3bc2e265a","position":1,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"b28986ad37714de7d326020c1b13365cbda870ed"},"digest":"e293e0ccdde34eac040b898547648dc0d9a1a2aaaefbd9622768f9158cbba6ca","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":2},"votes":[],"updatedAt":1799053200140}', '[]', '{"salt":"700bbfbb54ee71cf9c2f116828377f","args":{"text":"Doors close"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');


--
-- Data for Name: counters; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.counters VALUES ('1:["default"]', '60.5', 1798966800050, '1:["default"]', '\xd341b001dceb1abcfe3b6d2cfc68917f729668453520dee72c81f2f0afb78bce');
INSERT INTO countersign.counters VALUES ('3:[]', '1', 0, '3:[]', '\xbff682155e4f3c91d323135ec9c3da3f28dc922491ac6c856336486964b4f845');
INSERT INTO countersign.counters VALUES ('grant:grt_0myh1tpfm85766602b963417f_1:calls', '1', 0, 'grant:grt_0myh1tpfm85766602b963417f_1:calls', '\x32d5c3a1d5879fb2c54d41a8ab996de75498cbb41f9229bfe18dc1ba1a032c5a');
INSERT INTO countersign.counters VALUES ('grant:grt_0myh1tpfm85766602b963417f_1:sums', '30', 0, 'grant:grt_0myh1tpfm85766602b963417f_1:sums', '\x06d9beaadb4e408966a5db7bc2a2dcefd6f59a6759fb710bea526a108df1410e');


--
-- Data for Name: documents; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.documents VALUES ('75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412', '{"approval":{"expires":"24h","grants":"24h"},"facts":{"orders":{"from":"get_order","key":"result.id"}},"limits":[{"max":100,"name":"daily-credit","per":"tenant","sum":"args.amount","tool":"credit","window":"24h"},{"max":2,"name":"coupons","tool":"coupon"}],"name":"shop","rules":[{"name":"look-first","reason":"Look it up first.","then":"deny","tool":"refund","when":"!(args.order in facts.orders)"},{"name":"routine","then":"allow","tool":["refund","charge"]}],"tools":{"refund":{"sensitive":["card"]}}}');
INSERT INTO countersign.documents VALUES ('25574b55a3eed72e6c5aa0cf7a0c0dd4fc8072f87531248cc69eecf6fe0399b6', '{"schema":{"type":"object","properties":{"to":{"type":"string"},"copies":{"type":"integer","default":1}},"required":["to"]},"coerce":true,"extraArgs":"reject","repeat":"ask_after_change"}');
INSERT INTO countersign.documents VALUES ('65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]},"coerce":true,"extraArgs":"reject","repeat":"ask_after_change"}');
INSERT INTO countersign.documents VALUES ('307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"text":{"type":"string"}},"required":["text"]},"coerce":true,"extraArgs":"reject","repeat":"allow"}');


--
-- Data for Name: entries; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.entries VALUES ('policy/latest/shop', '{"digest":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","enforce":true,"unenforced":[],"grants":true}', 'policy/latest/shop', '\xf29ac2b365b01f08f874c8fe7b8446d7c9c4b208e9eb39de3d41915366bed894');
INSERT INTO countersign.entries VALUES ('policy/used/75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412', '{"firstUsedAt":1799053200010}', 'policy/used/75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412', '\xcd5206ea7a0539362f9ccb685d63b891e873b95db3c1a1910a9a0d1b12023f88');
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/961ea6171fe18f8c510fc30a17ba90b2', '["A1",{"id":"A1","total":2000}]', 'fact/d5b59a93d0afccf3999244eb8f851005/orders/961ea6171fe18f8c510fc30a17ba90b2', '\x40ca458c4af5801824eeacc67d3f436e989e5f5625e0bbed9da840575b86f336');
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/fc032765194b27a7af6e61472671edd9', '["A2",{"id":"A2","total":2000}]', 'fact/d5b59a93d0afccf3999244eb8f851005/orders/fc032765194b27a7af6e61472671edd9', '\x7e6316d32c179af30c139aa987701a7355578139775eb811b1af700b58f4e6c6');
INSERT INTO countersign.entries VALUES ('grant/2027-01-04T10:00:00.130Z grt_0myh1tpfm85766602b963417f_1', '{"id":"grt_0myh1tpfm85766602b963417f_1","tenant":"default"}', 'grant/2027-01-04T10:00:00.130Z grt_0myh1tpfm85766602b963417f_1', '\xa2b53c93885bf7eb7c8696f38bcae21bde56e5aaf4361ddfb7ab13bf81ab1892');
INSERT INTO countersign.entries VALUES ('token/7d4d10adc866aa80fe06b8c3a82ecd759b48618fe197c3157309a5192344ac4d', '{"handle":"tok_7d4d10adc866","id":"controller","kind":"approver","tenant":"default","roles":["finance"],"createdAt":"2027-01-04T09:00:00.140Z"}', 'token/7d4d10adc866aa80fe06b8c3a82ecd759b48618fe197c3157309a5192344ac4d', '\x6a2be71bf1f8aa541a3e962fa891dc7deb9a8cd7548312c3e3b04da17a7be4c5');


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.events VALUES (1, 'default', 'chat', 'act_0myh1tpca812f0f36e29e53ed', '89335988954cfbfe78a2e8ed44bd619386ceb4c3258602c758c36cbfca6c1f38', '[1,"",1799053200010,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1799053200010,"timeoutAt":1799053260010,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a54bd226647d099cce1fc80530fe425a63c82ac3"}},"a86bed4c42dd454187f2a27634450cbaee79cac2673c02cb8138ec13d4b73b59"]', '{"salt":"8f93173c269d9e304ac0aaab188c09","args":{"id":"A1"}}');
INSERT INTO countersign.events VALUES (2, 'default', 'chat', 'act_0myh1tpca812f0f36e29e53ed', 'e876c1275bf947f8fcb99d1745d0b79a1b5e04c6385bbfa9740557cf2b6c51c2', '[2,"89335988954cfbfe78a2e8ed44bd619386ceb4c3258602c758c36cbfca6c1f38",1799053200010,"executed",{"status":"executed","succeeded":1},"a7ad35fb14b604d72e7c94428b59f8cce513c7f33dead941d8e5cbde0ba26aea"]', '{"salt":"8f93173c269d9e304ac0aaab188c09","result":{"id":"A1","total":2000}}');
INSERT INTO countersign.events VALUES (3, 'default', 'chat', 'act_0myh1tpck0404f11ed92947bd', '4d21a4b514940dc078068d6eb957c5a0c42de1eba7591828e39ccc53b5b966e5', '[3,"e876c1275bf947f8fcb99d1745d0b79a1b5e04c6385bbfa9740557cf2b6c51c2",1799053200020,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1799053200020,"timeoutAt":1799053260020,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"4f666d492acecea400b366967538107f3f19ab06"}},"ca3ab7f3d63c9e98957eb7eeea0f28e9093b2a9c441cc59354fbae7af23917f0"]', '{"salt":"5b76aac0bf91b8ebdead4a9ec9e1dc","args":{"id":"A2"}}');
INSERT INTO countersign.events VALUES (4, 'default', 'chat', 'act_0myh1tpck0404f11ed92947bd', '398da25c2de895e06f709553f6f006c8f629d9bcf758dee6f0ad795600f341be', '[4,"4d21a4b514940dc078068d6eb957c5a0c42de1eba7591828e39ccc53b5b966e5",1799053200020,"executed",{"status":"executed","succeeded":1},"12ac5e36d87f129ebd700fd55864d6e30db50249dcdd2452a7df3066803ce9eb"]', '{"salt":"5b76aac0bf91b8ebdead4a9ec9e1dc","result":{"id":"A2","total":2000}}');
INSERT INTO countersign.events VALUES (5, 'default', 'chat', 'act_0myh1tpcu255d56db936b0acb', '6981e46a270117de1c414c936ca2247a9ac215dfa6db892f271e4551e9f5176b', '[5,"398da25c2de895e06f709553f6f006c8f629d9bcf758dee6f0ad795600f341be",1799053200030,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"running","attempt":1,"startedAt":1799053200030,"timeoutAt":1799053260030,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"681c7a09f87dd955afee51d3104aaa43778be3f9","given":"0fa00894a2f5b5cf84bef4d50c707dcf44c73bbf","key":"045158d7faf3a3039cf5eb52625a43b36c75d323"}},"df140aae991a90074a1c4f99bb21341ddcfbe11214edf18824ee2a1e7cabb940"]', '{"salt":"9fa602b86c4600b4add377df79d222","args":{"order":"A1","amount":40,"currency":"EUR","card":"4242424242424242"},"input":{"order":"A1","amount":40,"card":"4242424242424242"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (6, 'default', 'chat', 'act_0myh1tpcu255d56db936b0acb', '00911787150d5ea24c0bb4dd718c95cd4ef50a68411ab0535aa0e7c78b818d64', '[6,"6981e46a270117de1c414c936ca2247a9ac215dfa6db892f271e4551e9f5176b",1799053200030,"executed",{"status":"executed","succeeded":1},"dd81aab4bbcb51a9bc033b563aada3b49b8c5177044cfe0d25c546ba9eb0b0f0"]', '{"salt":"9fa602b86c4600b4add377df79d222","result":{"receipt":"refund-1"}}');
INSERT INTO countersign.events VALUES (7, 'default', 'chat', 'act_0myh1tpd416bc5e032cd2905a', '7fdc67d2fbb9020b0bb67934bf1e5aff0e64d29e7207a5c0b38477ad393f41ea', '[7,"00911787150d5ea24c0bb4dd718c95cd4ef50a68411ab0535aa0e7c78b818d64",1799053200040,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"denied","code":"rule","verdict":{"decision":"deny","rule":"look-first","matched":["look-first","routine"]}},"62e989d065bab9d4c8166ddf1158c287522c7e2d6657b1665318978a0e39c660"]', '{"salt":"cbe123c876e24770d490aa892c35e7","args":{"order":"B1","amount":5,"currency":"EUR"},"input":{"order":"B1","amount":5},"detail":"Look it up first.","explanation":{"rules":[{"name":"look-first","then":"deny","reason":"Look it up first."},{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (8, 'default', 'chat', 'act_0myh1tpdecd32d9bc47c24f1a', '95ed78dabf27af43b4acf81f0d6ab47ff4811557ff4df490679760581622a94c', '[8,"7fdc67d2fbb9020b0bb67934bf1e5aff0e64d29e7207a5c0b38477ad393f41ea",1799053200050,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"running","attempt":1,"startedAt":1799053200050,"timeoutAt":1799053260050,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"c5fae86bbed2be642bbf53182035d5ca06f46257"}},"260fac26ca70befe55380cbcfdde997f212d64330c3d308604719d5b33e0520f"]', '{"salt":"13129340d0048ae8e69857d6ed3ece","args":{"to":"Zoë 🧾","amount":60.5},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"60.5","window":"24h"}]}}');
INSERT INTO countersign.events VALUES (9, 'default', 'chat', 'act_0myh1tpdecd32d9bc47c24f1a', '7cd0379489b3ead2e8be0e37d96f4ee546a2f21fae9f4e59cb3b50a514b3abb7', '[9,"95ed78dabf27af43b4acf81f0d6ab47ff4811557ff4df490679760581622a94c",1799053200050,"executed",{"status":"executed","succeeded":1},"3ff8045384d3ea9bf772841f5ae8a7a2f588523db0b8eae6cadb5a1095cc5bc1"]', '{"salt":"13129340d0048ae8e69857d6ed3ece","result":{"receipt":"credit-2"}}');
INSERT INTO countersign.events VALUES (10, 'default', 'chat', 'act_0myh1tpdoe8cd7d63405bc523', 'a68b87f65ad4b99aff5f9351f6dce4410048b0146e3a46ae7d0dc407a833568b', '[10,"7cd0379489b3ead2e8be0e37d96f4ee546a2f21fae9f4e59cb3b50a514b3abb7",1799053200060,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"running","attempt":1,"startedAt":1799053200060,"timeoutAt":1799053260060,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"520558deac2a91b3a6f61275332d3d7397750469"}},"5afaa2bf2e6b84fc1a11020c12cf656bdb03f2740d01ec93b65eb35051666511"]', '{"salt":"f26c417cc9bd0ed8e7b7d2dc9ed38c","args":{"text":"SPRING"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"2","used":"0","amount":"1"}]}}');
INSERT INTO countersign.events VALUES (11, 'default', 'chat', 'act_0myh1tpdoe8cd7d63405bc523', '4e3c72124296f8c36f2bdd750c4f6a18cd7332cf67a8c7d28c7af3bfd183e5bb', '[11,"a68b87f65ad4b99aff5f9351f6dce4410048b0146e3a46ae7d0dc407a833568b",1799053200060,"executed",{"status":"executed","succeeded":1},"8dffc540ba8906d5853a73790c35fbd4fc1a648df8722ffa7943b2d1c32ecbe8"]', '{"salt":"f26c417cc9bd0ed8e7b7d2dc9ed38c","result":{"receipt":"coupon-3"}}');
INSERT INTO countersign.events VALUES (12, 'default', 'doubt', 'act_0myh1tpdy8179bc33d4ddafbe', 'a6f6d4f617397d2389caef66596bd5a12b89a73e7d3efa5c2c35007918a00ac6', '[1,"",1799053200070,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1799053200070,"timeoutAt":1799053260070,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"8f62478dabad160718f0a18c7b74aa3d9d2e6fbf"}},"4a436867820d81e3fbabb692c4148c8855891211dfd83a558c8a92fb5aaa6bf4"]', '{"salt":"c180b7312c410540c91007bd619efe","args":{"to":"silent","amount":15},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (13, 'default', 'doubt', 'act_0myh1tpdy8179bc33d4ddafbe', '02b128e942b771a2a9d4d5a73cddf572479196b19847d72bf1df622394e5eb18', '[2,"a6f6d4f617397d2389caef66596bd5a12b89a73e7d3efa5c2c35007918a00ac6",1799053200070,"unknown",{"status":"unknown","code":"tool_error","quietAt":1799053260070},"f68f02d2bcd3d06a51714b0245d675344995582d8afb5750375a3fa59cd2d4d8"]', '{"salt":"c180b7312c410540c91007bd619efe","detail":"socket hang up. That does not rule out that the work was done."}');
INSERT INTO countersign.events VALUES (14, 'default', 'trip', 'act_0myh1tpe83bb5ba05a7217929', '9f6489a07d4e27631721762ad367b55172589b31cbb81269b4c636c8ee44331d', '[1,"",1799053200080,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1799053200080,"timeoutAt":1799053260080,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"f22576fca93e93b4437b9a3697ae311da3bf6774"}},"e6399beda6b38a6a550eb829e1781bbfe99819301a29ac787b95440d253b1c8d"]', '{"salt":"4aa9019b7666c8ad1b5a3b9c0ec22d","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (15, 'default', 'trip', 'act_0myh1tpe83bb5ba05a7217929', '5d67d467ba64f407894037e155f6acc52f6adfb6a81438e498deb526de4263e8', '[2,"9f6489a07d4e27631721762ad367b55172589b31cbb81269b4c636c8ee44331d",1799053200080,"executed",{"status":"executed","succeeded":1},"20f4b09935f411d56b1eea8c4fcb572223feb2ce5340ec5191d36b96b90faddb"]', '{"salt":"4aa9019b7666c8ad1b5a3b9c0ec22d","result":{"receipt":"reserve-5"}}');
INSERT INTO countersign.events VALUES (16, 'default', 'trip', 'act_0myh1tpe82bff0cbc0f8185a0', '87f73f4b12ca16792bb8a1445da4f342953dd014c1e2b40b19a13931fe7a9905', '{"tenant":"default","session":"trip","index":3,"prev":"5d67d467ba64f407894037e155f6acc52f6adfb6a81438e498deb526de4263e8","at":1799053200080,"actionId":"act_0myh1tpe82bff0cbc0f8185a0","type":"proposed","by":"ops","state":{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0myh1tpe83bb5ba05a7217929","status":"running","attempt":1,"startedAt":1799053200080,"timeoutAt":1799053260080,"leaseMs":30000},"contentDigest":"c8f62108a044cda9219017d571b4f37998904912248d0424a804f215629270cc"}', '{"salt":"f95ecaf12ce62e537951eb1b84ac6b","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (17, 'default', 'trip', 'act_0myh1tpe82bff0cbc0f8185a0', '488c12e1a384956821b3faa10ad673a2e153e0b800c08fcae61ca9b896d2c444', '[4,"87f73f4b12ca16792bb8a1445da4f342953dd014c1e2b40b19a13931fe7a9905",1799053200080,"executed",{"status":"executed","succeeded":1},"5a5be63daca5cb758e4d3104311b050bab2a26bdaea201d74f4aeb81c4467d67"]', '{"salt":"f95ecaf12ce62e537951eb1b84ac6b","result":{"receipt":"release-6"}}');
INSERT INTO countersign.events VALUES (18, 'default', 'trip', 'act_0myh1tpe83bb5ba05a7217929', 'c751b7070b69ff6c812cc60e4bae1fe5bde3b0bd572cc4446713ddfc8940de9f', '{"tenant":"default","session":"trip","index":5,"prev":"488c12e1a384956821b3faa10ad673a2e153e0b800c08fcae61ca9b896d2c444","at":1799053200080,"actionId":"act_0myh1tpe83bb5ba05a7217929","type":"undone","state":{"status":"undone","undoneBy":"act_0myh1tpe82bff0cbc0f8185a0"}}', NULL);
INSERT INTO countersign.events VALUES (19, 'default', 'trip', 'act_0myh1tpei03b82b50ba8e458a', '07b20a87fbfe32de2c995797504167bfb9f21f21d149212627564fa62b08d436', '[6,"c751b7070b69ff6c812cc60e4bae1fe5bde3b0bd572cc4446713ddfc8940de9f",1799053200090,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1799053200090,"timeoutAt":1799053260090,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"340cb996c71df6940448786ff0b066839a212071"}},"7e8dab112c6ac6204dfa8320429a0631abf47edf20a2446b38e282a59f659d54"]', '{"salt":"03bcdca0f2509fb215360a41abb48f","args":{"seat":"1B"}}');
INSERT INTO countersign.events VALUES (20, 'default', 'trip', 'act_0myh1tpei03b82b50ba8e458a', 'c297908dfeb16af384c56fc6ce71d247a8fc2c619e7054837626d154dbddf4d1', '[7,"07b20a87fbfe32de2c995797504167bfb9f21f21d149212627564fa62b08d436",1799053200090,"executed",{"status":"executed","succeeded":1},"984303e107df2c85fa941ed96c5aa5dc8e2d4638cba3a4b30ce1919c8db94127"]', '{"salt":"03bcdca0f2509fb215360a41abb48f","result":{"receipt":"reserve-7"}}');
INSERT INTO countersign.events VALUES (21, 'default', 'forgotten', 'act_0myh1tpesab949b70932a314f', '5fb07e3dfd19d0c8d9db9668000b3f229ab0fd02b66027d8e53b6c8b8b54413e', '[1,"",1799053200100,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1799053200100,"timeoutAt":1799053260100,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"519396b372eaa981e1e47cce697facc676c1104f"}},"39700303e051f855b8bd1f10f29a30c7229ce6ce3464c58d4399bfe6c798dca3"]', NULL);
INSERT INTO countersign.events VALUES (22, 'default', 'forgotten', 'act_0myh1tpesab949b70932a314f', '4654fa62c0c63bc4e2d199b7257ade91b41e15b60e9722b12e98dd908672009c', '[2,"5fb07e3dfd19d0c8d9db9668000b3f229ab0fd02b66027d8e53b6c8b8b54413e",1799053200100,"executed",{"status":"executed","succeeded":1},"3b1272cc94786b46651954d2cd6a52d1461bd43b4b0a03f13334c05ec349afbb"]', NULL);
INSERT INTO countersign.events VALUES (23, 'default', 'forgotten', 'act_0myh1tpesab949b70932a314f', '09cd06ecf4f94782de67c69e8288928512dbb680820b8361a624e4986cc94c48', '{"tenant":"default","session":"forgotten","index":3,"prev":"4654fa62c0c63bc4e2d199b7257ade91b41e15b60e9722b12e98dd908672009c","at":1799053200110,"actionId":"act_0myh1tpesab949b70932a314f","type":"erased","by":"privacy","state":{"status":"executed","erased":true}}', NULL);
INSERT INTO countersign.events VALUES (24, 'default', 'chat', 'act_0myh1tpfc23e775cccd6049d7', '3ad228af5ae72ba0fb61d4af6322ea380c10ca372c2df1eab418a2ec06f8077d', '[12,"4e3c72124296f8c36f2bdd750c4f6a18cd7332cf67a8c7d28c7af3bfd183e5bb",1799053200120,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"03ebe51ab15bc042337c0dda4cc827eff241447dbb4d0d23ad0aeb49975f966f","hold":{"expiresAt":1799139600120,"approvers":[{"quorum":1}],"self":false,"contract":"25574b55a3eed72e6c5aa0cf7a0c0dd4fc8072f87531248cc69eecf6fe0399b6","index":12},"votes":[]},"57d2d1189cd94e9167ae761d272cf74897272304538d4ddda197e83edb0d20da"]', '{"salt":"566bb364e73835a7593d234af3985e","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (25, 'default', 'payroll', 'act_0myh1tpfm85766602b963417f', 'c66eb28c2d590ccbb6bb2eade841a1651e96ffb6d0357f041236b2ac527af7bc', '[1,"",1799053200130,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"499d11e1b3a302fad22a0b1647c1637f3711484c"},"digest":"fc495bcf6c729023082f720868b0be0ced6422855e96252b53dfd55d3f3801c7","hold":{"expiresAt":1799139600130,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":1},"votes":[]},"6e49fb3fe41aa267094c2e6c770eccfe3cff95dfe05b71720dbf8a107914ca66"]', '{"salt":"7f072b169b2a7f34468a412a38e4a3","args":{"to":"acct-1","amount":10},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (26, 'default', 'payroll', 'act_0myh1tpfm85766602b963417f', '84e6276b997f9cd2f4e0deaa6cd04dcb4a4768324c3802119afeb9ea0cc32874', '{"tenant":"default","session":"payroll","index":2,"prev":"c66eb28c2d590ccbb6bb2eade841a1651e96ffb6d0357f041236b2ac527af7bc","at":1799053200130,"actionId":"act_0myh1tpfm85766602b963417f","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"fc495bcf6c729023082f720868b0be0ced6422855e96252b53dfd55d3f3801c7","at":1799053200130}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (27, 'default', 'payroll', 'act_0myh1tpfm85766602b963417f', '9dbdce90ef1b2552cf4c3a619980e5a572e21e306e143f6a19a6697d4b6bdbc7', '{"tenant":"default","session":"payroll","index":3,"prev":"84e6276b997f9cd2f4e0deaa6cd04dcb4a4768324c3802119afeb9ea0cc32874","at":1799053200130,"actionId":"act_0myh1tpfm85766602b963417f","type":"granted","by":"lead","grant":"grt_0myh1tpfm85766602b963417f_1","state":{"status":"approved","grants":[{"id":"grt_0myh1tpfm85766602b963417f_1","by":"lead","roles":[],"createdAt":1799053200130,"expiresAt":1799056800130,"plain":true,"rules":[],"max":"50"}]},"contentDigest":"678b4885e634a39c051bd857159f3745733704215c3c8d3abafb8c60ce1a8c67"}', '{"salt":"7f072b169b2a7f34468a412a38e4a3","grantExpressions":{"grt_0myh1tpfm85766602b963417f_1":{"sum":"args.amount"}}}');
INSERT INTO countersign.events VALUES (28, 'default', 'payroll', 'act_0myh1tpfm85766602b963417f', '8a6388d6e130ecb7cea68f446b81b2130a713f7156fe18851bbafdbde6394ec9', '{"tenant":"default","session":"payroll","index":4,"prev":"9dbdce90ef1b2552cf4c3a619980e5a572e21e306e143f6a19a6697d4b6bdbc7","at":1799053200130,"actionId":"act_0myh1tpfm85766602b963417f","type":"started","state":{"status":"running","attempt":1,"startedAt":1799053200130,"timeoutAt":1799053260130,"leaseMs":30000}}', NULL);
INSERT INTO countersign.events VALUES (29, 'default', 'payroll', 'act_0myh1tpfm85766602b963417f', '178a4de4d2d16582241eaf2e67b6d5e6024183c6c7abf11561d24add846df24f', '[5,"8a6388d6e130ecb7cea68f446b81b2130a713f7156fe18851bbafdbde6394ec9",1799053200130,"executed",{"status":"executed","succeeded":1},"81ad76570dccbe6c82fb63ae69b05f2b06a219987da35795aaaedd2d08c83a66"]', '{"salt":"7f072b169b2a7f34468a412a38e4a3","detail":null,"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.events VALUES (30, 'default', 'payroll', 'act_0myh1tpfw3001519bee1d2901', '9b1a0a52bd592313d126f6afa4762c5af6945e8777e209fa02f2d84eebf269f4', '[6,"178a4de4d2d16582241eaf2e67b6d5e6024183c6c7abf11561d24add846df24f",1799053200140,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"approved","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f313ad36fe5f9c6a06debed9016b8db619edc9e6"},"digest":"b44bb5e34d7369fabea9ff238ef1ae8f2563b10e6882e563d5a3468fb08dcbdc","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":6},"votes":[{"by":"lead","roles":[],"at":1799053200140,"grant":{"id":"grt_0myh1tpfm85766602b963417f_1","amount":"30"},"digest":"b44bb5e34d7369fabea9ff238ef1ae8f2563b10e6882e563d5a3468fb08dcbdc"}]},"58e17d4d607bd3b60820d19777bcd4e8c8754059853e95c153649d0218c8f6da"]', '{"salt":"c6881b58dc210ccb7c87f059b55f83","args":{"to":"acct-2","amount":30},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (31, 'default', 'payroll', 'act_0myh1tpfw3001519bee1d2901', 'edf72f53d5c164b622b02774b05124559372f6c35d6095e7d0c7f0ef7666ba05', '{"tenant":"default","session":"payroll","index":7,"prev":"9b1a0a52bd592313d126f6afa4762c5af6945e8777e209fa02f2d84eebf269f4","at":1799053200140,"actionId":"act_0myh1tpfw3001519bee1d2901","type":"started","state":{"status":"running","attempt":1,"startedAt":1799053200140,"timeoutAt":1799053260140,"leaseMs":30000}}', NULL);
INSERT INTO countersign.events VALUES (32, 'default', 'payroll', 'act_0myh1tpfw3001519bee1d2901', '02d4bdae51bcbc52e604804355855813610234119734145b5b2d79e3fe22533d', '[8,"edf72f53d5c164b622b02774b05124559372f6c35d6095e7d0c7f0ef7666ba05",1799053200140,"executed",{"status":"executed","succeeded":1},"e5c952c462ee6e380acb2450938d88ee4bd8d4688187df68b501604b707f1b2b"]', '{"salt":"c6881b58dc210ccb7c87f059b55f83","detail":null,"result":{"receipt":"wire-10"}}');
INSERT INTO countersign.events VALUES (33, 'default', 'news', 'act_0myh1tpfw1c5d5ad3bc2e265a_00', '0b39bffe03ee0b67cbbe347b2fc95b3edee78b53d078674fa61286c3a408a308', '[1,"",1799053200140,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw1c5d5ad3bc2e265a","position":0,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"e4690bba630c32b3e9987ff9714cf97a4c0d7da4"},"digest":"25e5375aaa1348520731a98d411a09d8e6cf0aa667c5df788724c54284c6c0d2","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":1},"votes":[]},"77733aa9cf27981b8cf55d4b69f04b0d5c91e61f3d2e1bb3127eef5028c6717f"]', '{"salt":"758b0cc51eddaed7078d9a34bd6c97","args":{"text":"Doors open"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (34, 'default', 'news', 'act_0myh1tpfw1c5d5ad3bc2e265a_01', '21f12f3b8ec31ab421f58d09f4596d164930e69b5cb4dfa41ab913dcc82fd592', '{"tenant":"default","session":"news","index":2,"prev":"0b39bffe03ee0b67cbbe347b2fc95b3edee78b53d078674fa61286c3a408a308","at":1799053200140,"actionId":"act_0myh1tpfw1c5d5ad3bc2e265a_01","type":"proposed","state":{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw1c5d5ad3bc2e265a","position":1,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"b28986ad37714de7d326020c1b13365cbda870ed"},"digest":"e293e0ccdde34eac040b898547648dc0d9a1a2aaaefbd9622768f9158cbba6ca","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":2},"votes":[]},"contentDigest":"fdc873a9f81723e5cf8347422b1239654c2f3af2ca84b6ccf40831e606c709d2","isQuiet":true}', '{"salt":"700bbfbb54ee71cf9c2f116828377f","args":{"text":"Doors close"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (35, '', '', NULL, '6148a0d23a1818d2824f46d9107d8f775c4bea3a9b8bd0c37be2bb1d7fa96356', '{"tenant":"","session":"","index":1,"prev":"","at":1799053200140,"type":"paused","by":"ops","scope":{"tool":"read_*"},"reason":"An audit"}', NULL);


--
-- Data for Name: identities; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.identities VALUES ('d5b59a93b832d1e9831c10d0f9185319978c36986391f181', 'act_0myh1tpca812f0f36e29e53ed');
INSERT INTO countersign.identities VALUES ('d5b59a931381fa59cf3b2f03a65e9f4a3d5f1b1a6ae2e474', 'act_0myh1tpck0404f11ed92947bd');
INSERT INTO countersign.identities VALUES ('d5b59a93994084dcc99505effba550c533b975b6b29b794f', 'act_0myh1tpcu255d56db936b0acb');
INSERT INTO countersign.identities VALUES ('d5b59a93ffc3d1bddfab5265698ecbe3ba6d384ac91f2637', 'act_0myh1tpcu255d56db936b0acb');
INSERT INTO countersign.identities VALUES ('045158d7faf3a3039cf5eb52625a43b36c75d323', 'act_0myh1tpcu255d56db936b0acb');
INSERT INTO countersign.identities VALUES ('d5b59a936a18150a827fe78267d1ee95a3ca0f9a712cad14', 'act_0myh1tpdecd32d9bc47c24f1a');
INSERT INTO countersign.identities VALUES ('d5b59a930403da8c7ed2a5fc75a7d39584a9a0ed098df823', 'act_0myh1tpdoe8cd7d63405bc523');
INSERT INTO countersign.identities VALUES ('1c2d5ad536af481dbb8463d932a6a0c7af303e4b7cda5b00', 'act_0myh1tpdy8179bc33d4ddafbe');
INSERT INTO countersign.identities VALUES ('2c042270f8ea84049fc6ad92b063b000cc8718f1297a7cd6', 'act_0myh1tpe83bb5ba05a7217929');
INSERT INTO countersign.identities VALUES ('undo:act_0myh1tpe83bb5ba05a7217929', 'act_0myh1tpe82bff0cbc0f8185a0');
INSERT INTO countersign.identities VALUES ('2c042270cd188d9168508be0529ade7abe5e360080837eae', 'act_0myh1tpei03b82b50ba8e458a');
INSERT INTO countersign.identities VALUES ('d99cfc5ef94b6b70d3534c809363d60da80e243dc168fb71', 'act_0myh1tpesab949b70932a314f');
INSERT INTO countersign.identities VALUES ('d5b59a93f5a591a01b86b477a0e6f4f4998bf1d4642fb5ae', 'act_0myh1tpfc23e775cccd6049d7');
INSERT INTO countersign.identities VALUES ('d5b59a930a63b32959a6e1deaee952436d5ab1317a491843', 'act_0myh1tpfc23e775cccd6049d7');
INSERT INTO countersign.identities VALUES ('a99b4509016375851453b885b2eeab46636cbb912052640a', 'act_0myh1tpfm85766602b963417f');
INSERT INTO countersign.identities VALUES ('a99b4509faa297736cf7a527ead617c17217c81827b76b63', 'act_0myh1tpfm85766602b963417f');
INSERT INTO countersign.identities VALUES ('a99b45092f40be9bbaef1415c114c008269b84036e6306c8', 'act_0myh1tpfw3001519bee1d2901');
INSERT INTO countersign.identities VALUES ('44c16b1a9da179e279cd0b0f783a98e7005d119f7935762e', 'act_0myh1tpfw1c5d5ad3bc2e265a_00');
INSERT INTO countersign.identities VALUES ('44c16b1ad481fb129113acfded55e8ed4677784c57516bd5', 'act_0myh1tpfw1c5d5ad3bc2e265a_01');
INSERT INTO countersign.identities VALUES ('44c16b1af3a45649f2294acd7167c1dc9cc20d79f03abbb3', 'act_0myh1tpfw1c5d5ad3bc2e265a_00');


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.receipts VALUES ('6309eb76-553a-4449-968d-bb66e8c9fdc7', 38, '2026-12-31 10:38:02.711904+00');


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.sessions VALUES ('chat', 'default', '{"tenant":"default","id":"chat","length":12,"head":"3ad228af5ae72ba0fb61d4af6322ea380c10ca372c2df1eab418a2ec06f8077d","lastWriteIndex":11,"calls":[["get_order",2],["refund",1],["credit",1],["coupon",1],["email",1]],"resultsAt":11,"learnt":{"digest":"00f8e56ccd2d44cb","at":11},"lastWorkIndex":11,"lastWriteProposedIndex":10,"held":1}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('payroll', 'default', '{"tenant":"default","id":"payroll","length":8,"head":"02d4bdae51bcbc52e604804355855813610234119734145b5b2d79e3fe22533d","lastWriteIndex":8,"calls":[["wire",2]],"held":0,"lastWorkIndex":8,"lastWriteProposedIndex":6,"resultsAt":8,"learnt":{"digest":"00f8e56ccd2d44cb","at":8},"delivered":[{"id":"act_0myh1tpfw3001519bee1d2901","status":"executed","at":1799053200140}]}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('doubt', 'default', '{"tenant":"default","id":"doubt","length":2,"head":"02b128e942b771a2a9d4d5a73cddf572479196b19847d72bf1df622394e5eb18","lastWriteIndex":0,"calls":[["charge",1]],"lastWorkIndex":1}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('news', 'default', '{"tenant":"default","id":"news","length":2,"head":"21f12f3b8ec31ab421f58d09f4596d164930e69b5cb4dfa41ab913dcc82fd592","lastWriteIndex":0,"calls":[["post",2]],"held":2}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('', '', '{"tenant":"","id":"","length":1,"head":"6148a0d23a1818d2824f46d9107d8f775c4bea3a9b8bd0c37be2bb1d7fa96356","lastWriteIndex":0,"calls":[]}', '\xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855');
INSERT INTO countersign.sessions VALUES ('trip', 'default', '{"tenant":"default","id":"trip","length":7,"head":"c297908dfeb16af384c56fc6ce71d247a8fc2c619e7054837626d154dbddf4d1","lastWriteIndex":7,"calls":[["reserve",1],["undo:reserve",1]],"lastWorkIndex":7,"lastWriteProposedIndex":6,"resultsAt":7,"learnt":{"digest":"00f8e56ccd2d44cb","at":4}}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('forgotten', 'default', '{"tenant":"default","id":"forgotten","length":3,"head":"09cd06ecf4f94782de67c69e8288928512dbb680820b8361a624e4986cc94c48","lastWriteIndex":2,"calls":[["charge",1]],"lastWorkIndex":2,"lastWriteProposedIndex":1,"resultsAt":3,"learnt":{"digest":"00f8e56ccd2d44cb","at":2}}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');


--
-- Data for Name: settings; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.settings VALUES ('origin', '16400 16441 725');
INSERT INTO countersign.settings VALUES ('format', '2');
INSERT INTO countersign.settings VALUES ('meters', '{"version":6,"meters":[{"id":1,"key":"{\"per\":\"tenant\",\"sum\":\"args.amount\",\"tools\":[\"credit\"],\"windowMs\":86400000}","ready":true,"seenAt":1799053200000},{"id":2,"key":"{\"onlyHeld\":true,\"per\":\"tenant\",\"sum\":\"args.amount\",\"tools\":[\"credit\"]}","ready":true,"seenAt":1799053200000},{"id":3,"key":"{\"per\":\"global\",\"tools\":[\"coupon\"]}","ready":true,"seenAt":1799053200000},{"id":4,"key":"{\"onlyHeld\":true,\"per\":\"global\",\"tools\":[\"coupon\"]}","ready":true,"seenAt":1799053200000}]}');
INSERT INTO countersign.settings VALUES ('pauses', '[{"tool":"read_*","by":"ops","reason":"An audit","at":1799053200140}]');


--
-- Data for Name: window_entries; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.window_entries VALUES ('1:["default"]', 1799053200050, 'act_0myh1tpdecd32d9bc47c24f1a', '60.5', '\xd341b001dceb1abcfe3b6d2cfc68917f729668453520dee72c81f2f0afb78bce');


--
-- Name: actions_seq_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.actions_seq_seq', 16, true);


--
-- Name: events_seq_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.events_seq_seq', 35, true);


--
-- Name: actions actions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);


--
-- Name: actions actions_seq_key; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.actions
    ADD CONSTRAINT actions_seq_key UNIQUE (seq);


--
-- Name: counters counters_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (head, digest);


--
-- Name: documents documents_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (digest);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (head, digest);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);


--
-- Name: identities identities_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.identities
    ADD CONSTRAINT identities_pkey PRIMARY KEY (identity, action);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (writer);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id, digest);


--
-- Name: settings settings_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);


--
-- Name: window_entries window_entries_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.window_entries
    ADD CONSTRAINT window_entries_pkey PRIMARY KEY (digest, at, action);


--
-- Name: actions_by_due; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX actions_by_due ON countersign.actions USING btree (due_at, seq) WHERE (due_at IS NOT NULL);


--
-- Name: actions_by_session; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX actions_by_session ON countersign.actions USING btree (session, ((seq + 0)));


--
-- Name: actions_by_status; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX actions_by_status ON countersign.actions USING btree (status, ((seq + 0))) WHERE (status <> 'executed'::text);


--
-- Name: actions_by_tenant; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX actions_by_tenant ON countersign.actions USING btree (tenant, ((seq + 0))) WHERE (tenant <> 'default'::text);


--
-- Name: events_by_action; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX events_by_action ON countersign.events USING btree (action, ((seq + 0)));


--
-- Name: events_by_session; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX events_by_session ON countersign.events USING btree (session, ((seq + 0)));


--
-- PostgreSQL database dump complete
--


