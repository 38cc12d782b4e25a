import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { isObject } from "../util/json.js";
import { clip, sentence } from "../util/text.js";
import type { LoopContext } from "./loop-context.js";
import type { ModelTurn } from "./model.js";

/** If a provider asks for a longer wait, the run stops and can be resumed later. */
const LONGEST_WAIT_MS = 5 * MINUTE;

/** An error in the middle of a stream has no status. Its code may be one, or its type or code may match this. */
const TRANSIENT = /(^api|server|^internal)_error$|overloaded|timeout|unavailable|rate_limit|^limit_|insufficient_quota/;
/** Providers share no code for a request that does not fit the model. These are the words that they use. */
const TOO_LONG = [
  /context.(length|window|size|limit)/i,
  /(prompt|input) (is )?too long|maximum prompt length|reduce the length of the messages/i,
  /input token count|range of input length|model token limit/i,
];
const NETWORK = /^(?:E(?:CONN|HOST|NET)[A-Z]+|EAI_AGAIN|EPIPE|ETIMEDOUT|UND_ERR_(?:SOCKET|[A-Z]+_TIMEOUT))$/;

/** The model gave no turn, and another attempt now would not help. */
export class ModelFailure extends Error {}

/** A turn that is still faulty at the last attempt is returned. Those before it count only for their tokens. */
export async function withRetries(ask: () => Promise<ModelTurn>, context: LoopContext): Promise<ModelTurn> {
  const { maxRetries = 5, run, signal, emit, secrets } = context;
  for (let attempt = 1; ; attempt += 1) {
    const answer = await ask().then(
      (turn) => ({ turn }),
      (error: unknown) => ({ error }),
    );
    let reason: string;
    let delayMs = backoffMs(attempt);
    if ("turn" in answer) {
      const { retry, ending, stopReason, tokens = 0 } = answer.turn;
      const hasBudget = run.record.tokens + tokens < (run.record.settings.tokenBudget ?? Infinity);
      if (!retry || ending !== "unknown" || attempt > maxRetries || !hasBudget) return answer.turn;
      await run.advance({ tokens });
      reason = `The model's turn was unusable (${clip(stopReason, 200) || "no stop reason"}).`;
    } else {
      const { error } = answer;
      signal.throwIfAborted();
      reason = describe(error);
      if (attempt > maxRetries || !isTransient(error)) throw new ModelFailure(reason, { cause: error });
      // Rate limits are reckoned by the minute, so five waits for one must outlast that.
      delayMs = Math.ceil(askedDelay(error) ?? (statusOf(error) === 429 ? backoffMs(attempt + 3) : delayMs));
      if (delayMs > LONGEST_WAIT_MS) {
        const wait = `The provider asks for a wait of ${Math.ceil(delayMs / MINUTE)} minutes.`;
        throw new ModelFailure(`${reason} ${wait}`, { cause: error });
      }
    }
    emit?.({ type: "retry", attempt, delayMs, reason: secrets.hide(reason) });
    await sleep(delayMs, undefined, { signal });
  }
}

/** Whether the provider refused the request, or cut its turn off, because the request was too long. */
export function isTooLong(answer: ModelTurn | ModelFailure): boolean {
  if (answer instanceof ModelFailure) return refusesLength(answer.cause);
  return answer.ending === "cut_off" && saysTooLong(answer.stopReason);
}

function refusesLength(error: unknown): boolean {
  const status = statusOf(error);
  return status === 413 || (status !== 429 && isObject(error) && saysTooLong(`${error.code} ${messageOf(error)}`));
}

function saysTooLong(text: string): boolean {
  return TOO_LONG.some((wording) => wording.test(text));
}

function backoffMs(attempt: number): number {
  return Math.ceil(Math.min(2 ** attempt * (SECOND / 4), 30 * SECOND) * (1 - Math.random() / 4));
}

function statusOf(error: unknown): number | undefined {
  if (!isObject(error)) return undefined;
  return [error.status, error.code].map(Number).find((status) => status >= 400 && status < 600);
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
  if (!isObject(error) || isOutOfCredit(error) || refusesLength(error)) return false;
  const advice = headerOf(error, "x-should-retry");
  if (advice === "true" || advice === "false") return advice === "true";
  const status = statusOf(error);
  if (status !== undefined) return [408, 409, 429].includes(status) || status >= 500;
  if ([error.type, error.code].some((kind) => typeof kind === "string" && TRANSIENT.test(kind))) return true;
  if (error.constructor?.name === "APIConnectionTimeoutError") return true;
  return causesOf(error).some((cause) => typeof cause.code === "string" && NETWORK.test(cause.code));
}

/** Qwen gives its rate limit the code and the words of OpenAI's empty account. Only the link in them differs. */
function isOutOfCredit(error: Record<string, unknown>): boolean {
  if (error.type === "exceeded_current_quota_error") return true;
  return error.code === "insufficient_quota" && messageOf(error).includes("openai.com");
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
