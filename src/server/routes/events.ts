import { clearInterval, setInterval } from "node:timers";
import { z } from "zod";
import type { LedgerEvent } from "../../core/views.js";
import { SECOND } from "../../util/duration.js";
import { maskedMessageOf } from "../../util/environment.js";
import { strictObject } from "../../util/problems.js";
import { findCaller, type IncomingRequest } from "../auth/callers.js";
import { QUOTAS, type RequestSlot } from "../auth/quotas.js";
import { concerns, narrow, viewFor } from "../auth/scope.js";
import { json } from "../problem.js";
import { ANY_TOKEN, route } from "../route.js";
import { answers, nameFilters, params } from "../schemas.js";
import { validate } from "../validate.js";

const MOST_SCANNED = 10_000;
const MOST_PAGE_CHARACTERS = 8 * 1024 * 1024;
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
    summary: "A page of the log, oldest first. While more is true, go on from after.",
    who: ANY_TOKEN,
    query: strictObject({ ...selection, since: params.time, until: params.time, limit: params.limit }),
    answer: answers.EventPage,
    async handle({ gate, caller, query, request }) {
      const { tenant, limit = 100, ...filter } = narrow(caller, query);
      const page = { events: [] as LedgerEvent[], after: filter.after ?? 0, more: false };
      let scanned = 0;
      let characters = 0;
      for await (const event of gate.events({ ...filter, signal: request.signal })) {
        page.more = page.events.length === limit || ++scanned > MOST_SCANNED || characters > MOST_PAGE_CHARACTERS;
        if (page.more) break;
        page.after = event.seq;
        if (!concerns(tenant, event)) continue;
        page.events.push(viewFor(caller, event));
        characters += JSON.stringify(event).length;
      }
      return json(page);
    },
  }),
  route({
    id: "streamEvents",
    method: "GET",
    path: "/v1/events/stream",
    summary: "The log as server-sent events, from now on unless after is given. Each id is the event's seq.",
    who: ANY_TOKEN,
    query: strictObject(selection),
    headers: { "Last-Event-ID": "Replaces after. A browser sends it when it reconnects." },
    answer: "text/event-stream",
    async handle(call) {
      const { server, gate, caller, query, request } = call;
      const { tenant, ...filter } = narrow(caller, query);
      const resumed = validate(resumeHeader, { "Last-Event-ID": request.headers.get("last-event-id") || undefined });
      const after = Number(resumed["Last-Event-ID"] ?? filter.after ?? (await server.services.ledger.lastEventSeq()));
      const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
      if (request.method === "HEAD") return { status: 200, headers, body: null };

      const most = server.services.policy.data.server?.streamsPerToken ?? QUOTAS.streamsPerToken;
      const slot = server.streams.acquire(caller.handle, most, request);
      async function* messages(): AsyncGenerator<string> {
        // An id with no data tells a browser where to resume, even if no event comes before the connection drops.
        yield `retry: 1000\nid: ${after}\n\n`;
        for await (const event of gate.events({
          ...filter,
          visibleTo: tenant,
          after,
          follow: true,
          signal: slot.signal,
        })) {
          if (!concerns(tenant, event)) continue;
          if (slot.signal.aborted || !(await findCaller(call))) return;
          yield `id: ${event.seq}\ndata: ${JSON.stringify(viewFor(caller, event))}\n\n`;
        }
      }
      return { status: 200, headers, body: streamOf(messages(), slot, call) };
    },
  }),
];

/** It reads on only as fast as its caller does, and ends when their token does. */
function streamOf(
  messages: AsyncGenerator<string>,
  slot: RequestSlot,
  incoming: IncomingRequest,
): ReadableStream<Uint8Array> {
  let isOpen = true;
  let heartbeat: NodeJS.Timeout | undefined;
  const end = (): void => {
    isOpen = false;
    clearInterval(heartbeat);
    slot.release();
  };
  return new ReadableStream({
    start(controller) {
      const beat = (caller: unknown): void => {
        if (!caller || slot.signal.aborted) end();
        else if (controller.desiredSize) controller.enqueue(Buffer.from(":\n\n"));
      };
      heartbeat = setInterval(() => findCaller(incoming).then(beat, end), HEARTBEAT_MS).unref();
    },
    async pull(controller) {
      const next = await messages.next().catch((error: unknown) => {
        if (!slot.signal.aborted)
          incoming.server.log.error({ error: maskedMessageOf(error) }, "An event stream failed.");
      });
      if (isOpen && next && !next.done) return controller.enqueue(Buffer.from(next.value));
      end();
      controller.close();
    },
    cancel: end,
  });
}
