import { parse, serialize } from "hono/utils/cookie";
import { sha256 } from "../../util/digest.js";
import { SECOND } from "../../util/duration.js";
import { Refusal } from "../problem.js";
import { publicUrl, type ServerState } from "../state.js";
import { askApplication } from "./application.js";
import { hostOf, requireOrigin, requireOwnPage } from "./origin.js";
import { QUOTAS } from "./quotas.js";
import { findSignedIn, SIGN_IN_MS } from "./sign-ins.js";
import type { Caller, TokenInfo } from "./token-store.js";
import { findToken, TOKEN_PREFIX } from "./tokens.js";

export interface IncomingRequest {
  server: ServerState;
  request: Request;
  /** The network address that it came from, where that is known. */
  address: string | undefined;
}

export interface CallerRequest extends IncomingRequest {
  caller: Caller;
}

/**
 * Who sent the request, if their token or sign-in is in force now. One of our tokens always decides. Without one, the
 * application's `authenticate` does, or else the inbox's own cookie.
 */
async function findCaller(incoming: IncomingRequest): Promise<Caller | undefined> {
  const { request, server } = incoming;
  const { authenticate } = server.options;
  if (authenticate && usesApplicationSignIn(incoming)) {
    requireOwnPage(request);
    return askApplication(authenticate, request);
  }
  const token = await tokenOf(incoming);
  return token && callerOf(token);
}

async function tokenOf(incoming: IncomingRequest): Promise<TokenInfo | undefined> {
  const { services } = incoming.server;
  if (incoming.request.headers.has("authorization")) return findToken(services, sha256(bearerOf(incoming.request)));
  const cookie = cookieOf(incoming);
  return cookie === undefined ? undefined : findSignedIn(services, cookie);
}

function bearerOf(request: Request): string {
  return /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
}

export function usesApplicationSignIn({ server, request }: IncomingRequest): boolean {
  return server.options.authenticate !== undefined && !bearerOf(request).startsWith(TOKEN_PREFIX);
}

export function callerOf(token: TokenInfo): Caller {
  return { ...token, tenants: token.tenant === undefined ? "all" : [token.tenant] };
}

export async function requireCaller(incoming: IncomingRequest): Promise<Caller> {
  const caller = await findCaller(incoming);
  if (caller) return caller;
  if (usesApplicationSignIn(incoming)) {
    throw unauthorized("Sign in to the application, or send a token as Authorization: Bearer TOKEN.");
  }
  if (incoming.request.headers.has("authorization")) throw badCredentials(incoming);
  // A browser sends an ended sign-in by itself. That is no failed attempt, and its page needs the 401 to offer the form.
  if (cookieOf(incoming) !== undefined) throw unauthorized("The sign-in has ended. Sign in again.");
  throw unauthorized("This takes a token. Send it as Authorization: Bearer TOKEN.");
}

/** For a request that stays open: whether its caller still has the rights that it began with. */
export async function hasSameRights(call: CallerRequest): Promise<boolean> {
  return (await findCaller(call))?.handle === call.caller.handle;
}

export async function requireSameRights(call: CallerRequest): Promise<void> {
  if (!(await hasSameRights(call))) throw unauthorized("The token or sign-in ended, or its rights changed.");
}

/** A good token is never refused for others' failures, or anyone behind the same proxy could lock it out. */
export function badCredentials({ server, address }: IncomingRequest): Refusal {
  server.failedSignIns.count(address ?? "", QUOTAS.failuresPerMinute, server.services.now());
  return unauthorized(
    "The token is unknown, has expired, or was revoked. Make a new token with countersign token create.",
  );
}

export function countRequest({ requests, services }: ServerState, { handle }: Caller): void {
  const most = services.policy.data.server?.requestsPerMinute ?? QUOTAS.requestsPerMinute;
  requests.count(handle, most, services.now());
}

function unauthorized(message: string): Refusal {
  return new Refusal(401, "unauthorized", message, { "www-authenticate": "Bearer" });
}

/** Throws if a write carries the cookie and no `Origin`. */
export function cookieOf(incoming: IncomingRequest): string | undefined {
  const { name } = cookieFor(incoming);
  const cookie = parse(incoming.request.headers.get("cookie") ?? "", name)[name];
  if (cookie !== undefined) requireOrigin(incoming.request);
  return cookie;
}

/** With no secret, the header removes the cookie. */
export function cookieHeader(incoming: IncomingRequest, secret?: string): Record<string, string> {
  const { name, secure } = cookieFor(incoming);
  const maxAge = secret === undefined ? 0 : SIGN_IN_MS / SECOND;
  return {
    "set-cookie": serialize(name, secret ?? "", { httpOnly: true, sameSite: "Strict", path: "/", secure, maxAge }),
  };
}

// Browsers share cookies between a host's ports, so the port is in the name.
function cookieFor({ server, request }: IncomingRequest): { name: string; secure: boolean } {
  const secure = publicUrl(server)?.protocol === "https:" || request.url.startsWith("https:");
  const port = /:(\d+)$/.exec(hostOf(request))?.[1];
  return { name: `${secure ? "__Host-" : ""}countersign${port ? `-${port}` : ""}`, secure };
}
