// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is the policy's own syntax
import { describe, expect, test } from "vitest";
import { OutcomeUnknownError } from "../../src/index.js";
import { pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const FRAUD = { name: "fraud", when: "context.risk > 0.8", then: "ask", reason: "The risk is ${context.risk}" };
const BLOCK = { name: "block", when: "context.risk > 0.95", then: "deny" };

/** A gate whose tool reads `known`, which a test may change. */
async function setUp(policy = { rules: [FRAUD, BLOCK] }, fields = {}, store = ledgerPath()) {
  const known = { risk: 0.1 };
  const { tool, effects } = recordingTool({ tier: 2, context: async () => ({ ...known }), ...fields });
  return { gate: await openGate({ tools: [tool], policy, store }), known, effects };
}

test("the tool's context is laid over the proposal's, and people see both", async () => {
  const { gate, known } = await setUp();
  known.risk = 0.9;
  const held = await gate.propose(pay(1, { context: { risk: 0, since: new Date(0) } }));
  expect(held).toMatchObject({ status: "pending", message: expect.stringContaining("The risk is [hidden].") });
  expect(await gate.get(held.actionId)).toMatchObject({
    context: { risk: 0.9, since: "1970-01-01T00:00:00.000Z" },
    explanation: { rules: [{ name: "fraud", reason: "The risk is 0.9." }] },
  });
});

test("a call with no context has an empty one", async () => {
  const { gate } = await setUp({ rules: [{ when: "has(context.vip)", then: "ask" }] }, { context: undefined });
  expect(await statusesOf(gate, pay(1), pay(2, { context: { vip: true } }))).toEqual(["executed", "pending"]);
});

test.each([["text"], [[1]], [null], [{ long: "x".repeat(200) }]])(
  "a proposal's context of %j throws",
  async (context) => {
    const { gate } = await setUp({ bounds: { argsBytes: 100 } });
    await expect(gate.propose(pay(1, { context }))).rejects.toMatchObject({ code: "invalid_usage" });
    expect((await gate.list()).actions).toEqual([]);
  },
);

describe("a context that fails", () => {
  test.each([
    ["throws", () => Promise.reject(new Error("No route to the scorer")), "No route to the scorer"],
    ["hangs", () => new Promise(() => {}), "no answer within 20ms"],
    ["gives nothing", () => {}, "it must be an object"],
  ])("closes the gate if it %s, and only people are told why", async (_, context, cause) => {
    const { gate, effects } = await setUp({}, { context, timeout: 20 });
    const outcome = await gate.propose(pay());
    expect([outcome.status, outcome.code, effects]).toEqual(["denied", "context_failed", []]);
    expect(outcome.message).not.toContain(cause);
    expect((await gate.get(outcome.actionId)).explanation.contextError).toContain(cause);
  });

  test("does not hide that the same call has run or waits, and stops a claim and an edit", async () => {
    let isDown = false;
    const { gate, effects } = await setUp({}, { tier: 3, context: () => (isDown ? Promise.reject("Down") : {}) });
    const [first, second] = [await gate.propose(pay(1)), await gate.propose(pay(2))];
    await gate.approve(first.actionId, { by: "ann" });
    await gate.wait(first.actionId);
    isDown = true;
    expect(await statusesOf(gate, pay(1), pay(2))).toEqual(["duplicate", "pending"]);
    await expect(gate.approve(second.actionId, { by: "ann", args: pay(3).args })).rejects.toThrow("Down");
    expect(await gate.approve(second.actionId, { by: "ann" })).toMatchObject({ code: "context_failed" });
    expect(effects).toHaveLength(1);
  });
});

describe("before a held action starts, the tool's context is read again", () => {
  test.each([
    [0.2, { status: "executed" }],
    [0.9, { status: "pending", code: "basis_changed", votes: [] }],
    [0.99, { status: "denied", code: "rule" }],
  ])("and a risk of %d leaves it %j", async (risk, expected) => {
    const { gate, known } = await setUp(undefined, { tier: 3 });
    const { actionId } = await gate.propose(pay(1, { context: { plan: "gold" } }));
    known.risk = risk;
    const { digest } = await gate.approve(actionId, { by: "ann" });
    expect(await gate.get(actionId)).toMatchObject({ ...expected, context: { risk, plan: "gold" } });
    if (expected.status === "pending")
      expect((await gate.approve(actionId, { by: "ann", digest })).status).toBe("executed");
    expect((await gate.verify()).ok).toBe(true);
  });

  test("and a key that it no longer gives is gone", async () => {
    const { gate, known } = await setUp(undefined, { tier: 3 });
    known.vip = true;
    const { actionId } = await gate.propose(pay());
    delete known.vip;
    await gate.approve(actionId, { by: "ann" });
    expect((await gate.get(actionId)).context).toEqual({ risk: 0.1 });
  });

  test("and a limit is charged what it then comes to", async () => {
    const limits = [{ sum: "args.amount * context.risk", max: 50 }];
    const { gate, known } = await setUp({ limits }, { tier: 3 });
    const [first, second] = [await gate.propose(pay(100)), await gate.propose(pay(101))];
    known.risk = 0.4;
    expect((await gate.approve(first.actionId, { by: "ann" })).status).toBe("executed");
    expect(await gate.approve(second.actionId, { by: "ann" })).toMatchObject({ status: "denied", code: "limit" });
    expect((await gate.limits())[0].usage).toEqual([{ used: "40", left: "10" }]);
  });

  test("but not before the safe retry of an attempt that may itself have changed it", async () => {
    const execute = () => {
      if (effects.length > 1) return;
      known.risk = 1;
      throw new OutcomeUnknownError("Lost");
    };
    const { gate, known, effects } = await setUp(
      { rules: [BLOCK], recovery: { backoff: "1ms" } },
      { retrySafe: true, execute },
    );
    expect((await gate.propose(pay())).status).toBe("executed");
  });
});

describe.each(["with", "without"])("an edit in a process %s the tool", (where) => {
  test.each([
    ["safe", "executed"],
    ["shady", "pending"],
    ["crook", "stopped"],
  ])("to a %s payee is judged by its own context: %s", async (to, expected) => {
    const [store, policy] = [ledgerPath(), { rules: [FRAUD, BLOCK] }];
    const context = (args) => ({ risk: { shady: 0.9, crook: 1 }[args.to] ?? 0 });
    const { gate, effects } = await setUp(policy, { tier: 3, context }, store);
    const editor = where === "with" ? gate : await openGate({ store, policy });
    const { actionId } = await gate.propose(pay());
    const refusal = await editor.approve(actionId, { by: "ann", args: { to, amount: 10 } }).catch((error) => error);
    await gate.recover();
    const { status } = await gate.get(actionId);
    expect(refusal.code === "edit_refused" || status === "denied" ? "stopped" : status).toBe(expected);
    expect(effects).toHaveLength(expected === "executed" ? 1 : 0);
  });
});

test("a prune erases the context", async () => {
  const { gate } = await setUp();
  await gate.propose(pay(1, { context: { plan: "gold" } }));
  await gate.prune({ by: "ann", session: "s1" });
  expect(JSON.stringify([await gate.list(), await gate.events()])).not.toMatch(/gold|risk/);
});

test("session.held counts the session's other held writes until they end", async () => {
  const rules = [
    { when: "args.amount > 100", then: "ask" },
    { when: "session.held > 0", then: "deny" },
  ];
  const { gate } = await setUp({ rules }, { execute: () => Promise.reject(new OutcomeUnknownError("Lost")) });
  const codeOf = async (...call) => (await gate.propose(pay(...call))).code;
  const first = await gate.propose(pay(200));
  expect([await codeOf(1), await codeOf(1, { session: "s2" })]).toEqual(["rule", "tool_error"]);
  await gate.reject(first.actionId, { by: "ann" });
  const { actionId } = await gate.propose(pay(201));
  expect((await gate.approve(actionId, { by: "ann" })).status).toBe("unknown");
  expect(await codeOf(2)).toBe("rule");
  await gate.resolve(actionId, { by: "ann", executed: true });
  expect(await codeOf(3)).toBe("tool_error");
});
