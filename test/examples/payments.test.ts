import { describe, expect, test } from "vitest";
import { connectTo, WEBHOOK_SECRET } from "../../examples/payments/mock-stripe.js";
import { refundTool } from "../../examples/payments/tools.js";
import { stripeWebhook } from "../../examples/payments/webhook.js";
import { mockStripe, scratchHome } from "../clients/support.js";
import { startProcess } from "../support/cli.js";
import { openGate } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { deferred } from "../support/time.js";

test("one command shows a kill after paying, a retry that meets a 409, the recovery from both, and a webhook", async () => {
  scratchHome();
  const command = ["node_modules/jiti/lib/jiti-cli.mjs", "examples/payments/main.ts"];
  const { code, stdout, stderr } = await startProcess(process.execPath, command, { cwd: ROOT }).done;
  expect(code, stderr).toBe(0);
  expect(stdout.match(/(?<=^\[)\w+/gm)).toEqual([
    ...["pending", "executed", "executed", "duplicate", "duplicate"],
    ...["accepted", "executed"],
  ]);
  expect(stdout).toContain("SIGKILL before the answer. Refunds: 1");
  expect(stdout).toContain("unknown (lease_lapsed), executed (reconciled)");
  expect(stdout).toContain("The retries were answered 409 and 409.");
  expect(stdout).toContain("unknown (tool_error), executed (reconciled)");
  expect(stdout).toContain("It verifies: true. Refunds: ch_1, ch_2, ch_3\n");
});

describe("the refund tool", () => {
  async function heldRefund(amount) {
    const { mock, stripe } = await mockStripe();
    const gate = await openGate({ tools: [refundTool(stripe)], onWarning() {} });
    const propose = () => gate.propose({ session: "s1", tool: "refund", args: { charge: "a", amount } });
    const { actionId } = await propose();
    return { mock, stripe, propose, approve: () => gate.approve(actionId, { by: "lead" }) };
  }

  test("a 500 after paying is reconciled, though the refund is on the list's second page", async () => {
    const { mock, stripe, approve } = await heldRefund(40);
    mock.afterPaying = async ({ amount }) => {
      if (amount === 1) return;
      for (let count = 0; count < 10; count++) await stripe.refunds.create({ charge: "a", amount: 1 });
      throw new Error("down");
    };
    expect(await approve()).toMatchObject({ code: "reconciled", result: { id: "re_1", status: "succeeded" } });
    expect(mock.refunds.filter(({ amount }) => amount === 40)).toHaveLength(1);
  });

  test("if Stripe pays and goes down, it is unknown, and the model is told not to repeat it", async () => {
    const { mock, propose, approve } = await heldRefund(40);
    mock.afterPaying = mock.close;
    expect(await approve()).toMatchObject({ status: "unknown", message: expect.stringContaining("Do not repeat") });
    expect([(await propose()).status, mock.refunds.length]).toEqual(["unknown", 1]);
  });

  test("reconcile does not take someone else's refund for its own", async () => {
    const { stripe } = await mockStripe();
    await stripe.refunds.create({ charge: "a", amount: 40 });
    const found = await refundTool(stripe).reconcile({ charge: "a", amount: 40 }, { actionId: "mine" });
    expect(found).toEqual({ status: "unknown" });
  });

  test("Stripe's refusal is a plain failure", async () => {
    const { mock, approve } = await heldRefund(400);
    expect([(await approve()).status, mock.refunds]).toEqual(["failed", []]);
  });

  test("a charge that changed since the preview goes back to the approver", async () => {
    const { mock, stripe, approve } = await heldRefund(40);
    await stripe.refunds.create({ charge: "a", amount: 50 });
    expect([(await approve()).code, mock.refunds.length]).toEqual(["basis_changed", 1]);
  });
});

describe("a refund whose result comes later", () => {
  const DAY = 24 * 60 * 60 * 1000;

  async function openShop() {
    const { mock, stripe } = await mockStripe({ maxNetworkRetries: 0 });
    mock.startsAs = "pending";
    let ahead = 0;
    const clock = { now: () => Date.now() + ahead };
    const gate = await openGate({ tools: [refundTool(stripe)], clock, background: false, onWarning() {} });
    const propose = () => gate.propose({ session: "s1", tool: "refund", args: { charge: "a", amount: 40 } });
    const { actionId: id } = await propose();
    const handle = stripeWebhook(gate, stripe, WEBHOOK_SECRET);
    return {
      mock,
      stripe,
      gate,
      propose,
      approve: () => gate.approve(id, { by: "lead" }),
      action: () => gate.get(id),
      /** Changes the refund at Stripe, and gives the webhook that tells of it. */
      becomes: (status, signing?) => mock.webhookFor(Object.assign(mock.refunds[0], { status }), signing),
      deliver: async (request) => (await handle(request)).status,
      /** In several steps, since a jump of the clock restarts the wait before an attempt can be ruled out. */
      async pass(ms, steps = 1) {
        for (let step = 0; step < steps; step++) {
          ahead += ms / steps;
          await gate.recover();
        }
      },
    };
  }

  test.each([
    ["succeeded", { status: "executed", result: { id: "re_1" } }],
    ["failed", { status: "failed", detail: expect.stringContaining("did not pay refund re_1") }],
    ["canceled", { status: "failed" }],
  ])("it is under way until a webhook says %s, and the same webhook again changes nothing", async (status, ending) => {
    const { mock, gate, propose, approve, action, becomes, deliver } = await openShop();
    expect([(await approve()).status, (await propose()).status]).toEqual(["accepted", "accepted"]);
    expect([await deliver(becomes("pending")), (await action()).status]).toEqual([204, "accepted"]);
    const webhook = becomes(status);
    expect(await deliver(webhook.clone())).toBe(204);
    expect(await action()).toMatchObject({ ...ending, ref: "re_1", settledBy: "stripe" });
    const log = await gate.events();
    expect([await deliver(webhook), await gate.events(), mock.refunds.length]).toEqual([204, log, 1]);
  });

  test.each([
    ["succeeded", "executed"],
    ["failed", "failed"],
  ])("a webhook that says %s before Stripe has answered the request stands", async (status, ending) => {
    const { mock, gate, approve, action, becomes, deliver } = await openShop();
    mock.afterPaying = () => deliver(becomes(status));
    expect((await approve()).status).toBe(ending);
    expect([(await action()).ref, await gate.contradictions()]).toEqual(["re_1", []]);
  });

  test("a success that is delivered after the failure which followed it is not believed", async () => {
    const { gate, approve, action, becomes, deliver } = await openShop();
    await approve();
    for (const webhook of [becomes("pending"), becomes("succeeded"), becomes("failed")].reverse()) {
      expect([await deliver(webhook), (await action()).status]).toEqual([204, "failed"]);
    }
    expect(await gate.contradictions()).toEqual([]);
  });

  test("a refund that fails after its success is on record is shown to a person", async () => {
    const { gate, approve, becomes, deliver } = await openShop();
    await approve();
    expect([await deliver(becomes("succeeded")), await deliver(becomes("failed"))]).toEqual([204, 204]);
    expect(await gate.contradictions()).toMatchObject([{ status: "executed", ref: "re_1" }]);
  });

  test("a webhook that is badly signed, or is about another's refund, changes nothing", async () => {
    const { mock, stripe, gate, approve, becomes, deliver } = await openShop();
    await approve();
    const log = await gate.events();
    const altered = new Request(becomes("pending"), { body: await becomes("succeeded").text() });
    const unsigned = new Request(becomes("succeeded"), { headers: {} });
    const wronglySigned = [{ secret: "whsec_other" }, { at: Date.now() - DAY }].map((how) => becomes("succeeded", how));
    for (const webhook of [altered, unsigned, ...wronglySigned]) expect(await deliver(webhook)).toBe(400);

    mock.startsAs = "succeeded";
    for (const metadata of [{}, { action: "act_elsewhere" }, { action: "goodwill, by hand" }]) {
      await stripe.refunds.create({ charge: "a", amount: 1, metadata });
      expect(await deliver(mock.webhookFor(mock.refunds.at(-1)))).toBe(204);
    }
    expect(await gate.events()).toEqual(log);
  });

  test.each([
    ["succeeded", { status: "executed", code: "reconciled" }],
    ["pending", { status: "accepted" }],
    ["failed", { status: "unknown", code: "not_executed" }],
  ])("if no webhook comes, Stripe is asked, and a refund that is %s is not sent again", async (status, standing) => {
    const { mock, gate, approve, action, becomes, pass } = await openShop();
    await approve();
    becomes(status);
    await pass(DAY);
    await pass(600_000, 20);
    expect([await action(), mock.answers]).toMatchObject([standing, [200]]);
    expect(await gate.events({ status: "unknown" })).toContainEqual(expect.objectContaining({ code: "overdue" }));
  });

  test("a request that Stripe answers with a 500 and books much later is never called failed", async () => {
    const { mock, propose, approve, action, becomes, deliver, pass } = await openShop();
    const late = deferred();
    mock.beforePaying = (bookLate) => {
      late.resolve(bookLate);
      throw new Error("down");
    };
    await approve();
    await pass(1_200_000, 40);
    expect([(await action()).status, (await propose()).status]).toEqual(["unknown", "unknown"]);
    (await late.promise)();
    await deliver(becomes("succeeded"));
    expect([(await action()).status, (await propose()).status, mock.refunds.length]).toEqual([
      "executed",
      "duplicate",
      1,
    ]);
  });
});

describe("the mock treats idempotency keys as Stripe documents", () => {
  async function keyed() {
    const { mock, stripe } = await mockStripe({ maxNetworkRetries: 0 });
    const refund = (amount, idempotencyKey = "k") =>
      stripe.refunds.create({ charge: "a", amount }, { idempotencyKey }).catch((error) => error);
    return { mock, stripe, refund };
  }

  test("a key replays its first answer, refuses other parameters, and means nothing on a GET", async () => {
    const { mock, stripe, refund } = await keyed();
    const [first, again] = [await refund(10), await refund(10)];
    expect(again).toEqual(first);
    const replayed = [first, again].map(({ lastResponse }) => lastResponse.headers["idempotent-replayed"]);
    expect(replayed).toEqual([undefined, "true"]);
    expect(await refund(20)).toMatchObject({ type: "StripeIdempotencyError", statusCode: 400 });
    expect(await stripe.charges.retrieve("a", {}, { idempotencyKey: "k" })).toMatchObject({ amount_refunded: 10 });
    await refund(10, "another");
    expect(mock.refunds).toHaveLength(2);
  });

  test("it answers 409 while the first request is at work, and then replays even a 500", async () => {
    const { mock, refund } = await keyed();
    const during = deferred();
    mock.afterPaying = () => refund(10).then((error) => Promise.reject(during.resolve(error)));
    expect(await refund(10)).toMatchObject({ type: "StripeAPIError", statusCode: 500 });
    expect(await during.promise).toMatchObject({ statusCode: 409, code: "idempotency_key_in_use" });
    expect(await refund(10)).toMatchObject({ statusCode: 500, headers: { "idempotent-replayed": "true" } });
    expect(mock.refunds).toHaveLength(1);
  });

  test("a request that is invalid or rate limited leaves its key free", async () => {
    const { mock, refund } = await keyed();
    expect(await refund(1.5)).toMatchObject({ type: "StripeInvalidRequestError", param: "amount" });
    mock.isRateLimited = () => mock.answers.length === 1;
    expect(await refund(20)).toMatchObject({ type: "StripeRateLimitError" });
    expect(await refund(10)).toMatchObject({ id: "re_1" });
  });

  test("it needs the API key and a form", async () => {
    const { mock } = await keyed();
    const stranger = connectTo(mock.port).refunds.create({ charge: "a" }, { apiKey: "sk_test_other" });
    await expect(stranger).rejects.toMatchObject({ type: "StripeAuthenticationError" });
    const headers = { authorization: "Bearer sk_test_dummy", "content-type": "application/json" };
    const asJson = await fetch(`http://127.0.0.1:${mock.port}/v1/refunds`, {
      method: "POST",
      headers,
      body: "charge=a",
    });
    expect([asJson.status, mock.refunds]).toEqual([400, []]);
  });
});
