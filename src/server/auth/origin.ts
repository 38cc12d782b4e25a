import { isIP } from "node:net";
import { Refusal } from "../problem.js";
import { publicUrl, type Site } from "../site.js";

/** The request's host and port, as its sender wrote them. */
export function hostOf(request: Request): string {
  return (request.headers.get("host") ?? new URL(request.url).host).toLowerCase();
}

/** A page that has pointed its own name at this address sends that name. A bare address cannot be so pointed. */
export function requireKnownHost(site: Site, request: Request): void {
  const name = hostOf(request).replace(/:\d+$/, "");
  if (name === "localhost" || isIP(name.replace(/^\[(.*)\]$/, "$1"))) return;
  const known = [
    publicUrl(site)?.hostname,
    ...(site.options.hosts ?? []),
    ...(site.services.policy.data.server?.hosts ?? []),
  ];
  if (known.some((each) => each?.toLowerCase() === name)) return;
  throw new Refusal(403, "wrong_host", "The Host header names another server. Set server.url or server.hosts.");
}

/** Browsers name the page behind every POST. Other programs send no `Origin`. */
export function refuseOtherOrigins(site: Site, request: Request): void {
  const origin = request.headers.get("origin");
  if (origin === null) return;
  const url = publicUrl(site);
  const host = hostOf(request);
  if (origin === url?.origin || (host !== url?.host && [`http://${host}`, `https://${host}`].includes(origin))) return;
  throw new Refusal(403, "wrong_origin", "The Origin header names another site. Behind a proxy, set server.url.");
}

/** A browser sends its cookie unasked, so a request that relies on it must show where it came from. */
export function requireOrigin(request: Request): void {
  if (request.method === "GET" || request.method === "HEAD" || request.headers.has("origin")) return;
  throw new Refusal(403, "wrong_origin", "A POST that is signed in by cookie needs an Origin header.");
}
