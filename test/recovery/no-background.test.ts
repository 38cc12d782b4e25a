import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { createGate } from "../../src/index.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred, HOUR } from "../support/time.js";
import { eventually, loseAnswer } from "./support.js";

const lead = { by: "lead" };
const NOTHING = { ran: 0, expired: 0, reconciled: 0 };

/** Gates with no background on one ledger. `office` has no tool, so what it approves is left for `gate`. */
async function host(fields = {}, { policy = {}, ...options } = {}) {
  let ahead = 0;
  const clock = { now: () => Date.now() + ahead };
  const shared = { store: ledgerPath(), policy, clock, background: false, onWarning() {}, ...options };
  const { tool, effects } = recordingTool({ tier: 3, ...fields });
  const open = () => openGate({ ...shared, tools: [tool] });
  const gate = await open();
  const office = await openGate(shared);
  const approved = async (proposal = pay()) => {
    const { actionId } = await gate.propose(proposal);
    expect((await office.approve(actionId, lead)).status).toBe("approved");
    return actionId;
  };
  return { gate, office, open, effects, approved, advance: (ms) => (ahead += ms) };
}

describe("with background: false", () => {
  test.each([
    ["waits for", (gate, id) => gate.wait(id, { timeoutMs: 0 }), "executed"],
    ["approves", (gate, id) => gate.approve(id, lead), "executed"],
    ["proposes again", (gate) => gate.propose(pay()), "duplicate"],
  ])("a gate runs to its end the action that it %s, and no other", async (_, touch, status) => {
    const { gate, effects, approved } = await host({ execute: () => sleep(30, "paid") });
    const [id, other] = [await approved(), await approved(pay(20))];
    await gate.list();
    await gate.propose(pay(10, { dryRun: true }));
    expect(effects).toEqual([]);
    expect(await touch(gate, id)).toMatchObject({ status, actionId: id, result: "paid" });
    expect(effects).toEqual([pay().args]);
    expect((await gate.get(other)).status).toBe("approved");
  });

  test("a waiter runs what another process approves meanwhile, once a pause is over", async () => {
    const { gate, office, effects } = await host();
    const { actionId } = await gate.propose(pay());
    const waiting = gate.wait(actionId);
    await office.pause({ by: "ops" });
    await office.approve(actionId, lead);
    expect((await gate.wait(actionId, { timeoutMs: 150 })).status).toBe("approved");
    await office.resume({ by: "ops" });
    expect((await waiting).status).toBe("executed");
    expect(effects).toHaveLength(1);
  });

  test("a running call renews its lease, and times out", async () => {
    const { gate, office, approved, advance } = await host({ execute: () => new Promise(() => {}), timeout: "1h" });
    const id = await approved();
    void gate.wait(id).catch(() => {});
    await eventually(async () => (await office.get(id)).status).toBe("running");
    for (let round = 0; round < 2; round++) {
      const before = await dueAtOf(office, id);
      advance(20_000);
      await eventually(() => dueAtOf(office, id)).toBeGreaterThan(before);
    }
    expect((await office.get(id)).status).toBe("running");

    const hasty = await host({ execute: () => new Promise(() => {}), timeout: "20ms" });
    expect(await hasty.gate.wait(await hasty.approved())).toMatchObject({ status: "unknown", code: "timeout" });
  });

  const limits = [{ name: "cap", sum: "args.amount", max: 15, per: "tenant", window: "30d" }];
  test.each([
    ["get", async (gate, id) => (await gate.get(id)).status, "expired"],
    ["list", async (gate) => (await gate.list({ status: "approved" })).actions, []],
    ["wait", async (gate, id) => (await gate.wait(id)).status, "expired"],
    ["approve", async (gate, id) => (await gate.approve(id, lead)).status, "expired"],
    ["limits", async (gate) => (await gate.limits({ tenant: "default" }))[0].usage[0].used, "0"],
    ["a limit", async (gate) => (await gate.propose(pay(11))).status, "pending"],
  ])("%s knows of an expiry that no timer has settled", async (_, read, expected) => {
    const { gate, effects, approved, advance } = await host({}, { policy: { approval: { expires: "1h" }, limits } });
    const id = await approved();
    advance(2 * HOUR);
    expect(await read(gate, id)).toEqual(expected);
    expect(effects).toEqual([]);
  });

  test("listeners have heard, and a delivery is on record, when the call returns", async () => {
    const { gate, open } = await host({ repeat: "allow" });
    const heard = [];
    gate.on("held", ({ actionId }) => heard.push(actionId));
    const { actionId } = await gate.propose(pay());
    expect(heard).toEqual([actionId]);
    await gate.approve(actionId, lead);
    const next = await open();
    await gate.wait(actionId);
    // Without the mark, the identical call would collect the first one's ending.
    expect((await next.propose(pay())).status).toBe("pending");
  });

  test("watchPolicy is refused", async () => {
    const opening = createGate({ store: ":memory:", background: false, watchPolicy: true });
    await expect(opening).rejects.toThrow(/watchPolicy needs a timer/);
  });
});

describe("recover", () => {
  test("counts what it ran, expired and reconciled, in a gate that has just opened", async () => {
    const { gate, open, approved, advance } = await host(
      {
        execute: ({ to }) => (to === "lost" ? loseAnswer() : sleep(20)),
        reconcile: () => ({ status: isKnown ? "executed" : "unknown" }),
      },
      { policy: { approval: { expires: "1h" } } },
    );
    let isKnown = false;
    await gate.wait(await approved(pay(1, { to: "lost" })));
    for (const amount of [2, 3]) await gate.propose(pay(amount));
    advance(HOUR / 2);
    for (const amount of [4, 5, 6]) await approved(pay(amount));
    advance(HOUR / 2);
    isKnown = true;

    const scheduled = await open();
    expect(await scheduled.recover({ timeoutMs: 60_000 })).toEqual({ ran: 3, expired: 2, reconciled: 1 });
    expect((await gate.list({ status: "executed" })).actions).toHaveLength(4);
    expect(await scheduled.recover()).toEqual(NOTHING);
  });

  test("claims nothing in the last half of its time", async () => {
    let delayMs = 0;
    const { gate, effects, approved } = await host({ preview: () => sleep(delayMs, "Pay") });
    const id = await approved();
    delayMs = 550;
    expect(await gate.recover({ timeoutMs: 1000 })).toEqual(NOTHING);
    delayMs = 0;
    expect((await gate.get(id)).status).toBe("approved");
    expect(effects).toEqual([]);
    // In case the first round ran out of time, and still has the action in hand.
    await gate.recover();
    expect(effects).toHaveLength(1);
  });

  test("returns when its time is up, and a tool that answers later is still recorded", async () => {
    const answer = deferred();
    const { gate, effects, approved } = await host({ execute: () => answer.promise });
    const id = await approved();
    while (effects.length === 0) expect(await gate.recover({ timeoutMs: 300 })).toEqual(NOTHING);
    expect((await gate.get(id)).status).toBe("running");
    answer.resolve("paid");
    expect(await gate.wait(id)).toMatchObject({ status: "executed", result: "paid" });
  });

  test.each([{ timeoutMs: -1 }, { timeoutMs: "5s" }, { timeout: 5 }])("refuses %j", async (options) => {
    await expect((await openGate()).recover(options)).rejects.toMatchObject({ code: "invalid_usage" });
  });
});

async function dueAtOf(gate, id) {
  return (await servicesOf(gate).ledger.action(id)).dueAt;
}
