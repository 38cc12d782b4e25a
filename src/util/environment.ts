import { McpToolError, messageOf, OutcomeUnknownError, ToolError } from "./errors.js";
import { Hider } from "./hider.js";
import { secretsInVariable } from "./secret-variables.js";

let latest: { environment: string; hider: Hider } | undefined;
const passedOn = new Set<string>();

/** Adds secrets that this process gives to a server, and may hear back from it. */
export function addSecrets(secrets: string[]): void {
  for (const secret of secrets) passedOn.add(secret);
  latest = undefined;
}

/** Hides the secrets in this process's environment as it is now, since a program may load them at any time. */
export function environmentHider(): Hider {
  const variables = Object.entries(process.env);
  const environment = variables.join("\0");
  if (latest?.environment !== environment) {
    const secrets = variables.flatMap(([name, value = ""]) => secretsInVariable(name, value));
    latest = { environment, hider: new Hider([...secrets, ...passedOn]) };
  }
  return latest.hider;
}

/** Never throws, whatever was thrown. */
export function maskedMessageOf(error: unknown): string {
  return environmentHider().hide(messageOf(error));
}

/**
 * The error itself, unless it quotes a secret of the environment. Then it is the cause of a masked one, so that it is
 * judged as before. Never throws.
 */
export function maskedError(error: unknown): unknown {
  const message = maskedMessageOf(error);
  const given = resultOf(error);
  const result = maskedDetail(given);
  return message === messageOf(error) && Object.is(result, given) ? error : reworded(error, message, result);
}

/** An error with other words and detail, which is judged as the first would be. */
export function reworded(error: unknown, message: string, result?: unknown): Error {
  if (error instanceof McpToolError) return Object.assign(new McpToolError(message, result), { cause: error });
  if (error instanceof OutcomeUnknownError) return new OutcomeUnknownError(message, { cause: error });
  return error instanceof ToolError
    ? new ToolError(message, { result, cause: error })
    : new Error(message, { cause: error });
}

function resultOf(error: unknown): unknown {
  try {
    return error instanceof ToolError || error instanceof McpToolError ? error.result : undefined;
  } catch {
    return undefined;
  }
}

/** What comes with an error: itself if it quotes no secret of the environment, or else a masked copy. */
export function maskedDetail<T>(detail: T): T | undefined {
  if (detail === undefined) return undefined;
  const hider = environmentHider();
  const quotesSecret = (text: string): boolean => hider.hide(text) !== text;
  function readable(this: Record<string, unknown>, key: string, item: unknown): unknown {
    const own = this[key];
    // A child process gives its output as bytes.
    const decoded = own instanceof Uint8Array ? Buffer.from(own).toString() : undefined;
    if (decoded !== undefined && quotesSecret(decoded)) return decoded;
    if (item instanceof Map || item instanceof Set) return [...item];
    return typeof item === "bigint" ? String(item) : item;
  }
  try {
    const text = JSON.stringify(detail, readable);
    const masked = hider.hide(JSON.parse(text));
    return JSON.stringify(masked) === text ? detail : masked;
  } catch {
    // What cannot be read cannot be shown to be free of secrets.
    return undefined;
  }
}
