import { AsyncLocalStorage } from "node:async_hooks";
import { expect, test, vi } from "vitest";
import { openGate } from "../support/gates.js";
import { deferred } from "../support/time.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import { refundCall } from "./drivers/shop.js";
import { DRIVERS, held, refunds } from "./support.js";

/** `start` resolves once its call waits for the gate. */
async function openShop(driver, policy) {
  const gate = await openGate({ policy });
  const [{ wait }, onWait] = [gate, new AsyncLocalStorage()];
  vi.spyOn(gate, "wait").mockImplementation((...given) => {
    onWait.getStore()();
    return wait(...given);
  });
  const { effects, gated } = refunds(driver);
  async function start(call, signal) {
    const waiting = deferred();
    const run = onWait.run(waiting.resolve, driver.say, {
      tools: gated(gate, { onHold: "wait" }),
      calls: [call],
      signal,
    });
    await waiting.promise;
    return { heard: run.then(({ results }) => results[0], String) };
  }
  return { gate, effects, start };
}

test.each(DRIVERS)(
  "%s: of identical calls that wait, the first that is still there hears that it ran",
  async (_, driver) => {
    const { gate, effects, start } = await openShop(driver);
    const leaving = new AbortController();
    const dropped = await start(refundCall("dropped"), leaving.signal);
    leaving.abort();
    await dropped.heard;
    const [retry, twin, resent] = [
      await start(refundCall("a")),
      await start(refundCall("b")),
      await start(refundCall("a")),
    ];
    await gate.approve((await held(gate))[0].id, { by: "lee" });
    expect([await retry.heard, await resent.heard]).toEqual(Array(2).fill('{"receipt":"R-1"}'));
    expect(await twin.heard).toMatch(/Already done.*R-1/s);
    expect(effects).toHaveLength(1);
  },
);

test("the twin of a held plan hears that nothing was run again", async () => {
  const { gate, effects, start } = await openShop(aiSdk, { approval: { plans: true } });
  const args = { title: "Refund", steps: [{ tool: "refund", args: JSON.stringify(refundCall().args) }] };
  const plan = (id) => start({ id, name: "propose_plan", args });
  const [first, twin] = [await plan("a"), await plan("b")];
  const [{ plan: place }] = await held(gate);
  await gate.approvePlan(place.id, { by: "lee", digest: (await gate.getPlan(place.id)).digest });
  expect(await first.heard).toContain('"status":"executed"');
  expect(await twin.heard).toMatch(/"status":"duplicate".*nothing was run again/);
  expect(effects).toHaveLength(1);
});
