import { expect, test } from "vitest";
import { defineTool } from "../../src/index.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { relayTo } from "./support.js";

test("a late success stops an action with its key that was proposed while that success was being committed", async () => {
  const url = ledgerPath();
  const [relay, slow] = [await relayTo(url), deferred()];
  let [payments, now] = [0, Date.now()];
  const refund = defineTool({
    name: "refund",
    tier: 2,
    input: { type: "object" },
    key: () => "order-1",
    timeout: 20,
    execute: () => slow.promise.then(() => ++payments),
  });
  const options = { tools: [refund], clock: { now: () => now }, onWarning() {} };
  const [one, other] = [await openGate({ ...options, store: relay.url }), await openGate({ ...options, store: url })];
  const first = await one.propose({ session: "s1", tool: "refund", args: {} });
  now = Date.parse((await other.get(first.actionId)).quietAt);
  await other.resolve(first.actionId, { by: "lead", executed: false });

  const commit = relay.catch(".save(");
  slow.resolve();
  const { resume } = await commit;
  now += 1;
  const second = await other.propose({ session: "s2", tool: "refund", args: {}, hold: true });
  resume();
  await expect.poll(async () => (await other.get(first.actionId)).status, { timeout: 60_000 }).toBe("executed");

  const { status, code } = await other.approve(second.actionId, { by: "lead" });
  expect([status, code, payments]).toEqual(["denied", "same_action", 1]);
});
