import { describe, expect, onTestFinished, test } from "vitest";
import { createGate, openGate } from "../../src/gate/index.js";
import { loadPolicy } from "../../src/policy/load.js";
import { historyOf, LEASE, loseAnswer, site, TIMEOUT } from "../recovery/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { ledgerPath, recordingTool } from "../support/gates.js";
import { deferred, frozenTime, HOUR, MINUTE } from "../support/time.js";

const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const RULED_OUT = { by: "ops", executed: false };
const THREE_A_MINUTE = { limits: [{ name: "rate", max: 3, per: "tenant", window: "1m" }] };
const ASK = { rules: [{ then: "ask" }] };

/** A site whose clock can be a year ahead while some work is done. */
function jumpingSite(policy) {
  const place = site(policy);
  async function ahead(work) {
    place.advance(YEAR);
    const value = await work();
    place.advance(-YEAR);
    return value;
  }
  return { ...place, ahead };
}

let amount = 0;
const calls = (gate, count) => statusesOf(gate, ...Array.from({ length: count }, () => pay(++amount)));

describe("a limit", () => {
  test("recovers within its window, and counts what ran before the jump and during it", async () => {
    const { open, ahead, advance } = jumpingSite(THREE_A_MINUTE);
    const { gate } = await open();
    await calls(gate, 1);
    await ahead(() => calls(gate, 1));
    expect(await calls(gate, 2)).toEqual(["executed", "denied"]);
    advance(MINUTE - 1);
    expect(await calls(gate, 1)).toEqual(["denied"]);
    advance(1);
    expect(await calls(gate, 4)).toEqual(["executed", "executed", "executed", "denied"]);
  });

  test("lets through one more window's worth while the clock is ahead, and no more", async () => {
    const { open, ahead } = jumpingSite(THREE_A_MINUTE);
    const { gate } = await open();
    await calls(gate, 3);
    expect(await ahead(() => calls(gate, 4))).toEqual(["executed", "executed", "executed", "denied"]);
    expect((await gate.limits())[0].usage).toMatchObject([{ used: "6", left: "0" }]);
  });

  test.each([3000, 30_000, HOUR])("frees no room when the clock steps back by %i ms, and is not stuck", async (ms) => {
    const { open, advance } = site(THREE_A_MINUTE);
    const [one, other] = [await open(), await open()];
    await calls(one.gate, 3);
    advance(-ms);
    expect([await calls(one.gate, 1), await calls(other.gate, 1)]).toEqual([["denied"], ["denied"]]);
    advance(MINUTE - 1);
    expect(await calls(other.gate, 1)).toEqual(["denied"]);
    advance(3001);
    expect(await calls(other.gate, 4)).toEqual(["executed", "executed", "executed", "denied"]);
  });

  test("is shown as it stands after a step back", async () => {
    const { open, advance } = site(THREE_A_MINUTE);
    const { gate } = await open();
    await calls(gate, 2);
    advance(HOUR);
    await calls(gate, 1);
    advance(-HOUR);
    expect((await gate.limits())[0].usage).toMatchObject([{ used: "3" }]);
  });

  test("that was added while the clock was ahead counts the calls from before", async () => {
    const { open, ahead } = jumpingSite();
    await calls((await open()).gate, 3);
    const { gate } = await ahead(() => open({}, THREE_A_MINUTE));
    expect(await calls(gate, 1)).toEqual(["denied"]);
  });
});

describe("after the clock was ahead", () => {
  test("a hold expires within its own time, though nobody looks at it, and the log verifies", async () => {
    const { open, ahead, advance } = jumpingSite(ASK);
    const { gate } = await open();
    const [kept, left] = await ahead(async () => [await gate.propose(pay(1)), await gate.propose(pay(2))]);
    await gate.recover();
    advance(DAY - 1);
    expect((await gate.approve(kept.actionId, { by: "lead", digest: kept.digest })).status).toBe("executed");
    advance(1);
    await gate.recover();
    expect(await historyOf(gate, left.actionId)).toEqual(["proposed", "redated", "expired"]);
    expect((await gate.verify()).ok).toBe(true);
  });

  test("a dead process's action is ruled out, once a whole lease and timeout have passed", async () => {
    const { open, orphan, ahead, advance } = jumpingSite();
    const id = await ahead(() => orphan());
    const { gate, effects } = await open({ reconcile: () => ({ status: "not_executed" }) });
    advance(LEASE);
    await gate.recover();
    advance(TIMEOUT - 1);
    await gate.recover();
    expect((await gate.get(id)).status).toBe("unknown");
    advance(1);
    await gate.recover();
    expect((await gate.get(id)).status).toBe("failed");
    expect([(await gate.propose(pay())).status, effects.length]).toEqual(["executed", 1]);
  });

  test("an action in doubt can be ruled on, and no sooner than its timeout", async () => {
    const { open, ahead, advance } = jumpingSite();
    const { gate } = await open({ execute: loseAnswer });
    const { actionId } = await ahead(() => gate.propose(pay()));
    for (const ms of [TIMEOUT - 1, 1]) {
      await expect(gate.resolve(actionId, RULED_OUT)).rejects.toMatchObject({ code: "too_early" });
      advance(ms);
    }
    expect((await gate.resolve(actionId, RULED_OUT)).status).toBe("failed");
  });

  test("a repeat is a duplicate for its usual time", async () => {
    const { open, ahead, advance } = jumpingSite();
    const { gate } = await open({ tier: 2 });
    await ahead(() => gate.propose(pay()));
    for (const ms of [10 * MINUTE - 1, 1]) {
      expect((await gate.propose(pay())).status).toBe("duplicate");
      advance(ms);
    }
    expect((await gate.propose(pay())).status).toBe("executed");
  });

  test.each([
    ["reject", "rejected"],
    ["cancel", "cancelled"],
  ])("a %s answers an identical call for a day at most", async (method, status) => {
    const { open, ahead, advance } = jumpingSite(ASK);
    const { gate } = await open();
    await ahead(async () => gate[method]((await gate.propose(pay())).actionId, { by: "lead" }));
    expect((await gate.propose(pay(10, { dryRun: true }))).status).toBe(status);
    advance(DAY);
    expect((await gate.propose(pay())).status).toBe("pending");
  });

  test("a held call does not repeat one that turns out to have happened", async () => {
    const { open, ahead, advance } = jumpingSite();
    const { gate, effects } = await open({ execute: loseAnswer });
    const first = await gate.propose(pay());
    advance(TIMEOUT);
    await gate.resolve(first.actionId, RULED_OUT);
    const second = await ahead(() => gate.propose(pay(10, { hold: true })));
    await gate.resolve(first.actionId, { by: "ops", executed: true });
    expect(await gate.approve(second.actionId, { by: "lead" })).toMatchObject({ code: "same_action" });
    expect(effects).toHaveLength(1);
  });
});

describe("a gate that sees the clock jump", () => {
  /** `time.uptime` is the true time, and the gate's clock is `time.aheadMs` ahead of it. */
  async function watchingGate(fields, seams = {}) {
    const time = { uptime: Date.UTC(2030, 0, 1), aheadMs: 0 };
    const { tool, effects } = recordingTool({ tier: 3, ...fields });
    const options = { tools: [tool], store: ledgerPath(), clock: { now: () => time.uptime + time.aheadMs } };
    const gate = await openGate(await loadPolicy(ALLOW), options, {
      upkeep: false,
      uptime: () => time.uptime,
      ...seams,
    });
    onTestFinished(() => gate.close());
    return { gate, effects, time };
  }

  test.each([
    ["forward", [YEAR]],
    ["by five minutes", [5 * MINUTE]],
    ["back and then forward", [-YEAR, 0]],
  ])("%s believes neither reconcile nor a person until the timeout has really passed", async (_, jumps) => {
    const { gate, effects, time } = await watchingGate({
      execute: loseAnswer,
      reconcile: () => ({ status: "not_executed" }),
    });
    const { actionId } = await gate.propose(pay());
    for (const aheadMs of jumps) {
      time.aheadMs = aheadMs;
      await gate.recover();
    }
    time.uptime += TIMEOUT - 1;
    await gate.recover();
    await expect(gate.resolve(actionId, RULED_OUT)).rejects.toMatchObject({ code: "too_early" });
    expect([(await gate.propose(pay())).status, effects.length]).toEqual(["unknown", 1]);
    time.uptime += 1;
    expect((await gate.resolve(actionId, RULED_OUT)).status).toBe("failed");
  });

  test("on the machine's own clock does not take that for time that has passed", async () => {
    const jump = frozenTime();
    const { tool } = recordingTool({ tier: 3, execute: loseAnswer });
    const gate = await createGate({ tools: [tool], policy: ALLOW, store: ledgerPath() });
    onTestFinished(() => gate.close());
    const { actionId } = await gate.propose(pay());
    jump(YEAR);
    await expect(gate.resolve(actionId, RULED_OUT)).rejects.toMatchObject({ code: "too_early" });
  });

  test("back while it is frozen after a claim does not call the tool late", async () => {
    const [claimed, thawed] = [deferred(), deferred()];
    const wrapStore = (store) => ({
      ...store,
      async transact(needs, step) {
        const value = await store.transact(needs, step);
        if (needs.identities) await (claimed.resolve() ?? thawed.promise);
        return value;
      },
    });
    const { gate, effects, time } = await watchingGate({}, { wrapStore });
    const outcome = gate.propose(pay());
    await claimed.promise;
    Object.assign(time, { uptime: time.uptime + HOUR, aheadMs: -HOUR });
    thawed.resolve();
    expect([(await outcome).code, effects]).toEqual(["not_started", []]);
  });
});

test("a repeat that is proposed during a jump is held with its warning, which outlasts the jump", async () => {
  const { open, advance } = site();
  const { gate, effects } = await open();
  const first = await gate.propose(pay());
  advance(72 * HOUR);
  const { status, actionId } = await gate.propose(pay());
  advance(-72 * HOUR);
  await gate.recover();
  expect([status, (await gate.get(actionId)).repeats, effects.length]).toEqual(["pending", first.actionId, 1]);
});
