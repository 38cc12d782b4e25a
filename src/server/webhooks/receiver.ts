import { clearTimeout, setTimeout } from "node:timers";
import { Webhook } from "standardwebhooks";
import type { Notice } from "../../core/notices.js";
import { httpUrl, type WebhookData } from "../../policy/server-schema.js";
import { DAY, SECOND } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";

/** Standard Webhooks recommends 15 to 30 seconds. */
export const SEND_TIMEOUT_MS = 20 * SECOND;

/** The statuses after which Standard Webhooks asks a sender to slow down, and how long it then waits by default. */
const OVERLOADED = [429, 502, 504];
const OVERLOADED_WAIT_MS = 5 * SECOND;

// At least 24 bytes, as Standard Webhooks asks.
const SECRET = /^whsec_(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

export interface Receiver {
  url: string;
  signers: Webhook[];
}

/** Why a receiver did not take a message. */
export interface SendFault {
  /** It never quotes the URL. */
  reason: string;
  /** The receiver wants no more messages. */
  isGone?: boolean;
  /** The receiver wants no message for this long. */
  waitMs?: number;
}

/** Reads a webhook's variables. A fault names the variable, and never its value. */
export function receiverOf({ name, url, urlEnv = "", secretEnv }: WebhookData): Receiver {
  const fault = (variable: string, what: string): CountersignError =>
    new CountersignError(
      "invalid_policy",
      `The webhook "${name}" needs ${what} in the environment variable ${variable}.`,
    );
  const target = httpUrl.safeParse(url ?? process.env[urlEnv]);
  if (!target.success) throw fault(urlEnv, "an http or https URL, with no password,");
  const secrets = (process.env[secretEnv] ?? "").trim().split(/\s+/);
  if (!secrets.every((secret) => SECRET.test(secret))) throw fault(secretEnv, "whsec_ and at least 24 bytes in base64");
  return { url: target.data, signers: secrets.map((secret) => new Webhook(secret)) };
}

/** Sends one message. Resolves to undefined if the receiver took it. */
export async function send(
  { url, signers }: Receiver,
  notice: Notice,
  inbox: string | undefined,
  stopping: AbortSignal,
): Promise<SendFault | undefined> {
  const { id: hash, type, at, ...facts } = notice;
  const link = inbox && `${inbox.replace(/\/*([?#].*)?$/, "")}/#/actions/${notice.actionId}`;
  const body = JSON.stringify({ type: `action.${type}`, timestamp: at, data: { ...facts, url: link } });
  const id = `msg_${hash.slice(0, 32)}`;
  const now = new Date();
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / SECOND)),
    "webhook-signature": signers.map((signer) => signer.sign(id, now, body)).join(" "),
  };

  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, SEND_TIMEOUT_MS);
  stopping.addEventListener("abort", abort);
  try {
    stopping.throwIfAborted();
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal: controller.signal });
    await response.body?.cancel().catch(() => {});
    return response.ok ? undefined : faultOf(response);
  } catch (error) {
    const code = (error as { cause?: { code?: string } }).cause?.code;
    return { reason: code ? `the connection failed with ${code}` : "it gave no answer" };
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener("abort", abort);
  }
}

function faultOf({ status, headers }: Response): SendFault {
  const waitMs = retryAfterMs(headers) ?? (OVERLOADED.includes(status) ? OVERLOADED_WAIT_MS : undefined);
  return { reason: `it answered ${status}`, isGone: status === 410, waitMs };
}

/** `Retry-After` is a number of seconds, or a date. It is honoured for up to a day. */
function retryAfterMs(headers: Headers): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return ms > 0 ? Math.min(ms, DAY) : undefined;
}
