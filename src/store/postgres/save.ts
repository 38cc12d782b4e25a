import { SERVER_NOW } from "./clock.js";
import { insertWithDerived } from "./derived.js";
import { isGuessRight } from "./guess.js";
import { logLock, takeLocks } from "./locks.js";
import { digest, head, inRange, listed } from "./tables.js";

const CHANGING = 'id text, status text, "dueAt" float8, state text, charges text, content text';
const DATED = 'counter text, at float8, "actionId" text';
const LINK = 'identity text, "actionId" text';
const RANGE = "low text, high text";

/** By key of the request: the statements that run if it has that key. */
type Parts = Record<string, string>;

const REMOVALS: Parts = {
  first: `
    DELETE FROM receipts WHERE writer = ANY (
      ARRAY(SELECT writer FROM receipts WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED))`,
  erase: forEach("erase", "id text", "UPDATE events SET content = NULL WHERE action = one.id"),
  unlink: forEach("unlink", LINK, 'DELETE FROM identities WHERE identity = one.identity AND action = one."actionId"'),
  dequeue: forEach(
    "dequeue",
    DATED,
    `DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at = one.at AND action = one."actionId"`,
  ),
  dropEntries: forEach(
    "dropEntries",
    RANGE,
    `DELETE FROM entries t WHERE ${inRange("t", "key", "one.low", "one.high")}`,
  ),
  deleted: forEach(
    "deleted",
    "key text",
    `DELETE FROM entries WHERE head = ${head("one.key")} AND digest = ${digest("one.key")}`,
  ),
};

const OF_PROPOSALS: Parts = {
  added: `
    INSERT INTO actions (id, status, due_at, state, charges, content, tenant, session, tool, principal)
    ${rowsOf("added", `${CHANGING}, tenant text, session text, tool text, principal text`)}`,
  link: `INSERT INTO identities ${rowsOf("link", LINK)} ON CONFLICT DO NOTHING`,
  counters: `
    ${insertWithDerived("counters", "id, total, since", rowsOf("counters", "id text, total text, since float8"))}
    ON CONFLICT (head, digest) DO UPDATE SET total = excluded.total, since = excluded.since`,
  roll: forEach(
    "roll",
    "counter text, low float8, high float8",
    `DELETE FROM window_entries WHERE digest = ${digest("one.counter")} AND at > one.low AND at <= one.high`,
  ),
  enqueue: insertWithDerived(
    "window_entries",
    "counter, at, action, amount",
    rowsOf("enqueue", `${DATED}, amount text`),
  ),
};

const RARE: Parts = {
  lazy: "PERFORM set_config('synchronous_commit', 'off', true)",
  dropCounters: forEach(
    "dropCounters",
    RANGE,
    `FOR gone IN DELETE FROM counters t WHERE ${inRange("t", "id", "one.low", "one.high")} RETURNING digest LOOP
      DELETE FROM window_entries WHERE digest = gone;
    END LOOP`,
  ),
  documents: `INSERT INTO documents ${rowsOf("documents", "digest text, text text")} ORDER BY 1 ON CONFLICT DO NOTHING`,
  entries: `
    ${insertWithDerived("entries", "key, text", rowsOf("entries", "key text, text text"))}
    ON CONFLICT (head, digest) DO UPDATE SET text = excluded.text`,
  settings: `
    INSERT INTO settings ${rowsOf("settings", "name text, value text")}
    ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
};

/** The body of `save`. It follows a `load`, or else carries a guess, and gives false if that is wrong. */
export function save(schema: string): string {
  const usual: Parts = {
    // A join could be planned as a scan of the whole table, and a loop would set up its statement for each row.
    changed: `
      changes := request->'changed';
      ids := ARRAY(SELECT jsonb_array_elements(changes)->>'id');
      UPDATE actions a SET (status, due_at, state, charges, content) = (
        SELECT r.status, r."dueAt", r.state, r.charges, coalesce(r.content, a.content)
        FROM jsonb_to_record(changes->(array_position(ids, a.id) - 1)) AS r(${CHANGING}))
      WHERE a.id = ANY (ids)`,
    sessions: `
      ${insertWithDerived("sessions", "id, tenant, state", rowsOf("sessions", "id text, tenant text, state text"))}
      ON CONFLICT (id, digest) DO UPDATE SET state = excluded.state`,
    events: `
      PERFORM pg_advisory_xact_lock_shared(${logLock(schema)});
      INSERT INTO events (tenant, session, action, hash, body, content)
      ${rowsOf("events", "tenant text, session text, action text, hash text, body text, content text")}`,
  };
  return `
    DECLARE
      one record;
      gone bytea;
      changes jsonb;
      ids text[];
      moment float8;
    BEGIN
      IF request ? 'follows' THEN
        ${takeLocks(schema)}
        moment := coalesce((request->'now')::float8, ${SERVER_NOW});
        UPDATE receipts SET number = (request->'number')::bigint, at = now()
        WHERE writer = request->>'writer' AND number = (request->'follows')::bigint AND ${isGuessRight(schema)};
        IF NOT FOUND THEN RETURN FALSE; END IF;
      ELSE
        INSERT INTO receipts VALUES (request->>'writer', (request->'number')::bigint, now())
        ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at;
      END IF;
      ${[REMOVALS, OF_PROPOSALS, RARE].map(ifAnyAsked).join("")}
      ${eachIfAsked(usual)}
      RETURN TRUE;
    END`;
}

function eachIfAsked(parts: Parts): string {
  return Object.entries(parts)
    .map(([key, statements]) => `IF request ? '${key}' THEN ${statements}; END IF;\n`)
    .join("");
}

/** Each condition has a cost in every transaction, so parts that are often all absent share one. */
function ifAnyAsked(parts: Parts): string {
  return `IF request ?| '{${Object.keys(parts)}}' THEN ${eachIfAsked(parts)} END IF;\n`;
}

function rowsOf(list: string, columns: string): string {
  return `SELECT * FROM ${listed(list, columns)}`;
}

/** As a join that was planned while its table was small, the statement would scan the whole table. */
function forEach(list: string, columns: string, statement: string): string {
  return `FOR one IN ${rowsOf(list, columns)} LOOP ${statement}; END LOOP`;
}
