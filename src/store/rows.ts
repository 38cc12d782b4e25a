import type { ActionRecord, ActionState } from "../core/action.js";
import type { ActionEventBody, ParsedEvent, Projection } from "../core/events.js";
import type { RawAction, RawEvent, RawHead } from "../core/integrity.js";
import type { Status } from "../core/lifecycle.js";
import type { Pause } from "../core/pause.js";
import type { Entry, MeterTable, WindowEntry } from "../core/step.js";
import { asProposed, eventsIn, fromEvents, logOf, NO_COPY, needsCopy, unpackBody } from "./compact.js";
import type { ActionHead, EventHead, ListedAction, Numbered, StatePage, StoredEvent } from "./store.js";

/** A page ends with the row that takes its text past this size. */
export const MOST_PAGE_SIZE = 1024 * 1024;

/** The length of a row's text. */
export function sizeOf(row: readonly unknown[]): number {
  return row.reduce<number>((size, cell) => size + (typeof cell === "string" ? cell.length : 0), 0);
}

export const onlyCell = <Cell>([cell]: [Cell]): Cell => cell;
export const toEntry = ([key, text]: [string, string]): Entry => ({ key, text });
export const toPauses = (text = "[]"): Pause[] => JSON.parse(text);
export const toMeterTable = (text = '{"version":0,"meters":[]}'): MeterTable => JSON.parse(text);

export function toWindowEntry([counter, at, actionId, amount]: [string, number, string, string]): WindowEntry {
  return { counter, at, actionId, amount };
}

/** SQL for an `ActionRow` of the action `a`. `events` names that table. */
export function actionColumns(events: string): string {
  return columnsWith(`CASE WHEN a.state = '' THEN ${logOf(events)} ELSE a.content END`);
}

function columnsWith(content: string): string {
  return `a.id, a.tenant, a.session, a.status, a.state, ${content}, a.charges, a.due_at`;
}

/** SQL for the size of the action `a`'s content, which a store knows without fetching it. */
export function contentSize(events: string): string {
  return `CASE WHEN a.state = '' THEN ${loggedSize(events)} ELSE octet_length(a.content) END`;
}

/** The same for the content of all its events. */
export function loggedSize(events: string): string {
  return `coalesce((SELECT sum(octet_length(l.content)) FROM ${events} l WHERE l.action = a.id), 0)`;
}

/** If the row holds no copy of its action, `content` has its events, as `logOf` gives them. */
export type ActionRow = [
  id: string,
  tenant: string,
  session: string,
  status: string,
  state: string,
  content: string,
  charges: string,
  dueAt: number | null,
];

/** The `state` and `content` that an action's row is given. */
export function copyOf({ state, content }: Projection): [state: string, content: string] {
  return needsCopy(state) ? [JSON.stringify(state), JSON.stringify(content)] : [NO_COPY, NO_COPY];
}

/** Whatever keeps an action's rows from being read, the error names that action. */
function reading<T>(actionId: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new Error(`action ${actionId} is damaged, so run countersign verify`, { cause });
  }
}

/** `events` are the action's, where they were read apart from its row. */
function toRecord(row: [...ActionRow, ...unknown[]], events?: ParsedEvent[]): ActionRecord {
  const [actionId, tenant, session, status, stateText, contentText, charges, dueAt] = row;
  const { state, content }: Projection =
    stateText === NO_COPY
      ? fromEvents(events ?? eventsIn(contentText, { tenant, session, actionId }), status)
      : { state: JSON.parse(stateText), content: JSON.parse(contentText) };
  return { state, content, charges: JSON.parse(charges), dueAt };
}

export function toAction(row: [...ActionRow, ...unknown[]]): ActionRecord {
  return reading(row[0], () => toRecord(row));
}

/** None if the row cannot be read. Every proposal waits for the overdue actions, so a damaged one would stop them all. */
export function toOverdueActions(row: ActionRow): ActionRecord[] {
  try {
    return [toAction(row)];
  } catch {
    return [];
  }
}

/** SQL for a `ListedRow` of the action `a`. */
export function listedColumns(events: string, withEvents: boolean | undefined): string {
  return withEvents ? `${columnsWith("a.content")}, a.seq, ${logOf(events)}` : `${actionColumns(events)}, a.seq, NULL`;
}

type ListedRow = [...ActionRow, seq: number, log: string | null];

export function toListedAction(row: ListedRow): ListedAction {
  const [actionId, tenant, session, , , , , , seq, log] = row;
  return reading(actionId, () => {
    const events = log === null ? undefined : eventsIn(log, { tenant, session, actionId });
    return { seq, action: toRecord(row, events), events };
  });
}

/** SQL for a `StateRow` of the action `a`. `seq` orders the events `l` by their index of actions. */
export function stateColumns(events: string, seq: string, isSelected: string): string {
  const first = `SELECT l.body FROM ${events} l WHERE l.action = a.id ORDER BY ${seq} LIMIT 1`;
  return `a.id, a.tenant, a.session, CASE WHEN ${isSelected} THEN a.state END, CASE WHEN a.state = '' THEN (${first}) END`;
}

/** Its state is null if the query does not select it. */
type StateRow = [id: string, tenant: string, session: string, state: string | null, firstBody: string | null];

export function toSelectedState([id, tenant, session, text, firstBody]: StateRow): [id: string, state?: ActionState] {
  if (text === null) return [id];
  const filing = { tenant, session, actionId: id };
  return [id, reading(id, () => (text === NO_COPY ? asProposed(String(firstBody), filing) : JSON.parse(text)))];
}

export function toStatePage(rows: [id: string, state?: ActionState][]): StatePage {
  return { states: rows.flatMap(([, state]) => state ?? []), lastId: rows.at(-1)?.[0] };
}

/** SQL for an `EventRow` of the event `e`. */
export const EVENT_COLUMNS = "e.seq, e.tenant, e.session, e.action, e.body";

type EventRow = [seq: number, tenant: string, session: string, actionId: string | null, body: string];

function bodyTextOf([, tenant, session, actionId, body]: [...EventRow, ...unknown[]]): string {
  return unpackBody(body, { tenant, session, actionId });
}

export function toEventBody(row: EventRow): Numbered<{ body: ActionEventBody }> {
  return { seq: row[0], body: JSON.parse(bodyTextOf(row)) };
}

/** Its action's columns are null where it has none. */
type StoredEventRow = [...EventRow, hash: string, content: string | null, ...ActionRow];

/** Reads the rows of one query. Each action is rebuilt once, however many of its events they hold. */
export function storedEventReader(): (row: StoredEventRow) => StoredEvent {
  const actions = new Map<string, ActionRecord>();
  return (row) => {
    const [seq, , , , , hash, contentText, ...actionRow] = row;
    const [actionId] = actionRow;
    if (actionId !== null && !actions.has(actionId)) actions.set(actionId, toAction(actionRow));
    const bodyText = bodyTextOf(row);
    return { seq, event: { body: JSON.parse(bodyText), bodyText, contentText, hash }, action: actions.get(actionId) };
  };
}

export function headColumns(events: string): string {
  return `a.seq, a.id, a.tenant, a.session, a.tool, a.principal, a.status, ${contentSize(events)}`;
}

type ActionHeadRow = [number, string, string, string, string, string, Status, number];

export function toActionHead([seq, id, tenant, session, tool, principal, status, bytes]: ActionHeadRow): ActionHead {
  return { seq, id, tenant, session, tool, principal, status, bytes };
}

export function toEventHead([seq, tenant, actionId]: [number, string, string | null]): EventHead {
  return { seq, tenant, actionId };
}

export type ChainRow = [
  session: string,
  seq: number,
  tenant: string,
  actionId: string | null,
  hash: string | null,
  text: string,
];
export type HistoryRow = [string, number, string, string, string, string, string | null, string | null, string];

export function toChainItem([session, seq, tenant, actionId, hash, text]: ChainRow): RawHead | RawEvent {
  if (hash === null) return { kind: "head", tenant, session, stateText: text };
  return toRawEvent([seq, tenant, session, actionId, text], hash, null);
}

export function toHistoryItem(row: HistoryRow): RawAction | RawEvent {
  const [actionId, seq, tenant, session, toolOrHash, text, contentText, status, principal] = row;
  if (status === null) return toRawEvent([seq, tenant, session, actionId, text], toolOrHash, contentText);
  const copy = text === NO_COPY ? undefined : { stateText: text, contentText: contentText ?? "" };
  return { kind: "action", actionId, tenant, session, tool: toolOrHash, principal, status, copy };
}

function toRawEvent(row: EventRow, hash: string, contentText: string | null): RawEvent {
  const [seq, tenant, session, actionId] = row;
  return { kind: "event", seq, tenant, session, actionId, hash, bodyText: bodyTextOf(row), contentText };
}
