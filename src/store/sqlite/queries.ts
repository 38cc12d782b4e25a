import { actionOrder, allOf, type Condition, ofTenant, type Sql, scansOf, statesBelow } from "../queries.js";
import {
  actionColumns,
  EVENT_COLUMNS,
  headColumns,
  listedColumns,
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
import { type ActionSelection, type EventQuery, prefixRange, type Reads } from "../store.js";
import type { Database } from "./driver.js";
import { type Guard, type Scan, Scanner } from "./scan.js";

/** SQLite uses a partial index only when the query repeats its condition. */
const INDEX_CONDITIONS = {
  session: "TRUE",
  status: "a.status <> 'executed'",
  tenant: "a.tenant <> 'default'",
  due: "a.due_at IS NOT NULL",
};

const ACTION_COLUMNS = actionColumns("events");
const HEAD_COLUMNS = headColumns("events");

const PAUSES = "SELECT value FROM settings WHERE name = 'pauses'";

export function readPausesText(database: Database): string | undefined {
  return database.prepare<[], string>(PAUSES).pluck().get();
}

function actionScans(selection: ActionSelection, isByExpiry = false): Scan[] {
  return scansOf(selection).map(({ index: chosen, conditions }) => {
    const index = isByExpiry ? "due" : chosen;
    const all = Object.values(conditions);
    if (index === undefined) return { source: "actions a NOT INDEXED", seek: [], filters: all };
    const indexed = index === "due" ? [] : [conditions[index]];
    return {
      source: `actions a INDEXED BY actions_by_${index}`,
      seek: [[INDEX_CONDITIONS[index]], ...indexed],
      filters: all.filter((condition) => !indexed.includes(condition)),
    };
  });
}

function eventScan(query: EventQuery): Scan {
  const { actionId, session, upTo } = query;
  const join = "LEFT JOIN actions a ON a.id = e.action";
  const inSession: Condition = ["e.session = ?", session];
  const bound: Condition = ["e.seq <= ?", upTo];
  if (actionId === undefined) return { source: "events e", join, seek: [inSession, bound], filters: [ofTenant(query)] };
  const source = "events e INDEXED BY events_by_action";
  return { source, join, seek: [["e.action = ?", actionId], bound], filters: [inSession, ofTenant(query)] };
}

export function sqliteReads(database: Database, guard: Guard, now: () => number): Reads {
  const scanner = new Scanner(database, guard);
  return {
    action: (id) => scanner.first((bind) => `SELECT ${ACTION_COLUMNS} FROM actions a WHERE id = ${bind(id)}`, toAction),
    actions(query) {
      const scans = actionScans(query, query.order === "expiry");
      const columns = listedColumns("events", query.withEvents);
      return scanner.find(columns, scans, actionOrder(query), query.limit, toListedAction);
    },
    actionHead: (id) =>
      scanner.first((bind) => `SELECT ${HEAD_COLUMNS} FROM actions a WHERE id = ${bind(id)}`, toActionHead),
    actionHeads: (status, page) =>
      scanner.find(HEAD_COLUMNS, actionScans({ statuses: [status] }), actionOrder(page), page.limit, toActionHead),
    actionStates: (query) =>
      scanner.page(statesBelow("actions", "events", "l.seq", query), query.limit, toSelectedState).then(toStatePage),
    eventBodies(actionIds, { after = 0, limit }) {
      const bodies: Sql = (bind) => `
        SELECT ${EVENT_COLUMNS} FROM events e INDEXED BY events_by_action
        WHERE action IN (SELECT value FROM json_each(${bind(JSON.stringify(actionIds))})) AND seq > ${bind(after)}
        ORDER BY seq`;
      return scanner.page(bodies, limit, toEventBody);
    },
    countActions: (selection) => scanner.count(actionScans(selection), actionOrder({})),
    events(query) {
      const columns = `${EVENT_COLUMNS}, e.hash, e.content, ${ACTION_COLUMNS}`;
      const order = { columns: ["e.seq"], after: [query.after] };
      return scanner.find(columns, [eventScan(query)], order, query.limit, storedEventReader());
    },
    eventHeads({ after, limit }) {
      const heads: Sql = (bind) => `SELECT seq, tenant, action FROM events WHERE seq > ${bind(after)} ORDER BY seq`;
      return scanner.page(heads, limit, toEventHead);
    },
    lastEventSeq: async () => (await scanner.first(() => "SELECT max(seq) FROM events", onlyCell<number | null>)) ?? 0,
    entry: (key) => scanner.first((bind) => `SELECT text FROM entries WHERE key = ${bind(key)}`, onlyCell<string>),
    entries({ prefix, after, limit }) {
      const [from, below] = prefixRange(prefix);
      const range: Condition[] = [after === undefined ? ["key >= ?", from] : ["key > ?", after], ["key < ?", below]];
      const entries: Sql = (bind) => `SELECT key, text FROM entries WHERE ${allOf(range, bind)} ORDER BY key`;
      return scanner.page(entries, limit, toEntry);
    },
    counterIds(prefix, limit, after) {
      const [from, below] = prefixRange(prefix);
      const range: Condition = [`id ${after ? ">" : ">="} ? AND id < ?`, after ?? from, below];
      const ids: Sql = (bind) => `SELECT id FROM counters WHERE ${allOf([range], bind)} ORDER BY id`;
      return scanner.page(ids, limit, onlyCell<string>);
    },
    windowEntries(counter, after, limit) {
      const later: Condition = ["counter = ? AND at > ?", counter, after];
      const entries: Sql = (bind) =>
        `SELECT counter, at, action, amount FROM window_entries WHERE ${allOf([later], bind)} ORDER BY at, action`;
      return scanner.page(entries, limit, toWindowEntry);
    },
    async overdue(limit) {
      const due: Sql = (bind) =>
        `SELECT ${ACTION_COLUMNS} FROM actions a WHERE due_at <= ${bind(now())} ORDER BY due_at`;
      return (await scanner.page(due, limit, toOverdueActions)).flat();
    },
    document: (digest) =>
      scanner.first((bind) => `SELECT text FROM documents WHERE digest = ${bind(digest)}`, onlyCell<string>),
    pauses: async () =>
      (await scanner.first(
        () => PAUSES,
        ([text]: [string]) => toPauses(text),
      )) ?? [],
  };
}
