import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type Notification,
  SdkError,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { type Gate, type GateServices, servicesOf } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { type McpServers, Servers, TOOLS_CHANGED } from "../servers.js";
import { IDENTITY } from "../settings.js";
import type { IncomingRequest } from "./pending-call.js";
import { PendingCalls, type Serve } from "./pending-calls.js";
import { handleCompletions, handlePrompts, handleResources, watchResource } from "./relay.js";
import { type Caller, handleTools } from "./tool-calls.js";

export interface ClientConnection {
  caller: Caller;
  /** Whether it speaks revision 2026-07-28 or later. */
  isModern: boolean;
  /** True for one HTTP exchange of 2026-07-28, where closing the stream is how a client cancels. */
  cancelsByClosing?: boolean;
  /** True on stdio, where the client is the user's own program. Over HTTP it is whoever holds an agent's token. */
  mayVote?: boolean;
}

/** What the stdio and HTTP transports share. */
export class Gateway {
  /** Set before a transport closes its connections, so that their calls do not count as cancelled by the client. */
  isClosing = false;
  readonly waits = new Set<AbortController>();
  readonly gate: Gate;
  readonly services: GateServices;
  readonly servers: Servers;
  readonly pendingCalls: PendingCalls;

  constructor(gate: Gate, servers: McpServers) {
    if (!(servers instanceof Servers)) {
      throw new CountersignError("invalid_usage", "This takes the servers from connectMcpServers.");
    }
    this.gate = gate;
    this.services = servicesOf(gate);
    this.servers = servers;
    this.pendingCalls = new PendingCalls(servers.requesters.waiting);
  }

  /** An MCP server for one lasting connection. */
  forConnection(client: ClientConnection): Server {
    const watched = new Set<string>();
    const server = this.forRequest(client, watched);
    const forward = (notification: Notification): void => {
      // From 2026-07-28, the SDK matches updates to subscriptions.
      const isUpdate = notification.method === "notifications/resources/updated" && !client.isModern;
      if (!isUpdate || watched.has(String(notification.params?.uri))) server.notification(notification).catch(() => {});
    };
    server.onclose = this.onChange(forward);
    return server;
  }

  /** Calls `listener` with each notification that clients may receive. Returns a function that stops it. */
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

  /** The SDK answers `subscriptions/listen` itself, so each transport passes its messages here first. */
  async noticeSubscriptions(message: unknown): Promise<void> {
    if (!isObject(message) || message.method !== "subscriptions/listen" || !isObject(message.params)) return;
    const { notifications } = message.params;
    const uris = isObject(notifications) ? notifications.resourceSubscriptions : undefined;
    if (!Array.isArray(uris)) return;
    for (const uri of uris.slice(0, 100)) await watchResource(this.servers, String(uri)).catch(() => {});
  }

  /** An MCP server for one request. It sends no change notifications. `watched` gets the URIs that it subscribes to. */
  forRequest(client: ClientConnection, watched = new Set<string>()): Server {
    const { servers } = this;
    const { settings, upstreams } = servers;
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
    const serve: Serve = (context, identify, work) =>
      this.pendingCalls.serve(
        this.#incoming(client, server, context),
        () => [context.mcpReq.method, ...identify()],
        work,
      ) as Promise<never>;
    handleTools(server, this, client.caller, serve);
    if (settings.prompts) handlePrompts(server, servers, serve);
    if (settings.resources) handleResources(server, servers, serve, watched);
    if (capabilities.completions) handleCompletions(server, servers, serve);
    return server;
  }

  #incoming(
    { caller, isModern, cancelsByClosing = false, mayVote = false }: ClientConnection,
    server: Server,
    { mcpReq: request, http }: ServerContext,
  ): IncomingRequest {
    const envelope = (request.envelope ?? {}) as {
      [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities;
      [CLIENT_INFO_META_KEY]?: Implementation;
    };
    const capabilities = (isModern ? envelope[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities()) ?? {};
    const { name = "unnamed" } = (isModern ? envelope[CLIENT_INFO_META_KEY] : server.getClientVersion()) ?? {};
    return {
      request,
      isModern,
      owner: ownerOf(caller),
      capabilities,
      voter:
        mayVote && showsForms(capabilities)
          ? `mcp-client:${clip(name.replace(/[^\p{L}\p{N}._@/-]+/gu, "-"), 100)}`
          : undefined,
      wasCancelled: () => !this.isClosing && (cancelsByClosing || !(request.signal.reason instanceof SdkError)),
      // In an HTTP session, a request outlives the stream that its answer would go to.
      isOpen: () => !request.signal.aborted && !(http?.req?.signal.aborted ?? this.isClosing),
    };
  }
}

/** A client that names no mode of elicitation means forms. */
function showsForms({ elicitation }: ClientCapabilities): boolean {
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** The key under which a principal's sessions, subscriptions and calls are kept apart from any other's. */
export function ownerOf({ principal: { tenant, id, roles } }: Caller): string {
  return JSON.stringify([tenant, id, roles]);
}
