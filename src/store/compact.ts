// Two ways in which both stores save space: an event's body leaves out what its row's columns say, and most actions are
// read from their events, with no copy in their own row. Format 1 used neither, and its rows are still read as they are.
import type { ActionContent, ActionState } from "../core/action.js";
import { type ActionEventBody, type ParsedEvent, type Projection, replay } from "../core/events.js";

/** What an event's row says outside its body. */
export interface Filing {
  tenant: string;
  session: string;
  actionId: string | null;
}

type PackedBody = [number, string, number, ActionEventBody["type"], ActionEventBody["state"], string];

const PLAIN_BODY =
  /^.*?,"index":(\d+),"prev":("\w*"),"at":(\d+),"actionId":"\w+","type":("\w+"),"state":(\{.*\}),"contentDigest":("\w+")\}$/s;
const PACKED_BODY = /^\[(\d+),("\w*"),(\d+),("\w+"),(\{.*\}),("\w+")\]$/s;

/** The commonest shape of body becomes a list of its values, without its filing. Any other stays as it is. */
export function packBody(bodyText: string): string {
  return bodyText.replace(PLAIN_BODY, "[$1,$2,$3,$4,$5,$6]");
}

/** The exact text that was hashed, unless the row has been altered. */
export function unpackBody(stored: string, { tenant, session, actionId }: Filing): string {
  const [, index, prev, at, type, state, digest] = PACKED_BODY.exec(stored) ?? [];
  if (index === undefined) return stored;
  const place = `"tenant":${JSON.stringify(tenant)},"session":${JSON.stringify(session)},"index":${index},"prev":${prev}`;
  return `{${place},"at":${at},"actionId":${JSON.stringify(actionId)},"type":${type},"state":${state},"contentDigest":${digest}}`;
}

/** The `state` and `content` of a row that holds no copy of its action. */
export const NO_COPY = "";

/**
 * Most actions have two events, and are read from those. One that was held or tried again can have many, so its row
 * holds a copy. So does one that observe mode let through, since a query looks for that in the copy.
 */
export function needsCopy({ hold, attempt = 1, wouldHave }: ActionState): boolean {
  return hold !== undefined || attempt > 1 || wouldHave !== undefined;
}

/** SQL for a text that `eventsIn` reads: the events of the action `a`, in any order. */
export function logOf(events: string): string {
  const entry = "'[' || l.body || ',' || coalesce(l.content, 'null') || ']'";
  return `(SELECT string_agg(${entry}, ',') FROM ${events} l WHERE l.action = a.id)`;
}

/** Such a text with one more event. */
export function extendLog(log: string, packedBody: string, contentText: string | null): string {
  return `${log && `${log},`}[${packedBody},${contentText}]`;
}

/** The action that a row with no copy stands for. It throws if a part is missing, but checks no hash. */
export function fromEvents(events: readonly ParsedEvent[], rowStatus: string): Projection {
  const action = replay(events);
  // Without its first event, a repeat would not be known for one. Without its last, it would seem not to have run.
  if (events[0]?.body.type !== "proposed" || action?.state.status !== rowStatus) throw new Error("an event is missing");
  // Without its arguments, a new limit would count it as nothing.
  if (!action.state.erased && events.some(({ body, content }) => body.contentDigest && !content))
    throw new Error("content is missing");
  return action;
}

/** Oldest first. */
export function eventsIn(log: string | null, filing: Filing & { actionId: string }): ParsedEvent[] {
  const entries: [PackedBody | ActionEventBody, Partial<ActionContent> | null][] = JSON.parse(`[${log ?? ""}]`);
  const events = entries.map(([stored, content]) => ({ body: bodyOf(stored, filing), content: content ?? undefined }));
  return events.sort((left, right) => left.body.index - right.body.index);
}

/** The state that an action's first event gave it. */
export function asProposed(firstBody: string, filing: Filing & { actionId: string }): ActionState {
  const { actionId: id, tenant, session, at, type, state } = bodyOf(JSON.parse(firstBody), filing);
  if (type !== "proposed") throw new Error("an event is missing");
  return Object.assign(state as ActionState, { id, tenant, session, createdAt: at, updatedAt: at });
}

function bodyOf(stored: PackedBody | ActionEventBody, filing: Filing & { actionId: string }): ActionEventBody {
  if (!Array.isArray(stored)) return stored;
  const [index, prev, at, type, state, contentDigest] = stored;
  const { tenant, session, actionId } = filing;
  return { tenant, session, index, prev, at, actionId, type, state, contentDigest };
}
