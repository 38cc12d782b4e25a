import { parse, serialize } from "hono/utils/cookie";
import { sha256 } from "../../util/digest.js";
import { SECOND } from "../../util/duration.js";
import { Refusal } from "../problem.js";
import { publicUrl, type Site } from "../site.js";
import { hostOf, requireOrigin } from "./origin.js";
import { QUOTAS } from "./quotas.js";
import { findSignedIn, SIGN_IN_MS } from "./sign-ins.js";
import type { TokenInfo } from "./token-store.js";
import { findToken } from "./tokens.js";

export interface Visit {
  site: Site;
  request: Request;
  /** The network address that it came from, where that is known. */
  address: string | undefined;
}

/** Whose token or cookie the request carries, if that is in force now. A token that is sent rules out the cookie. */
export async function findCaller(visit: Visit): Promise<TokenInfo | undefined> {
  const { services } = visit.site;
  const authorization = visit.request.headers.get("authorization");
  if (authorization !== null) return findToken(services, sha256(/^bearer +(\S+)$/i.exec(authorization)?.[1] ?? ""));
  const cookie = cookieOf(visit);
  if (cookie === undefined) return undefined;
  requireOrigin(visit.request);
  return findSignedIn(services, cookie);
}

export async function requireCaller(visit: Visit): Promise<TokenInfo> {
  const caller = await findCaller(visit);
  if (caller) return caller;
  if (visit.request.headers.has("authorization") || cookieOf(visit) !== undefined) throw badCredentials(visit);
  throw unauthorized("This takes a token. Send it as Authorization: Bearer TOKEN.");
}

/** A good token is never refused for others' failures, or anyone behind the same proxy could lock it out. */
export function badCredentials({ site, address }: Visit): Refusal {
  site.failures.count(address ?? "", QUOTAS.failuresPerMinute, site.services.now());
  return unauthorized("The token or sign-in is unknown, has expired, or was revoked.");
}

export function countRequest({ requests, services }: Site, { handle }: TokenInfo): void {
  const most = services.policy.data.server?.requestsPerMinute ?? QUOTAS.requestsPerMinute;
  requests.count(handle, most, services.now());
}

function unauthorized(message: string): Refusal {
  return Object.assign(new Refusal(401, "unauthorized", message), { headers: { "www-authenticate": "Bearer" } });
}

export function cookieOf(visit: Visit): string | undefined {
  const { name } = cookieFor(visit);
  return parse(visit.request.headers.get("cookie") ?? "", name)[name];
}

/** With no secret, the header removes the cookie. */
export function cookieHeader(visit: Visit, secret?: string): Record<string, string> {
  const { name, secure } = cookieFor(visit);
  const maxAge = secret === undefined ? 0 : SIGN_IN_MS / SECOND;
  return {
    "set-cookie": serialize(name, secret ?? "", { httpOnly: true, sameSite: "Strict", path: "/", secure, maxAge }),
  };
}

// Browsers share cookies between a host's ports, so the port is in the name.
function cookieFor({ site, request }: Visit): { name: string; secure: boolean } {
  const secure = publicUrl(site)?.protocol === "https:" || request.url.startsWith("https:");
  const port = /:(\d+)$/.exec(hostOf(request))?.[1];
  return { name: `${secure ? "__Host-" : ""}countersign${port ? `-${port}` : ""}`, secure };
}
