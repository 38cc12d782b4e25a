import { expect, test } from "vitest";
import { OutcomeUnknownError } from "../../src/index.js";
import { openGate, recordingTool } from "../support/gates.js";

async function setUp(fields = {}, policy = {}) {
  const { tool, effects } = recordingTool({ tier: 3, ...fields });
  const gate = await openGate({ tools: [tool], policy });
  const pay = (amount = 10, more = {}) =>
    gate.propose({ session: "s", tool: "pay", args: { to: "ann", amount }, ...more });
  return { gate, effects, pay };
}

test("a second pause adds its reason, once", async () => {
  const { gate, pay } = await setUp();
  await gate.pause({ by: "ann", reason: "The bank is down" });
  for (const reason of ["Fraud suspected.", "Fraud suspected.", undefined]) await gate.pause({ by: "bob", reason });
  const reason = "The bank is down. bob adds: Fraud suspected.";
  expect(await gate.pauses()).toMatchObject([{ by: "ann", reason }]);
  expect((await pay()).message).toContain(reason);
  const pauses = (await gate.events()).filter(({ type }) => type === "paused");
  expect(pauses).toMatchObject([{ by: "ann" }, { by: "bob", note: "Fraud suspected." }]);
  expect(await gate.verify()).toMatchObject({ ok: true });
  expect(await gate.resume({ by: "ann" })).toEqual([]);
});

test("the most used of over 1,000 counts comes first, whatever its name", async () => {
  const limits = [{ name: "each", tool: "pay", sum: "args.amount", max: 50, per: "principal", window: "1h" }];
  const { gate, pay } = await setUp({ tier: 2 }, { limits });
  const payAs = (id, amount) => pay(amount, { session: id, principal: { id } });
  await Promise.all(Array.from({ length: 1001 }, (_, n) => payAs(`a${n}`, 1)));
  await payAs("zed", 50);
  const [{ usage }] = await gate.limits();
  expect([usage.length, usage[0], usage[1].used]).toMatchObject([
    1000,
    { principal: "zed", used: "50", left: "0" },
    "1",
  ]);
});

test("a second ruling is refused if it would lose a note or a result, and a retry is not", async () => {
  const { gate, pay } = await setUp({ tier: 2, execute: () => Promise.reject(new OutcomeUnknownError("No answer.")) });
  const { actionId } = await pay();
  const ruling = { by: "ann", executed: true, result: { ref: 7 }, note: "On the statement" };
  await gate.resolve(actionId, ruling);
  expect(await gate.resolve(actionId, ruling)).toMatchObject({ status: "executed" });
  for (const [field, value] of Object.entries({ note: "Paid twice", result: { ref: 8 } })) {
    await expect(gate.resolve(actionId, { by: "bob", executed: true, [field]: value })).rejects.toMatchObject({
      code: "not_unknown",
      message: expect.stringContaining(`as found by ann. Your ${field} was not recorded.`),
    });
  }
});

test("a second rejection is refused if it would lose a note", async () => {
  const { gate, pay } = await setUp();
  const { actionId } = await pay();
  const rejection = { by: "ann", note: "Too much" };
  await gate.reject(actionId, rejection);
  expect(await gate.reject(actionId, rejection)).toMatchObject({ status: "rejected" });
  await expect(gate.reject(actionId, { by: "bob", note: "Fraud" })).rejects.toMatchObject({
    code: "not_pending",
    message: expect.stringContaining("already rejected by ann. Your note was not recorded."),
  });
});

test("the model is told each note on the version that ran, with secrets masked, and none on an earlier one", async () => {
  const policy = { rules: [{ then: "ask", approvers: { quorum: 2 } }] };
  const { gate, pay } = await setUp({ sensitive: ["to"] }, policy);
  const to = "DE89370400440532";
  const { actionId: id, digest } = await pay(10, { args: { to, amount: 10 } });
  await gate.approve(id, { by: "ann", note: "Ten is right" });
  const edited = await gate.approve(id, { by: "bob", digest, args: { to, amount: 5 }, note: "Half is due" });
  const { message } = await gate.approve(id, { by: "cy", digest: edited.digest, note: `Checked ${to}` });
  expect(message).toMatch(/^pay ran.*An approver's note: Half is due. An approver's note: Checked /);
  expect(message).not.toMatch(/Ten is right|DE89/);
  const { voteNotes } = await gate.get(id);
  expect(voteNotes).toEqual([
    { by: "bob", note: "Half is due" },
    { by: "cy", note: expect.not.stringContaining(to) },
  ]);
  expect(await gate.verify()).toMatchObject({ ok: true });
});

test("a note goes with the vote that a changed basis voids", async () => {
  let basis = 1;
  const { gate, pay } = await setUp({ preview: () => ({ summary: "Pay", basis }) });
  const { actionId } = await pay();
  basis = 2;
  expect((await gate.approve(actionId, { by: "ann", note: "Fine" })).message).not.toContain("Fine");
  const { status, note, voteNotes } = await gate.get(actionId);
  expect([status, note, voteNotes]).toEqual(["pending", undefined, undefined]);
});

test("a rejection of an action or a plan may name its version, and a plan loses no second note", async () => {
  const { gate, pay } = await setUp();
  const action = await pay();
  const plan = await gate.proposePlan({ session: "s", steps: [{ tool: "pay", args: { to: "bob", amount: 1 } }] });
  for (const [method, id, ifDigest] of [
    ["reject", action.actionId, action.digest],
    ["rejectPlan", plan.planId, plan.digest],
  ]) {
    await expect(gate[method](id, { by: "ann", ifDigest: "other" })).rejects.toMatchObject({ code: "stale_digest" });
    for (const _try of [1, 2])
      expect(await gate[method](id, { by: "ann", note: "No", ifDigest })).toMatchObject({ status: "rejected" });
    await expect(gate[method](id, { by: "bob", note: "Fraud" })).rejects.toMatchObject({ code: "not_pending" });
  }
});

test("a plan's message has its approver's note once, without any step's secret", async () => {
  const { gate } = await setUp({ sensitive: ["to"] });
  const steps = ["DE89370400440532", "FR14200410100505"].map((to) => ({ tool: "pay", args: { to, amount: 1 } }));
  const { planId, digest } = await gate.proposePlan({ session: "s", steps });
  const approval = { by: "ann", digest, note: "Checked DE89370400440532 and FR14200410100505" };
  const { message, steps: outcomes } = await gate.approvePlan(planId, approval);
  expect(message.match(/An approver's note: Checked/g)).toHaveLength(1);
  const other = await gate.proposePlan({ session: "t", steps });
  const rejected = await gate.rejectPlan(other.planId, { by: "ann", note: approval.note });
  expect([message, rejected.message, ...outcomes.map((each) => each.message)].join()).not.toMatch(/DE89|FR14/);
  expect((await gate.approvePlan(planId, approval)).message).toBe(message);
  const late = await gate.approvePlan(planId, { by: "bob", digest, note: "Only half" });
  expect(late.message).toBe(`${message} Your vote changed nothing, so its note was not recorded.`);
});

test("a repeated or late vote says that its note was not recorded, and a retry does not", async () => {
  const { gate, pay, effects } = await setUp({}, { rules: [{ then: "ask", approvers: { quorum: 2 } }] });
  const { actionId } = await pay();
  for (const [by, note, status, isLost] of [
    ["ann", "Fine", "pending", false],
    ["ann", "Only half", "pending", true],
    ["bob", "Checked", "executed", false],
    ["ann", "Fine", "executed", false],
    ["cy", undefined, "executed", false],
    ["cy", "Wrong account", "executed", true],
  ]) {
    const outcome = await gate.approve(actionId, { by, note });
    expect([outcome.status, outcome.message.endsWith("its note was not recorded.")], note).toEqual([status, isLost]);
  }
  expect(effects).toHaveLength(1);
});
