import { signal } from "@preact/signals";
import type { Caller } from "../../../src/server/auth/token-store.js";
import { SECOND } from "../../../src/util/duration.js";
import { messageOf } from "../../../src/util/errors.js";
import { setClock } from "./clock.js";
import { inPlainWords } from "./plain-words.js";

/** `can` has the ids of the routes that the caller may call. */
export type Me = Caller & {
  can: string[];
  longestGrant?: string;
  selfApproval?: boolean;
  observing?: { enforce: boolean; unenforced: string[] };
};

export type Query = Record<string, string | number | undefined>;

/** Undefined until the server has said, and null when nobody is signed in. */
export const signedIn = signal<Me | null | undefined>(undefined);

/** Whether people sign in and out through the application that the inbox is part of. */
export const isInApplication = signal(false);

/** Whether the latest request went unanswered. */
export const offline = signal(false);

class ApiError extends Error {
  /** The server's own code, or `no_answer`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof ApiError ? error.code : undefined;
}

/** Why a decision that was sent did not go through. */
export function describeFailure(error: unknown): string {
  if (codeOf(error) === "stale_digest")
    return "It has changed, so nothing was recorded. Look at it again before you decide.";
  return codeOf(error) === "no_answer"
    ? "The server did not answer, so this may or may not be recorded. Sending it again is safe."
    : messageOf(error);
}

export function seesSeveralTenants(): boolean {
  return signedIn.value?.tenant === undefined;
}

export function may(route: string): boolean {
  return signedIn.value?.can.includes(route) ?? false;
}

/** The page's own URL may lack its trailing slash, so paths start from this script's, which is in `assets/`. */
export function urlOf(path: string): string {
  const script = import.meta.url;
  return new URL(`../${path}`, script).href;
}

/** Empty values are left out. */
export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return pairs.length === 0 ? path : `${path}?${new URLSearchParams(pairs)}`;
}

export function actionPath(id: string, rest = ""): string {
  return `v1/actions/${encodeURIComponent(id)}${rest}`;
}

export function get<T>(path: string, signal = AbortSignal.timeout(30 * SECOND)): Promise<T> {
  return request(path, { signal });
}

/**
 * It has no timeout, because an approval is answered only once the tool has run. It names the sign-in that the page
 * shows, since another tab may have replaced the cookie.
 */
export function post<T>(path: string, body: object = {}): Promise<T> {
  const headers = { "content-type": "application/json", "countersign-caller": signedIn.value?.handle ?? "" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(urlOf(path), init).catch(() => undefined);
  // A body that is not JSON comes from a proxy that could not reach the server.
  const body = await response?.json().catch(() => undefined);
  if (init.signal?.reason?.name !== "AbortError") offline.value = body === undefined;
  if (!response || body === undefined) throw new ApiError("no_answer", "The server did not answer.");
  setClock(response.headers.get("date"));
  isInApplication.value = response.headers.has("countersign-sign-in");
  if (response.ok) return body;
  if (response.status === 401) signedIn.value = null;
  throw new ApiError(body?.code ?? "internal", inPlainWords(body?.detail ?? `The server answered ${response.status}.`));
}
