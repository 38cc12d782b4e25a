import { channel } from "node:diagnostics_channel";
import { errorMonitor } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import type { ClientHttp2Stream, IncomingHttpStatusHeader, OutgoingHttpHeaders } from "node:http2";
import type { SentRequest } from "../core/doubt.js";
import { readError } from "../core/failure.js";

export interface RequestListener {
  /** Called in the async context that the request seems to come from. It may be called again, in another. */
  sent(request: SentRequest): void;
  /** The async context says nothing of who sent it. */
  sentByAnyone(request: SentRequest): void;
  /** The server answered it, or dropped it. A request that its sender gave up has no such end. */
  ended(request: SentRequest): void;
}

const DROPPED = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);
/** Enough to reach from a channel's subscriber to undici's pool. */
const STACK_FRAMES = 10;

interface UndiciRequest {
  method: string;
  origin: string | URL;
  path: string;
}

/**
 * Listens to the diagnostics channels of Node's HTTP clients and of `fetch`. Nothing is patched, and `stop` leaves no
 * subscriber behind.
 */
export function httpChannels(listener: RequestListener): { start(): void; stop(): void } {
  const seen = new WeakMap<object, SentRequest>();
  const track = (native: object, method: unknown, origin: string, target: unknown): SentRequest => {
    const request = describeRequest(String(method), origin, String(target));
    seen.set(native, request);
    return request;
  };
  const noteAnswer = (native: object, status = 0): void => {
    const request = seen.get(native);
    if (!request || status < 200) return;
    request.reply = status;
    listener.ended(request);
  };
  const noteError = (native: object, error: unknown): void => {
    const request = seen.get(native);
    if (!request || request.reply !== undefined) return;
    const { verdict, refusals } = readError(error);
    if (verdict === "refused" && refusals.includes("no_connection")) request.reply = "no_connection";
    else if (wasDropped(error)) listener.ended(request);
  };

  // Node 20 has no `created`. There, a request is first seen as its body ends, which a stream may do in a context of
  // its own. So the context in which it is answered or dropped counts too.
  const seenAtCreation = new WeakSet<ClientRequest>();
  const sightHttp = (native: ClientRequest): void => {
    if (seenAtCreation.has(native)) return;
    let request = seen.get(native);
    if (!request) {
      const origin = `${native.protocol}//${native.getHeader("host") ?? native.host}`;
      request = track(native, native.method, origin, native.path);
      native.once(errorMonitor, (error) => {
        if (wasDropped(error)) sightHttp(native);
        noteError(native, error);
      });
    }
    listener.sent(request);
  };

  const subscriptions = [
    subscription<{ request: ClientRequest }>("http.client.request.created", ({ request }) => {
      sightHttp(request);
      seenAtCreation.add(request);
    }),
    subscription<{ request: ClientRequest }>("http.client.request.start", ({ request }) => sightHttp(request)),
    subscription<{ request: ClientRequest; response: IncomingMessage }>(
      "http.client.response.finish",
      ({ request, response }) => {
        // One that was sent whole and not seen had left before watching began.
        if (seen.has(request) || !request.writableFinished) sightHttp(request);
        noteAnswer(request, response.statusCode);
      },
    ),
    subscription<{ stream: ClientHttp2Stream; headers: OutgoingHttpHeaders }>(
      "http2.client.stream.created",
      function onCreate({ stream, headers }) {
        // undici has announced this request already, and opens the stream in its connection's context.
        if (/\bwriteH2\b/.test(callersOf(onCreate))) return;
        const origin = `${headers[":scheme"]}://${headers[":authority"] ?? headers.host}`;
        listener.sent(track(stream, headers[":method"], origin, headers[":path"]));
        stream.once(errorMonitor, (error) => noteError(stream, error));
      },
    ),
    subscription<{ stream: ClientHttp2Stream; headers: IncomingHttpStatusHeader }>(
      "http2.client.stream.finish",
      ({ stream, headers }) => noteAnswer(stream, headers[":status"]),
    ),
    subscription<{ request: UndiciRequest }>("undici:request:create", function onCreate({ request }) {
      const sent = track(request, request.method, String(request.origin), request.path);
      // A full pool creates a request only once a connection is free, in the context of that connection's opener.
      if (/onDrain|emitDrain/.test(callersOf(onCreate))) listener.sentByAnyone(sent);
      else listener.sent(sent);
    }),
    subscription<{ request: UndiciRequest; response: { statusCode: number } }>(
      "undici:request:headers",
      ({ request, response }) => noteAnswer(request, response.statusCode),
    ),
    subscription<{ request: UndiciRequest; error: unknown }>("undici:request:error", ({ request, error }) =>
      noteError(request, error),
    ),
  ];
  return {
    start() {
      for (const { source, subscriber } of subscriptions) source.subscribe(subscriber);
    },
    stop() {
      for (const { source, subscriber } of subscriptions) source.unsubscribe(subscriber);
    },
  };
}

function subscription<Message>(
  name: string,
  onMessage: (message: Message) => unknown,
): { source: ReturnType<typeof channel>; subscriber(message: unknown): void } {
  return {
    source: channel(name),
    subscriber(message) {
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

function wasDropped(error: unknown): boolean {
  return DROPPED.has((error as { code?: string } | undefined)?.code ?? "");
}

/** The stack above a running function. The application's limit on stacks is back in place before this returns. */
function callersOf(running: (...args: never[]) => unknown): string {
  const trace: { stack?: unknown } = {};
  const { stackTraceLimit } = Error;
  Reflect.set(Error, "stackTraceLimit", STACK_FRAMES);
  Error.captureStackTrace(trace, running);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return String(trace.stack);
}
