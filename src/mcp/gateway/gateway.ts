import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type Notification,
  SdkError,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Gate } from "../../gate/index.js";
import { servicesOf } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { type McpServers, Servers, TOOLS_CHANGED } from "../servers.js";
import { IDENTITY } from "../settings.js";
import type { Flight, Visit } from "./flight.js";
import { Flights } from "./flights.js";
import { Relay } from "./relay.js";
import { type Seat, ToolCalls } from "./tool-calls.js";

export interface Door {
  seat: Seat;
  isModern: boolean;
  /** True for one HTTP exchange of 2026-07-28, where closing the stream is how a client cancels. */
  cancelsByClosing?: boolean;
}

/** What the stdio and HTTP doors share. */
export class Gateway {
  /** Set before a door closes its connections, so that this is not taken for the clients' wish. */
  isClosing = false;
  readonly servers: Servers;
  readonly #flights: Flights;
  readonly #tools: ToolCalls;
  readonly #relay: Relay;

  constructor(gate: Gate, servers: McpServers) {
    if (!(servers instanceof Servers)) {
      throw new CountersignError("invalid_usage", "This takes the servers from connectMcpServers.");
    }
    this.servers = servers;
    this.#flights = new Flights(servers.waiting);
    this.#tools = new ToolCalls(gate, servers, this.#flights);
    this.#relay = new Relay(servers, servicesOf(gate).warn);
  }

  /** An MCP server for one request, which hears of no changes. */
  forRequest(door: Door): Server {
    return this.#serverFor(door, new Set());
  }

  /** An MCP server for one lasting connection. */
  forConnection(door: Door): Server {
    const watched = new Set<string>();
    const server = this.#serverFor(door, watched);
    const forward = (notification: Notification): void => {
      // From 2026-07-28, the SDK matches updates to subscriptions.
      const isUpdate = notification.method === "notifications/resources/updated" && !door.isModern;
      if (!isUpdate || watched.has(String(notification.params?.uri))) server.notification(notification).catch(() => {});
    };
    server.onclose = this.onChange(forward);
    return server;
  }

  /** Calls `listener` with each announcement that clients may hear. Returns a function that stops it. */
  onChange(listener: (notification: Notification) => void): () => void {
    const { listeners, settings } = this.servers;
    const passed = [
      TOOLS_CHANGED.method,
      ...(settings.prompts ? ["notifications/prompts/list_changed"] : []),
      ...(settings.resources ? ["notifications/resources/list_changed", "notifications/resources/updated"] : []),
    ];
    const filter = ({ method, params }: Notification): void => {
      if (passed.includes(method)) listener(params?.uri ? { method, params: { uri: params.uri } } : { method });
    };
    listeners.add(filter);
    return () => void listeners.delete(filter);
  }

  /** The SDK answers `subscriptions/listen` itself, so each door shows its messages here first. */
  async noticeSubscriptions(message: unknown): Promise<void> {
    if (!isObject(message) || message.method !== "subscriptions/listen" || !isObject(message.params)) return;
    const { notifications } = message.params;
    const uris = isObject(notifications) ? notifications.resourceSubscriptions : undefined;
    if (!Array.isArray(uris)) return;
    for (const uri of uris.slice(0, 100)) await this.#relay.watch(String(uri)).catch(() => {});
  }

  #serverFor(door: Door, watched: Set<string>): Server {
    const { settings, upstreams } = this.servers;
    const capabilities = {
      tools: { listChanged: true },
      logging: {},
      ...(settings.prompts && { prompts: { listChanged: true } }),
      ...(settings.resources && { resources: { listChanged: true, subscribe: true } }),
      ...((settings.prompts || settings.resources) && { completions: {} }),
    };
    const instructions = upstreams.flatMap((upstream) => upstream.instructions ?? []).join("\n\n");
    const server = new Server(IDENTITY, { capabilities, instructions, inputRequired: { maxRounds: 100 } });
    // The SDK checks each result against the method's own schema.
    const fly = (context: ServerContext, call: unknown[], work: Parameters<Flights["serve"]>[2]): Promise<never> =>
      this.#flights.serve(this.#visit(door, server, context), [context.mcpReq.method, ...call], work) as Promise<never>;

    const { seat } = door;
    const relay = this.#relay;
    server.setRequestHandler("tools/list", () => ({ tools: this.#tools.list(seat) }));
    server.setRequestHandler("tools/call", ({ params }, context) =>
      fly(context, [params.name, params.arguments ?? {}], (flight: Flight) => this.#tools.call(seat, params, flight)),
    );
    if (settings.prompts) {
      server.setRequestHandler("prompts/list", async () => ({ prompts: await relay.prompts() }));
      server.setRequestHandler("prompts/get", ({ params }, context) =>
        fly(context, [params.name, params.arguments ?? {}], (flight) => relay.getPrompt(params, flight)),
      );
    }
    if (settings.resources) {
      server.setRequestHandler("resources/list", async () => ({ resources: await relay.resources() }));
      server.setRequestHandler("resources/templates/list", async () => ({
        resourceTemplates: await relay.templates(),
      }));
      server.setRequestHandler("resources/read", ({ params: { uri } }, context) =>
        fly(context, [uri], (flight) => relay.read(uri, flight)),
      );
      server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
        await relay.watch(uri);
        watched.add(uri);
        return {};
      });
      server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
        watched.delete(uri);
        return {};
      });
    }
    if (capabilities.completions) {
      server.setRequestHandler("completion/complete", ({ params }, context) =>
        fly(context, [params.ref, params.argument], (flight) => relay.complete(params, flight)),
      );
    }
    return server;
  }

  #visit(
    { seat, isModern, cancelsByClosing = false }: Door,
    server: Server,
    { mcpReq: request, http }: ServerContext,
  ): Visit {
    const envelope = request.envelope as Record<string, ClientCapabilities> | undefined;
    return {
      request,
      isModern,
      owner: ownerOf(seat),
      capabilities: (isModern ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities()) ?? {},
      wasCancelled: () => !this.isClosing && (cancelsByClosing || !(request.signal.reason instanceof SdkError)),
      // In an HTTP session, a request outlives the stream that its answer would go to.
      isOpen: () => !this.isClosing && !request.signal.aborted && !http?.req?.signal.aborted,
    };
  }
}

export function ownerOf({ principal: { tenant, id, roles } }: Seat): string {
  return JSON.stringify([tenant, id, roles]);
}
