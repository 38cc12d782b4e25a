import { type LedgerEvent, viewEvent } from "../../core/views.js";
import { timeRange } from "../../policy/time-range.js";
import type { StoredEvent } from "../../store/store.js";
import { environmentHider } from "../../util/environment.js";
import type { Context } from "../context.js";
import type { EventFilter, Events } from "../types.js";
import { readLog } from "./log.js";

const HIDER_KEPT_MS = 20;

export function listEvents(context: Context, filter: EventFilter): Events {
  const stream = (): AsyncGenerator<LedgerEvent> => streamEvents(context, filter);
  async function collect(): Promise<LedgerEvent[]> {
    const events: LedgerEvent[] = [];
    for await (const event of stream()) events.push(event);
    return events;
  }
  return { [Symbol.asyncIterator]: stream, then: (resolved, rejected) => collect().then(resolved, rejected) };
}

/** `visibleTo` gives that tenant's events, and every pause and resume. */
export async function* streamEvents(
  context: Context,
  filter: EventFilter & { upTo?: number; visibleTo?: string },
): AsyncGenerator<LedgerEvent> {
  const { tenant = filter.visibleTo } = filter;
  const matches = testFor(filter);
  let { limit: left = Infinity } = filter;
  let hider = environmentHider();
  let hiderAt = performance.now();
  for await (const row of readLog(context, { ...filter, tenant })) {
    if (!matches(row)) continue;
    // Reading the environment for each event would take longer than the event itself.
    if (performance.now() - hiderAt > HIDER_KEPT_MS) [hider, hiderAt] = [environmentHider(), performance.now()];
    yield viewEvent(row.seq, row.event, row.action, hider);
    if (--left === 0) return;
  }
}

function testFor({ tenant, tool, principal, status, since, until }: EventFilter): (row: StoredEvent) => boolean {
  const statuses: string[] | undefined = status && [status].flat();
  const { since: earliest, until: latest } = timeRange({ since, until });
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
