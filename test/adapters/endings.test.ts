import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
// The drivers load the built adapters, so these tests also show that two copies of the package work together.
import { createGate, ToolError } from "../../src/index.js";
import { ledgerPath } from "../support/gates.js";
import { deferred, heldTimeouts } from "../support/time.js";
import { refundCall } from "./drivers/shop.js";
import { httpBank } from "./http-bank.js";
import { ALLOWED, DRIVERS, held, refunds, statuses } from "./support.js";

const approver = { by: "finance-lead" };
const calls = [refundCall()];
const again = [refundCall("call_2")];
const allowedAt = (tier) => ({ ...ALLOWED, tools: { refund: { tier } } });
const ended = (gate, status) => vi.waitFor(async () => expect(await statuses(gate)).toEqual([status]), 30_000);

async function openGate(options) {
  const gate = await createGate({ store: ":memory:", ...options });
  onTestFinished(() => gate.close());
  return gate;
}

describe.each(DRIVERS)("%s", (name, driver) => {
  describe("what the tool sent", () => {
    test("a POST that is reset after its effect, and whose retry is refused, is in doubt", async () => {
      const [gate, bank] = [await openGate({ policy: ALLOWED }), await httpBank()];
      const { effects, gated } = refunds(driver, { execute: bank.payWithRetry });
      for (const each of [calls, again]) {
        const { results } = await driver.say({ tools: gated(gate), calls: each });
        expect(results[0]).toMatch(
          /"status":"unknown".*Too many requests\. POST to 127\.0\.0\.1:\d+ was sent, and got no answer/,
        );
      }
      expect([effects.length, bank.paid]).toEqual([1, 1]);
    });

    test.each(["here", "elsewhere"])("so it is when it runs after an approval from %s", async (where) => {
      const [store, bank] = [ledgerPath(), await httpBank()];
      const gate = await openGate({ store });
      await driver.say({ tools: refunds(driver, { execute: bank.payWithRetry }).gated(gate), calls });
      const approving = where === "here" ? gate : await openGate({ store });
      await approving.approve((await held(gate))[0].id, approver);
      await ended(gate, "unknown");
      expect((await gate.wait((await gate.list()).actions[0].id, { timeoutMs: 0 })).message).toContain(
        "requests. POST to",
      );
      expect(bank.paid).toBe(1);
    });

    test.each([
      ["unknown", undefined],
      ["failed", ["127.0.0.1/token"]],
    ])("a request for a token, then a refusal, is %s where harmless is %j", async (status, harmless) => {
      const [gate, bank] = [await openGate({ policy: ALLOWED }), await httpBank()];
      const { gated } = refunds(driver, { execute: () => bank.post("/token").then(() => bank.post("/declined")) });
      await driver.say({ tools: gated(gate, { settings: { refund: { harmless } } }), calls });
      expect(await statuses(gate)).toEqual([status]);
    });

    test("the POSTs of a model provider before and during the call add no doubt", async () => {
      const [gate, bank] = [await openGate({ policy: ALLOWED }), await httpBank()];
      const [started, asked] = [deferred(), deferred()];
      const execute = () => {
        started.resolve();
        return asked.promise.then(() => bank.post("/declined"));
      };
      await bank.post("/v1/responses");
      const run = driver.say({ tools: refunds(driver, { execute }).gated(gate), calls });
      await started.promise;
      asked.resolve(await bank.post("/v1/responses"));
      await run;
      expect(await statuses(gate)).toEqual(["failed"]);
    });

    test.each([
      ["/declined", "failed"],
      ["/broken", "unknown"],
    ])("a returned Response from %s is an error: %s", async (path, status) => {
      const [gate, bank] = [await openGate({ policy: ALLOWED }), await httpBank()];
      const { gated } = refunds(driver, { execute: () => bank.post(path) });
      for (const each of [calls, again]) {
        expect((await driver.say({ tools: gated(gate), calls: each })).results[0]).toContain(`"status":"${status}"`);
      }
    });

    test("where reconcile finds that it paid, the failing Response is not given as the result", async () => {
      const [gate, bank] = [await openGate({ policy: ALLOWED }), await httpBank()];
      const settings = { refund: { reconcile: () => ({ status: "executed", result: "R-found" }) } };
      const tools = refunds(driver, { execute: () => bank.post("/broken") }).gated(gate, { settings });
      expect((await driver.say({ tools, calls })).results[0]).toContain("R-found");
    });
  });

  describe("a tool that is told to stop", () => {
    /** Its function sees the signal abort, and ends only later, with `end(signal)`. */
    async function stopped(tier, how, end) {
      const gate = await openGate({ policy: allowedAt(tier) });
      const [started, sawAbort, mayEnd, run] = [deferred(), deferred(), deferred(), new AbortController()];
      const execute = async (_, { signal }) => {
        started.resolve();
        await once(signal, "abort");
        sawAbort.resolve();
        await mayEnd.promise;
        return end(signal);
      };
      const { effects, gated } = refunds(driver, { execute, timeoutMs: how === "its own timeout" ? 500 : undefined });
      const tools = gated(gate, { settings: { refund: { timeout: how === "the gate's timeout" ? 500 : undefined } } });
      const timeout = how === "its own timeout" ? { toolMs: 2000 } : undefined;
      const passTimeout = heldTimeouts();
      const first = driver.say({ tools, calls, signal: run.signal, timeout }).catch(() => {});
      await started.promise;
      if (how === "an abort") run.abort(new Error("The customer left."));
      if (timeout) passTimeout();
      await sawAbort.promise;
      // A framework that gives up on the function has done so once the ledger has answered.
      await statuses(gate);
      mayEnd.resolve();
      await first;
      const repeat = async () => (await driver.say({ tools, calls: again })).results[0];
      return { gate, effects, repeat };
    }

    // LangChain's timeout is an abort of the run.
    const ways = ["an abort", "the gate's timeout", ...(name === "langchain" ? [] : ["its own timeout"])];
    test.each(ways.flatMap((how) => [2, 3].map((tier) => [how, tier])))(
      "by %s, and then succeeds, has executed at tier %i",
      async (how, tier) => {
        const { gate, effects, repeat } = await stopped(tier, how, () => "R-late");
        await ended(gate, "executed");
        expect(await repeat()).toMatch(/"status":"duplicate".*R-late/);
        expect(effects).toHaveLength(1);
      },
    );

    test("and throws the run's own reason is in doubt, at tier 2 too", async () => {
      const { gate, effects, repeat } = await stopped(2, "an abort", (signal) => signal.throwIfAborted());
      await ended(gate, "unknown");
      expect([await repeat(), effects.length]).toEqual([expect.stringContaining('"status":"unknown"'), 1]);
    });

    test("and says that it did nothing has failed", async () => {
      const { gate } = await stopped(3, "an abort", () => Promise.reject(new ToolError("Stopped before paying.")));
      await ended(gate, "failed");
    });

    test("before it is called has failed, and is not called", async () => {
      const [gate, run] = [await openGate({ policy: ALLOWED }), new AbortController()];
      const { effects, gated } = refunds(driver);
      const tools = gated(gate, { settings: { refund: { key: () => run.abort() ?? "A1" } } });
      await driver.say({ tools, calls, signal: run.signal }).catch(() => {});
      await ended(gate, "failed");
      expect(effects).toEqual([]);
    });
  });
});
