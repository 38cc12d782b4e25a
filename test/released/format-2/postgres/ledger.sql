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
      changes jsonb;
      ids text[];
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

      IF request ? 'changed' THEN 
      changes := request->'changed';
      ids := ARRAY(SELECT jsonb_array_elements(changes)->>'id');
      UPDATE actions a SET (status, due_at, state, charges, content) = (
        SELECT r.status, r."dueAt", r.state, r.charges, coalesce(r.content, a.content)
        FROM jsonb_to_record(changes->(array_position(ids, a.id) - 1)) AS r(id text, status text, "dueAt" float8, state text, charges text, content text))
      WHERE a.id = ANY (ids); END IF;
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

INSERT INTO countersign.actions VALUES (12, 'act_0myh1tpfc146c2974c9170aaf', 'default', 'chat', 'email', 'agent', 'pending', 1799139600120, '{"id":"act_0myh1tpfc146c2974c9170aaf","tenant":"default","session":"chat","createdAt":1799053200120,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"b31a264386375d99ac2af5d7ad2b20c8b4963895efd00bb7b83629f0ec574dc7","hold":{"expiresAt":1799139600120,"approvers":[{"quorum":1}],"self":false,"contract":"25574b55a3eed72e6c5aa0cf7a0c0dd4fc8072f87531248cc69eecf6fe0399b6","index":12},"votes":[],"updatedAt":1799053200120}', '[]', '{"salt":"bd605f4f16b2f7df096064825bbee8","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (1, 'act_0myh1tpca91d312ed78da8702', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (2, 'act_0myh1tpck2c60176053011097', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (3, 'act_0myh1tpcu42cd6abfc4bbd240', 'default', 'chat', 'refund', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (4, 'act_0myh1tpd4c973a4ad38627c69', 'default', 'chat', 'refund', 'agent', 'denied', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (5, 'act_0myh1tpdec05b670a634ba521', 'default', 'chat', 'credit', 'agent', 'executed', NULL, '', '[{"counter":"1:[\"default\"]","amount":"60.5","at":1799053200050}]', '');
INSERT INTO countersign.actions VALUES (13, 'act_0myh1tpfm2af600dca69d966a', 'default', 'payroll', 'wire', 'agent', 'executed', NULL, '{"id":"act_0myh1tpfm2af600dca69d966a","tenant":"default","session":"payroll","createdAt":1799053200130,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"499d11e1b3a302fad22a0b1647c1637f3711484c"},"digest":"4cf5c8a9ce0c098d7250131aaa06b037c839b25808a75ab917f2b7b11c2a633e","hold":{"expiresAt":1799139600130,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":1},"votes":[{"by":"lead","roles":[],"digest":"4cf5c8a9ce0c098d7250131aaa06b037c839b25808a75ab917f2b7b11c2a633e","at":1799053200130}],"updatedAt":1799053200130,"code":null,"grants":[{"id":"grt_0myh1tpfm2af600dca69d966a_1","by":"lead","roles":[],"createdAt":1799053200130,"expiresAt":1799056800130,"plain":true,"rules":[],"max":"50"}],"attempt":1,"startedAt":1799053200130,"timeoutAt":1799053260130,"leaseMs":30000,"startedIndex":4,"succeeded":1,"executedIndex":5}', '[]', '{"salt":"d44c97495b01c64c465354239a472f","args":{"to":"acct-1","amount":10},"detail":null,"preview":null,"grantExpressions":{"grt_0myh1tpfm2af600dca69d966a_1":{"sum":"args.amount"}},"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.actions VALUES (6, 'act_0myh1tpdo4ff60a1681505254', 'default', 'chat', 'coupon', 'agent', 'executed', NULL, '', '[{"counter":"3:[]","amount":"1","at":null}]', '');
INSERT INTO countersign.actions VALUES (7, 'act_0myh1tpdyf35b8c0b04bded63', 'default', 'doubt', 'charge', 'agent', 'unknown', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (14, 'act_0myh1tpfwe35ee533a76aa27e', 'default', 'payroll', 'wire', 'agent', 'executed', NULL, '{"id":"act_0myh1tpfwe35ee533a76aa27e","tenant":"default","session":"payroll","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f313ad36fe5f9c6a06debed9016b8db619edc9e6"},"digest":"8eb55b760e99d1185d0eedb167e1d908ad3080a4a65a72a53df4c9f65b69d05f","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":6},"votes":[{"by":"lead","roles":[],"at":1799053200140,"grant":{"id":"grt_0myh1tpfm2af600dca69d966a_1","amount":"30"},"digest":"8eb55b760e99d1185d0eedb167e1d908ad3080a4a65a72a53df4c9f65b69d05f"}],"updatedAt":1799053200140,"attempt":1,"startedAt":1799053200140,"timeoutAt":1799053260140,"leaseMs":30000,"startedIndex":7,"succeeded":1,"executedIndex":8}', '[{"counter":"grant:grt_0myh1tpfm2af600dca69d966a_1:calls","amount":"1","at":null},{"counter":"grant:grt_0myh1tpfm2af600dca69d966a_1:sums","amount":"30","at":null}]', '{"salt":"702b5fd6f69b6bd1a3c62089d0d7b4","args":{"to":"acct-2","amount":30},"detail":null,"preview":null,"result":{"receipt":"wire-10"}}');
INSERT INTO countersign.actions VALUES (9, 'act_0myh1tpe8648cd02e4b0ef363', 'default', 'trip', 'undo:reserve', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (8, 'act_0myh1tpe8679f3f743d779a69', 'default', 'trip', 'reserve', 'agent', 'undone', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (10, 'act_0myh1tpei74dc5b98d45b2f4c', 'default', 'trip', 'reserve', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (11, 'act_0myh1tpesac463d89f3588bae', 'default', 'forgotten', 'charge', 'agent', 'executed', NULL, '', '[]', '');
INSERT INTO countersign.actions VALUES (15, 'act_0myh1tpfw3e992f56fd791695_00', 'default', 'news', 'post', 'agent', 'pending', 1799139600140, '{"id":"act_0myh1tpfw3e992f56fd791695_00","tenant":"default","session":"news","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw3e992f56fd791695","position":0,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"e4690bba630c32b3e9987ff9714cf97a4c0d7da4"},"digest":"6b36377eaa38ad289dab19e239172a93ba4565f65b69252d88b217e4d43c9e7d","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":1},"votes":[],"updatedAt":1799053200140}', '[]', '{"salt":"2ef970de108a437f8dac4024158d60","args":{"text":"Doors open"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (16, 'act_0myh1tpfw3e992f56fd791695_01', 'default', 'news', 'post', 'agent', 'pending', 1799139600140, '{"id":"act_0myh1tpfw3e992f56fd791695_01","tenant":"default","session":"news","createdAt":1799053200140,"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw3e992f56fd791695","position":1,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"b28986ad37714de7d326020c1b13365cbda870ed"},"digest":"526a91878b8b11e8c0938cdde29180c91041e385f4451556fbb1a78732498bbf","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":2},"votes":[],"updatedAt":1799053200140}', '[]', '{"salt":"00e707a45d489f21e0ca4cd9ff731d","args":{"text":"Doors close"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');


--
-- Data for Name: counters; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.counters VALUES ('1:["default"]', '60.5', 1798966800050, '1:["default"]', '\xd341b001dceb1abcfe3b6d2cfc68917f729668453520dee72c81f2f0afb78bce');
INSERT INTO countersign.counters VALUES ('3:[]', '1', 0, '3:[]', '\xbff682155e4f3c91d323135ec9c3da3f28dc922491ac6c856336486964b4f845');
INSERT INTO countersign.counters VALUES ('grant:grt_0myh1tpfm2af600dca69d966a_1:calls', '1', 0, 'grant:grt_0myh1tpfm2af600dca69d966a_1:calls', '\xbfea28eb54979cfc133371f001177e996ae2c505b72876f9a92e703705f93585');
INSERT INTO countersign.counters VALUES ('grant:grt_0myh1tpfm2af600dca69d966a_1:sums', '30', 0, 'grant:grt_0myh1tpfm2af600dca69d966a_1:sums', '\xaffc90e1a029a3dd8d106c93994fc79836e2c50608ab3b244d9ae538ccb62bc9');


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
INSERT INTO countersign.entries VALUES ('grant/2027-01-04T10:00:00.130Z grt_0myh1tpfm2af600dca69d966a_1', '{"id":"grt_0myh1tpfm2af600dca69d966a_1","tenant":"default"}', 'grant/2027-01-04T10:00:00.130Z grt_0myh1tpfm2af600dca69d966a_1', '\x86d2c72b4be1d65b9a08ba5882b8352c5e8d8b27828f8b031405a33dafd4b220');
INSERT INTO countersign.entries VALUES ('token/515ec4bdc82a26969f909d0a78a37dec2f1c67ed7c7bb24434a8cc30fcd0da04', '{"handle":"tok_515ec4bdc82a","id":"controller","kind":"approver","tenant":"default","roles":["finance"],"createdAt":"2027-01-04T09:00:00.140Z"}', 'token/515ec4bdc82a26969f909d0a78a37dec2f1c67ed7c7bb24434a8cc30fcd0da04', '\x858290f344e04de58676157fe7400dc9cc7c3d310f2c250a1b9da428dc540ad5');


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.events VALUES (1, 'default', 'chat', 'act_0myh1tpca91d312ed78da8702', '9ed12a32dc21cdb347504d93c45512b5491884718af24dbdd6362e52ecacc72e', '[1,"",1799053200010,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1799053200010,"timeoutAt":1799053260010,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a54bd226647d099cce1fc80530fe425a63c82ac3"}},"074e4ad6c9c05166cbd351fef74c2fd53ad38cdfecacdc2519aac5e1b0b97802"]', '{"salt":"eb274259f7385514cf4cb9fb4b7e09","args":{"id":"A1"}}');
INSERT INTO countersign.events VALUES (2, 'default', 'chat', 'act_0myh1tpca91d312ed78da8702', '77901d37367997ec0080781f237daeda498a0212e348ad83a7669f7e9484151d', '[2,"9ed12a32dc21cdb347504d93c45512b5491884718af24dbdd6362e52ecacc72e",1799053200010,"executed",{"status":"executed","succeeded":1},"1bfc84e69738624e5e3cf74d1aaf6a4f9be35f1579bfbe1d69e4c329bb0beff8"]', '{"salt":"eb274259f7385514cf4cb9fb4b7e09","result":{"id":"A1","total":2000}}');
INSERT INTO countersign.events VALUES (3, 'default', 'chat', 'act_0myh1tpck2c60176053011097', '69622928c5ce826895610db85bfab9bbb47689305b7159595e7fe89751e698bc', '[3,"77901d37367997ec0080781f237daeda498a0212e348ad83a7669f7e9484151d",1799053200020,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1799053200020,"timeoutAt":1799053260020,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"4f666d492acecea400b366967538107f3f19ab06"}},"697ef65dfa65408781f0752d6aebbd385ce767774da96b1dbd2fc13689548122"]', '{"salt":"4e108127d7151acbd31eb6be47c142","args":{"id":"A2"}}');
INSERT INTO countersign.events VALUES (4, 'default', 'chat', 'act_0myh1tpck2c60176053011097', 'eb02435af8e35c71fa6978f0b251fe5946ae9cb2d0a804f63c50c0d36417eb0d', '[4,"69622928c5ce826895610db85bfab9bbb47689305b7159595e7fe89751e698bc",1799053200020,"executed",{"status":"executed","succeeded":1},"a56bb7f14eb6b594a24d9e5819567d7b3d361183d6bbd245b3961d02db7a7a79"]', '{"salt":"4e108127d7151acbd31eb6be47c142","result":{"id":"A2","total":2000}}');
INSERT INTO countersign.events VALUES (5, 'default', 'chat', 'act_0myh1tpcu42cd6abfc4bbd240', '4ac7b798865dec581ab32127e292bd24d645dc8284e0c9c7245f1551b14db0f0', '[5,"eb02435af8e35c71fa6978f0b251fe5946ae9cb2d0a804f63c50c0d36417eb0d",1799053200030,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"running","attempt":1,"startedAt":1799053200030,"timeoutAt":1799053260030,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"681c7a09f87dd955afee51d3104aaa43778be3f9","given":"0fa00894a2f5b5cf84bef4d50c707dcf44c73bbf","key":"045158d7faf3a3039cf5eb52625a43b36c75d323"}},"b102be28e483779a5539256cc8b9d33da4429a36f3f996496445b74e41d39a0c"]', '{"salt":"11d38588e4b552d2ef1667fb0aaf82","args":{"order":"A1","amount":40,"currency":"EUR","card":"4242424242424242"},"input":{"order":"A1","amount":40,"card":"4242424242424242"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (6, 'default', 'chat', 'act_0myh1tpcu42cd6abfc4bbd240', 'dedb76a28323746c1b37211f9e23af8e6fbba25b1d1c03306a86928894ef4c33', '[6,"4ac7b798865dec581ab32127e292bd24d645dc8284e0c9c7245f1551b14db0f0",1799053200030,"executed",{"status":"executed","succeeded":1},"e796ff4158617337b0887228bd069b002909f22dc8413eb390ea61b16be45fd9"]', '{"salt":"11d38588e4b552d2ef1667fb0aaf82","result":{"receipt":"refund-1"}}');
INSERT INTO countersign.events VALUES (7, 'default', 'chat', 'act_0myh1tpd4c973a4ad38627c69', '18469fabfd550f386e319d8c92e950f30d94600cd893438ecc363d358f8cb693', '[7,"dedb76a28323746c1b37211f9e23af8e6fbba25b1d1c03306a86928894ef4c33",1799053200040,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"denied","code":"rule","verdict":{"decision":"deny","rule":"look-first","matched":["look-first","routine"]}},"ffad943be72023436abf28e3a10558251715b85c5cdaed16a4413f584a5a3718"]', '{"salt":"cb9e33f45688e5d3d025c59e8c3216","args":{"order":"B1","amount":5,"currency":"EUR"},"input":{"order":"B1","amount":5},"detail":"Look it up first.","explanation":{"rules":[{"name":"look-first","then":"deny","reason":"Look it up first."},{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (8, 'default', 'chat', 'act_0myh1tpdec05b670a634ba521', '1936c31deed118b69673a03641be4239d185e8bf1732d22bcf8301ee10bf005f', '[8,"18469fabfd550f386e319d8c92e950f30d94600cd893438ecc363d358f8cb693",1799053200050,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"running","attempt":1,"startedAt":1799053200050,"timeoutAt":1799053260050,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"c5fae86bbed2be642bbf53182035d5ca06f46257"}},"6768632cae49c535a3299455a8c6cc7007eb01e76316b4cdc89bdf405aefe5d8"]', '{"salt":"3b22b819e4f12fa69c251751c7b2d7","args":{"to":"Zoë 🧾","amount":60.5},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"60.5","window":"24h"}]}}');
INSERT INTO countersign.events VALUES (9, 'default', 'chat', 'act_0myh1tpdec05b670a634ba521', '40374e8bc845322676bd3f47f5f7080a4cde53f0689977f83a09b8ea838e1ec6', '[9,"1936c31deed118b69673a03641be4239d185e8bf1732d22bcf8301ee10bf005f",1799053200050,"executed",{"status":"executed","succeeded":1},"fd79b1f9cc7938da8ac71e779fd2c55aa8f0d7480adfa147b3dcaa97dda5dc80"]', '{"salt":"3b22b819e4f12fa69c251751c7b2d7","result":{"receipt":"credit-2"}}');
INSERT INTO countersign.events VALUES (10, 'default', 'chat', 'act_0myh1tpdo4ff60a1681505254', '4cc49534a72e4b4e15a61150e98c8bbe11ae5ce4f047c26fb90e3988c06e17eb', '[10,"40374e8bc845322676bd3f47f5f7080a4cde53f0689977f83a09b8ea838e1ec6",1799053200060,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"running","attempt":1,"startedAt":1799053200060,"timeoutAt":1799053260060,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"520558deac2a91b3a6f61275332d3d7397750469"}},"ccd8629043ccff99729541cf289db9d351a397c88ee9f0c52635e079d2481ece"]', '{"salt":"d83c806c147082e0fd3571b053d718","args":{"text":"SPRING"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"2","used":"0","amount":"1"}]}}');
INSERT INTO countersign.events VALUES (11, 'default', 'chat', 'act_0myh1tpdo4ff60a1681505254', '0d4444994f74cefe24f26bf4c2946f2c8b0104ae9bdb07a12a52c805399f5c7f', '[11,"4cc49534a72e4b4e15a61150e98c8bbe11ae5ce4f047c26fb90e3988c06e17eb",1799053200060,"executed",{"status":"executed","succeeded":1},"842b65873b540bfad91dc4e70ed4440b0be22c5f093340bfc65c47637bf8714e"]', '{"salt":"d83c806c147082e0fd3571b053d718","result":{"receipt":"coupon-3"}}');
INSERT INTO countersign.events VALUES (12, 'default', 'doubt', 'act_0myh1tpdyf35b8c0b04bded63', '0a4e77241908ba8917b0ac90324370a64507971a0f04b9a7511ca88ec23635e2', '[1,"",1799053200070,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1799053200070,"timeoutAt":1799053260070,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"8f62478dabad160718f0a18c7b74aa3d9d2e6fbf"}},"b088d901023eebe5741177c610a1c6aefc229fbccfa3e8727c46da77f1e44281"]', '{"salt":"d6f7cd056e3116a6c2a70c07ec2bdb","args":{"to":"silent","amount":15},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (13, 'default', 'doubt', 'act_0myh1tpdyf35b8c0b04bded63', 'f1e8a4aa35b62a66cdeccc023114559025273f89336733bbe59ade59cb2f8e30', '[2,"0a4e77241908ba8917b0ac90324370a64507971a0f04b9a7511ca88ec23635e2",1799053200070,"unknown",{"status":"unknown","code":"tool_error","quietAt":1799053260070},"ec225e8b9f0cf3c652f702f9908722fd79b9a61c2d9c776c52397a0b1a4fdd99"]', '{"salt":"d6f7cd056e3116a6c2a70c07ec2bdb","detail":"socket hang up. That does not rule out that the work was done."}');
INSERT INTO countersign.events VALUES (14, 'default', 'trip', 'act_0myh1tpe8679f3f743d779a69', '82b34dd865291f7c89e66be36b3023936ec8dc936ba09380efdd11f72980d05d', '[1,"",1799053200080,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1799053200080,"timeoutAt":1799053260080,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"f22576fca93e93b4437b9a3697ae311da3bf6774"}},"2d4c1035a25f9c632efc6604e4bb3abf26550f9b48815f84ddf487c3079fe01b"]', '{"salt":"c510610f56ecac8981e946293b2738","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (15, 'default', 'trip', 'act_0myh1tpe8679f3f743d779a69', 'e4e0a2101f55ac99c8c0bee015f376441a0bdc87505412700fac6224c86c71dd', '[2,"82b34dd865291f7c89e66be36b3023936ec8dc936ba09380efdd11f72980d05d",1799053200080,"executed",{"status":"executed","succeeded":1},"e44705fc8ae7eb5553a8fb2e5be9d09932b4fb704c9893da5c434e0a799318eb"]', '{"salt":"c510610f56ecac8981e946293b2738","result":{"receipt":"reserve-5"}}');
INSERT INTO countersign.events VALUES (16, 'default', 'trip', 'act_0myh1tpe8648cd02e4b0ef363', 'e2927837736a4d80c5fc64cea03c0437414ccd07fe6615ae54d5a097fe50709e', '{"tenant":"default","session":"trip","index":3,"prev":"e4e0a2101f55ac99c8c0bee015f376441a0bdc87505412700fac6224c86c71dd","at":1799053200080,"actionId":"act_0myh1tpe8648cd02e4b0ef363","type":"proposed","by":"ops","state":{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0myh1tpe8679f3f743d779a69","status":"running","attempt":1,"startedAt":1799053200080,"timeoutAt":1799053260080,"leaseMs":30000},"contentDigest":"af2d7c84b83dbb008308f07a7655f235ab5ee66875be04a12405bbc31b76aac1"}', '{"salt":"31aca35418d651af17d2f28ab11403","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (17, 'default', 'trip', 'act_0myh1tpe8648cd02e4b0ef363', 'e19a98ce842207709d8f003557baa1d1b3672a27cafa76cb68cb169d95186128', '[4,"e2927837736a4d80c5fc64cea03c0437414ccd07fe6615ae54d5a097fe50709e",1799053200080,"executed",{"status":"executed","succeeded":1},"6cd3ce00f6f6a1107a321e88cd3b985fc13e2b33e5274048f012e6d24fbaf2ea"]', '{"salt":"31aca35418d651af17d2f28ab11403","result":{"receipt":"release-6"}}');
INSERT INTO countersign.events VALUES (18, 'default', 'trip', 'act_0myh1tpe8679f3f743d779a69', 'd9550124af6f21a334edc1a68ff37f99ab38def9ed0c1ebba70984fca3761edb', '{"tenant":"default","session":"trip","index":5,"prev":"e19a98ce842207709d8f003557baa1d1b3672a27cafa76cb68cb169d95186128","at":1799053200080,"actionId":"act_0myh1tpe8679f3f743d779a69","type":"undone","state":{"status":"undone","undoneBy":"act_0myh1tpe8648cd02e4b0ef363"}}', NULL);
INSERT INTO countersign.events VALUES (19, 'default', 'trip', 'act_0myh1tpei74dc5b98d45b2f4c', '5a48ab56bfb67fc779d0405bd2721ebe7588641bc08e74509e7ce52c3f15aff9', '[6,"d9550124af6f21a334edc1a68ff37f99ab38def9ed0c1ebba70984fca3761edb",1799053200090,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1799053200090,"timeoutAt":1799053260090,"leaseMs":30000,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"340cb996c71df6940448786ff0b066839a212071"}},"17775c71b212c6e0a8478f8e339993dc32d8b95ddb3df61de344c6472ce38a52"]', '{"salt":"514a1d04c85ff0ea02fb0b09ce00b7","args":{"seat":"1B"}}');
INSERT INTO countersign.events VALUES (20, 'default', 'trip', 'act_0myh1tpei74dc5b98d45b2f4c', 'e7df41c0ab7411103e31d56fec4bb13ed6c1f3fdd6db6a548310a17c5b3ed42e', '[7,"5a48ab56bfb67fc779d0405bd2721ebe7588641bc08e74509e7ce52c3f15aff9",1799053200090,"executed",{"status":"executed","succeeded":1},"b54a821e91227b0beff767a5c4359f70fc206f0097a3798c5100e2c62ded094f"]', '{"salt":"514a1d04c85ff0ea02fb0b09ce00b7","result":{"receipt":"reserve-7"}}');
INSERT INTO countersign.events VALUES (21, 'default', 'forgotten', 'act_0myh1tpesac463d89f3588bae', 'fc285edcfc0f4a2eef93041a825a7cc9e8ea97defc637d3b810b14598e611369', '[1,"",1799053200100,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1799053200100,"timeoutAt":1799053260100,"leaseMs":30000,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"519396b372eaa981e1e47cce697facc676c1104f"}},"4890b3a5dbe785d086a1455664e42611f3194aafb96cf6a19c825f81e5a63183"]', NULL);
INSERT INTO countersign.events VALUES (22, 'default', 'forgotten', 'act_0myh1tpesac463d89f3588bae', '4dfc161b2129d571788aa9099a31740274a6f9968b40a9fd03ff8912bcf2022f', '[2,"fc285edcfc0f4a2eef93041a825a7cc9e8ea97defc637d3b810b14598e611369",1799053200100,"executed",{"status":"executed","succeeded":1},"ab6dee0d4476fe0f9a50e213e2c94af375e295b43592548a6d907bd3b0e348b3"]', NULL);
INSERT INTO countersign.events VALUES (23, 'default', 'forgotten', 'act_0myh1tpesac463d89f3588bae', '59b991ed301440c46a6817bad84df959370b0b3a620b81a93080f57b28e1b17c', '{"tenant":"default","session":"forgotten","index":3,"prev":"4dfc161b2129d571788aa9099a31740274a6f9968b40a9fd03ff8912bcf2022f","at":1799053200110,"actionId":"act_0myh1tpesac463d89f3588bae","type":"erased","by":"privacy","state":{"status":"executed","erased":true}}', NULL);
INSERT INTO countersign.events VALUES (24, 'default', 'chat', 'act_0myh1tpfc146c2974c9170aaf', 'db08e2b802e6ba99e62cf1dfbe8df9799998d3721c548629cc783eec1166791a', '[12,"0d4444994f74cefe24f26bf4c2946f2c8b0104ae9bdb07a12a52c805399f5c7f",1799053200120,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"b31a264386375d99ac2af5d7ad2b20c8b4963895efd00bb7b83629f0ec574dc7","hold":{"expiresAt":1799139600120,"approvers":[{"quorum":1}],"self":false,"contract":"25574b55a3eed72e6c5aa0cf7a0c0dd4fc8072f87531248cc69eecf6fe0399b6","index":12},"votes":[]},"89818031f1f3e7773f608bb86588bd5bbff566d05726ee1132a044e8ab0ce3c3"]', '{"salt":"bd605f4f16b2f7df096064825bbee8","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (25, 'default', 'payroll', 'act_0myh1tpfm2af600dca69d966a', '35b4371aedcb0cb9bc6add2bbfc3e62ab9ae29c8cdf5bb896364d66a85324654', '[1,"",1799053200130,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"499d11e1b3a302fad22a0b1647c1637f3711484c"},"digest":"4cf5c8a9ce0c098d7250131aaa06b037c839b25808a75ab917f2b7b11c2a633e","hold":{"expiresAt":1799139600130,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":1},"votes":[]},"562203237427c7ae7288c0ae3a7eb06ccb2d99b45830bb4b18dbf1677222440b"]', '{"salt":"d44c97495b01c64c465354239a472f","args":{"to":"acct-1","amount":10},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (26, 'default', 'payroll', 'act_0myh1tpfm2af600dca69d966a', '9793c9a1a211618b8a24750a2ec6de09a1662f20221fd03e8138fba30405a40d', '{"tenant":"default","session":"payroll","index":2,"prev":"35b4371aedcb0cb9bc6add2bbfc3e62ab9ae29c8cdf5bb896364d66a85324654","at":1799053200130,"actionId":"act_0myh1tpfm2af600dca69d966a","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"4cf5c8a9ce0c098d7250131aaa06b037c839b25808a75ab917f2b7b11c2a633e","at":1799053200130}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (27, 'default', 'payroll', 'act_0myh1tpfm2af600dca69d966a', 'ff1f701f5a8b2371f4f70f50804d32dc9e330bcdddc1bc4d14c6a2c2ce2341bf', '{"tenant":"default","session":"payroll","index":3,"prev":"9793c9a1a211618b8a24750a2ec6de09a1662f20221fd03e8138fba30405a40d","at":1799053200130,"actionId":"act_0myh1tpfm2af600dca69d966a","type":"granted","by":"lead","grant":"grt_0myh1tpfm2af600dca69d966a_1","state":{"status":"approved","grants":[{"id":"grt_0myh1tpfm2af600dca69d966a_1","by":"lead","roles":[],"createdAt":1799053200130,"expiresAt":1799056800130,"plain":true,"rules":[],"max":"50"}]},"contentDigest":"bf5fb9b2e7a3480f3acde9ef633c8644b8c5f207dfeffe6d044b6914883889d3"}', '{"salt":"d44c97495b01c64c465354239a472f","grantExpressions":{"grt_0myh1tpfm2af600dca69d966a_1":{"sum":"args.amount"}}}');
INSERT INTO countersign.events VALUES (28, 'default', 'payroll', 'act_0myh1tpfm2af600dca69d966a', 'b8d7ea7bd3a331da3f1f9d6c93492dd6d4f794f3be280555d80443d4894a8e54', '{"tenant":"default","session":"payroll","index":4,"prev":"ff1f701f5a8b2371f4f70f50804d32dc9e330bcdddc1bc4d14c6a2c2ce2341bf","at":1799053200130,"actionId":"act_0myh1tpfm2af600dca69d966a","type":"started","state":{"status":"running","attempt":1,"startedAt":1799053200130,"timeoutAt":1799053260130,"leaseMs":30000}}', NULL);
INSERT INTO countersign.events VALUES (29, 'default', 'payroll', 'act_0myh1tpfm2af600dca69d966a', 'f2be7f7e8662709b91b94ed6b755da4dafd026e5fdc8c55993fe5b9aa460ad7a', '[5,"b8d7ea7bd3a331da3f1f9d6c93492dd6d4f794f3be280555d80443d4894a8e54",1799053200130,"executed",{"status":"executed","succeeded":1},"1a2f64b72ceea0fc3695999c2aa8761b18cc42a136edf7ec1aad9b3fcbff32d0"]', '{"salt":"d44c97495b01c64c465354239a472f","detail":null,"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.events VALUES (30, 'default', 'payroll', 'act_0myh1tpfwe35ee533a76aa27e', 'bd1676dc9593fe29817c4e064a3520b37514f3effd492864956b0fb81d9d7167', '[6,"f2be7f7e8662709b91b94ed6b755da4dafd026e5fdc8c55993fe5b9aa460ad7a",1799053200140,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"approved","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f313ad36fe5f9c6a06debed9016b8db619edc9e6"},"digest":"8eb55b760e99d1185d0eedb167e1d908ad3080a4a65a72a53df4c9f65b69d05f","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"65beeccbda5de1fd28a22a86c7afef033742b0326a442d04ff0d89066fa33a18","index":6},"votes":[{"by":"lead","roles":[],"at":1799053200140,"grant":{"id":"grt_0myh1tpfm2af600dca69d966a_1","amount":"30"},"digest":"8eb55b760e99d1185d0eedb167e1d908ad3080a4a65a72a53df4c9f65b69d05f"}]},"f0a7595cd8869189b936acfa90fef54c60aaf55aa0f9b1932f99df66d265c5e6"]', '{"salt":"702b5fd6f69b6bd1a3c62089d0d7b4","args":{"to":"acct-2","amount":30},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (31, 'default', 'payroll', 'act_0myh1tpfwe35ee533a76aa27e', '6f6d231ae98f968c4eb11897b1027390d4b390cae596f1f3791a6bc1ebbc8a04', '{"tenant":"default","session":"payroll","index":7,"prev":"bd1676dc9593fe29817c4e064a3520b37514f3effd492864956b0fb81d9d7167","at":1799053200140,"actionId":"act_0myh1tpfwe35ee533a76aa27e","type":"started","state":{"status":"running","attempt":1,"startedAt":1799053200140,"timeoutAt":1799053260140,"leaseMs":30000}}', NULL);
INSERT INTO countersign.events VALUES (32, 'default', 'payroll', 'act_0myh1tpfwe35ee533a76aa27e', 'e3ee779982191a3959069cde832a0786679d5e4afd3eb0213554acdb34d96621', '[8,"6f6d231ae98f968c4eb11897b1027390d4b390cae596f1f3791a6bc1ebbc8a04",1799053200140,"executed",{"status":"executed","succeeded":1},"ddd760d74358b236afe496df17347ff6b1b6e401539c0876e0c43df16f6ac1c8"]', '{"salt":"702b5fd6f69b6bd1a3c62089d0d7b4","detail":null,"result":{"receipt":"wire-10"}}');
INSERT INTO countersign.events VALUES (33, 'default', 'news', 'act_0myh1tpfw3e992f56fd791695_00', '419da2992c3d06666e2612267bb9edc930478e0572bcb114c78e234fb89fc954', '[1,"",1799053200140,"proposed",{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw3e992f56fd791695","position":0,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"e4690bba630c32b3e9987ff9714cf97a4c0d7da4"},"digest":"6b36377eaa38ad289dab19e239172a93ba4565f65b69252d88b217e4d43c9e7d","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":1},"votes":[]},"87617f19f8f2ceafd84710430ba6fc486813c7efe8f4bf5b53924a2c26ecee72"]', '{"salt":"2ef970de108a437f8dac4024158d60","args":{"text":"Doors open"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (34, 'default', 'news', 'act_0myh1tpfw3e992f56fd791695_01', '8a67bff68997db21360096b9a7d930f889239dc533d6f59b4348b00da292288a', '{"tenant":"default","session":"news","index":2,"prev":"419da2992c3d06666e2612267bb9edc930478e0572bcb114c78e234fb89fc954","at":1799053200140,"actionId":"act_0myh1tpfw3e992f56fd791695_01","type":"proposed","state":{"gate":"shop","policy":"75eb51d433c0aab7816ccf722b297bc741560baaf38e26b9a70316ae04596412","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"plan":{"id":"plan_0myh1tpfw3e992f56fd791695","position":1,"size":2,"onFailure":"stop"},"status":"pending","awaitsPlan":true,"verdict":{"decision":"ask","matched":[]},"identity":{"call":"b28986ad37714de7d326020c1b13365cbda870ed"},"digest":"526a91878b8b11e8c0938cdde29180c91041e385f4451556fbb1a78732498bbf","hold":{"expiresAt":1799139600140,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee","index":2},"votes":[]},"contentDigest":"d15aaad29e21e5554beaceac6b99b3840ff3f21a002ff5145d841e7fb9297ea1","isQuiet":true}', '{"salt":"00e707a45d489f21e0ca4cd9ff731d","args":{"text":"Doors close"},"planTitle":"Announce the sale","detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (35, '', '', NULL, '6148a0d23a1818d2824f46d9107d8f775c4bea3a9b8bd0c37be2bb1d7fa96356', '{"tenant":"","session":"","index":1,"prev":"","at":1799053200140,"type":"paused","by":"ops","scope":{"tool":"read_*"},"reason":"An audit"}', NULL);


--
-- Data for Name: identities; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.identities VALUES ('d5b59a93b832d1e9831c10d0f9185319978c36986391f181', 'act_0myh1tpca91d312ed78da8702');
INSERT INTO countersign.identities VALUES ('d5b59a931381fa59cf3b2f03a65e9f4a3d5f1b1a6ae2e474', 'act_0myh1tpck2c60176053011097');
INSERT INTO countersign.identities VALUES ('d5b59a93994084dcc99505effba550c533b975b6b29b794f', 'act_0myh1tpcu42cd6abfc4bbd240');
INSERT INTO countersign.identities VALUES ('d5b59a93ffc3d1bddfab5265698ecbe3ba6d384ac91f2637', 'act_0myh1tpcu42cd6abfc4bbd240');
INSERT INTO countersign.identities VALUES ('045158d7faf3a3039cf5eb52625a43b36c75d323', 'act_0myh1tpcu42cd6abfc4bbd240');
INSERT INTO countersign.identities VALUES ('d5b59a936a18150a827fe78267d1ee95a3ca0f9a712cad14', 'act_0myh1tpdec05b670a634ba521');
INSERT INTO countersign.identities VALUES ('d5b59a930403da8c7ed2a5fc75a7d39584a9a0ed098df823', 'act_0myh1tpdo4ff60a1681505254');
INSERT INTO countersign.identities VALUES ('1c2d5ad536af481dbb8463d932a6a0c7af303e4b7cda5b00', 'act_0myh1tpdyf35b8c0b04bded63');
INSERT INTO countersign.identities VALUES ('2c042270f8ea84049fc6ad92b063b000cc8718f1297a7cd6', 'act_0myh1tpe8679f3f743d779a69');
INSERT INTO countersign.identities VALUES ('undo:act_0myh1tpe8679f3f743d779a69', 'act_0myh1tpe8648cd02e4b0ef363');
INSERT INTO countersign.identities VALUES ('2c042270cd188d9168508be0529ade7abe5e360080837eae', 'act_0myh1tpei74dc5b98d45b2f4c');
INSERT INTO countersign.identities VALUES ('d99cfc5ef94b6b70d3534c809363d60da80e243dc168fb71', 'act_0myh1tpesac463d89f3588bae');
INSERT INTO countersign.identities VALUES ('d5b59a93f5a591a01b86b477a0e6f4f4998bf1d4642fb5ae', 'act_0myh1tpfc146c2974c9170aaf');
INSERT INTO countersign.identities VALUES ('d5b59a930a63b32959a6e1deaee952436d5ab1317a491843', 'act_0myh1tpfc146c2974c9170aaf');
INSERT INTO countersign.identities VALUES ('a99b4509016375851453b885b2eeab46636cbb912052640a', 'act_0myh1tpfm2af600dca69d966a');
INSERT INTO countersign.identities VALUES ('a99b4509faa297736cf7a527ead617c17217c81827b76b63', 'act_0myh1tpfm2af600dca69d966a');
INSERT INTO countersign.identities VALUES ('a99b45092f40be9bbaef1415c114c008269b84036e6306c8', 'act_0myh1tpfwe35ee533a76aa27e');
INSERT INTO countersign.identities VALUES ('44c16b1a9da179e279cd0b0f783a98e7005d119f7935762e', 'act_0myh1tpfw3e992f56fd791695_00');
INSERT INTO countersign.identities VALUES ('44c16b1ad481fb129113acfded55e8ed4677784c57516bd5', 'act_0myh1tpfw3e992f56fd791695_01');
INSERT INTO countersign.identities VALUES ('44c16b1af3a45649f2294acd7167c1dc9cc20d79f03abbb3', 'act_0myh1tpfw3e992f56fd791695_00');


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.receipts VALUES ('f06e6026-6442-41e4-80e3-036f64b8eb71', 38, '2026-12-31 10:54:51.520588+00');


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.sessions VALUES ('chat', 'default', '{"tenant":"default","id":"chat","length":12,"head":"db08e2b802e6ba99e62cf1dfbe8df9799998d3721c548629cc783eec1166791a","lastWriteIndex":11,"calls":[["get_order",2],["refund",1],["credit",1],["coupon",1],["email",1]],"resultsAt":11,"learnt":{"digest":"00f8e56ccd2d44cb","at":11},"lastWorkIndex":11,"lastWriteProposedIndex":10,"held":1}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('payroll', 'default', '{"tenant":"default","id":"payroll","length":8,"head":"e3ee779982191a3959069cde832a0786679d5e4afd3eb0213554acdb34d96621","lastWriteIndex":8,"calls":[["wire",2]],"held":0,"lastWorkIndex":8,"lastWriteProposedIndex":6,"resultsAt":8,"learnt":{"digest":"00f8e56ccd2d44cb","at":8},"delivered":[{"id":"act_0myh1tpfwe35ee533a76aa27e","status":"executed","at":1799053200140}]}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('doubt', 'default', '{"tenant":"default","id":"doubt","length":2,"head":"f1e8a4aa35b62a66cdeccc023114559025273f89336733bbe59ade59cb2f8e30","lastWriteIndex":0,"calls":[["charge",1]],"lastWorkIndex":1}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('news', 'default', '{"tenant":"default","id":"news","length":2,"head":"8a67bff68997db21360096b9a7d930f889239dc533d6f59b4348b00da292288a","lastWriteIndex":0,"calls":[["post",2]],"held":2}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('', '', '{"tenant":"","id":"","length":1,"head":"6148a0d23a1818d2824f46d9107d8f775c4bea3a9b8bd0c37be2bb1d7fa96356","lastWriteIndex":0,"calls":[]}', '\xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855');
INSERT INTO countersign.sessions VALUES ('trip', 'default', '{"tenant":"default","id":"trip","length":7,"head":"e7df41c0ab7411103e31d56fec4bb13ed6c1f3fdd6db6a548310a17c5b3ed42e","lastWriteIndex":7,"calls":[["reserve",1],["undo:reserve",1]],"lastWorkIndex":7,"lastWriteProposedIndex":6,"resultsAt":7,"learnt":{"digest":"00f8e56ccd2d44cb","at":4}}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');
INSERT INTO countersign.sessions VALUES ('forgotten', 'default', '{"tenant":"default","id":"forgotten","length":3,"head":"59b991ed301440c46a6817bad84df959370b0b3a620b81a93080f57b28e1b17c","lastWriteIndex":2,"calls":[["charge",1]],"lastWorkIndex":2,"lastWriteProposedIndex":1,"resultsAt":3,"learnt":{"digest":"00f8e56ccd2d44cb","at":2}}', '\x37a8eec1ce19687d132fe29051dca629d164e2c4958ba141d5f4133a33f0688f');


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

INSERT INTO countersign.window_entries VALUES ('1:["default"]', 1799053200050, 'act_0myh1tpdec05b670a634ba521', '60.5', '\xd341b001dceb1abcfe3b6d2cfc68917f729668453520dee72c81f2f0afb78bce');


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


