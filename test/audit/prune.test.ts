import { expect, test } from "vitest";
import { eventually, LEASE, loseAnswer, site } from "../recovery/support.js";
import { pay, statusesOf } from "../support/calls.js";
import { openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { history } from "./support.js";

const by = "ops";
const erasedIn = async (gate) => (await gate.list()).actions.filter(({ erased }) => erased).map(({ id }) => id);

test("one session's ended actions lose their content, and the log still verifies", async () => {
  const { gate, paid, approved } = await history();
  expect(await gate.prune({ by, session: "s1" })).toEqual({ erased: 2, kept: 1 });
  expect(await erasedIn(gate)).toEqual([paid, approved]);
  expect(JSON.stringify([await gate.get(approved), await gate.events({ actionId: approved })])).not.toMatch(
    /acct-1|receipt/,
  );
  expect((await gate.events({ actionId: paid })).at(-1)).toMatchObject({ type: "erased", by });
  expect((await gate.verify()).problems).toEqual([]);
  expect(await gate.prune({ by, session: "s1" })).toEqual({ erased: 0, kept: 1 });
});

test("before a time covers every tenant, and a dry run changes nothing", async () => {
  const { gate, minute, paid } = await history();
  expect(await gate.prune({ by, before: minute(9), dryRun: true })).toEqual({ erased: 4, kept: 1 });
  await gate.prune({ by, before: minute(2) });
  expect(await erasedIn(gate)).toEqual([paid]);
  await expect(gate.prune({ by })).rejects.toMatchObject({ code: "invalid_usage" });
});

test.each([
  ["its arguments", {}, {}, {}],
  ["the tool's key", { key: ({ to }) => to }, {}, { session: "s2" }],
  ["a request key", {}, { requestKey: "k" }, { requestKey: "k", session: "s2" }],
])("an erased action still blocks its duplicate by %s", async (_, fields, first, again) => {
  const { gate, effects } = await site().open(fields);
  const principal = { id: "ann" };
  await gate.propose(pay(10, { ...first, principal }));
  await gate.prune({ by, session: "s1" });
  const outcome = await gate.propose(pay(10, { ...again, principal }));
  expect(outcome).toMatchObject({ status: "duplicate", message: expect.stringContaining("erased") });
  expect([outcome.result, effects.length]).toEqual([undefined, 1]);
});

test("an erased action keeps its share of a limit, also under a new limit on the same sum", async () => {
  const { open } = site();
  const { gate } = await open({}, { limits: [{ sum: "args.amount", max: 15 }] });
  await gate.propose(pay(10));
  await gate.prune({ by, session: "s1" });
  expect(await statusesOf(gate, pay(6))).toEqual(["denied"]);
  const { gate: later } = await open({}, { limits: [{ sum: "args.amount", max: 15, per: "global", window: "1h" }] });
  expect(await statusesOf(later, pay(6), pay(5))).toEqual(["denied", "executed"]);
});

test("an action in doubt keeps what its recovery needs", async () => {
  const { gate } = await site().open({ execute: loseAnswer });
  await gate.propose(pay());
  expect(await gate.prune({ by, session: "s1" })).toEqual({ erased: 0, kept: 1 });
});

test("an erased action cannot be undone", async () => {
  const { gate, paid } = await history({ undo: expect.unreachable });
  await gate.prune({ by, session: "s1" });
  await expect(gate.undo(paid, { by })).rejects.toMatchObject({ code: "not_undoable" });
});

test("a success that comes after the erasure verifies, and the next prune erases it", async () => {
  const answer = deferred();
  const { open, advance } = site();
  const { gate } = await open({ execute: () => answer.promise, timeout: 10 });
  const { actionId: id } = await gate.propose(pay());
  advance(LEASE);
  await gate.resolve(id, { by, executed: false });
  await gate.prune({ by, session: "s1" });
  answer.resolve("late receipt");
  await eventually(async () => (await gate.get(id)).status).toBe("executed");
  expect((await gate.verify()).problems).toEqual([]);
  await gate.prune({ by, session: "s1" });
  expect(JSON.stringify(await gate.events())).not.toContain("late receipt");
  expect([(await gate.verify()).problems, await statusesOf(gate, pay())]).toEqual([[], ["duplicate"]]);
});

test("a session is not pruned without its tenant, and the refusal names that tenant", async () => {
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool] });
  const propose = (tenant) =>
    gate.propose({ session: "chat", tool: "pay", args: { to: "ann", amount: 1 }, principal: { id: "bot", tenant } });
  const prune = (tenant) => gate.prune({ by: "ops", session: "chat", tenant });
  const refusal = { code: "invalid_usage", message: expect.stringContaining('"acme"') };
  await propose("acme");
  await expect(prune()).rejects.toMatchObject(refusal);
  await expect(prune("Acme")).rejects.toMatchObject(refusal);
  expect(await prune("rival")).toEqual({ erased: 0, kept: 0 });
  expect(await prune("acme")).toEqual({ erased: 1, kept: 0 });
});
