import { createServer as createTlsServer } from "node:https";
import { describe, expect, test, vi } from "vitest";
import tlsOptions from "../../node_modules/smtp-server/dist/esm/tls-options.js";
import { ToolError } from "../../src/index.js";
import { deferred } from "../support/time.js";
import { postWithAxios, postWithFetch, SENDERS } from "./senders.js";
import {
  answers,
  expectDoubt,
  expectPlainFailure,
  gateFor,
  passTimeout,
  paysAnd,
  resets,
  retrying,
  startApi,
  TIERS,
} from "./support.js";

vi.mock("node:timers", { spy: true });

const HINT = '"harmless" setting';

/** `execute` is given the address of a server that follows `steps`. */
async function calling(tier, steps, execute, fields) {
  const api = await startApi({ a: steps });
  return { api, ...(await gateFor(tier, () => execute(api.url), fields)) };
}

describe.each(TIERS)("at tier %i", (tier) => {
  describe.each(SENDERS)("through %s", (_, post) => {
    test("a reset after the effect is doubt, and the action says why", async () => {
      const site = await calling(tier, [paysAnd(resets)], post);
      expect(await expectDoubt(site, site.api.paid)).toContain(`POST to ${site.api.host} was sent, and got no answer.`);
    });

    test.each([
      ["a reset", resets],
      ["a 500", answers(500)],
    ])("%s after the effect stays doubt when the retry is refused", async (_, fault) => {
      const site = await calling(tier, [paysAnd(fault), answers(422)], (url) => post(url).catch(() => post(url)));
      expect(await expectDoubt(site, site.api.paid)).not.toContain(HINT);
    });

    test("a first request succeeds before a second is refused", async () => {
      const both = (url) => post(`${url}/charges`).then(() => post(`${url}/receipts`));
      const site = await calling(tier, [paysAnd(answers(201)), answers(400)], both);
      const detail = await expectDoubt(site, site.api.paid);
      expect(detail).toContain(`POST to ${site.api.host} was sent, and was answered 201.`);
      expect(detail).toContain(HINT);
    });

    test("a TypeError after the write is doubt", async () => {
      const site = await calling(tier, [], async (url) => (await post(url)).receipt.id);
      expect(await expectDoubt(site, site.api.paid)).toContain("Cannot read properties");
    });

    test("an abort after the write is doubt", async () => {
      const controller = new AbortController();
      const site = await calling(tier, [paysAnd(() => controller.abort())], (url) =>
        post(url, { signal: controller.signal }),
      );
      await expectDoubt(site, site.api.paid);
    });

    test("a plain 400 is a failure", async () => {
      const site = await calling(tier, [answers(400)], post);
      await expectPlainFailure(site);
      expect(site.api.paid).toEqual(["a"]);
    });

    test("a closed port is a failure", async () => {
      const site = await calling(tier, [], retrying(post));
      site.api.close();
      await expectPlainFailure(site);
    });

    test("an untrusted certificate is a failure", async () => {
      // The mail server's package comes with a self-signed one.
      const { key, cert } = tlsOptions({});
      const api = await startApi({}, (handler) => createTlsServer({ key, cert }, handler));
      const site = await gateFor(tier, () => post(`https://${api.host}`));
      await expectPlainFailure(site);
      const error = await post(`https://${api.host}`).catch((thrown) => thrown.cause ?? thrown);
      expect([error.code, api.paid]).toEqual([expect.stringContaining("CERT"), []]);
    });
  });

  describe.each([
    ["axios", postWithAxios],
    ["fetch", postWithFetch],
  ])("redirects that %s follows", (_, post) => {
    const redirects = (status) => answers(status, { location: "/next" });

    test("a 303 to a page that is missing", async () => {
      const site = await calling(tier, [paysAnd(redirects(303)), answers(404)], post);
      expect(await expectDoubt(site, site.api.paid)).toContain("was answered 303");
    });

    test("a 307 to a server that acts and resets, and then refuses the retry", async () => {
      const site = await calling(tier, [redirects(307), paysAnd(resets), answers(429)], retrying(post));
      expect(await expectDoubt(site, site.api.paid)).toContain("got no answer");
    });

    test("a 307 to a success", async () => {
      const { api, propose } = await calling(tier, [redirects(307)], post);
      expect([(await propose()).status, (await propose()).status, api.paid]).toEqual(["executed", "duplicate", ["a"]]);
    });
  });

  test("a Response that is returned with a 402 is a failure", async () => {
    const site = await calling(tier, [answers(402)], (url) => fetch(url, { method: "POST" }));
    await expectPlainFailure(site);
    expect(site.api.paid).toEqual(["a"]);
  });

  test("a Response that is returned with a 502 is doubt", async () => {
    const site = await calling(tier, [paysAnd(answers(502))], (url) => fetch(url, { method: "POST" }));
    await expectDoubt(site, site.api.paid);
  });

  test("a GET that succeeds before a refusal adds no doubt", async () => {
    const readThenWrite = (url) => fetch(url).then(() => postWithFetch(url));
    await expectPlainFailure(await calling(tier, [answers(200), answers(400)], readThenWrite));
  });

  test("a request that is still on its way when another is refused is doubt", async () => {
    const arrived = deferred();
    const steps = [paysAnd(arrived.resolve), answers(400)];
    const both = (url) => Promise.all([postWithFetch(url), arrived.promise.then(() => postWithFetch(url))]);
    const site = await calling(tier, steps, both);
    await expectDoubt(site, site.api.paid);
  });

  describe("a ToolError", () => {
    const decline = () => Promise.reject(new ToolError("Declined."));

    test("explains a last answer of 200", async () => {
      await expectPlainFailure(await calling(tier, [answers(200)], (url) => postWithFetch(url).then(decline)));
    });

    test.each([
      ["a reset", [paysAnd(resets)], (url) => postWithFetch(url).catch(decline)],
      [
        "an earlier 200",
        [paysAnd(answers(200))],
        (url) =>
          postWithFetch(url)
            .then(() => fetch(`${url}?to=b`))
            .then(decline),
      ],
    ])("does not explain %s", async (_, steps, execute) => {
      const api = await startApi({ a: steps, b: [answers(200)] });
      await expectDoubt(await gateFor(tier, () => execute(api.url)), api.paid);
    });

    test("does not explain a 200 that came while the refused request was waiting", async () => {
      const waiting = deferred();
      const site = await calling(tier, [waiting.resolve], async (url) => {
        const refused = postWithFetch(url).catch(decline);
        const exchange = await waiting.promise;
        await postWithFetch(url);
        answers(402)(exchange);
        return refused;
      });
      await expectDoubt(site, site.api.paid);
    });

    test("does not explain a 200 that a harmless request followed", async () => {
      const execute = (url) => postWithFetch(url).then(() => postWithFetch(`${url}/token`).catch(decline));
      const site = await calling(tier, [paysAnd(answers(200)), answers(401)], execute, {
        harmless: ["127.0.0.1/token"],
      });
      await expectDoubt(site, site.api.paid);
    });
  });

  describe.each([
    ["code", (harmless) => ({ harmless })],
    ["the policy", (harmless) => ({ policy: { tools: { pay: { harmless } } } })],
  ])("harmless, set in %s", (_, setting) => {
    const signInAndPay = (url) =>
      postWithFetch(`${url}/oauth/token?scope=pay`).then(() => postWithFetch(`${url}/charges`));

    test.each(["127.0.0.1/oauth/token", "127.0.0.*:*/oauth/**"])("%s lets a refusal be a failure", async (glob) => {
      await expectPlainFailure(await calling(tier, [answers(200), answers(402)], signInAndPay, setting([glob])));
    });

    test.each(["127.0.0.1/oauth", "127.0.0.2/oauth/token", "127.0.0.1:1"])("%s does not match", async (glob) => {
      const { propose } = await calling(tier, [answers(200), answers(402)], signInAndPay, setting([glob]));
      expect(await propose()).toMatchObject({ status: "unknown", detail: expect.stringContaining(HINT) });
    });

    test("it takes no doubt from the other requests", async () => {
      const execute = (url) => signInAndPay(url).catch(() => postWithFetch(`${url}/charges`));
      const steps = [answers(200), paysAnd(resets), answers(429)];
      const site = await calling(tier, steps, execute, setting(["127.0.0.1/oauth/token"]));
      await expectDoubt(site, site.api.paid);
    });
  });

  test("a tool that outlives its timeout is doubt, and the action names its request", async () => {
    const site = await calling(tier, [paysAnd(passTimeout)], postWithFetch, { timeout: "1h" });
    const first = await site.propose();
    expect([first.code, (await site.propose()).status, site.calls.length]).toEqual(["timeout", "unknown", 1]);
    expect(first.detail).toContain(`POST to ${site.api.host} was sent, and got no answer.`);
  });
});
