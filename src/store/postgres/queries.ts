import {
  actionOrder,
  allOf,
  type Condition,
  following,
  ofTenant,
  orderBy,
  type Sql,
  scansOf,
  statesBelow,
} from "../queries.js";
import {
  actionColumns,
  contentSize,
  EVENT_COLUMNS,
  headColumns,
  listedColumns,
  loggedSize,
  MOST_PAGE_SIZE,
  onlyCell,
  storedEventReader,
  toAction,
  toActionHead,
  toEntry,
  toEventBody,
  toEventHead,
  toListedAction,
  toOverdueActions,
  toPauses,
  toSelectedState,
  toStatePage,
  toWindowEntry,
} from "../rows.js";
import { type EventQuery, type Page, prefixRange, type Reads, type StoredEvent } from "../store.js";
import type { Statement } from "./round-trip.js";
import type { Run } from "./server.js";
import { digest, head, inRange } from "./tables.js";
import { toStored } from "./text.js";

/** Runs a query on a connection for reads, retries it after a transient error, and turns its errors into the store's. */
export type Guard = <T>(query: (run: Run) => Promise<T>) => Promise<T>;

/**
 * The server may overrate a read's subqueries, and then spend far longer on compiling it than on running it. Without
 * statistics it takes any filter to be rare, and would sort the whole table to find one page.
 */
const PLANNING: Statement = {
  sql: `SELECT ${["jit", "enable_seqscan", "enable_bitmapscan"].map((name) => `set_config('${name}', 'off', true)`)}`,
  values: [],
};

export async function readPausesText(run: Run, schema: string): Promise<string | undefined> {
  return (await run<[string]>(`SELECT value FROM ${schema}.settings WHERE name = 'pauses'`))[0]?.[0];
}

/** Ends with the row that takes the sum of `size` past the bound. The server knows a size without fetching the text. */
function paged(columns: string, order: string, limit: number, rows: Sql): Sql {
  return (bind) => `
    SELECT ${columns} FROM (
      SELECT *, sum(size) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING) - size AS before FROM (${rows(bind)}) a
    ) a WHERE before <= ${MOST_PAGE_SIZE} ORDER BY ${order} LIMIT ${bind(limit)}`;
}

export function postgresReads(schema: string, guard: Guard, now: () => Promise<number>): Reads {
  const [actions, log] = [`${schema}.actions`, `${schema}.events`];
  const wholeAction = actionColumns(log);
  const actionSize = `octet_length(a.state) + ${contentSize(log)}`;
  const select = <Row extends unknown[], Item>(build: Sql, toItem: (row: Row) => Item): Promise<Item[]> =>
    guard(async (run) => {
      const values: string[] = [];
      const sql = build((value) => `$${values.push(toStored(String(value)))}`);
      return (await run<Row>([PLANNING, { sql, values }])).map(toItem);
    });

  const lastEventSeq = async (): Promise<number> =>
    (await select(() => `SELECT ${schema}.log_end()`, onlyCell<number>))[0] ?? 0;

  /**
   * Events are numbered before they are committed, so a gap may yet be filled. Where there is one, the page is read
   * again, up to a point behind which no writer is still at work.
   */
  async function withoutGaps<Row extends { seq: number }>(
    { after = 0 }: Page,
    read: (upTo?: number) => Promise<Row[]>,
  ): Promise<Row[]> {
    const rows = await read();
    return rows.every(({ seq }, index) => seq === after + index + 1) ? rows : read(await lastEventSeq());
  }

  function events(query: EventQuery): Promise<StoredEvent[]> {
    const { actionId, session, after = 0, upTo, limit } = query;
    const seq = actionId === undefined && session === undefined ? "e.seq" : "e.seq + 0";
    const conditions: Condition[] = [
      [`${seq} > ?`, after],
      [`${seq} <= ?`, upTo],
      ofTenant(query),
      ["e.action = ?", actionId],
      ["e.session = ?", session],
    ];
    const rows: Sql = (bind) => `
      SELECT a.id, a.tenant, a.session, a.status, a.state, a.content, a.charges, a.due_at, e.seq, e.hash, e.body,
        e.tenant AS event_tenant, e.session AS event_session, e.action, e.content AS event_content,
        coalesce(action_size, 0) + coalesce(octet_length(e.content), 0) AS size
      FROM (SELECT * FROM ${log} e WHERE ${allOf(conditions, bind)} ORDER BY ${seq} LIMIT ${bind(limit)}) e
      LEFT JOIN LATERAL (SELECT *, ${actionSize} AS action_size FROM ${actions} a WHERE a.id = e.action OFFSET 0) a ON TRUE`;
    const columns = `seq, event_tenant, event_session, action, body, hash, event_content, ${wholeAction}`;
    return select(paged(columns, "seq", limit, rows), storedEventReader());
  }

  return {
    action: async (id) =>
      (await select((bind) => `SELECT ${wholeAction} FROM ${actions} a WHERE id = ${bind(id)}`, toAction))[0],
    actions(query) {
      const size = query.withEvents
        ? `octet_length(a.state) + octet_length(a.content) + ${loggedSize(log)}`
        : actionSize;
      const rows: Sql = (bind) =>
        scansOf(query, actions)
          .map(({ index, conditions }) => {
            const order = actionOrder(query, index ? "a.seq + 0" : "a.seq");
            const isDue: Condition = [query.order === "expiry" ? "a.due_at IS NOT NULL" : "TRUE"];
            return `(
              SELECT a.*, ${size} AS size FROM ${actions} a
              WHERE ${allOf([...Object.values(conditions), isDue, following(order)], bind)}
              ORDER BY ${orderBy(order)} LIMIT ${bind(query.limit)})`;
          })
          .join(" UNION ALL ");
      const columns = listedColumns(log, query.withEvents);
      return select(paged(columns, orderBy(actionOrder(query)), query.limit, rows), toListedAction);
    },
    async actionHead(id) {
      const sql: Sql = (bind) => `SELECT ${headColumns(log)} FROM ${actions} a WHERE id = ${bind(id)}`;
      return (await select(sql, toActionHead))[0];
    },
    actionHeads: (status, { after = 0, limit }) =>
      select(
        (bind) => `
          SELECT ${headColumns(log)} FROM ${actions} a
          WHERE status = ${bind(status)} AND seq + 0 > ${bind(after)} ORDER BY seq + 0 LIMIT ${bind(limit)}`,
        toActionHead,
      ),
    actionStates: (query) =>
      select(
        (bind) => `${statesBelow(actions, log, "l.seq + 0", query)(bind)} LIMIT ${bind(query.limit)}`,
        toSelectedState,
      ).then(toStatePage),
    eventBodies: (actionIds, { after = 0, limit }) =>
      select(
        (bind) => `
          SELECT ${EVENT_COLUMNS} FROM json_array_elements_text(${bind(JSON.stringify(actionIds))}::json) wanted (id),
            LATERAL (SELECT * FROM ${log} WHERE action = wanted.id OFFSET 0) e
          WHERE e.seq > ${bind(after)} ORDER BY e.seq LIMIT ${bind(limit)}`,
        toEventBody,
      ),
    async countActions(selection) {
      const counts: Sql = (bind) =>
        scansOf(selection, actions)
          .map(({ conditions }) => `SELECT count(*) FROM ${actions} a WHERE ${allOf(Object.values(conditions), bind)}`)
          .join(" UNION ALL ");
      return (await select(counts, onlyCell<number>)).reduce((sum, count) => sum + count, 0);
    },
    // One action's events are committed in order, so they have no gap to fill.
    events: (query) =>
      (query.actionId ?? query.upTo) === undefined
        ? withoutGaps(query, (upTo) => events({ ...query, upTo }))
        : events(query),
    eventHeads: (page) =>
      withoutGaps(page, (upTo = Number.MAX_SAFE_INTEGER) =>
        select(
          (bind) => `
            SELECT seq, tenant, action FROM ${log}
            WHERE seq > ${bind(page.after)} AND seq <= ${bind(upTo)} ORDER BY seq LIMIT ${bind(page.limit)}`,
          toEventHead,
        ),
      ),
    lastEventSeq,
    async entry(key) {
      const byKey: Sql = (bind) => `
        SELECT text FROM ${schema}.entries WHERE head = ${head(`${bind(key)}::text`)} AND digest = ${digest(`${bind(key)}::text`)}`;
      return (await select(byKey, onlyCell<string>))[0];
    },
    entries({ prefix, after, limit }) {
      const [from, below] = prefixRange(prefix);
      const rows: Sql = (bind) => `
        SELECT key, text, octet_length(text) AS size FROM ${schema}.entries t
        WHERE ${inRange("t", "key", bind(after ?? from), bind(below))} AND ${allOf([["key <> ?", after]], bind)}
        ORDER BY head, key LIMIT ${bind(limit)}`;
      return select(paged("key, text", "key", limit, rows), toEntry);
    },
    windowEntries(counter, after, limit) {
      const entries: Sql = (bind) => `
        SELECT counter, at, action, amount FROM ${schema}.window_entries
        WHERE digest = ${digest(`${bind(counter)}::text`)} AND at > ${bind(after)} ORDER BY at, action LIMIT ${bind(limit)}`;
      return select(entries, toWindowEntry);
    },
    counterIds(prefix, limit, after) {
      const [from, below] = prefixRange(prefix);
      const ids: Sql = (bind) => `
        SELECT id FROM ${schema}.counters t
        WHERE ${inRange("t", "id", bind(after ?? from), bind(below))} AND id <> ${bind(after ?? "")}
        ORDER BY head, id LIMIT ${bind(limit)}`;
      return select(ids, onlyCell<string>);
    },
    async overdue(limit) {
      const time = await now();
      const rows: Sql = (bind) => `
        SELECT a.*, ${actionSize} AS size FROM ${actions} a
        WHERE due_at <= ${bind(time)} ORDER BY due_at LIMIT ${bind(limit)}`;
      return (await select(paged(wholeAction, "due_at", limit, rows), toOverdueActions)).flat();
    },
    document: async (digest) =>
      (
        await select((bind) => `SELECT text FROM ${schema}.documents WHERE digest = ${bind(digest)}`, onlyCell<string>)
      )[0],
    pauses: () => guard(async (run) => toPauses(await readPausesText(run, schema))),
  };
}
