import { channel } from "node:diagnostics_channel";
import { errorMonitor } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import type { ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import type { SentRequest } from "../core/doubt.js";
import { readError } from "../core/failure.js";

/**
 * What the async context of a sighting says about who sent the request. `certain`: it is the sender's. `likely`: it is
 * the sender's or, now and then, that of whoever opened the socket. `useless`: it is some other caller's.
 */
export type ContextClue = "certain" | "likely" | "useless";

/** Called at least once for each request, in the async context of each sighting. */
export type OnSighting = (request: SentRequest, clue: ContextClue) => void;

interface UndiciRequest {
  method: string;
  origin: string | URL;
  path: string;
}

/**
 * Listens to the diagnostics channels of Node's HTTP clients and of `fetch`. Nothing is patched, and `stop` leaves no
 * subscriber behind.
 */
export function httpChannels(onSighting: OnSighting): { start(): void; stop(): void } {
  const seen = new WeakMap<object, SentRequest>();
  const track = (native: object, method: unknown, origin: string, target: unknown): SentRequest => {
    const request = describeRequest(String(method), origin, String(target));
    seen.set(native, request);
    return request;
  };
  const noteError = (request: SentRequest | undefined, error: unknown): void => {
    const { verdict, refusals } = readError(error);
    if (request && verdict === "refused" && refusals.includes("no_connection")) request.reply ??= "no_connection";
  };

  // Node 20 has no `created`. There, a request is first seen as it is written out, and again as it ends.
  const sightHttp = (native: ClientRequest, clue: ContextClue): SentRequest => {
    let request = seen.get(native);
    if (!request) {
      const origin = `${native.protocol}//${native.getHeader("host") ?? native.host}`;
      request = track(native, native.method, origin, native.path);
      native.once(errorMonitor, (error) => noteError(sightHttp(native, "likely"), error));
    }
    onSighting(request, clue);
    return request;
  };

  const subscriptions = [
    subscription<{ request: ClientRequest }>("http.client.request.created", ({ request }) =>
      sightHttp(request, "certain"),
    ),
    subscription<{ request: ClientRequest }>("http.client.request.start", ({ request }) =>
      sightHttp(request, "likely"),
    ),
    subscription<{ request: ClientRequest; response: IncomingMessage }>(
      "http.client.response.finish",
      ({ request, response }) => {
        sightHttp(request, "likely").reply = finalStatus(response.statusCode);
      },
    ),
    subscription<{ stream: ClientHttp2Stream; headers: OutgoingHttpHeaders }>(
      "http2.client.stream.created",
      ({ stream, headers }) => {
        const origin = `${headers[":scheme"]}://${headers[":authority"] ?? headers.host}`;
        const request = track(stream, headers[":method"], origin, headers[":path"]);
        stream.once(errorMonitor, (error) => noteError(request, error));
        stream.once("response", (answer) => {
          request.reply = answer[":status"];
        });
        onSighting(request, "likely");
      },
    ),
    subscription<{ request: UndiciRequest }>("undici:request:create", function onCreate({ request }) {
      const clue = wasQueuedInPool(onCreate) ? "useless" : "certain";
      onSighting(track(request, request.method, String(request.origin), request.path), clue);
    }),
    subscription<{ request: UndiciRequest; response: { statusCode: number } }>(
      "undici:request:headers",
      ({ request, response }) => {
        const known = seen.get(request);
        if (known) known.reply = finalStatus(response.statusCode);
      },
    ),
    subscription<{ request: UndiciRequest; error: unknown }>("undici:request:error", ({ request, error }) =>
      noteError(seen.get(request), error),
    ),
  ];
  return {
    start() {
      for (const { source, listener } of subscriptions) source.subscribe(listener);
    },
    stop() {
      for (const { source, listener } of subscriptions) source.unsubscribe(listener);
    },
  };
}

function subscription<Message>(
  name: string,
  onMessage: (message: Message) => unknown,
): { source: ReturnType<typeof channel>; listener(message: unknown): void } {
  return {
    source: channel(name),
    listener(message) {
      try {
        onMessage(message as Message);
      } catch {
        // Anyone may publish on a channel, and a subscriber that throws ends the process.
      }
    },
  };
}

/** Through a proxy, the target is a whole URL. Its user name, password and query are dropped here. */
function describeRequest(method: string, origin: string, target: string): SentRequest {
  const text = /^https?:\/\//i.test(target) ? target : origin.replace(/\/$/, "") + target.replace(/^(?!\/)/, "/");
  const { host, pathname } = URL.canParse(text) ? new URL(text) : { host: "an unreadable address", pathname: "" };
  return { method: method.toUpperCase(), host, path: pathname };
}

function finalStatus(status: number | undefined): number | undefined {
  return status !== undefined && status >= 200 ? status : undefined;
}

/** A full undici pool creates a request only once a connection is free, in the context of that connection's opener. */
function wasQueuedInPool(from: (...args: never[]) => unknown): boolean {
  const trace: { stack?: unknown } = {};
  Error.captureStackTrace(trace, from);
  return /onDrain|emitDrain/.test(String(trace.stack));
}
