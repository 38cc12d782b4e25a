import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { pay, statusesOf, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { frozenTime, HOUR, MINUTE } from "../support/time.js";

const PER_PAYEE = { name: "payee", by: "args.to", sum: "args.amount", max: 100 };
const MONTHLY = { ...PER_PAYEE, period: "month", timeZone: "Europe/Berlin" };
const input = z.object({ to: z.unknown().optional(), amount: z.number() });

function limited(limit, fields = {}, store = ledgerPath()) {
  const { tool } = recordingTool({ tier: 2, repeat: "allow", input, ...fields });
  return openGate({ tools: [tool], policy: { limits: [limit].flat() }, store });
}

const usedIn = async (gate, filter) => (await gate.limits(filter))[0].usage.map(({ used }) => used);

test("calls outside `when` are neither counted nor stopped", async () => {
  const gate = await limited({ when: "args.to == 'card'", sum: "args.amount", max: 10 });
  const calls = [pay(-5), pay(10, { to: "card" }), pay(1, { to: "card" }), pay(500)];
  expect(await statusesOf(gate, ...calls)).toEqual(["executed", "executed", "denied", "executed"]);
  expect(await usedIn(gate)).toEqual(["10"]);
});

describe("by", () => {
  test.each([
    ["Acme GmbH", ["ACME  gmbh", "ａｃｍｅ\u3000ＧｍｂＨ", " acme\u200bgmbh\n"], "Acme AG"],
    ["Straße é", ["STRASSE E\u0301", "STRAẞEÉ"], "Strasse e"],
    [4242, ["4242", "42 42", "４２４２"], 4243],
  ])("%j is the same value as %j, and not as %j", async (first, same, other) => {
    const gate = await limited({ by: "args.to", max: 1 });
    const statuses = await statusesOf(gate, ...[first, ...same, other].map((to) => pay(1, { to })));
    expect(statuses).toEqual(["executed", ...same.map(() => "denied"), "executed"]);
    expect(await usedIn(gate, { by: String(same[0]) })).toEqual(["1"]);
  });

  test("a call with no value is denied, even by a limit that would ask", async () => {
    const gate = await limited({ ...PER_PAYEE, then: "ask" });
    for (const to of [undefined, null, "", " \u200b", ["a"], "a".repeat(1001)]) {
      const { status, message } = await gate.propose({ ...pay(), args: { to, amount: 1 } });
      expect([status, message]).toEqual(["denied", expect.stringContaining("cannot count by args.to")]);
    }
  });

  test("an edit moves the share to its new value, and a failure gives it back", async () => {
    const execute = ({ to }) => to === "fails" && Promise.reject(new ToolError("No"));
    const gate = await limited({ ...PER_PAYEE, per: "tenant" }, { tier: 3, execute });
    const [a, b, c] = await Promise.all(["a", "b", "fails"].map((to) => gate.propose(pay(60, { to }))));
    await expect(gate.approve(a.actionId, { by: "ann", args: { to: "B", amount: 60 } })).rejects.toThrow("only 40");
    await gate.approve(b.actionId, { by: "ann", args: { to: "d", amount: 70 } });
    await gate.approve(c.actionId, { by: "ann" });
    expect((await gate.limits())[0].usage).toEqual([
      { tenant: "default", by: "d", actionId: b.actionId, used: "70", left: "30" },
      { tenant: "default", by: "a", actionId: a.actionId, used: "60", left: "40" },
    ]);
    expect(await usedIn(gate, { tenant: "default", by: "b" })).toEqual(["0"]);
  });

  test.each([PER_PAYEE, MONTHLY])("a count of %j is named by its latest call, until a prune", async (limit) => {
    frozenTime();
    const gate = await limited([]);
    const named = async () => (await gate.limits())[0].usage.map(({ by, used }) => [by, used]);
    await statusesOf(gate, pay(10, { to: "acme" }), pay(20, { to: "Acme" }));
    await gate.reload({ limits: [limit] });
    await gate.propose(pay(5, { to: 42, hold: true, session: "kept" }));
    expect(await named()).toEqual([
      ["Acme", "30"],
      ["42", "5"],
    ]);
    await gate.prune({ by: "ann", session: "s1" });
    expect(await named()).toEqual([
      [undefined, "30"],
      ["42", "5"],
    ]);
  });

  test.each(["args.to", "args.to.substring(0, 12)"])("%s shows nothing of a sensitive value", async (by) => {
    const gate = await limited({ by, max: 2 }, { sensitive: ["to"] });
    const { actionId } = await gate.propose(pay(1, { to: "4242424242424242" }));
    expect((await gate.limits())[0].usage).toEqual([{ actionId, used: "1", left: "1" }]);
  });
});

test.each([PER_PAYEE, MONTHLY, { ...PER_PAYEE, window: "1h" }])(
  "parallel calls by two gates do not pass %j",
  async (limit) => {
    frozenTime();
    const store = ledgerPath();
    const gates = [await limited(limit, {}, store), await limited(limit, {}, store)];
    const calls = Array.from({ length: 40 }, (_, n) => pay(30, { to: ["a", "A ", "b", "B"][n % 4], session: `s${n}` }));
    expect(tally(await Promise.all(calls.map((call, n) => gates[n % 2].propose(call))))).toEqual({
      executed: 6,
      denied: 34,
    });
    expect(await usedIn(gates[0])).toEqual(["90", "90"]);
  },
);

test("a computed maximum is worked out for each call, and one that cannot be denies", async () => {
  const gate = await limited({ sum: "args.amount", max: "context.cap" });
  const calls = [[60, 100], [60, "100.5"], [60, 120], [1, -1], [1, "lots"], [1]];
  const codes = [];
  for (const [amount, cap] of calls) codes.push((await gate.propose(pay(amount, { context: { cap } }))).code);
  expect(codes).toEqual([undefined, "limit", undefined, "limit", "invalid_amount", "invalid_amount"]);
  expect(await gate.limits()).toMatchObject([{ max: "context.cap", computed: true, usage: [{ used: "120" }] }]);
});

describe("a period", () => {
  test("ends at midnight in its zone, and the denial says when", async () => {
    frozenTime();
    vi.setSystemTime("2030-03-31T21:59:59.999Z");
    const gate = await limited(MONTHLY);
    await gate.propose(pay(100));
    expect((await gate.propose(pay(1))).message).toContain(
      "per args.to in a calendar month, and this call would pass it. There will be room at 2030-03-31T22:00:00.000Z.",
    );
    expect(await gate.limits()).toMatchObject([{ resetsAt: "2030-03-31T22:00:00.000Z" }]);
    vi.setSystemTime("2030-03-31T22:00:00Z");
    expect(await statusesOf(gate, pay(100), pay(1))).toEqual(["executed", "denied"]);
  });

  test("leaves a held action its share when an earlier period's call is tried again", async () => {
    const execute = () => (effects.length === 1 ? Promise.reject(new OutcomeUnknownError("No answer.")) : "Paid");
    const { tool, effects } = recordingTool({ tier: 2, execute, reconcile: () => ({ status: "not_executed" }) });
    const [clock, policy] = [fakeClock("2030-01-01T23:00:00Z"), { limits: [{ max: 2, period: "day" }] }];
    const gate = await openGate({ tools: [tool], policy, clock, background: false });
    const [lost, held] = [await gate.propose(pay(1)), await gate.propose(pay(2, { hold: true }))];
    clock.advance("2h");
    await gate.propose(pay(3));
    await gate.recover();
    expect(await gate.get(lost.actionId)).toMatchObject({ status: "denied", code: "limit" });
    expect((await gate.approve(held.actionId, { by: "lee" })).status).toBe("executed");
  });

  test("counts a held action in each period while it waits, and then in the one that it starts in", async () => {
    const advance = frozenTime();
    advance(23 * HOUR);
    const gate = await limited({ ...PER_PAYEE, period: "day" });
    await gate.propose(pay(30));
    const { actionId } = await gate.propose(pay(70, { hold: true }));
    expect((await gate.propose(pay(31))).message).toContain("no room while the calls that are held still wait");
    advance(2 * HOUR);
    expect(await usedIn(gate)).toEqual(["70"]);
    expect(await statusesOf(gate, pay(31), pay(30))).toEqual(["denied", "executed"]);
    expect((await gate.approve(actionId, { by: "ann" })).status).toBe("executed");
    expect(await usedIn(gate)).toEqual(["100"]);
    advance(23 * HOUR);
    expect(await usedIn(gate)).toEqual([]);
  });
});

test("a rolling limit says when enough will have left its window", async () => {
  const advance = frozenTime();
  const gate = await limited({ sum: "args.amount", max: 100, window: "1h" });
  for (const amount of [20, 30, 40]) await gate.propose(pay(amount)).then(() => advance(10 * MINUTE));
  await gate.propose(pay(10, { hold: true }));
  const told = async (amount) => (await gate.propose(pay(amount))).message;
  expect(await told(20)).toContain("There will be room at 2030-01-01T01:00:00.000Z.");
  expect(await told(21)).toContain("There will be room at 2030-01-01T01:10:00.000Z.");
  expect(await told(91)).toContain("held still wait");
  expect(await told(101)).toContain("waiting will not help");
  advance(40 * MINUTE);
  expect(await statusesOf(gate, pay(51), pay(50))).toEqual(["denied", "executed"]);
});

test("a new limit is filled from history, and what was spent still counts after a prune", async () => {
  const advance = frozenTime();
  const gate = await limited([]);
  const limit = { ...MONTHLY, when: "context.card", sum: "args.amount * context.rate" };
  const spend = (amount, to, card = true) => pay(amount, { to, context: { card, rate: 2 } });
  await gate.propose(spend(50, "a"));
  advance(31 * 24 * HOUR);
  await statusesOf(gate, spend(40, "a"), spend(5, "b"), spend(7, "b", false));
  await gate.reload({ limits: [limit] });
  expect(await usedIn(gate)).toEqual(["80", "10"]);
  await gate.prune({ by: "ann", session: "s1" });
  expect(await usedIn(gate)).toEqual(["80", "10"]);
  await gate.reload({ limits: [{ ...limit, period: "week", per: "tenant" }] });
  expect(await usedIn(gate)).toEqual(["80", "10"]);
  expect(await statusesOf(gate, spend(11, "A"), spend(10, "A"))).toEqual(["denied", "executed"]);
});
