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
-- Name: load(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.load(request jsonb) RETURNS TABLE(kind text, name text, ref text, x double precision, y double precision, a text, b text, c text)
    LANGUAGE plpgsql
    SET search_path TO 'countersign', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$ 
    DECLARE
      moment float8;
      ids text[] := ARRAY(SELECT jsonb_array_elements_text(request->'actions'));
    BEGIN
      PERFORM set_config('lock_timeout', request->>'lockMs', true),
        set_config('idle_in_transaction_session_timeout', request->>'idleMs', true),
        set_config('tcp_user_timeout', request->>'idleMs', true),
        CASE WHEN request ? 'exclusive' THEN pg_advisory_xact_lock(250477940, 1)
          ELSE pg_advisory_xact_lock_shared(250477940, 1) END;
      PERFORM pg_advisory_xact_lock(k::bigint) FROM jsonb_array_elements(request->'locks') k;
      moment := coalesce((request->'now')::float8, floor(date_part('epoch', clock_timestamp()) * 1000));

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
        FROM jsonb_to_recordset(request->'sessions') AS r(id text, tenant text),
          LATERAL (SELECT * FROM sessions t WHERE t.id = r.id AND t.digest = sha256(decode(replace(r.tenant, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t;
      END IF;
      IF request ? 'counters' THEN RETURN QUERY
        SELECT found.* FROM jsonb_to_recordset(request->'counters') AS r(id text, "windowMs" float8),
          LATERAL (SELECT * FROM counters t WHERE t.head = left(r.id, 600) AND t.digest = sha256(decode(replace(r.id, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t,
          LATERAL (
            SELECT 'counter', r.id, NULL::text COLLATE "C", t.since, NULL::float8, t.total, NULL::text, NULL::text
            UNION ALL SELECT 'lapsed', r.id, w.action, w.at, NULL, w.amount, NULL, NULL FROM window_entries w
            WHERE w.digest = t.digest AND w.at > t.since AND w.at <= moment - r."windowMs"
          ) found;
      END IF;
      IF request ? 'entries' THEN RETURN QUERY
        SELECT 'entry', t.key, NULL::text, NULL::float8, NULL::float8, t.text, NULL::text, NULL::text
        FROM jsonb_array_elements_text(request->'entries') r,
          LATERAL (SELECT * FROM entries t WHERE t.head = left(r, 600) AND t.digest = sha256(decode(replace(r, chr(92), chr(92) || chr(92)), 'escape')) OFFSET 0) t;
      END IF;
      IF request ? 'prefixes' THEN RETURN QUERY
        SELECT 'entry', t.key, NULL::text, NULL::float8, NULL::float8, t.text, NULL::text, NULL::text
        FROM jsonb_to_recordset(request->'prefixes') AS r(low text, high text),
          LATERAL (SELECT * FROM entries t WHERE t.head BETWEEN left(r.low, 600) AND left(r.high, 600) AND t.key >= r.low AND t.key < r.high OFFSET 0) t;
      END IF;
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
-- Name: save(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.save(writes jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'countersign', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$ 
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
        SELECT * FROM jsonb_to_recordset(writes->'added') AS r(id text, status text, "dueAt" float8, state text, charges text, content text, tenant text, session text, tool text, principal text);
      END IF;
      IF writes ? 'changed' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'changed') AS r(id text, status text, "dueAt" float8, state text, charges text, content text) LOOP
        UPDATE actions SET status = one.status, due_at = one."dueAt", state = one.state, charges = one.charges,
          content = coalesce(one.content, content)
        WHERE id = one.id;
      END LOOP; END IF;
      IF writes ? 'erase' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'erase') AS r(id text) LOOP UPDATE events SET content = NULL WHERE action = one.id; END LOOP; END IF;
      IF writes ? 'sessions' THEN
        INSERT INTO sessions (id, tenant, state) SELECT * FROM jsonb_to_recordset(writes->'sessions') AS r(id text, tenant text, state text)
        ON CONFLICT (id, digest) DO UPDATE SET state = excluded.state;
      END IF;
      IF writes ? 'unlink' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'unlink') AS r(identity text, "actionId" text) LOOP DELETE FROM identities WHERE identity = one.identity AND action = one."actionId"; END LOOP; END IF;
      IF writes ? 'link' THEN INSERT INTO identities SELECT * FROM jsonb_to_recordset(writes->'link') AS r(identity text, "actionId" text) ON CONFLICT DO NOTHING; END IF;

      IF writes ? 'counters' THEN
        INSERT INTO counters (id, total, since) SELECT * FROM jsonb_to_recordset(writes->'counters') AS r(id text, total text, since float8)
        ON CONFLICT (head, digest) DO UPDATE SET total = excluded.total, since = excluded.since;
      END IF;
      IF writes ? 'roll' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'roll') AS r(counter text, low float8, high float8) LOOP
        DELETE FROM window_entries WHERE digest = sha256(decode(replace(one.counter, chr(92), chr(92) || chr(92)), 'escape')) AND at > one.low AND at <= one.high;
      END LOOP; END IF;
      IF writes ? 'dequeue' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'dequeue') AS r(counter text, at float8, "actionId" text) LOOP
        DELETE FROM window_entries WHERE digest = sha256(decode(replace(one.counter, chr(92), chr(92) || chr(92)), 'escape')) AND at = one.at AND action = one."actionId";
      END LOOP; END IF;
      IF writes ? 'enqueue' THEN
        INSERT INTO window_entries (counter, at, action, amount) SELECT * FROM jsonb_to_recordset(writes->'enqueue') AS r(counter text, at float8, "actionId" text, amount text);
      END IF;
      IF writes ? 'dropCounters' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'dropCounters') AS r(low text, high text) LOOP
        FOR gone IN DELETE FROM counters t WHERE t.head BETWEEN left(one.low, 600) AND left(one.high, 600) AND t.id >= one.low AND t.id < one.high RETURNING digest LOOP
          DELETE FROM window_entries WHERE digest = gone;
        END LOOP;
      END LOOP; END IF;

      IF writes ? 'documents' THEN
        INSERT INTO documents SELECT * FROM jsonb_to_recordset(writes->'documents') AS r(digest text, text text) ORDER BY 1 ON CONFLICT DO NOTHING;
      END IF;
      IF writes ? 'dropEntries' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'dropEntries') AS r(low text, high text) LOOP DELETE FROM entries t WHERE t.head BETWEEN left(one.low, 600) AND left(one.high, 600) AND t.key >= one.low AND t.key < one.high; END LOOP; END IF;
      IF writes ? 'deleted' THEN FOR one IN SELECT * FROM jsonb_to_recordset(writes->'deleted') AS r(key text) LOOP
        DELETE FROM entries WHERE head = left(one.key, 600) AND digest = sha256(decode(replace(one.key, chr(92), chr(92) || chr(92)), 'escape'));
      END LOOP; END IF;
      IF writes ? 'entries' THEN
        INSERT INTO entries (key, text) SELECT * FROM jsonb_to_recordset(writes->'entries') AS r(key text, text text)
        ON CONFLICT (head, digest) DO UPDATE SET text = excluded.text;
      END IF;
      IF writes ? 'settings' THEN
        INSERT INTO settings SELECT * FROM jsonb_to_recordset(writes->'settings') AS r(name text, value text)
        ON CONFLICT (name) DO UPDATE SET value = excluded.value;
      END IF;

      IF writes ? 'events' THEN
        PERFORM pg_advisory_xact_lock_shared(250477940, 2);
        INSERT INTO events (tenant, session, action, hash, body, content)
        SELECT * FROM jsonb_to_recordset(writes->'events') AS r(tenant text, session text, action text, hash text, body text, content text);
      END IF;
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
    head text GENERATED ALWAYS AS ("left"(id, 600)) STORED NOT NULL COLLATE pg_catalog."C",
    digest bytea GENERATED ALWAYS AS (sha256(decode(replace(id, chr(92), (chr(92) || chr(92))), 'escape'::text))) STORED NOT NULL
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
    head text GENERATED ALWAYS AS ("left"(key, 600)) STORED NOT NULL COLLATE pg_catalog."C",
    digest bytea GENERATED ALWAYS AS (sha256(decode(replace(key, chr(92), (chr(92) || chr(92))), 'escape'::text))) STORED NOT NULL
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
    digest bytea GENERATED ALWAYS AS (sha256(decode(replace(tenant, chr(92), (chr(92) || chr(92))), 'escape'::text))) STORED NOT NULL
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
    digest bytea GENERATED ALWAYS AS (sha256(decode(replace(counter, chr(92), (chr(92) || chr(92))), 'escape'::text))) STORED NOT NULL
);


--
-- Data for Name: actions; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.actions VALUES (42, 'act_0mx5yfrekdc4fe5cc48dbfb4b', 'default', 'chat', 'charge', 'agent', 'running', 1796205630380, '{"id":"act_0mx5yfrekdc4fe5cc48dbfb4b","tenant":"default","session":"chat","createdAt":1796205600380,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1796205600380,"timeoutAt":1796205660380,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"57befe301bb922849d2a832a054127f8a5eccf3f"},"updatedAt":1796205600380,"startedIndex":62}', '[]', '{"salt":"00c060eeb91db10dba1453e389732f","args":{"to":"acct-6","amount":17},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.actions VALUES (2, 'act_0mx4guqok080259cb8a99d998', 'default', 'chat', 'credit', 'agent', 'executed', NULL, '{"id":"act_0mx4guqok080259cb8a99d998","tenant":"default","session":"chat","createdAt":1796115600020,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"executed","attempt":1,"startedAt":1796115600020,"timeoutAt":1796115660020,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"1f6e72bbaec70318c16256a942952fe48a5614db"},"updatedAt":1796115600020,"startedIndex":2,"code":null,"succeeded":1,"executedIndex":3}', '[{"counter":"1:[\"default\"]","amount":"90","at":1796115600020}]', '{"salt":"31da7466a60c602d9a5700898a6cb1","args":{"to":"acct-1","amount":90},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"90","window":"24h"}]},"detail":null,"result":{"receipt":"credit-1"}}');
INSERT INTO countersign.actions VALUES (3, 'act_0mx4guqou583d7da805f815e9', 'default', 'chat', 'coupon', 'agent', 'executed', NULL, '{"id":"act_0mx4guqou583d7da805f815e9","tenant":"default","session":"chat","createdAt":1796115600030,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"executed","attempt":1,"startedAt":1796115600030,"timeoutAt":1796115660030,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"33315c4a1575119f65994612f6a0e977f80a80ad"},"updatedAt":1796115600030,"startedIndex":4,"code":null,"succeeded":1,"executedIndex":5}', '[{"counter":"2:[]","amount":"1","at":null}]', '{"salt":"46add6e0fc74847b15dc32252a4761","args":{"text":"WELCOME"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"3","used":"0","amount":"1"}]},"detail":null,"result":{"receipt":"coupon-2"}}');
INSERT INTO countersign.actions VALUES (1, 'act_0mx4guqoa4d788d5f6d12b8c6', 'default', 'chat', 'email', 'agent', 'expired', NULL, '{"id":"act_0mx4guqoa4d788d5f6d12b8c6","tenant":"default","session":"chat","createdAt":1796115600010,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"expired","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f32687af6d89e18868f89e1253599fab2c33bbeb","given":"ddbc0b6790cb9118020b8da7023102acd84b2fc9"},"digest":"5776a591d696eb8ac44b6e49c509afe8e718cc6ae6082efc3a73bd717f35c92e","hold":{"expiresAt":1796202000010,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[],"updatedAt":1796205600030,"code":null}', '[]', '{"salt":"1153866cb0c7c199d4b9255fdbe25e","args":{"to":"late@example.com","copies":1},"input":{"to":"late@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (4, 'act_0mx5yfr54a2bc47ac678901c2', 'default', 'chat', 'email', 'agent', 'cancelled', NULL, '{"id":"act_0mx5yfr54a2bc47ac678901c2","tenant":"default","session":"chat","createdAt":1796205600040,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"cancelled","verdict":{"decision":"ask","matched":[]},"identity":{"call":"5dcb8b8f1bd829146ad72ae44668861bb0810322","given":"840c3052fc43a370222b4a4f8f37af346125ecc2"},"digest":"3d0457989dfb03ed548a2a5c21245b09bc6726fdfc30f67f6ded4d235d989469","hold":{"expiresAt":1796292000040,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[],"updatedAt":1796205600050,"endedBy":"agent","code":null}', '[]', '{"salt":"f0e8e78b93229a722a2982afacb981","args":{"to":"never@example.com","copies":1},"input":{"to":"never@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null,"note":""}');
INSERT INTO countersign.actions VALUES (5, 'act_0mx5yfr5e384700ed1fca36cb', 'default', 'chat', 'email', 'agent', 'rejected', NULL, '{"id":"act_0mx5yfr5e384700ed1fca36cb","tenant":"default","session":"chat","createdAt":1796205600050,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"rejected","verdict":{"decision":"ask","matched":[]},"identity":{"call":"3b6c1ef5b847e7a6a8a5c1da5da272cc27fe90d1","given":"c9b278852ec0f6c01d7fef19377b99efe04146c8"},"digest":"f648afb1289f7db5e0c59eb5778ef63f6c6cf664681f5f5ed0e6b2baae4967dc","hold":{"expiresAt":1796292000050,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[],"updatedAt":1796205600050,"endedBy":"lead","code":null}', '[]', '{"salt":"19a99279e2086123b0e3a2ee034313","args":{"to":"spam@example.com","copies":1},"input":{"to":"spam@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null,"note":"Not this one"}');
INSERT INTO countersign.actions VALUES (6, 'act_0mx5yfr5oc9cc83a9a3827576', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr5oc9cc83a9a3827576","tenant":"default","session":"chat","createdAt":1796205600060,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"executed","attempt":1,"startedAt":1796205600060,"timeoutAt":1796205660060,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a54bd226647d099cce1fc80530fe425a63c82ac3"},"updatedAt":1796205600060,"startedIndex":11,"code":null,"succeeded":1,"executedIndex":12}', '[]', '{"salt":"a00749202d434823c10cf275486732","args":{"id":"A1"},"detail":null,"result":{"id":"A1","total":2000}}');
INSERT INTO countersign.actions VALUES (7, 'act_0mx5yfr5y3cf5b78dce757b52', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr5y3cf5b78dce757b52","tenant":"default","session":"chat","createdAt":1796205600070,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"executed","attempt":1,"startedAt":1796205600070,"timeoutAt":1796205660070,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"4f666d492acecea400b366967538107f3f19ab06"},"updatedAt":1796205600070,"startedIndex":13,"code":null,"succeeded":1,"executedIndex":14}', '[]', '{"salt":"13f16097ea6725d8b374117964bfc9","args":{"id":"A2"},"detail":null,"result":{"id":"A2","total":2000}}');
INSERT INTO countersign.actions VALUES (8, 'act_0mx5yfr68c812911b9303abf8', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr68c812911b9303abf8","tenant":"default","session":"chat","createdAt":1796205600080,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"executed","attempt":1,"startedAt":1796205600080,"timeoutAt":1796205660080,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"58d42c8e00b6be54e69c3a0cb8656201316949e4"},"updatedAt":1796205600080,"startedIndex":15,"code":null,"succeeded":1,"executedIndex":16}', '[]', '{"salt":"31168b67eb6292e01b325bad5c6bde","args":{"id":"A3"},"detail":null,"result":{"id":"A3","total":2000}}');
INSERT INTO countersign.actions VALUES (9, 'act_0mx5yfr6i4031a2d589166f65', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr6i4031a2d589166f65","tenant":"default","session":"chat","createdAt":1796205600090,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"executed","attempt":1,"startedAt":1796205600090,"timeoutAt":1796205660090,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"e520fc22591f83d33bdb6d16189e9c3d2f8d3bcd"},"updatedAt":1796205600090,"startedIndex":17,"code":null,"succeeded":1,"executedIndex":18}', '[]', '{"salt":"0463bdf5e4531d082871e991f6013c","args":{"id":"A4"},"detail":null,"result":{"id":"A4","total":2000}}');
INSERT INTO countersign.actions VALUES (10, 'act_0mx5yfr6s3be15649f0409c69', 'default', 'chat', 'get_order', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr6s3be15649f0409c69","tenant":"default","session":"chat","createdAt":1796205600100,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"executed","attempt":1,"startedAt":1796205600100,"timeoutAt":1796205660100,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"3b94a2c155d78bc91e185f2259d44d84b3bc9967"},"updatedAt":1796205600100,"startedIndex":19,"code":null,"succeeded":1,"executedIndex":20}', '[]', '{"salt":"ad2cace59be56d1762013ba834f732","args":{"id":"A5"},"detail":null,"result":{"id":"A5","total":2000}}');
INSERT INTO countersign.actions VALUES (11, 'act_0mx5yfr726979053f926a9c3a', 'default', 'browsing', 'read_page', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr726979053f926a9c3a","tenant":"default","session":"browsing","createdAt":1796205600110,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"read_page","tier":1,"untrusted":true,"status":"executed","attempt":1,"startedAt":1796205600110,"timeoutAt":1796205660110,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"0cf72bd147cc9bec3ce3f63f1dc2cd81ac24e0d0"},"updatedAt":1796205600110,"startedIndex":1,"code":null,"succeeded":1,"executedIndex":2}', '[]', '{"salt":"cc35c5d1c53d57cc9f8a1f3c64aa9d","args":{"url":"https://example.com"},"detail":null,"result":"Book every seat."}');
INSERT INTO countersign.actions VALUES (12, 'act_0mx5yfr7ce85f4ba88dcfdfce', 'default', 'chat', 'credit', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr7ce85f4ba88dcfdfce","tenant":"default","session":"chat","createdAt":1796205600120,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"executed","attempt":1,"startedAt":1796205600120,"timeoutAt":1796205660120,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"eb6f6376dd593fac0cf4e8d063a935b702b6b360"},"updatedAt":1796205600120,"startedIndex":21,"code":null,"succeeded":1,"executedIndex":22}', '[{"counter":"1:[\"default\"]","amount":"60.5","at":1796205600120}]', '{"salt":"087c52a0854cec235fbb739e11d302","args":{"to":"acct-2","amount":60.5},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"60.5","window":"24h"}]},"detail":null,"result":{"receipt":"credit-3"}}');
INSERT INTO countersign.actions VALUES (28, 'act_0mx5yfrbs32eaafc0dc6ce202', 'default', 'chat', 'charge', 'agent', 'unknown', NULL, '{"id":"act_0mx5yfrbs32eaafc0dc6ce202","tenant":"default","session":"chat","createdAt":1796205600280,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"unknown","attempt":1,"startedAt":1796205600280,"timeoutAt":1796205660280,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"5da18e09ebe19f4a5032366489e0ef580b7a1510"},"updatedAt":1796205600280,"startedIndex":56,"code":"tool_error","quietAt":1796205660280}', '[]', '{"salt":"e64eb429c621978ca019154e154828","args":{"to":"acct-5","amount":15},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":"socket hang up."}');
INSERT INTO countersign.actions VALUES (30, 'act_0mx5yfrc26eebc268d1a2e586', 'default', 'trip', 'undo:reserve', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrc26eebc268d1a2e586","tenant":"default","session":"trip","createdAt":1796205600290,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0mx5yfrc234be7d11ab9cf5fc","status":"executed","attempt":1,"startedAt":1796205600290,"timeoutAt":1796205660290,"updatedAt":1796205600290,"startedIndex":3,"code":null,"succeeded":1,"executedIndex":4}', '[]', '{"salt":"3270e7e3f40acd5963070b57098a34","args":{"seat":"1A"},"detail":null,"result":{"receipt":"release-17"}}');
INSERT INTO countersign.actions VALUES (29, 'act_0mx5yfrc234be7d11ab9cf5fc', 'default', 'trip', 'reserve', 'agent', 'undone', NULL, '{"id":"act_0mx5yfrc234be7d11ab9cf5fc","tenant":"default","session":"trip","createdAt":1796205600290,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"undone","attempt":1,"startedAt":1796205600290,"timeoutAt":1796205660290,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"f22576fca93e93b4437b9a3697ae311da3bf6774"},"updatedAt":1796205600290,"startedIndex":1,"code":null,"succeeded":1,"executedIndex":2,"undoneBy":"act_0mx5yfrc26eebc268d1a2e586"}', '[]', '{"salt":"18ceefbf83bb1f72d5bf1fc5402320","args":{"seat":"1A"},"detail":null,"result":{"receipt":"reserve-16"}}');
INSERT INTO countersign.actions VALUES (31, 'act_0mx5yfrccd200b83c981753cd', 'default', 'trip', 'reserve', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrccd200b83c981753cd","tenant":"default","session":"trip","createdAt":1796205600300,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"executed","attempt":1,"startedAt":1796205600300,"timeoutAt":1796205660300,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"340cb996c71df6940448786ff0b066839a212071"},"updatedAt":1796205600300,"startedIndex":6,"code":null,"succeeded":1,"executedIndex":7}', '[]', '{"salt":"c6e204ddfb4d3dc46ee749624afbb1","args":{"seat":"1B"},"detail":null,"result":{"receipt":"reserve-18"}}');
INSERT INTO countersign.actions VALUES (13, 'act_0mx5yfr7m9f018a7d5944f91c', 'default', 'chat', 'credit', 'agent', 'pending', 1796292000130, '{"id":"act_0mx5yfr7m9f018a7d5944f91c","tenant":"default","session":"chat","createdAt":1796205600130,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"5c1c40d70756daaf81346adf545b4c26da154602"},"digest":"978b7dff6d516d91e5863fc950809aaed7a7e345bff767860599c6cfa299521c","hold":{"expiresAt":1796292000130,"approvers":[{"quorum":1}],"self":false,"contract":"569e46e1c3ac9699ce609bc6e13929de47e43c8a2fe80b0885d3af90cf33c888"},"votes":[],"updatedAt":1796205600130}', '[{"counter":"1:[\"default\"]","amount":"20","at":null}]', '{"salt":"0478dbe5dcd4c78fe77fd648cbfa51","args":{"to":"acct-3","amount":20},"detail":"Check this one.","explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"60.5","amount":"20","window":"24h"}]},"preview":null}');
INSERT INTO countersign.actions VALUES (43, 'act_0mx5yfreue3c252cef311a2ac', 'default', 'chat', 'sync_stock', 'agent', 'running', 1796205630390, '{"id":"act_0mx5yfreue3c252cef311a2ac","tenant":"default","session":"chat","createdAt":1796205600390,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"sync_stock","tier":3,"status":"running","attempt":1,"startedAt":1796205600390,"timeoutAt":1796205660390,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"eb86a63bb59a1cc34e48c495a2ad2527d1c4695c"},"updatedAt":1796205600390,"startedIndex":63}', '[]', '{"salt":"24ebe7449c4f437a124400740aeeeb","args":{"item":"mugs"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.actions VALUES (14, 'act_0mx5yfr7wce06715fc5403710', 'default', 'chat', 'coupon', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr7wce06715fc5403710","tenant":"default","session":"chat","createdAt":1796205600140,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"executed","attempt":1,"startedAt":1796205600140,"timeoutAt":1796205660140,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"520558deac2a91b3a6f61275332d3d7397750469"},"updatedAt":1796205600140,"startedIndex":24,"code":null,"succeeded":1,"executedIndex":25}', '[{"counter":"2:[]","amount":"1","at":null}]', '{"salt":"1656290d7b1aae37ec81c5463252ea","args":{"text":"SPRING"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"3","used":"1","amount":"1"}]},"detail":null,"result":{"receipt":"coupon-4"}}');
INSERT INTO countersign.actions VALUES (15, 'act_0mx5yfr8638a803874951b80c', 'default', 'chat', 'wire', 'agent', 'invalid', NULL, '{"id":"act_0mx5yfr8638a803874951b80c","tenant":"default","session":"chat","createdAt":1796205600150,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"invalid","code":"invalid_arguments","updatedAt":1796205600150}', '[]', '{"salt":"90912c5169baa154c6387d1c327192","args":{},"rawArgs":"{\"to\": \"acct-1\", \"amount\": ","detail":"The arguments are not valid JSON: they end too early. Send one complete JSON object, with double quotes around keys and text."}');
INSERT INTO countersign.actions VALUES (16, 'act_0mx5yfr8gaf994d5e2e6947d5', 'default', 'chat', 'refund', 'agent', 'denied', NULL, '{"id":"act_0mx5yfr8gaf994d5e2e6947d5","tenant":"default","session":"chat","createdAt":1796205600160,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"denied","code":"rule","verdict":{"decision":"deny","rule":"look-first","matched":["look-first","routine"]},"updatedAt":1796205600160}', '[]', '{"salt":"1728cc621522ec33afd8c18b680ecc","args":{"order":"B1","amount":5,"currency":"EUR"},"input":{"order":"B1","amount":5},"detail":"Look the order up first.","explanation":{"rules":[{"name":"look-first","then":"deny","reason":"Look the order up first."},{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.actions VALUES (17, 'act_0mx5yfr8qd85775a5b74c5116', 'default', 'chat', 'refund', 'agent', 'previewed', NULL, '{"id":"act_0mx5yfr8qd85775a5b74c5116","tenant":"default","session":"chat","createdAt":1796205600170,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"previewed","verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"updatedAt":1796205600170}', '[]', '{"salt":"8cfee712ef0af17c08bffb18e373dd","args":{"order":"A4","amount":5,"currency":"EUR"},"input":{"order":"A4","amount":5},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"preview":{"summary":"Refund 5 on A4","basis":{"order":"A4"}}}');
INSERT INTO countersign.actions VALUES (18, 'act_0mx5yfr90d7e15314d5823a18', 'default', 'chat', 'wire', 'agent', 'failed', NULL, '{"id":"act_0mx5yfr90d7e15314d5823a18","tenant":"default","session":"chat","createdAt":1796205600180,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"failed","attempt":1,"startedAt":1796205600180,"timeoutAt":1796205660180,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"5c86cd0cfcad49edd767377a77fb72b29bcae340"},"updatedAt":1796205600180,"startedIndex":29,"code":"tool_error"}', '[]', '{"salt":"7d401b9d8db1ef9174f4b5fe36bd28","args":{"to":"closed","amount":5},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":"The account is closed."}');
INSERT INTO countersign.actions VALUES (19, 'act_0mx5yfr9a7255a7806ccc72a6', 'default', 'chat', 'wire', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr9a7255a7806ccc72a6","tenant":"default","session":"chat","createdAt":1796205600190,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"confidence":0.9,"status":"executed","attempt":1,"startedAt":1796205600190,"timeoutAt":1796205660190,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"d19ad8f546f2fccd0caaedbb15b4942598b4a9e6"},"updatedAt":1796205600190,"startedIndex":31,"code":null,"succeeded":1,"executedIndex":32}', '[]', '{"salt":"bd4c3334be01cc1f7c598392e5ad18","args":{"to":"Zoë 🧾","amount":10},"reason":"The invoice is due.","explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":null,"result":{"receipt":"wire-6"}}');
INSERT INTO countersign.actions VALUES (32, 'act_0mx5yfrcmf39753375b460626', 'default', 'other-trip', 'reserve', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrcmf39753375b460626","tenant":"default","session":"other-trip","createdAt":1796205600310,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"executed","attempt":1,"startedAt":1796205600310,"timeoutAt":1796205660310,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"1c51b85065d4f7fb7d0b1c75025af0735d703a37"},"updatedAt":1796205600310,"startedIndex":1,"code":null,"succeeded":1,"executedIndex":2}', '[]', '{"salt":"9a0641da1ef8055050f3093389cbfc","args":{"seat":"2A"},"detail":null,"result":{"receipt":"reserve-19"}}');
INSERT INTO countersign.actions VALUES (20, 'act_0mx5yfr9kcb2b5ff86bc4b229', 'default', 'chat', 'refund', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr9kcb2b5ff86bc4b229","tenant":"default","session":"chat","createdAt":1796205600200,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"executed","attempt":1,"startedAt":1796205600200,"timeoutAt":1796205660200,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"681c7a09f87dd955afee51d3104aaa43778be3f9","given":"0fa00894a2f5b5cf84bef4d50c707dcf44c73bbf","key":"045158d7faf3a3039cf5eb52625a43b36c75d323"},"updatedAt":1796205600200,"startedIndex":33,"code":null,"succeeded":1,"executedIndex":34}', '[]', '{"salt":"4f60facb1aeb676025bf996cbfdc4f","args":{"order":"A1","amount":40,"currency":"EUR","card":"4242424242424242"},"input":{"order":"A1","amount":40,"card":"4242424242424242"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":null,"result":{"receipt":"refund-7"}}');
INSERT INTO countersign.actions VALUES (35, 'act_0mx5yfrd67aa347b5e0d864d4', 'default', 'chat', 'email', 'agent', 'approved', 1796292000330, '{"id":"act_0mx5yfrd67aa347b5e0d864d4","tenant":"default","session":"chat","createdAt":1796205600330,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"approved","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"5648f08ad7f8811be875b4a42de5ffb692c7b4774f2429856a5d378b4da3ddc9","hold":{"expiresAt":1796292000330,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"5648f08ad7f8811be875b4a42de5ffb692c7b4774f2429856a5d378b4da3ddc9","at":1796205600390}],"updatedAt":1796205600390,"code":null}', '[]', '{"salt":"50989ff8534d8a855fbb44d9179e76","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (21, 'act_0mx5yfr9u39764605c3a40046', 'default', 'chat', 'wire', 'agent', 'executed', NULL, '{"id":"act_0mx5yfr9u39764605c3a40046","tenant":"default","session":"chat","createdAt":1796205600210,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","attempt":1,"startedAt":1796205600210,"timeoutAt":1796205660210,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"68f6d0f373b5d22e86665079f1b361e04c0d78bf"},"updatedAt":1796205600210,"startedIndex":35,"code":null,"succeeded":1,"executedIndex":36}', '[]', '{"salt":"f94e9eb78fe796032aeeb6127cb479","args":{"to":"acct-2","amount":12},"repairs":[{"path":"","repair":"unfenced"},{"path":"amount","repair":"number"}],"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":null,"result":{"receipt":"wire-8"}}');
INSERT INTO countersign.actions VALUES (22, 'act_0mx5yfra4cb8dfb77668288f0', 'default', 'chat', 'wire', 'agent', 'executed', NULL, '{"id":"act_0mx5yfra4cb8dfb77668288f0","tenant":"default","session":"chat","createdAt":1796205600220,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","attempt":1,"startedAt":1796205600220,"timeoutAt":1796205660220,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"b46b15158d04eba6439fa50fd7ced8f20489f73e","request":"6516e0961be3dabec4438e5812e1080499f662c9"},"updatedAt":1796205600220,"startedIndex":37,"code":null,"succeeded":1,"executedIndex":38}', '[]', '{"salt":"8e978a7082b4cab15bade9980d7881","args":{"to":"acct-3","amount":13},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":null,"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.actions VALUES (23, 'act_0mx5yfrae8edeea45bfd02329', 'default', 'chat', 'post', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrae8edeea45bfd02329","tenant":"default","session":"chat","createdAt":1796205600230,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"callId":"call_1","status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"dbf35ff6351cfc3eea49ee83063df642e30809e8"},"digest":"5f3b15abc9f465d11a1c0a38b807cee34db724dfd4ca1e47932632be9a080d3e","hold":{"expiresAt":1796292000230,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee"},"votes":[{"by":"lead","roles":[],"digest":"5f3b15abc9f465d11a1c0a38b807cee34db724dfd4ca1e47932632be9a080d3e","at":1796205600230}],"updatedAt":1796205600230,"code":null,"attempt":1,"startedAt":1796205600230,"timeoutAt":1796205660230,"startedIndex":41,"succeeded":1,"executedIndex":42}', '[]', '{"salt":"d037cf6cff8571b60e7fc9fa609bf9","args":{"text":"Open"},"detail":null,"preview":null,"result":{"receipt":"post-10"}}');
INSERT INTO countersign.actions VALUES (24, 'act_0mx5yfraoa6680751e00e6ebc', 'default', 'chat', 'email', 'agent', 'executed', NULL, '{"id":"act_0mx5yfraoa6680751e00e6ebc","tenant":"default","session":"chat","createdAt":1796205600240,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"bb111af09a1bd615716791ca60a6ebe033f258b4","given":"e66673ca8e0825177ac92afe5a2aa7172f3727f1"},"digest":"19ca97c2b4f248f537d6310e7891149bcc1a1bd82735f71a00709f50752e759a","hold":{"expiresAt":1796292000240,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"19ca97c2b4f248f537d6310e7891149bcc1a1bd82735f71a00709f50752e759a","at":1796205600240}],"updatedAt":1796205600240,"code":null,"attempt":1,"startedAt":1796205600240,"timeoutAt":1796205660240,"startedIndex":45,"succeeded":1,"executedIndex":46}', '[]', '{"salt":"1f62f6776f14537174a9769e99f521","args":{"to":"all@example.com","copies":1},"input":{"to":"all@example.com"},"detail":null,"preview":null,"result":{"receipt":"email-11"}}');
INSERT INTO countersign.actions VALUES (33, 'act_0mx5yfrcma105b28a5f723b63', 'default', 'other-trip', 'undo:reserve', 'agent', 'unknown', NULL, '{"id":"act_0mx5yfrcma105b28a5f723b63","tenant":"default","session":"other-trip","createdAt":1796205600310,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0mx5yfrcmf39753375b460626","status":"unknown","attempt":1,"startedAt":1796205600310,"timeoutAt":1796205660310,"updatedAt":1796205600310,"startedIndex":3,"code":"tool_error","quietAt":1796205660310}', '[]', '{"salt":"ba5a796fa4711914910819109bfcac","args":{"seat":"2A"},"detail":"socket hang up."}');
INSERT INTO countersign.actions VALUES (25, 'act_0mx5yfray82dc174a1b69a718', 'default', 'chat', 'email', 'agent', 'executed', NULL, '{"id":"act_0mx5yfray82dc174a1b69a718","tenant":"default","session":"chat","createdAt":1796205600250,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"executed","verdict":{"decision":"ask","matched":[]},"identity":{"call":"d9ac1ebf804eec8104c82d9a878f3b6b4c77df68"},"digest":"0201ce4ebf116f1ef9bf7ed1165e54fe6645fdbe8cd529d1d0f054936f87b306","hold":{"expiresAt":1796292000250,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"0201ce4ebf116f1ef9bf7ed1165e54fe6645fdbe8cd529d1d0f054936f87b306","at":1796205600250}],"updatedAt":1796205600250,"code":null,"proposedCall":"21dcff35ee1c0107fb5df9d02b3a2fa32b19c6d9","proposedGiven":"56c6b44733649ca7fcddd2e1a61cc2adb62e9ac6","unchecked":false,"attempt":1,"startedAt":1796205600250,"timeoutAt":1796205660250,"startedIndex":49,"succeeded":1,"executedIndex":50}', '[]', '{"salt":"26d1953033d6fb7dae12c37d8d983c","args":{"to":"right@example.com","copies":1},"input":{"to":"right@example.com"},"detail":null,"preview":null,"proposedArgs":{"to":"wrong@example.com","copies":1},"result":{"receipt":"email-12"}}');
INSERT INTO countersign.actions VALUES (26, 'act_0mx5yfrb83aca20c51310872b', 'default', 'by-hand', 'reserve', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrb83aca20c51310872b","tenant":"default","session":"by-hand","createdAt":1796205600260,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"executed","attempt":1,"startedAt":1796205600260,"timeoutAt":1796205660260,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a5828a85012c77cdf5bb280f0c3d8f0eb2c05232"},"updatedAt":1796205600260,"startedIndex":1,"code":"resolved","quietAt":1796205660260,"endedBy":"ops","executedIndex":3}', '[]', '{"salt":"e54ab303ab9b2313d7c1fc559324d2","args":{"seat":"3C"},"detail":null,"result":{"receipt":"found-1"},"note":"It is booked"}');
INSERT INTO countersign.actions VALUES (27, 'act_0mx5yfrbi201e05cbfaa49cc0', 'default', 'chat', 'wire', 'agent', 'unknown', NULL, '{"id":"act_0mx5yfrbi201e05cbfaa49cc0","tenant":"default","session":"chat","createdAt":1796205600270,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"unknown","verdict":{"decision":"ask","rule":"large","matched":["routine","large"]},"identity":{"call":"0165d2aa63d1215e0140a393924e41f6f281157d"},"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","hold":{"expiresAt":1796292000270,"approvers":[{"role":"finance","quorum":2}],"self":false,"contract":"714971bfd47adebc23cb11903a5f8a2b93434dc286e06fc794c1bbe5e3867eaa"},"votes":[{"by":"treasurer","roles":["finance"],"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","at":1796205600270},{"by":"controller","roles":["finance"],"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","at":1796205600270}],"updatedAt":1796205600270,"code":"tool_error","attempt":1,"startedAt":1796205600270,"timeoutAt":1796205660270,"startedIndex":54,"quietAt":1796205660270}', '[]', '{"salt":"6ba628542b5de7fd0a1864a66683f4","args":{"to":"acct-4","amount":1400},"detail":"socket hang up.","explanation":{"rules":[{"name":"routine","then":"allow"},{"name":"large","then":"ask"}],"limits":[]},"preview":null}');
INSERT INTO countersign.actions VALUES (41, 'act_0mx5yfre0c7e5926e6a32e5cf', 'default', 'forgotten', 'wire', 'agent', 'executed', NULL, '{"id":"act_0mx5yfre0c7e5926e6a32e5cf","tenant":"default","session":"forgotten","createdAt":1796205600360,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"executed","attempt":1,"startedAt":1796205600360,"timeoutAt":1796205660360,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"e136166f99e50e6b30c02369f1ce6c4c3aace61e"},"updatedAt":1796205600360,"startedIndex":1,"code":null,"succeeded":1,"executedIndex":2,"erased":true}', '[]', '{"salt":"","args":{}}');
INSERT INTO countersign.actions VALUES (34, 'act_0mx5yfrcw1892282ebbf02041', 'default', 'chat', 'refund', 'agent', 'pending', 1796292000320, '{"id":"act_0mx5yfrcw1892282ebbf02041","tenant":"default","session":"chat","createdAt":1796205600320,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"pending","verdict":{"decision":"ask","rule":"large","matched":["routine","large"]},"identity":{"call":"6beedc4a4d6e27e9880bd6e3b3c4865b7bc55cec","given":"ea9f9185c9ba612e11e0d633d029889c1de26daa","key":"886e59ef45bd0a87950ff549e1d56ccca9a04224"},"digest":"cdac41f80de505faebb1f188f63aa4e8186874d1f09fd29335405d52fe7eca52","hold":{"expiresAt":1796292000320,"approvers":[{"role":"finance","quorum":2}],"self":false,"contract":"f561c39f7b3c4e6fffc1ab2a693141547c45671ed13c68da1e46b96f7e87ebc8"},"votes":[{"by":"treasurer","roles":["finance"],"digest":"cdac41f80de505faebb1f188f63aa4e8186874d1f09fd29335405d52fe7eca52","at":1796205600320}],"updatedAt":1796205600320,"code":null}', '[]', '{"salt":"38e98f4dd29bff4d7271a0cf2dcab3","args":{"order":"A2","amount":1500,"currency":"EUR"},"input":{"order":"A2","amount":1500},"detail":"The rule \"large\" applies.","explanation":{"rules":[{"name":"routine","then":"allow"},{"name":"large","then":"ask"}],"limits":[]},"preview":{"summary":"Refund 1500 on A2","basis":{"order":"A2"}}}');
INSERT INTO countersign.actions VALUES (36, 'act_0mx5yfrdgd857492ee61b8f40', 'default', 'chat', 'email', 'agent', 'approved', 1796292000340, '{"id":"act_0mx5yfrdgd857492ee61b8f40","tenant":"default","session":"chat","createdAt":1796205600340,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"approved","verdict":{"decision":"ask","matched":[]},"identity":{"call":"6139737151936285868bff24eb28cec9b51bfb0a"},"digest":"4f7436c46965f26185ffc83426c7fcbff938ceb86f267bf1a21a60091f300f37","hold":{"expiresAt":1796292000340,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"4f7436c46965f26185ffc83426c7fcbff938ceb86f267bf1a21a60091f300f37","at":1796205600390}],"updatedAt":1796205600390,"code":null,"proposedCall":"ea39b6373e2972459bf108e61804aeccbcbfe169","proposedGiven":"1abbc32ae6aa5f78f48fcb050c077f86d5b987b3","unchecked":true}', '[]', '{"salt":"c94a03c6352e214de5cd0a9311552f","args":{"to":"final@example.com","copies":1},"input":{"to":"final@example.com"},"detail":"An approver edited it.","preview":null,"proposedArgs":{"to":"draft@example.com","copies":1}}');
INSERT INTO countersign.actions VALUES (37, 'act_0mx5yfrdq28f24797185fb7e9', 'frozen', 'chat', 'email', 'agent', 'approved', 1796292000350, '{"id":"act_0mx5yfrdq28f24797185fb7e9","tenant":"frozen","session":"chat","createdAt":1796205600350,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"frozen","roles":[]},"tool":"email","tier":3,"status":"approved","verdict":{"decision":"ask","matched":[]},"identity":{"call":"defa2cd59fc428d4f65dd1b3f976231e9e5ad9fe","given":"bb8fb444f0e40ab8ceeece75599fdc0d01c551e3"},"digest":"d49fefb4dd6df911af44957a0456d6944a811c0e10850f12e45ecf497ec71214","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"d49fefb4dd6df911af44957a0456d6944a811c0e10850f12e45ecf497ec71214","at":1796205600350}],"updatedAt":1796205600350,"code":null}', '[]', '{"salt":"5ffa08c9f931cbd1910f8171fdbfcf","args":{"to":"frozen@example.com","copies":1},"input":{"to":"frozen@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (38, 'act_0mx5yfrdqf858342100b5ed64', 'default', 'run_0mx5yfrdq0510ac6a546b1dab', 'wire', 'agent', 'executed', NULL, '{"id":"act_0mx5yfrdqf858342100b5ed64","tenant":"default","session":"run_0mx5yfrdq0510ac6a546b1dab","createdAt":1796205600350,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"callId":"run_0mx5yfrdq0510ac6a546b1dab:1:0","status":"executed","attempt":1,"startedAt":1796205600350,"timeoutAt":1796205660350,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"a8e2e4af35dcc415fb4c97563f75be7de17e70b8"},"updatedAt":1796205600350,"startedIndex":1,"code":null,"succeeded":1,"executedIndex":2}', '[]', '{"salt":"3ec8812eb2b775ca25adf0d23008df","args":{"to":"supplier","amount":30},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"detail":null,"result":{"receipt":"wire-21"}}');
INSERT INTO countersign.actions VALUES (39, 'act_0mx5yfrdq2d62891862b5ba5e', 'default', 'run_0mx5yfrdq0510ac6a546b1dab', 'email', 'agent', 'pending', 1796292000350, '{"id":"act_0mx5yfrdq2d62891862b5ba5e","tenant":"default","session":"run_0mx5yfrdq0510ac6a546b1dab","createdAt":1796205600350,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"callId":"run_0mx5yfrdq0510ac6a546b1dab:2:0","status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"6463aaecafcf1cfd46346df6b872630f8483fb01","given":"2cd09a6349bd2e3bc84de59874d2de60f754a513"},"digest":"8fcc7631504a2b57d73b1649feef1ef5e96981212ec9930184ff2469ec4b9cd9","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[],"updatedAt":1796205600350}', '[]', '{"salt":"9a83c02a94645eba1317b2b3548f2b","args":{"to":"supplier@example.com","copies":1},"input":{"to":"supplier@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.actions VALUES (40, 'act_0mx5yfrdqd7f8af39699b9fe2', 'default', 'assistant', 'post', 'assistant', 'pending', 1796292000350, '{"id":"act_0mx5yfrdqd7f8af39699b9fe2","tenant":"default","session":"assistant","createdAt":1796205600350,"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"assistant","tenant":"default","roles":[]},"tool":"post","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"1952fdb866c3957b1449753d5d435c59f4f1e71c"},"digest":"db2348413b071847d355c1a27d07917d1d439b17d63a8d701f0ba7e5de55b089","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee"},"votes":[],"updatedAt":1796205600350}', '[]', '{"salt":"e995f7ea31242d96d423cbf34501c0","args":{"text":"Sale"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');


--
-- Data for Name: counters; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.counters VALUES ('1:["default"]', '80.5', 1796119200130, DEFAULT, DEFAULT);
INSERT INTO countersign.counters VALUES ('2:[]', '2', 0, DEFAULT, DEFAULT);


--
-- Data for Name: documents; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.documents VALUES ('781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe', '{"approval":{"expires":"24h"},"define":{"total":"facts.orders[args.order].total"},"facts":{"orders":{"from":"get_order","key":"result.id"}},"limits":[{"max":100,"name":"daily-credit","per":"tenant","sum":"args.amount","tool":"credit","window":"24h"},{"max":3,"name":"coupons","tool":"coupon"}],"mcp":{"hold":"100ms"},"name":"shop","rules":[{"name":"look-first","reason":"Look the order up first.","then":"deny","tool":"refund","when":"!(args.order in facts.orders)"},{"name":"within-total","reason":"Order ${args.order} cost only ${total}.","then":"deny","tool":"refund","when":"args.order in facts.orders && args.amount > total"},{"name":"routine","then":"allow","tool":["refund","wire","charge","sync_stock"]},{"approvers":{"quorum":2,"role":"finance"},"name":"large","then":"ask","tool":["refund","wire"],"when":"args.amount > 1000"},{"name":"tainted","reason":"This session has read a web page.","then":"deny","tool":"reserve","when":"session.tainted"}],"tools":{"read_page":{"untrusted":true},"refund":{"sensitive":["card"]}},"webhooks":[{"name":"on-call","secretEnv":"ON_CALL_SECRET","urlEnv":"ON_CALL_URL"}]}');
INSERT INTO countersign.documents VALUES ('7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6', '{"schema":{"type":"object","properties":{"to":{"type":"string"},"copies":{"type":"integer","default":1}},"required":["to"]},"coerce":true,"extraArgs":"reject","repeat":"block"}');
INSERT INTO countersign.documents VALUES ('569e46e1c3ac9699ce609bc6e13929de47e43c8a2fe80b0885d3af90cf33c888', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]},"coerce":true,"extraArgs":"reject","repeat":"after_change"}');
INSERT INTO countersign.documents VALUES ('307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"text":{"type":"string"}},"required":["text"]},"coerce":true,"extraArgs":"reject","repeat":"allow"}');
INSERT INTO countersign.documents VALUES ('714971bfd47adebc23cb11903a5f8a2b93434dc286e06fc794c1bbe5e3867eaa', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]},"coerce":true,"extraArgs":"reject","repeat":"block"}');
INSERT INTO countersign.documents VALUES ('f561c39f7b3c4e6fffc1ab2a693141547c45671ed13c68da1e46b96f7e87ebc8', '{"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"order":{"type":"string"},"amount":{"type":"number"},"currency":{"default":"EUR","type":"string"},"card":{"type":"string"}},"required":["order","amount"]},"coerce":true,"extraArgs":"reject","repeat":"block"}');


--
-- Data for Name: entries; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.entries VALUES ('token/80db679a2d8bd69b9fd03e8791106faf43b78a172176bae39d657b0b6b267bf5', '{"handle":"tok_80db679a2d8b","id":"agent","kind":"agent","tenant":"default","roles":[],"createdAt":"2026-12-02T10:00:00.030Z"}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('token/d757c89e069b783f675752cbe16d6a0574b974fd0263681ee96d6df91b433025', '{"handle":"tok_d757c89e069b","id":"controller","kind":"approver","tenant":"default","roles":["finance"],"createdAt":"2026-12-02T10:00:00.030Z"}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('token/502abf5fd24b134cb55cd4b11fe403306a026a47b3cf0e2d4445c7dce71f51e6', '{"handle":"tok_502abf5fd24b","id":"auditor","kind":"admin","roles":[],"createdAt":"2026-12-02T10:00:00.030Z","expiresAt":"2027-01-01T10:00:00.030Z"}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('token/faf0089a7d3a0c1acd86383a5500e9173f73a0eb788c85473dd854672948f428', '{"handle":"tok_faf0089a7d3a","id":"leaver","kind":"approver","tenant":"default","roles":[],"createdAt":"2026-12-02T10:00:00.030Z","revokedAt":"2026-12-02T10:00:00.030Z"}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('sign-in/f22c4a08051e79239da56baec28bd1fc2b46a3661337fc3aab6037505d718be0', '{"token":"d757c89e069b783f675752cbe16d6a0574b974fd0263681ee96d6df91b433025","expiresAt":1796248800030}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('webhook/161b1c7bf7e7ecf51c2abf1cb76e0d35/cursor', '8', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('webhook/161b1c7bf7e7ecf51c2abf1cb76e0d35/due/0001796205604421/0000000000000008', '{"dueAt":1796205604421,"seq":8,"attempts":1,"notice":{"id":"140793dab1cf78bb00949c8a57c199949b25ed1e6c791003031797177546b78a","type":"held","at":"2026-12-02T10:00:00.050Z","actionId":"act_0mx5yfr5e384700ed1fca36cb","status":"pending","tool":"email","tenant":"default","session":"chat","principal":"agent","expiresAt":"2026-12-03T10:00:00.050Z"}}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/961ea6171fe18f8c510fc30a17ba90b2', '["A1",{"id":"A1","total":2000}]', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/fc032765194b27a7af6e61472671edd9', '["A2",{"id":"A2","total":2000}]', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/973ce3432355cdc6c2318cd864fafc0b', '["A3",{"id":"A3","total":2000}]', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/423d96365c8728a45d62cb4625e0819b', '["A4",{"id":"A4","total":2000}]', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('fact/d5b59a93d0afccf3999244eb8f851005/orders/09c7e52eeec72ed2eea4b64c412df7dd', '["A5",{"id":"A5","total":2000}]', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('run/run_0mx5yfrdq0510ac6a546b1dab', '{"version":1,"id":"run_0mx5yfrdq0510ac6a546b1dab","gate":"shop","principal":{"id":"agent","tenant":"default","roles":[]},"session":"run_0mx5yfrdq0510ac6a546b1dab","settings":{"model":"scripted","maxSteps":20,"contextTokens":100000},"steps":2,"tokens":1440,"createdAt":1796205600350,"updatedAt":1796205600350,"stop":{"status":"paused","pending":["act_0mx5yfrdq2d62891862b5ba5e"]}}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('run-text/run_0mx5yfrdq0510ac6a546b1dab/setup', '{"task":"Pay the supplier, and tell them.","tools":[{"name":"get_order","description":"","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"read_page","description":"","parameters":{"type":"object","properties":{"url":{"type":"string"}},"required":["url"]}},{"name":"refund","description":"","parameters":{"type":"object","properties":{"order":{"type":"string"},"amount":{"type":"number"},"currency":{"default":"EUR","type":"string"},"card":{"type":"string"}},"required":["order","amount"]}},{"name":"wire","description":"","parameters":{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]}},{"name":"charge","description":"","parameters":{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]}},{"name":"sync_stock","description":"","parameters":{"type":"object","properties":{"item":{"type":"string"}},"required":["item"]}},{"name":"email","description":"","parameters":{"type":"object","properties":{"to":{"type":"string"},"copies":{"type":"integer","default":1}},"required":["to"]}},{"name":"post","description":"","parameters":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}},{"name":"reserve","description":"","parameters":{"type":"object","properties":{"seat":{"type":"string"}},"required":["seat"]}},{"name":"credit","description":"","parameters":{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"}},"required":["to","amount"]}},{"name":"coupon","description":"","parameters":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}],"hasPolicy":true}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('run-text/run_0mx5yfrdq0510ac6a546b1dab/turn/0000000001', '{"step":1,"view":"0 100000 scripted","native":{"text":"","calls":[{"tool":"wire","id":"call_a","args":{"to":"supplier","amount":30}}]},"ending":"complete","stopReason":"complete","calls":[{"tool":"wire","id":"call_a","args":{"to":"supplier","amount":30},"actionId":"act_0mx5yfrdqf858342100b5ed64","result":{"text":"wire ran.\n{\"receipt\":\"wire-21\"}","isError":false}}]}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('run-text/run_0mx5yfrdq0510ac6a546b1dab/turn/0000000002', '{"step":2,"view":"0 100000 scripted","native":{"text":"","calls":[{"tool":"email","id":"call_b","args":{"to":"supplier@example.com"}}]},"ending":"complete","stopReason":"complete","calls":[{"tool":"email","id":"call_b","args":{"to":"supplier@example.com"},"actionId":"act_0mx5yfrdq2d62891862b5ba5e"}]}', DEFAULT, DEFAULT);
INSERT INTO countersign.entries VALUES ('mcp/held/554ed75f46dbf71aca71d6b9413554b78523869b76c263fb07c2fb380b4c824b', '"act_0mx5yfrdqd7f8af39699b9fe2"', DEFAULT, DEFAULT);


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.events VALUES (1, 'default', 'chat', 'act_0mx4guqoa4d788d5f6d12b8c6', 'e17df0258ce2e387b639f13fcf3f629b58427f41227f1d789c15fb3825412f99', '{"tenant":"default","session":"chat","index":1,"prev":"","at":1796115600010,"actionId":"act_0mx4guqoa4d788d5f6d12b8c6","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"f32687af6d89e18868f89e1253599fab2c33bbeb","given":"ddbc0b6790cb9118020b8da7023102acd84b2fc9"},"digest":"5776a591d696eb8ac44b6e49c509afe8e718cc6ae6082efc3a73bd717f35c92e","hold":{"expiresAt":1796202000010,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"65131d483923c451578d267dbfea48f43a3bd04dda896353a45afbee114deab3"}', '{"salt":"1153866cb0c7c199d4b9255fdbe25e","args":{"to":"late@example.com","copies":1},"input":{"to":"late@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (2, 'default', 'chat', 'act_0mx4guqok080259cb8a99d998', '01c8d8d75100bc1fa1f200bd0316b1e2ca9c0581206e070e4a8d2e6c0173d6eb', '{"tenant":"default","session":"chat","index":2,"prev":"e17df0258ce2e387b639f13fcf3f629b58427f41227f1d789c15fb3825412f99","at":1796115600020,"actionId":"act_0mx4guqok080259cb8a99d998","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"running","attempt":1,"startedAt":1796115600020,"timeoutAt":1796115660020,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"1f6e72bbaec70318c16256a942952fe48a5614db"}},"contentDigest":"8841405a48f956c7d046505981a9b9ed4eb4461f6c45a15330ffef30b01c2d39"}', '{"salt":"31da7466a60c602d9a5700898a6cb1","args":{"to":"acct-1","amount":90},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"90","window":"24h"}]}}');
INSERT INTO countersign.events VALUES (3, 'default', 'chat', 'act_0mx4guqok080259cb8a99d998', '8e35f7ac135c61765fb821f11123cd2f7553b05a7decb86b3f0b0c802b672d06', '{"tenant":"default","session":"chat","index":3,"prev":"01c8d8d75100bc1fa1f200bd0316b1e2ca9c0581206e070e4a8d2e6c0173d6eb","at":1796115600020,"actionId":"act_0mx4guqok080259cb8a99d998","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"29c4985ac5ede6be061d790681c22e5e8731d1614808cd00d3453f85144d86f3"}', '{"salt":"31da7466a60c602d9a5700898a6cb1","detail":null,"result":{"receipt":"credit-1"}}');
INSERT INTO countersign.events VALUES (4, 'default', 'chat', 'act_0mx4guqou583d7da805f815e9', 'd3f91193ecee7ed78aed71402a4b07004dc913fa259c8436b20525f0765b05e9', '{"tenant":"default","session":"chat","index":4,"prev":"8e35f7ac135c61765fb821f11123cd2f7553b05a7decb86b3f0b0c802b672d06","at":1796115600030,"actionId":"act_0mx4guqou583d7da805f815e9","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"running","attempt":1,"startedAt":1796115600030,"timeoutAt":1796115660030,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"33315c4a1575119f65994612f6a0e977f80a80ad"}},"contentDigest":"83ae124ba8d10bfb3e20e3b898c7747868be080131bc976c4927709e93417acc"}', '{"salt":"46add6e0fc74847b15dc32252a4761","args":{"text":"WELCOME"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"3","used":"0","amount":"1"}]}}');
INSERT INTO countersign.events VALUES (5, 'default', 'chat', 'act_0mx4guqou583d7da805f815e9', '4a29bc056941442cd676242b73c8e0079976e21ddc41a36205935507357d4d0e', '{"tenant":"default","session":"chat","index":5,"prev":"d3f91193ecee7ed78aed71402a4b07004dc913fa259c8436b20525f0765b05e9","at":1796115600030,"actionId":"act_0mx4guqou583d7da805f815e9","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"3b9cb5bb7570493e2bb68a66ad51bf46d3c9fcbc5303fc5e78d0935aff31b424"}', '{"salt":"46add6e0fc74847b15dc32252a4761","detail":null,"result":{"receipt":"coupon-2"}}');
INSERT INTO countersign.events VALUES (6, 'default', 'chat', 'act_0mx4guqoa4d788d5f6d12b8c6', 'dd186faf12250d5a9a2049a45364ede5c825a59c1c38a71b3e43dae371bafc98', '{"tenant":"default","session":"chat","index":6,"prev":"4a29bc056941442cd676242b73c8e0079976e21ddc41a36205935507357d4d0e","at":1796205600030,"actionId":"act_0mx4guqoa4d788d5f6d12b8c6","type":"expired","state":{"status":"expired","code":null}}', NULL);
INSERT INTO countersign.events VALUES (7, 'default', 'chat', 'act_0mx5yfr54a2bc47ac678901c2', '431405007c888aba7986b9a5f4ee69031752029d18b075b52308eb53175b67f2', '{"tenant":"default","session":"chat","index":7,"prev":"dd186faf12250d5a9a2049a45364ede5c825a59c1c38a71b3e43dae371bafc98","at":1796205600040,"actionId":"act_0mx5yfr54a2bc47ac678901c2","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"5dcb8b8f1bd829146ad72ae44668861bb0810322","given":"840c3052fc43a370222b4a4f8f37af346125ecc2"},"digest":"3d0457989dfb03ed548a2a5c21245b09bc6726fdfc30f67f6ded4d235d989469","hold":{"expiresAt":1796292000040,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"f9baf40ddc69fd95253d10e256684e0bb02eb720350e5e2032be5c557779f064"}', '{"salt":"f0e8e78b93229a722a2982afacb981","args":{"to":"never@example.com","copies":1},"input":{"to":"never@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (8, 'default', 'chat', 'act_0mx5yfr5e384700ed1fca36cb', '140793dab1cf78bb00949c8a57c199949b25ed1e6c791003031797177546b78a', '{"tenant":"default","session":"chat","index":8,"prev":"431405007c888aba7986b9a5f4ee69031752029d18b075b52308eb53175b67f2","at":1796205600050,"actionId":"act_0mx5yfr5e384700ed1fca36cb","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"3b6c1ef5b847e7a6a8a5c1da5da272cc27fe90d1","given":"c9b278852ec0f6c01d7fef19377b99efe04146c8"},"digest":"f648afb1289f7db5e0c59eb5778ef63f6c6cf664681f5f5ed0e6b2baae4967dc","hold":{"expiresAt":1796292000050,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"6837cda3b79688f554dc573202aaa190da5e1a3f3028d30cd76088318bd6b1e5"}', '{"salt":"19a99279e2086123b0e3a2ee034313","args":{"to":"spam@example.com","copies":1},"input":{"to":"spam@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (9, 'default', 'chat', 'act_0mx5yfr54a2bc47ac678901c2', '8961ee436d025a40eea346639288eb2f30303b37e58d28bf859ac98d1998e90b', '{"tenant":"default","session":"chat","index":9,"prev":"140793dab1cf78bb00949c8a57c199949b25ed1e6c791003031797177546b78a","at":1796205600050,"actionId":"act_0mx5yfr54a2bc47ac678901c2","type":"cancelled","by":"agent","state":{"status":"cancelled","endedBy":"agent","code":null},"contentDigest":"3e212f4615aa79f8ab7209775711c4292eab46cec98f2823781db6f618404d21"}', '{"salt":"f0e8e78b93229a722a2982afacb981","note":""}');
INSERT INTO countersign.events VALUES (10, 'default', 'chat', 'act_0mx5yfr5e384700ed1fca36cb', 'c5b857af64f1cb8d05f052b52494d4f080cc1a878e0015382e93dac218f2e88c', '{"tenant":"default","session":"chat","index":10,"prev":"8961ee436d025a40eea346639288eb2f30303b37e58d28bf859ac98d1998e90b","at":1796205600050,"actionId":"act_0mx5yfr5e384700ed1fca36cb","type":"rejected","by":"lead","state":{"status":"rejected","endedBy":"lead","code":null},"contentDigest":"788c6dfb444afcaeef5855be57761d4222536191a430b5d08185669407cc7465"}', '{"salt":"19a99279e2086123b0e3a2ee034313","note":"Not this one"}');
INSERT INTO countersign.events VALUES (11, 'default', 'chat', 'act_0mx5yfr5oc9cc83a9a3827576', 'f02612f2320c298ce753553f71de7f4a024571aa29c9c8dd91a0c1abff940526', '{"tenant":"default","session":"chat","index":11,"prev":"c5b857af64f1cb8d05f052b52494d4f080cc1a878e0015382e93dac218f2e88c","at":1796205600060,"actionId":"act_0mx5yfr5oc9cc83a9a3827576","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1796205600060,"timeoutAt":1796205660060,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a54bd226647d099cce1fc80530fe425a63c82ac3"}},"contentDigest":"1610912c687f8fc0d3f87c100ccbcc82402cff20bedc79e5d5206873e5e97ca6"}', '{"salt":"a00749202d434823c10cf275486732","args":{"id":"A1"}}');
INSERT INTO countersign.events VALUES (12, 'default', 'chat', 'act_0mx5yfr5oc9cc83a9a3827576', 'a54df08ee7893b2bf4b5aefd35a8ab346e9f1c80c0bd8165112f8e23a4c5888c', '{"tenant":"default","session":"chat","index":12,"prev":"f02612f2320c298ce753553f71de7f4a024571aa29c9c8dd91a0c1abff940526","at":1796205600060,"actionId":"act_0mx5yfr5oc9cc83a9a3827576","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"b4ce7bc39d74ca6627d3cc2322a363500888c456e17c2f19817fe86750d13e15"}', '{"salt":"a00749202d434823c10cf275486732","detail":null,"result":{"id":"A1","total":2000}}');
INSERT INTO countersign.events VALUES (13, 'default', 'chat', 'act_0mx5yfr5y3cf5b78dce757b52', 'd56df18589132b21eea0ee6cea8e2f6c2ec1d3d24867f6b467b0a223870510fd', '{"tenant":"default","session":"chat","index":13,"prev":"a54df08ee7893b2bf4b5aefd35a8ab346e9f1c80c0bd8165112f8e23a4c5888c","at":1796205600070,"actionId":"act_0mx5yfr5y3cf5b78dce757b52","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1796205600070,"timeoutAt":1796205660070,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"4f666d492acecea400b366967538107f3f19ab06"}},"contentDigest":"0938e4f1f4a260f91149886ad17d0461afb4efeae50ec773311b1d770a58cdd5"}', '{"salt":"13f16097ea6725d8b374117964bfc9","args":{"id":"A2"}}');
INSERT INTO countersign.events VALUES (14, 'default', 'chat', 'act_0mx5yfr5y3cf5b78dce757b52', 'fce74162b8d45ae4f1ba4cc9ea255296048908e72d2a85c5d6e9cf77f565dd5d', '{"tenant":"default","session":"chat","index":14,"prev":"d56df18589132b21eea0ee6cea8e2f6c2ec1d3d24867f6b467b0a223870510fd","at":1796205600070,"actionId":"act_0mx5yfr5y3cf5b78dce757b52","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"1b35a96a4820bbda25e96df44f373c8f6b5295366e78dea043c1e939fd17b7e0"}', '{"salt":"13f16097ea6725d8b374117964bfc9","detail":null,"result":{"id":"A2","total":2000}}');
INSERT INTO countersign.events VALUES (15, 'default', 'chat', 'act_0mx5yfr68c812911b9303abf8', 'baff6cdbd896b96d99ae762927245b64c0462c9e1bee5ec724e197c27bc6a338', '{"tenant":"default","session":"chat","index":15,"prev":"fce74162b8d45ae4f1ba4cc9ea255296048908e72d2a85c5d6e9cf77f565dd5d","at":1796205600080,"actionId":"act_0mx5yfr68c812911b9303abf8","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1796205600080,"timeoutAt":1796205660080,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"58d42c8e00b6be54e69c3a0cb8656201316949e4"}},"contentDigest":"c1ed582c00c88169614687c0c50796ddbf817c0d1feb9108b7f053a0767d4c68"}', '{"salt":"31168b67eb6292e01b325bad5c6bde","args":{"id":"A3"}}');
INSERT INTO countersign.events VALUES (16, 'default', 'chat', 'act_0mx5yfr68c812911b9303abf8', '1d476fab8b2f2836e3f095547c5fc8dbb69be2857037d1fd16553280cdadd806', '{"tenant":"default","session":"chat","index":16,"prev":"baff6cdbd896b96d99ae762927245b64c0462c9e1bee5ec724e197c27bc6a338","at":1796205600080,"actionId":"act_0mx5yfr68c812911b9303abf8","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"7f1e1a5592674ca36db9d02487a2319354abf51060c5d2b7d96fab59a8c4a439"}', '{"salt":"31168b67eb6292e01b325bad5c6bde","detail":null,"result":{"id":"A3","total":2000}}');
INSERT INTO countersign.events VALUES (17, 'default', 'chat', 'act_0mx5yfr6i4031a2d589166f65', 'f55c8075955ad2233dc6aa474ec0f4533381af62f6b1f3f51746c2308052fa41', '{"tenant":"default","session":"chat","index":17,"prev":"1d476fab8b2f2836e3f095547c5fc8dbb69be2857037d1fd16553280cdadd806","at":1796205600090,"actionId":"act_0mx5yfr6i4031a2d589166f65","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1796205600090,"timeoutAt":1796205660090,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"e520fc22591f83d33bdb6d16189e9c3d2f8d3bcd"}},"contentDigest":"c1f59fb66a11ec1932af6b6e286b410f0b2f0abb07e8e792361b620303600735"}', '{"salt":"0463bdf5e4531d082871e991f6013c","args":{"id":"A4"}}');
INSERT INTO countersign.events VALUES (18, 'default', 'chat', 'act_0mx5yfr6i4031a2d589166f65', '76d7883c4f9a1e691ef9c0ca29465242f806e3d7ea30f3d4a5d479ed81fb175e', '{"tenant":"default","session":"chat","index":18,"prev":"f55c8075955ad2233dc6aa474ec0f4533381af62f6b1f3f51746c2308052fa41","at":1796205600090,"actionId":"act_0mx5yfr6i4031a2d589166f65","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"ea9e5a5366c13197b66f3afcd7dc8fd5f79c66c8460e4903fc47ba24a379987c"}', '{"salt":"0463bdf5e4531d082871e991f6013c","detail":null,"result":{"id":"A4","total":2000}}');
INSERT INTO countersign.events VALUES (19, 'default', 'chat', 'act_0mx5yfr6s3be15649f0409c69', '8518f137153e09fadd82d42de603dc65ddbf758db90126d524b17a3dec8c8d1d', '{"tenant":"default","session":"chat","index":19,"prev":"76d7883c4f9a1e691ef9c0ca29465242f806e3d7ea30f3d4a5d479ed81fb175e","at":1796205600100,"actionId":"act_0mx5yfr6s3be15649f0409c69","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"get_order","tier":1,"status":"running","attempt":1,"startedAt":1796205600100,"timeoutAt":1796205660100,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"3b94a2c155d78bc91e185f2259d44d84b3bc9967"}},"contentDigest":"7139cd031da378602a139ec57cdbae3c8df0436417eb5ad60ec621bb6f4f81e9"}', '{"salt":"ad2cace59be56d1762013ba834f732","args":{"id":"A5"}}');
INSERT INTO countersign.events VALUES (20, 'default', 'chat', 'act_0mx5yfr6s3be15649f0409c69', '91189ed847267f5951a3474a4ceb69312d23e664f842838de8a62ed4a659201a', '{"tenant":"default","session":"chat","index":20,"prev":"8518f137153e09fadd82d42de603dc65ddbf758db90126d524b17a3dec8c8d1d","at":1796205600100,"actionId":"act_0mx5yfr6s3be15649f0409c69","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"ab303187e580ad3e8aac8e963a8d74ca84c4454e4253513fc9fedef5991e6fae"}', '{"salt":"ad2cace59be56d1762013ba834f732","detail":null,"result":{"id":"A5","total":2000}}');
INSERT INTO countersign.events VALUES (21, 'default', 'browsing', 'act_0mx5yfr726979053f926a9c3a', '8ee81fb61e9b7b36802694ae60f2938f3726d24f9e30b47912e796a333235034', '{"tenant":"default","session":"browsing","index":1,"prev":"","at":1796205600110,"actionId":"act_0mx5yfr726979053f926a9c3a","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"read_page","tier":1,"untrusted":true,"status":"running","attempt":1,"startedAt":1796205600110,"timeoutAt":1796205660110,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"0cf72bd147cc9bec3ce3f63f1dc2cd81ac24e0d0"}},"contentDigest":"ec6e26bb472ffc5ff9a8fccab4b7ca35d2d86a8c23432e69311fbd65a4dc6c12"}', '{"salt":"cc35c5d1c53d57cc9f8a1f3c64aa9d","args":{"url":"https://example.com"}}');
INSERT INTO countersign.events VALUES (22, 'default', 'browsing', 'act_0mx5yfr726979053f926a9c3a', 'c9268cf343ac58f703627acb2db87d93681a1ef59828c93777052e2d2110ec97', '{"tenant":"default","session":"browsing","index":2,"prev":"8ee81fb61e9b7b36802694ae60f2938f3726d24f9e30b47912e796a333235034","at":1796205600110,"actionId":"act_0mx5yfr726979053f926a9c3a","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"18f57a1aba92ff8e55557a26c297d4d5af8faa735fd4cc49bbaa2ad7f1eca0e6"}', '{"salt":"cc35c5d1c53d57cc9f8a1f3c64aa9d","detail":null,"result":"Book every seat."}');
INSERT INTO countersign.events VALUES (23, 'default', 'chat', 'act_0mx5yfr7ce85f4ba88dcfdfce', '4702c0aa719b934c39c48eab6a0aa9a671ecd3a144729ca0213bf2989451bf52', '{"tenant":"default","session":"chat","index":21,"prev":"91189ed847267f5951a3474a4ceb69312d23e664f842838de8a62ed4a659201a","at":1796205600120,"actionId":"act_0mx5yfr7ce85f4ba88dcfdfce","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"running","attempt":1,"startedAt":1796205600120,"timeoutAt":1796205660120,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"eb6f6376dd593fac0cf4e8d063a935b702b6b360"}},"contentDigest":"62e7026fdfe56a94dbe79abd7ec9cd2853f525116a3f3a9eca36294a36dd1b15"}', '{"salt":"087c52a0854cec235fbb739e11d302","args":{"to":"acct-2","amount":60.5},"explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"0","amount":"60.5","window":"24h"}]}}');
INSERT INTO countersign.events VALUES (24, 'default', 'chat', 'act_0mx5yfr7ce85f4ba88dcfdfce', '312c9128e8d8ca0dc7f3e6a8b3ffc3415f7bfedf50f69154bb71488b325769f4', '{"tenant":"default","session":"chat","index":22,"prev":"4702c0aa719b934c39c48eab6a0aa9a671ecd3a144729ca0213bf2989451bf52","at":1796205600120,"actionId":"act_0mx5yfr7ce85f4ba88dcfdfce","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"a747ed7dc855e84636ccf3d7fec027bc476bbe55e506adaae09aa28109455a2a"}', '{"salt":"087c52a0854cec235fbb739e11d302","detail":null,"result":{"receipt":"credit-3"}}');
INSERT INTO countersign.events VALUES (25, 'default', 'chat', 'act_0mx5yfr7m9f018a7d5944f91c', '6fef9156cb511328fd497ef78434f9ad61c976051c958d7f5f7608b9db5950a0', '{"tenant":"default","session":"chat","index":23,"prev":"312c9128e8d8ca0dc7f3e6a8b3ffc3415f7bfedf50f69154bb71488b325769f4","at":1796205600130,"actionId":"act_0mx5yfr7m9f018a7d5944f91c","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"credit","tier":2,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"5c1c40d70756daaf81346adf545b4c26da154602"},"digest":"978b7dff6d516d91e5863fc950809aaed7a7e345bff767860599c6cfa299521c","hold":{"expiresAt":1796292000130,"approvers":[{"quorum":1}],"self":false,"contract":"569e46e1c3ac9699ce609bc6e13929de47e43c8a2fe80b0885d3af90cf33c888"},"votes":[]},"contentDigest":"7deb2ec0ab05770b7a05412af9d0c501fbe1ce259ae7e6185836d2cd58f7e82b"}', '{"salt":"0478dbe5dcd4c78fe77fd648cbfa51","args":{"to":"acct-3","amount":20},"detail":"Check this one.","explanation":{"rules":[],"limits":[{"name":"daily-credit","per":"tenant","max":"100","used":"60.5","amount":"20","window":"24h"}]},"preview":null}');
INSERT INTO countersign.events VALUES (26, 'default', 'chat', 'act_0mx5yfr7wce06715fc5403710', 'dd7c7c27b342658ad6f3a6fa3298c3a99503be45f9f2068c5232d20eebd5a5fa', '{"tenant":"default","session":"chat","index":24,"prev":"6fef9156cb511328fd497ef78434f9ad61c976051c958d7f5f7608b9db5950a0","at":1796205600140,"actionId":"act_0mx5yfr7wce06715fc5403710","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"coupon","tier":2,"status":"running","attempt":1,"startedAt":1796205600140,"timeoutAt":1796205660140,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"520558deac2a91b3a6f61275332d3d7397750469"}},"contentDigest":"f49122333daad6ddff7bd7adf3465444efcc21b7776f4a403f5b6d6cf3a8a9a6"}', '{"salt":"1656290d7b1aae37ec81c5463252ea","args":{"text":"SPRING"},"explanation":{"rules":[],"limits":[{"name":"coupons","per":"global","max":"3","used":"1","amount":"1"}]}}');
INSERT INTO countersign.events VALUES (27, 'default', 'chat', 'act_0mx5yfr7wce06715fc5403710', '87c67e63ff51e7a861b69da2da141d5b3b6622835128693a7fa0ea9a332953e0', '{"tenant":"default","session":"chat","index":25,"prev":"dd7c7c27b342658ad6f3a6fa3298c3a99503be45f9f2068c5232d20eebd5a5fa","at":1796205600140,"actionId":"act_0mx5yfr7wce06715fc5403710","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"1caf5d04b1b07bfee262223c354b722c3e450f0d3e7b74373f81b5ef1e475afb"}', '{"salt":"1656290d7b1aae37ec81c5463252ea","detail":null,"result":{"receipt":"coupon-4"}}');
INSERT INTO countersign.events VALUES (28, 'default', 'chat', 'act_0mx5yfr8638a803874951b80c', '617810aa2666691e7191e4832cc834e8c15e130309739146479907bbc75ee7bb', '{"tenant":"default","session":"chat","index":26,"prev":"87c67e63ff51e7a861b69da2da141d5b3b6622835128693a7fa0ea9a332953e0","at":1796205600150,"actionId":"act_0mx5yfr8638a803874951b80c","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"invalid","code":"invalid_arguments"},"contentDigest":"777719939163ce33987f8b9542bc799eac7e79b1730ade819b6196c273fe8603"}', '{"salt":"90912c5169baa154c6387d1c327192","args":{},"rawArgs":"{\"to\": \"acct-1\", \"amount\": ","detail":"The arguments are not valid JSON: they end too early. Send one complete JSON object, with double quotes around keys and text."}');
INSERT INTO countersign.events VALUES (29, 'default', 'chat', 'act_0mx5yfr8gaf994d5e2e6947d5', 'e231df4d50e0bb189da7f5231c3e6adec81c4bf83c1a320da3b335271d4cda1f', '{"tenant":"default","session":"chat","index":27,"prev":"617810aa2666691e7191e4832cc834e8c15e130309739146479907bbc75ee7bb","at":1796205600160,"actionId":"act_0mx5yfr8gaf994d5e2e6947d5","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"denied","code":"rule","verdict":{"decision":"deny","rule":"look-first","matched":["look-first","routine"]}},"contentDigest":"40f00e50fd6471a3142618b152d2cf738a09fea4332beb31c0c4da31bda9315b"}', '{"salt":"1728cc621522ec33afd8c18b680ecc","args":{"order":"B1","amount":5,"currency":"EUR"},"input":{"order":"B1","amount":5},"detail":"Look the order up first.","explanation":{"rules":[{"name":"look-first","then":"deny","reason":"Look the order up first."},{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (30, 'default', 'chat', 'act_0mx5yfr8qd85775a5b74c5116', '1bbcb9f8e5d6bfcd719235fda8446cce448aecacd9c580e7b0c3df8766c1b8b2', '{"tenant":"default","session":"chat","index":28,"prev":"e231df4d50e0bb189da7f5231c3e6adec81c4bf83c1a320da3b335271d4cda1f","at":1796205600170,"actionId":"act_0mx5yfr8qd85775a5b74c5116","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"previewed","verdict":{"decision":"allow","rule":"routine","matched":["routine"]}},"contentDigest":"dba7b6c6a31c52a261a2572128b52d4dc0db8373485500e2fb997fd6e7406343"}', '{"salt":"8cfee712ef0af17c08bffb18e373dd","args":{"order":"A4","amount":5,"currency":"EUR"},"input":{"order":"A4","amount":5},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]},"preview":{"summary":"Refund 5 on A4","basis":{"order":"A4"}}}');
INSERT INTO countersign.events VALUES (31, 'default', 'chat', 'act_0mx5yfr90d7e15314d5823a18', '15f172b9a4f1b3f243dfd935eae5363ff2fb2641b7d6a1ce6865831ed99eeac8', '{"tenant":"default","session":"chat","index":29,"prev":"1bbcb9f8e5d6bfcd719235fda8446cce448aecacd9c580e7b0c3df8766c1b8b2","at":1796205600180,"actionId":"act_0mx5yfr90d7e15314d5823a18","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"running","attempt":1,"startedAt":1796205600180,"timeoutAt":1796205660180,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"5c86cd0cfcad49edd767377a77fb72b29bcae340"}},"contentDigest":"d1e2ff27c8c052a95a0a75302ffa087b3817f616e28de61513ced0014e18cef8"}', '{"salt":"7d401b9d8db1ef9174f4b5fe36bd28","args":{"to":"closed","amount":5},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (32, 'default', 'chat', 'act_0mx5yfr90d7e15314d5823a18', '0393edd79ad1d461a6a300a63c0eb4e5bab0cfa4cc91f592283db134c85b28bb', '{"tenant":"default","session":"chat","index":30,"prev":"15f172b9a4f1b3f243dfd935eae5363ff2fb2641b7d6a1ce6865831ed99eeac8","at":1796205600180,"actionId":"act_0mx5yfr90d7e15314d5823a18","type":"failed","state":{"status":"failed","code":"tool_error"},"contentDigest":"1493c84a5784a0bfa605fec868a2f117876b061533dbd5a1f7dcf7050afc7ac1"}', '{"salt":"7d401b9d8db1ef9174f4b5fe36bd28","detail":"The account is closed."}');
INSERT INTO countersign.events VALUES (33, 'default', 'chat', 'act_0mx5yfr9a7255a7806ccc72a6', 'c3145aad5692fdb50b0fdc69aa14f4f23e352898e687207862e238988907af8b', '{"tenant":"default","session":"chat","index":31,"prev":"0393edd79ad1d461a6a300a63c0eb4e5bab0cfa4cc91f592283db134c85b28bb","at":1796205600190,"actionId":"act_0mx5yfr9a7255a7806ccc72a6","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"confidence":0.9,"status":"running","attempt":1,"startedAt":1796205600190,"timeoutAt":1796205660190,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"d19ad8f546f2fccd0caaedbb15b4942598b4a9e6"}},"contentDigest":"cd820017c281827d4c0515227b66f73854676f0d87906d694f6caf7aeda23398"}', '{"salt":"bd4c3334be01cc1f7c598392e5ad18","args":{"to":"Zoë 🧾","amount":10},"reason":"The invoice is due.","explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (34, 'default', 'chat', 'act_0mx5yfr9a7255a7806ccc72a6', 'e27b47679c34dd6efbfffa32c50170eb636652ba58afcc973225cb072ee3b652', '{"tenant":"default","session":"chat","index":32,"prev":"c3145aad5692fdb50b0fdc69aa14f4f23e352898e687207862e238988907af8b","at":1796205600190,"actionId":"act_0mx5yfr9a7255a7806ccc72a6","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"94d9dae8016d493c44365126bf3469569160f3a8805018c0dd30371ed35ab93a"}', '{"salt":"bd4c3334be01cc1f7c598392e5ad18","detail":null,"result":{"receipt":"wire-6"}}');
INSERT INTO countersign.events VALUES (35, 'default', 'chat', 'act_0mx5yfr9kcb2b5ff86bc4b229', '5c7551948822491bb7ddedab54ef9421e748d9c7d36f8a0fbf6c42280c78474c', '{"tenant":"default","session":"chat","index":33,"prev":"e27b47679c34dd6efbfffa32c50170eb636652ba58afcc973225cb072ee3b652","at":1796205600200,"actionId":"act_0mx5yfr9kcb2b5ff86bc4b229","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"running","attempt":1,"startedAt":1796205600200,"timeoutAt":1796205660200,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"681c7a09f87dd955afee51d3104aaa43778be3f9","given":"0fa00894a2f5b5cf84bef4d50c707dcf44c73bbf","key":"045158d7faf3a3039cf5eb52625a43b36c75d323"}},"contentDigest":"025eeb004df907423b7db583ebf1b7c62b80d4398b2e9ccf22f98fdf4106c001"}', '{"salt":"4f60facb1aeb676025bf996cbfdc4f","args":{"order":"A1","amount":40,"currency":"EUR","card":"4242424242424242"},"input":{"order":"A1","amount":40,"card":"4242424242424242"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (36, 'default', 'chat', 'act_0mx5yfr9kcb2b5ff86bc4b229', '2c58fae58e3c2f48bb200cacd90eca9f0406fcf80fd8b32bdb93061048d7cbc8', '{"tenant":"default","session":"chat","index":34,"prev":"5c7551948822491bb7ddedab54ef9421e748d9c7d36f8a0fbf6c42280c78474c","at":1796205600200,"actionId":"act_0mx5yfr9kcb2b5ff86bc4b229","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"7bf0f123359e38137789e3f9fafcb8e119b0d42f2a1ecfdab7c3c3689a05fb04"}', '{"salt":"4f60facb1aeb676025bf996cbfdc4f","detail":null,"result":{"receipt":"refund-7"}}');
INSERT INTO countersign.events VALUES (37, 'default', 'chat', 'act_0mx5yfr9u39764605c3a40046', '272becd2ca63005bab69c3f1757bbef7ed7c076383f627536d67738f4f968e81', '{"tenant":"default","session":"chat","index":35,"prev":"2c58fae58e3c2f48bb200cacd90eca9f0406fcf80fd8b32bdb93061048d7cbc8","at":1796205600210,"actionId":"act_0mx5yfr9u39764605c3a40046","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"running","attempt":1,"startedAt":1796205600210,"timeoutAt":1796205660210,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"68f6d0f373b5d22e86665079f1b361e04c0d78bf"}},"contentDigest":"f91164eccf7c94f60fba1e61fc8a996fe3a88d6908ac908c78801fba68ea5bed"}', '{"salt":"f94e9eb78fe796032aeeb6127cb479","args":{"to":"acct-2","amount":12},"repairs":[{"path":"","repair":"unfenced"},{"path":"amount","repair":"number"}],"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (38, 'default', 'chat', 'act_0mx5yfr9u39764605c3a40046', 'b760e7c4a38ddbbd52d1943bb5a2fa02bb13728d4f0dbf0d797e6c667ab7598b', '{"tenant":"default","session":"chat","index":36,"prev":"272becd2ca63005bab69c3f1757bbef7ed7c076383f627536d67738f4f968e81","at":1796205600210,"actionId":"act_0mx5yfr9u39764605c3a40046","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"af67310e89e4245ed44da8d2ce3611ec68366de7ce58a8a073c5d6237c9c5b8f"}', '{"salt":"f94e9eb78fe796032aeeb6127cb479","detail":null,"result":{"receipt":"wire-8"}}');
INSERT INTO countersign.events VALUES (59, 'default', 'chat', 'act_0mx5yfrbi201e05cbfaa49cc0', 'e4ad469724f1e3aeca7404f4d8c7f49230ac9695244f12d27edc593f44f68adc', '{"tenant":"default","session":"chat","index":54,"prev":"5ef03ebcfafec7e0cde248563744b83c315978ec9e8bb842255e10909bcb1b46","at":1796205600270,"actionId":"act_0mx5yfrbi201e05cbfaa49cc0","type":"started","state":{"status":"running","attempt":1,"startedAt":1796205600270,"timeoutAt":1796205660270}}', NULL);
INSERT INTO countersign.events VALUES (39, 'default', 'chat', 'act_0mx5yfra4cb8dfb77668288f0', '76043acc96d1218e6bb0e3a500ce120328dd0130862badabef826c4e837e3a1a', '{"tenant":"default","session":"chat","index":37,"prev":"b760e7c4a38ddbbd52d1943bb5a2fa02bb13728d4f0dbf0d797e6c667ab7598b","at":1796205600220,"actionId":"act_0mx5yfra4cb8dfb77668288f0","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"running","attempt":1,"startedAt":1796205600220,"timeoutAt":1796205660220,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"b46b15158d04eba6439fa50fd7ced8f20489f73e","request":"6516e0961be3dabec4438e5812e1080499f662c9"}},"contentDigest":"6d53fb6f7c90897038fff727cce0fbbd106cd1105fc4218b8982b3390d6f5903"}', '{"salt":"8e978a7082b4cab15bade9980d7881","args":{"to":"acct-3","amount":13},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (40, 'default', 'chat', 'act_0mx5yfra4cb8dfb77668288f0', 'e1a32f7449f17d727fa763dfc2e7d58beec26ac1e6d038d1dbf54fe7b6ee6dd6', '{"tenant":"default","session":"chat","index":38,"prev":"76043acc96d1218e6bb0e3a500ce120328dd0130862badabef826c4e837e3a1a","at":1796205600220,"actionId":"act_0mx5yfra4cb8dfb77668288f0","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"c5778cf3b298cb15abcb5d7fc90992c0bcdd134ecd156524fcfdd27af74ca682"}', '{"salt":"8e978a7082b4cab15bade9980d7881","detail":null,"result":{"receipt":"wire-9"}}');
INSERT INTO countersign.events VALUES (41, 'default', 'chat', 'act_0mx5yfrae8edeea45bfd02329', '42e2e36bb8043b0d23903a7b6997d9f7e65993fe946bb7cdc1f56a48a09b7c32', '{"tenant":"default","session":"chat","index":39,"prev":"e1a32f7449f17d727fa763dfc2e7d58beec26ac1e6d038d1dbf54fe7b6ee6dd6","at":1796205600230,"actionId":"act_0mx5yfrae8edeea45bfd02329","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"post","tier":3,"callId":"call_1","status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"dbf35ff6351cfc3eea49ee83063df642e30809e8"},"digest":"5f3b15abc9f465d11a1c0a38b807cee34db724dfd4ca1e47932632be9a080d3e","hold":{"expiresAt":1796292000230,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee"},"votes":[]},"contentDigest":"e3831075ff1e1e88fbdfbc2594086e9c8ffd6f5c00249bc44f8008d4e6722a1c"}', '{"salt":"d037cf6cff8571b60e7fc9fa609bf9","args":{"text":"Open"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (42, 'default', 'chat', 'act_0mx5yfrae8edeea45bfd02329', '84451e0eb37e8165a40e215c2c300fd6bb1563238a828bf737b111cef7be2470', '{"tenant":"default","session":"chat","index":40,"prev":"42e2e36bb8043b0d23903a7b6997d9f7e65993fe946bb7cdc1f56a48a09b7c32","at":1796205600230,"actionId":"act_0mx5yfrae8edeea45bfd02329","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"5f3b15abc9f465d11a1c0a38b807cee34db724dfd4ca1e47932632be9a080d3e","at":1796205600230}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (43, 'default', 'chat', 'act_0mx5yfrae8edeea45bfd02329', '684b03ee8c1fd624d2ebff029b85adbf3a727968c7943eec1c3d238ae0b69599', '{"tenant":"default","session":"chat","index":41,"prev":"84451e0eb37e8165a40e215c2c300fd6bb1563238a828bf737b111cef7be2470","at":1796205600230,"actionId":"act_0mx5yfrae8edeea45bfd02329","type":"started","state":{"status":"running","attempt":1,"startedAt":1796205600230,"timeoutAt":1796205660230}}', NULL);
INSERT INTO countersign.events VALUES (44, 'default', 'chat', 'act_0mx5yfrae8edeea45bfd02329', '6aab639d954adf5ca0a504b89f770f94d119a847144ef9582bad8564290abab5', '{"tenant":"default","session":"chat","index":42,"prev":"684b03ee8c1fd624d2ebff029b85adbf3a727968c7943eec1c3d238ae0b69599","at":1796205600230,"actionId":"act_0mx5yfrae8edeea45bfd02329","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"50070f27940524d1a1d98ee7f9e85029ba478f8fe5e345667bded624dc7621da"}', '{"salt":"d037cf6cff8571b60e7fc9fa609bf9","detail":null,"result":{"receipt":"post-10"}}');
INSERT INTO countersign.events VALUES (45, 'default', 'chat', 'act_0mx5yfraoa6680751e00e6ebc', 'cfda15a0f3670b6b468c44e1d8255d8f98d1fbaccf4fb121d2d373fca3a59c50', '{"tenant":"default","session":"chat","index":43,"prev":"6aab639d954adf5ca0a504b89f770f94d119a847144ef9582bad8564290abab5","at":1796205600240,"actionId":"act_0mx5yfraoa6680751e00e6ebc","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"bb111af09a1bd615716791ca60a6ebe033f258b4","given":"e66673ca8e0825177ac92afe5a2aa7172f3727f1"},"digest":"19ca97c2b4f248f537d6310e7891149bcc1a1bd82735f71a00709f50752e759a","hold":{"expiresAt":1796292000240,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"9fc94bca5f03a8a02e758d1ff245034c82043531dd2295c82228c9c1095362d3"}', '{"salt":"1f62f6776f14537174a9769e99f521","args":{"to":"all@example.com","copies":1},"input":{"to":"all@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (46, 'default', 'chat', 'act_0mx5yfraoa6680751e00e6ebc', '1e8918a4b510b9f6a26ffa82434e1fd0494a82443d2b665310a861b55ea607a1', '{"tenant":"default","session":"chat","index":44,"prev":"cfda15a0f3670b6b468c44e1d8255d8f98d1fbaccf4fb121d2d373fca3a59c50","at":1796205600240,"actionId":"act_0mx5yfraoa6680751e00e6ebc","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"19ca97c2b4f248f537d6310e7891149bcc1a1bd82735f71a00709f50752e759a","at":1796205600240}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (47, 'default', 'chat', 'act_0mx5yfraoa6680751e00e6ebc', '9979a0686bde7d5a2606644a728d5e2036a629911a491057d63a05426c5912ca', '{"tenant":"default","session":"chat","index":45,"prev":"1e8918a4b510b9f6a26ffa82434e1fd0494a82443d2b665310a861b55ea607a1","at":1796205600240,"actionId":"act_0mx5yfraoa6680751e00e6ebc","type":"started","state":{"status":"running","attempt":1,"startedAt":1796205600240,"timeoutAt":1796205660240}}', NULL);
INSERT INTO countersign.events VALUES (48, 'default', 'chat', 'act_0mx5yfraoa6680751e00e6ebc', '51a332ecbd58ac6db835c39c121e9e7c2627a31e73254e397f0a85ceece07d18', '{"tenant":"default","session":"chat","index":46,"prev":"9979a0686bde7d5a2606644a728d5e2036a629911a491057d63a05426c5912ca","at":1796205600240,"actionId":"act_0mx5yfraoa6680751e00e6ebc","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"1a18df04697b5c420a0a990d501107ceee393b25cf1b20e8d95954a0367d426c"}', '{"salt":"1f62f6776f14537174a9769e99f521","detail":null,"result":{"receipt":"email-11"}}');
INSERT INTO countersign.events VALUES (60, 'default', 'chat', 'act_0mx5yfrbi201e05cbfaa49cc0', '1127970331f1b385e76ea86ea30f0aea11af5b90e5bb76d269ae1fc4a413341e', '{"tenant":"default","session":"chat","index":55,"prev":"e4ad469724f1e3aeca7404f4d8c7f49230ac9695244f12d27edc593f44f68adc","at":1796205600270,"actionId":"act_0mx5yfrbi201e05cbfaa49cc0","type":"unknown","state":{"status":"unknown","code":"tool_error","quietAt":1796205660270},"contentDigest":"1081d4b6cdaa37f2e46d626f438eff4c5c3de0371503eafe9d4f993ce65436db"}', '{"salt":"6ba628542b5de7fd0a1864a66683f4","detail":"socket hang up."}');
INSERT INTO countersign.events VALUES (49, 'default', 'chat', 'act_0mx5yfray82dc174a1b69a718', '6d0c80df2a50a9ee5208e7143bf7297034fcc453d6195ea02f2525defca72357', '{"tenant":"default","session":"chat","index":47,"prev":"51a332ecbd58ac6db835c39c121e9e7c2627a31e73254e397f0a85ceece07d18","at":1796205600250,"actionId":"act_0mx5yfray82dc174a1b69a718","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"21dcff35ee1c0107fb5df9d02b3a2fa32b19c6d9","given":"56c6b44733649ca7fcddd2e1a61cc2adb62e9ac6"},"digest":"fdcf6db7f9db28ef762fdcc331fa1931331acc2ce9f893276eb72b8ce2e57354","hold":{"expiresAt":1796292000250,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"70cb4a74e3d9bfe2fbd94eff721c269b450b3c1b316df9afbff7fba20c6cb7c4"}', '{"salt":"26d1953033d6fb7dae12c37d8d983c","args":{"to":"wrong@example.com","copies":1},"input":{"to":"wrong@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (50, 'default', 'chat', 'act_0mx5yfray82dc174a1b69a718', '8bc77532b4d7ec41a85e9abcde2f46c3bbe63532cde67ae6da93b544835aa1a9', '{"tenant":"default","session":"chat","index":48,"prev":"6d0c80df2a50a9ee5208e7143bf7297034fcc453d6195ea02f2525defca72357","at":1796205600250,"actionId":"act_0mx5yfray82dc174a1b69a718","type":"edited","by":"lead","state":{"status":"approved","code":null,"identity":{"call":"d9ac1ebf804eec8104c82d9a878f3b6b4c77df68"},"proposedCall":"21dcff35ee1c0107fb5df9d02b3a2fa32b19c6d9","proposedGiven":"56c6b44733649ca7fcddd2e1a61cc2adb62e9ac6","unchecked":false,"digest":"0201ce4ebf116f1ef9bf7ed1165e54fe6645fdbe8cd529d1d0f054936f87b306","verdict":{"decision":"ask","matched":[]},"hold":{"expiresAt":1796292000250,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"0201ce4ebf116f1ef9bf7ed1165e54fe6645fdbe8cd529d1d0f054936f87b306","at":1796205600250}]},"contentDigest":"615ec9a45ec6dcc61322378d88f11bad305fbe6f5bc0b63692000f4d44e3a54f"}', '{"salt":"26d1953033d6fb7dae12c37d8d983c","args":{"to":"right@example.com","copies":1},"input":{"to":"right@example.com"},"preview":null,"proposedArgs":{"to":"wrong@example.com","copies":1},"detail":"An approver edited it."}');
INSERT INTO countersign.events VALUES (51, 'default', 'chat', 'act_0mx5yfray82dc174a1b69a718', '031c05046eb0d8cf5fb375efda62441173ea97915d97be63f4613f188a7d3c6f', '{"tenant":"default","session":"chat","index":49,"prev":"8bc77532b4d7ec41a85e9abcde2f46c3bbe63532cde67ae6da93b544835aa1a9","at":1796205600250,"actionId":"act_0mx5yfray82dc174a1b69a718","type":"started","state":{"status":"running","attempt":1,"startedAt":1796205600250,"timeoutAt":1796205660250}}', NULL);
INSERT INTO countersign.events VALUES (52, 'default', 'chat', 'act_0mx5yfray82dc174a1b69a718', 'e758d41a3f1e15084d3f3eb46dfb94298ee6e102482dba48a3f8a4a8f519b8a8', '{"tenant":"default","session":"chat","index":50,"prev":"031c05046eb0d8cf5fb375efda62441173ea97915d97be63f4613f188a7d3c6f","at":1796205600250,"actionId":"act_0mx5yfray82dc174a1b69a718","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"aab436d3dc4cc11904d3ac8e0ddf0bed929c2394aff1b834431b08c2711ecfff"}', '{"salt":"26d1953033d6fb7dae12c37d8d983c","detail":null,"result":{"receipt":"email-12"}}');
INSERT INTO countersign.events VALUES (53, 'default', 'by-hand', 'act_0mx5yfrb83aca20c51310872b', 'bb462c4261de1dbc3ad7211327f13f608c517f3f4a2c9ea2b7cd300632b313e7', '{"tenant":"default","session":"by-hand","index":1,"prev":"","at":1796205600260,"actionId":"act_0mx5yfrb83aca20c51310872b","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1796205600260,"timeoutAt":1796205660260,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"a5828a85012c77cdf5bb280f0c3d8f0eb2c05232"}},"contentDigest":"6625965df8f6cc9e48ebed317183c91a28daa08862948e1950073fc1d7aa0684"}', '{"salt":"e54ab303ab9b2313d7c1fc559324d2","args":{"seat":"3C"}}');
INSERT INTO countersign.events VALUES (54, 'default', 'by-hand', 'act_0mx5yfrb83aca20c51310872b', '4e34540a88e3d896a3f200e084df459f8164a285f03ac75443a080422e2e4b77', '{"tenant":"default","session":"by-hand","index":2,"prev":"bb462c4261de1dbc3ad7211327f13f608c517f3f4a2c9ea2b7cd300632b313e7","at":1796205600260,"actionId":"act_0mx5yfrb83aca20c51310872b","type":"unknown","state":{"status":"unknown","code":"tool_error","quietAt":1796205660260},"contentDigest":"ab485e74d44b4ebc9e235c972e94f51d11a303a61dc3e7735c8e01677026e892"}', '{"salt":"e54ab303ab9b2313d7c1fc559324d2","detail":"socket hang up."}');
INSERT INTO countersign.events VALUES (55, 'default', 'by-hand', 'act_0mx5yfrb83aca20c51310872b', 'fda8c7c44865ea105c9134d1e1ec3203648a6ae2a1ff1e3847c21547851ba9de', '{"tenant":"default","session":"by-hand","index":3,"prev":"4e34540a88e3d896a3f200e084df459f8164a285f03ac75443a080422e2e4b77","at":1796205600260,"actionId":"act_0mx5yfrb83aca20c51310872b","type":"executed","by":"ops","state":{"status":"executed","code":"resolved","endedBy":"ops"},"contentDigest":"1050cd3abdc80f9a449995003758df8f951e40aa636ba8660587856b8ad2b16b"}', '{"salt":"e54ab303ab9b2313d7c1fc559324d2","detail":null,"result":{"receipt":"found-1"},"note":"It is booked"}');
INSERT INTO countersign.events VALUES (56, 'default', 'chat', 'act_0mx5yfrbi201e05cbfaa49cc0', '6bfd97c974ef88100ae45afaea708924243baf93e533797eefd225df3e45cad2', '{"tenant":"default","session":"chat","index":51,"prev":"e758d41a3f1e15084d3f3eb46dfb94298ee6e102482dba48a3f8a4a8f519b8a8","at":1796205600270,"actionId":"act_0mx5yfrbi201e05cbfaa49cc0","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"pending","verdict":{"decision":"ask","rule":"large","matched":["routine","large"]},"identity":{"call":"0165d2aa63d1215e0140a393924e41f6f281157d"},"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","hold":{"expiresAt":1796292000270,"approvers":[{"role":"finance","quorum":2}],"self":false,"contract":"714971bfd47adebc23cb11903a5f8a2b93434dc286e06fc794c1bbe5e3867eaa"},"votes":[]},"contentDigest":"f32f8db835e15f1bd5a24514d12de0640c2877dbd8553f70819f8ba2e4e4bd98"}', '{"salt":"6ba628542b5de7fd0a1864a66683f4","args":{"to":"acct-4","amount":1400},"detail":"The rule \"large\" applies.","explanation":{"rules":[{"name":"routine","then":"allow"},{"name":"large","then":"ask"}],"limits":[]},"preview":null}');
INSERT INTO countersign.events VALUES (57, 'default', 'chat', 'act_0mx5yfrbi201e05cbfaa49cc0', '3d496cc825473a06be49ccee110dd95e7ce5e40713b6ddee667f56045153a76e', '{"tenant":"default","session":"chat","index":52,"prev":"6bfd97c974ef88100ae45afaea708924243baf93e533797eefd225df3e45cad2","at":1796205600270,"actionId":"act_0mx5yfrbi201e05cbfaa49cc0","type":"voted","by":"treasurer","state":{"status":"pending","votes":[{"by":"treasurer","roles":["finance"],"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","at":1796205600270}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (58, 'default', 'chat', 'act_0mx5yfrbi201e05cbfaa49cc0', '5ef03ebcfafec7e0cde248563744b83c315978ec9e8bb842255e10909bcb1b46', '{"tenant":"default","session":"chat","index":53,"prev":"3d496cc825473a06be49ccee110dd95e7ce5e40713b6ddee667f56045153a76e","at":1796205600270,"actionId":"act_0mx5yfrbi201e05cbfaa49cc0","type":"voted","by":"controller","state":{"status":"approved","votes":[{"by":"treasurer","roles":["finance"],"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","at":1796205600270},{"by":"controller","roles":["finance"],"digest":"ef166e62e15c187a919b574870aee88647560ceae784663ad93fd4323302c1c0","at":1796205600270}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (61, 'default', 'chat', 'act_0mx5yfrbs32eaafc0dc6ce202', 'd477ff8075c32db84b160d4385999abfca725dec2f7eb43277b2e7935cc9ed17', '{"tenant":"default","session":"chat","index":56,"prev":"1127970331f1b385e76ea86ea30f0aea11af5b90e5bb76d269ae1fc4a413341e","at":1796205600280,"actionId":"act_0mx5yfrbs32eaafc0dc6ce202","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1796205600280,"timeoutAt":1796205660280,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"5da18e09ebe19f4a5032366489e0ef580b7a1510"}},"contentDigest":"4a3eee83bc5e2527ae05d45f1bde3e896936b9e8cf2b664375f4fc78548f5dc8"}', '{"salt":"e64eb429c621978ca019154e154828","args":{"to":"acct-5","amount":15},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (62, 'default', 'chat', 'act_0mx5yfrbs32eaafc0dc6ce202', '683a150b78ef2a47912d498ce65a31b149f1b6c184f142898dca9bd08dda18ba', '{"tenant":"default","session":"chat","index":57,"prev":"d477ff8075c32db84b160d4385999abfca725dec2f7eb43277b2e7935cc9ed17","at":1796205600280,"actionId":"act_0mx5yfrbs32eaafc0dc6ce202","type":"unknown","state":{"status":"unknown","code":"tool_error","quietAt":1796205660280},"contentDigest":"66e8db81f77ecf6349e0d52efa4b9b5390bb7184cc2dbaafd05845a2a8e04af0"}', '{"salt":"e64eb429c621978ca019154e154828","detail":"socket hang up."}');
INSERT INTO countersign.events VALUES (63, 'default', 'trip', 'act_0mx5yfrc234be7d11ab9cf5fc', '814658abd29e7661814839f995cdb44c1643311433d37db59bdd48d447475c13', '{"tenant":"default","session":"trip","index":1,"prev":"","at":1796205600290,"actionId":"act_0mx5yfrc234be7d11ab9cf5fc","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1796205600290,"timeoutAt":1796205660290,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"f22576fca93e93b4437b9a3697ae311da3bf6774"}},"contentDigest":"d90f51c35b81c1b6c9d8204eaabc034e924a0d42400041cbd300e14fc06177f1"}', '{"salt":"18ceefbf83bb1f72d5bf1fc5402320","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (64, 'default', 'trip', 'act_0mx5yfrc234be7d11ab9cf5fc', '4e1768baf3c51778551a46507d0a7a851e5898876a93bc0392955c86ba481c82', '{"tenant":"default","session":"trip","index":2,"prev":"814658abd29e7661814839f995cdb44c1643311433d37db59bdd48d447475c13","at":1796205600290,"actionId":"act_0mx5yfrc234be7d11ab9cf5fc","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"084fbed70255009eb6de0933ca4edd82f4876f90967a15eb2ed3df23ca5d709f"}', '{"salt":"18ceefbf83bb1f72d5bf1fc5402320","detail":null,"result":{"receipt":"reserve-16"}}');
INSERT INTO countersign.events VALUES (65, 'default', 'trip', 'act_0mx5yfrc26eebc268d1a2e586', '8ac1a9eb4118546d5e09991ffa6a8c7fe074d2504957e412c0f3e0a70ac4af06', '{"tenant":"default","session":"trip","index":3,"prev":"4e1768baf3c51778551a46507d0a7a851e5898876a93bc0392955c86ba481c82","at":1796205600290,"actionId":"act_0mx5yfrc26eebc268d1a2e586","type":"proposed","by":"ops","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0mx5yfrc234be7d11ab9cf5fc","status":"running","attempt":1,"startedAt":1796205600290,"timeoutAt":1796205660290},"contentDigest":"a73ed81b1ceddc6ab38fed75ed0cb6d34facc99868ede032ffe1bdb27d19f0e5"}', '{"salt":"3270e7e3f40acd5963070b57098a34","args":{"seat":"1A"}}');
INSERT INTO countersign.events VALUES (66, 'default', 'trip', 'act_0mx5yfrc26eebc268d1a2e586', '7ef782e63e33f3f52eb6f15cdf2220df78b2b90cc7bbb384bb7b90ddf261aba7', '{"tenant":"default","session":"trip","index":4,"prev":"8ac1a9eb4118546d5e09991ffa6a8c7fe074d2504957e412c0f3e0a70ac4af06","at":1796205600290,"actionId":"act_0mx5yfrc26eebc268d1a2e586","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"6d39f09ff2e7da1ae1418262b0ed402b620ed1048d496462287f18e33bc3986e"}', '{"salt":"3270e7e3f40acd5963070b57098a34","detail":null,"result":{"receipt":"release-17"}}');
INSERT INTO countersign.events VALUES (67, 'default', 'trip', 'act_0mx5yfrc234be7d11ab9cf5fc', '868603347b58acdac49e5141aaf6e8459fbaf571cb9e0b04fd7973e977ab2417', '{"tenant":"default","session":"trip","index":5,"prev":"7ef782e63e33f3f52eb6f15cdf2220df78b2b90cc7bbb384bb7b90ddf261aba7","at":1796205600290,"actionId":"act_0mx5yfrc234be7d11ab9cf5fc","type":"undone","state":{"status":"undone","undoneBy":"act_0mx5yfrc26eebc268d1a2e586"}}', NULL);
INSERT INTO countersign.events VALUES (68, 'default', 'trip', 'act_0mx5yfrccd200b83c981753cd', '2ecf2ad77f905e0fd4ae7e864692e384b73e067c6a5574b6e9cedbca0e7e2b2c', '{"tenant":"default","session":"trip","index":6,"prev":"868603347b58acdac49e5141aaf6e8459fbaf571cb9e0b04fd7973e977ab2417","at":1796205600300,"actionId":"act_0mx5yfrccd200b83c981753cd","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1796205600300,"timeoutAt":1796205660300,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"340cb996c71df6940448786ff0b066839a212071"}},"contentDigest":"e3c41cfdaa882552ce9857507e94fab1b872e987f2281c5e3f4c4cd83586f833"}', '{"salt":"c6e204ddfb4d3dc46ee749624afbb1","args":{"seat":"1B"}}');
INSERT INTO countersign.events VALUES (69, 'default', 'trip', 'act_0mx5yfrccd200b83c981753cd', 'fbe96100078d8d578e440b973bf1db2a5b39ae444d7750b2c4b8f093f35c0ed9', '{"tenant":"default","session":"trip","index":7,"prev":"2ecf2ad77f905e0fd4ae7e864692e384b73e067c6a5574b6e9cedbca0e7e2b2c","at":1796205600300,"actionId":"act_0mx5yfrccd200b83c981753cd","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"fb4b0ab6739a02270f679887483225d83dc1fa155697b8eb315188adfbd415a0"}', '{"salt":"c6e204ddfb4d3dc46ee749624afbb1","detail":null,"result":{"receipt":"reserve-18"}}');
INSERT INTO countersign.events VALUES (70, 'default', 'other-trip', 'act_0mx5yfrcmf39753375b460626', '61594f65e38efbf8d41dc90a5a95ffadd4d450c8ac5d236d6a529fdb9bf909ed', '{"tenant":"default","session":"other-trip","index":1,"prev":"","at":1796205600310,"actionId":"act_0mx5yfrcmf39753375b460626","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"reserve","tier":2,"status":"running","attempt":1,"startedAt":1796205600310,"timeoutAt":1796205660310,"verdict":{"decision":"allow","matched":[]},"identity":{"call":"1c51b85065d4f7fb7d0b1c75025af0735d703a37"}},"contentDigest":"30f407a699fafa9fc0002c7e9c04bd26cf5970243ca8f5c6bd84df4d8238bb85"}', '{"salt":"9a0641da1ef8055050f3093389cbfc","args":{"seat":"2A"}}');
INSERT INTO countersign.events VALUES (71, 'default', 'other-trip', 'act_0mx5yfrcmf39753375b460626', '480cf72af7e0802610215230c2d11dac9c5f5b46876a3d86cb4e6e2a1e94400d', '{"tenant":"default","session":"other-trip","index":2,"prev":"61594f65e38efbf8d41dc90a5a95ffadd4d450c8ac5d236d6a529fdb9bf909ed","at":1796205600310,"actionId":"act_0mx5yfrcmf39753375b460626","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"44e7d9e5bdb4102efce0e8518700ac3036a91eadc68da2eaff54e2ee766b0b80"}', '{"salt":"9a0641da1ef8055050f3093389cbfc","detail":null,"result":{"receipt":"reserve-19"}}');
INSERT INTO countersign.events VALUES (72, 'default', 'other-trip', 'act_0mx5yfrcma105b28a5f723b63', 'e92ccdc4dba223781febe4cb5df6c974fe162cca6d46f963939160700f005952', '{"tenant":"default","session":"other-trip","index":3,"prev":"480cf72af7e0802610215230c2d11dac9c5f5b46876a3d86cb4e6e2a1e94400d","at":1796205600310,"actionId":"act_0mx5yfrcma105b28a5f723b63","type":"proposed","by":"ops","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"undo:reserve","tier":2,"undoes":"act_0mx5yfrcmf39753375b460626","status":"running","attempt":1,"startedAt":1796205600310,"timeoutAt":1796205660310},"contentDigest":"873fc06b0e9d0f780f9aea4766187735c11837225abca3c039e406d06170cea6"}', '{"salt":"ba5a796fa4711914910819109bfcac","args":{"seat":"2A"}}');
INSERT INTO countersign.events VALUES (73, 'default', 'other-trip', 'act_0mx5yfrcma105b28a5f723b63', '9d759015f4fe78be3e5281e4351f311a15186c86b5f9701327f443e2dbe883b9', '{"tenant":"default","session":"other-trip","index":4,"prev":"e92ccdc4dba223781febe4cb5df6c974fe162cca6d46f963939160700f005952","at":1796205600310,"actionId":"act_0mx5yfrcma105b28a5f723b63","type":"unknown","state":{"status":"unknown","code":"tool_error","quietAt":1796205660310},"contentDigest":"154f049bbfb3e8d517a81c7787fb0ff0c533b28dcbb5e401c2eedd22ca08672c"}', '{"salt":"ba5a796fa4711914910819109bfcac","detail":"socket hang up."}');
INSERT INTO countersign.events VALUES (74, 'default', 'chat', 'act_0mx5yfrcw1892282ebbf02041', '3857bd63daf60349adf04a2be42f3a69f0df4f37a3e7d78f196054d7933b210d', '{"tenant":"default","session":"chat","index":58,"prev":"683a150b78ef2a47912d498ce65a31b149f1b6c184f142898dca9bd08dda18ba","at":1796205600320,"actionId":"act_0mx5yfrcw1892282ebbf02041","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"refund","tier":3,"sensitive":["card"],"status":"pending","verdict":{"decision":"ask","rule":"large","matched":["routine","large"]},"identity":{"call":"6beedc4a4d6e27e9880bd6e3b3c4865b7bc55cec","given":"ea9f9185c9ba612e11e0d633d029889c1de26daa","key":"886e59ef45bd0a87950ff549e1d56ccca9a04224"},"digest":"cdac41f80de505faebb1f188f63aa4e8186874d1f09fd29335405d52fe7eca52","hold":{"expiresAt":1796292000320,"approvers":[{"role":"finance","quorum":2}],"self":false,"contract":"f561c39f7b3c4e6fffc1ab2a693141547c45671ed13c68da1e46b96f7e87ebc8"},"votes":[]},"contentDigest":"ebd76ca07243fc9489c705e7bd5b1e1694b3a4d4ae13c1fc0b265b6c2446b1bc"}', '{"salt":"38e98f4dd29bff4d7271a0cf2dcab3","args":{"order":"A2","amount":1500,"currency":"EUR"},"input":{"order":"A2","amount":1500},"detail":"The rule \"large\" applies.","explanation":{"rules":[{"name":"routine","then":"allow"},{"name":"large","then":"ask"}],"limits":[]},"preview":{"summary":"Refund 1500 on A2","basis":{"order":"A2"}}}');
INSERT INTO countersign.events VALUES (75, 'default', 'chat', 'act_0mx5yfrcw1892282ebbf02041', '586d4187ab222fbd6a0e8e0db7bb28f4197f59cd071e45b92909dfd22151e78b', '{"tenant":"default","session":"chat","index":59,"prev":"3857bd63daf60349adf04a2be42f3a69f0df4f37a3e7d78f196054d7933b210d","at":1796205600320,"actionId":"act_0mx5yfrcw1892282ebbf02041","type":"voted","by":"treasurer","state":{"status":"pending","votes":[{"by":"treasurer","roles":["finance"],"digest":"cdac41f80de505faebb1f188f63aa4e8186874d1f09fd29335405d52fe7eca52","at":1796205600320}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (76, 'default', 'chat', 'act_0mx5yfrd67aa347b5e0d864d4', '85191b3e31c1d7e09e7ce730d5392fbd57321450c2188134503541f3967ce92e', '{"tenant":"default","session":"chat","index":60,"prev":"586d4187ab222fbd6a0e8e0db7bb28f4197f59cd071e45b92909dfd22151e78b","at":1796205600330,"actionId":"act_0mx5yfrd67aa347b5e0d864d4","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"0522128868896849294d314e31e8ccd6a7e368ec","given":"d6367186302bd996c0879328036112c25cf93e87"},"digest":"5648f08ad7f8811be875b4a42de5ffb692c7b4774f2429856a5d378b4da3ddc9","hold":{"expiresAt":1796292000330,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"1b856b90db5d1047702f6c164cf16893ee7b10e899d173c9d8ba1c2c94d5a9ac"}', '{"salt":"50989ff8534d8a855fbb44d9179e76","args":{"to":"waiting@example.com","copies":1},"input":{"to":"waiting@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (77, 'default', 'chat', 'act_0mx5yfrdgd857492ee61b8f40', 'a7523f108d2d6d28036aee4511cf1669e6f189e6e0ee1bf230efed650e0f0d12', '{"tenant":"default","session":"chat","index":61,"prev":"85191b3e31c1d7e09e7ce730d5392fbd57321450c2188134503541f3967ce92e","at":1796205600340,"actionId":"act_0mx5yfrdgd857492ee61b8f40","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"ea39b6373e2972459bf108e61804aeccbcbfe169","given":"1abbc32ae6aa5f78f48fcb050c077f86d5b987b3"},"digest":"497bc2c0d112de36be8b7753ad170d5e7c6c324a1337d9432b19772d0ec81091","hold":{"expiresAt":1796292000340,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"d54a62dfac67b9250761a45554b51468804638a58626b4c6b77cb4bb940d7d28"}', '{"salt":"c94a03c6352e214de5cd0a9311552f","args":{"to":"draft@example.com","copies":1},"input":{"to":"draft@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (78, 'frozen', 'chat', 'act_0mx5yfrdq28f24797185fb7e9', '709d1365f43eaf239276c482447935d101de6eb0888cb5cfda0890d144031fb6', '{"tenant":"frozen","session":"chat","index":1,"prev":"","at":1796205600350,"actionId":"act_0mx5yfrdq28f24797185fb7e9","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"frozen","roles":[]},"tool":"email","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"defa2cd59fc428d4f65dd1b3f976231e9e5ad9fe","given":"bb8fb444f0e40ab8ceeece75599fdc0d01c551e3"},"digest":"d49fefb4dd6df911af44957a0456d6944a811c0e10850f12e45ecf497ec71214","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"36bf9a770a82789be884600ea058bad1b906f7228e5fa4bd0c5eb3bebe02847a"}', '{"salt":"5ffa08c9f931cbd1910f8171fdbfcf","args":{"to":"frozen@example.com","copies":1},"input":{"to":"frozen@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (79, '', '', NULL, 'a2434df809ef4968f731f7cd5d04473a1e633a907a273236e76279729187af09', '{"tenant":"","session":"","index":1,"prev":"","at":1796205600350,"type":"paused","by":"ops","scope":{"tenant":"frozen"},"reason":"An audit"}', NULL);
INSERT INTO countersign.events VALUES (80, 'frozen', 'chat', 'act_0mx5yfrdq28f24797185fb7e9', 'f414716027d8a1133cf9bc3319f91bb03adbf638416dd84e950648d4bdc16791', '{"tenant":"frozen","session":"chat","index":2,"prev":"709d1365f43eaf239276c482447935d101de6eb0888cb5cfda0890d144031fb6","at":1796205600350,"actionId":"act_0mx5yfrdq28f24797185fb7e9","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"d49fefb4dd6df911af44957a0456d6944a811c0e10850f12e45ecf497ec71214","at":1796205600350}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (81, 'default', 'run_0mx5yfrdq0510ac6a546b1dab', 'act_0mx5yfrdqf858342100b5ed64', '7829c771c67515e1b205a36d41f7a7523ca0c0f2de37ae6455132e34366c2fad', '{"tenant":"default","session":"run_0mx5yfrdq0510ac6a546b1dab","index":1,"prev":"","at":1796205600350,"actionId":"act_0mx5yfrdqf858342100b5ed64","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"callId":"run_0mx5yfrdq0510ac6a546b1dab:1:0","status":"running","attempt":1,"startedAt":1796205600350,"timeoutAt":1796205660350,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"a8e2e4af35dcc415fb4c97563f75be7de17e70b8"}},"contentDigest":"c4fd6906028203a48d5ca0fd52d6157e2afaf26a8db7936c4355349ff58c84f4"}', '{"salt":"3ec8812eb2b775ca25adf0d23008df","args":{"to":"supplier","amount":30},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (82, 'default', 'run_0mx5yfrdq0510ac6a546b1dab', 'act_0mx5yfrdqf858342100b5ed64', 'd416485a1e1864ccaace133d58dccbfdf66cfdb19382cd21442e1a4047c86113', '{"tenant":"default","session":"run_0mx5yfrdq0510ac6a546b1dab","index":2,"prev":"7829c771c67515e1b205a36d41f7a7523ca0c0f2de37ae6455132e34366c2fad","at":1796205600350,"actionId":"act_0mx5yfrdqf858342100b5ed64","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"b8dcf3e7ddde6cca4334870a836e2dda69a432ad51171f584e183426fa5a8810"}', '{"salt":"3ec8812eb2b775ca25adf0d23008df","detail":null,"result":{"receipt":"wire-21"}}');
INSERT INTO countersign.events VALUES (83, 'default', 'run_0mx5yfrdq0510ac6a546b1dab', 'act_0mx5yfrdq2d62891862b5ba5e', '443ef177fcaa3ab74f1c3141dbdfda727eaabb6c5849024163809b468ca521ec', '{"tenant":"default","session":"run_0mx5yfrdq0510ac6a546b1dab","index":3,"prev":"d416485a1e1864ccaace133d58dccbfdf66cfdb19382cd21442e1a4047c86113","at":1796205600350,"actionId":"act_0mx5yfrdq2d62891862b5ba5e","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"email","tier":3,"callId":"run_0mx5yfrdq0510ac6a546b1dab:2:0","status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"6463aaecafcf1cfd46346df6b872630f8483fb01","given":"2cd09a6349bd2e3bc84de59874d2de60f754a513"},"digest":"8fcc7631504a2b57d73b1649feef1ef5e96981212ec9930184ff2469ec4b9cd9","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[]},"contentDigest":"9e037839179d767f6371b763551b6566dfd7f210f69ac102a96aa33961f6495b"}', '{"salt":"9a83c02a94645eba1317b2b3548f2b","args":{"to":"supplier@example.com","copies":1},"input":{"to":"supplier@example.com"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (84, 'default', 'assistant', 'act_0mx5yfrdqd7f8af39699b9fe2', 'aee4d1200286076079a4d4e951d1fb681ed86bf20da6342808533f873d5c4afd', '{"tenant":"default","session":"assistant","index":1,"prev":"","at":1796205600350,"actionId":"act_0mx5yfrdqd7f8af39699b9fe2","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"assistant","tenant":"default","roles":[]},"tool":"post","tier":3,"status":"pending","verdict":{"decision":"ask","matched":[]},"identity":{"call":"1952fdb866c3957b1449753d5d435c59f4f1e71c"},"digest":"db2348413b071847d355c1a27d07917d1d439b17d63a8d701f0ba7e5de55b089","hold":{"expiresAt":1796292000350,"approvers":[{"quorum":1}],"self":false,"contract":"307efa211b893691a48978778059d4917008d8cd8f6418e4746a6642f91250ee"},"votes":[]},"contentDigest":"a436f27dccb8e10672dfedcd85f4f76f5e0fe222472382e587c696078915b3b2"}', '{"salt":"e995f7ea31242d96d423cbf34501c0","args":{"text":"Sale"},"detail":"A tier 3 tool needs a person unless a rule allows the call.","preview":null}');
INSERT INTO countersign.events VALUES (85, 'default', 'forgotten', 'act_0mx5yfre0c7e5926e6a32e5cf', '70f68ae3d0b40d39c15799c678073bb8ff3d26a9994be67bfa77e8fac99e3e26', '{"tenant":"default","session":"forgotten","index":1,"prev":"","at":1796205600360,"actionId":"act_0mx5yfre0c7e5926e6a32e5cf","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"wire","tier":3,"status":"running","attempt":1,"startedAt":1796205600360,"timeoutAt":1796205660360,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"e136166f99e50e6b30c02369f1ce6c4c3aace61e"}},"contentDigest":"fc7ff3548574b9fcea26d7021f3ee3d2bea898cbd37476f03e0a50de1d8bef3b"}', NULL);
INSERT INTO countersign.events VALUES (86, 'default', 'forgotten', 'act_0mx5yfre0c7e5926e6a32e5cf', 'de6d51c1aa3867f7b1d4eee295d6e0ee25d85771ea036904863483446bff1621', '{"tenant":"default","session":"forgotten","index":2,"prev":"70f68ae3d0b40d39c15799c678073bb8ff3d26a9994be67bfa77e8fac99e3e26","at":1796205600360,"actionId":"act_0mx5yfre0c7e5926e6a32e5cf","type":"executed","state":{"status":"executed","code":null,"succeeded":1},"contentDigest":"a35e2fd7073433713b9d7575d29026fa6e2a4faf344edaf0870df4cc9eb56c75"}', NULL);
INSERT INTO countersign.events VALUES (87, 'default', 'forgotten', 'act_0mx5yfre0c7e5926e6a32e5cf', '125a233c23dfb97a8b142e9ff5830828f8616fbc49b2fe78e0b6a43745fb5618', '{"tenant":"default","session":"forgotten","index":3,"prev":"de6d51c1aa3867f7b1d4eee295d6e0ee25d85771ea036904863483446bff1621","at":1796205600370,"actionId":"act_0mx5yfre0c7e5926e6a32e5cf","type":"erased","by":"privacy","state":{"status":"executed","erased":true}}', NULL);
INSERT INTO countersign.events VALUES (88, 'default', 'chat', 'act_0mx5yfrekdc4fe5cc48dbfb4b', '37415ebd29b530e937c55c49a9a02cad32a8fac54cf7d3f9e717f1df4b8d7e84', '{"tenant":"default","session":"chat","index":62,"prev":"a7523f108d2d6d28036aee4511cf1669e6f189e6e0ee1bf230efed650e0f0d12","at":1796205600380,"actionId":"act_0mx5yfrekdc4fe5cc48dbfb4b","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"charge","tier":3,"status":"running","attempt":1,"startedAt":1796205600380,"timeoutAt":1796205660380,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"57befe301bb922849d2a832a054127f8a5eccf3f"}},"contentDigest":"14edb032dd570fd2777481d411ceafe5cfd0fd56e978f99c2592886bc105d3bd"}', '{"salt":"00c060eeb91db10dba1453e389732f","args":{"to":"acct-6","amount":17},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (89, 'default', 'chat', 'act_0mx5yfreue3c252cef311a2ac', '87446e6504cb37f23ae894fa0a1246ccda265725fe1d9d49f332339fc3f611d1', '{"tenant":"default","session":"chat","index":63,"prev":"37415ebd29b530e937c55c49a9a02cad32a8fac54cf7d3f9e717f1df4b8d7e84","at":1796205600390,"actionId":"act_0mx5yfreue3c252cef311a2ac","type":"proposed","state":{"gate":"shop","policy":"781b1f348fbc4916665e5f1b4ce2dd24734a55a8cd319043663595fcbdc693fe","principal":{"id":"agent","tenant":"default","roles":[]},"tool":"sync_stock","tier":3,"status":"running","attempt":1,"startedAt":1796205600390,"timeoutAt":1796205660390,"verdict":{"decision":"allow","rule":"routine","matched":["routine"]},"identity":{"call":"eb86a63bb59a1cc34e48c495a2ad2527d1c4695c"}},"contentDigest":"28fa65c5f2625f978f3d82b0881077a3b7d9e837dd23679aaf201d9ef1c23e91"}', '{"salt":"24ebe7449c4f437a124400740aeeeb","args":{"item":"mugs"},"explanation":{"rules":[{"name":"routine","then":"allow"}],"limits":[]}}');
INSERT INTO countersign.events VALUES (90, 'default', 'chat', 'act_0mx5yfrd67aa347b5e0d864d4', 'f6a431359259353e02ba2b5532df7e7f95e61f191888bfd10c72b85f69da1d0f', '{"tenant":"default","session":"chat","index":64,"prev":"87446e6504cb37f23ae894fa0a1246ccda265725fe1d9d49f332339fc3f611d1","at":1796205600390,"actionId":"act_0mx5yfrd67aa347b5e0d864d4","type":"voted","by":"lead","state":{"status":"approved","votes":[{"by":"lead","roles":[],"digest":"5648f08ad7f8811be875b4a42de5ffb692c7b4774f2429856a5d378b4da3ddc9","at":1796205600390}],"code":null}}', NULL);
INSERT INTO countersign.events VALUES (91, 'default', 'chat', 'act_0mx5yfrdgd857492ee61b8f40', '4480eda786c126a2242d077c8d5a35ad75319569c389e965273dcf3449526bc2', '{"tenant":"default","session":"chat","index":65,"prev":"f6a431359259353e02ba2b5532df7e7f95e61f191888bfd10c72b85f69da1d0f","at":1796205600390,"actionId":"act_0mx5yfrdgd857492ee61b8f40","type":"edited","by":"lead","state":{"status":"approved","code":null,"identity":{"call":"6139737151936285868bff24eb28cec9b51bfb0a"},"proposedCall":"ea39b6373e2972459bf108e61804aeccbcbfe169","proposedGiven":"1abbc32ae6aa5f78f48fcb050c077f86d5b987b3","unchecked":true,"digest":"4f7436c46965f26185ffc83426c7fcbff938ceb86f267bf1a21a60091f300f37","verdict":{"decision":"ask","matched":[]},"hold":{"expiresAt":1796292000340,"approvers":[{"quorum":1}],"self":false,"contract":"7c2bbb179ca21e25531a19516317e5a5d2981834d606eacbdb59b00366f380a6"},"votes":[{"by":"lead","roles":[],"digest":"4f7436c46965f26185ffc83426c7fcbff938ceb86f267bf1a21a60091f300f37","at":1796205600390}]},"contentDigest":"2c8cc90c8b7e69b81b90f0075d8d6810691cb5d32c04bf4d7411f4d3e6848bef"}', '{"salt":"c94a03c6352e214de5cd0a9311552f","args":{"to":"final@example.com","copies":1},"input":{"to":"final@example.com"},"preview":null,"proposedArgs":{"to":"draft@example.com","copies":1},"detail":"An approver edited it."}');
INSERT INTO countersign.events VALUES (92, '', '', NULL, '932f6d0b331d69855b700588c8e5735ae42ca70900658cdaf0f9f900b752e398', '{"tenant":"","session":"","index":2,"prev":"a2434df809ef4968f731f7cd5d04473a1e633a907a273236e76279729187af09","at":1796205600390,"type":"paused","by":"ops","scope":{"tool":"read_*"}}', NULL);


--
-- Data for Name: identities; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.identities VALUES ('d5b59a93ad088ee21be077a042971be691b281b5e25c4086', 'act_0mx4guqoa4d788d5f6d12b8c6');
INSERT INTO countersign.identities VALUES ('d5b59a93dbf5df494ae7154d87858d6657afe91888c65ece', 'act_0mx4guqoa4d788d5f6d12b8c6');
INSERT INTO countersign.identities VALUES ('d5b59a93ca8afebd9678fa25fed31db6b872e24d0e963271', 'act_0mx4guqok080259cb8a99d998');
INSERT INTO countersign.identities VALUES ('d5b59a93bf97d1e2695b6c6cd7ed2085ba43272169ac8e4a', 'act_0mx4guqou583d7da805f815e9');
INSERT INTO countersign.identities VALUES ('d5b59a93e9aaf69370705ecd1688616be207f5e2a5c4d91a', 'act_0mx5yfr54a2bc47ac678901c2');
INSERT INTO countersign.identities VALUES ('d5b59a93f2a3b7399b6bd031c6dee5e62defc5ef3e8f4877', 'act_0mx5yfr54a2bc47ac678901c2');
INSERT INTO countersign.identities VALUES ('d5b59a93c357c9112275f6e029431ad1555a52aec9748af2', 'act_0mx5yfr5e384700ed1fca36cb');
INSERT INTO countersign.identities VALUES ('d5b59a93d4a336dfcadb114175ff4017fcac821267fc58b6', 'act_0mx5yfr5e384700ed1fca36cb');
INSERT INTO countersign.identities VALUES ('d5b59a93b832d1e9831c10d0f9185319978c36986391f181', 'act_0mx5yfr5oc9cc83a9a3827576');
INSERT INTO countersign.identities VALUES ('d5b59a931381fa59cf3b2f03a65e9f4a3d5f1b1a6ae2e474', 'act_0mx5yfr5y3cf5b78dce757b52');
INSERT INTO countersign.identities VALUES ('d5b59a938112d359c8d3e363e324db5cb640cba826ec4c14', 'act_0mx5yfr68c812911b9303abf8');
INSERT INTO countersign.identities VALUES ('d5b59a934ccc0778150f793a12639f462a819b6e119574a0', 'act_0mx5yfr6i4031a2d589166f65');
INSERT INTO countersign.identities VALUES ('d5b59a93e8b6b71abd123c5756c0af493f68074af2668858', 'act_0mx5yfr6s3be15649f0409c69');
INSERT INTO countersign.identities VALUES ('c433b6678c7f3bd5dae50e1f86ae60292a080957cc3cc503', 'act_0mx5yfr726979053f926a9c3a');
INSERT INTO countersign.identities VALUES ('d5b59a9375a2092595fb18b9ef8151df0027e93593990a3f', 'act_0mx5yfr7ce85f4ba88dcfdfce');
INSERT INTO countersign.identities VALUES ('d5b59a937eaae8413ef5a24e70670d1d8678f35ac89f3827', 'act_0mx5yfr7m9f018a7d5944f91c');
INSERT INTO countersign.identities VALUES ('d5b59a930403da8c7ed2a5fc75a7d39584a9a0ed098df823', 'act_0mx5yfr7wce06715fc5403710');
INSERT INTO countersign.identities VALUES ('d5b59a9315ebc7e270f53982ed666cf1936d2b11669cf5f8', 'act_0mx5yfr90d7e15314d5823a18');
INSERT INTO countersign.identities VALUES ('d5b59a93f9154bd424cc95c203a70c96505107a83fa42c12', 'act_0mx5yfr9a7255a7806ccc72a6');
INSERT INTO countersign.identities VALUES ('d5b59a93994084dcc99505effba550c533b975b6b29b794f', 'act_0mx5yfr9kcb2b5ff86bc4b229');
INSERT INTO countersign.identities VALUES ('d5b59a93ffc3d1bddfab5265698ecbe3ba6d384ac91f2637', 'act_0mx5yfr9kcb2b5ff86bc4b229');
INSERT INTO countersign.identities VALUES ('045158d7faf3a3039cf5eb52625a43b36c75d323', 'act_0mx5yfr9kcb2b5ff86bc4b229');
INSERT INTO countersign.identities VALUES ('d5b59a93e092f8cd2d428ef5ad425ef306a53412216b9158', 'act_0mx5yfr9u39764605c3a40046');
INSERT INTO countersign.identities VALUES ('d5b59a9336b5e2cbf7b4ee42f0c8e41aca89b37e40cc359d', 'act_0mx5yfra4cb8dfb77668288f0');
INSERT INTO countersign.identities VALUES ('6516e0961be3dabec4438e5812e1080499f662c9', 'act_0mx5yfra4cb8dfb77668288f0');
INSERT INTO countersign.identities VALUES ('d5b59a93b61ade92e16be88247d2943191310e9299c6f3e4', 'act_0mx5yfrae8edeea45bfd02329');
INSERT INTO countersign.identities VALUES ('d5b59a93b61ade92e16be88247d2943191310e9299c6f3e4:74196fe72e4cdc13', 'act_0mx5yfrae8edeea45bfd02329');
INSERT INTO countersign.identities VALUES ('d5b59a93e40be63014b3a527e59c5117e2ffea1adb1f1ba2', 'act_0mx5yfraoa6680751e00e6ebc');
INSERT INTO countersign.identities VALUES ('d5b59a93b5d457a1060b109642e5b91e5a4896564a34c61c', 'act_0mx5yfraoa6680751e00e6ebc');
INSERT INTO countersign.identities VALUES ('d5b59a93d7de23b99e457550fe29dc1263b15e56b3b4063c', 'act_0mx5yfray82dc174a1b69a718');
INSERT INTO countersign.identities VALUES ('d5b59a938586b500fce6f06f920911620b10967690d2cbe8', 'act_0mx5yfray82dc174a1b69a718');
INSERT INTO countersign.identities VALUES ('d5b59a937f99f3c2b6c6017af60ef823e3714c0e577c3280', 'act_0mx5yfray82dc174a1b69a718');
INSERT INTO countersign.identities VALUES ('30f37ead4978befe2cc5d013b36b0131a7e07fa85c3b7e7e', 'act_0mx5yfrb83aca20c51310872b');
INSERT INTO countersign.identities VALUES ('d5b59a93ddb8ba2b78849d12494a569b3382ece6efe18e9b', 'act_0mx5yfrbi201e05cbfaa49cc0');
INSERT INTO countersign.identities VALUES ('d5b59a93d354207b1c42176f5e31103afcb7886539dba2a2', 'act_0mx5yfrbs32eaafc0dc6ce202');
INSERT INTO countersign.identities VALUES ('2c042270f8ea84049fc6ad92b063b000cc8718f1297a7cd6', 'act_0mx5yfrc234be7d11ab9cf5fc');
INSERT INTO countersign.identities VALUES ('undo:act_0mx5yfrc234be7d11ab9cf5fc', 'act_0mx5yfrc26eebc268d1a2e586');
INSERT INTO countersign.identities VALUES ('2c042270cd188d9168508be0529ade7abe5e360080837eae', 'act_0mx5yfrccd200b83c981753cd');
INSERT INTO countersign.identities VALUES ('3751d5c605d4acb9b99487077d843cd030b8761d64d37070', 'act_0mx5yfrcmf39753375b460626');
INSERT INTO countersign.identities VALUES ('undo:act_0mx5yfrcmf39753375b460626', 'act_0mx5yfrcma105b28a5f723b63');
INSERT INTO countersign.identities VALUES ('d5b59a933660f9037fe57e5559ecd292cf59438868dda84f', 'act_0mx5yfrcw1892282ebbf02041');
INSERT INTO countersign.identities VALUES ('d5b59a935026a8a596a0a088158738352cb270f9be01b4d9', 'act_0mx5yfrcw1892282ebbf02041');
INSERT INTO countersign.identities VALUES ('886e59ef45bd0a87950ff549e1d56ccca9a04224', 'act_0mx5yfrcw1892282ebbf02041');
INSERT INTO countersign.identities VALUES ('d5b59a93f5a591a01b86b477a0e6f4f4998bf1d4642fb5ae', 'act_0mx5yfrd67aa347b5e0d864d4');
INSERT INTO countersign.identities VALUES ('d5b59a930a63b32959a6e1deaee952436d5ab1317a491843', 'act_0mx5yfrd67aa347b5e0d864d4');
INSERT INTO countersign.identities VALUES ('d5b59a933c0b717f2515ceed8ac222d8ccacdea163650186', 'act_0mx5yfrdgd857492ee61b8f40');
INSERT INTO countersign.identities VALUES ('d5b59a937a8344ef652821c41325657ac5f002a1d80cbcc7', 'act_0mx5yfrdgd857492ee61b8f40');
INSERT INTO countersign.identities VALUES ('85c7219e7a78d5d4db35d6621fd7cc85661d9925ed4dd26d', 'act_0mx5yfrdq28f24797185fb7e9');
INSERT INTO countersign.identities VALUES ('85c7219eb12453479a311bc858edaf9778806e3337ed28ab', 'act_0mx5yfrdq28f24797185fb7e9');
INSERT INTO countersign.identities VALUES ('69441f74b9859a92e0cfd12e580bc4bbc5257afff88750ea', 'act_0mx5yfrdqf858342100b5ed64');
INSERT INTO countersign.identities VALUES ('69441f74b9859a92e0cfd12e580bc4bbc5257afff88750ea:56649933e96e1268', 'act_0mx5yfrdqf858342100b5ed64');
INSERT INTO countersign.identities VALUES ('69441f741add6e330a36e7649629d23ceedda5bc28351b05', 'act_0mx5yfrdq2d62891862b5ba5e');
INSERT INTO countersign.identities VALUES ('69441f741add6e330a36e7649629d23ceedda5bc28351b05:d93d87d822fd55b4', 'act_0mx5yfrdq2d62891862b5ba5e');
INSERT INTO countersign.identities VALUES ('69441f74e52dff12fabd7a6836c4a21bda04f25779946c13', 'act_0mx5yfrdq2d62891862b5ba5e');
INSERT INTO countersign.identities VALUES ('604fa65dd4ce944c689b5c33d6313529b028e3fecfbe37d1', 'act_0mx5yfrdqd7f8af39699b9fe2');
INSERT INTO countersign.identities VALUES ('d99cfc5e923b355ec01810c1b9c272048b26e5e0c2d2c851', 'act_0mx5yfre0c7e5926e6a32e5cf');
INSERT INTO countersign.identities VALUES ('d5b59a93bd18a4cca4935b793f73bdcc6d9058e0a1164f8b', 'act_0mx5yfrekdc4fe5cc48dbfb4b');
INSERT INTO countersign.identities VALUES ('d5b59a93a76bfd11198a416372a45e50ce657efd0338ab44', 'act_0mx5yfreue3c252cef311a2ac');
INSERT INTO countersign.identities VALUES ('d5b59a935e9d2b00ae9b63f84e25d69567918b1d9929766e', 'act_0mx5yfrdgd857492ee61b8f40');


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.receipts VALUES ('d0ca6028-95cd-4830-ab1e-e4be9c48086a', 112, '2026-12-29 10:46:31.094515+00');
INSERT INTO countersign.receipts VALUES ('78f855b1-f122-48f6-9626-952d92ee4411', 3, '2026-12-29 10:46:31.210194+00');


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.sessions VALUES ('run_0mx5yfrdq0510ac6a546b1dab', 'default', '{"tenant":"default","id":"run_0mx5yfrdq0510ac6a546b1dab","length":3,"head":"443ef177fcaa3ab74f1c3141dbdfda727eaabb6c5849024163809b468ca521ec","lastWriteIndex":2,"calls":[["wire",1],["email",1]],"resultsAt":2,"learnt":{"digest":"301fff9408e9f3dc","at":2}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('assistant', 'default', '{"tenant":"default","id":"assistant","length":1,"head":"aee4d1200286076079a4d4e951d1fb681ed86bf20da6342808533f873d5c4afd","lastWriteIndex":0,"calls":[["post",1]]}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('forgotten', 'default', '{"tenant":"default","id":"forgotten","length":3,"head":"125a233c23dfb97a8b142e9ff5830828f8616fbc49b2fe78e0b6a43745fb5618","lastWriteIndex":2,"calls":[["wire",1]],"resultsAt":3,"learnt":{"digest":"301fff9408e9f3dc","at":2}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('trip', 'default', '{"tenant":"default","id":"trip","length":7,"head":"fbe96100078d8d578e440b973bf1db2a5b39ae444d7750b2c4b8f093f35c0ed9","lastWriteIndex":7,"calls":[["reserve",1],["undo:reserve",1]],"resultsAt":7,"learnt":{"digest":"301fff9408e9f3dc","at":4}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('other-trip', 'default', '{"tenant":"default","id":"other-trip","length":4,"head":"9d759015f4fe78be3e5281e4351f311a15186c86b5f9701327f443e2dbe883b9","lastWriteIndex":2,"calls":[["reserve",1],["undo:reserve",1]],"resultsAt":2,"learnt":{"digest":"301fff9408e9f3dc","at":2}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('by-hand', 'default', '{"tenant":"default","id":"by-hand","length":3,"head":"fda8c7c44865ea105c9134d1e1ec3203648a6ae2a1ff1e3847c21547851ba9de","lastWriteIndex":3,"calls":[["reserve",1]],"resultsAt":3}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('chat', 'default', '{"tenant":"default","id":"chat","length":65,"head":"4480eda786c126a2242d077c8d5a35ad75319569c389e965273dcf3449526bc2","lastWriteIndex":50,"calls":[["email",4],["credit",3],["coupon",2],["get_order",5],["wire",4],["refund",2],["post",1],["charge",2],["sync_stock",1]],"resultsAt":50,"learnt":{"digest":"301fff9408e9f3dc","at":50}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('', '', '{"tenant":"","id":"","length":2,"head":"932f6d0b331d69855b700588c8e5735ae42ca70900658cdaf0f9f900b752e398","lastWriteIndex":0,"calls":[]}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('browsing', 'default', '{"tenant":"default","id":"browsing","length":2,"head":"c9268cf343ac58f703627acb2db87d93681a1ef59828c93777052e2d2110ec97","lastWriteIndex":0,"calls":[["read_page",1]],"tainted":true,"resultsAt":2,"learnt":{"digest":"301fff9408e9f3dc","at":2}}', DEFAULT);
INSERT INTO countersign.sessions VALUES ('chat', 'frozen', '{"tenant":"frozen","id":"chat","length":2,"head":"f414716027d8a1133cf9bc3319f91bb03adbf638416dd84e950648d4bdc16791","lastWriteIndex":0,"calls":[["email",1]]}', DEFAULT);


--
-- Data for Name: settings; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.settings VALUES ('format', '1');
INSERT INTO countersign.settings VALUES ('meters', '{"version":5,"meters":[{"id":1,"key":"{\"per\":\"tenant\",\"sum\":\"args.amount\",\"tools\":[\"credit\"],\"windowMs\":86400000}","ready":true,"seenAt":1796205600040},{"id":2,"key":"{\"per\":\"global\",\"tools\":[\"coupon\"]}","ready":true,"seenAt":1796205600040}]}');
INSERT INTO countersign.settings VALUES ('pauses', '[{"tenant":"frozen","by":"ops","reason":"An audit","at":1796205600350},{"tool":"read_*","by":"ops","at":1796205600390}]');


--
-- Data for Name: window_entries; Type: TABLE DATA; Schema: countersign; Owner: -
--

INSERT INTO countersign.window_entries VALUES ('1:["default"]', 1796205600120, 'act_0mx5yfr7ce85f4ba88dcfdfce', '60.5', DEFAULT);


--
-- Name: actions_seq_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.actions_seq_seq', 43, true);


--
-- Name: events_seq_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.events_seq_seq', 92, true);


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


