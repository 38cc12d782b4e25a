// The `load` function: what it is asked for, how it answers, and its body.
import type { Needs } from "../../core/step.js";
import { type ActionRow, actionColumns } from "../rows.js";
import { prefixRange } from "../store.js";
import { SERVER_NOW } from "./clock.js";
import { HAS_STANDBY } from "./durability.js";
import { takeLocks } from "./locks.js";
import { isRestored } from "./origin.js";
import { digest, head, inRange, listed } from "./tables.js";

/** A list that would be empty is left out. */
export interface Request {
  actions?: string[];
  identities?: string[];
  sessions?: { tenant: string; id: string }[];
  counters?: { id: string; windowMs: number }[];
  entries?: string[];
  prefixes?: { low: string; high: string }[];
}

/** What these steps need together. */
export function requestFor(steps: readonly Needs[]): Request {
  const [actions, identities, entries, prefixes] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
  ];
  const sessions = new Map<string, { tenant: string; id: string }>();
  const windows = new Map<string, number>();
  for (const needs of steps) {
    for (const id of [needs.action, needs.linked, ...(needs.steps ?? [])]) if (id !== undefined) actions.add(id);
    for (const identity of needs.identities ?? []) identities.add(identity);
    if (needs.session) sessions.set(pair(needs.session.tenant, needs.session.id), needs.session);
    for (const { id, windowMs = Infinity } of needs.counters ?? [])
      windows.set(id, Math.min(windowMs, windows.get(id) ?? Infinity));
    for (const key of needs.entries ?? []) entries.add(key);
    for (const prefix of needs.prefixes ?? []) prefixes.add(prefix);
  }
  const unlessEmpty = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);
  return {
    actions: unlessEmpty([...actions]),
    identities: unlessEmpty([...identities]),
    sessions: unlessEmpty([...sessions.values()]),
    // JSON writes Infinity as null, which finds nothing lapsed.
    counters: unlessEmpty(Array.from(windows, ([id, windowMs]) => ({ id, windowMs }))),
    entries: unlessEmpty([...entries]),
    prefixes: unlessEmpty(Array.from(prefixes, rangeOf)),
  };
}

export function pair(first: string | number, second: string): string {
  return `${first}\0${second}`;
}

export function rangeOf(prefix: string): { low: string; high: string } {
  const [low, high] = prefixRange(prefix);
  return { low, high };
}

/** `overdue` is about the actions that were not asked for. */
export type LoadedRow =
  | [kind: "time" | "receipt", name: null, value: number]
  | [kind: "standby" | "restored" | "overdue"]
  | [kind: "setting" | "entry", name: string, number: null, text: string]
  | [kind: "session", id: string, number: null, state: string, tenant: string]
  | [kind: "counter", id: string, since: number, total: string]
  | [kind: "lapsed", counter: string, at: number, amount: string, actionId: string]
  | [kind: "action", foundBy: string | null, seq: number, ...row: ActionRow];

const TYPES = ["text", "text", "float8", "text", "text", "text", "text", "text", "text", "text", "float8"];

export const LOADED_TABLE = `TABLE (${TYPES.map((type, index) => `c${index} ${type}`).join(", ")})`;

/** SQL that selects one row. */
function row(kind: LoadedRow[0], ...cells: string[]): string {
  const all = [`'${kind}'`, ...cells];
  return `SELECT ${TYPES.map((type, index) => `${all[index] ?? "NULL"}::${type}${type === "text" ? ' COLLATE "C"' : ""}`)}`;
}

/** Gives no rows if they take more than so many bytes. */
export function unlessLargerThan(bytes: number, loaded: string): string {
  const size = TYPES.flatMap((type, index) => (type === "text" ? `coalesce(octet_length(c${index}), 0)` : []));
  return `SELECT * FROM (SELECT *, sum(${size.join(" + ")}) OVER () AS size FROM (${loaded}) found) sized WHERE size <= ${bytes}`;
}

export function load(schema: string): string {
  const action = (foundBy: string): string => `SELECT 'action', ${foundBy}, a.seq::float8, ${actionColumns("events")}`;
  return `
    DECLARE
      moment float8;
      ids text[] := ARRAY(SELECT jsonb_array_elements_text(request->'actions'));
    BEGIN
      ${takeLocks(schema)}
      moment := coalesce((request->'now')::float8, ${SERVER_NOW});

      RETURN QUERY ${row("time", "NULL", "moment")}
        UNION ALL ${row("overdue")} WHERE EXISTS (SELECT FROM actions t WHERE t.due_at <= moment AND t.id <> ALL (ids))
        UNION ALL ${row("standby")} WHERE ${HAS_STANDBY}
        UNION ALL ${row("restored")} WHERE ${isRestored(schema)}
        UNION ALL ${row("receipt", "NULL", "t.number")} FROM receipts t WHERE t.writer = request->>'node'
        UNION ALL ${row("setting", "t.name", "NULL", "t.value")} FROM settings t;
      IF request ? 'actions' THEN RETURN QUERY ${action("NULL::text")} FROM actions a WHERE a.id = ANY (ids); END IF;
      IF request ? 'identities' THEN RETURN QUERY
        ${action("i.identity")} FROM jsonb_array_elements_text(request->'identities') r,
          LATERAL (SELECT * FROM identities i WHERE i.identity = r OFFSET 0) i,
          LATERAL (SELECT * FROM actions a WHERE a.id = i.action OFFSET 0) a;
      END IF;
      IF request ? 'sessions' THEN RETURN QUERY
        ${row("session", "r.id", "NULL", "t.state", "r.tenant")} FROM ${listed("sessions", "id text, tenant text")},
          LATERAL (SELECT * FROM sessions t WHERE t.id = r.id AND t.digest = ${digest("r.tenant")} OFFSET 0) t;
      END IF;
      IF request ? 'counters' THEN RETURN QUERY
        SELECT found.* FROM ${listed("counters", 'id text, "windowMs" float8')},
          LATERAL (SELECT * FROM counters t WHERE t.head = ${head("r.id")} AND t.digest = ${digest("r.id")} OFFSET 0) t,
          LATERAL (
            ${row("counter", "r.id", "t.since", "t.total")}
            UNION ALL ${row("lapsed", "r.id", "w.at", "w.amount", "w.action")} FROM window_entries w
            WHERE w.digest = t.digest AND w.at > t.since AND w.at <= moment - r."windowMs"
          ) found;
      END IF;
      IF request ? 'entries' THEN RETURN QUERY
        ${row("entry", "t.key", "NULL", "t.text")} FROM jsonb_array_elements_text(request->'entries') r,
          LATERAL (SELECT * FROM entries t WHERE t.head = ${head("r")} AND t.digest = ${digest("r")} OFFSET 0) t;
      END IF;
      IF request ? 'prefixes' THEN RETURN QUERY
        ${row("entry", "t.key", "NULL", "t.text")} FROM ${listed("prefixes", "low text, high text")},
          LATERAL (SELECT * FROM entries t WHERE ${inRange("t", "key", "r.low", "r.high")} OFFSET 0) t;
      END IF;
    END`;
}
