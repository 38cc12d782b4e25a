import { CountersignError, type ErrorCode, messageOf } from "../../util/errors.js";

const NO_PASSWORD = "the server asks for a password. Put it in the URL, or set PGPASSWORD";
const HOW_TO_GRANT =
  " Open it as the role that owns it, or have that role GRANT this one its schema, tables and functions.";
const HOW_TO_REACH = " Check that the database is running, and that the URL has its host and port.";

/** A fault of the connection itself. Whatever was under way on it may or may not have happened. */
export class Disconnected extends Error {
  constructor(cause: unknown) {
    // A host with several addresses fails with one error for each.
    const message = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    super(/^SASL: .*client password must be/.test(message) ? NO_PASSWORD : message, { cause });
  }
}

/** A commit that the primary made, but whose wait for a synchronous standby may have been cut short. */
export class Unreplicated extends Error {
  constructor(warning: string) {
    super(`the server did not confirm that a commit was replicated (${warning})`);
  }
}

/** The SQLSTATE, if the error is the server's own answer. */
export function stateOf(error: unknown): string | undefined {
  const { severity, code } = (error ?? {}) as { severity?: string; code?: string };
  return severity === undefined ? undefined : code;
}

/** Connection faults, shutdowns, an idle transaction that was ended, or a primary that has become a standby. */
export function endsConnection(state: string): boolean {
  return /^(08|57P|25P0[34]|25006)/.test(state);
}

/** Worth another try: a lost connection, an unconfirmed commit, or a transaction that was chosen to end a deadlock. */
export function isTransient(error: unknown): boolean {
  return error instanceof Disconnected || error instanceof Unreplicated || stateOf(error)?.startsWith("40") === true;
}

/** The server has no TLS, or its rules for signing in may allow only plain connections. */
export function refusesTls(error: unknown): boolean {
  return stateOf(error) === "28000" || messageOf(error).includes("does not support SSL");
}

/**
 * The server is up, and gave up on the work or had no room for it: a lock, statement or transaction timeout, a cancel,
 * too many connections, or a deadlock.
 */
export function isBusy(error: unknown): boolean {
  return /^(55P03|57014|25P04|53300|40P01)/.test(stateOf(error instanceof Disconnected ? error.cause : error) ?? "");
}

export function isForbidden(error: unknown): boolean {
  return stateOf(error) === "42501";
}

export function storeFault(name: string, error: unknown, code: ErrorCode = "store_failed"): CountersignError {
  if (error instanceof CountersignError) return error;
  if (stateOf(error) === "55P03") {
    return new CountersignError("store_busy", `The ledger ${name} stayed locked by another process for too long.`);
  }
  if (isBusy(error)) return new CountersignError("store_busy", `The ledger ${name} is busy: ${messageOf(error)}.`);
  // The cause is left out: the server's errors quote whole rows, and the driver's may hold its settings.
  return new CountersignError(code, `The ledger ${name} cannot be used: ${messageOf(error)}.${adviceOn(error)}`);
}

function adviceOn(error: unknown): string {
  if (isForbidden(error)) return HOW_TO_GRANT;
  return /^(connect|getaddrinfo) E/.test(messageOf(error)) ? HOW_TO_REACH : "";
}
