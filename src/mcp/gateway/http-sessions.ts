import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type Gateway, ownerOf } from "./gateway.js";
import { SessionTransport } from "./session-transport.js";
import type { Caller } from "./tool-calls.js";

/** Clients rarely end a session. Past this many, a principal's least recently used one is ended for it. */
export const MOST_PER_PRINCIPAL = 100;
/** A session keeps what its client said in `initialize`. */
const MOST_BYTES_PER_PRINCIPAL = 8 * 1024 * 1024;

/**
 * The HTTP sessions of revisions before 2026-07-28, which need one for cancelling, questions and announcements.
 * Limits and duplicates do not depend on them.
 */
export class HttpSessions {
  readonly #byOwner = new Map<string, LRUCache<string, SessionTransport>>();

  async open(gateway: Gateway, request: Request, parsedBody: unknown, caller: Caller): Promise<Response> {
    const owner = ownerOf(caller);
    const size = Math.min(Buffer.byteLength(JSON.stringify(parsedBody)), MOST_BYTES_PER_PRINCIPAL);
    const transport: SessionTransport = new SessionTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => {
        const sessions =
          this.#byOwner.get(owner) ??
          new LRUCache<string, SessionTransport>({
            max: MOST_PER_PRINCIPAL,
            maxSize: MOST_BYTES_PER_PRINCIPAL,
            disposeAfter: (oldest, _id, reason) => reason === "evict" && void oldest.close(),
          });
        this.#byOwner.set(owner, sessions.set(id, transport, { size }));
      },
    });
    transport.onclose = () => {
      const sessions = this.#byOwner.get(owner);
      if (sessions?.delete(transport.sessionId ?? "") && sessions.size === 0) this.#byOwner.delete(owner);
    };
    await gateway.forConnection({ caller, isModern: false }).connect(transport);
    const response = await transport.handleRequest(request, { parsedBody });
    if (transport.sessionId === undefined) await transport.close();
    return response;
  }

  /** Another principal's session is as unknown as one that has ended. */
  find(id: string, caller: Caller): SessionTransport | undefined {
    return this.#byOwner.get(ownerOf(caller))?.get(id);
  }

  closeWhenAnswered(): void {
    for (const session of [...this.#byOwner.values()].flatMap((each) => [...each.values()]))
      session.closeWhenAnswered();
  }
}
