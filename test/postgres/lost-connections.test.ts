import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { fakeClock } from "../../src/testing/index.js";
import { eventually, historyOf } from "../recovery/support.js";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { startPostgres } from "../support/postgres.js";
import { GUESS, increment, outsider, relayTo, SAVE, storeAt, untilBlocked } from "./support.js";

const cut = ({ cutClient, cutServer }) => void [cutClient(), cutServer()];

const MISHAPS = {
  "never arrives": cut,
  "arrives, and its answer is lost": (held) => held.deliver().then(() => cut(held)),
};

async function gateBehindRelay(fields = {}, clock = undefined) {
  const store = ledgerPath();
  const relay = await relayTo(store);
  const sql = await outsider(store);
  const statusesAtCall = [];
  const { tool, effects } = recordingTool({
    tier: 3,
    repeat: "allow",
    execute: async () =>
      void statusesAtCall.push(...(await sql("SELECT status FROM actions")).map((row) => row.status)),
    ...fields,
  });
  const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 100, per: "tenant", window: "1h" }] };
  const gate = await openGate({ tools: [tool], policy, store: relay.url, clock, leaseMs: 600_000, onWarning() {} });
  // This puts the policy on record, which would otherwise be the first commit of the first call.
  await gate.reload({ ...policy, version: "2" });
  return { store, relay, gate, effects, statusesAtCall };
}

async function expectOneCleanRun({ gate, effects, statusesAtCall }, outcome, history = ["proposed", "executed"]) {
  expect(outcome.status).toBe("executed");
  expect([effects.length, statusesAtCall]).toEqual([1, ["running"]]);
  expect(await historyOf(gate, outcome.actionId)).toEqual(history);
  expect((await gate.list()).actions).toHaveLength(1);
  expect((await gate.limits())[0].usage).toMatchObject([{ used: "10" }]);
  expect((await gate.verify()).problems).toEqual([]);
}

describe.each(Object.entries(MISHAPS))("a message that %s", (_, mishap) => {
  test.each([
    ["the claim's locks", ".load(", undefined],
    ["the claim", SAVE, undefined],
    // By the server's clock, one slow answer would stop the node from guessing.
    ["the result, which is one round trip", GUESS, fakeClock()],
  ])("with %s: the tool runs once, under a claim", async (_, text, clock) => {
    const site = await gateBehindRelay({}, clock);
    const [outcome] = await Promise.all([site.gate.propose(pay()), site.relay.catch(text).then(mishap)]);
    await expectOneCleanRun(site, outcome);
  });

  test.each([0, 1])("with commit %i of an approval: the tool runs once", async (skip) => {
    const site = await gateBehindRelay({ tier: 4 });
    const { actionId } = await site.gate.propose(pay());
    await Promise.all([site.gate.approve(actionId, { by: "lead" }), site.relay.catch(SAVE, skip).then(mishap)]);
    await expectOneCleanRun(site, await site.gate.wait(actionId), ["proposed", "voted", "started", "executed"]);
  });

  test("with many steps: each counts once, also when the question about it is lost too", async () => {
    const relay = await relayTo(ledgerPath());
    const store = await storeAt(relay.url);
    const mishaps = [relay.catch(SAVE).then(mishap), relay.catch("RETURNING number").then(mishap)];
    expect(await Promise.all([1, 2, 3].map(() => increment(store)))).toEqual([1, 2, 3]);
    await Promise.all(mishaps);
    expect(await increment(store)).toBe(4);
  });
});

test("a commit that is still on its way when the node asks about it is waited for", async () => {
  const site = await gateBehindRelay();
  const caught = site.relay.catch(SAVE);
  const outcome = site.gate.propose(pay());
  const held = await caught;
  held.cutClient();
  await untilBlocked(site.store);
  expect(site.effects).toEqual([]);
  await held.deliver();
  await expectOneCleanRun(site, await outcome);
});

test("a guess that arrives after its node has given it up writes nothing", async () => {
  const url = ledgerPath();
  const [relay, sql] = [await relayTo(url), await outsider(url)];
  const store = await storeAt(relay.url);
  await increment(store);
  const caught = relay.catch(GUESS);
  // Its second run writes nothing, so only the question about the first can shut that out.
  let runs = 0;
  const done = store.transact({}, () => ({ writes: runs++ ? undefined : { documents: [{ digest: "d", text: "" }] } }));
  const held = await caught;
  held.cutClient();
  await done;
  await held.deliver();
  await held.endServer();
  expect([runs, await sql("SELECT FROM documents")]).toEqual([2, []]);
});

test("a guess that was long on its way is decided again, at a later time", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(relay.url);
  await increment(store);
  const caught = relay.catch(GUESS);
  const time = store.transact({}, (_, value) => ({ value, writes: { documents: [{ digest: "d", text: "" }] } }));
  const { resume } = await caught;
  await sleep(300);
  const released = Date.now();
  resume();
  expect(await time).toBeGreaterThanOrEqual(released);
});

test("a connection that goes silent is given up", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(relay.url, { answerMs: 1500 });
  void relay.catch(SAVE).then((held) => held.deliver());
  expect([await increment(store), await increment(store)]).toEqual([1, 2]);
});

test("a commit that stays in doubt is an error, and is not tried again", async () => {
  const url = ledgerPath();
  const [direct, relay] = await Promise.all([storeAt(url), relayTo(url)]);
  const store = await storeAt(relay.url, { waitMs: 1500 });
  void relay.catch(SAVE).then(async (held) => {
    await held.deliver();
    relay.refuse(true);
    cut(held);
  });
  await expect(increment(store)).rejects.toMatchObject({
    code: "store_failed",
    message: expect.stringContaining("did not say whether"),
  });
  await expect(store.pauses()).rejects.toMatchObject({ code: "store_failed" });
  expect(await increment(direct)).toBe(2);
  relay.refuse(false);
  expect(await increment(store)).toBe(3);
});

test("a frozen node loses its locks, and what it had decided is decided again", async () => {
  const url = ledgerPath();
  const [other, relay] = await Promise.all([storeAt(url), relayTo(url)]);
  const frozen = await storeAt(relay.url, { idleMs: 1000 });
  const caught = relay.catch(SAVE);
  const late = increment(frozen);
  const held = await caught;
  expect(await increment(other)).toBe(1);
  held.cutClient();
  expect(await late).toBe(2);
});

test("a node that freezes halfway through sending a commit loses its locks too", async () => {
  const url = ledgerPath();
  const [other, relay] = await Promise.all([storeAt(url), relayTo(url)]);
  const frozen = await storeAt(relay.url, { idleMs: 1000 });
  const caught = relay.catch(SAVE);
  const late = increment(frozen);
  const held = await caught;
  await held.deliverUpTo(100);
  expect(await increment(other)).toBe(1);
  held.cutClient();
  expect(await late).toBe(2);
});

test("a commit that is cut off at any of its last bytes counts once", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(relay.url);
  for (let missing = 1; missing <= 70; missing++) {
    void relay.catch(SAVE).then(async (held) => {
      await held.deliverUpTo(-missing);
      await held.endServer();
      held.cutClient();
    });
    expect(await increment(store)).toBe(missing);
  }
  expect(await increment(store)).toBe(71);
});

test("notices come from another node, and again after a lost connection", async () => {
  const store = ledgerPath();
  const relay = await relayTo(store);
  const gate = await openGate({ tools: [recordingTool().tool], store });
  const heard = new Set();
  (await storeAt(relay.url)).onChange((id) => heard.add(id));
  let amount = 0;
  const isHeard = async () => {
    const { actionId } = await gate.propose(pay(++amount));
    await gate.reject(actionId, { by: "lead" });
    return heard.size > 0;
  };
  await eventually(isHeard).toBe(true);
  expect((await gate.get([...heard][0])).status).toBe("rejected");
  relay.cutAll();
  await eventually(() => relay.sent.filter((text) => text.includes("LISTEN")).length).toBeGreaterThan(1);
  heard.clear();
  await eventually(isHeard).toBe(true);
});

test("acknowledged commits outlive a crash of a server that has synchronous_commit off", async () => {
  const server = await startPostgres({ synchronous_commit: "off", wal_writer_delay: "10s", fsync: "off" });
  onTestFinished(server.remove);
  const store = await storeAt(server.url);
  for (let count = 0; count < 5; count++) await increment(store);
  await increment(store, "may be lost", { lazy: true });
  await server.stop("immediate");
  const during = increment(store);
  await server.start();
  expect([await during, await store.pauses()]).toEqual([6, []]);
});
