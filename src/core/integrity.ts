import { sameJson, sha256 } from "../util/digest.js";
import { type Projection, rebuild, type SealedEvent } from "./events.js";

/** Rows as they are stored. */
export interface RawEvent {
  kind: "event";
  seq: number;
  tenant: string;
  session: string;
  actionId: string | null;
  hash: string;
  bodyText: string;
  contentText: string | null;
}

export interface RawHead {
  kind: "head";
  tenant: string;
  session: string;
  stateText: string;
}

export interface RawAction {
  kind: "action";
  actionId: string;
  tenant: string;
  session: string;
  tool: string;
  principal: string;
  status: string;
  /** Absent where the action is read from its events. */
  copy?: { stateText: string; contentText: string };
}

/** Whether two readings of an action are alike in every field. */
export function isUnchanged(left: Projection, right: Projection): boolean {
  return isEqual(left.state, right.state) && isEqual(left.content, right.content);
}

// The texts nearly always match, and comparing them is far quicker than canonicalising both.
function isEqual(left: object, right: object): boolean {
  return JSON.stringify(left) === JSON.stringify(right) || sameJson(left, right);
}

/** The action that these events make, or what is wrong with them or with its `stored` copy. No hash is checked here. */
export function checkHistory(
  events: readonly SealedEvent[],
  stored: Projection | undefined,
): { action?: Projection; fault?: string } {
  const erasedUpTo = events.findLastIndex(({ body }) => body.type === "erased");
  for (const [position, { body, contentText }] of events.entries()) {
    if (
      contentText === null ? body.contentDigest && position > erasedUpTo : sha256(contentText) !== body.contentDigest
    ) {
      return { fault: `the content of its "${body.type}" event was ${contentText === null ? "removed" : "changed"}` };
    }
  }
  const action = rebuild(events);
  if (!action || events[0]?.body.type !== "proposed") return { fault: "its first event is missing" };
  const altered = stored && (["state", "content"] as const).find((part) => !isEqual(action[part], stored[part]));
  return altered ? { fault: `its stored ${altered} is not what its events make` } : { action };
}

export function isAuthentic(action: Projection, events: readonly SealedEvent[]): boolean {
  try {
    return events.every(({ bodyText, hash }) => sha256(bodyText) === hash) && !checkHistory(events, action).fault;
  } catch {
    return false;
  }
}
