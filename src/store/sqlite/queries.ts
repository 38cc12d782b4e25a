import { actionOrder, allOf, type Condition, following, ofTenant, orderBy, type Sql, scansOf } from "../queries.js";
import {
  ACTION_COLUMNS,
  ACTION_HEAD_COLUMNS,
  MOST_PAGE_SIZE,
  onlyCell,
  sizeOf,
  toAction,
  toActionHead,
  toEntry,
  toEventHead,
  toNumberedAction,
  toPauses,
  toStoredEvent,
} from "../rows.js";
import { type ActionQuery, type ActionSelection, prefixRange, type Reads } from "../store.js";
import type { Database, Statement } from "./driver.js";

/** Runs a query once the ledger is known to be usable, and turns its errors into the store's. */
export type Guard = <T>(query: () => T) => Promise<T>;

/** SQLite uses a partial index only when the query repeats its condition. */
const INDEX_CONDITIONS = {
  session: "TRUE",
  status: "a.status <> 'executed'",
  tenant: "a.tenant <> 'default'",
  due: "a.due_at IS NOT NULL",
};

export function readPausesText(database: Database): string | undefined {
  return database.prepare<[], string>("SELECT value FROM settings WHERE name = 'pauses'").pluck().get();
}

export function sqliteReads(database: Database, guard: Guard, now: () => number): Reads {
  const statements = new Map<string, Statement>();

  /** Ends with the row that takes the page past its size. */
  function rowsOf<Row extends unknown[]>(build: Sql): Row[] {
    const values: unknown[] = [];
    const sql = build((value) => {
      values.push(value);
      return "?";
    });
    const statement = statements.get(sql) ?? database.prepare(sql).raw();
    statements.set(sql, statement);
    const rows: Row[] = [];
    let size = 0;
    for (const row of (statement as Statement<Row>).iterate(values)) {
      rows.push(row);
      size += sizeOf(row);
      if (size > MOST_PAGE_SIZE) break;
    }
    return rows;
  }

  const first = <Row extends unknown[], Item>(build: Sql, toItem: (row: Row) => Item): Promise<Item | undefined> =>
    guard(() => rowsOf<Row>(build).map(toItem)[0]);

  const page = <Row extends unknown[], Item>(build: Sql, limit: number, toItem: (row: Row) => Item): Promise<Item[]> =>
    guard(() => rowsOf<Row>((bind) => `${build(bind)} LIMIT ${bind(limit)}`).map(toItem));

  const actionsOf =
    (columns: string, selection: ActionSelection, query: Partial<ActionQuery> = {}): Sql =>
    (bind) =>
      scansOf(selection)
        .map((scan) => {
          const index = query.order === "expiry" ? "due" : scan.index;
          const conditions: Condition[] = [[index ? INDEX_CONDITIONS[index] : "TRUE"], following(actionOrder(query))];
          return `SELECT ${columns} FROM actions a ${index ? `INDEXED BY actions_by_${index}` : "NOT INDEXED"}
            WHERE ${allOf([...conditions, ...Object.values(scan.conditions)], bind)}`;
        })
        .join(" UNION ALL ");

  return {
    action: (id) => first((bind) => `SELECT ${ACTION_COLUMNS} FROM actions a WHERE id = ${bind(id)}`, toAction),
    actions: (query) =>
      page(
        (bind) =>
          `${actionsOf(`${ACTION_COLUMNS}, a.seq`, query, query)(bind)} ORDER BY ${orderBy(actionOrder(query))}`,
        query.limit,
        toNumberedAction,
      ),
    actionHeads: (status, { after, limit }) =>
      page(
        (bind) => `${actionsOf(ACTION_HEAD_COLUMNS, { statuses: [status] }, { after })(bind)} ORDER BY seq`,
        limit,
        toActionHead,
      ),
    countActions: (selection) =>
      guard(() => rowsOf<[number]>(actionsOf("count(*)", selection)).reduce((sum, [count]) => sum + count, 0)),
    events(query) {
      const { actionId, session, after, upTo, limit } = query;
      const conditions: Condition[] = [
        ["e.seq > ?", after],
        ["e.seq <= ?", upTo],
        ofTenant(query),
        ["e.action = ?", actionId],
        // The plus keeps SQLite on the narrower index.
        [actionId === undefined ? "e.session = ?" : "+e.session = ?", session],
      ];
      const select: Sql = (bind) => `
        SELECT ${ACTION_COLUMNS}, e.seq, e.hash, e.body, e.content FROM events e LEFT JOIN actions a ON a.id = e.action
        WHERE ${allOf(conditions, bind)} ORDER BY e.seq`;
      return page(select, limit, toStoredEvent);
    },
    eventHeads: ({ after, limit }) =>
      page(
        (bind) => `SELECT seq, tenant, action FROM events WHERE seq > ${bind(after)} ORDER BY seq`,
        limit,
        toEventHead,
      ),
    lastEventSeq: () => guard(() => rowsOf<[number | null]>(() => "SELECT max(seq) FROM events")[0]?.[0] ?? 0),
    entries({ prefix, after, limit }) {
      const [from, below] = prefixRange(prefix);
      const range: Condition[] = [after === undefined ? ["key >= ?", from] : ["key > ?", after], ["key < ?", below]];
      return page((bind) => `SELECT key, text FROM entries WHERE ${allOf(range, bind)} ORDER BY key`, limit, toEntry);
    },
    counterIds(prefix, limit) {
      const range: Condition = ["id >= ? AND id < ?", ...prefixRange(prefix)];
      return page(
        (bind) => `SELECT id FROM counters WHERE ${allOf([range], bind)} ORDER BY id`,
        limit,
        onlyCell<string>,
      );
    },
    overdue: (limit) =>
      page(
        (bind) => `SELECT ${ACTION_COLUMNS} FROM actions a WHERE due_at <= ${bind(now())} ORDER BY due_at`,
        limit,
        toAction,
      ),
    document: (digest) =>
      first((bind) => `SELECT text FROM documents WHERE digest = ${bind(digest)}`, onlyCell<string>),
    pauses: () =>
      guard(() => toPauses(rowsOf<[string]>(() => "SELECT value FROM settings WHERE name = 'pauses'")[0]?.[0])),
  };
}
