// The `load` function: what it is asked for, how it answers, and its body.
import type { ActionRecord } from "../../core/action.js";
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

/**
 * `overdue` is about the actions that were not asked for. Only a guessed action has a `record`, which saves reading it.
 *
 * A node of any older version still calls `load`, and stops when it finds a newer format among the settings. So the
 * rows of `time` and `setting` must never change their shape.
 */
export type LoadedRow =
  | [kind: "time" | "receipt", name: null, ref: null, value: number]
  | [kind: "standby" | "restored" | "overdue"]
  | [kind: "setting" | "entry", name: string, ref: null, value: null, dueAt: null, text: string]
  | [kind: "session", id: string, tenant: string, value: null, dueAt: null, state: string]
  | [kind: "counter", id: string, ref: null, since: number, dueAt: null, total: string]
  | [kind: "lapsed", counter: string, actionId: string, at: number, dueAt: null, amount: string]
  | [kind: "action", foundBy: string | null, ref: null, seq: number, record: ActionRecord | null, ...row: ActionRow];

const TYPES = ["text", "text", "text", "float8", "float8", ...Array<string>(7).fill("text"), "float8"];

export const LOADED_TABLE = `TABLE (${TYPES.map((type, index) => `c${index} ${type}`).join(", ")})`;

/** SQL that selects one row. */
function row(kind: LoadedRow[0], cells: { name?: string; ref?: string; value?: string; text?: string } = {}): string {
  const all = [`'${kind}'`, cells.name, cells.ref, cells.value, undefined, cells.text];
  return `SELECT ${TYPES.map((type, index) => `${all[index] ?? "NULL"}::${type}${type === "text" ? ' COLLATE "C"' : ""}`)}`;
}

/** Gives no rows if they take more than so many bytes. */
export function unlessLargerThan(bytes: number, loaded: string): string {
  const size = TYPES.flatMap((type, index) => (type === "text" ? `coalesce(octet_length(c${index}), 0)` : []));
  return `SELECT * FROM (SELECT *, sum(${size.join(" + ")}) OVER () AS size FROM (${loaded}) found) sized WHERE size <= ${bytes}`;
}

export function load(schema: string): string {
  const action = (foundBy: string): string =>
    `SELECT 'action', ${foundBy}, NULL::text, a.seq::float8, NULL::float8, ${actionColumns("events")}`;
  return `
    DECLARE
      moment float8;
      ids text[] := ARRAY(SELECT jsonb_array_elements_text(request->'actions'));
    BEGIN
      ${takeLocks(schema)}
      moment := coalesce((request->'now')::float8, ${SERVER_NOW});

      RETURN QUERY ${row("time", { value: "moment" })}
        UNION ALL ${row("overdue")} WHERE EXISTS (SELECT FROM actions t WHERE t.due_at <= moment AND t.id <> ALL (ids))
        UNION ALL ${row("standby")} WHERE ${HAS_STANDBY}
        UNION ALL ${row("restored")} WHERE ${isRestored(schema)}
        UNION ALL ${row("receipt", { value: "t.number" })} FROM receipts t WHERE t.writer = request->>'node'
        UNION ALL ${row("setting", { name: "t.name", text: "t.value" })} FROM settings t;
      IF request ? 'actions' THEN RETURN QUERY ${action("NULL::text")} FROM actions a WHERE a.id = ANY (ids); END IF;
      IF request ? 'identities' THEN RETURN QUERY
        ${action("i.identity")} FROM jsonb_array_elements_text(request->'identities') r,
          LATERAL (SELECT * FROM identities i WHERE i.identity = r OFFSET 0) i,
          LATERAL (SELECT * FROM actions a WHERE a.id = i.action OFFSET 0) a;
      END IF;
      IF request ? 'sessions' THEN RETURN QUERY
        ${row("session", { name: "r.id", ref: "r.tenant", text: "t.state" })}
        FROM ${listed("sessions", "id text, tenant text")},
          LATERAL (SELECT * FROM sessions t WHERE t.id = r.id AND t.digest = ${digest("r.tenant")} OFFSET 0) t;
      END IF;
      IF request ? 'counters' THEN RETURN QUERY
        SELECT found.* FROM ${listed("counters", 'id text, "windowMs" float8')},
          LATERAL (SELECT * FROM counters t WHERE t.head = ${head("r.id")} AND t.digest = ${digest("r.id")} OFFSET 0) t,
          LATERAL (
            ${row("counter", { name: "r.id", value: "t.since", text: "t.total" })}
            UNION ALL ${row("lapsed", { name: "r.id", ref: "w.action", value: "w.at", text: "w.amount" })}
            FROM window_entries w WHERE w.digest = t.digest AND w.at > t.since AND w.at <= moment - r."windowMs"
          ) found;
      END IF;
      IF request ? 'entries' THEN RETURN QUERY
        ${row("entry", { name: "t.key", text: "t.text" })} FROM jsonb_array_elements_text(request->'entries') r,
          LATERAL (SELECT * FROM entries t WHERE t.head = ${head("r")} AND t.digest = ${digest("r")} OFFSET 0) t;
      END IF;
      IF request ? 'prefixes' THEN RETURN QUERY
        ${row("entry", { name: "t.key", text: "t.text" })} FROM ${listed("prefixes", "low text, high text")},
          LATERAL (SELECT * FROM entries t WHERE ${inRange("t", "key", "r.low", "r.high")} OFFSET 0) t;
      END IF;
    END`;
}
