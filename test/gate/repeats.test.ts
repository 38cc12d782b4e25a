import { describe, expect, test } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/gate/index.js";
import { ToolError } from "../../src/index.js";
import { site } from "../recovery/support.js";
import { pay, statusesOf } from "../support/calls.js";
import { HOUR } from "../support/time.js";

const DAY = 24 * HOUR;
const GONE = { isConnected: () => false };
const THERE = { isConnected: () => true };

describe("with no repeat setting", () => {
  test.each([undefined, 3])("lock, unlock, lock at tier %s does not end unlocked", async (tier) => {
    const { gate, effects } = await site().open({ tier, input: z.object({ locked: z.boolean() }) });
    const outcomes = [];
    for (const locked of [true, false, true]) {
      const outcome = await gate.propose({ session: "s1", tool: "pay", args: { locked } });
      if (outcome.status === "pending") await gate.approve(outcome.actionId, { by: "lead" });
      outcomes.push(outcome);
    }
    expect(effects.map(({ locked }) => locked)).toEqual([true, false, true]);
    expect(outcomes[2]).toMatchObject({
      status: "pending",
      message: expect.stringContaining("has already run, at 2030"),
    });
    expect((await gate.get(outcomes[2].actionId)).repeats).toBe(outcomes[0].actionId);
  });

  test("a payment is a duplicate that says when it ran, for a day, and is then held", async () => {
    const { open, advance } = site();
    const { gate, effects } = await open();
    await gate.propose(pay());
    advance(DAY - 1);
    const message = expect.stringContaining("ran at 2030-01-01T00:00:00.000Z");
    expect(await gate.propose(pay())).toMatchObject({ status: "duplicate", message });
    advance(1);
    expect([await statusesOf(gate, pay()), effects.length]).toEqual([["pending"], 1]);
  });

  test("an edit without the tool that turns out to be a repeat is held again as one", async () => {
    const { open } = site();
    const { gate, effects } = await open({ input: z.object({ to: z.string().toLowerCase(), amount: z.number() }) });
    const { actionId: first } = await gate.propose(pay(10, { to: "bob" }));
    await gate.propose(pay(20));
    const { actionId } = await gate.propose(pay(10, { to: "rob", hold: true }));
    await (await open(null)).gate.approve(actionId, { by: "lead", args: { to: "Bob", amount: 10 } });
    await gate.recover();
    const detail = expect.stringContaining("has already run");
    expect([await gate.get(actionId), effects.length]).toMatchObject([
      { status: "pending", repeats: first, detail },
      2,
    ]);
  });

  test("an edit that makes an action a repeat needs a vote on that", async () => {
    const { gate, effects } = await site().open();
    const { actionId: first } = await gate.propose(pay(10));
    await gate.propose(pay(20));
    const { actionId } = await gate.propose(pay(30, { hold: true }));
    expect((await gate.approve(actionId, { by: "lead", args: pay(10).args })).status).toBe("pending");
    expect([(await gate.get(actionId)).repeats, effects.length]).toEqual([first, 2]);
  });
});

test.each([
  ["a key", { key: ({ amount }) => amount }],
  ["repeat: block", { repeat: "block" }],
])("%s makes a firm duplicate", async (_, fields) => {
  const { open, advance } = site();
  const { gate } = await open(fields);
  await statusesOf(gate, pay(1), pay(2));
  advance(30 * DAY);
  expect(await statusesOf(gate, pay(1))).toEqual(["duplicate"]);
});

describe("a call id", () => {
  const reused = (amount, more) => pay(amount, { callId: "call_0", ...more });

  test("marks a redelivery only of the latest action that has it", async () => {
    const { gate, effects } = await site().open({ tier: 2, repeat: "allow" });
    expect(await statusesOf(gate, reused(1), reused(1), reused(2), reused(1))).toEqual([
      "executed",
      "duplicate",
      "executed",
      "executed",
    ]);
    expect(await statusesOf(gate, pay(3, { callId: "other" }), reused(1))).toEqual(["executed", "duplicate"]);
    expect(effects.map(({ amount }) => amount)).toEqual([1, 2, 1, 3]);
  });

  test("that was answered as a duplicate is still one after a later write, until another call has it", async () => {
    const { gate, effects } = await site().open({ tier: 2 });
    await statusesOf(gate, reused(9), pay(1, { callId: "first" }), reused(1), pay(2));
    expect(await statusesOf(gate, reused(1), reused(3), reused(1))).toEqual(["duplicate", "executed", "executed"]);
    expect(effects.map(({ amount }) => amount)).toEqual([9, 1, 2, 3, 1]);
  });

  test("of a duplicate can be sent again with a request key, to repeat it on purpose", async () => {
    const { gate } = await site().open({ tier: 2 });
    const calls = [pay(1, { callId: "first" }), reused(1), ...Array(2).fill(reused(1, { requestKey: "again" }))];
    expect(await statusesOf(gate, ...calls)).toEqual(["executed", "duplicate", "executed", "duplicate"]);
  });

  test("of a duplicate does not lead a recovering run to the earlier action", async () => {
    const { gate } = await site().open({ tier: 2 });
    const { actionId } = await gate.propose(reused(1));
    const { session, principal } = await gate.get(actionId);
    await gate.propose(pay(1, { callId: "second" }));
    const find = (callId) => servicesOf(gate).findByCallId({ session, principal, callId });
    expect([await find("call_0"), await find("second")]).toEqual([actionId, undefined]);
  });

  test("gives a resumed call its own ending, however old, and any other call a fresh try", async () => {
    const { open, advance } = site();
    const { gate } = await open();
    await gate.propose(reused(1, { hold: true }));
    await gate.propose(pay(2, { callId: "c2" }));
    advance(30 * DAY);
    const resumed = [reused(1, { resumed: true }), pay(2, { callId: "c2", resumed: true })];
    expect(await statusesOf(gate, ...resumed, reused(1))).toEqual(["expired", "executed", "executed"]);
  });
});

describe("an ending that was not delivered", () => {
  async function heldAndApproved(fields) {
    const place = site();
    const opened = await place.open({ tier: 2, repeat: "allow", ...fields });
    const { actionId } = await opened.gate.propose(pay(1, { hold: true }));
    await opened.gate.approve(actionId, { by: "lead" });
    return { ...place, ...opened, actionId };
  }

  test.each([
    ["a success", {}, "duplicate", "executed"],
    ["a read", { tier: 1 }, "duplicate", "executed"],
    ["a failure", { execute: () => Promise.reject(new ToolError("No.")) }, "failed", "failed"],
  ])("is collected once, by the identical call: %s", async (_, fields, collected, afresh) => {
    const { gate, effects, actionId } = await heldAndApproved(fields);
    await gate.propose(pay(1, { dryRun: true }));
    expect([await gate.propose(pay(1)), effects.length]).toMatchObject([{ status: collected, actionId }, 1]);
    expect([await statusesOf(gate, pay(1)), effects.length]).toEqual([[afresh], 2]);
  });

  test("is delivered by wait, also for the next process", async () => {
    const { gate, open, actionId } = await heldAndApproved();
    await gate.wait(actionId);
    await gate.close();
    expect(await statusesOf((await open({ tier: 2, repeat: "allow" })).gate, pay(1))).toEqual(["executed"]);
  });

  test("is only its own principal's to collect", async () => {
    const { gate } = await heldAndApproved({ execute: () => Promise.reject(new ToolError("No.")) });
    expect(await statusesOf(gate, pay(1, { principal: { id: "bob" }, hold: true }))).toEqual(["pending"]);
  });

  test("waits for a day", async () => {
    const { gate, advance } = await heldAndApproved();
    advance(DAY - 1);
    expect(await statusesOf(gate, pay(1, GONE))).toEqual(["duplicate"]);
    advance(1);
    expect(await statusesOf(gate, pay(1))).toEqual(["executed"]);
  });

  test("is passed over once a write that was proposed after it has executed", async () => {
    const { gate } = await heldAndApproved();
    expect(await statusesOf(gate, pay(2), pay(1))).toEqual(["executed", "executed"]);
  });

  test("outlasts a write that was proposed before it ended", async () => {
    const { gate, effects } = await site().open({ tier: 2, repeat: "allow" });
    const held = [await gate.propose(pay(1, { hold: true })), await gate.propose(pay(2, { hold: true }))];
    for (const { actionId } of held) await gate.approve(actionId, { by: "lead" });
    expect([await statusesOf(gate, pay(1), pay(2)), effects.length]).toEqual([["duplicate", "duplicate"], 2]);
  });

  test("is not taken by an onlooker who waits for it in the library", async () => {
    const { gate, effects } = await site().open({ tier: 2, repeat: "allow" });
    await gate.wait((await gate.propose(pay(1, GONE))).actionId);
    expect([await statusesOf(gate, pay(1, THERE)), effects.length]).toEqual([["duplicate"], 1]);
  });

  test("waits for a caller whose connection is still there", async () => {
    const { gate, effects } = await site().open({ tier: 2, repeat: "allow" });
    expect(await statusesOf(gate, pay(1, GONE), pay(1, GONE), pay(1, THERE), pay(1, THERE), pay(1, THERE))).toEqual([
      "executed",
      "duplicate",
      "duplicate",
      "executed",
      "executed",
    ]);
    expect([effects.length, (await gate.verify()).problems]).toEqual([3, []]);
  });
});

describe("a key", () => {
  const keyed = { key: ({ to }) => to };

  test("gives another session the result only under a principal that was named", async () => {
    const { gate } = await site().open(keyed);
    const resultIn = async (session, more) => (await gate.propose(pay(10, { session, ...more }))).result;
    const named = { to: "named", principal: { id: "ann" } };
    const results = [
      await resultIn("s1"),
      await resultIn("s2"),
      await resultIn("s1", named),
      await resultIn("s2", named),
    ];
    expect(results).toEqual([{ receipt: 1 }, undefined, { receipt: 2 }, { receipt: 2 }]);
  });

  test("that another policy's name holds is a conflict", async () => {
    const { open } = site();
    await (await open(keyed, { name: "shop" })).gate.propose(pay());
    const { gate, effects } = await open(keyed, { name: "support" });
    const outcome = await gate.propose(pay());
    expect(outcome).toMatchObject({
      status: "denied",
      code: "key_conflict",
      message: expect.stringContaining('"shop"'),
    });
    expect([outcome.result, effects]).toEqual([undefined, []]);
  });

  test.each([
    [
      ({ order_id }) => order_id,
      { status: "denied", code: "key_failed", message: expect.stringContaining("Return null") },
    ],
    [() => null, { status: "executed" }],
  ])("that is undefined denies, and one that is null is none", async (key, expected) => {
    expect(await (await site().open({ key })).gate.propose(pay())).toMatchObject(expected);
  });
});
