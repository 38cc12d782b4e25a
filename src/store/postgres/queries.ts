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
import type { Run } from "./server.js";
import { inRange } from "./tables.js";
import { toStored } from "./text.js";

/** Gives a value a placeholder. */
type Bind = (value: string | number) => string;

const ACTION_SIZE = "octet_length(a.state) + octet_length(a.content)";
const ACTION_NAMES = ACTION_COLUMNS.replaceAll("a.", "");

/** Reads that need no lock, on one connection. */
export class Queries {
  readonly #run: Run;
  readonly #schema: string;

  constructor(run: Run, schema: string) {
    this.#run = run;
    this.#schema = schema;
  }

  async action(id: string): Promise<ActionRecord | undefined> {
    const [row] = await this.#select<ActionRow>(
      (bind) => `SELECT ${ACTION_COLUMNS} FROM ${this.#schema}.actions a WHERE id = ${bind(id)}`,
    );
    return row && toAction(row);
  }

  async actions(query: ActionQuery): Promise<Numbered<{ action: ActionRecord }>[]> {
    const { order = "oldest", after, afterDueAt, limit } = query;
    const direction = order === "newest" ? "DESC" : "";
    const merged = order === "expiry" ? "due_at, seq" : `seq ${direction}`;
    const rows = await this.#page<[...ActionRow, number]>(`${ACTION_NAMES}, seq`, merged, limit, (bind) => {
      const walks = selecting(query, bind).map(({ conditions, seq }) => {
        if (order === "expiry") {
          conditions.push("a.due_at IS NOT NULL");
          if (after !== undefined && afterDueAt !== undefined) {
            conditions.push(`(a.due_at, a.seq) > (${bind(afterDueAt)}, ${bind(after)})`);
          }
        } else if (after !== undefined) conditions.push(`${seq} ${order === "oldest" ? ">" : "<"} ${bind(after)}`);
        return `(
          SELECT ${ACTION_COLUMNS}, a.seq, ${ACTION_SIZE} AS size FROM ${this.#schema}.actions a
          WHERE ${conditions.join(" AND ")}
          ORDER BY ${order === "expiry" ? merged : `${seq} ${direction}`} LIMIT ${bind(limit)})`;
      });
      return walks.join(" UNION ALL ");
    });
    return rows.map((row) => ({ seq: row[4], action: toAction(row) }));
  }

  async actionHeads(status: Status, { after = 0, limit }: Page): Promise<ActionHead[]> {
    const rows = await this.#select<ActionHeadRow>(
      (bind) => `
        SELECT ${ACTION_HEAD_COLUMNS} FROM ${this.#schema}.actions
        WHERE status = ${bind(status)} AND seq + 0 > ${bind(after)} ORDER BY seq + 0 LIMIT ${bind(limit)}`,
    );
    return rows.map(toActionHead);
  }

  async countActions(selection: ActionSelection): Promise<number> {
    const [row] = await this.#select<[number]>((bind) => {
      const counts = selecting(selection, bind).map(
        ({ conditions }) => `(SELECT count(*) FROM ${this.#schema}.actions a WHERE ${conditions.join(" AND ")})`,
      );
      return `SELECT ${counts.join(" + ")}`;
    });
    return row?.[0] ?? 0;
  }

  /** One action's events are committed in order, so they have no gap to fill. */
  async events(query: EventQuery): Promise<StoredEvent[]> {
    const read = async (upTo = query.upTo): Promise<StoredEvent[]> =>
      (await this.#events({ ...query, upTo })).map(toStoredEvent);
    return (query.actionId ?? query.upTo) === undefined ? this.#withoutGaps(query, read) : read();
  }

  eventHeads(page: Required<Page>): Promise<EventHead[]> {
    return this.#withoutGaps(page, async (upTo = Number.MAX_SAFE_INTEGER) => {
      const rows = await this.#select<HeadRow>(
        (bind) => `
          SELECT seq, tenant, action FROM ${this.#schema}.events
          WHERE seq > ${bind(page.after)} AND seq <= ${bind(upTo)} ORDER BY seq LIMIT ${bind(page.limit)}`,
      );
      return rows.map(toEventHead);
    });
  }

  async lastEventSeq(): Promise<number> {
    return (await this.#run<[number]>(`SELECT ${this.#schema}.log_end()`))[0]?.[0] ?? 0;
  }

  async entries({ prefix, after, limit }: EntryQuery): Promise<Entry[]> {
    const [from, below] = prefixRange(prefix);
    const rows = await this.#page<[string, string]>("key, text", "key", limit, (bind) => {
      const start = bind(after ?? from);
      return `
        SELECT key, text, octet_length(text) AS size FROM ${this.#schema}.entries t
        WHERE ${inRange("t", "key", start, bind(below))} ${after === undefined ? "" : `AND key <> ${start}`}
        ORDER BY head, key LIMIT ${bind(limit)}`;
    });
    return rows.map(([key, text]) => ({ key, text }));
  }

  async counterIds(prefix: string, limit: number): Promise<string[]> {
    const [from, below] = prefixRange(prefix);
    const rows = await this.#select<[string]>(
      (bind) => `
        SELECT id FROM ${this.#schema}.counters t WHERE ${inRange("t", "id", bind(from), bind(below))}
        ORDER BY head, id LIMIT ${bind(limit)}`,
    );
    return rows.flat();
  }

  async overdue(now: number, limit: number): Promise<ActionRecord[]> {
    const select = (bind: Bind): string => `
      SELECT ${ACTION_COLUMNS}, ${ACTION_SIZE} AS size FROM ${this.#schema}.actions a
      WHERE due_at <= ${bind(now)} ORDER BY due_at LIMIT ${bind(limit)}`;
    return (await this.#page<ActionRow>(ACTION_NAMES, "due_at", limit, select)).map(toAction);
  }

  async document(digest: string): Promise<string | undefined> {
    const select = (bind: Bind): string => `SELECT text FROM ${this.#schema}.documents WHERE digest = ${bind(digest)}`;
    return (await this.#select<[string]>(select))[0]?.[0];
  }

  async pausesText(): Promise<string | undefined> {
    return (await this.#run<[string]>(`SELECT value FROM ${this.#schema}.settings WHERE name = 'pauses'`))[0]?.[0];
  }

  async pauses(): Promise<Pause[]> {
    return JSON.parse((await this.pausesText()) ?? "[]");
  }

  /**
   * Events are numbered before they are committed, so a gap may yet be filled. Where there is one, the page is read
   * again, up to a point behind which no writer is still at work.
   */
  async #withoutGaps<Row extends { seq: number }>(
    { after = 0 }: Page,
    read: (upTo?: number) => Promise<Row[]>,
  ): Promise<Row[]> {
    const rows = await read();
    return rows.every(({ seq }, index) => seq === after + index + 1) ? rows : read(await this.lastEventSeq());
  }

  #events({ actionId, session, tenant, after = 0, upTo, limit }: EventQuery): Promise<EventRow[]> {
    const seq = actionId === undefined && session === undefined ? "e.seq" : "e.seq + 0";
    return this.#page<EventRow>(`${ACTION_NAMES}, seq, hash, body, event_content`, "seq", limit, (bind) => {
      const conditions = [`${seq} > ${bind(after)}`];
      if (upTo !== undefined) conditions.push(`${seq} <= ${bind(upTo)}`);
      if (tenant !== undefined) conditions.push(`(e.tenant = ${bind(tenant)} OR e.action IS NULL)`);
      if (actionId !== undefined) conditions.push(`e.action = ${bind(actionId)}`);
      if (session !== undefined) conditions.push(`e.session = ${bind(session)}`);
      return `
        SELECT ${ACTION_COLUMNS}, e.seq, e.hash, e.body, e.content AS event_content,
          coalesce(${ACTION_SIZE}, 0) + coalesce(octet_length(e.content), 0) AS size
        FROM (SELECT * FROM ${this.#schema}.events e WHERE ${conditions.join(" AND ")} ORDER BY ${seq} LIMIT ${bind(limit)}) e
        LEFT JOIN LATERAL (SELECT * FROM ${this.#schema}.actions a WHERE a.id = e.action OFFSET 0) a ON TRUE`;
    });
  }

  /** Ends with the row that takes the sum of `size` past the bound. The server knows a size without fetching the text. */
  #page<Row extends unknown[]>(
    columns: string,
    order: string,
    limit: number,
    select: (bind: Bind) => string,
  ): Promise<Row[]> {
    return this.#select(
      (bind) => `
        SELECT ${columns} FROM (
          SELECT *, sum(size) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING) - size AS before FROM (${select(bind)}) found
        ) page WHERE before <= ${MOST_PAGE_SIZE} ORDER BY ${order} LIMIT ${bind(limit)}`,
    );
  }

  #select<Row extends unknown[]>(build: (bind: Bind) => string): Promise<Row[]> {
    const values: (string | number)[] = [];
    const sql = build((value) => `$${values.push(typeof value === "string" ? toStored(value) : value)}`);
    return this.#run(sql, values);
  }
}

/** The index walks that together find the selection, each with the expression that its index is ordered by. */
function selecting(selection: ActionSelection, bind: Bind): { conditions: string[]; seq: string }[] {
  const { statuses, tenant, session, tool, principal } = selection;
  const shared = Object.entries({ tenant, session, tool, principal }).flatMap(([column, value]) =>
    value === undefined ? [] : `a.${column} = ${bind(value)}`,
  );
  const isNarrow = session !== undefined || (tenant !== undefined && tenant !== "default");
  if (statuses?.length === 0) return [{ conditions: ["FALSE", ...shared], seq: "a.seq" }];
  return [...new Set(statuses ?? [undefined])].map((status) => ({
    conditions: [status === undefined ? "TRUE" : `a.status = ${bind(status)}`, ...shared],
    seq: isNarrow || (status !== undefined && status !== "executed") ? "a.seq + 0" : "a.seq",
  }));
}
