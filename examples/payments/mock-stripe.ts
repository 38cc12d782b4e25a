// Stripe's charges and refunds, on loopback. Idempotency keys work as in https://docs.stripe.com/api/idempotent_requests
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Stripe from "stripe";

const API_KEY = "sk_test_dummy";
export const WEBHOOK_SECRET = "whsec_dummy";

export interface Refund {
  id: string;
  object: "refund";
  status: "pending" | "succeeded" | "failed" | "canceled";
  charge: string;
  amount: number;
  metadata: Record<string, string>;
}

export interface MockStripe {
  port: number;
  refunds: Refund[];
  /** The status that each POST was answered with, on a connection that was still open. */
  answers: number[];
  /** The status that a new refund has. */
  startsAs: Refund["status"];
  /** Runs first. If this throws, the answer is a 500 and nothing is paid, until someone calls `bookLate`. */
  beforePaying(bookLate: () => Refund): void;
  /** Runs once a refund is paid. Its key is in use until this ends. If this throws, the answer is a 500. */
  afterPaying(refund: Refund, cutConnection: () => void): unknown;
  /** The rate limiter comes before the idempotency keys, as Stripe's does. */
  isRateLimited(params: URLSearchParams): boolean;
  /** The signed request that tells of the refund as it is now. Its caller decides when it arrives, and how often. */
  webhookFor(refund: Refund, signing?: { secret?: string; at?: number }): Request;
  close(): void;
}

interface Answer {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/** The real SDK, pointed at the mock. */
export function connectTo(port: number, config?: Stripe.StripeConfig): Stripe {
  return new Stripe(API_KEY, { host: "127.0.0.1", port, protocol: "http", telemetry: false, ...config });
}

/** `charges` holds the cents that each charge captured. */
export async function startMockStripe(charges: Map<string, number>): Promise<MockStripe> {
  const refunds: Refund[] = [];
  const keys = new Map<string, { params: string; answer?: Answer }>();
  const refundsOf = (charge: string | null): Refund[] => refunds.filter((each) => !charge || each.charge === charge);
  const refunded = (charge: string): number =>
    refundsOf(charge).reduce(
      (sum, { status, amount }) => sum + (["failed", "canceled"].includes(status) ? 0 : amount),
      0,
    );

  async function route(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    const isForm = request.headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    const body = await text(request);
    if (request.headers.authorization !== `Bearer ${API_KEY}`) return refusal(401, "Invalid API Key provided.");
    if (request.method === "GET" && pathname === "/v1/refunds") return listRefunds(searchParams);
    if (request.method === "GET" && pathname.startsWith("/v1/refunds/")) return getRefund(pathname.slice(12));
    if (request.method === "GET" && pathname.startsWith("/v1/charges/")) return getCharge(pathname.slice(12));
    if (request.method !== "POST" || pathname !== "/v1/refunds") return refusal(404, "Unrecognized request URL.");
    if (!isForm) return refusal(400, "The body must be form-encoded.");
    return createOnce(request, new URLSearchParams(body));
  }

  function getCharge(id: string): Answer {
    if (!charges.has(id)) return refusal(404, `No such charge: '${id}'`, { code: "resource_missing" });
    const amounts = { amount_captured: charges.get(id), amount_refunded: refunded(id) };
    return { status: 200, body: { id, object: "charge", currency: "usd", ...amounts } };
  }

  function getRefund(id: string): Answer {
    const body = refunds.find((refund) => refund.id === id);
    return body ? { status: 200, body } : refusal(404, `No such refund: '${id}'`, { code: "resource_missing" });
  }

  function listRefunds(query: URLSearchParams): Answer {
    const newestFirst = refundsOf(query.get("charge")).reverse();
    const rest = newestFirst.slice(newestFirst.findIndex(({ id }) => id === query.get("starting_after")) + 1);
    const data = rest.slice(0, Number(query.get("limit") ?? 10));
    return { status: 200, body: { object: "list", url: "/v1/refunds", data, has_more: rest.length > data.length } };
  }

  async function createOnce(request: IncomingMessage, params: URLSearchParams): Promise<Answer> {
    if (mock.isRateLimited(params)) return refusal(429, "Too many requests.", { code: "rate_limit" });
    const key = String(request.headers["idempotency-key"] ?? "");
    params.sort();
    const first = keys.get(key);
    if (first) {
      const [type, code] = ["idempotency_error", "idempotency_key_in_use"];
      if (first.params !== String(params)) return refusal(400, "This key was used with other parameters.", { type });
      if (!first.answer) return refusal(409, "A request with this key is in progress.", { type, code });
      return { ...first.answer, headers: { "Idempotent-Replayed": "true", "Stripe-Should-Retry": "false" } };
    }
    // A request that fails validation has not begun, so its key stays free.
    const invalid = validate(key, params);
    if (invalid) return invalid;
    const saved: { params: string; answer?: Answer } = { params: String(params) };
    if (key) keys.set(key, saved);
    saved.answer = await create(params, () => request.socket.destroy());
    return saved.answer;
  }

  async function create(params: URLSearchParams, cutConnection: () => void): Promise<Answer> {
    const charge = params.get("charge") ?? "";
    if (!charges.has(charge)) return getCharge(charge);
    const left = (charges.get(charge) ?? 0) - refunded(charge);
    const amount = Number(params.get("amount") ?? left);
    if (left === 0) return refusal(400, `Charge ${charge} has been refunded.`, { code: "charge_already_refunded" });
    if (amount > left) return refusal(400, `Only ${left} is left to refund.`, { param: "amount" });
    const metadata = Object.fromEntries(
      [...params].filter(([name]) => name.startsWith("metadata[")).map(([name, value]) => [name.slice(9, -1), value]),
    );
    function book(): Refund {
      const id = `re_${refunds.length + 1}`;
      const refund: Refund = { id, object: "refund", status: mock.startsAs, charge, amount, metadata };
      refunds.push(refund);
      return refund;
    }
    try {
      mock.beforePaying(book);
      const refund = book();
      const body = { ...refund };
      await mock.afterPaying(refund, cutConnection);
      return { status: 200, body };
    } catch {
      return refusal(500, "An unknown error occurred.", { type: "api_error" });
    }
  }

  const server = createServer(async (request, response) => {
    const { status, body, headers } = await route(request).catch(() => refusal(400, "The request cannot be read."));
    if (request.socket.destroyed) return;
    if (request.method === "POST") mock.answers.push(status);
    response.writeHead(status, { "Content-Type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const mock: MockStripe = {
    port: (server.address() as AddressInfo).port,
    refunds,
    answers: [],
    startsAs: "succeeded",
    beforePaying: () => {},
    afterPaying: () => {},
    isRateLimited: () => false,
    webhookFor,
    close: () => server.close().closeAllConnections(),
  };
  return mock;
}

/** Signed as in https://docs.stripe.com/webhooks#verify-manually */
function webhookFor(refund: Refund, { secret = WEBHOOK_SECRET, at = Date.now() } = {}): Request {
  const created = Math.floor(at / 1000);
  const type = refund.status === "failed" ? "refund.failed" : "refund.updated";
  const event = { id: `evt_${randomUUID()}`, object: "event", type, created, data: { object: refund } };
  const body = JSON.stringify(event, null, 2);
  const signature = createHmac("sha256", secret).update(`${created}.${body}`).digest("hex");
  const headers = { "Content-Type": "application/json", "Stripe-Signature": `t=${created},v1=${signature}` };
  return new Request("http://127.0.0.1/webhooks/stripe", { method: "POST", headers, body });
}

function validate(key: string, params: URLSearchParams): Answer | undefined {
  const invalid = (param: string, code: string): Answer => refusal(400, `Invalid request: ${param}`, { param, code });
  const unknown = [...params.keys()].find((name) => !/^(charge|amount|metadata\[[^[\]]{1,40}\])$/.test(name));
  if (key.length > 255) return refusal(400, "An idempotency key has at most 255 characters.");
  if (unknown !== undefined) return invalid(unknown, "parameter_unknown");
  if (!params.get("charge")) return invalid("charge", "parameter_missing");
  return /^[1-9]\d*$/.test(params.get("amount") ?? "1") ? undefined : invalid("amount", "parameter_invalid_integer");
}

function refusal(status: number, message: string, fields?: { type?: string; code?: string; param?: string }): Answer {
  return { status, body: { error: { type: "invalid_request_error", message, ...fields } } };
}
