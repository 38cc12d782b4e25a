import { CountersignError } from "../../util/errors.js";
import { isObject, type JsonObject, ownValue } from "../../util/json.js";
import { parseObject, textOf } from "../loose-json.js";
import type { ModelRequest, ModelTurn } from "../model.js";
import type { ModelCall, TurnEnding } from "../run.js";

export interface Connection {
  /** The provider's own name for the model. */
  model: string;
  baseUrl: string | undefined;
  apiKey: string;
}

export interface ProviderRequest extends ModelRequest {
  /** Called as any part of the turn arrives, and not for a keep-alive. */
  onProgress(): void;
}

export type Respond = (request: ProviderRequest) => Promise<ModelTurn>;

/**
 * The vendors' SDKs are optional peers. Each is imported directly inside a `try`, since only there does an
 * application's bundler let a package be missing. This is what its `catch` throws.
 */
export function sdkLoadError(name: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code?.endsWith("MODULE_NOT_FOUND") || !message.includes(`'${name}'`)) return error;
  return new CountersignError("invalid_usage", `This model needs the package ${name}. Run: npm install ${name}`, {
    cause: error,
  });
}

/**
 * `calls` stands for the stop reason that promises calls. With none, something was lost. `fault` stands for one that
 * reports a passing fault of the server or the model.
 */
export type EndingsByStopReason = Readonly<Record<string, TurnEnding | "calls" | "fault">>;

export function endingOf(
  endings: EndingsByStopReason,
  stopReason: string,
  calls: readonly ModelCall[],
): Pick<ModelTurn, "ending" | "stopReason" | "retry"> {
  // A stream with no stop reason was closed early.
  const ending = stopReason === "" ? "fault" : (ownValue(endings, stopReason) ?? "unknown");
  if (ending === "fault") return { ending: "unknown", stopReason, retry: true };
  if (ending === "calls") return { ending: calls.length > 0 ? "complete" : "unknown", stopReason };
  return { ending, stopReason };
}

/** The body, where a server ignored `stream` and answered all at once. It throws if that is an error, or no turn. */
export async function wholeAnswer(response: Response): Promise<JsonObject | undefined> {
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("event-stream")) return undefined;
  const text = await response.clone().text();
  if (/^(data)?:/m.test(text)) return undefined;
  const whole = parseObject(text);
  if (!whole)
    throw new Error(`The server's answer (${type || "no content type"}) is not a model's turn. Check the base URL.`);
  if (whole.error) throw faultOf(isObject(whole.error) ? whole.error : { message: whole.error });
  return whole;
}

/** Tells the listeners of a turn that came all at once, as its stream would have. */
export function announceWhole(turn: ModelTurn, { onText, onCall }: ModelRequest): ModelTurn {
  onText(turn.text);
  for (const { tool } of turn.calls) onCall(tool);
  return turn;
}

/** An error that came in a body or a stream, after HTTP 200. */
export function faultOf({ code, type, message }: JsonObject): Error {
  const status = typeof code === "number" ? code : undefined;
  return Object.assign(new Error(textOf(message) || "The response failed."), { code, type, status });
}

/** The ending of a turn whose calls cannot be put together. */
export const STRAY_ARGUMENTS = {
  ending: "unknown",
  stopReason: "arguments came that belong to no named call",
} as const;
