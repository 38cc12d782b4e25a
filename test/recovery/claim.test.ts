import { describe, expect, test } from "vitest";
import { z } from "zod";
import { openGate as openWithSeams } from "../../src/gate/open.js";
import { loadPolicy } from "../../src/policy/load.js";
import { pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { deferred, HOUR } from "../support/time.js";
import { eventually, site } from "./support.js";

describe("just before the claim", () => {
  test.each([
    ["a deny rule", {}, { rules: [{ when: "args.amount > 5", then: "deny" }] }],
    ["a rule that errors", {}, { rules: [{ when: "args.nothing > 5", then: "deny" }] }],
    ["the allowlist", {}, { allowlist: [] }],
    ["a refinement", { input: z.object({ to: z.string(), amount: z.number().refine((amount) => amount <= 5) }) }, {}],
  ])("%s that has changed since the hold denies it", async (_, fields, policy) => {
    const { open } = site();
    const { gate: first } = await open({ tier: 4 });
    const { actionId: id } = await first.propose(pay());
    await first.close();
    const { gate, effects } = await open({ tier: 4, ...fields }, policy);
    expect([(await gate.approve(id, { by: "lead" })).status, effects]).toEqual(["denied", []]);
  });

  test("a changed basis asks again, with the new preview, no votes and a new digest", async () => {
    let balance = 100;
    const preview = () => ({ summary: `Balance ${balance}`, basis: { balance } });
    const { gate, effects } = await site().open({ tier: 4, preview });
    const { actionId: id, digest } = await gate.propose(pay());
    balance = 12;
    expect(await gate.approve(id, { by: "lead", digest })).toMatchObject({ status: "pending", code: "basis_changed" });
    const reopened = await gate.get(id);
    expect(reopened).toMatchObject({ votes: [], preview: { summary: "Balance 12" } });
    await expect(gate.approve(id, { by: "lead", digest })).rejects.toMatchObject({ code: "stale_digest" });
    expect(effects).toEqual([]);
    expect((await gate.approve(id, { by: "lead", digest: reopened.digest })).status).toBe("executed");
  });

  test("a changed summary over the same basis does not", async () => {
    let looks = 0;
    const { gate } = await site().open({ tier: 4, preview: () => ({ summary: `Look ${++looks}`, basis: 1 }) });
    expect((await gate.approve((await gate.propose(pay())).actionId, { by: "lead" })).status).toBe("executed");
    expect(looks).toBe(2);
  });

  test("a basis that cannot be read runs nothing", async () => {
    let looks = 0;
    const preview = () => (++looks === 1 ? { summary: "Pay", basis: 1 } : Promise.reject(new Error("down")));
    const { gate, effects } = await site().open({ tier: 4, preview });
    const outcome = await gate.approve((await gate.propose(pay())).actionId, { by: "lead" });
    expect([outcome.code, effects]).toEqual(["preview_failed", []]);
  });
});

test("a gate that stalls between its claim and the call, past lease and timeout, does not call the tool", async () => {
  const { tool, effects } = recordingTool({ tier: 2 });
  let now = 0;
  const wrapStore = (store) => ({
    ...store,
    transact: (needs, step) =>
      store.transact(needs, step).finally(() => {
        if (needs.session) now += HOUR;
      }),
  });
  const options = { tools: [tool], store: ledgerPath(), clock: { now: () => now } };
  const gate = await openWithSeams(await loadPolicy(undefined), options, { wrapStore, upkeep: false });
  const outcome = await gate.propose(pay()).finally(() => gate.close());
  expect([outcome.status, outcome.code, effects]).toEqual(["failed", "not_started", []]);
});

describe("pause", () => {
  const of = (tenant, amount) => pay(amount, { principal: { id: "agent", tenant } });

  test.each([
    [{}, ["denied", "denied"]],
    [{ tenant: "a" }, ["denied", "executed"]],
    [{ tool: "pa*" }, ["denied", "denied"]],
    [{ tool: "other" }, ["executed", "executed"]],
    [{ tenant: "b", tool: "pay" }, ["executed", "denied"]],
  ])("of %j is obeyed by another gate", async (scope, statuses) => {
    const { open } = site();
    const [{ gate }, { gate: operator }] = [await open(), await open(null)];
    await operator.pause({ by: "ops", ...scope });
    expect(await statusesOf(gate, of("a", 1), of("b", 1))).toEqual(statuses);
    await operator.resume({ by: "ops", ...scope });
    expect(await statusesOf(gate, of("a", 2), of("b", 2))).toEqual(["executed", "executed"]);
  });

  test("is obeyed by a process that was already running", async () => {
    const store = ledgerPath();
    const runner = startProgram(`
      const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => 1 })];
      const gate = await createGate({ tools, store: ${JSON.stringify(store)} });
      for (let n = 0, code; code !== "paused"; n++) {
        ({ code } = await gate.propose({ session: "s1", tool: "pay", args: { n } }));
        console.log(code ?? "ran");
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      await gate.close();`);
    await eventually(runner.output).toContain("ran");
    const gate = await openGate({ store });
    await gate.pause({ by: "ops" });
    expect((await runner.ended).code).toBe(0);
    const events = await gate.events();
    const later = events.slice(events.findIndex(({ type }) => type === "paused") + 1);
    expect(later.filter(({ type }) => type === "proposed").map(({ code }) => code)).toEqual(["paused"]);
  });

  test("keeps an approval until resume, or until it expires", async () => {
    const { open, advance } = site({ approval: { expires: "2h" } });
    const { gate, effects } = await open({ tier: 4 });
    const early = await gate.propose(pay(1));
    advance(HOUR);
    const late = await gate.propose(pay(2));
    await gate.pause({ by: "ops" });
    for (const { actionId } of [early, late]) {
      expect((await gate.approve(actionId, { by: "lead" })).status).toBe("approved");
    }
    advance(HOUR);
    await gate.recover();
    expect(effects).toEqual([]);
    await gate.resume({ by: "ops" });
    expect((await gate.wait(late.actionId)).status).toBe("executed");
    expect([(await gate.get(early.actionId)).status, effects.length]).toEqual(["expired", 1]);
  });

  test("lets a running action finish, and tells the model why a new one is refused", async () => {
    const answer = deferred();
    const { gate, effects } = await site().open({ execute: () => answer.promise });
    const running = gate.propose(pay(1));
    await eventually(() => effects.length).toBe(1);
    await gate.pause({ by: "ops", reason: "Bank outage" });
    expect(await gate.propose(pay(2))).toMatchObject({ code: "paused", message: expect.stringContaining("outage") });
    answer.resolve();
    expect((await running).status).toBe("executed");
    expect(await statusesOf(gate, pay(1))).toEqual(["duplicate"]);
  });

  test("resume lifts exactly one scope, and each change is one event", async () => {
    const { gate } = await site().open();
    for (const scope of [{}, {}, { tool: "pay" }]) await gate.pause({ by: "ops", ...scope });
    await gate.resume({ by: "ops", tenant: "default" });
    expect(await gate.resume({ by: "ops" })).toMatchObject([{ tool: "pay", by: "ops" }]);
    expect((await gate.events()).map(({ type }) => type)).toEqual(["paused", "paused", "resumed"]);
    expect([await statusesOf(gate, pay()), (await gate.verify()).ok]).toEqual([["denied"], true]);
  });
});

describe("close", () => {
  test("refuses new calls while it waits, and leaves what outlasts its bound to the next gate", async () => {
    const { open, advance } = site();
    const { gate, effects } = await open({ execute: () => new Promise(() => {}) });
    void gate.propose(pay());
    await eventually(() => effects.length).toBe(1);
    const closed = gate.close({ timeoutMs: 20 });
    await expect(gate.propose(pay(2))).rejects.toMatchObject({ code: "gate_closed" });
    await closed;
    advance(HOUR);
    expect(await statusesOf((await open()).gate, pay())).toEqual(["unknown"]);
  });

  test("starts no further attempt", async () => {
    const answer = deferred();
    const { gate, effects } = await site().open({ retrySafe: true, execute: () => answer.promise });
    const outcome = gate.propose(pay());
    await eventually(() => effects.length).toBe(1);
    const closed = gate.close();
    answer.reject(new Error("502"));
    await closed;
    expect([(await outcome).status, effects.length]).toEqual(["unknown", 1]);
  });
});
