import { AsyncLocalStorage } from "node:async_hooks";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { ToolError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { refundCall } from "./drivers/shop.js";
import { ALLOWED, DRIVERS, held, refunds, statuses } from "./support.js";

const approver = { by: "finance-lead" };
const calls = [refundCall()];
const patience = { timeout: 60_000 };
const firstHeld = (gate) => vi.waitUntil(async () => (await held(gate))[0], patience);
const lent = (gate, session = "chat") => gate.declarations("anthropic", { session }).map(({ name }) => name);

describe.each(DRIVERS)("%s", (name, driver) => {
  test.each(["report", "wait", "interrupt"])(
    "%s: an allowed call runs with its context, and gives its own result",
    async (onHold) => {
      const gate = await openGate({ policy: ALLOWED });
      const { effects, gated } = refunds(driver);
      const run = await driver.say({ tools: gated(gate, { onHold }), calls, user: "ada" });
      expect(run).toMatchObject({ paused: false, results: ['{"receipt":"R-1"}'] });
      expect(effects).toEqual([{ orderId: "A1", amount: 10, user: "ada" }]);
      expect((await gate.list({ status: "executed" })).actions).toMatchObject([{ callId: "call_1", session: "chat" }]);
      expect(lent(gate)).toEqual([]);
    },
  );

  test("takes the application's context and the tool's", async () => {
    const gate = await openGate({
      policy: { ...ALLOWED, rules: [{ when: "context.cap >= context.total", then: "allow" }] },
    });
    const settings = { refund: { context: ({ amount }) => ({ total: amount }) } };
    const tools = refunds(driver).gated(gate, { context: { cap: 50 }, settings });
    await driver.say({ tools, calls, user: "ada" });
    expect((await gate.list()).actions).toMatchObject([{ status: "executed", context: { cap: 50, total: 10 } }]);
  });

  test("a call on someone's behalf runs under a grant, without pausing the run", async () => {
    const gate = await openGate({ policy: { tools: ALLOWED.tools, approval: { grants: "1h" } } });
    const { effects, gated } = refunds(driver);
    await driver.say({ tools: gated(gate, { onBehalfOf: "cy" }), calls });
    const first = await firstHeld(gate);
    expect(first.onBehalfOf).toBe("cy");
    await gate.approve(first.id, { ...approver, grant: { for: "1h" } });
    const tools = gated(gate, { onHold: "interrupt" });
    const run = await driver.say({ tools, calls: [refundCall("c2", { orderId: "B2" })] });
    expect(run).toMatchObject({ paused: false, results: ['{"receipt":"R-2"}'] });
    expect([effects.length, lent(gate)]).toEqual([2, []]);
  });

  test("serves the gate's own tools", async () => {
    const { tool, effects } = recordingTool({ name: "bank.pay" });
    const gate = await openGate({ tools: [tool] });
    const [{ name: declared }] = gate.declarations("anthropic");
    const tools = driver.gateTools(gate, { session: "chat", onHold: "interrupt" });
    const { state } = await driver.say({
      tools,
      calls: [{ id: "c1", name: declared, args: { to: "x", amount: "5" } }],
    });
    await gate.approve((await firstHeld(gate)).id, approver);
    expect((await driver.wake({ tools, state })).results).toEqual(['{"receipt":1}']);
    expect(effects).toEqual([{ to: "x", amount: 5 }]);
  });

  test.each([
    ["failed", new ToolError("Card declined.")],
    ["failed", Object.assign(new Error("Card declined."), { status: 402 })],
    ["unknown", Object.assign(new Error("Bad gateway."), { status: 502 })],
    ["unknown", "plain text"],
  ])("a thrown error reaches the gate whole: %s for %s", async (status, error) => {
    const throwers = [
      () => {
        throw error;
      },
      () => new Promise((_, reject) => setImmediate(reject, error)),
    ];
    for (const execute of throwers) {
      const gate = await openGate({ policy: ALLOWED });
      const { results } = await driver.say({ tools: refunds(driver, { execute }).gated(gate), calls });
      expect(results[0]).toContain(`"status":"${status}"`);
      expect(results[0]).toContain(error.message ?? error);
      expect(await statuses(gate)).toEqual([status]);
    }
  });

  test("an error that the tool handles itself is no failure", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const execute = () => Promise.reject(new ToolError("First try.")).catch(() => "paid");
    expect((await driver.say({ tools: refunds(driver, { execute }).gated(gate), calls })).results).toEqual(["paid"]);
  });

  test.each(["report", "interrupt"])("%s: a bad call is the gate's to refuse, and is recorded once", async (onHold) => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(driver);
    const bad = [refundCall("c1", { amount: -1 }), refundCall("c2", { admin: true })];
    const { results } = await driver.say({ tools: gated(gate, { onHold }), calls: bad });
    expect(results).toEqual([expect.stringMatching(/invalid.*amount/), expect.stringMatching(/invalid.*admin/)]);
    expect([await statuses(gate), effects]).toEqual([["invalid", "invalid"], []]);
  });

  test("a transform is applied once, after a hold too", async () => {
    const gate = await openGate();
    const schema = z.object({ orderId: z.string(), amount: z.number().overwrite((amount) => amount * 100) });
    const { effects, gated } = refunds(driver, { schema });
    await driver.say({ tools: gated(gate), calls });
    await gate.approve((await firstHeld(gate)).id, approver);
    expect(effects).toEqual([{ orderId: "A1", amount: 1000 }]);
  });

  test("key and preview come from settings", async () => {
    const gate = await openGate();
    const settings = { refund: { key: ({ orderId }) => orderId, preview: ({ amount }) => `Refund ${amount}` } };
    const { gated } = refunds(driver);
    await driver.say({ tools: gated(gate, { settings }), calls });
    await driver.say({ tools: gated(gate, { settings, session: "other" }), calls: [refundCall("c2", { amount: 11 })] });
    expect((await gate.list()).actions).toMatchObject([
      { preview: { summary: "Refund 10" } },
      { code: "key_conflict" },
    ]);
  });

  test("an approval from elsewhere runs it on the timer, in the proposing call's context, with a live signal", async () => {
    const store = ledgerPath();
    const [gate, elsewhere] = [await openGate({ store }), await openGate({ store })];
    const request = new AsyncLocalStorage();
    const { effects, gated } = refunds(driver, { execute: (_, { signal }) => [request.getStore(), signal.aborted] });
    const ending = new AbortController();
    await request.run("first", () => driver.say({ tools: gated(gate), calls, user: "ada", signal: ending.signal }));
    ending.abort();
    const { id } = await firstHeld(gate);
    await elsewhere.approve(id, approver);
    expect(await elsewhere.wait(id)).toMatchObject({ status: "executed", result: ["first", false] });
    expect(effects).toMatchObject([{ user: "ada" }]);
    expect(lent(gate)).toEqual([]);
  });

  test("one principal's tool never runs another's action, nor gives away its result", async () => {
    const store = ledgerPath();
    const before = await openGate({ store });
    await driver.say({ tools: refunds(driver).gated(before, { principal: { id: "ada" } }), calls });
    await before.close();

    const gate = await openGate({ store });
    const [ada, bob] = [refunds(driver), refunds(driver)];
    const asBob = (call) => driver.say({ tools: bob.gated(gate, { principal: { id: "bob" } }), calls: [call] });
    await gate.approve((await firstHeld(gate)).id, approver);
    await asBob(refundCall("c2", { orderId: "B2" }));
    await asBob(refundCall("c3"));
    await gate.recover();
    expect(await statuses(gate)).toEqual(["approved", "pending"]);
    await driver.say({ tools: ada.gated(gate, { principal: { id: "ada" } }), calls });
    expect((await asBob(refundCall("c4"))).results).toEqual([expect.stringMatching(/duplicate(?!.*R-1)/)]);
    expect([ada.effects.length, bob.effects.length]).toEqual([1, 0]);
  });

  test("two callers in one session, at once, are each judged by their own settings", async () => {
    const gate = await openGate();
    const [guest, admin] = [refunds(driver), refunds(driver)];
    const ask = ({ gated }, id, tier) =>
      driver.say({
        tools: gated(gate, { principal: { id }, settings: { refund: { tier } } }),
        calls: [refundCall(id, { orderId: id })],
      });
    await Promise.all([ask(guest, "guest", 4), ask(admin, "admin", 2)]);
    expect([guest.effects.length, admin.effects.length, (await held(gate)).length]).toEqual([0, 1, 1]);
  });

  test("a held action is read by its own caller's schema, whoever has called since", async () => {
    const gate = await openGate();
    const [ada, bob] = ["ada", "bob"].map((id) =>
      refunds(driver, { schema: z.object({ orderId: z.string().startsWith(id) }) }),
    );
    const order = (orderId) => [{ id: orderId, name: "refund", args: { orderId } }];
    await driver.say({ tools: ada.gated(gate, { principal: { id: "ada" } }), calls: order("ada/A1") });
    const { id } = await firstHeld(gate);
    await driver.say({ tools: bob.gated(gate, { principal: { id: "bob" } }), calls: order("bob/B2") });
    await gate.approve(id, approver);
    expect([ada.effects, bob.effects]).toEqual([[{ orderId: "ada/A1" }], []]);
  });

  test("after a restart, a standalone tool runs without waiting for the agent", async () => {
    const store = ledgerPath();
    const { effects, gated } = refunds(driver);
    const before = await openGate({ store });
    await driver.say({ tools: gated(before), calls });
    await before.close();
    const gate = await openGate({ store });
    gated(gate, { settings: { refund: { standalone: true } } });
    const { id } = await firstHeld(gate);
    await gate.approve(id, approver);
    expect(await gate.wait(id)).toMatchObject({ status: "executed" });
    expect(effects).toHaveLength(1);
  });

  test("wait: the call returns with the decision, and the model hears of an edit or a rejection", async () => {
    const gate = await openGate();
    const { effects, gated } = refunds(driver);
    const edited = driver.say({ tools: gated(gate, { onHold: "wait" }), calls });
    await gate.approve((await firstHeld(gate)).id, { ...approver, args: { orderId: "A1", amount: 4 } });
    expect((await edited).results[0]).toMatch(/An approver changed the arguments.*R-1/);
    const rejected = driver.say({
      tools: gated(gate, { onHold: "wait" }),
      calls: [refundCall("c2", { orderId: "B2" })],
    });
    await gate.reject((await firstHeld(gate)).id, { ...approver, note: "Out of warranty" });
    expect((await rejected).results[0]).toContain("Out of warranty");
    expect(effects).toEqual([{ orderId: "A1", amount: 4 }]);
  });

  test("wait: the model hears an approval's note", async () => {
    const gate = await openGate();
    const run = driver.say({ tools: refunds(driver).gated(gate, { onHold: "wait" }), calls });
    await gate.approve((await firstHeld(gate)).id, { ...approver, note: "Just this once" });
    expect((await run).results[0]).toMatch(/Just this once.*R-1/s);
  });

  test("wait: an aborted run leaves the action held, and it can still run", async () => {
    const gate = await openGate();
    const { gated } = refunds(driver, { execute: (_, { signal }) => signal.throwIfAborted() });
    const ending = new AbortController();
    const run = driver.say({ tools: gated(gate, { onHold: "wait" }), calls, signal: ending.signal }).catch(() => {});
    const { id } = await firstHeld(gate);
    ending.abort();
    await run;
    expect((await gate.approve(id, approver)).status).toBe("executed");
  });

  test("the run's abort reaches a running tool", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const [started, ending] = [deferred(), new AbortController()];
    const execute = (_, { signal }) =>
      new Promise((_, reject) => started.resolve(signal.addEventListener("abort", () => reject(signal.reason))));
    const run = driver.say({ tools: refunds(driver, { execute }).gated(gate), calls, signal: ending.signal });
    await started.promise;
    ending.abort();
    await run.catch(() => {});
    await vi.waitUntil(async () => (await statuses(gate))[0] === "unknown", patience);
  });

  test("interrupt: a wake-up without an approval runs nothing", async () => {
    const gate = await openGate();
    const { effects, gated } = refunds(driver);
    const tools = gated(gate, { onHold: "interrupt" });
    const run = await driver.wake({ tools, state: (await driver.say({ tools, calls })).state });
    if (name === "langchain") expect(run.pauses).toMatchObject([{ actionId: (await firstHeld(gate)).id }]);
    else expect(run.results[0]).toContain('"status":"pending"');
    expect([await statuses(gate), effects]).toEqual([["pending"], []]);
  });

  test("interrupt: the agent hears of a failure during the pause, and a reused call id is then a new call", async () => {
    const gate = await openGate();
    const { gated } = refunds(driver, { execute: () => Promise.reject(new ToolError("Card declined.")) });
    const tools = gated(gate, { onHold: "interrupt" });
    const { state } = await driver.say({ tools, calls });
    await gate.approve((await firstHeld(gate)).id, approver);
    expect((await driver.wake({ tools, state })).results[0]).toContain("Card declined.");
    expect(await statuses(gate)).toEqual(["failed"]);
    expect((await driver.say({ tools, calls })).paused).toBe(true);
  });

  test.each([
    ["a rejection", 4, (gate, id) => gate.reject(id, { ...approver, note: "Not this one." }), "Not this one."],
    ["an approved read", 1, (gate, id) => gate.approve(id, approver), "R-1"],
  ])(
    "interrupt: woken days after %s, the agent hears of it and nobody is asked again",
    async (_, tier, decide, told) => {
      const clock = fakeClock();
      const gate = await openGate({ clock, policy: { rules: [{ tool: "refund", then: "ask" }] } });
      const tools = refunds(driver).gated(gate, { onHold: "interrupt", settings: { refund: { tier } } });
      const { state } = await driver.say({ tools, calls });
      await decide(gate, (await firstHeld(gate)).id);
      clock.advance("2d");
      expect((await driver.wake({ tools, state })).results).toEqual([expect.stringContaining(told)]);
      expect(await held(gate)).toEqual([]);
    },
  );

  test("interrupt: a call beside a held one is not run again by the wake-up", async () => {
    const rules = [{ name: "small", tool: "refund", when: "args.amount < 5", then: "allow" }];
    const gate = await openGate({ policy: { tools: { refund: { tier: 3, repeat: "allow" } }, rules } });
    const { effects, gated } = refunds(driver);
    const tools = gated(gate, { onHold: "interrupt" });
    const { state } = await driver.say({ tools, calls: [refundCall(), refundCall("c2", { amount: 1 })] });
    await gate.approve((await firstHeld(gate)).id, approver);
    expect((await driver.wake({ tools, state })).results).toHaveLength(2);
    expect(effects.map(({ amount }) => amount)).toEqual([1, 10]);
  });

  // LangChain's tools have no such setting.
  test.each(name === "langchain" ? [] : [true, ({ amount }) => amount > 5])(
    "a tool's own needsApproval becomes a hold",
    async (needsApproval) => {
      const gate = await openGate({ policy: ALLOWED });
      const tools = refunds(driver, { needsApproval }).gated(gate);
      for (const amount of [10, 1]) await driver.say({ tools, calls: [refundCall("c1", { amount })] });
      expect(await statuses(gate)).toEqual(["pending", needsApproval === true ? "pending" : "executed"]);
    },
  );

  test("sessions whose actions ended elsewhere are forgotten", async () => {
    const gate = await openGate();
    const { gated } = refunds(driver);
    const sessions = Array.from({ length: 20 }, (_, n) => `chat-${n}`);
    for (const session of sessions) {
      await driver.say({ tools: gated(gate, { session }), calls });
      await gate.reject((await firstHeld(gate)).id, approver);
    }
    expect(sessions.flatMap((session) => lent(gate, session)).length).toBeLessThanOrEqual(5);
  });

  test("misuse is named at once", async () => {
    const gate = await openGate();
    const { gated } = refunds(driver);
    expect(() => gated(Promise.resolve(gate))).toThrow("Is an await missing?");
    expect(() => gated(gate, { session: undefined })).toThrow("session: must be text");
    expect(() => gated(gate, { onHold: "interupt" })).toThrow('Did you mean "interrupt"?');
    expect(() => gated(gate, { settings: { refnud: {} } })).toThrow('Did you mean "refund"?');
    expect(() => gated(gate, { settings: { refund: { timeout: "soon" } } })).toThrow("timeout");
    expect(() => gated(gate, { tools: "refund" })).toThrow("tools must be");
    const hosted = { type: "hosted_tool", name: "search" };
    expect(() => gated(gate, { tools: name === "ai-sdk" ? { hosted } : [hosted] })).toThrow("cannot be gated");
    expect(driver.currentAction).toThrow("only inside a tool");
  });
});
