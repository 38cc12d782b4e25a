// Under load a node drafts one commit while the server writes the one before. A draft must count only if that one did.
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { GUESS, outsider, relayTo, storeAt } from "./support.js";

const upTo = (count) => Array.from({ length: count }, (_, n) => n + 1);
const sorted = (numbers) => numbers.toSorted((left, right) => left - right);

// A node that is never idle always takes turns, however slow the machine is.
beforeEach(() => {
  const spy = vi.spyOn(performance, "nodeTiming", "get").mockReturnValue({ idleTime: 0 });
  return () => spy.mockRestore();
});

/** Adds one to a session's length, and resolves to the sum. */
function lengthen(store, onRun = () => {}) {
  const session = { tenant: "t", id: "s" };
  return store.transact({ session, identities: ["unused"] }, (snapshot, now) => {
    onRun(now);
    const length = (snapshot.session?.length ?? 0) + 1;
    return { value: length, writes: { session: { ...session, length } } };
  });
}

test.each([
  ["is committed", ({ resume }) => resume(), true],
  ["never arrives", ({ cutClient, cutServer }) => [cutServer(), cutClient()], false],
  ["is committed, and its answer lost", ({ deliver, cutClient }) => deliver().then(cutClient), true],
  ["guessed wrong", async ({ resume }, lengthenElsewhere) => resume(await lengthenElsewhere()), false],
])("each step counts once when the commit before a draft %s", async (_, disturb, isDraftUsed) => {
  const url = ledgerPath();
  const relay = await relayTo(url);
  const [store, other] = [await storeAt(relay.url, { now: () => 1 }), await storeAt(url)];
  const sums = [];
  for (const _ of upTo(3)) sums.push(await lengthen(store));

  let [runs, answered] = [0, 0];
  const held = relay.catch(GUESS);
  const steps = upTo(32).map(async () => {
    const sum = await lengthen(store, () => (runs += 1));
    sums.push(sum);
    answered += 1;
  });
  const firstHalf = await held;
  await expect.poll(() => runs, { timeout: 60_000 }).toBe(32);
  expect(answered).toBe(0);
  await disturb(firstHalf, async () => sums.push(await lengthen(other)));
  await Promise.all(steps);

  expect(runs === 32).toBe(isDraftUsed);
  sums.push(await lengthen(other));
  expect(sorted(sums)).toEqual(upTo(sums.length));
});

test("a draft that waited long for the commit before it is decided again, at a later time", async () => {
  const relay = await relayTo(ledgerPath());
  let time = 1;
  const store = await storeAt(relay.url, { now: () => time });
  for (const _ of upTo(3)) await lengthen(store);

  const decidedAt = new Map();
  const held = relay.catch(GUESS);
  const steps = upTo(32).map((n) => lengthen(store, (now) => decidedAt.set(n, now)));
  const { resume } = await held;
  await expect.poll(() => decidedAt.size).toBe(32);
  time = 60_000;
  resume();
  await Promise.all(steps);
  expect([...decidedAt.values()]).toEqual(upTo(32).map((n) => (n <= 16 ? 1 : 60_000)));
});

test("a gate that has closed sends no claim that it drafted before", async () => {
  const url = ledgerPath();
  const [relay, sql] = [await relayTo(url), await outsider(url)];
  const { tool, effects } = recordingTool({ tier: 3 });
  const options = { tools: [tool], policy: ALLOW, store: relay.url, background: false, onWarning() {} };
  const gate = await openGate({ ...options, clock: { now: () => 1 } });
  for (const amount of upTo(3)) await gate.propose(pay(amount));

  const held = relay.catch(GUESS);
  const calls = Promise.allSettled(upTo(32).map((n) => gate.propose(pay(3 + n))));
  const { resume } = await held;
  // Neither the draft nor the start of closing needs the server, so each takes only a few turns of the event loop.
  for (const _ of upTo(10)) await sleep(1);
  const closed = gate.close({ timeoutMs: 0 });
  for (const _ of upTo(10)) await sleep(1);
  resume();
  await closed;

  // A claim whose tool was never called will be in doubt. Only the commit that had left may have any.
  expect(await sql("SELECT FROM actions WHERE status = 'running'")).toHaveLength(16);
  expect((await calls).slice(16).map(({ reason }) => reason?.code)).toEqual(Array(16).fill("gate_closed"));
  expect(effects).toHaveLength(3);
});

test("a step that cannot be written fails alone, whichever half it is in", async () => {
  const store = await storeAt(ledgerPath(), { now: () => 1 });
  for (const place of [3, 20]) {
    const before = await lengthen(store);
    await lengthen(store).then(() => lengthen(store));
    const unwritable = () => store.transact({}, () => ({ writes: { documents: [{ digest: null, text: "" }] } }));
    const ended = await Promise.allSettled(upTo(32).map((n) => (n === place ? unwritable() : lengthen(store))));
    expect(ended.flatMap(({ status }, n) => (status === "rejected" ? n + 1 : []))).toEqual([place]);
    expect(ended.flatMap(({ value }) => value ?? [])).toEqual(upTo(31).map((n) => before + 2 + n));
  }
});

test("callers who take turns on two nodes pass no limit, and pay for nothing twice", async () => {
  const { tool, effects } = recordingTool({ tier: 3 });
  const policy = { ...ALLOW, limits: [{ tool: "pay", max: 300, per: "tenant", window: "1h" }] };
  const options = { tools: [tool], policy, store: ledgerPath(), background: false };
  const [busy, quiet] = [await openGate(options), await openGate(options)];
  let next = 0;
  const caller = async () => {
    while (next < 400) {
      const amount = ++next;
      const call = pay(amount, { session: `s${amount % 5}` });
      await Promise.all([busy.propose(call), amount % 100 === 0 && quiet.propose(call)]);
    }
  };
  await Promise.all(upTo(40).map(caller));
  // A twin that comes after a later write of its session is held for a person, and keeps a share of the limit.
  const paid = 300 - (await busy.list({ status: "pending" })).actions.length;
  expect(paid).toBeGreaterThanOrEqual(297);
  expect([effects.length, new Set(effects.map(({ amount }) => amount)).size]).toEqual([paid, paid]);
  expect(await busy.verify()).toMatchObject({ ok: true });
});
