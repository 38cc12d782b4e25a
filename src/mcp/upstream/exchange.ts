import { setTimeout as sleep } from "node:timers/promises";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  isInputRequiredResult,
  LOG_LEVEL_META_KEY,
  type RequestOptions,
  type Result,
  SERVER_INFO_META_KEY,
} from "@modelcontextprotocol/client";
import { LONGEST_TIMER_MS, SECOND } from "../../util/duration.js";
import { OutcomeUnknownError, ToolError } from "../../util/errors.js";
import type { Answers, Requester } from "../requester.js";
import { aboutServer } from "../settings.js";
import type { Connection, OpenRequest } from "./connection.js";
import { describeFault, isBroken, isSessionExpired, requestFault, stoppedPartWay } from "./faults.js";
import type { Upstream } from "./upstream.js";

const POLL_MS = 250;

export interface Exchange {
  /** Sends one round. `extra` goes into the request's params. */
  send(connection: Connection, extra: object, options: RequestOptions): Promise<Result>;
  /** Throws a `ToolError` if the request must not be sent after all. It is asked before every round. */
  check?(): void;
  requester: Requester | undefined;
  meta?: Record<string, unknown>;
  /** Aborts after `timeoutMs`. */
  signal: AbortSignal;
  timeoutMs: number;
}

/**
 * Takes one request through all its rounds. Each round is sent once, and the server's `requestState` stays here, so
 * no client can have a round sent again. A `ToolError` means that the server did not do it.
 */
export async function exchange(upstream: Upstream, request: Exchange): Promise<Result> {
  const { requester, timeoutMs } = request;
  // Giving up ahead of the gate's timeout lets the action end as failed, not as in doubt.
  const giveUpAt = performance.now() + timeoutMs - Math.min(timeoutMs / 5, 2 * SECOND);
  const ended = new AbortController();
  const stop = (): void =>
    ended.abort(requester?.signal.aborted ? new Error("the client cancelled the call") : request.signal.reason);
  let deadline: AbortController | undefined;
  let timer: NodeJS.Timeout | undefined;
  const open: OpenRequest = {
    requester,
    answerSignal() {
      deadline ??= new AbortController();
      const leftMs = Math.max(giveUpAt - performance.now(), 0);
      timer ??= setTimeout(() => deadline?.abort(new Error("the tool's timeout passed")), leftMs);
      return AbortSignal.any([ended.signal, deadline.signal]);
    },
  };
  const abortSignals = [request.signal, requester?.signal];
  if (abortSignals.some((signal) => signal?.aborted)) stop();
  for (const signal of abortSignals) signal?.addEventListener("abort", stop);
  let hasBegun = false;
  let mayBeAtWork = false;
  try {
    let round: Round = { inputResponses: requester?.firstAnswers };
    for (;;) {
      const result = await sendRound(upstream, request, round, open, ended.signal, giveUpAt);
      if (!isInputRequiredResult(result)) return withoutServerInfo(result);
      hasBegun = true;
      mayBeAtWork ||= Object.keys(result.inputRequests ?? {}).length === 0;
      round = { inputResponses: await answer(upstream, result, open), requestState: result.requestState };
    }
  } catch (error) {
    // A refusal of a later round does not mean that an earlier round did nothing.
    if (!hasBegun || error instanceof OutcomeUnknownError) throw error;
    if (!mayBeAtWork) throw error instanceof ToolError ? stoppedPartWay(error.message, error.cause) : error;
    throw new OutcomeUnknownError(
      `${aboutServer(upstream.name)} had begun the work when a later round failed. ${describeFault(error)}`,
    );
  } finally {
    for (const signal of abortSignals) signal?.removeEventListener("abort", stop);
    clearTimeout(timer);
    deadline?.abort(new Error("the call has ended"));
  }
}

interface Round {
  inputResponses?: Answers;
  requestState?: string;
  /** Set when the round is sent again because the server no longer knew the session. */
  isRetry?: boolean;
}

async function sendRound(
  upstream: Upstream,
  request: Exchange,
  round: Round,
  open: OpenRequest,
  signal: AbortSignal,
  giveUpAt: number,
): Promise<Result> {
  const { requester } = request;
  const connection = await upstream
    .readyWithin(giveUpAt - performance.now())
    .finally(() => signal.throwIfAborted())
    .catch((error) => {
      throw new ToolError(`${aboutServer(upstream.name)} was not sent the call: ${describeFault(error)}`);
    });
  request.check?.();

  const _meta = {
    ...requester?.meta,
    ...request.meta,
    ...(connection.isModern && envelope(connection, requester)),
  };
  const { inputResponses, requestState } = round;
  const onprogress = requester?.wantsProgress ? requester.progress.bind(requester) : undefined;
  const options = { signal, onprogress, timeout: LONGEST_TIMER_MS, allowInputRequired: true };
  connection.begin(open);
  try {
    return await request.send(
      connection,
      connection.isModern ? { _meta, inputResponses, requestState } : { _meta },
      options,
    );
  } catch (error) {
    if (signal.aborted) connection.abandon(open);
    if (!signal.aborted && isBroken(connection, error))
      upstream.replace(connection, `stopped answering: ${describeFault(error)}`);
    if (round.isRetry || !isSessionExpired(connection, error))
      throw requestFault(upstream.name, connection, error, signal);
  } finally {
    connection.open.delete(open);
    upstream.release(connection);
  }
  return sendRound(upstream, request, { ...round, isRetry: true }, open, signal, giveUpAt);
}

async function answer(
  { name }: Upstream,
  { inputRequests = {} }: InputRequiredResult,
  { requester, answerSignal }: OpenRequest,
): Promise<Answers | undefined> {
  if (Object.keys(inputRequests).length === 0) {
    // With no questions, the server asks to be polled, and may be working meanwhile.
    return sleep(POLL_MS, undefined, { signal: answerSignal() }).catch(() => {
      throw new OutcomeUnknownError(`${aboutServer(name)} had not finished when the call ended.`);
    });
  }
  try {
    if (!requester) throw new Error("no client was waiting to give it");
    return await requester.ask(inputRequests, answerSignal());
  } catch (cause) {
    throw new ToolError(`${aboutServer(name)} asked for input, and got none: ${describeFault(cause)}`, { cause });
  }
}

/** A 2026-07-28 server is told, with each request, what this very client can answer. */
function envelope({ capabilities }: Connection, requester: Requester | undefined): object {
  const passed = Object.entries(requester?.capabilities ?? {}).filter(([kind]) => Object.hasOwn(capabilities, kind));
  return { [CLIENT_CAPABILITIES_META_KEY]: Object.fromEntries(passed), [LOG_LEVEL_META_KEY]: requester?.logLevel };
}

function withoutServerInfo(result: Result): Result {
  if (!result._meta || !(SERVER_INFO_META_KEY in result._meta)) return result;
  const { _meta, ...rest } = result;
  const { [SERVER_INFO_META_KEY]: _serverInfo, ...meta } = _meta;
  return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
}
