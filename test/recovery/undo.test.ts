import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { ToolError } from "../../src/index.js";
import { pay, statusesOf } from "../support/calls.js";
import { recordingTool } from "../support/gates.js";
import { HOUR, MINUTE } from "../support/time.js";
import { eventually, loseAnswer, site } from "./support.js";

const by = "ops";
const session = "s1";
const statusesIn = ({ steps }) => steps.map(({ status }) => status);

/** Payments of 1, 2 and 3, a minute apart. `before` runs at the start of each inverse. */
async function threePayments(before = (_amount) => {}, policy = {}) {
  const place = site(policy);
  const undone = [];
  const undo = async ({ amount }) => {
    await before(amount);
    undone.push(amount);
    return { reversed: amount };
  };
  const { gate } = await place.open({ undo });
  const ids = [];
  for (const amount of [1, 2, 3]) {
    ids.push((await gate.propose(pay(amount))).actionId);
    place.advance(MINUTE);
  }
  return { ...place, gate, ids, undone, undo };
}

describe("undo", () => {
  test("runs the inverse as a linked action, with the arguments, the result and a key of its own", async () => {
    const seen = [];
    const { gate } = await site().open({ undo: (args, result, ctx) => seen.push(args, result, ctx.idempotencyKey) });
    const { actionId: id } = await gate.propose(pay());
    const { status, actionId: inverse } = await gate.undo(id, { by });
    expect([status, ...seen]).toEqual(["executed", pay().args, { receipt: 1 }, inverse]);
    expect(await gate.get(id)).toMatchObject({ status: "undone", undoneBy: inverse });
    expect(await gate.get(inverse)).toMatchObject({ tool: "undo:pay", undoes: id });
    expect([(await gate.events({ actionId: inverse }))[0].by, (await gate.verify()).ok]).toEqual([by, true]);
  });

  test("runs once, however many ask, and the same call is then held for a person", async () => {
    const { gate, open, ids, undone, undo } = await threePayments();
    const { gate: other } = await open({ undo });
    const outcomes = await Promise.all([gate, other, gate].map((each) => each.undo(ids[0], { by })));
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["duplicate", "duplicate", "executed"]);
    expect([(await gate.undo(ids[0], { by })).status, undone]).toEqual(["duplicate", [1]]);
    expect(await statusesOf(gate, pay(1))).toEqual(["pending"]);
  });

  test("an inverse in doubt is never run again, and a person settles both actions", async () => {
    let calls = 0;
    const { open, advance } = site();
    const { gate } = await open({ retrySafe: true, undo: () => ++calls && loseAnswer() });
    const { actionId: id } = await gate.propose(pay());
    const inverse = await gate.undo(id, { by });
    advance(HOUR);
    await gate.recover();
    expect(await gate.undo(id, { by })).toMatchObject({ status: "unknown", actionId: inverse.actionId });
    expect([calls, (await gate.get(id)).status]).toEqual([1, "executed"]);
    await gate.resolve(inverse.actionId, { by, executed: true });
    expect([(await gate.get(id)).status, (await gate.verify()).ok]).toEqual(["undone", true]);
  });

  test("obeys a pause unless told otherwise, and needs no room in a limit", async () => {
    const { gate, ids, undone } = await threePayments(undefined, { limits: [{ tool: "*", max: 3 }] });
    await gate.pause({ by, tool: "pay" });
    expect([(await gate.undo(ids[0], { by })).code, undone]).toEqual(["paused", []]);
    expect((await gate.undo(ids[0], { by, despitePause: true })).status).toBe("executed");
  });

  test("a dry run foresees a pause, and the policy's dryRun makes every undo one", async () => {
    const { gate, open, ids, undone, undo } = await threePayments();
    const { gate: previewing } = await open({ undo }, { dryRun: true });
    expect((await previewing.undo(ids[0], { by })).status).toBe("previewed");
    await gate.pause({ by });
    expect([(await gate.rollback({ session, by, dryRun: true })).ok, undone]).toEqual([false, []]);
  });

  test.each([
    ["has no inverse", { undo: undefined }],
    ["is a read", { tier: 1 }],
    ["is pending", { tier: 4 }],
    ["is unknown", { execute: loseAnswer }],
    ["whole result", { execute: () => "x".repeat(5000) }],
  ])("is refused, saying: %s", async (cause, fields) => {
    const { gate } = await site({ bounds: { keptResultBytes: 1000 } }).open({ undo: expect.unreachable, ...fields });
    const refusal = { code: "not_undoable", message: expect.stringContaining(cause) };
    await expect(gate.undo((await gate.propose(pay())).actionId, { by })).rejects.toMatchObject(refusal);
  });
});

describe("rollback", () => {
  test("goes newest first, and leaves reads, refused calls, other sessions and other tenants alone", async () => {
    const { gate, undone } = await threePayments();
    gate.addTools([recordingTool({ name: "look", tier: 1 }).tool]);
    const others = [{ tool: "look" }, { args: {} }, { session: "s2" }, { principal: { id: "agent", tenant: "b" } }];
    await statusesOf(gate, ...others.map((fields) => pay(9, fields)));
    const done = await gate.rollback({ session, by });
    expect([done.ok, statusesIn(done), undone]).toEqual([true, ["undone", "undone", "undone"], [3, 2, 1]]);
    expect(await gate.rollback({ session, by })).toEqual({ ok: true, steps: [] });
  });

  test("goes past a write that may be partly done, and is then not ok", async () => {
    const { gate, undone } = await threePayments();
    const execute = ({ amount }) => Promise.reject(amount === 1 ? new Error("Disk full") : new ToolError("No"));
    gate.addTools([recordingTool({ name: "save", tier: 2, execute }).tool]);
    await statusesOf(gate, pay(1, { tool: "save" }), pay(2, { tool: "save" }));
    const done = await gate.rollback({ session, by });
    expect([done.ok, done.stoppedAt, undone]).toEqual([false, undefined, [3, 2, 1]]);
    expect(statusesIn(done)).toEqual(["partly_done", "undone", "undone", "undone"]);
  });

  test("orders by when they ran, not by when they were proposed", async () => {
    const { gate, undone } = await threePayments();
    const held = await gate.propose(pay(4, { hold: true }));
    await gate.propose(pay(5));
    await gate.approve(held.actionId, { by: "lead" });
    await gate.rollback({ session, by });
    expect(undone).toEqual([4, 5, 3, 2, 1]);
  });

  test.each([
    ["an action", ({ ids }) => ids[0]],
    ["a time", ({ now }) => new Date(now() - 2.5 * MINUTE).toISOString()],
  ])("back to %s undoes only what came after", async (_, mark) => {
    const place = await threePayments();
    await place.gate.rollback({ session, by, to: mark(place) });
    expect(place.undone).toEqual([3, 2]);
  });

  test("a dry run lists what would be undone and what has no inverse; the real one stops there", async () => {
    const { gate, undone } = await threePayments();
    gate.addTools([recordingTool({ name: "email", tier: 3 }).tool]);
    const { actionId } = await gate.propose(pay(1, { tool: "email" }));
    await gate.propose(pay(4));
    const events = await gate.events();
    const plan = await gate.rollback({ session, by, dryRun: true });
    expect(statusesIn(plan)).toEqual(["would_undo", "no_inverse", "would_undo", "would_undo", "would_undo"]);
    expect([plan.ok, undone, await gate.events()]).toEqual([false, [], events]);

    const done = await gate.rollback({ session, by });
    expect(statusesIn(done)).toEqual(["undone", "no_inverse", "not_reached", "not_reached", "not_reached"]);
    expect([done.stoppedAt.actionId, undone]).toEqual([actionId, [4]]);
  });

  test("stops at an inverse that fails, says where, and can be run again", async () => {
    let refusals = 1;
    const refuse = (amount) => amount === 2 && refusals-- > 0 && Promise.reject(new ToolError("Account frozen"));
    const { gate, ids, undone } = await threePayments(refuse);
    expect(await gate.rollback({ session, by })).toMatchObject({
      ok: false,
      stoppedAt: { actionId: ids[1], status: "failed", message: expect.stringContaining("Account frozen") },
    });
    expect(undone).toEqual([3]);
    expect([(await gate.rollback({ session, by })).ok, undone]).toEqual([true, [3, 2, 1]]);
  });

  test("stops at a write or an inverse that is in doubt", async () => {
    const { gate, orphan, advance, undone } = await threePayments((amount) => amount === 2 && loseAnswer());
    const lost = await orphan({}, pay(4));
    advance(HOUR);
    expect((await gate.rollback({ session, by })).stoppedAt).toMatchObject({ actionId: lost, status: "in_doubt" });
    await gate.resolve(lost, { by, executed: false });
    expect(statusesIn(await gate.rollback({ session, by }))).toEqual(["undone", "in_doubt", "not_reached"]);
    expect(undone).toEqual([3]);
  });

  test("waits for a write that is still running, and undoes it first", async () => {
    const { gate, open, undone, undo } = await threePayments();
    const { gate: slow, effects } = await open({ undo, execute: () => sleep(150) });
    const running = slow.propose(pay(4));
    await eventually(() => effects.length).toBe(1);
    await Promise.all([gate.rollback({ session, by }), running]);
    expect(undone).toEqual([4, 3, 2, 1]);
  });

  test("two at once undo each action once, and in order", async () => {
    // Newer inverses take longer, so any overlap would reverse the order.
    const { gate, open, undone, undo } = await threePayments((amount) => sleep(amount * 40));
    const { gate: other } = await open({ undo });
    const both = await Promise.all([gate, other].map((each) => each.rollback({ session, by })));
    expect([both.map(({ ok }) => ok), undone]).toEqual([
      [true, true],
      [3, 2, 1],
    ]);
    expect((await gate.verify()).problems).toEqual([]);
  });

  test("refuses a session that does not exist, and a mark from another one", async () => {
    const { gate, undone } = await threePayments();
    const { actionId: to } = await gate.propose(pay(1, { session: "s2" }));
    await expect(gate.rollback({ session: "typo", by })).rejects.toMatchObject({ code: "not_found" });
    await expect(gate.rollback({ session, by, to })).rejects.toMatchObject({ code: "invalid_usage" });
    expect(undone).toEqual([]);
  });
});
