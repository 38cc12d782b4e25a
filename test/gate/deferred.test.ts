import { expect, onTestFinished, test } from "vitest";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { openGate, recordingTool } from "../support/gates.js";
import { deferred, frozenTime, HOUR, MINUTE } from "../support/time.js";

const pay = (to = "ann", session = "s") => ({ session, tool: "pay", args: { to, amount: 10 } });
const defers = ({ to }, context) => context.defer({ within: "3d", ref: `re_${to}` });
const found = async (gate, filter) => (await gate.list(filter)).actions.map(({ id }) => id);

async function bank(fields, policy) {
  const { tool, effects } = recordingTool({ tier: 2, execute: defers, ...fields });
  const gate = await openGate({ tools: [tool], policy });
  return { gate, effects, hook: (id, status, result) => gate.settle(id, { by: "bank", status, result }) };
}

test("an accepted action is live until its webhook comes, and then teaches its facts", async () => {
  const policy = {
    limits: [{ sum: "args.amount", max: 20 }],
    facts: { paid: { from: "pay", key: "result.receipt" } },
    rules: [{ when: "args.to == 'bob' && !('R1' in facts.paid)", then: "deny" }],
  };
  const { gate, effects, hook } = await bank({}, policy);
  const { actionId: id, ...accepted } = await gate.propose(pay());
  expect(accepted).toEqual({ status: "accepted", message: expect.stringContaining("under way, not that it is done") });
  expect([(await gate.wait(id)).status, (await gate.propose(pay())).actionId]).toEqual(["accepted", id]);
  expect((await gate.propose(pay("bob"))).code).toBe("rule");
  expect((await gate.limits())[0].usage[0].used).toBe("10");
  expect(await gate.prune({ by: "lead", session: "s" })).toMatchObject({ kept: 1 });
  await expect(gate.undo(id, { by: "lead" })).rejects.toThrow("it is accepted");
  expect((await gate.rollback({ by: "lead", session: "s" })).stoppedAt.status).toBe("in_doubt");

  expect(await found(gate, { ref: "re_ann" })).toEqual([id]);
  for (let times = 0; times < 2; times++) await hook(id, "executed", { receipt: "R1" });
  expect(await gate.propose(pay())).toMatchObject({ status: "duplicate", result: { receipt: "R1" } });
  expect((await gate.propose(pay("bob"))).status).toBe("accepted");
  expect((await gate.events({ actionId: id })).map(({ type }) => type)).toEqual(["proposed", "accepted", "executed"]);
  expect([effects.length, (await gate.verify()).ok]).toEqual([2, true]);
});

test("a failure gives its share back, and the identical call hears of it before it runs again", async () => {
  const { gate, effects, hook } = await bank({}, { limits: [{ sum: "args.amount", max: 10 }] });
  const { actionId: id } = await gate.propose(pay());
  await hook(id, "failed");
  expect(await gate.propose(pay())).toMatchObject({ status: "failed", actionId: id });
  expect([(await gate.propose(pay())).status, effects.length]).toEqual(["accepted", 2]);
});

test.each(["executed", "failed"])("a webhook that says %s before the tool has returned stands", async (status) => {
  const [started, mayReturn] = [deferred(), deferred()];
  const { gate, hook } = await bank({
    async execute(args, context) {
      started.resolve(context.idempotencyKey);
      await mayReturn.promise;
      return defers(args, context);
    },
  });
  const proposing = gate.propose(pay());
  const id = await started.promise;
  expect(await found(gate, { ref: "re_ann" })).toEqual([]);
  mayReturn.resolve(await hook(id, status));
  expect((await proposing).status).toBe(status);
  expect([await found(gate, { ref: "re_ann" }), await gate.contradictions()]).toEqual([[id], []]);
});

test.each([
  [false, { status: "unknown", code: "not_executed" }, 1],
  [true, { status: "accepted", attempts: 2 }, 2],
])("with no webhook, it runs again only if retrySafe (%s)", async (retrySafe, expected, calls) => {
  const pass = frozenTime();
  const execute = (_, context) => context.defer({ within: "1h" });
  const { gate, effects, hook } = await bank({ execute, retrySafe, reconcile: () => ({ status: "not_executed" }) });
  const { actionId: id } = await gate.propose(pay());
  expect((await gate.get(id)).acceptedUntil).toBe("2030-01-01T01:00:00.000Z");
  pass(HOUR);
  await gate.recover();
  expect([await gate.get(id), effects.length]).toMatchObject([expected, calls]);
  expect((await gate.events({ actionId: id }))[2]).toMatchObject({ type: "unknown", code: "overdue" });
  expect((await hook(id, "executed")).status).toBe("executed");
  expect(await gate.contradictions()).toEqual([]);
});

test("reconcile may defer an action whose answer was lost", async () => {
  const { gate } = await bank({ execute: () => Promise.reject(new OutcomeUnknownError("Lost.")), reconcile: defers });
  const { status, actionId } = await gate.propose(pay());
  expect([status, await found(gate, { ref: "re_ann" })]).toEqual(["accepted", [actionId]]);
});

test.each([
  ["in doubt", false, { status: "accepted" }],
  ["ruled out", true, { status: "accepted", contradiction: expect.stringContaining("may still take effect") }],
])("an acceptance that comes after the timeout, when it is %s, is recorded", async (_, isRuledOut, expected) => {
  const pass = frozenTime();
  const mayReturn = deferred();
  const execute = (...given) => mayReturn.promise.then(() => defers(...given));
  const { gate, effects } = await bank({ timeout: 10, execute }, { limits: [{ sum: "args.amount", max: 10 }] });
  const { actionId: id } = await gate.propose(pay());
  pass(MINUTE);
  if (isRuledOut) await gate.resolve(id, { by: "lead", executed: false });
  mayReturn.resolve();
  await expect.poll(() => gate.get(id), { timeout: 20_000 }).toMatchObject({ ...expected, ref: "re_ann" });
  const [same, other] = [await gate.propose(pay()), await gate.propose(pay("bob"))];
  expect([same.actionId, other.code, effects.length, (await gate.verify()).ok]).toEqual([id, "limit", 1, true]);
});

/** The first attempt times out, and is ruled out by `reconcile` while it still runs. */
async function ruledOut(secondAttempt) {
  const pass = frozenTime();
  const [first, attempts] = [deferred(), []];
  const execute = (...given) =>
    attempts.push(given) === 1 ? first.promise.then(() => defers(...given)) : secondAttempt(...given);
  const made = await bank({ timeout: 10, execute, reconcile: () => ({ status: "not_executed" }) });
  const { actionId: id } = await made.gate.propose(pay());
  pass(MINUTE);
  await made.gate.recover();
  return { ...made, id, acceptFirst: first.resolve };
}

test("a late acceptance stands, though a second attempt was refused", async () => {
  const { gate, id, acceptFirst } = await ruledOut(() => Promise.reject(new ToolError("One is pending already.")));
  expect((await gate.get(id)).status).toBe("failed");
  acceptFirst();
  await expect.poll(() => gate.get(id), { timeout: 20_000 }).toMatchObject({ status: "accepted", ref: "re_ann" });
});

test("a second attempt's refusal does not rule out a first that was accepted meanwhile", async () => {
  const pass = frozenTime();
  const [first, attempts] = [deferred(), []];
  const { gate } = await bank({
    timeout: 500,
    reconcile: () => ({ status: "not_executed" }),
    async execute(args, context) {
      if (attempts.push(args) === 1) return first.promise.then(() => defers(args, context));
      first.resolve();
      await expect.poll(() => gate.contradictions(), { interval: 5 }).toHaveLength(1);
      throw new ToolError("One is pending already.");
    },
  });
  const { actionId: id } = await gate.propose(pay());
  pass(MINUTE);
  await gate.recover();
  expect(await gate.get(id)).toMatchObject({ status: "unknown", attempts: 2 });
});

test("a held repeat does not run once the first has been accepted after all", async () => {
  const pass = frozenTime();
  const mayReturn = deferred();
  const execute = (...given) => mayReturn.promise.then(() => defers(...given));
  const { gate, effects } = await bank({ timeout: 10, execute });
  const { actionId: first } = await gate.propose(pay());
  pass(MINUTE);
  await gate.resolve(first, { by: "lead", executed: false });
  const { actionId: repeat } = await gate.propose({ ...pay(), hold: true });
  mayReturn.resolve();
  await expect.poll(() => gate.contradictions(), { timeout: 20_000 }).toHaveLength(1);
  const outcome = await gate.approve(repeat, { by: "lead" });
  expect([outcome.code, outcome.message, effects.length]).toEqual([
    "same_action",
    expect.stringContaining("may yet"),
    1,
  ]);
});

test("a failure that names no attempt does not end an action that had two", async () => {
  const { gate, id, hook, acceptFirst } = await ruledOut(defers);
  onTestFinished(acceptFirst);
  expect((await hook(id, "failed")).status).toBe("unknown");
  expect((await gate.settle(id, { by: "bank", status: "failed", attempt: 2 })).status).toBe("failed");
});

test.each([
  ["is not returned", (args, context) => void defers(args, context), { status: "accepted" }],
  ["is followed by a hang", (args, context) => new Promise(() => defers(args, context)), { status: "accepted" }],
  [
    "has bad options",
    (_, context) => context.defer({ within: "soon" }),
    { status: "unknown", message: expect.stringContaining("defer: within") },
  ],
])("a deferral that %s is never taken for an ending", async (_, execute, expected) => {
  expect(await (await bank({ execute, timeout: 50 })).gate.propose(pay())).toMatchObject(expected);
});

test("an inverse may be deferred, and its original is undone once it is settled", async () => {
  const { gate, hook } = await bank({ execute: () => "paid", undo: (args, _, context) => defers(args, context) });
  const { actionId: id } = await gate.propose(pay());
  const { actionId: inverse } = await gate.undo(id, { by: "lead" });
  expect(await gate.propose(pay())).toMatchObject({ status: "accepted", actionId: inverse });
  expect((await gate.rollback({ by: "lead", session: "s" })).stoppedAt.status).toBe("in_doubt");
  await hook(inverse, "executed");
  expect((await gate.get(id)).status).toBe("undone");
});

test("an inverse that reads the result is not run on a webhook that gave none", async () => {
  const { gate, hook } = await bank({ undo: (_, result) => result.receipt });
  const { actionId: id } = await gate.propose(pay());
  await hook(id, "executed");
  await expect(gate.undo(id, { by: "lead" })).rejects.toMatchObject({ code: "not_undoable" });
});

test("a ref is filtered and paged like any list, and still finds a pruned action", async () => {
  const { gate, hook } = await bank();
  const ids = [];
  for (const tenant of ["north", "south", "north"])
    ids.push((await gate.propose({ ...pay("ann", `s${ids.length}`), principal: { id: "a", tenant } })).actionId);
  await expect(gate.list({ ref: undefined })).rejects.toMatchObject({ code: "invalid_usage" });
  const first = await gate.list({ ref: "re_ann", limit: 2 });
  expect(await found(gate, { ref: "re_ann", cursor: first.cursor })).toEqual([ids[2]]);
  expect(await found(gate, { ref: "re_ann", tenant: "north", order: "newest" })).toEqual([ids[2], ids[0]]);
  await hook(ids[1], "executed");
  await gate.prune({ by: "lead", session: "s1", tenant: "south" });
  const { actions } = await gate.list({ ref: "re_ann", status: "executed" });
  expect(actions.map(({ id, ref }) => [id, ref])).toEqual([[ids[1], undefined]]);
});

test("a deadline that was set while the clock was ahead restarts", async () => {
  const pass = frozenTime();
  const { gate } = await bank();
  pass(1000 * HOUR);
  const { actionId: id } = await gate.propose(pay());
  pass(-1000 * HOUR);
  expect((await gate.get(id)).acceptedUntil).toBe("2030-01-04T00:00:00.000Z");
});

test.for([
  ["its webhook", defers],
  ["its tool", () => Promise.reject(new ToolError("Declined."))],
])("a success that follows a failure from %s stops the repeats of that failure", async ([, execute]) => {
  const { gate, effects, hook } = await bank({ tier: 4, key: ({ to }) => to, execute });
  const lee = { by: "lee" };
  const { actionId: first } = await gate.propose(pay());
  await gate.approve(first, lee);
  await hook(first, "failed");
  const repeat = await gate.propose(pay("ann", "second"));
  await hook(first, "executed");
  await gate.acknowledge(first, lee);
  expect(await gate.approve(repeat.actionId, lee)).toMatchObject({ status: "denied", code: "same_action" });
  expect([(await gate.propose(pay("ann", "third"))).status, effects.length]).toEqual(["duplicate", 1]);
});

test("a success that is reported with no result puts the facts that it feeds in doubt", async () => {
  const facts = { left: { from: "pay", key: "args.to", value: "result.left" } };
  const { gate, hook } = await bank(
    {},
    { facts, rules: [{ when: "facts.left[?args.to].orValue(100) < 10", then: "deny" }] },
  );
  await hook((await gate.propose(pay())).actionId, "executed");
  expect((await gate.propose({ ...pay(), args: { to: "ann", amount: 20 } })).code).toBe("rule_error");
});

test("work that was once accepted stays in doubt when its retries run out, since it may still be queued", async () => {
  const clock = fakeClock();
  const { tool, effects } = recordingTool({
    tier: 2,
    key: ({ to }) => to,
    retrySafe: true,
    reconcile: () => ({ status: "not_executed" }),
    execute: defers,
  });
  const gate = await openGate({ tools: [tool], clock, background: false });
  const { actionId } = await gate.propose(pay());
  for (const wait of ["4d", "1h"]) {
    clock.advance(wait);
    await gate.recover();
  }
  expect(await gate.propose(pay("ann", "other"))).toMatchObject({ status: "unknown", actionId });
  expect(effects).toHaveLength(1);
});
