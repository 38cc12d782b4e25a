import { isIP } from "node:net";
import { Refusal } from "../problem.js";
import { publicUrl, type ServerState } from "../state.js";

/** The request's host and port, as its sender wrote them. */
export function hostOf(request: Request): string {
  return (request.headers.get("host") ?? new URL(request.url).host).toLowerCase();
}

/** Stops DNS rebinding, where a page sends its own host name. An IP address cannot be rebound, so it always passes. */
export function requireKnownHost(server: ServerState, request: Request): void {
  const name = hostOf(request).replace(/:\d+$/, "");
  if (name === "localhost" || isIP(name.replace(/^\[(.*)\]$/, "$1"))) return;
  const known = [
    publicUrl(server)?.hostname,
    ...(server.options.hosts ?? []),
    ...(server.services.policy.data.server?.hosts ?? []),
  ];
  if (known.some((each) => each?.toLowerCase() === name)) return;
  throw new Refusal(403, "wrong_host", "The Host header names another server. Set server.url or server.hosts.");
}

/** Browsers send `Origin` with every POST. Other programs send none. */
export function refuseOtherOrigins(server: ServerState, request: Request): void {
  const origin = request.headers.get("origin");
  if (origin === null) return;
  const url = publicUrl(server);
  const host = hostOf(request);
  if (origin === url?.origin || (host !== url?.host && [`http://${host}`, `https://${host}`].includes(origin))) return;
  throw new Refusal(403, "wrong_origin", "The Origin header names another site. Behind a proxy, set server.url.");
}

/** A browser sends its cookie automatically, so a write that relies on it needs an `Origin`, against CSRF. */
export function requireOrigin(request: Request): void {
  if (request.method === "GET" || request.method === "HEAD" || request.headers.has("origin")) return;
  throw new Refusal(403, "wrong_origin", "A POST that is signed in by cookie needs an Origin header.");
}

/**
 * The application's cookie may be sent from any site, and always is from a sibling subdomain or port. So a browser is
 * heard only from this origin's own pages, or from its address bar.
 */
export function requireOwnPage(request: Request): void {
  if (request.headers.has("cookie")) requireOrigin(request);
  if (["same-origin", "none"].includes(request.headers.get("sec-fetch-site") ?? "none")) return;
  throw new Refusal(403, "wrong_origin", "The application's sign-in does not count for a request from another site.");
}
