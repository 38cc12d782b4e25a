import { expect, onTestFinished, test } from "vitest";
import { openGate, servicesOf } from "../../src/gate/index.js";
import { loadPolicyOrDefault } from "../../src/policy/load.js";
import { Metrics } from "../../src/server/metrics.js";
import { ledgerPath } from "../support/gates.js";
import { sampleTools } from "./support.js";

test("a plan's steps are counted by their own verdicts, and a duplicate not at all", async () => {
  const metrics = new Metrics();
  const options = { store: ledgerPath(), tools: sampleTools().tools };
  const seams = { wrapStore: (store) => metrics.wrapStore(store) };
  const gate = await openGate(await loadPolicyOrDefault({}), options, seams);
  onTestFinished(() => gate.close());
  const pay = (amount) => ({ tool: "pay", args: { to: "a", amount } });
  await gate.approve((await gate.propose({ session: "s", ...pay(1) })).actionId, { by: "ann" });
  await gate.proposePlan({ session: "s", steps: [pay(1), { tool: "jot", args: {} }, pay(2)] });

  const { body } = await metrics.render(servicesOf(gate));
  const counted = Object.fromEntries(
    Array.from(body.matchAll(/verdict="(\w+)"} (\d+)/g), ([, of, n]) => [of, Number(n)]),
  );
  expect(counted).toEqual({ allow: 1, ask: 2, deny: 0, invalid: 0, dry_run: 0 });
});
