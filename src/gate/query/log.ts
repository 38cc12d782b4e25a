import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { type LedgerEvent, viewEvent } from "../../core/views.js";
import type { StoredEvent } from "../../store/store.js";
import { environmentHider } from "../../util/environment.js";
import { toMillis } from "../../util/time.js";
import type { Context } from "../context.js";
import type { EventFilter, Events } from "../types.js";

const PAGE_EVENTS = 500;
const FOLLOW_POLL_MS = 100;

export function listEvents(context: Context, filter: EventFilter): Events {
  const stream = (): AsyncGenerator<LedgerEvent> => streamEvents(context, filter);
  async function collect(): Promise<LedgerEvent[]> {
    const events: LedgerEvent[] = [];
    for await (const event of stream()) events.push(event);
    return events;
  }
  return { [Symbol.asyncIterator]: stream, then: (resolved, rejected) => collect().then(resolved, rejected) };
}

// The store applies only the filters that it has an index for. A rare match then never makes one read a long scan.
async function* streamEvents({ ledger, work }: Context, filter: EventFilter): AsyncGenerator<LedgerEvent> {
  const { actionId, session, follow, signal } = filter;
  const matches = testFor(filter);
  let { after = 0, limit: left = Infinity } = filter;
  while (!signal?.aborted && !(follow && work.closing)) {
    const rows = await ledger.store.events({ actionId, session, after, limit: PAGE_EVENTS });
    if (rows.length === 0 && !follow) return;
    const hider = environmentHider();
    for (const row of rows) {
      after = row.seq;
      if (!matches(row)) continue;
      yield viewEvent(row.seq, row.event, row.action, hider);
      left -= 1;
      if (left === 0) return;
    }
    if (rows.length === 0) await sleep(FOLLOW_POLL_MS);
    else if (rows.length === PAGE_EVENTS) await nextTurn();
  }
}

function testFor({ tenant, tool, principal, status, since, until }: EventFilter): (row: StoredEvent) => boolean {
  const statuses: string[] | undefined = status && [status].flat();
  const earliest = since === undefined ? -Infinity : toMillis(since);
  const latest = until === undefined ? Infinity : toMillis(until);
  return ({ event: { body }, action }) => {
    const ofAction = body.actionId !== undefined;
    return (
      body.at >= earliest &&
      body.at <= latest &&
      (tenant === undefined || tenant === (ofAction ? body.tenant : body.scope.tenant)) &&
      (tool === undefined || tool === (ofAction ? action?.state.tool : body.scope.tool)) &&
      (principal === undefined || principal === action?.state.principal.id) &&
      (statuses === undefined || (ofAction && statuses.includes(body.state.status)))
    );
  };
}
