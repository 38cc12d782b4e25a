import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  localhostAllowedOrigins,
  type McpServerFactory,
  originValidationResponse,
} from "@modelcontextprotocol/server";
import type { Bounds } from "../../core/bounds.js";
import { completePrincipal } from "../../core/principal.js";
import { type Gate, inputs, type Proposal, servicesOf } from "../../gate/index.js";
import { isObject } from "../../util/json.js";
import { parseInput } from "../../util/problems.js";
import { readBodyUpTo, tooManyValuesIn } from "../../util/request-body.js";
import type { McpServers } from "../servers.js";
import { Gateway, ownerOf } from "./gateway.js";
import { HttpSessions, MOST_PER_PRINCIPAL } from "./http-sessions.js";
import type { Caller } from "./tool-calls.js";

/** Room for what surrounds the largest arguments. */
const ENVELOPE_BYTES = 1024 * 1024;
const UTF_8 = new TextDecoder();

export interface McpEndpoint {
  /** Answers a GET, POST or DELETE. The caller has authenticated `principal`, whose id is also the session. */
  fetch(request: Request, principal: NonNullable<Proposal["principal"]>): Promise<Response>;
  /**
   * Refuses new requests and ends listening streams. A held call is told that it is still pending, and a running one gets
   * its answer when it ends. Call it before closing the sockets, which would otherwise count as cancelling.
   */
  close(): Promise<void>;
}

/** The gateway over Streamable HTTP, for clients of every revision. */
export function createMcpEndpoint(gate: Gate, servers: McpServers): McpEndpoint {
  const services = servicesOf(gate);
  const gateway = new Gateway(gate, servers);
  const sessions = new HttpSessions();
  const serverFor: McpServerFactory = ({ era, authInfo }) => {
    const isModern = era === "modern";
    return gateway.forRequest({ caller: authInfo?.extra?.caller as Caller, isModern, cancelsByClosing: isModern });
  };
  const stateless = createMcpHandler(serverFor);
  // Closing a handler drops its requests, so subscriptions have their own.
  const subscriptions = createMcpHandler(serverFor, { maxSubscriptions: Infinity });
  const listening = new Map<string, number>();
  const stopAnnouncing = gateway.onChange(({ method, params }) => {
    const { notify } = subscriptions;
    if (method === "notifications/resources/updated") notify.resourceUpdated(String(params?.uri));
    else if (method.includes("/resources/")) notify.resourcesChanged();
    else if (method.includes("/prompts/")) notify.promptsChanged();
    else notify.toolsChanged();
  });

  return {
    async fetch(request, principal) {
      const caller = callerOf(principal);
      const { data, bounds } = services.policy;
      const own = data.server?.url ? [new URL(data.server.url).hostname] : [];
      const foreign = originValidationResponse(request, [...localhostAllowedOrigins(), ...own]);
      if (foreign) return foreign;
      const parsedBody = request.method === "POST" ? await readJson(request, bounds) : undefined;
      if (parsedBody instanceof Response) return parsedBody;
      if (gateway.isClosing) return refusal(503, -32000, "The gateway is closing.");

      const method = isObject(parsedBody) ? parsedBody.method : undefined;
      const id = request.headers.get("mcp-session-id");
      if (await isLegacyRequest(request, parsedBody)) {
        if (method === "initialize" && isInitializeRequest(parsedBody))
          return sessions.open(gateway, request, parsedBody, caller);
        if (id !== null) {
          return (
            sessions.find(id, caller)?.handleRequest(request, { parsedBody }) ??
            refusal(404, -32001, "Session not found")
          );
        }
      }
      await gateway.noticeSubscriptions(parsedBody);
      const authInfo = { token: "", clientId: caller.principal.id, scopes: [], extra: { caller } };
      if (method !== "subscriptions/listen") return stateless.fetch(request, { parsedBody, authInfo });
      return countedStream(listening, ownerOf(caller), () => subscriptions.fetch(request, { parsedBody, authInfo }));
    },
    async close() {
      gateway.isClosing = true;
      stopAnnouncing();
      for (const wait of gateway.waits) wait.abort();
      sessions.closeWhenAnswered();
      await subscriptions.close();
    },
  };
}

/** The SDK's own limit on subscriptions is for all callers together, so one could use it up. */
async function countedStream(
  open: Map<string, number>,
  owner: string,
  answer: () => Promise<Response>,
): Promise<Response> {
  const add = (more: number): void => {
    const count = (open.get(owner) ?? 0) + more;
    if (count > 0) open.set(owner, count);
    else open.delete(owner);
  };
  if (open.get(owner) === MOST_PER_PRINCIPAL) {
    return refusal(429, -32000, `A principal may have ${MOST_PER_PRINCIPAL} subscriptions open at once.`);
  }
  add(1);
  const { readable, writable } = new TransformStream();
  const response = answer();
  void response
    .then(({ body }) => (body ? body.pipeTo(writable) : writable.close()))
    .catch(() => {})
    .finally(() => add(-1));
  const { status, headers, body } = await response;
  return new Response(body && readable, { status, headers });
}

function callerOf(given: unknown): Caller {
  const principal = parseInput(inputs.proposal.shape.principal.unwrap(), given, "fetch: principal");
  return { session: principal.id, principal: completePrincipal(principal) };
}

/** The body's value, or the response that refuses it. */
async function readJson(request: Request, { argsBytes, argsValues }: Bounds): Promise<unknown> {
  const mostBytes = argsBytes + ENVELOPE_BYTES;
  try {
    const body = await readBodyUpTo(request, mostBytes);
    if (!body) return refusal(413, -32000, `The body is over the limit of ${mostBytes} bytes.`);
    const text = UTF_8.decode(body);
    const fault = tooManyValuesIn(text, argsValues);
    return fault ? refusal(413, -32000, fault) : JSON.parse(text);
  } catch {
    return refusal(400, -32700, "Parse error: the body is not JSON.");
  }
}

function refusal(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });
}
