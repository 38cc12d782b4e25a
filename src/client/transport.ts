import { SECOND } from "../util/duration.js";
import { CountersignError, type ErrorCode, messageOf } from "../util/errors.js";

export interface Connection {
  /** Ends with a slash. */
  base: URL;
  token: string;
  fetch: typeof fetch;
}

export interface RequestSpec {
  path: string;
  body?: string;
  /** The same on every attempt, so that the server can tell a retry from a new request. */
  delivery?: string;
  retries: number;
  signal?: AbortSignal;
}

interface Answer<T> {
  value: T;
  /** The digest of the server's policy. */
  policy: string | null;
}

type Failure = { error: CountersignError; isTransient: boolean; afterMs?: number };

const TRANSIENT = new Set([408, 429, 502, 503, 504]);
const LONGEST_DELAY_MS = 60 * SECOND;

/**
 * Sends a request again after a lost connection or a transient refusal, with exponential backoff. Once an answer is
 * lost, a later refusal says nothing of what the request did, so the error stays `unreachable`.
 */
export async function exchange<T>(connection: Connection, request: RequestSpec): Promise<Answer<T>> {
  let lost: CountersignError | undefined;
  for (let retry = 0; ; retry += 1) {
    const result = await attempt<T>(connection, request, retry);
    if ("value" in result) return result;
    request.signal?.throwIfAborted();
    const { error, isTransient } = result;
    if (error.code === "unreachable") lost = error;
    if (!isTransient || retry >= request.retries) {
      // Any request but a proposal names its action, so a final refusal such as `not_pending` is a true answer.
      if (!lost || lost === error || (!isTransient && request.delivery === undefined)) throw error;
      throw new CountersignError("unreachable", `${lost.message} A retry was refused: ${error.message}`, {
        cause: error,
      });
    }
    const backoffMs = 250 * 2 ** retry * (1 - Math.random() / 2);
    await sleep(Math.min(Math.max(backoffMs, result.afterMs ?? 0), LONGEST_DELAY_MS), request.signal);
  }
}

async function attempt<T>(connection: Connection, request: RequestSpec, retry: number): Promise<Answer<T> | Failure> {
  const { base, token, fetch } = connection;
  const { path, body, delivery, signal } = request;
  const headers = {
    authorization: `Bearer ${token}`,
    ...(body !== undefined && { "content-type": "application/json" }),
    ...(delivery !== undefined && { "countersign-delivery": delivery }),
    ...(retry > 0 && { "countersign-retry": String(retry) }),
  };
  const unsettled = delivery === undefined ? "" : " The proposal may have arrived.";
  let response: Response;
  let text: string;
  try {
    const method = body === undefined ? "GET" : "POST";
    response = await fetch(new URL(path, base), { method, headers, body, signal, redirect: "manual" });
    text = await response.text();
  } catch (cause) {
    const why = messageOf((cause as Error | undefined)?.cause ?? cause);
    const message = `No answer came from ${base.origin}: ${why}.${unsettled}`;
    return { error: new CountersignError("unreachable", message, { cause }), isTransient: true };
  }

  const { status, ok } = response;
  const value = parse(text);
  if (ok && value) return { value: value as T, policy: response.headers.get("countersign-policy") };
  const error =
    typeof value?.code === "string" && typeof value.detail === "string"
      ? new CountersignError(value.code as ErrorCode, value.detail)
      : new CountersignError(
          "unreachable",
          `${base.origin} answered ${status}, and not as Countersign does.${unsettled}`,
        );
  return {
    error,
    isTransient: TRANSIENT.has(status),
    afterMs: Number(response.headers.get("retry-after")) * SECOND || 0,
  };
}

function parse(text: string): { code?: unknown; detail?: unknown } | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Ends early if the signal aborts. */
function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}
