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
  stateText: string;
  contentText: string;
}

export function sameAction(left: Projection, right: Projection): boolean {
  return isEqual(left.state, right.state) && isEqual(left.content, right.content);
}

// The texts nearly always match, and comparing them is far quicker than canonicalising both.
function isEqual(left: object, right: object): boolean {
  return JSON.stringify(left) === JSON.stringify(right) || sameJson(left, right);
}

/** What is wrong between an action's row and its events, if anything. Their bodies' hashes are not checked here. */
export function historyFault(action: Projection, events: readonly SealedEvent[]): string | undefined {
  const erasedUpTo = events.findLastIndex(({ body }) => body.type === "erased");
  for (const [position, { body, contentText }] of events.entries()) {
    if (
      contentText === null ? body.contentDigest && position > erasedUpTo : sha256(contentText) !== body.contentDigest
    ) {
      return `the content of its "${body.type}" event was ${contentText === null ? "removed" : "changed"}`;
    }
  }
  const rebuilt = rebuild(events);
  if (!rebuilt || events[0]?.body.type !== "proposed") return "its first event is missing";
  if (!isEqual(rebuilt.state, action.state)) return "its stored state is not what its events make";
  return isEqual(rebuilt.content, action.content) ? undefined : "its stored content is not what its events make";
}

export function isAuthentic(action: Projection, events: readonly SealedEvent[]): boolean {
  try {
    return (
      events.every(({ bodyText, hash }) => sha256(bodyText) === hash) && historyFault(action, events) === undefined
    );
  } catch {
    return false;
  }
}
