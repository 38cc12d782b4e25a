import { expect, test } from "vitest";
import { OutcomeUnknownError } from "../../src/index.js";
import { openGate, recordingTool } from "../support/gates.js";

async function setUp(fields = {}, policy = {}) {
  const { tool, effects } = recordingTool({ tier: 3, ...fields });
  const gate = await openGate({ tools: [tool], policy });
  const pay = (amount = 10, more = {}) =>
    gate.propose({ session: "s", tool: "pay", args: { to: "ann", amount }, ...more });
  return { gate, effects, pay };
}

test("a second pause adds its reason, once", async () => {
  const { gate, pay } = await setUp();
  await gate.pause({ by: "ann", reason: "The bank is down" });
  for (const reason of ["Fraud suspected.", "Fraud suspected.", undefined]) await gate.pause({ by: "bob", reason });
  const reason = "The bank is down. bob adds: Fraud suspected.";
  expect(await gate.pauses()).toMatchObject([{ by: "ann", reason }]);
  expect((await pay()).message).toContain(reason);
  const pauses = (await gate.events()).filter(({ type }) => type === "paused");
  expect(pauses).toMatchObject([{ by: "ann" }, { by: "bob", note: "Fraud suspected." }]);
  expect(await gate.verify()).toMatchObject({ ok: true });
  expect(await gate.resume({ by: "ann" })).toEqual([]);
});

test("the most used of over 1,000 counts comes first, whatever its name", async () => {
  const limits = [{ name: "each", tool: "pay", sum: "args.amount", max: 50, per: "principal", window: "1h" }];
  const { gate, pay } = await setUp({ tier: 2 }, { limits });
  const payAs = (id, amount) => pay(amount, { session: id, principal: { id } });
  await Promise.all(Array.from({ length: 1001 }, (_, n) => payAs(`a${n}`, 1)));
  await payAs("zed", 50);
  const [{ usage }] = await gate.limits();
  expect([usage.length, usage[0], usage[1].used]).toMatchObject([
    1000,
    { principal: "zed", used: "50", left: "0" },
    "1",
  ]);
});

test("a second ruling is refused if it would lose a note or a result, and a retry is not", async () => {
  const { gate, pay } = await setUp({ tier: 2, execute: () => Promise.reject(new OutcomeUnknownError("No answer.")) });
  const { actionId } = await pay();
  const ruling = { by: "ann", executed: true, result: { ref: 7 }, note: "On the statement" };
  await gate.resolve(actionId, ruling);
  expect(await gate.resolve(actionId, ruling)).toMatchObject({ status: "executed" });
  for (const [field, value] of Object.entries({ note: "Paid twice", result: { ref: 8 } })) {
    await expect(gate.resolve(actionId, { by: "bob", executed: true, [field]: value })).rejects.toMatchObject({
      code: "not_unknown",
      message: expect.stringContaining(`as found by ann. Your ${field} was not recorded.`),
    });
  }
});
