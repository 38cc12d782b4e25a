import type { ActionRecord } from "../core/action.js";
import type { ActionEventBody } from "../core/events.js";
import type { RawAction, RawEvent, RawHead } from "../core/integrity.js";
import type { Status } from "../core/lifecycle.js";
import type { Pause } from "../core/pause.js";
import type { Entry, MeterTable, WindowEntry } from "../core/step.js";
import type { ActionHead, EventHead, Numbered, StatePage, StoredEvent } from "./store.js";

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

export const ACTION_COLUMNS = "a.state, a.content, a.charges, a.due_at";

export type ActionRow = [state: string, content: string, charges: string, dueAt: number | null];

export function toAction([state, content, charges, dueAt]: [...ActionRow, ...unknown[]]): ActionRecord {
  return { state: JSON.parse(state), content: JSON.parse(content), charges: JSON.parse(charges), dueAt };
}

export function toNumberedAction(row: [...ActionRow, seq: number]): Numbered<{ action: ActionRecord }> {
  return { seq: row[4], action: toAction(row) };
}

/** Its state is null if the query does not select it. */
export type StateRow = [id: string, state: string | null];

export function toStatePage(rows: StateRow[]): StatePage {
  return { states: rows.flatMap(([, state]) => (state === null ? [] : JSON.parse(state))), lastId: rows.at(-1)?.[0] };
}

export function toEventBody([seq, body]: [number, string]): Numbered<{ body: ActionEventBody }> {
  return { seq, body: JSON.parse(body) };
}

/** Its action's columns are null where it has none. */
type EventRow = [...ActionRow, seq: number, hash: string, body: string, content: string | null];

export function toStoredEvent(row: EventRow): StoredEvent {
  const [, , , , seq, hash, bodyText, contentText] = row;
  return {
    seq,
    event: { body: JSON.parse(bodyText), bodyText, contentText, hash },
    action: row[0] === null ? undefined : toAction(row),
  };
}

export const ACTION_HEAD_COLUMNS = "seq, id, tenant, session, tool, principal, status, octet_length(content)";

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
  return { kind: "event", seq, tenant, session, actionId, hash, bodyText: text, contentText: null };
}

export function toHistoryItem(row: HistoryRow): RawAction | RawEvent {
  const [actionId, seq, tenant, session, toolOrHash, text, contentText, status, principal] = row;
  if (status === null)
    return { kind: "event", seq, tenant, session, actionId, hash: toolOrHash, bodyText: text, contentText };
  return {
    kind: "action",
    actionId,
    tenant,
    session,
    tool: toolOrHash,
    principal,
    status,
    stateText: text,
    contentText: contentText ?? "",
  };
}
