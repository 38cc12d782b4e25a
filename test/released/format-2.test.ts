// Today's code opens what 0.2.0 stored. See format-2/write.ts for what is there.
import { expect, test } from "vitest";
import { listTokens } from "../../src/server/index.js";
import { contentsOf, fixtureOf } from "./support.js";

const { notes, shown, copyOfFixture, openShop, expectSealHolds } = fixtureOf(2);
const { ids, proposals, planId } = notes;

/** A PostgreSQL fixture is a dump, and so opens paused. */
async function openResumed(store) {
  const shop = await openShop(store);
  await shop.gate.resume({ by: "ops" });
  return shop;
}

test("rows in the short and the whole forms show all that they showed, and verify against their seal", async () => {
  const store = await copyOfFixture();
  const { format, tables } = await contentsOf(store);
  const startsOf = (table, column) => new Set(tables[table].map((row) => JSON.parse(row)[column].slice(0, 1)));
  expect([format, startsOf("actions", "state"), startsOf("events", "body")]).toEqual([
    2,
    new Set(["", "{"]),
    new Set(["[", "{"]),
  ]);

  const { gate } = await openResumed(store);
  expect({
    actions: (await gate.list()).actions,
    events: (await gate.events()).slice(0, shown.events.length),
    limits: await gate.limits(),
    pauses: await gate.pauses(),
    tokens: await listTokens(gate),
    grants: await gate.grants(),
    plan: await gate.getPlan(planId),
  }).toMatchObject(shown);
  expect(await gate.get(ids.undone)).toMatchObject({ status: "undone", undoneBy: ids.inverse });
  expect(await gate.get(ids.pruned)).toMatchObject({ erased: true });
  await expectSealHolds(gate);
});

test("what was held runs once, what ran is not repeated, and the grant, limits and facts go on", async () => {
  const { gate, effects, found } = await openResumed();
  const statusOf = async (name, args = proposals[name].args) => (await gate.propose({ ...proposals[name], args })).status;
  const ran = () => effects.splice(0).map(({ tool, args }) => [tool, args]);

  const { digest } = shown.actions.find(({ id }) => id === ids.held);
  await Promise.allSettled(["lead", "deputy"].map((by) => gate.approve(ids.held, { by, digest })));
  expect([await statusOf("held"), await statusOf("keyed"), await statusOf("unknown")]).toEqual([
    "duplicate",
    "duplicate",
    "unknown",
  ]);
  found.set(notes.idempotencyKeys[ids.unknown], { status: "executed", result: "found" });
  await gate.recover();
  expect(await gate.get(ids.unknown)).toMatchObject({ status: "executed", result: "found" });
  expect(ran()).toEqual([["email", { to: "waiting@example.com", copies: 1 }]]);

  await gate.approvePlan(planId, { by: "lead", digest: shown.plan.digest });
  await gate.undo(ids.undoable, { by: "ops" });
  expect(ran()).toEqual([
    ["post", { text: "Doors open" }],
    ["post", { text: "Doors close" }],
    ["release", { seat: "1B", ...shown.actions.find(({ id }) => id === ids.undoable).result }],
  ]);

  for (const [name, args, status] of [
    ["granted", { to: "acct-3", amount: 20 }, "executed"],
    ["granted", { to: "acct-4", amount: 1 }, "pending"],
    ["credit", { to: "acct-3", amount: 39.51 }, "denied"],
    ["credit", { to: "acct-3", amount: 39.5 }, "executed"],
    ["coupon", { text: "SECOND" }, "executed"],
    ["coupon", { text: "THIRD" }, "denied"],
    ["keyed", { order: "A2", amount: 5 }, "executed"],
    ["keyed", { order: "A3", amount: 5 }, "denied"],
  ]) {
    expect(await statusOf(name, args), JSON.stringify(args)).toBe(status);
  }
  await expectSealHolds(gate);
});
