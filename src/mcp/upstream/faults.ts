// What a failure to start a server, or to get its answer, means and how it is worded.
import { ProtocolError, ProtocolErrorCode, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { readError } from "../../core/failure.js";
import { maskedMessageOf } from "../../util/environment.js";
import { CountersignError, McpToolError, messageOf, OutcomeUnknownError, ToolError } from "../../util/errors.js";
import { clip, sentence } from "../../util/text.js";
import type { ServerSpec } from "../config/server-spec.js";
import { aboutServer } from "../settings.js";
import type { Connection } from "./connection.js";
import { AddressTransport, CONNECTION_LOST, ProgramTransport } from "./transports.js";

/** With these codes, the tool ran until it needed something from the client. */
const NEEDS_CLIENT = new Set([
  ProtocolErrorCode.UrlElicitationRequired,
  ProtocolErrorCode.MissingRequiredClientCapability,
]);
/** A server that is itself a proxy passes on its own lost connections and timeouts. */
const INTERRUPTIONS = new Set([CONNECTION_LOST, -32001]);

/** The message of the innermost cause, since `fetch` keeps its reason there. */
export function describeFault(error: unknown): string {
  const { cause } = error as Error;
  const deepest = cause instanceof Error ? describeFault(cause) : undefined;
  return deepest ?? sentence(clip(maskedMessageOf(error), 500));
}

/** A `CountersignError` if the configuration is at fault. */
export function startFault({ name, target }: ServerSpec, { transport, exitReason }: Connection, error: unknown): Error {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if ("command" in target && syscall?.startsWith("spawn") && (code === "ENOENT" || code === "EACCES")) {
    const fault = code === "ENOENT" ? "was not found. Install it, or give its whole path" : "may not be run";
    return new CountersignError(
      "invalid_policy",
      `${aboutServer(name)} cannot start: its command "${target.command}" ${fault}.`,
    );
  }
  if (error instanceof SdkHttpError && (error.status === 401 || error.status === 403)) {
    return new Error(`it answered HTTP ${error.status}. The gateway cannot sign in: put a token in its headers.`);
  }
  if (!(transport instanceof ProgramTransport) || !exitReason || error instanceof ProtocolError) {
    return new Error(describeFault(error));
  }
  const last = transport.stderrTail.find((line) => /error/i.test(line)) ?? transport.stderrTail.at(-1);
  return new Error(`it ${exitReason}.${last ? ` It said: ${sentence(clip(last, 300))}` : ""}`);
}

/** MCP has a server answer 404, and do nothing, when it no longer knows the session. */
export function isSessionExpired({ transport }: Connection, error: unknown): boolean {
  const hasSession = transport instanceof AddressTransport && transport.sessionId !== undefined;
  return hasSession && error instanceof SdkHttpError && error.status === 404;
}

/** Whether the connection must be replaced. A program's exit is an event, but over HTTP only a failed request shows it. */
export function isBroken({ transport }: Connection, error: unknown): boolean {
  if (!(transport instanceof AddressTransport)) return false;
  if (error instanceof SdkHttpError) return error.status === 400 || error.status === 404;
  return error instanceof ProtocolError ? error.code === CONNECTION_LOST : !(error instanceof SdkError);
}

/** The class of the error tells the gate whether the call may have taken effect. */
export function requestFault(name: string, connection: Connection, cause: unknown, signal: AbortSignal): Error {
  const server = aboutServer(name);
  if (signal.aborted) return new OutcomeUnknownError(`${server} was told to stop: ${describeFault(signal.reason)}`);
  // No code proves a refusal: a handler may throw any, or pass on one that it got, after it has written.
  if (cause instanceof ProtocolError && !INTERRUPTIONS.has(cause.code)) {
    const message = `${server} answered with error ${cause.code}: ${messageOf(cause)}`;
    // The official SDKs send this one for a result that they cannot encode.
    if (cause.code === ProtocolErrorCode.InvalidParams) return new OutcomeUnknownError(message, { cause });
    return NEEDS_CLIENT.has(cause.code) ? stoppedPartWay(message, cause) : new Error(message, { cause });
  }
  if (cause instanceof SdkError && cause.code === SdkErrorCode.ConnectionClosed) {
    return new OutcomeUnknownError(`${server} ${connection.exitReason ?? "was disconnected"} before it answered.`);
  }
  // Whatever the tool's tier, only a definite refusal rules out that the request arrived.
  return readError(cause).verdict === "refused"
    ? new ToolError(`${server} did not take the call: ${describeFault(cause)}`)
    : new OutcomeUnknownError(`${server} gave no usable answer: ${describeFault(cause)}`);
}

/** The server's tool started and then stopped. As with `isError`, its work may be partly done. */
export function stoppedPartWay(message: string, cause: unknown): Error {
  return Object.assign(new McpToolError(message), { cause });
}
