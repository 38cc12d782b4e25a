import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sealBody } from "../../src/core/events.js";
import { fakeClock } from "../../src/testing/index.js";
import { ALLOW, pay, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { frozenTime } from "../support/time.js";
import { increment, outsider, relayTo, SAVE, storeAt, untilBlocked } from "./support.js";

/** A step of one node that holds its locks until `resume`, and a second node. */
async function holding(needs, timeouts) {
  const url = ledgerPath();
  const [other, relay] = await Promise.all([storeAt(url, timeouts), relayTo(url)]);
  const holder = await storeAt(relay.url);
  const caught = relay.catch(SAVE);
  const done = increment(holder, "held", needs);
  return { url, other, done, ...(await caught) };
}

const many = Array.from({ length: 20_000 }, (_, index) => `key ${index}`);

describe("a step waits for another node's", () => {
  test.each([
    ["action", { action: "a" }, { linked: "a" }],
    ["session", { session: { tenant: "t", id: "s" } }],
    ["identity", { identities: ["i", "j"] }, { identities: ["k", "j"] }],
    ["counter", { counters: [{ id: "c" }] }],
    ["entry", {}, { entries: ["held"] }],
    ["exclusive step", { exclusive: true }, {}],
    ["step, if it is exclusive itself", {}, { exclusive: true }],
    ["entry, among more than the server can lock one by one", {}, { entries: [...many, "held"] }],
  ])("%s, though no such row exists, and reads the time afterwards", async (_, first, second = first) => {
    const { url, other, done, resume } = await holding(first);
    const waiter = other.transact(second, (_snapshot, now) => ({ value: now }));
    await untilBlocked(url);
    const released = Date.now();
    resume();
    await done;
    expect(await waiter).toBeGreaterThanOrEqual(released);
  });

  test("only if they need the same, and only for so long", async () => {
    const { other, done, resume } = await holding({ session: { tenant: "t", id: "s" } }, { waitMs: 1500 });
    expect(await increment(other, "other", { session: { tenant: "u", id: "s" } })).toBe(1);
    await expect(increment(other, "held")).rejects.toMatchObject({ code: "store_busy" });
    resume();
    expect([await done, await increment(other, "held")]).toEqual([1, 2]);
  });
});

test("nodes that name their locks in opposite orders never deadlock", async () => {
  const url = ledgerPath();
  const relay = await relayTo(url);
  const stores = await Promise.all([0, 1, 2].map(() => storeAt(relay.url)));
  const keys = many.slice(0, 40);
  await Promise.all(
    stores.map(async (store, index) => {
      const entries = index === 1 ? keys.toReversed() : keys;
      for (let round = 0; round < 30; round++) await increment(store, keys[0], { entries });
    }),
  );
  expect(relay.sent.filter((text) => text.includes(".load($1)"))).toHaveLength(90);
  expect(await increment(stores[0], keys[0])).toBe(91);
});

test("three gates that race keep one limit and one key", async () => {
  const store = ledgerPath();
  const { tool, effects } = recordingTool({ tier: 3, key: ({ to }) => to });
  const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 250, per: "tenant", window: "1h" }] };
  const gates = await Promise.all([0, 1, 2].map(() => openGate({ tools: [tool], policy, store })));
  const calls = gates.flatMap((gate, node) =>
    many.slice(0, 40).map((to) => gate.propose(pay(10, { to, session: `${node} ${to}` }))),
  );
  expect(tally(await Promise.all(calls))).toEqual({ executed: 25, duplicate: 50, denied: 45 });
  expect([effects.length, new Set(effects.map(({ to }) => to)).size]).toEqual([25, 25]);
  expect((await gates[0].verify()).ok).toBe(true);
});

test("waiting steps share two round trips", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(relay.url);
  await increment(store);
  relay.sent.length = 0;
  await Promise.all(many.slice(0, 50).map(() => increment(store)));
  expect(relay.sent).toHaveLength(2);
});

test("a node alone takes one round trip for each commit, and wastes none beside a node that keeps changing its rows", async () => {
  const store = ledgerPath();
  const relay = await relayTo(store);
  const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 1000, per: "tenant", window: "1h" }] };
  const options = { tools: [recordingTool({ tier: 3 }).tool], policy, clock: fakeClock(), background: false };
  const [gate, other] = [await openGate({ ...options, store: relay.url }), await openGate({ ...options, store })];
  let amount = 0;
  async function roundTrips(between) {
    relay.sent.length = 0;
    for (let calls = 0; calls < 5; calls++) {
      await between?.();
      expect((await gate.propose(pay(++amount, { session: `s${amount >> 2}` }))).status).toBe("executed");
    }
    return relay.sent.length;
  }
  await roundTrips();
  expect(await roundTrips()).toBe(5 * 2);
  // The first proposal's guess is wrong, and the later ones make none.
  expect(await roundTrips(() => other.propose(pay(++amount, { session: "other" })))).toBe(1 + 5 * 3);
  expect(await roundTrips()).toBe(1 + 5 * 2);
  expect((await gate.limits())[0].usage).toMatchObject([{ used: String((amount * (amount + 1)) / 2) }]);
});

test("the server's clock decides, unless the store is given one", async () => {
  const url = ledgerPath();
  const before = Date.now();
  frozenTime();
  const times = async (store) => [store.now(), await store.transact({}, (_, now) => ({ value: now })), store.now()];
  for (const time of await times(await storeAt(url))) {
    expect(time).toBeGreaterThanOrEqual(before);
    expect(time).toBeLessThanOrEqual(vi.getRealSystemTime());
  }
  expect(await times(await storeAt(url, { now: () => 7 }))).toEqual([7, 7, 7]);
});

describe("the log", () => {
  const log = (store, tenant) =>
    store.transact({ session: { tenant, id: "s" } }, () => ({
      value: undefined,
      writes: { events: [sealBody({ tenant, session: "s" }, null)] },
    }));
  const tenantsIn = (rows) => rows.map(({ event }) => event.body.tenant);

  test.each([{}, { session: "s" }])("read with %o skips no event that commits late", async (filter) => {
    const url = ledgerPath();
    const [slow, quick] = await Promise.all([storeAt(url), storeAt(url)]);
    const sql = await outsider(url);
    // The slow writer has its number, and stalls before its commit.
    await sql(`
      CREATE TABLE stall ();
      CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
        AS 'BEGIN LOCK stall; RETURN NULL; END';
      CREATE TRIGGER stall AFTER INSERT ON events FOR EACH ROW WHEN (NEW.tenant = 'slow') EXECUTE FUNCTION stall()`);
    await sql("BEGIN; LOCK stall");
    const late = log(slow, "slow");
    await untilBlocked(url);
    await log(quick, "quick");
    const read = quick.events({ ...filter, limit: 10 });
    await Promise.race([read, untilBlocked(url, 2)]);
    await sql("COMMIT");
    await late;
    expect(tenantsIn(await read)).toEqual(["slow", "quick"]);
  });

  test("is whole past a gap, while other transactions stay open", async () => {
    const { url, other, resume } = await holding({});
    const sql = await outsider(url);
    await log(other, "first");
    await sql("BEGIN; SELECT txid_current(), nextval('events_seq_seq')");
    await log(other, "second");
    expect(tenantsIn(await other.events({ limit: 10 }))).toEqual(["first", "second"]);
    expect(tenantsIn(await other.events({ session: "s", after: 1, limit: 10 }))).toEqual(["second"]);
    expect(await other.lastEventSeq()).toBe(3);
    resume();
  });

  test("is frozen as of one moment, and holds up no writer", async () => {
    const store = await storeAt(ledgerPath());
    await log(store, "before");
    const frozen = await store.freeze();
    onTestFinished(frozen.close);
    await log(store, "after");
    const tenants = [];
    for await (const items of frozen.chains()) tenants.push(...items.map(({ tenant }) => tenant));
    expect(tenants).toEqual(["before"]);
  });

  test("is never written lazily, though other rows may be", async () => {
    const url = ledgerPath();
    const [store, sql] = [await storeAt(url), await outsider(url)];
    await sql(`
      CREATE TABLE modes (mode text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
        AS $$BEGIN INSERT INTO modes VALUES (current_setting('synchronous_commit')); RETURN NULL; END$$;
      CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE ON receipts INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION note()`);
    await increment(store, "n", { lazy: true });
    await Promise.all([increment(store, "n", { lazy: true }), increment(store)]);
    await store.transact({ lazy: true }, () => ({
      writes: { events: [sealBody({ tenant: "t", session: "s" }, null)] },
    }));
    expect((await sql("SELECT mode FROM modes")).map(({ mode }) => mode)).toEqual(["off", "on", "on"]);
  });
});
