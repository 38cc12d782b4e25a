import {
  type HandleRequestOptions,
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
  type WebStandardStreamableHTTPServerTransportOptions,
} from "@modelcontextprotocol/server";
import { SECOND } from "../../util/duration.js";
import { isObject } from "../../util/json.js";

/** An answer that takes longer than this is streamed, so that no proxy or client takes the request for dead. */
const PROMPT_MS = 200;
const KEEP_ALIVE_MS = 15 * SECOND;

/**
 * Answers in plain JSON, which costs both sides far less than a stream of events. A request gets a stream only when it
 * is slow or a batch, or when progress, a log message or a question must go ahead of its answer. The SDK's own
 * transport makes that choice once, for the whole session.
 */
export class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  readonly #unanswered = new Map<unknown, { stream: EventStream; isInBatch: boolean }>();
  #isDraining = false;

  constructor(options: WebStandardStreamableHTTPServerTransportOptions) {
    super({ ...options, enableJsonResponse: true });
  }

  override handleRequest(request: Request, options?: HandleRequestOptions): Promise<Response> {
    const messages = [options?.parsedBody].flat().filter(isObject);
    const ids = messages.flatMap(({ method, id }) => (method ? (id ?? []) : []));
    return new Promise((resolve, reject) => {
      const stream = new EventStream(resolve, () => {
        for (const id of ids) this.#unanswered.delete(id);
        if (this.#isDraining) this.closeWhenAnswered();
      });
      for (const id of ids) this.#unanswered.set(id, { stream, isInBatch: ids.length > 1 });
      // Once the stream has begun, it has also carried the answer, and the SDK's JSON is dropped.
      void super
        .handleRequest(request, options)
        .then((response) => {
          if (response.ok) for (const { params } of messages.filter(isCancellation)) this.#abandon(params);
          resolve(response);
        }, reject)
        .then(() => stream.end());
    });
  }

  /** A cancelled request gets no answer, so the SDK would keep it open. It is given one that the client never sees. */
  #abandon(params: unknown): void {
    const id = (params as { requestId?: RequestId } | undefined)?.requestId;
    this.#unanswered.get(id)?.stream.keepAlive();
    // It rejects if the request has been answered already.
    super.send({ jsonrpc: "2.0", id, error: { code: -32000, message: "Cancelled." } }).catch(() => {});
  }

  override send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    const isAnswer = !("method" in message);
    const { stream, isInBatch } = this.#unanswered.get(isAnswer ? message.id : options?.relatedRequestId) ?? {};
    if (!isAnswer || isInBatch || stream?.hasBegun) stream?.send(message);
    return super.send(message, options);
  }

  /** Ends the listening stream now, and the session once its open requests have their answers. */
  closeWhenAnswered(): void {
    this.#isDraining = true;
    this.closeStandaloneSSEStream();
    if (this.#unanswered.size === 0) void this.close();
  }

  override close(): Promise<void> {
    // The SDK would leave these requests open. Each gets a stream that ends with no answer.
    for (const { stream } of this.#unanswered.values()) {
      stream.keepAlive();
      stream.end();
    }
    return super.close();
  }
}

function isCancellation({ method, id }: Record<string, unknown>): boolean {
  return method === "notifications/cancelled" && id === undefined;
}

/** Server-sent events. The response is made only when there is something to write. */
class EventStream {
  readonly #onBegin: (response: Response) => void;
  readonly #onEnd: () => void;
  #output: ReadableStreamDefaultController<Uint8Array> | undefined;
  #timer = setTimeout(() => this.keepAlive(), PROMPT_MS);
  #hasEnded = false;

  constructor(onBegin: (response: Response) => void, onEnd: () => void) {
    this.#onBegin = onBegin;
    this.#onEnd = onEnd;
  }

  get hasBegun(): boolean {
    return this.#output !== undefined;
  }

  send(message: JSONRPCMessage): void {
    this.#write(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
  }

  keepAlive(): void {
    this.#write(": keepalive\n\n");
  }

  end(): void {
    if (this.#hasEnded) return;
    this.#output?.close();
    this.#stop();
  }

  #stop(): void {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    this.#onEnd();
  }

  #write(text: string): void {
    if (this.#hasEnded) return;
    if (!this.#output) this.#begin();
    this.#output?.enqueue(Buffer.from(text));
  }

  #begin(): void {
    clearTimeout(this.#timer);
    this.#timer = setInterval(() => this.keepAlive(), KEEP_ALIVE_MS).unref();
    const body = new ReadableStream<Uint8Array>({
      start: (output) => {
        this.#output = output;
      },
      cancel: () => this.#stop(),
    });
    const headers = {
      "content-type": "text/event-stream",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
    };
    this.#onBegin(new Response(body, { headers }));
  }
}
