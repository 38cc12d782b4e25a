import { expect, test } from "vitest";
import { site } from "../recovery/support.js";
import { pay } from "../support/calls.js";

const changesOf = async (gate) => (await gate.events()).flatMap(({ policy }) => policy ?? []);

test("a change of policy is one event, before any call that it judges, however many gates take it up", async () => {
  const { open } = site();
  const { gate } = await open({}, { version: "a" });
  const { policy: previous } = await gate.get((await gate.propose(pay())).actionId);
  await open(null, { version: "only-reads" });
  expect(await changesOf(gate)).toEqual([]);

  const gates = [await open({}, { version: 2 }), await open({}, { version: 2 })];
  await Promise.all([1, 2, 3, 4].map((amount) => gates[amount % 2].gate.propose(pay(amount))));
  await gate.propose(pay(5));
  expect(await changesOf(gate)).toMatchObject([{ name: "default", version: "2", enforce: true, previous }]);
  expect((await gate.events())[2].type).toBe("policy_changed");

  await gate.reload({ version: "c", enforce: false });
  expect((await changesOf(gate))[1]).toMatchObject({ version: "c", enforce: false });
  expect(await gate.verify()).toMatchObject({ ok: true, events: 14 });
});
