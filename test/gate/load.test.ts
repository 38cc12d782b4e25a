import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openGate as openWithSeams } from "../../src/gate/open.js";
import { loadPolicy } from "../../src/policy/load.js";
import { eventually, loseAnswer, site } from "../recovery/support.js";
import { ALLOW, pay, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred, HOUR } from "../support/time.js";

const lead = { by: "lead" };
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** A gate that counts the calls to its store, and the whole actions that those give. */
async function countingGate({ policy = {}, upkeep, ...options }) {
  const counts = { commits: 0, reads: 0, wholeRows: 0 };
  let [underWay, hasPolled] = [0, false];
  const watched = (store, name) => (query) => {
    underWay += 1;
    return store[name](query).finally(() => (underWay -= 1));
  };
  const counted = (store, name) => async (query) => {
    counts.reads += 1;
    const rows = await watched(store, name)(query);
    counts.wholeRows += [rows ?? []].flat().length;
    return rows;
  };
  const wrapStore = (store) => ({
    ...store,
    ...Object.fromEntries(["action", "actions", "events", "overdue"].map((name) => [name, counted(store, name)])),
    ...Object.fromEntries(["actionHead", "lastEventSeq"].map((name) => [name, watched(store, name)])),
    eventHeads(page) {
      hasPolled = true;
      return store.eventHeads(page);
    },
    transact(needs, step) {
      counts.commits += 1;
      return store.transact(needs, step);
    },
  });
  const gate = await openWithSeams(await loadPolicy(policy), options, { wrapStore, upkeep });
  onTestFinished(() => gate.close({ timeoutMs: 0 }));
  const during = async (work) => {
    Object.assign(counts, { commits: 0, reads: 0, wholeRows: 0 });
    await work();
    return { ...counts };
  };
  // The first poll finds the end of the log, and wakes everyone to read once more. Only later ones ask for events.
  const untilIdle = () => eventually(() => nextTurn().then(() => hasPolled && underWay === 0)).toBe(true);
  return { gate, during, untilIdle };
}

/** Holds payments through a gate that then closes. Gives their ids. */
async function hold(store, count, more = {}) {
  const gate = await openGate({ store, tools: [recordingTool({ tier: 3 }).tool], policy: {}, ...more });
  const held = await times(count, (index) => gate.propose(pay(index, { session: `s${index}` })));
  await gate.close();
  return held.map(({ actionId }) => actionId);
}

describe("what only waits reads no action", () => {
  test("approved actions under a pause, which run once it ends", async () => {
    const store = ledgerPath();
    const ids = await hold(store, 30);
    const { tool, effects } = recordingTool({ tier: 3 });
    const office = await openGate({ store, policy: {} });
    await office.pause(lead);
    await Promise.all(ids.map((id) => office.approve(id, lead)));
    const { during } = await countingGate({ store, tools: [tool] });
    expect(await during(() => sleep(800))).toMatchObject({ wholeRows: 0, commits: 0 });
    await office.resume(lead);
    await eventually(() => effects.length).toBe(30);
  });

  test("waiters, while another gate is busy, and each still hears of its own action", async () => {
    const store = ledgerPath();
    const ids = await hold(store, 30);
    const other = await openGate({ store, tools: [recordingTool().tool], policy: {} });
    const { gate, during, untilIdle } = await countingGate({ store, upkeep: false });
    const waits = ids.map((id) => gate.wait(id));
    await untilIdle();
    const busy = () => times(20, (index) => other.propose(pay(index))).then(() => sleep(400));
    expect(await during(busy)).toMatchObject({ reads: 0 });
    await Promise.all(ids.map((id) => other.reject(id, lead)));
    expect(tally(await Promise.all(waits))).toEqual({ rejected: 30 });
  });

  test("other tenants' streams, and each still gets its own events", async () => {
    const store = ledgerPath();
    const other = await openGate({ store, tools: [recordingTool().tool], policy: {} });
    const { gate, during, untilIdle } = await countingGate({ store, upkeep: false });
    const firsts = times(10, async (index) => {
      for await (const event of gate.events({ tenant: `t${index}`, follow: true })) return event.tenant;
    });
    await untilIdle();
    const busy = () => times(20, (index) => other.propose(pay(index))).then(() => sleep(400));
    expect(await during(busy)).toMatchObject({ reads: 0 });
    await times(10, (index) => other.propose(pay(1, { principal: { id: "a", tenant: `t${index}` } })));
    expect(await firsts).toEqual(Array.from({ length: 10 }, (_, index) => `t${index}`));
  });
});

test("proposals that meet many expired actions expire each of them once", async () => {
  const store = ledgerPath();
  let now = Date.UTC(2030, 0, 1);
  const clock = { now: () => now };
  await hold(store, 100, { clock });
  const { gate, during } = await countingGate({ store, clock, tools: [recordingTool().tool], upkeep: false });
  now += 1000 * HOUR;
  const { commits, wholeRows } = await during(() => times(16, (index) => gate.propose(pay(index, { session: "new" }))));
  // One commit puts the policy on record.
  expect([wholeRows, commits]).toEqual([100, 100 + 1 + 16 * 2]);
});

describe("work that hangs", () => {
  test("70 reconciles do not keep an approved action of the same tool waiting, and a freed slot is refilled", async () => {
    const { open } = site({ rules: [{ when: "args.amount < 1000", then: "allow" }] });
    const { gate: first } = await open({ execute: loseAnswer });
    await times(70, (index) => first.propose(pay(index, { session: `s${index}` })));
    const { actionId } = await first.propose(pay(1000));
    await first.close();

    const asked = [];
    const { effects } = await open({ timeout: "1h", reconcile: () => asked[asked.push(deferred()) - 1].promise });
    await eventually(() => asked.length).toBe(64);
    await (await open(null)).gate.approve(actionId, lead);
    await eventually(() => effects).toEqual([{ to: "acct-1", amount: 1000 }]);
    asked[0].resolve({ status: "executed" });
    await eventually(() => asked.length).toBe(65);
  });

  test("one tenant's calls do not keep another's waiting", async () => {
    const store = ledgerPath();
    const ids = await hold(store, 70);
    const first = await openGate({ store, tools: [recordingTool({ tier: 3 }).tool], policy: {} });
    const last = await first.propose(pay(1, { principal: { id: "a", tenant: "other" } }));
    await first.close();
    const office = await openGate({ store, policy: {} });
    for (const id of [...ids, last.actionId]) await office.approve(id, lead);
    const execute = (_, { principal }) => (principal.tenant === "other" ? "paid" : new Promise(() => {}));
    await openGate({ store, policy: {}, tools: [recordingTool({ tier: 3, timeout: "1h", execute }).tool] });
    await eventually(async () => (await office.get(last.actionId)).status).toBe("executed");
  });
});

describe("in a rolling deploy", () => {
  const input = z.object({ to: z.string(), amount: z.number(), memo: z.string().optional() });
  const call = { session: "s1", tool: "pay", args: { to: "a", amount: 1, memo: "rent" } };

  async function heldByNewNode() {
    const place = site({ rules: [] });
    const { gate } = await place.open({ input });
    const { actionId } = await gate.propose(call);
    await gate.close();
    const old = await place.open();
    expect((await old.gate.approve(actionId, lead)).status).toBe("approved");
    return { ...place, old, actionId };
  }

  test("an old node leaves an approved action for a node with the schema that it was held under", async () => {
    const { open, old, actionId, warnings } = await heldByNewNode();
    await old.gate.recover();
    expect(warnings[0]).toMatch(/left for a gate with the schema that it was held under.*memo/);
    const { gate, effects } = await open({ input });
    expect([(await gate.wait(actionId)).status, effects, old.effects]).toEqual(["executed", [call.args], []]);
  });

  test("it expires if no such node comes", async () => {
    const { old, actionId, advance } = await heldByNewNode();
    advance(1000 * HOUR);
    expect([(await old.gate.wait(actionId)).status, old.effects]).toEqual(["expired", []]);
  });
});

test("once the policy is on record, an allowed write takes two commits", async () => {
  const { gate, during } = await countingGate({
    store: ledgerPath(),
    tools: [recordingTool({ tier: 3 }).tool],
    policy: { ...ALLOW, limits: [{ name: "daily", sum: "args.amount", max: 100, window: "1d" }] },
    upkeep: false,
  });
  await gate.propose(pay(1));
  expect(await during(() => gate.propose(pay()))).toEqual({ commits: 2, reads: 0, wholeRows: 0 });
});
