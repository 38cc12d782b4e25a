import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { maskedMessageOf } from "../util/environment.js";
import { countRequest, requireCaller, type Visit } from "./auth/callers.js";
import { refuseOtherOrigins, requireKnownHost } from "./auth/origin.js";
import { QUOTAS } from "./auth/quotas.js";
import { requireVisible } from "./auth/scope.js";
import { type JsonBody, largeBodyBytes, parseBody, readBytes } from "./body.js";
import { inboxFile } from "./inbox-files.js";
import { problemReply, Refusal, type Reply, refusalFor, shuttingDown } from "./problem.js";
import { describeHolders, mayCall, type Route } from "./route.js";
import type { Site } from "./site.js";
import { queryReader, validate } from "./validate.js";

type Env = { Bindings: { address?: string } };

/** What a request's log line says. Its URL, headers and body may hold secrets, and are left out. */
interface Line {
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

/** Every request takes one way: host, origin, token, rate, permission, the action's tenant, and then its fields. */
export function appOf(site: Site, routes: readonly Route[]): Hono<Env> {
  const app = new Hono<Env>();
  for (const route of routes) {
    const readQuery = route.query && queryReader(route.query);
    app.on(route.method, route.path, (context) =>
      respond(site, context, route.id, async (visit, line) => {
        if (site.draining && !route.whileDraining) throw shuttingDown();
        const caller = route.who === "anyone" ? undefined : await requireCaller(visit);
        const id = context.req.param("id") ?? "";
        if (caller) {
          line.token = caller.handle;
          countRequest(site, caller);
          if (!mayCall(route, caller)) throw new Refusal(403, "forbidden", `This takes ${describeHolders(route)}.`);
          if (route.path.includes(":id")) await requireVisible(site, caller, id);
          line.actionId = id || undefined;
        }
        const query = readQuery?.(context.req.queries());
        const most = route.large ? largeBodyBytes(site) : QUOTAS.smallBodyBytes;
        const { argsValues } = site.services.policy.bounds;
        const sent = route.body ? parseBody(await readBytes(visit.request, most), argsValues) : NO_BODY;
        const body = route.body && validate(route.body, sent.fields);
        return route.handle({ ...visit, gate: site.gate, caller, id, query, body, sent });
      }),
    );
  }
  for (const path of new Set(routes.map((route) => route.path))) {
    const allow = routes.flatMap((route) => (route.path === path ? route.method : [])).join(", ");
    app.all(path, (context) =>
      respond(site, context, "other", () => {
        throw Object.assign(new Refusal(405, "wrong_method", `This path takes ${allow}.`), { headers: { allow } });
      }),
    );
  }
  app.notFound((context) =>
    respond(site, context, "other", async () => {
      const file = ["GET", "HEAD"].includes(context.req.method) && (await inboxFile(context.req.path));
      if (file) return file;
      throw new Refusal(404, "not_found", "There is no such route. See /openapi.json.");
    }),
  );
  return app;
}

async function respond(
  site: Site,
  { req: { raw: request }, env }: Context<Env>,
  route: string,
  answer: (visit: Visit, line: Line) => Promise<Reply>,
): Promise<Response> {
  const start = performance.now();
  const requestId = /^[\w.:=-]{1,100}$/.exec(request.headers.get("x-request-id") ?? "")?.[0] ?? randomUUID();
  const line: Line = { requestId, method: request.method, route };
  let reply: Reply;
  try {
    requireKnownHost(site, request);
    refuseOtherOrigins(site, request);
    reply = await answer({ site, request, address: env.address }, line);
  } catch (error) {
    const refusal = refusalFor(error);
    if (refusal.status >= 500 && refusal.code !== "gate_closed") {
      site.log.error({ requestId, error: maskedMessageOf(error) }, "A request failed.");
    }
    line.code = refusal.code;
    reply = problemReply(refusal, requestId);
  }
  const { status, body } = reply;
  site.metrics.countRequest(route, status);
  site.log.info({ ...line, status, ms: Math.round(performance.now() - start) }, "request");
  const headers: Reply["headers"] = { ...HEADERS, "x-request-id": requestId, ...reply.headers };
  if (line.token !== undefined) headers["countersign-policy"] = site.services.policy.digest;
  if (site.draining) headers.connection = "close";
  return new Response(body, { status, headers });
}
