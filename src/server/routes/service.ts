import { completePrincipal } from "../../core/principal.js";
import { type CallerRequest, hasSameRights, requireSameRights } from "../auth/callers.js";
import { json, Refusal } from "../problem.js";
import { type Route, route } from "../route.js";
import { answers } from "../schemas.js";

function mcp(id: string, method: Route["method"]): Route {
  return route({
    id,
    method,
    path: "/mcp",
    summary: "The MCP gateway, over Streamable HTTP.",
    who: ["agent"],
    answer: "*/*",
    async handle(call) {
      const { server, caller, request } = call;
      if (!server.options.mcp) throw new Refusal(404, "not_found", "This server has no MCP gateway.");
      const response = await server.options.mcp(request, completePrincipal(caller));
      const head = { status: response.status, headers: Object.fromEntries(response.headers) };
      if (!head.headers["content-type"]?.startsWith("application/json")) {
        return { ...head, body: response.body?.pipeThrough(whileTokenIsValid(call)) ?? null };
      }
      const body = await response.text();
      // The call may have been held for a while.
      await requireSameRights(call);
      return { ...head, body };
    },
  });
}

function whileTokenIsValid(call: CallerRequest): TransformStream<Uint8Array, Uint8Array> {
  return new TransformStream({
    async transform(chunk, controller) {
      if (await hasSameRights(call)) controller.enqueue(chunk);
      else controller.terminate();
    },
  });
}

export const service = [
  mcp("mcpSend", "POST"),
  mcp("mcpListen", "GET"),
  mcp("mcpEnd", "DELETE"),
  route({
    id: "health",
    method: "GET",
    path: "/healthz",
    summary: "Whether the process answers. It does not touch the ledger.",
    who: "anyone",
    answer: answers.Ok,
    whileDraining: true,
    handle: () => json({ ok: true }),
  }),
  route({
    id: "ready",
    method: "GET",
    path: "/readyz",
    summary: "Whether to send it requests: a 503 if the ledger cannot be read, or the server is stopping.",
    who: "anyone",
    answer: answers.Ok,
    async handle({ gate }) {
      await gate.pauses();
      return json({ ok: true });
    },
  }),
  route({
    id: "metrics",
    method: "GET",
    path: "/metrics",
    summary: "Figures for Prometheus, over all tenants.",
    who: ["operator"],
    answer: "text/plain",
    handle: ({ server }) => server.metrics.render(server.services),
  }),
  route({
    id: "openapi",
    method: "GET",
    path: "/openapi.json",
    summary: "These routes, as an OpenAPI 3.1 document.",
    who: "anyone",
    answer: answers.Document,
    handle: ({ server }) => json(server.openApiDocument()),
  }),
];
