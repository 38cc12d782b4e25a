import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/server";
import { type Gateway, ownerOf } from "./gateway.js";
import type { Caller } from "./tool-calls.js";

/** Clients rarely end a session. Past this many, a principal's least recently used one is ended for it. */
export const MOST_PER_PRINCIPAL = 100;

/**
 * The HTTP sessions of revisions before 2026-07-28, which need one for cancelling, questions and announcements.
 * Limits and duplicates do not depend on them.
 */
export class HttpSessions {
  readonly #gateway: Gateway;
  /** Each principal's sessions, the least recently used first. */
  readonly #byOwner = new Map<string, Map<string, Transport>>();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  async open(request: Request, parsedBody: unknown, caller: Caller): Promise<Response> {
    const owner = ownerOf(caller);
    const transport: Transport = new Transport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => {
        const sessions = this.#byOwner.get(owner) ?? new Map<string, Transport>();
        this.#byOwner.set(owner, sessions.set(id, transport));
        const [oldest] = sessions.values();
        if (sessions.size > MOST_PER_PRINCIPAL) void oldest?.close();
      },
    });
    transport.onclose = () => {
      const sessions = this.#byOwner.get(owner);
      if (sessions?.delete(transport.sessionId ?? "") && sessions.size === 0) this.#byOwner.delete(owner);
    };
    await this.#gateway.forConnection({ caller, isModern: false }).connect(transport);
    const response = await transport.handleRequest(request, { parsedBody });
    if (transport.sessionId === undefined) await transport.close();
    return response;
  }

  /** Another principal's session is as unknown as one that has ended. */
  find(id: string, caller: Caller): Transport | undefined {
    const sessions = this.#byOwner.get(ownerOf(caller));
    const transport = sessions?.get(id);
    if (transport && sessions?.delete(id)) sessions.set(id, transport);
    return transport;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byOwner.values()].flatMap((each) => [...each.values()]).map((each) => each.close()));
  }
}
