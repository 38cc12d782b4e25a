import { statSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { openStore } from "../../src/store/open.js";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

await loadDriver();

const ROWS = 12_000;

/** One real action, then copies of its rows. The last is the only one of the principal `last`. */
async function largeLedger() {
  const store = ledgerPath();
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], store });
  await gate.propose(pay(1, { session: "s" }));
  await gate.close();
  const copies = `(WITH RECURSIVE c(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM c LIMIT ${ROWS - 1}) SELECT n FROM c)`;
  connect(store)
    .exec(`
      PRAGMA synchronous = OFF;
      INSERT INTO actions SELECT n, id || n, tenant, session, tool, iif(n = ${ROWS}, 'last', principal),
        iif(n % 2, 'executed', 'denied'), 9e15 - n / 3, state, charges, content FROM ${copies}, actions;
      INSERT INTO events SELECT NULL, tenant, session, action || n, hash,
        iif(n % 2, body, replace(body, '"status":"executed"', '"status":"denied"')), content FROM ${copies} CROSS JOIN events`)
    .close();
  return store;
}

/** Counts work, and gives the most that was done in one turn of the event loop. */
function turnCounter() {
  const counter = { total: 0, most: 0, add };
  let inTurn = 0;
  let timer = setImmediate(function endTurn() {
    inTurn = 0;
    timer = setImmediate(endTurn);
  });
  onTestFinished(() => clearImmediate(timer));
  function add() {
    counter.total += 1;
    counter.most = Math.max(counter.most, ++inTurn);
  }
  return counter;
}

/** Makes SQLite call `onRow` for each row at which it evaluates this SQL. */
function watchColumn(pattern, onRow) {
  const probe = connect(":memory:");
  const prototype = Object.getPrototypeOf(probe.close());
  const { prepare } = prototype;
  const known = new WeakSet();
  const spy = vi.spyOn(prototype, "prepare").mockImplementation(function (sql) {
    if (!known.has(this)) {
      known.add(this);
      this.function("seen", (value) => {
        onRow();
        return value;
      });
    }
    return prepare.call(this, sql.replace(pattern, "seen($&)"));
  });
  onTestFinished(() => spy.mockRestore());
}

describe("on a large ledger", () => {
  test("a filter that no index answers looks at a few thousand rows in a turn, and misses none", async () => {
    const path = await largeLedger();
    const rows = turnCounter();
    watchColumn(/(a\.principal|e\.tenant)(?= = \+\?)/g, rows.add);
    const store = await openStore(path);
    onTestFinished(() => store.close());
    const find = async (query) =>
      (await store.actions({ principal: "last", limit: 9, ...query })).map(({ seq }) => seq);
    const found = await Promise.all([
      find({}),
      find({ tenant: "default", tool: "pay" }),
      find({ session: "s" }),
      find({ statuses: ["executed", "denied", "failed"] }),
      find({ order: "newest", after: ROWS }),
      find({ order: "expiry", after: ROWS, afterDueAt: 9e15 - ROWS / 3 }),
      store.countActions({ principal: "last", statuses: ["executed", "denied"] }),
      store.events({ session: "s", tenant: "other", limit: 9 }),
    ]);
    expect(found).toEqual([[ROWS], [ROWS], [ROWS], [ROWS], [], [], 1, []]);
    expect(rows.total).toBeGreaterThan(6 * ROWS);
    expect(rows.most).toBeLessThan(5000);

    const principal = (await store.actions({ limit: 1 }))[0].action.state.principal.id;
    const counts = [{}, { statuses: ["denied"] }, { statuses: ["executed", "denied"], principal }];
    expect(await Promise.all(counts.map((each) => store.countActions(each)))).toEqual([ROWS, ROWS / 2, ROWS - 1]);
    for (const order of ["oldest", "newest", "expiry"]) {
      const seen = [];
      const query = { order, principal, statuses: ["executed", "denied"], limit: 700 };
      for (let page = await store.actions(query); page.length > 0; ) {
        seen.push(...page.map(({ seq }) => seq));
        page = await store.actions({ ...query, after: seen.at(-1), afterDueAt: page.at(-1).action.dueAt });
      }
      const expected = order === "expiry" ? ROWS - 2 : ROWS - 1;
      expect([seen.length, new Set(seen).size]).toEqual([expected, expected]);
    }
  });

  test("work that reads it all parses a page or two in a turn", async () => {
    const store = await largeLedger();
    const rows = turnCounter();
    watchColumn(/a\.charges/g, rows.add);
    const gate = await openGate({ store });
    await gate.prune({ before: new Date(0), by: "lead" });
    await expect(gate.prune({ session: "s", tenant: "defualt", by: "lead" })).rejects.toThrow('"default"');
    await gate.reload({ limits: [{ tool: "other", max: 1, per: "tenant" }] });
    expect(rows.total).toBeGreaterThanOrEqual(3 * ROWS);
    expect(rows.most).toBeLessThanOrEqual(1500);
  });

  test.each(["reload", "opening"])("after a new limit's %s, only the calls that it covers wait for it", async (way) => {
    const store = await largeLedger();
    // Only the last executed action is one that the limit counts.
    connect(store)
      .exec(`
        UPDATE actions SET tool = 'rare' WHERE seq = ${ROWS - 1};
        UPDATE events SET body = replace(body, '"pay"', '"rare"') WHERE action = (SELECT id FROM actions WHERE tool = 'rare')`)
      .close();
    const tools = ["pay", "rare"].map((name) => recordingTool({ name, tier: 2 }).tool);
    const policy = { limits: [{ tool: "rare", max: 1, per: "global" }] };
    const gate = await openGate({ tools, store, policy: way === "opening" ? policy : {} });
    const reloaded = way === "reload" && gate.reload(policy);
    await expect.poll(() => servicesOf(gate).policy.limits, { interval: 1 }).toHaveLength(1);
    const covered = gate.propose(pay(3, { tool: "rare", session: "t" }));
    expect((await gate.propose(pay(2, { session: "u" }))).status).toBe("executed");

    const outsider = connect(store);
    onTestFinished(() => outsider.close());
    const { meters } = JSON.parse(outsider.prepare("SELECT value FROM settings WHERE name = 'meters'").pluck().get());
    expect(meters.map(({ ready }) => ready)).toEqual([false, false]);
    expect(await covered).toMatchObject({ status: "denied", code: "limit" });
    await reloaded;
  });
});

test("the write-ahead log shrinks once a long reader has gone", async () => {
  const path = ledgerPath();
  const store = await openStore(path);
  onTestFinished(() => store.close());
  const write = (text) => store.transact({ lazy: true }, () => ({ writes: { entries: [{ key: "k", text }] } }));
  const frozen = await store.freeze();
  for (const letter of "abcdefgh") await write(letter.repeat(3_000_000));
  expect(statSync(`${path}-wal`).size).toBeGreaterThan(24e6);
  await frozen.close();
  for (const letter of "xy") await write(letter);
  expect(statSync(`${path}-wal`).size).toBeLessThan(17e6);
});
