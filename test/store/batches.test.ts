import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/gate/index.js";
import { openStore } from "../../src/store/open.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";

async function newStore() {
  const store = await openStore(ledgerPath());
  onTestFinished(() => store.close());
  return store;
}

test("steps that share one large row hold a few copies of it at a time", async () => {
  const store = await newStore();
  await store.transact({}, () => ({ writes: { entries: [{ key: "k", text: "x".repeat(1_500_000) }] } }));
  let [inHand, most] = [0, 0];
  const read = async () => {
    await store.transact({ entries: ["k"] }, () => ({ value: ++inHand }));
    most = Math.max(most, inHand);
    inHand -= 1;
  };
  await Promise.all(Array.from({ length: 12 }, read));
  expect(most).toBe(3);
});

test("steps that cannot be written make the others run again only a few times", async () => {
  const store = await newStore();
  const runs = Array(64).fill(0);
  const steps = runs.map((_, index) =>
    store.transact({}, () => {
      runs[index] += 1;
      const counters = [{ id: `c${index}`, total: "1", since: 0 }];
      const enqueue = [{ counter: `c${index}`, at: 1, actionId: "a", amount: index % 4 ? "1" : null }];
      return { value: index, writes: { counters, enqueue } };
    }),
  );
  const results = (await Promise.allSettled(steps)).map(({ value, reason }) => value ?? reason.code);
  expect(results).toEqual(runs.map((_, index) => (index % 4 ? index : "store_failed")));
  expect(await store.counterIds("c", 100)).toHaveLength(48);
  expect(Math.max(...runs)).toBeLessThanOrEqual(7);
});

test("large actions that are approved at once run a few at a time, and every vote is recorded first", async () => {
  const release = deferred();
  const { tool, effects } = recordingTool({ input: z.object({ text: z.string() }), execute: () => release.promise });
  // A timer that found one of them approved would take a second place for it, and so fewer would run.
  const gate = await openGate({ tools: [tool], store: ledgerPath(), background: false });
  const propose = (_, n) => gate.propose({ session: `s${n}`, tool: "pay", args: { text: "x".repeat(1_500_000) } });
  const held = await Promise.all(Array.from({ length: 8 }, propose));
  const outcomes = Promise.all(held.map(({ actionId }) => gate.approve(actionId, { by: "lead" })));
  const count = (status) => servicesOf(gate).ledger.countActions({ statuses: [status] });
  await expect
    .poll(async () => [effects.length, await count("running"), await count("approved")], { timeout: 60_000 })
    .toEqual([2, 2, 6]);
  release.resolve();
  expect((await outcomes).map(({ status }) => status)).toEqual(Array(8).fill("executed"));
  expect(effects).toHaveLength(8);
});
