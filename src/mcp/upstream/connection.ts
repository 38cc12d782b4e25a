import {
  Client,
  type ClientCapabilities,
  type InputRequests,
  type Tool as McpTool,
  type Notification,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  type Result,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  specTypeSchemas,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { MINUTE } from "../../util/duration.js";
import { isObject } from "../../util/json.js";
import type { ServerSpec } from "../config/server-spec.js";
import type { Requester } from "../requester.js";
import { IDENTITY, type McpSettings } from "../settings.js";
import { startFault } from "./faults.js";
import { AddressTransport, ProgramTransport } from "./transports.js";

// A launcher may first have to download the server.
const CONNECT_MS = 2 * MINUTE;
const MOST_PAGES = 1000;
/** How long a server is taken to be still at work on a call that it was told to stop. */
const ABANDONED_CALL_MS = 10 * MINUTE;

/** In a result with no content, these show that the work has not ended, as in that of a task which has only begun. */
const UNFINISHED_KEYS = ["task", "inputRequests", "requestState"];

const page = z.looseObject({ nextCursor: z.string().nullish() });

export interface ConnectionEvents {
  onLog(line: string): void;
  /** Any notification but those that belong to a call. */
  onNotification(notification: Notification): void;
}

/** A request that has been sent, and may lead the server to ask or log something. */
export interface OpenRequest {
  requester: Requester | undefined;
  /** Aborts when it is too late for an answer. */
  answerSignal(): AbortSignal;
}

/** One connection to one server. Once it has closed, it stays closed. */
export class Connection {
  readonly client: Client;
  readonly transport: ProgramTransport | AddressTransport;
  readonly open = new Set<OpenRequest>();
  /** What a server may ask for. */
  readonly capabilities: ClientCapabilities;
  /** The owners that it has served, up to two: it matters only whether there was more than one. */
  readonly #served = new Set<string | undefined>();
  /** When each owner last gave up on a call. */
  readonly #abandonedAt = new Map<string | undefined, number>();

  private constructor({ target }: ServerSpec, settings: McpSettings, events: ConnectionEvents, probe: boolean) {
    this.transport =
      "url" in target ? new AddressTransport(target.url, target.headers) : new ProgramTransport(target, events.onLog);
    this.capabilities = {
      ...(settings.input && { elicitation: { form: {}, url: {} }, sampling: {} }),
      ...(settings.roots && { roots: {} }),
    };
    this.client = new Client(IDENTITY, {
      capabilities: this.capabilities,
      inputRequired: { autoFulfill: false },
      versionNegotiation: { mode: probe ? "auto" : "legacy" },
    });
    this.client.fallbackRequestHandler = (request, { mcpReq }) => this.#relayQuestion(request, mcpReq.signal);
    this.client.fallbackNotificationHandler = async (notification) => events.onNotification(notification);
    // A log message may come long after its call, so it is passed on only while one principal has used the server.
    this.client.setNotificationHandler("notifications/message", ({ params }) => {
      if (this.#served.size === 1) this.#asker()?.requester?.log(params);
    });
  }

  /**
   * Over HTTP the newest revision is tried first. A program gets the old handshake first, since many crash or hang
   * on a request that comes before it.
   */
  static async open(
    spec: ServerSpec,
    settings: McpSettings,
    events: ConnectionEvents,
    signal: AbortSignal,
  ): Promise<Connection> {
    const probeFirst = "url" in spec.target;
    for (let probe = probeFirst; ; probe = !probe) {
      signal.throwIfAborted();
      const connection = new Connection(spec, settings, events, probe);
      const abandon = (): void => void connection.close();
      signal.addEventListener("abort", abandon);
      try {
        await connection.client.connect(connection.transport, { timeout: CONNECT_MS });
        return connection;
      } catch (error) {
        await connection.close();
        const wasAnswered = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status >= 500);
        if (probe !== probeFirst || !wasAnswered) throw startFault(spec, connection, error);
      } finally {
        signal.removeEventListener("abort", abandon);
      }
    }
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === "modern";
  }

  /** How the program ended, if it is one and has. */
  get exitReason(): string | undefined {
    return this.transport instanceof ProgramTransport ? this.transport.exitReason : undefined;
  }

  /** Call before a request is sent. */
  begin(request: OpenRequest): void {
    this.open.add(request);
    if (this.#served.size < 2) this.#served.add(request.requester?.owner);
  }

  /** Call when a request is given up before its answer. */
  abandon({ requester }: OpenRequest): void {
    this.#abandonedAt.set(requester?.owner, performance.now());
  }

  /** The output schema is left for the gateway's client to check: by then the effect has happened. */
  async callTool({ name, inputSchema }: McpTool, rest: object, options: RequestOptions): Promise<Result> {
    const params = { name, ...rest };
    if (this.isModern) return this.client.callTool(params, { ...options, toolDefinition: { name, inputSchema } });
    // The schema of the older revisions takes only an object as structured content, but some servers send a list.
    const result = await this.client.request({ method: "tools/call", params }, specTypeSchemas.CallToolResult, options);
    const unfinished = result.content.length === 0 && UNFINISHED_KEYS.find((key) => key in result);
    if (unfinished) throw new SdkError(SdkErrorCode.InvalidResult, `its result has "${unfinished}" and no content`);
    return result;
  }

  /** Every page of a list. The items are not checked, so that one bad item need not lose the rest. */
  async list(method: string, field: string): Promise<unknown[]> {
    const items: unknown[] = [];
    const cursors = new Set<string>();
    for (let params: { cursor: string } | undefined; ; ) {
      const { nextCursor: cursor, [field]: more } = await this.client.request({ method, params }, page);
      if (!Array.isArray(more)) throw new Error(`its answer to ${method} holds no list`);
      for (const item of more) items.push(item);
      if (typeof cursor !== "string") return items;
      if (cursors.has(cursor) || cursors.size === MOST_PAGES) throw new Error(`its cursor for ${method} never ends`);
      cursors.add(cursor);
      params = { cursor };
    }
  }

  /** Never rejects. */
  async close(): Promise<void> {
    const { transport, client } = this;
    if (transport instanceof AddressTransport && transport.sessionId !== undefined) {
      const timer = setTimeout(() => void transport.close(), 500);
      await transport.terminateSession().catch(() => {});
      clearTimeout(timer);
    }
    await Promise.allSettled([client.close(), transport.close()]);
  }

  // Before 2026-07-28 a question does not say which call it belongs to. It must never reach another principal.
  #asker(): OpenRequest | undefined {
    const owners = new Set([...this.open].map(({ requester }) => requester?.owner));
    for (const [owner, at] of this.#abandonedAt) {
      if (performance.now() - at < ABANDONED_CALL_MS) owners.add(owner);
      else this.#abandonedAt.delete(owner);
    }
    return owners.size === 1 ? [...this.open].at(-1) : undefined;
  }

  async #relayQuestion({ method, params }: Notification, signal: AbortSignal): Promise<Record<string, unknown>> {
    if (!Object.hasOwn(this.capabilities, method.split("/")[0] ?? "")) {
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    }
    const asker = this.#asker();
    if (!asker?.requester) throw new Error("No single client is waiting that could answer.");
    const requests = { question: { method, params } } as InputRequests;
    const { question: answer } = await asker.requester.ask(requests, AbortSignal.any([signal, asker.answerSignal()]));
    if (!isObject(answer)) throw new Error("The client gave no answer.");
    return answer;
  }
}
