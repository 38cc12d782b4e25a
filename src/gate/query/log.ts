import type { EventQuery, StoredEvent } from "../../store/store.js";
import type { Context } from "../context.js";

const PAGE_EVENTS = 500;
/** One read looks through at most this many events for a tenant's. */
const MOST_SCANNED = 5000;

export interface LogQuery extends Pick<EventQuery, "actionId" | "session" | "tenant" | "after" | "upTo"> {
  /** Waits for new events, until `signal` aborts or the gate closes. */
  follow?: boolean;
  signal?: AbortSignal;
}

/** The one way to read the log, oldest first. Streams, listeners and webhooks all go through it. */
export async function* readLog({ ledger, work }: Context, query: LogQuery): AsyncGenerator<StoredEvent> {
  const { store, changes } = ledger;
  const { actionId, session, tenant, follow, signal } = query;
  let { after = 0 } = query;
  const subscription = follow ? changes.subscribe(query) : undefined;
  try {
    const hasNoIndex = tenant !== undefined && (actionId ?? session) === undefined;
    let end = query.upTo ?? (hasNoIndex ? await store.lastEventSeq() : undefined);
    while (!signal?.aborted && !(follow && work.closing)) {
      const upTo = hasNoIndex && end ? Math.min(end, after + MOST_SCANNED) : end;
      const rows = await store.events({ actionId, session, tenant, after, upTo, limit: PAGE_EVENTS });
      yield* rows;
      after = rows.at(-1)?.seq ?? Math.max(after, upTo ?? 0);
      if (rows.length > 0 || upTo !== end) continue;
      if (!subscription) return;
      await subscription.next({ signal });
      if (hasNoIndex) end = changes.position ?? end;
    }
  } finally {
    subscription?.close();
  }
}
