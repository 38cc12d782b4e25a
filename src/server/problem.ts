import { STATUS_CODES } from "node:http";
import { CountersignError, type ErrorCode } from "../util/errors.js";
import { formatPath } from "../util/json.js";
import { describeProblem, type Problem } from "../util/problems.js";
import { clip } from "../util/text.js";

/** What a route answers. Every reply gets the server's own headers as well. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array | ReadableStream<Uint8Array> | null;
}

export function json(value: unknown, status = 200, headers: Reply["headers"] = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

const MOST_FIELDS_NAMED = 20;

/** A request that is refused. Its message is shown to the caller. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: ErrorCode;
  readonly headers: Reply["headers"];
  errors: { field: string; message: string }[] | undefined;

  constructor(status: number, code: ErrorCode, message: string, headers: Reply["headers"] = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.headers = headers;
  }
}

export function badFields(problems: readonly Problem[], status = 400, code: ErrorCode = "invalid_usage"): Refusal {
  const named = problems.slice(0, MOST_FIELDS_NAMED);
  const errors = named.map(({ path, message }) => ({ field: clip(formatPath(path), 200), message }));
  const detail = named.map((problem) => clip(describeProblem(problem), 400)).join(" ");
  return Object.assign(new Refusal(status, code, detail), { errors });
}

export function badField(field: string, message: string): Refusal {
  return badFields([{ path: [field], message }]);
}

/** The field is well formed, and this caller may not send it. */
export function forbiddenField(field: string, message: string): Refusal {
  return badFields([{ path: [field], message }], 403, "forbidden");
}

export function tryLater(status: 429 | 503, code: ErrorCode, message: string, seconds = 1): Refusal {
  return new Refusal(status, code, message, { "retry-after": String(seconds) });
}

export function shuttingDown(): Refusal {
  return tryLater(503, "gate_closed", "The server is shutting down.");
}

const STATUS_OF_CODE: Partial<Record<ErrorCode, number>> = {
  invalid_usage: 400,
  digest_required: 400,
  self_approval: 403,
  missing_role: 403,
  forbidden: 403,
  not_found: 404,
  not_pending: 409,
  in_plan: 409,
  out_of_turn: 409,
  stale_digest: 409,
  not_unknown: 409,
  stale_attempt: 409,
  not_claimable: 409,
  not_claimed: 409,
  already_settled: 409,
  too_early: 409,
  not_contradicted: 409,
  not_undoable: 409,
  too_large: 413,
  edit_refused: 422,
  grant_refused: 422,
};

/** A fault's own message may name a file or a database, so only the log gets it. */
export function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof CountersignError) {
    const { code, message } = error;
    const status = STATUS_OF_CODE[code];
    if (status !== undefined) return new Refusal(status, code, message);
    if (code === "gate_closed") return shuttingDown();
    if (code.startsWith("store_"))
      return tryLater(503, code, "The ledger cannot be used now. The server's log says why.");
  }
  return new Refusal(500, "server_error", "The server failed. Its log says why, under this request's id.");
}

/** RFC 9457. With no `type`, the title is the status's own phrase, and `code` tells problems apart. */
export function problemReply({ status, code, message, errors, headers }: Refusal, requestId: string): Reply {
  const problem = {
    type: "about:blank",
    title: STATUS_CODES[status],
    status,
    code,
    detail: message,
    errors,
    requestId,
  };
  return json(problem, status, { "content-type": "application/problem+json", ...headers });
}
