import { AsyncResource } from "node:async_hooks";
import { streamSSE } from "hono/streaming";
import type { StreamingApi } from "hono/utils/stream";
import { z } from "zod";
import type { LedgerEvent } from "../../core/views.js";
import type { EventFilter } from "../../gate/index.js";
import { SECOND } from "../../util/duration.js";
import { maskedMessageOf } from "../../util/environment.js";
import { strictObject } from "../../util/problems.js";
import { type CallerRequest, hasSameRights, usesApplicationSignIn } from "../auth/callers.js";
import { QUOTAS, type RequestSlot } from "../auth/quotas.js";
import { isInScope, narrow, type TenantScope } from "../auth/scope.js";
import { viewFor } from "../auth/views.js";
import { largeJson, readInTurn, slicesOf } from "../large-replies.js";
import { nameFilters, params } from "../params.js";
import { ANY_TOKEN, route } from "../route.js";
import { answers } from "../schemas.js";
import { validate } from "../validate.js";

/** Where no index finds the events, one turn looks through this many. */
const SCANNED_PER_TURN = 2000;
const PAGE_BYTES = 8 * 1024 * 1024;
const STREAM_PAGE_BYTES = 1024 * 1024;
const HEARTBEAT_MS = 15 * SECOND;

const selection = {
  actionId: params.name,
  ...nameFilters,
  status: params.statuses,
  after: z.int().nonnegative().optional().describe("Only events whose seq is greater."),
};

const resumeHeader = z.object({
  "Last-Event-ID": z
    .string()
    .regex(/^\d{1,15}$/, "must be an event's seq")
    .optional(),
});

export const events = [
  route({
    id: "listEvents",
    method: "GET",
    path: "/v1/events",
    summary: "A page of the log, oldest first. It ends early at about 8 MB. While `more` is true, go on from `after`.",
    who: ANY_TOKEN,
    query: strictObject({ ...selection, since: params.time, until: params.time, limit: params.limit }),
    answer: answers.EventPage,
    async handle(call) {
      const filter = { limit: 100, ...narrow(call.caller, call.query), signal: call.request.signal };
      const encode = (event: LedgerEvent, index: number): string => `${index > 0 ? "," : ""}${JSON.stringify(event)}`;
      const { bytes, after, more } = await readPage(call, filter, PAGE_BYTES, encode);
      const parts = [Buffer.from('{"events":['), bytes, Buffer.from(`],"after":${after},"more":${more}}`)];
      return largeJson(call, Buffer.concat(parts));
    },
  }),
  route({
    id: "streamEvents",
    method: "GET",
    path: "/v1/events/stream",
    summary: "The log as server-sent events, from now on unless `after` is given. Each id is the event's seq.",
    who: ANY_TOKEN,
    query: strictObject(selection),
    headers: { "Last-Event-ID": "Replaces after. A browser sends it when it reconnects." },
    answer: "text/event-stream",
    async handle(call) {
      const { server, caller, query, request } = call;
      const filter = narrow(caller, query);
      const resumed = validate(resumeHeader, { "Last-Event-ID": request.headers.get("last-event-id") || undefined });
      const after = Number(resumed["Last-Event-ID"] ?? filter.after ?? (await server.services.ledger.lastEventSeq()));
      const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
      if (request.method === "HEAD") return { status: 200, headers, body: null };

      const most = server.services.policy.data.server?.streamsPerToken ?? QUOTAS.streamsPerToken;
      const slot = server.streams.acquire(caller.handle, most, request);
      const { body } = streamSSE(call.hono, async (stream) => {
        stream.onAbort(slot.release);
        await sendEvents(call, { ...filter, after }, stream, slot).catch((error: unknown) => {
          const isStopping = slot.signal.aborted || server.services.isClosing;
          if (!isStopping) server.log.error({ error: maskedMessageOf(error) }, "An event stream failed.");
        });
        slot.release();
      });
      return { status: 200, headers, body };
    },
  }),
];

/** The next events that the caller may see, encoded. `after` moves past those that were passed over, too. */
async function readPage(
  call: CallerRequest,
  { tenant, tenants, limit, after: start = 0, ...filter }: EventFilter & TenantScope,
  mostBytes: number,
  encode: (event: LedgerEvent, index: number) => string,
): Promise<{ bytes: Buffer; after: number; more: boolean }> {
  const { ledger, readEvents } = call.server.services;
  const end = await ledger.lastEventSeq();
  const parts: Buffer[] = [];
  let size = 0;
  let after = start;
  /** True once the page is full. */
  const readOn = async (): Promise<boolean> => {
    const upTo = (filter.actionId ?? filter.session) ? end : Math.min(end, after + SCANNED_PER_TURN);
    for await (const event of readEvents({ ...filter, visibleTo: tenant, after, upTo })) {
      if (!isInScope({ tenant, tenants }, event)) continue;
      if (parts.length === limit) return true;
      const part = Buffer.from(encode(viewFor(call.caller, event), parts.length));
      parts.push(part);
      size += part.length;
      after = event.seq;
      if (size > mostBytes) return true;
    }
    if (filter.signal?.aborted) return true;
    after = upTo;
    return false;
  };
  let isFull = false;
  while (after < end && !isFull) isFull = await readInTurn(call, readOn);
  return { bytes: Buffer.concat(parts), after, more: after < end };
}

/**
 * Reads on only as fast as the caller does, and ends when their rights do. While it waits, for them or for the log, it
 * holds no more than one encoded page. That is why it does not use `writeSSE`, which would hold text on the heap.
 */
async function sendEvents(
  call: CallerRequest,
  filter: EventFilter & TenantScope,
  stream: StreamingApi,
  { signal, release }: RequestSlot,
): Promise<void> {
  const { services } = call.server;
  const encode = (event: LedgerEvent): string => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
  let { after } = filter;
  let isIdle = false;
  // A signed cookie stays valid after its owner signs out. Only a new request shows whether the browser still has it.
  const endsAt = usesApplicationSignIn(call) ? services.now() + QUOTAS.signedInStreamSeconds * SECOND : Infinity;
  // `authenticate` may read the request from its framework's async context, which a heartbeat is outside of.
  const mayGoOn = AsyncResource.bind(async () => services.now() < endsAt && hasSameRights(call));
  const sendPage = async (): Promise<boolean> => {
    const page = await readPage(call, { ...filter, after, signal }, STREAM_PAGE_BYTES, encode);
    ({ after } = page);
    if (page.bytes.length > 0 && !(await mayGoOn())) release();
    for (const slice of slicesOf(page.bytes)) if (!signal.aborted) await stream.write(slice);
    return page.more;
  };
  const heartbeat = async (): Promise<void> => {
    if (!(await mayGoOn().catch(() => undefined))) release();
    else if (isIdle) await stream.write(":\n\n");
  };

  const stopHeartbeats = services.jobs.add("send-stream-heartbeats", heartbeat, HEARTBEAT_MS);
  const changes = services.changes.subscribe(filter);
  signal.addEventListener("abort", () => stream.abort());
  try {
    // An id with no data tells a browser where to resume, even if no event comes before the connection drops.
    await stream.write(`retry: 1000\nid: ${after}\n\n`);
    while (!signal.aborted && !services.isClosing) {
      isIdle = !(await sendPage());
      if (isIdle) await changes.next({ signal });
      isIdle = false;
    }
  } finally {
    changes.close();
    stopHeartbeats();
  }
}
