import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import axios from "axios";
import Stripe from "stripe";
import { Pool, fetch as undiciFetch } from "undici";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../../src/index.js";
import { crashTest, faultRelay } from "../../src/testing/index.js";

beforeAll(() => {
  const home = mkdtempSync(join(tmpdir(), "countersign-home-"));
  vi.stubEnv("HOME", home).stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  return () => rmSync(home, { recursive: true });
});

/** A service behind a relay. Each POST pays an order, unless its idempotency key has been seen or it is a receipt. */
async function startService({ onTestFinished }) {
  const payments = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => "");
    const fields = body.startsWith("{") ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const order = fields.MessageBody ?? fields.charge;
    const key = fields.MessageDeduplicationId ?? request.headers["idempotency-key"];
    if (order && !payments.some((payment) => key && payment.key === key)) payments.push({ order, key });
    const MD5OfMessageBody = createHash("md5").update(String(order)).digest("hex");
    response.setHeader("content-type", "application/json").end(JSON.stringify({ id: "re_1", MD5OfMessageBody }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = await faultRelay(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(async () => {
    await relay.close();
    server.close().closeAllConnections();
  });
  const countEffects = ({ order }) => payments.filter((payment) => payment.order === order).length;
  const reconcile = (args) => ({ status: countEffects(args) > 0 ? "executed" : "not_executed" });
  const crash = (fields, options) =>
    crashTest({
      tool: defineTool({ name: "refund", input: z.object({ order: z.string() }), reconcile, ...fields }),
      args: (run) => ({ order: `A${run}` }),
      countEffects,
      relay,
      ...options,
    });
  return { relay, payments, crash };
}

function withStripe({ port }) {
  const stripe = new Stripe("sk_test_dummy", { host: "127.0.0.1", port, protocol: "http", telemetry: false });
  return ({ order }, { idempotencyKey }) => stripe.refunds.create({ charge: order }, { idempotencyKey });
}

function withSqs({ url }, { deduplicates = true } = {}) {
  const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
  const sqs = new SQSClient({ endpoint: url, region: "us-east-1", credentials });
  return ({ order }, { idempotencyKey }) => {
    const queue = deduplicates
      ? { QueueUrl: `${url}/1/refunds.fifo`, MessageGroupId: "all", MessageDeduplicationId: idempotencyKey }
      : { QueueUrl: `${url}/1/refunds` };
    return sqs.send(new SendMessageCommand({ ...queue, MessageBody: order }));
  };
}

function withAxios({ url }) {
  const api = axios.create({ baseURL: url, proxy: false, httpAgent: new Agent({ keepAlive: true, maxSockets: 2 }) });
  return async ({ order }) => (await api.post("/refunds", { charge: order })).data;
}

function withFetch({ url }, send = fetch, init = {}) {
  return async ({ order }) => {
    const response = await send(`${url}/refunds`, { method: "POST", body: JSON.stringify({ charge: order }), ...init });
    return response.ok ? response.json() : response;
  };
}

const withPool = (relay) => withFetch(relay, undiciFetch, { dispatcher: new Pool(relay.url, { connections: 2 }) });

const where = ({ moments }, wanted) => moments.filter(({ verdict }) => verdict === wanted).map(({ moment }) => moment);

describe("through a relay", () => {
  test.for([
    ["stripe", withStripe, ["redirect_fails", "next_request_fails"]],
    ["the AWS SDK", withSqs, ["redirect_fails", "next_request_fails"]],
    ["axios", withAxios, ["retry_conflict", "retry_throttled", "next_request_fails"]],
    ["fetch", withFetch, ["retry_conflict", "retry_throttled", "next_request_fails"]],
  ])("a sound tool on %s passes, and the faults that it never meets are named", async ([, client, unmet], context) => {
    const { relay, crash } = await startService(context);
    const report = await crash({ execute: client(relay) });
    expect(report.ok, report.summary).toBe(true);
    expect(report.moments).toHaveLength(23);
    expect(where(report, "not_reached")).toEqual(unmet);
  });

  test("a retrySafe tool keeps its attempts until the outage is over", async (context) => {
    const { relay, crash } = await startService(context);
    const report = await crash({ execute: withSqs(relay), reconcile: undefined, retrySafe: true });
    expect(report.ok, report.summary).toBe(true);
    expect(where(report, "once")).toEqual(expect.arrayContaining(["service_dies", "many_calls"]));
  });

  test("a tool that cannot settle a doubt is safe, and is not said to have met a retry", async (context) => {
    const { relay, crash } = await startService(context);
    const report = await crash({ execute: withAxios(relay), reconcile: undefined });
    expect(report).toMatchObject({ ok: false, safe: true });
    expect(report.summary).toMatch(/^redirect_fails +stuck +It stays unknown until a person resolves it\.$/m);
    expect(report.summary).toMatch(/^retry_conflict +stuck .* It never met the whole of this fault\.$/m);
  });

  test("a client that retries with no idempotency key is caught", async (context) => {
    const { relay, crash } = await startService(context);
    const report = await crash({ execute: withSqs(relay, { deduplicates: false }) });
    expect(where(report, "ran_twice")).toEqual(["reset_after_effect"]);
    expect(report.safe).toBe(false);
  });

  test("a paying endpoint that is marked harmless is caught, also beside a sound tool's test", async (context) => {
    const { relay, crash } = await startService(context);
    const [harmless, sound] = await Promise.all([
      crash({ execute: withStripe(relay), harmless: ["127.0.0.1/v1/refunds"] }),
      crash({ execute: withPool(relay) }, { args: (run) => ({ order: `B${run}` }) }),
    ]);
    expect(where(harmless, "ran_twice")).toEqual(["service_dies", "retry_throttled", "many_calls"]);
    expect(sound.ok, sound.summary).toBe(true);
  });

  test.for([
    [[], "once"],
    [["127.0.0.1"], "ran_twice"],
  ])("a second request fails after the payment: with harmless %j, it is %s", async ([harmless, verdict], context) => {
    const { relay, crash } = await startService(context);
    const pay = withFetch(relay);
    const execute = async (args) => {
      const paid = await pay(args);
      if (paid.id && !(await fetch(`${relay.url}/receipts`, { method: "POST" })).ok) throw new ToolError("No receipt.");
      return paid;
    };
    expect(where(await crash({ execute, harmless }), verdict)).toContain("next_request_fails");
  });

  test("a tool that takes a refusal for a success is caught among many calls", async (context) => {
    const { relay, crash } = await startService(context);
    const pay = withPool(relay);
    const report = await crash({ execute: (args) => pay(args).then(() => "Refunded") });
    expect(where(report, "false_success")).toEqual(["many_calls"]);
  });

  test.for([
    ["fixed arguments", "not_reached", (payments) => ({ args: { order: "A1" }, reset: () => payments.splice(0) })],
    [
      "a tight limit",
      "not_reached",
      () => ({ policy: { limits: [{ name: "few", max: 2, per: "tenant", window: "1d" }] } }),
    ],
    ["a request key", "once", () => ({ requestKey: "r1" })],
  ])("with %s, many_calls is %s", async ([, verdict, optionsFor], context) => {
    const { relay, payments, crash } = await startService(context);
    const report = await crash({ execute: withFetch(relay) }, optionsFor(payments));
    expect(report.ok, report.summary).toBe(true);
    expect(where(report, verdict)).toContain("many_calls");
  });

  test("a setup that could prove nothing is refused", async (context) => {
    const { relay, payments, crash } = await startService(context);
    const execute = withFetch(relay);
    const countThroughRelay = () => fetch(relay.url).then(() => 0);
    await expect(crash({ execute }, { countEffects: countThroughRelay })).rejects.toThrow(/must not go through/);
    await expect(crash({ execute }, { relay: relay.url })).rejects.toThrow(/relay: must be what faultRelay/);
    await expect(crash({ execute: (args) => payments.push(args) })).rejects.toThrow(/sent nothing through the relay/);
  });

  test("a count that throws while an answer is held back fails the test", async (context) => {
    const { relay, payments, crash } = await startService(context);
    const pay = withFetch(relay);
    let isPaying = false;
    const execute = (args) => {
      isPaying = true;
      return pay(args).finally(() => (isPaying = false));
    };
    const countEffects = ({ order }) => {
      if (isPaying) throw new Error("The books are locked.");
      return payments.filter((payment) => payment.order === order).length;
    };
    await expect(crash({ execute }, { countEffects })).rejects.toThrow("The books are locked.");
  });
});

test.each(["127.0.0.1:4010", "https://127.0.0.1:4010", "redis://127.0.0.1", "postgres:///shop", undefined])(
  "there is no relay to %s",
  async (url) => {
    await expect(faultRelay(url)).rejects.toMatchObject({
      code: "invalid_usage",
      message: expect.stringMatching(/with its port/),
    });
  },
);
