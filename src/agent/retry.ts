import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { isObject } from "../util/json.js";
import { clip, sentence } from "../util/text.js";
import type { LoopContext } from "./loop-context.js";

/** If a provider asks for a longer wait, the run stops and can be resumed later. */
const LONGEST_WAIT_MS = 5 * MINUTE;

/** An error in the middle of a stream has no status, only one of these as its type or code. */
const TRANSIENT = ["overloaded_error", "api_error", "rate_limit_error", "server_error", "rate_limit_exceeded"];
const NETWORK = /^(?:E(?:CONN|HOST|NET)[A-Z]+|EAI_AGAIN|EPIPE|ETIMEDOUT|UND_ERR_(?:SOCKET|[A-Z]+_TIMEOUT))$/;

/** The model gave no turn, and another attempt now would not help. */
export class ModelFailure extends Error {}

export async function withRetries<T>(ask: () => Promise<T>, context: LoopContext): Promise<T> {
  const { maxRetries = 5, signal, emit, secrets } = context;
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await ask();
    } catch (error) {
      signal.throwIfAborted();
      const reason = describe(error);
      if (attempt > maxRetries || !isTransient(error)) throw new ModelFailure(reason, { cause: error });
      const delayMs = Math.ceil(askedDelay(error) ?? backoffMs(attempt));
      if (delayMs > LONGEST_WAIT_MS) {
        const wait = `The provider asks for a wait of ${Math.ceil(delayMs / MINUTE)} minutes.`;
        throw new ModelFailure(`${reason} ${wait}`, { cause: error });
      }
      emit?.({ type: "retry", attempt, delayMs, reason: secrets.hide(reason) });
      await sleep(delayMs, undefined, { signal });
    }
  }
}

function backoffMs(attempt: number): number {
  return Math.min(2 ** attempt * (SECOND / 4), 30 * SECOND) * (1 - Math.random() / 4);
}

function causesOf(error: unknown, depth = 5): Record<string, unknown>[] {
  return depth > 0 && isObject(error) ? [error, ...causesOf(error.cause, depth - 1)] : [];
}

function describe(error: unknown): string {
  // "Connection error." says nothing without its cause.
  const [outer, root] = [messageOf(error), messageOf(causesOf(error).at(-1) ?? error)];
  return sentence(clip(outer.includes(root) ? outer : `${sentence(outer)} ${root}`, 1000));
}

function isTransient(error: unknown): boolean {
  if (!isObject(error) || error.code === "insufficient_quota") return false;
  const advice = headerOf(error, "x-should-retry");
  if (advice === "true" || advice === "false") return advice === "true";
  const { status, type, code } = error;
  if (typeof status === "number") return [408, 409, 429].includes(status) || status >= 500;
  if (TRANSIENT.some((kind) => kind === type || kind === code)) return true;
  if (error.constructor?.name === "APIConnectionTimeoutError") return true;
  return causesOf(error).some((cause) => typeof cause.code === "string" && NETWORK.test(cause.code));
}

function askedDelay(error: unknown): number | undefined {
  const given = headerOf(error, "retry-after") ?? "";
  const delays = [
    Number.parseFloat(headerOf(error, "retry-after-ms") ?? ""),
    /^\d+(\.\d+)?$/.test(given) ? Number(given) * SECOND : Math.max(Date.parse(given) - Date.now(), 0),
    // Gemini says it in the body.
    Number(/"retryDelay\\?": ?\\?"([\d.]+)s/.exec(messageOf(error))?.[1]) * SECOND,
  ];
  return delays.find((delay) => delay >= 0);
}

function headerOf(error: unknown, name: string): string | undefined {
  return isObject(error) && error.headers instanceof Headers ? (error.headers.get(name) ?? undefined) : undefined;
}
