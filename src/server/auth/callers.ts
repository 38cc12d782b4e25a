import { parse, serialize } from "hono/utils/cookie";
import { sha256 } from "../../util/digest.js";
import { SECOND } from "../../util/duration.js";
import { Refusal } from "../problem.js";
import { publicUrl, type ServerState } from "../state.js";
import { hostOf, requireOrigin } from "./origin.js";
import { QUOTAS } from "./quotas.js";
import { findSignedIn, SIGN_IN_MS } from "./sign-ins.js";
import type { TokenInfo } from "./token-store.js";
import { findToken } from "./tokens.js";

export interface IncomingRequest {
  server: ServerState;
  request: Request;
  /** The network address that it came from, where that is known. */
  address: string | undefined;
}

/** Whose token or cookie the request carries, if that is in force now. A token that is sent rules out the cookie. */
export async function findCaller(incoming: IncomingRequest): Promise<TokenInfo | undefined> {
  const { services } = incoming.server;
  const authorization = incoming.request.headers.get("authorization");
  if (authorization !== null) return findToken(services, sha256(/^bearer +(\S+)$/i.exec(authorization)?.[1] ?? ""));
  const cookie = cookieOf(incoming);
  return cookie === undefined ? undefined : findSignedIn(services, cookie);
}

export async function requireCaller(incoming: IncomingRequest): Promise<TokenInfo> {
  const caller = await findCaller(incoming);
  if (caller) return caller;
  if (incoming.request.headers.has("authorization") || cookieOf(incoming) !== undefined) throw badCredentials(incoming);
  throw unauthorized("This takes a token. Send it as Authorization: Bearer TOKEN.");
}

/** A good token is never refused for others' failures, or anyone behind the same proxy could lock it out. */
export function badCredentials({ server, address }: IncomingRequest): Refusal {
  server.failures.count(address ?? "", QUOTAS.failuresPerMinute, server.services.now());
  return unauthorized(
    "The token or sign-in is unknown, has expired, or was revoked. Make a new token with countersign token create.",
  );
}

export function countRequest({ requests, services }: ServerState, { handle }: TokenInfo): void {
  const most = services.policy.data.server?.requestsPerMinute ?? QUOTAS.requestsPerMinute;
  requests.count(handle, most, services.now());
}

function unauthorized(message: string): Refusal {
  return Object.assign(new Refusal(401, "unauthorized", message), { headers: { "www-authenticate": "Bearer" } });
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
