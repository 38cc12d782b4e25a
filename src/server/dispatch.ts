import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { maskedMessageOf } from "../util/environment.js";
import { countRequest, type IncomingRequest, requireCaller } from "./auth/callers.js";
import { refuseOtherOrigins, requireKnownHost } from "./auth/origin.js";
import { QUOTAS } from "./auth/quotas.js";
import { requireVisible } from "./auth/scope.js";
import type { Caller } from "./auth/token-store.js";
import { type JsonBody, largeBodyBytes, parseBody, readBytes } from "./body.js";
import { inboxFile } from "./inbox-files.js";
import { problemReply, Refusal, type Reply, refusalFor, shuttingDown } from "./problem.js";
import { describeHolders, mayCall, type Route } from "./route.js";
import { basePathOf, type ServerState } from "./state.js";
import { queryReader, validate } from "./validate.js";

type Env = { Bindings: { address?: string } };

/** What a request's log line says. Its URL, headers and body may hold secrets, and are left out. */
interface LogLine {
  requestId: string;
  method: string;
  route: string;
  token?: string;
  actionId?: string;
  code?: string;
}

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

const NO_BODY: JsonBody = { fields: {}, sources: new Map() };

/** Every request is checked in one order: host, origin, token, rate, permission, the action's tenant, and then its fields. */
export function appOf(server: ServerState, routes: readonly Route[]): Hono<Env> {
  const app = new Hono<Env>();
  const basePath = basePathOf(server.options);
  for (const route of routes) {
    const readQuery = route.query && queryReader(route.query);
    app.on(route.method, basePath + route.path, (context) =>
      respond(server, context, route.id, async (incoming, line) => {
        if (server.draining && !route.whileDraining) throw shuttingDown();
        const caller = route.who === "anyone" ? undefined : await requireCaller(incoming);
        const id = context.req.param("id") ?? "";
        if (caller) {
          line.token = caller.handle;
          countRequest(server, caller);
          requireExpectedCaller(incoming.request, caller);
          if (!mayCall(route, caller)) throw new Refusal(403, "forbidden", `This takes ${describeHolders(route)}.`);
          if (route.path.includes(":id")) await requireVisible(server, caller, id);
          line.actionId = id || undefined;
        }
        const query = readQuery?.(context.req.queries());
        const most = route.large ? largeBodyBytes(server) : QUOTAS.smallBodyBytes;
        const bytes = route.body && (await readBytes(incoming.request, most));
        const handle = async (): Promise<Reply> => {
          const sent = bytes ? parseBody(bytes, server.services.policy.bounds.argsValues) : NO_BODY;
          const body = route.body && validate(route.body, sent.fields);
          return route.handle({ ...incoming, gate: server.gate, hono: context, caller, id, query, body, sent });
        };
        if (!caller || !bytes || bytes.length <= QUOTAS.smallBodyBytes) return handle();
        // Once parsed, a body takes several times its size on the heap until it has been answered.
        return server.largeBodies.run(caller.handle, bytes.length, handle);
      }),
    );
  }
  for (const path of new Set(routes.map((route) => route.path))) {
    const allow = routes.flatMap((route) => (route.path === path ? route.method : [])).join(", ");
    app.all(basePath + path, (context) =>
      respond(server, context, "other", () => {
        throw new Refusal(405, "wrong_method", `This path takes ${allow}.`, { allow });
      }),
    );
  }
  app.notFound((context) =>
    respond(server, context, "other", async () => {
      const { method, path } = context.req;
      if (!`${path}/`.startsWith(`${basePath}/`)) {
        throw new Refusal(404, "not_found", `The path does not start with the server's basePath, ${basePath}.`);
      }
      const file = ["GET", "HEAD"].includes(method) && (await inboxUnder(basePath, path));
      if (file) return file;
      throw new Refusal(404, "not_found", `There is no such route. See ${basePath}/openapi.json.`);
    }),
  );
  return app;
}

/** Tabs share a cookie. So a page names the sign-in that it shows, and is refused if the cookie is now another's. */
function requireExpectedCaller(request: Request, { handle, id }: Caller): void {
  const expected = request.headers.get("countersign-caller");
  if (!expected || expected === handle) return;
  throw new Refusal(403, "forbidden", `The sign-in has changed, and is now that of ${id}. Nothing was recorded.`);
}

/**
 * The inbox's page names its files by relative URLs, which miss the last folder when the trailing slash is left out.
 * A redirect would loop in a framework that strips the slash, so the URLs are given that folder.
 */
async function inboxUnder(basePath: string, path: string): Promise<Reply | undefined> {
  const file = await inboxFile(path.slice(basePath.length) || "/");
  if (!file || path !== basePath) return file;
  const page = await new Response(file.body).text();
  return { ...file, body: page.replaceAll('="./', `=".${basePath.slice(basePath.lastIndexOf("/"))}/`) };
}

async function respond(
  server: ServerState,
  { req: { raw: request }, env }: Context<Env>,
  route: string,
  answer: (incoming: IncomingRequest, line: LogLine) => Promise<Reply>,
): Promise<Response> {
  const start = performance.now();
  const requestId = /^[\w.:=-]{1,100}$/.exec(request.headers.get("x-request-id") ?? "")?.[0] ?? randomUUID();
  const line: LogLine = { requestId, method: request.method, route };
  let reply: Reply;
  try {
    requireKnownHost(server, request);
    refuseOtherOrigins(server, request);
    reply = await answer({ server, request, address: env.address }, line);
  } catch (error) {
    const refusal = refusalFor(error);
    if (refusal.status >= 500 && refusal.code !== "gate_closed") {
      server.log.error({ requestId, error: maskedMessageOf(error) }, "A request failed.");
    }
    line.code = refusal.code;
    reply = problemReply(refusal, requestId);
  }
  const { status, body } = reply;
  server.metrics.countRequest(route, status);
  server.log.info({ ...line, status, ms: Math.round(performance.now() - start) }, "request");
  const headers: Reply["headers"] = { ...HEADERS, "x-request-id": requestId, ...reply.headers };
  if (line.token !== undefined) headers["countersign-policy"] = server.services.policy.digest;
  if (server.options.authenticate) headers["countersign-sign-in"] = "application";
  if (server.draining) headers.connection = "close";
  return new Response(body, { status, headers });
}
