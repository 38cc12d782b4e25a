import { sha256 } from "../util/digest.js";
import { merge } from "../util/json.js";
import type { ActionContent, ActionRecord, ActionState } from "./action.js";
import type { Status } from "./lifecycle.js";
import type { PauseScope } from "./pause.js";

export type EventType =
  | "proposed"
  | "voted"
  | "released"
  | "granted"
  | "revoked"
  | "edited"
  | "reopened"
  | "rejected"
  | "cancelled"
  | "expired"
  | "denied"
  | "started"
  | "accepted"
  | "executed"
  | "failed"
  | "unknown"
  | "late_success"
  | "late_failure"
  | "late_acceptance"
  | "acknowledged"
  | "redated"
  | "undone"
  | "erased";

/** What a step decides. An event carries the fields that it sets, so replaying it needs none of the rules. */
export interface Change {
  type: EventType;
  by?: string;
  /** The grant that it makes or revokes. */
  grant?: string;
  state: Partial<ActionState> & { status: Status };
  content?: Partial<ActionContent>;
}

/** The hashed part of an event. */
export type EventBody = ActionEventBody | PauseEventBody | PolicyEventBody;

/** An event's position in its session's chain. */
export interface Place {
  tenant: string;
  session: string;
  /** Its place in the session's chain, from 1. */
  index: number;
  /** The hash of the event before it; empty for the first. */
  prev: string;
  at: number;
}

export interface ActionEventBody extends Place, Omit<Change, "content"> {
  actionId: string;
  /** The digest of the event's salted content. */
  contentDigest?: string;
  /** It gives no notice, since another event of the same decision on a plan does. */
  isQuiet?: true;
}

export interface PauseEventBody extends Place {
  actionId?: undefined;
  contentDigest?: undefined;
  type: "paused" | "resumed";
  by: string;
  scope: PauseScope;
  reason?: string;
}

export interface PolicyEventBody extends Place {
  actionId?: undefined;
  contentDigest?: undefined;
  type: "policy_changed";
  by?: undefined;
  /** It concerns every tenant and tool, so this is empty. */
  scope: PauseScope;
  policy: { name: string; digest: string; version?: string; enforce: boolean };
  /** The digest of the policy that it replaces. */
  previous: string;
}

/** An event as stored. Hashes are taken over these exact texts. */
export interface SealedEvent<Body extends EventBody = EventBody> {
  body: Body;
  bodyText: string;
  contentText: string | null;
  hash: string;
}

/** The grant that an event makes, uses or revokes. */
export function grantIn({ type, grant, state }: ActionEventBody): string | undefined {
  return type === "proposed" ? state.votes?.[0]?.grant?.id : grant;
}

export type Projection = Pick<ActionRecord, "state" | "content">;

export function seal(
  place: Place & Pick<ActionEventBody, "actionId" | "isQuiet">,
  { type, by, grant, state, content }: Change,
  salt: string,
): SealedEvent<ActionEventBody> {
  const contentText = content ? JSON.stringify(content.salt === salt ? content : { salt, ...content }) : null;
  const contentDigest = contentText === null ? undefined : sha256(contentText);
  const { tenant, session, index, prev, at, actionId, isQuiet } = place;
  return sealBody(
    { tenant, session, index, prev, at, actionId, type, by, grant, state, contentDigest, isQuiet },
    contentText,
  );
}

export function sealBody<Body extends EventBody>(body: Body, contentText: string | null): SealedEvent<Body> {
  const bodyText = JSON.stringify(body);
  return { body, bodyText, contentText, hash: sha256(bodyText) };
}

/** Notes on an action, which may have ended. They leave `updatedAt` alone, since time windows count from it. */
const NOTES: readonly EventType[] = [
  "late_success",
  "late_failure",
  "late_acceptance",
  "acknowledged",
  "granted",
  "revoked",
];

/** The action after one more event. `before` is undefined for its first event, which sets every required field. */
export function evolve(
  before: Projection | undefined,
  event: ActionEventBody,
  content: Partial<ActionContent> | undefined,
): Projection {
  const { actionId: id, tenant, session, at } = event;
  const state = merge(before?.state ?? ({ id, tenant, session, createdAt: at } as ActionState), event.state);
  if (event.type === "erased") return { state, content: { salt: "", args: {} } };
  if (!NOTES.includes(event.type)) state.updatedAt = at;
  if (event.state.attempt !== undefined) state.startedIndex = event.index;
  if (event.type === "executed") state.executedIndex = event.index;
  return { state, content: merge(before?.content ?? ({} as ActionContent), content) };
}

export interface ParsedEvent {
  body: EventBody;
  content: Partial<ActionContent> | undefined;
}

export function parseEvent({ body, contentText }: Pick<SealedEvent, "body" | "contentText">): ParsedEvent {
  return { body, content: JSON.parse(contentText ?? "{}") };
}

/** The action that these events make. Erased content is left out. Undefined if there are none. */
export function replay(events: readonly ParsedEvent[]): Projection | undefined {
  let action: Projection | undefined;
  for (const { body, content } of events) if (body.actionId !== undefined) action = evolve(action, body, content);
  return action && { state: action.state, content: merge({ salt: "", args: {} }, action.content) };
}

/** The same, from events as they are stored. */
export function rebuild(events: readonly Pick<SealedEvent, "body" | "contentText">[]): Projection | undefined {
  return replay(events.map(parseEvent));
}

/** The action as it stood at a time, from all of its events. Undefined if it did not exist yet. */
export function replayUntil(events: readonly ParsedEvent[], time: number): Projection | undefined {
  const later = events.findIndex(({ body }) => body.at > time);
  const action = replay(later === -1 ? events : events.slice(0, later));
  if (action && events.some(({ body }) => body.type === "erased")) action.state.erased = true;
  return action;
}
