import { describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { deferred, HOUR, MINUTE } from "../support/time.js";
import { eventually, historyOf, LEASE, loseAnswer, site, TIMEOUT } from "./support.js";

test("a lease holds to its last millisecond, and then any gate makes the action unknown", async () => {
  const { open, orphan, advance } = site();
  const id = await orphan();
  const { gate } = await open(null);
  advance(LEASE - 1);
  await gate.recover();
  expect((await gate.get(id)).status).toBe("running");
  advance(1);
  await gate.recover();
  expect((await gate.events({ actionId: id })).at(-1)).toMatchObject({ type: "unknown", code: "lease_lapsed" });
});

test("a gate settles lapsed leases as it opens, and on its timer", async () => {
  const { open, orphan, advance } = site();
  const first = await orphan({}, pay(1));
  advance(LEASE / 2);
  const second = await orphan({}, pay(2));
  advance(LEASE / 2);
  const { gate } = await open();
  // Reading the log settles nothing.
  expect(await historyOf(gate, first)).toEqual(["proposed", "unknown"]);
  expect(await historyOf(gate, second)).toEqual(["proposed"]);
  advance(LEASE / 2);
  await eventually(() => historyOf(gate, second)).toEqual(["proposed", "unknown"]);
});

test("a runner that lives renews its lease, for many times its length", async () => {
  const { open, advance, store, now } = site();
  const answer = deferred();
  const { gate, effects } = await open({ execute: () => answer.promise, timeout: "1h" });
  const outcome = gate.propose(pay());
  await eventually(() => effects.length).toBe(1);
  const ledger = await openStore(store, now);
  onTestFinished(() => ledger.close());
  const [{ id }] = (await gate.list()).actions;
  for (let round = 0; round < 4; round++) {
    advance(LEASE - 1);
    await eventually(async () => (await ledger.action(id)).dueAt).toBe(now() + LEASE);
  }
  answer.resolve("paid");
  expect(await historyOf(gate, (await outcome).actionId)).toEqual(["proposed", "executed"]);
});

test("a write with no way to settle it waits for a person for ever, and blocks its duplicate", async () => {
  const { open, orphan, advance } = site();
  const id = await orphan();
  advance(1000 * HOUR);
  const { gate, effects } = await open();
  await gate.recover();
  expect(await gate.propose(pay())).toMatchObject({ status: "unknown", actionId: id });
  expect((await gate.list({ status: "unknown" })).actions).toMatchObject([{ id }]);
  expect(effects).toEqual([]);
});

test("an orphaned read runs again, or fails after ten minutes if no gate has its tool", async () => {
  const { open, orphan, advance } = site();
  const abandoned = await orphan({ tier: 1, name: "look" }, { ...pay(), tool: "look" });
  const adopted = await orphan({ tier: 1 });
  advance(LEASE);
  const { gate } = await open({ tier: 1 });
  await gate.recover();
  expect(await gate.get(adopted)).toMatchObject({ status: "executed", attempts: 2 });
  expect((await gate.get(abandoned)).status).toBe("unknown");
  advance(10 * MINUTE);
  expect((await gate.get(abandoned)).status).toBe("failed");
});

describe.skipIf(process.platform === "win32")("a process frozen past its lease", () => {
  async function frozen() {
    const store = ledgerPath();
    // It stops itself inside the tool, where it holds no lock on the ledger. An hour passes there.
    const runner = startProgram(`
      let ahead = 0;
      const execute = () => { process.kill(process.pid, "SIGSTOP"); ahead = ${HOUR}; return "paid"; };
      const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute })];
      const gate = await createGate({ tools, store: ${JSON.stringify(store)}, clock: { now: () => Date.now() + ahead } });
      console.log((await gate.propose(${JSON.stringify(pay())})).status);
      await gate.close();`);
    const { tool, effects } = recordingTool({ tier: 2 });
    const gate = await openGate({ tools: [tool], store, clock: { now: () => Date.now() + HOUR } });
    await eventually(async () => (await gate.list({ status: "unknown" })).actions.length).toBe(1);
    const wake = async () => {
      const timer = setInterval(() => runner.child.kill("SIGCONT"), 20);
      return runner.ended.finally(() => clearInterval(timer));
    };
    return { gate, effects, wake, id: (await gate.list()).actions[0].id };
  }

  test("has its late success recorded when it wakes", async () => {
    const { gate, effects, wake, id } = await frozen();
    expect(await statusesOf(gate, pay())).toEqual(["unknown"]);
    expect(await wake()).toMatchObject({ code: 0, output: "executed\n" });
    expect(await gate.propose(pay())).toMatchObject({ status: "duplicate", result: "paid" });
    expect(await historyOf(gate, id)).toEqual(["proposed", "unknown", "executed"]);
    expect([effects, (await gate.verify()).problems]).toEqual([[], []]);
  });

  test("corrects a person who wrote it off, and stops the replacement that was waiting", async () => {
    const { gate, effects, wake, id } = await frozen();
    await gate.resolve(id, { by: "ops", executed: false });
    const replacement = await gate.propose(pay(10, { hold: true }));
    await wake();
    expect(await gate.get(id)).toMatchObject({ status: "executed", result: "paid" });
    expect(await gate.approve(replacement.actionId, { by: "lead" })).toMatchObject({ code: "same_action" });
    expect(effects).toEqual([]);
  });
});

describe("resolve", () => {
  async function inDoubt() {
    const { open, advance } = site({ limits: [{ sum: "args.amount", max: 15 }] });
    const { gate, effects } = await open({ execute: loseAnswer });
    const { actionId: id } = await gate.propose(pay());
    advance(TIMEOUT);
    return { gate, effects, id };
  }

  test("as executed gives a retry the result, and keeps its share of a limit", async () => {
    const { gate, effects, id } = await inDoubt();
    await gate.resolve(id, { by: "ops", executed: true, result: { ref: 7 }, note: "On the statement" });
    expect(await gate.propose(pay())).toMatchObject({ status: "duplicate", result: { ref: 7 } });
    expect(await statusesOf(gate, pay(6))).toEqual(["denied"]);
    expect((await gate.events({ actionId: id })).at(-1)).toMatchObject({ by: "ops", note: "On the statement" });
    expect(effects).toHaveLength(1);
  });

  test("as not executed frees the call and its share", async () => {
    const { gate, effects, id } = await inDoubt();
    expect(await gate.resolve(id, { by: "ops", executed: false })).toMatchObject({ status: "failed" });
    expect((await gate.propose(pay())).actionId).not.toBe(id);
    expect(effects).toHaveLength(2);
  });

  test("twice changes nothing, and the opposite ruling is refused", async () => {
    const { gate, id } = await inDoubt();
    await Promise.all(["ann", "bo"].map((by) => gate.resolve(id, { by, executed: true })));
    await expect(gate.resolve(id, { by: "cy", executed: false })).rejects.toMatchObject({ code: "not_unknown" });
    expect(await historyOf(gate, id)).toEqual(["proposed", "unknown", "executed"]);
  });

  test.each([
    [{ by: "agent", executed: true }, "self_approval"],
    [{ by: "ops" }, "invalid_usage"],
    [{ by: "ops", executed: false, result: 1 }, "invalid_usage"],
  ])("refuses %j", async (resolution, code) => {
    const { gate, id } = await inDoubt();
    await expect(gate.resolve(id, resolution)).rejects.toMatchObject({ code });
    expect((await gate.get(id)).status).toBe("unknown");
  });

  test("refuses an action whose lease still holds", async () => {
    const { open, orphan } = site();
    const id = await orphan();
    const { gate } = await open(null);
    await expect(gate.resolve(id, { by: "ops", executed: false })).rejects.toMatchObject({ code: "not_unknown" });
  });
});
