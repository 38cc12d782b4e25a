// Both stores remember the rows that they last wrote. No step may be decided on one that another process has changed.
import { expect, onTestFinished, test } from "vitest";
import { seal } from "../../src/core/events.js";
import { openStore } from "../../src/store/open.js";
import { ledgerPath } from "../support/gates.js";

const SESSION = { tenant: "t", id: "s" };
const NEEDS = { action: "a", session: SESSION, identities: ["i"], counters: [{ id: "1:c", windowMs: 100 }] };

function event(actionId, index, state) {
  const place = { tenant: "t", session: "s", index, prev: "", at: 1, actionId };
  return seal(place, { type: index === 1 ? "proposed" : "redated", state, content: {} }, "salt");
}

function running(id, fields) {
  const state = { id, tenant: "t", session: "s", tool: "pay", principal: { id: "p" }, status: "running" };
  return { state, content: {}, charges: [], dueAt: 5000, ...fields };
}

const claim = (id, fields) => ({ action: running(id, fields), events: [event(id, 1, running(id).state)] });
const charge = (at) => ({ counter: "1:c", at, actionId: "a", amount: "7" });

test.each([
  ["nothing", {}, ({ action, session }) => [action.dueAt, session.length], [5000, 1]],
  ["a lease", { action: running("a", { dueAt: 6000 }) }, ({ action }) => action.dueAt, 6000],
  ["a charge", { action: running("a", { charges: [1] }) }, ({ action }) => action.charges, [1]],
  [
    "an event",
    { action: running("a"), events: [event("a", 2, { status: "running", blind: true })] },
    ({ action }) => action.state.blind,
    true,
  ],
  ["a session", { session: { ...SESSION, length: 2 } }, ({ session }) => session.length, 2],
  ["an identity", { link: [{ identity: "i", actionId: "a" }] }, ({ matches }) => matches.length, 1],
  ["a counter", { counters: [{ id: "1:c", total: "9", since: 0 }] }, ({ counters }) => counters[0].total, "9"],
  ["a dropped counter", { dropCounters: ["1:"] }, ({ counters }) => counters, []],
  ["a lapsed charge", { enqueue: [charge(900)] }, ({ counters }) => counters[0].lapsed, ["7"]],
  ["an overdue action", claim("b", { dueAt: 1000 }), ({ hasOverdue }) => hasOverdue, true],
  ["a pause", { pauses: [{ by: "ops" }] }, ({ pauses }) => pauses, [{ by: "ops" }]],
  ["the meters", { meterTable: { version: 3, meters: [] } }, ({ meterTable }) => meterTable.version, 3],
])("a step sees what another process did to %s", async (_, writes, read, expected) => {
  const location = ledgerPath();
  const [store, other] = [await openStore(location, () => 1000), await openStore(location, () => 1000)];
  onTestFinished(() => Promise.all([store.close(), other.close()]));
  const write = (to, needs, writes) => to.transact(needs, (snapshot) => ({ value: snapshot, writes }));
  const own = { session: { ...SESSION, length: 1 }, counters: [{ id: "1:c", total: "1", since: 0 }] };
  const { action: _action, ...proposing } = NEEDS;
  await write(store, proposing, own);
  await write(store, proposing, own);
  await write(store, proposing, { ...own, ...claim("a") });

  await write(other, { action: "a" }, writes);
  expect(read(await write(store, NEEDS, { documents: [{ digest: "d", text: "" }] }))).toEqual(expected);
});

test("a step sees what time did to a window and to a lease", async () => {
  let now = 1000;
  const store = await openStore(ledgerPath(), () => now);
  onTestFinished(() => store.close());
  const counters = [{ id: "1:c", total: "7", since: 0 }];
  const needs = { counters: NEEDS.counters };
  await store.transact(needs, () => ({ writes: { ...claim("a"), counters, enqueue: [charge(1000)] } }));
  const seen = [];
  for (now of [1099, 1100, 4999, 5000]) {
    const {
      hasOverdue,
      counters: [{ lapsed }],
    } = await store.transact(needs, (value) => ({ value, writes: { counters } }));
    seen.push([lapsed.length, hasOverdue]);
  }
  expect(seen).toEqual([
    [0, false],
    [1, false],
    [1, false],
    [1, true],
  ]);
});
