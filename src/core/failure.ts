import { OutcomeUnknownError, ToolError } from "../util/errors.js";

/** How a request ended: with an HTTP status, or with no connection. */
export type Reply = number | "no_connection";

/** What a thrown error says about the work. It knows Node's own codes and HTTP's statuses, and no SDK's. */
export interface ErrorReading {
  verdict: "refused" | "in_doubt" | "unclear";
  /** The refusals that it quotes. */
  refusals: Reply[];
}

const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
/** A certificate is checked before anything is sent. */
const BAD_CERTIFICATE =
  /^(ERR_TLS_CERT_ALTNAME_INVALID|CERT_(HAS_EXPIRED|NOT_YET_VALID|REVOKED|UNTRUSTED)|\w*SELF_SIGNED_CERT\w*|UNABLE_TO_(GET_ISSUER_CERT\w*|VERIFY_LEAF_SIGNATURE))$/;
const INTERRUPTED = new Set([
  "ABORT_ERR",
  "ECONNABORTED",
  "ECONNRESET",
  "EHOSTUNREACH",
  "ENETUNREACH",
  "EPIPE",
  "ERR_STREAM_PREMATURE_CLOSE",
  "ESOCKETTIMEDOUT",
  "ETIMEDOUT",
  "UND_ERR_ABORTED",
  "UND_ERR_BODY_TIMEOUT",
  "UND_ERR_HEADERS_TIMEOUT",
  "UND_ERR_SOCKET",
]);
/** Database and mail clients often say it only in words. */
const SAYS_INTERRUPTED =
  /\b(connection|socket)\b.{0,30}\b(closed|lost|reset|terminated|hang up)\b|\b(closed|lost|terminating) (the )?connection\b|\btimed out\b/i;
const DEEPEST_CAUSE = 8;

/** After a 408 or a 409, an earlier try of the same request may still be running. */
export function isRefusal(reply: Reply | undefined): boolean {
  if (typeof reply !== "number") return reply === "no_connection";
  return reply >= 400 && reply < 500 && reply !== 408 && reply !== 409;
}

/** Never throws, whatever was thrown. */
export function readError(error: unknown): ErrorReading {
  const refusals: Reply[] = [];
  try {
    const found = signsIn(error, DEEPEST_CAUSE, refusals);
    if (found.has("interrupted")) return { verdict: "in_doubt", refusals };
    // An error's body may quote a 4xx of its own, while the answer itself was a 502.
    if (found.has("refused") && !found.has("server_fault")) return { verdict: "refused", refusals };
    return { verdict: found.has("says_interrupted") ? "in_doubt" : "unclear", refusals };
  } catch {
    return { verdict: "unclear", refusals };
  }
}

type Sign = "refused" | "interrupted" | "says_interrupted" | "server_fault";

/** The signs on the error, on the objects that it holds, and on its causes. */
function signsIn(error: unknown, depth: number, refusals: Reply[]): Set<Sign> {
  const found = new Set<Sign>();
  if (depth === 0 || !isRecord(error)) return found;
  if (error instanceof OutcomeUnknownError) return found.add("interrupted");
  const add = (signs: Iterable<Sign>): void => {
    for (const sign of signs) found.add(sign);
  };

  add(ownSigns(error, refusals));
  if (typeof error.message === "string" && SAYS_INTERRUPTED.test(error.message.slice(0, 500)))
    found.add("says_interrupted");
  for (const key of new Set([...Object.keys(error), "cause", "response"])) {
    const held = error[key];
    if (key === "cause" || held instanceof Error) add(signsIn(held, depth - 1, refusals));
    else if (isRecord(held)) add(ownSigns(held, refusals));
  }
  // An error that lists several tries is a refusal only if every try was refused.
  const parts = Array.isArray(error.errors) ? error.errors.map((part) => signsIn(part, depth - 1, refusals)) : [];
  const allRefused = parts.every((part) => part.has("refused"));
  for (const part of parts) add([...part].filter((sign) => sign !== "refused" || allRefused));

  // A `ToolError` says that nothing happened, whatever its cause suggests.
  return error instanceof ToolError ? new Set(["refused"]) : found;
}

function ownSigns(object: Record<string, unknown>, refusals: Reply[]): Sign[] {
  const { code, name, syscall } = object;
  const text = typeof code === "string" ? code : "";
  const neverConnected = syscall === "connect" || NO_CONNECTION.test(text) || BAD_CERTIFICATE.test(text);
  if (!neverConnected && (INTERRUPTED.has(text) || name === "AbortError" || name === "TimeoutError"))
    return ["interrupted"];
  const reply = neverConnected ? "no_connection" : statusOf(object);
  if (reply === 408 || reply === 409 || reply === 504) return ["interrupted"];
  if (reply !== undefined && isRefusal(reply)) {
    refusals.push(reply);
    return ["refused"];
  }
  return typeof reply === "number" && reply >= 500 ? ["server_fault"] : [];
}

function statusOf({ status, statusCode, httpStatusCode }: Record<string, unknown>): number | undefined {
  return [status, statusCode, httpStatusCode].find((each) => typeof each === "number");
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
