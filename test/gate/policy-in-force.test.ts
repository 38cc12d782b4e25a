import { describe, expect, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { loseAnswer, site, TIMEOUT } from "../recovery/support.js";
import { pay, statusesOf, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { HOUR } from "../support/time.js";

const limited = (max, more) => ({ rules: [], limits: [{ name: "refunds", sum: "args.amount", max, ...more }] });
const asking = (approvers) => ({ rules: [{ name: "large", then: "ask", approvers }] });

async function tenHeld(policy) {
  const place = site(policy);
  const { gate, effects } = await place.open();
  const ids = [];
  for (let n = 0; n < 10; n++) ids.push((await gate.propose(pay(100, { to: `order-${n}` }))).actionId);
  return { ...place, gate, effects, ids };
}

describe.each([{}, { window: "24h" }])("a limit %j that is lowered while refunds are held", (window) => {
  test("pays the first that are approved, as far as it has room", async () => {
    const { gate, ids } = await tenHeld(limited(1000, window));
    await gate.reload(limited(250, window));
    const outcomes = [];
    for (const id of ids) outcomes.push(await gate.approve(id, { by: "lead" }));
    expect(outcomes.map(({ status }) => status)).toEqual(["executed", "executed", ...Array(8).fill("denied")]);
    expect(outcomes[2]).toMatchObject({
      code: "limit",
      rule: "refunds",
      message: expect.stringContaining("a total of 250"),
    });
  });

  test("holds across gates that claim at once", async () => {
    const { gate, open, ids } = await tenHeld(limited(1000, window));
    // It still has the higher limit, and would claim whatever its timer found approved.
    await gate.close();
    const gates = [await open({}, limited(250, window)), await open({}, limited(250, window))];
    const outcomes = await Promise.all(ids.map((id, n) => gates[n % 2].gate.approve(id, { by: "lead" })));
    expect(tally(outcomes)).toEqual({ executed: 2, denied: 8 });
  });

  test.each([
    [250, 0],
    [1000, 1],
  ])("a gate with a limit of %i that finds a third one approved pays %i more", async (max, paidByOther) => {
    // A claim reads the preview again, after the vote is on record. That is where another gate's timer can come in.
    let beforeClaim = async () => {};
    const preview = () => beforeClaim().then(() => ({ summary: "A refund" }));
    const store = ledgerPath();
    const open = async () => {
      const { tool, effects } = recordingTool({ tier: 3, preview });
      return {
        effects,
        gate: await openGate({ tools: [tool], policy: limited(1000, window), store, background: false }),
      };
    };
    const [other, own] = [await open(), await open()];
    const ids = [];
    for (const to of "abc") ids.push((await other.gate.propose(pay(100, { to }))).actionId);
    await Promise.all([own.gate.reload(limited(250, window)), other.gate.reload(limited(max, window))]);
    for (const id of ids.slice(0, 2)) await own.gate.approve(id, { by: "lead" });
    beforeClaim = async () => {
      beforeClaim = async () => {};
      await other.gate.recover();
    };
    const { status } = await own.gate.approve(ids[2], { by: "lead" });
    expect([status, own.effects.length, other.effects.length]).toEqual([
      paidByOther ? "executed" : "denied",
      2,
      paidByOther,
    ]);
  });
});

test("a limit that is new, or zero, stops what was held before it", async () => {
  const { gate, effects, ids } = await tenHeld({ rules: [] });
  await gate.reload(limited(0));
  expect([(await gate.approve(ids[0], { by: "lead" })).status, effects]).toEqual(["denied", []]);
});

test.each([
  ["a raised quorum", asking({ quorum: 2 })],
  ["a new role", asking({ role: "finance" })],
  ["a limit that now asks for a role", limited(50, { then: "ask", approvers: { role: "finance" } })],
])("after %s, an action is pending again and keeps its vote", async (_, policy) => {
  const { gate, effects, ids } = await tenHeld({ rules: [] });
  const [id] = ids;
  const { digest } = await gate.get(id);
  await gate.reload(policy);
  expect(await gate.approve(id, { by: "lead" })).toMatchObject({
    status: "pending",
    code: "approvers_changed",
    digest,
  });
  expect([(await gate.get(id)).votes, effects]).toMatchObject([[{ by: "lead" }], []]);
  const second = { by: "controller", roles: ["finance"] };
  await expect(gate.approve(id, second)).rejects.toMatchObject({ code: "digest_required" });
  expect((await gate.approve(id, { ...second, digest })).status).toBe("executed");
  expect((await gate.verify()).problems).toEqual([]);
});

test("a voter whose kept vote lacks a role that is now needed can vote again with it", async () => {
  const { gate, ids } = await tenHeld({ rules: [] });
  await gate.reload(asking({ role: "finance" }));
  const { digest } = await gate.approve(ids[0], { by: "lead" });
  expect((await gate.approve(ids[0], { by: "lead", roles: ["finance"], digest })).status).toBe("executed");
  expect((await gate.get(ids[0])).votes).toHaveLength(1);
});

test("a proposer's own vote no longer counts once the policy forbids it", async () => {
  const { gate, effects, ids } = await tenHeld({ rules: [], approval: { self: true } });
  await gate.reload({});
  expect([(await gate.approve(ids[0], { by: "agent" })).status, effects]).toEqual(["pending", []]);
});

test("a second attempt does not run unasked under a policy that now asks", async () => {
  const { open, advance } = site();
  const { gate, effects } = await open({ execute: loseAnswer, reconcile: () => ({ status: "not_executed" }) });
  const { actionId } = await gate.propose(pay());
  await gate.reload({});
  advance(TIMEOUT);
  await gate.recover();
  expect([await gate.get(actionId), effects.length]).toMatchObject([
    { status: "denied", code: "approvers_changed" },
    1,
  ]);
});

test.each([0, 2 * HOUR])("what a pruned session spent still counts under a longer window, %i ms later", async (ms) => {
  const open = { rules: [{ then: "allow" }] };
  const place = site({ ...limited(500, { window: "1h" }), ...open });
  const { gate } = await place.open();
  await gate.propose(pay(400));
  place.advance(ms);
  await gate.prune({ by: "ops", session: "s1" });
  await gate.reload({ ...limited(500, { window: "24h" }), ...open });
  expect(await statusesOf(gate, pay(400, { session: "s2" }), pay(100, { session: "s2" }))).toEqual([
    "denied",
    "executed",
  ]);
});

test("a stored meter whose sum no longer compiles does not keep a gate from opening", async () => {
  const { open, store, now } = site();
  const ledger = await openStore(store, now);
  const key = JSON.stringify({ per: "global", sum: "args.amount +", tools: ["*"] });
  const meterTable = { version: 2, meters: [{ id: 1, key, ready: true, seenAt: now() }] };
  await ledger.transact({ exclusive: true }, () => ({ value: undefined, writes: { meterTable } }));
  await ledger.close();
  expect(await statusesOf((await open()).gate, pay())).toEqual(["executed"]);
});
