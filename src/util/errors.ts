/** The gate understood the request, and said no. */
export const REFUSALS = [
  "not_found",
  "not_pending",
  "in_plan",
  "self_approval",
  "missing_role",
  "out_of_turn",
  "stale_digest",
  "digest_required",
  "edit_refused",
  "grant_refused",
  "not_unknown",
  "stale_attempt",
  "not_claimable",
  "not_claimed",
  "already_settled",
  "too_early",
  "not_contradicted",
  "not_undoable",
  "not_verified",
] as const;

export type ErrorCode =
  | "invalid_usage"
  | "invalid_tool"
  | "invalid_policy"
  | "invalid_file"
  | (typeof REFUSALS)[number]
  | "too_large"
  | "gate_closed"
  | "store_unavailable"
  | "store_busy"
  | "store_failed"
  | "ledger_too_new"
  // Only from a server, or the client of one.
  | "unauthorized"
  | "forbidden"
  | "wrong_host"
  | "wrong_origin"
  | "wrong_method"
  | "rate_limited"
  | "server_error"
  | "unreachable";

// Registered symbols keep `instanceof` true when two copies of the package are installed.
const KIND = Symbol.for("countersign.error");

function mark(errorClass: new (...args: never[]) => Error, kind: string): void {
  Object.defineProperty(errorClass.prototype, KIND, { value: kind });
  Object.defineProperty(errorClass.prototype, "name", { value: kind, writable: true, configurable: true });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: object, value: unknown): boolean {
      if (this !== errorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === "object" && value !== null && KIND in value && value[KIND] === kind;
    },
  });
}

/** A mistake by the programmer or the operator, or a fault of the ledger. A model's mistake is an outcome instead. */
export class CountersignError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Throw from `execute` to say that the action certainly did not happen. The model is shown the message. */
export class ToolError extends Error {
  /** Structured detail, which the outcome carries as its `result`. */
  readonly result: unknown;

  constructor(message?: string, options?: ErrorOptions & { result?: unknown }) {
    super(message, options);
    this.result = options?.result;
  }
}

/** Throw from `execute` to say that the action may have happened. */
export class OutcomeUnknownError extends Error {}

/** An MCP server answered with `isError`, which does not say whether the tool had done anything by then. */
export class McpToolError extends Error {
  /** The server's whole answer. */
  readonly result: unknown;

  constructor(message: string, result?: unknown) {
    super(message);
    this.result = result;
  }
}

mark(CountersignError, "CountersignError");
mark(ToolError, "ToolError");
mark(OutcomeUnknownError, "OutcomeUnknownError");
mark(McpToolError, "McpToolError");

export function gateClosed(): CountersignError {
  return new CountersignError("gate_closed", "The gate is closed.");
}

/** Never throws, whatever was thrown. */
export function messageOf(error: unknown): string {
  try {
    const message = (error as { message?: unknown } | null)?.message;
    return typeof message === "string" && message !== "" ? message : String(error);
  } catch {
    return "an error with no readable message";
  }
}
