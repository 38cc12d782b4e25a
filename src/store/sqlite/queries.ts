import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import type { Pause } from "../../core/pause.js";
import type { Entry } from "../../core/step.js";
import {
  ACTION_COLUMNS,
  ACTION_HEAD_COLUMNS,
  type ActionHeadRow,
  type ActionRow,
  type EventRow,
  type HeadRow,
  MOST_PAGE_SIZE,
  toAction,
  toActionHead,
  toEventHead,
  toStoredEvent,
} from "../rows.js";
import {
  type ActionHead,
  type ActionQuery,
  type ActionSelection,
  type EntryQuery,
  type EventHead,
  type EventQuery,
  type Numbered,
  type Page,
  prefixRange,
  type StoredEvent,
} from "../store.js";
import type { Database, Statement } from "./driver.js";

/** SQL, and the values of its placeholders. It is left out when one of them is undefined. */
type Condition = [sql: string, ...values: (string | number | undefined)[]];

const ORDERS = { oldest: "a.seq", newest: "a.seq DESC", expiry: "a.due_at, a.seq" };

/** Reads that need no lock. */
export class Queries {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  action(id: string): ActionRecord | undefined {
    const row = this.#prepare<ActionRow>(`SELECT ${ACTION_COLUMNS} FROM actions a WHERE id = ?`).get(id);
    return row && toAction(row);
  }

  actions(query: ActionQuery): Numbered<{ action: ActionRecord }>[] {
    const { order = "oldest", after, afterDueAt, limit } = query;
    const { source, conditions } = selecting(query, order === "expiry");
    const place: Condition =
      order === "expiry"
        ? ["(a.due_at, a.seq) > (?, ?)", afterDueAt, after]
        : [`a.seq ${order === "oldest" ? ">" : "<"} ?`, after];
    const select = `SELECT ${ACTION_COLUMNS}, a.seq FROM ${source} WHERE`;
    const rows = this.#page<[...ActionRow, number]>(select, [...conditions, place], ORDERS[order], limit);
    return rows.map((row) => ({ seq: row[4], action: toAction(row) }));
  }

  actionHeads(status: Status, { after, limit }: Page): ActionHead[] {
    const { source, conditions } = selecting({ statuses: [status] }, false);
    const select = `SELECT ${ACTION_HEAD_COLUMNS} FROM ${source} WHERE`;
    return this.#page<ActionHeadRow>(select, [...conditions, ["seq > ?", after]], "seq", limit).map(toActionHead);
  }

  countActions(selection: ActionSelection): number {
    const { source, conditions } = selecting(selection, false);
    return this.#page<[number]>(`SELECT count(*) FROM ${source} WHERE`, conditions, "1", 1)[0]?.[0] ?? 0;
  }

  lastEventSeq(): number {
    return this.#prepare<[number | null]>("SELECT max(seq) FROM events").get()?.[0] ?? 0;
  }

  entries({ prefix, after, limit }: EntryQuery): Entry[] {
    const [from, below] = prefixRange(prefix);
    const range: Condition[] = [after === undefined ? ["key >= ?", from] : ["key > ?", after], ["key < ?", below]];
    const rows = this.#page<[string, string]>("SELECT key, text FROM entries WHERE", range, "key", limit);
    return rows.map(([key, text]) => ({ key, text }));
  }

  counterIds(prefix: string, limit: number): string[] {
    const range: Condition = ["id >= ? AND id < ?", ...prefixRange(prefix)];
    return this.#page<[string]>("SELECT id FROM counters WHERE", [range], "id", limit).flat();
  }

  events(query: EventQuery): StoredEvent[] {
    const conditions: Condition[] = [
      ["e.seq > ?", query.after ?? 0],
      ["e.seq <= ?", query.upTo],
      ["(e.tenant = ? OR e.action IS NULL)", query.tenant],
      ["e.action = ?", query.actionId],
      // The plus keeps SQLite on the narrower index.
      [query.actionId === undefined ? "e.session = ?" : "+e.session = ?", query.session],
    ];
    const select = `SELECT ${ACTION_COLUMNS}, e.seq, e.hash, e.body, e.content FROM events e LEFT JOIN actions a ON a.id = e.action WHERE`;
    return this.#page<EventRow>(select, conditions, "e.seq", query.limit).map(toStoredEvent);
  }

  eventHeads({ after, limit }: Required<Page>): EventHead[] {
    const select = "SELECT seq, tenant, action FROM events WHERE";
    return this.#page<HeadRow>(select, [["seq > ?", after]], "seq", limit).map(toEventHead);
  }

  overdue(now: number, limit: number): ActionRecord[] {
    const select = `SELECT ${ACTION_COLUMNS} FROM actions a WHERE`;
    return this.#page<ActionRow>(select, [["a.due_at <= ?", now]], "a.due_at", limit).map(toAction);
  }

  document(digest: string): string | undefined {
    return this.#prepare<[string]>("SELECT text FROM documents WHERE digest = ?").get(digest)?.[0];
  }

  pauses(): Pause[] {
    return JSON.parse(this.#prepare<[string]>("SELECT value FROM settings WHERE name = 'pauses'").get()?.[0] ?? "[]");
  }

  #page<Row extends unknown[]>(select: string, conditions: Condition[], order: string, limit: number): Row[] {
    const given = conditions.filter((condition) => !condition.includes(undefined));
    const sql = `${select} ${given.map(([condition]) => condition).join(" AND ") || "TRUE"} ORDER BY ${order} LIMIT ?`;
    const rows: Row[] = [];
    let characters = 0;
    for (const row of this.#prepare<Row>(sql).iterate(...given.flatMap(([, ...values]) => values), limit)) {
      rows.push(row);
      for (const cell of row) if (typeof cell === "string") characters += cell.length;
      if (characters > MOST_PAGE_SIZE) break;
    }
    return rows;
  }

  #prepare<Row>(sql: string): Statement<Row> {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql).raw();
      this.#statements.set(sql, statement);
    }
    return statement as Statement<Row>;
  }
}

// SQLite uses a partial index only when the query repeats its condition.
function selecting(selection: ActionSelection, byDue: boolean): { source: string; conditions: Condition[] } {
  const { statuses, tenant, session, tool, principal } = selection;
  const conditions: Condition[] = [
    ["a.tenant = ?", tenant],
    ["a.session = ?", session],
    ["a.tool = ?", tool],
    ["a.principal = ?", principal],
    statuses?.length === 1
      ? ["a.status = ?", statuses[0]]
      : ["a.status IN (SELECT value FROM json_each(?))", statuses && JSON.stringify(statuses)],
  ];
  const through = (index: string, condition: string): ReturnType<typeof selecting> => ({
    source: `actions a INDEXED BY ${index}`,
    conditions: [[condition], ...conditions],
  });
  if (byDue) return through("actions_by_due", "a.due_at IS NOT NULL");
  if (session !== undefined) return through("actions_by_session", "TRUE");
  if (statuses && !statuses.includes("executed")) return through("actions_by_status", "a.status <> 'executed'");
  if (tenant !== undefined && tenant !== "default") return through("actions_by_tenant", "a.tenant <> 'default'");
  return { source: "actions a", conditions };
}
