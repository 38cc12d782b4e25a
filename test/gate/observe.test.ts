import { describe, expect, test } from "vitest";
import { z } from "zod";
import { describeAction } from "../../src/cli/output/describe.js";
import { site } from "../recovery/support.js";
import { pay, statusesOf } from "../support/calls.js";
import { deferred } from "../support/time.js";

const OBSERVE = { enforce: false, rules: [] };
const OPEN = { name: "open", then: "allow" };
const rule = (then, more) => ({ name: "draft", when: "args.amount > 5", then, ...more });
const limit = (more) => ({ name: "draft", sum: "args.amount", max: 5, ...more });
const open = (policy, tool) => site(policy).open(tool);

describe("a gate that observes", () => {
  test.each([
    ["tier 3", {}, {}, "asked", {}],
    ["tier 4, though a rule allows it", { rules: [OPEN] }, { tier: 4 }, "asked", {}],
    ["an ask rule", { rules: [rule("ask")] }, {}, "asked", { rule: "draft" }],
    ["a deny rule", { rules: [rule("deny")] }, {}, "denied", { rule: "draft", code: "rule" }],
    ["a rule's error", { rules: [rule("allow", { when: "args.x > 1" })] }, {}, "denied", { code: "rule_error" }],
    ["a limit", { limits: [limit()] }, {}, "denied", { rule: "draft", code: "limit" }],
    ["a sum's error", { limits: [limit({ sum: "args.x" })] }, {}, "denied", { code: "invalid_amount" }],
    ["minConfidence", {}, { tier: 2, minConfidence: 0.9 }, "asked", { rule: "minConfidence" }],
    ["spotCheck", {}, { tier: 2, spotCheck: 1 }, "asked", { rule: "spotCheck" }],
  ])("runs a call past %s, records why not, and tells the model nothing", async (_, policy, tool, wouldHave, why) => {
    const { gate, effects } = await open({ ...OBSERVE, ...policy }, tool);
    const { actionId, rule: deciding, ...outcome } = await gate.propose(pay());
    expect(outcome).toEqual({ status: "executed", message: "pay ran.", result: { receipt: 1 }, wouldHave });
    expect([deciding === "draft", effects.length]).toEqual([false, 1]);
    expect(await gate.get(actionId)).toMatchObject({ wouldHave, observed: { ...why, detail: expect.any(String) } });
    expect((await gate.verify()).ok).toBe(true);
  });

  test.each([
    ["the allowlist", { allowlist: [] }, {}, pay(), "denied"],
    ["read_only", { mode: "read_only" }, {}, pay(), "denied"],
    ["paths", {}, { paths: ["to"] }, pay(1, { to: "/etc/passwd" }), "denied"],
    ["invalid arguments", {}, {}, pay("much"), "invalid"],
    ["the policy's dry run", { dryRun: true }, {}, pay(), "previewed"],
    ["the caller's dry run", {}, {}, pay(1, { dryRun: true }), "previewed"],
    ["the caller's hold", { rules: [rule("deny")] }, {}, pay(10, { hold: true }), "pending"],
    ["a tool's own hold", {}, { hold: () => "It has changed" }, pay(), "pending"],
    ["a tool's caution", {}, { caution: () => "It is a secret" }, pay(), "pending"],
    ["a context that throws", {}, { context: () => Promise.reject(new Error("down")) }, pay(), "denied"],
  ])("is still stopped by %s", async (_, policy, tool, proposal, status) => {
    const { gate, effects } = await open({ ...OBSERVE, ...policy }, tool);
    const outcome = await gate.propose(proposal);
    expect([outcome.status, effects]).toEqual([status, []]);
    expect(outcome.message).not.toMatch(/draft|tier|would be held/);
  });

  test("is still stopped by a pause, and a rule still lifts a tool's caution", async () => {
    const { gate } = await open({ ...OBSERVE, rules: [OPEN] }, { caution: () => "It is a secret" });
    expect(await gate.propose(pay(1))).not.toHaveProperty("wouldHave");
    await gate.pause({ by: "lead" });
    expect(await gate.propose(pay(2))).toMatchObject({ status: "denied", code: "paused" });
  });

  test.each([
    ["a key", { key: ({ to }) => to }, {}],
    ["a request key", {}, { requestKey: "k" }],
    ["a redelivery", {}, { callId: "c" }],
  ])("runs nothing twice under %s", async (_, tool, more) => {
    const { gate, effects } = await open(OBSERVE, tool);
    expect(await statusesOf(gate, pay(1, more), pay(1, more))).toEqual(["executed", "duplicate"]);
    expect(effects).toHaveLength(1);
  });

  test("runs no live twin, no call that a person rejected, and no undone key unasked", async () => {
    const finish = deferred();
    const { gate, effects } = await open(OBSERVE, { execute: () => finish.promise });
    const twins = [gate.propose(pay(1)), gate.propose(pay(1))];
    await gate.reject((await gate.propose(pay(2, { hold: true }))).actionId, { by: "lead" });
    finish.resolve("paid");
    expect((await Promise.all(twins)).map(({ status }) => status)).toEqual(["executed", "duplicate"]);
    expect([(await gate.propose(pay(2))).status, effects.length]).toEqual(["rejected", 1]);

    const keyed = (await open(OBSERVE, { key: ({ to }) => to, undo: () => {} })).gate;
    await keyed.undo((await keyed.propose(pay())).actionId, { by: "lead" });
    expect((await keyed.propose(pay())).status).toBe("pending");
  });

  test.each([
    ["block", "duplicate"],
    ["ask_after_change", "duplicate"],
    ["ask", "asked"],
  ])("runs a match by arguments alone under repeat: %s", async (repeat, wouldHave) => {
    const { gate, effects } = await open({ ...OBSERVE, rules: [OPEN] }, { repeat });
    const [first, second] = [await gate.propose(pay()), await gate.propose(pay())];
    expect([first.wouldHave, second.wouldHave, effects.length]).toEqual([undefined, wouldHave, 2]);
    expect((await gate.get(second.actionId)).observed.repeats).toBe(first.actionId);
  });

  test("lists by wouldHave, which no text can forge, and masks its grounds", async () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the policy's own syntax
    const rules = [rule("deny", { reason: "Not to ${args.to}" }), { when: "args.amount == 1", then: "allow" }];
    const { gate } = await open({ ...OBSERVE, rules }, { sensitive: ["to"] });
    const session = '"wouldHave":"denied"';
    for (const amount of [1, 2, 2, 10]) await gate.propose(pay(amount, { session, to: "acct-secret-77" }));
    const listed = async (wouldHave) => (await gate.list({ wouldHave })).actions;
    expect((await listed(["asked", "duplicate"])).map((each) => each.wouldHave)).toEqual(["asked", "duplicate"]);
    expect(await listed("denied")).toMatchObject([{ args: { amount: 10 } }]);
    expect(JSON.stringify(await listed("denied"))).not.toContain("acct-secret-77");
    await expect(listed("deny")).rejects.toMatchObject({ code: "invalid_usage" });
  });
});

test("the command line marks a limit that was not enforced", async () => {
  const { gate } = await open({ rules: [OPEN], limits: [limit({ enforce: false })] });
  const action = await gate.get((await gate.propose(pay())).actionId);
  expect(String(describeAction(action))).toContain("draft, not enforced: 0 of 5");
});

describe("one rule or limit that observes", () => {
  const off = { enforce: false };
  const costly = "args.to.split('').all(a, args.to.split('').all(b, a + b != ''))";
  test.each([
    ["a deny", { rules: [OPEN, rule("deny", off)] }, "executed", "denied"],
    ["an ask", { rules: [OPEN, rule("ask", off)] }, "executed", "asked"],
    ["a limit", { limits: [limit(off)] }, "executed", "denied"],
    ["a deny beside the tier's hold", { rules: [rule("deny", off)] }, "pending", "denied"],
    ["an allow", { rules: [rule("allow", off)] }, "pending", undefined],
    ["an ask beside a deny", { rules: [rule("ask", off), { then: "deny" }] }, "denied", undefined],
    [
      "one that uses up the budget",
      { bounds: { expressionSteps: 30 }, rules: [rule("deny", { ...off, when: costly }), { ...OPEN, when: "true" }] },
      "executed",
      "denied",
    ],
  ])("%s changes no verdict", async (_, policy, status, wouldHave) => {
    const { gate } = await open(policy);
    const outcome = await gate.propose(pay());
    expect([outcome.status, outcome.wouldHave]).toEqual([status, wouldHave]);
    expect(outcome.message + outcome.rule).not.toContain("draft");
    const { rules, limits } = (await gate.get(outcome.actionId)).explanation;
    expect([...rules, ...limits].filter(({ enforce }) => enforce === false)).toMatchObject([{ name: "draft" }]);
  });

  test("asks for none of its approvers, and leaves duplicates alone", async () => {
    const { gate } = await open({ rules: [rule("ask", { ...off, approvers: { quorum: 2 } })] });
    expect((await gate.approve((await gate.propose(pay())).actionId, { by: "lead" })).status).toBe("executed");
    expect((await gate.propose(pay())).status).toBe("duplicate");
  });
});

describe("turning enforcement on", () => {
  test("keeps the counts and the duplicates that were seen, and says so", async () => {
    const policy = { rules: [OPEN], limits: [limit({ max: 25, window: "1h" })] };
    const place = site({ ...policy, enforce: false });
    const { gate } = await place.open();
    await statusesOf(gate, pay(10), pay(10));
    await gate.reload(policy);
    expect(await statusesOf(gate, pay(10), pay(6), pay(5))).toEqual(["duplicate", "denied", "executed"]);
    await gate.reload({ ...policy, enforce: false });
    expect(place.warnings).toEqual([expect.stringMatching(/is off/), expect.stringMatching(/Observe mode is on/)]);
  });

  const ship = (tier, more) => ({ ship: { external: true, tier, input: z.toJSONSchema(z.object({})), ...more } });
  test.each([
    ["its tier", { tools: ship(3) }, "pending"],
    ["a rule", { tools: ship(2), rules: [{ then: "deny" }] }, "denied"],
    ["minConfidence", { tools: ship(2, { minConfidence: 0.5 }) }, "pending"],
    ["being a duplicate", { tools: ship(2) }, "pending"],
  ])("stops at its claim what was let past %s and has not started", async (_, policy, status) => {
    const { gate } = await open({ ...OBSERVE, ...policy }, null);
    const propose = async () => (await gate.propose({ session: "s", tool: "ship", args: {} })).actionId;
    const first = await propose();
    const { claim } = await gate.claim(first, { by: "worker" });
    await gate.settle(first, { by: "worker", status: "executed", attempt: claim.attempt });
    await gate.wait(first);
    const id = policy.tools.ship.minConfidence
      ? (await gate.propose({ session: "other", tool: "ship", args: {} })).actionId
      : await propose();
    await gate.reload({ ...policy, version: "2" });
    expect(await gate.claim(id, { by: "worker" })).toMatchObject({ status });
    const action = await gate.get(id);
    expect([action.wouldHave, action.claimPolicy.version]).toEqual([undefined, "2"]);
  });
});

test("what was held before observing began still needs its votes, and its claim only observes", async () => {
  const rules = [rule("ask", { approvers: { quorum: 2 } })];
  const { gate, effects } = await open({ rules });
  const { actionId } = await gate.propose(pay());
  await gate.reload({ enforce: false, rules: [...rules, { name: "new", then: "deny" }] });
  expect([(await gate.propose(pay())).status, (await gate.approve(actionId, { by: "ann" })).status, effects]).toEqual([
    "pending",
    "pending",
    [],
  ]);
  expect(await gate.approve(actionId, { by: "bo" })).toMatchObject({ status: "executed", wouldHave: "denied" });
  expect((await gate.get(actionId)).observed.rule).toBe("new");
});
