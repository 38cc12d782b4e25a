import type { CallerRequest } from "./auth/callers.js";
import { QUOTAS } from "./auth/quotas.js";
import { type Reply, shuttingDown } from "./problem.js";

/** A page of actions ends early once its JSON is this long. */
export const MOST_PAGE_CHARACTERS = 4 * 1024 * 1024;

const SLICE_BYTES = 256 * 1024;

/**
 * Runs a read that may load megabytes, when its token's turn comes. It should return bytes, which are outside the heap,
 * and must never wait for its caller.
 */
export function readInTurn<T>({ server, caller }: CallerRequest, read: () => Promise<T>): Promise<T> {
  return server.reads.run(caller.handle, 0, async () => {
    if (server.services.isClosing) throw shuttingDown();
    return read();
  });
}

/** A caller may have only a few long reads under way. Each stops when the caller leaves, or the server does. */
export async function asReport<T>(
  { server, caller, request }: CallerRequest,
  read: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { signal, release } = server.reports.acquire(caller.handle, QUOTAS.reportsPerToken, request);
  try {
    return await read(signal);
  } catch (error) {
    throw signal.aborted ? shuttingDown() : error;
  } finally {
    release();
  }
}

export function* slicesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) yield bytes.subarray(start, start + SLICE_BYTES);
}

export function jsonBytes(value: object): Buffer {
  return Buffer.from(JSON.stringify(value));
}

/** JSON that may be large. It then takes one of its token's slots until the caller has read it. */
export function largeJson({ server, caller, request }: CallerRequest, bytes: Buffer): Reply {
  const headers = { "content-type": "application/json", "content-length": String(bytes.length) };
  if (bytes.length <= SLICE_BYTES || request.method === "HEAD") return { status: 200, headers, body: bytes };
  const { release } = server.largeReplies.acquire(caller.handle, QUOTAS.largeRepliesPerToken, request);
  const slices = slicesOf(bytes);
  const body = new ReadableStream<Uint8Array>({
    pull(controller) {
      const { done, value } = slices.next();
      if (!done) return controller.enqueue(value);
      release();
      controller.close();
    },
    cancel: release,
  });
  return { status: 200, headers, body };
}
