import { Agent } from "node:http";
import Stripe from "stripe";
import { describe, expect, onTestFinished, test } from "vitest";
import { expectDoubt, expectPlainFailure, gateFor, MANY, mockStripe, TIERS } from "./support.js";

const CLIENTS = { "node:http": () => Stripe.createNodeHttpClient(), fetch: () => Stripe.createFetchHttpClient() };
const cutAndStayBusy = (_refund, cutConnection) => new Promise(() => cutConnection());

/** The tool passes no idempotency key on, so the SDK makes a new one for each proposal. */
async function refunding(tier, config) {
  const { mock, stripe } = await mockStripe(config);
  // The wait before a retry is half a second otherwise.
  stripe.getInitialNetworkRetryDelay = () => 0.005;
  return { mock, ...(await gateFor(tier, ({ to, amount }) => stripe.refunds.create({ charge: to, amount }))) };
}

describe.each(TIERS)("at tier %i", (tier) => {
  describe.each(Object.entries(CLIENTS))("over %s", (name, client) => {
    describe.each([
      ["the default retries", {}],
      ["maxNetworkRetries: 0", { maxNetworkRetries: 0 }],
    ])("with %s", (_, retries) => {
      test.each([409, 429])("Stripe pays and cuts the connection, and a retry meets a %i", async (status) => {
        const site = await refunding(tier, { httpClient: client(), ...retries });
        const { mock } = site;
        mock.afterPaying = cutAndStayBusy;
        mock.isRateLimited = () => status === 429 && mock.refunds.length > 0 && mock.answers.length === 0;
        const detail = await expectDoubt(site, mock.refunds);
        expect(detail).toContain(`POST to 127.0.0.1:${mock.port} was sent, and got no answer.`);
        // Over node:http, the SDK retries a reset once whatever its settings say.
        const isRetried = name === "node:http" || retries.maxNetworkRetries !== 0;
        expect(mock.answers[0]).toBe(isRetried ? status : undefined);
      });
    });

    test("Stripe pays, and the SDK times out", async () => {
      const site = await refunding(tier, { httpClient: client(), maxNetworkRetries: 0, timeout: 100 });
      site.mock.afterPaying = () => new Promise(() => {});
      const first = await site.propose();
      expect([first.status, (await site.propose()).status, site.calls.length]).toEqual(["unknown", "unknown", 1]);
      expect(first.detail).toContain("timeout");
      // On a loaded machine, the timeout can come before the payment.
      expect(site.mock.refunds.length).toBeLessThan(2);
    });

    test("a retry that is given the first answer is a success", async () => {
      const { mock, propose } = await refunding(tier, { httpClient: client() });
      mock.afterPaying = (_refund, cutConnection) => cutConnection();
      expect([(await propose()).status, (await propose()).status]).toEqual(["executed", "duplicate"]);
      expect([mock.refunds.length, mock.answers]).toEqual([1, [200]]);
    });

    test("a plain 429 is a failure", async () => {
      const site = await refunding(tier, { httpClient: client() });
      site.mock.isRateLimited = () => true;
      await expectPlainFailure(site);
    });

    test("a port that is closed on every try is a failure", async () => {
      const site = await refunding(tier, { httpClient: client() });
      site.mock.close();
      await expectPlainFailure(site);
    });
  });

  test("twenty calls share two sockets, and each ends by its own requests", async () => {
    const httpAgent = new Agent({ keepAlive: true, maxSockets: 2 });
    onTestFinished(() => httpAgent.destroy());
    const { mock, propose } = await refunding(tier, { httpAgent });
    const endings = MANY.map((_, index) => ["unknown", "failed", "executed"][index % 3]);
    const endingOf = (charge) => endings[MANY.indexOf(charge)];
    const isPaid = (charge) => mock.refunds.some((refund) => refund.charge === charge);
    mock.afterPaying = ({ charge }, cutConnection) => endingOf(charge) === "unknown" && cutConnection();
    mock.isRateLimited = (params) => endingOf(params.get("charge")) === "failed" || isPaid(params.get("charge"));
    expect((await Promise.all(MANY.map(propose))).map(({ status }) => status)).toEqual(endings);

    mock.afterPaying = mock.isRateLimited = () => false;
    await Promise.all(MANY.map(propose));
    expect(mock.refunds.map(({ charge }) => charge).sort()).toEqual(MANY.toSorted());
  });
});
