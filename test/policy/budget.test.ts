import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LoadedFacts } from "../../src/core/facts.js";
import { defineTool } from "../../src/index.js";
import { policyFromData } from "../../src/policy/load.js";
import { check } from "../check/support.js";
import { ledgerPath, openGate } from "../support/gates.js";

const input = { type: "object", additionalProperties: true };
const tools = [
  defineTool({ name: "look", tier: 1, input, execute: ({ gives }) => gives }),
  defineTool({ name: "pay", tier: 2, repeat: "allow", input, execute: () => "paid" }),
];
const call = (gate, tool, args, tenant = "a") =>
  gate.propose({ session: "s", tool, args, principal: { id: "agent", tenant } });
const listOf = (length, item = (index) => (index % 997) + 0.25) => Array.from({ length }, (_, index) => item(index));

const QUADRATIC = "args.amounts.exists(a, a > args.amounts.sum() / 2)";
const amounts = listOf(3500);
const BOUND = "bounds.expressionSteps";

function evaluate(when, args, more = {}, work = { steps: 0 }) {
  const principal = { id: "a", tenant: "a", roles: [] };
  const situation = { tool: "t", tier: 1, principal, now: 0, session: "s", calls: new Map(), tainted: false, args };
  return policyFromData({ rules: [{ when, then: "deny" }], ...more }).rules[0].matches(situation, work);
}

describe("an expression", () => {
  const small = { bounds: { expressionSteps: 5000 } };
  const ARGS = {
    ten: listOf(10),
    list: listOf(4000),
    texts: listOf(4000, String),
    map: Object.fromEntries(listOf(1000, (index) => [`k${index}`, index])),
    text: "a".repeat(20_000),
    twin: "a".repeat(20_000),
    short: "a".repeat(1000),
    far: [1e300, 7e-300],
  };

  test.each([
    "args.list.all(x, true)",
    "args.ten.exists(x, x.missing)",
    "args.list.sum()",
    "args.list.min()",
    "-1 in args.list",
    "args.list == args.list.filter(x, true)",
    "args.list + args.list",
    "[args.list].flatten()",
    "args.list.distinct()",
    "size(args.map)",
    "args.map.values()",
    "args.map == {'a': 1}",
    "args.text in args.map",
    "args.text == args.twin",
    "args.text < args.twin",
    "args.text + 'a'",
    "args.text.upperAscii()",
    "args.short.split('a')",
    "args.short.lastIndexOf(args.short.substring(500))",
    "args.texts.join()",
    "args.short.matches('a{20}b')",
    "'a'.matches('a{1000}' + '')",
    "args.far[0] % args.far[1]",
  ])("pays for the size of its values: %s", (part) => {
    const when = `args.ten.all(i, size([${part}]) == 1)`;
    expect(() => evaluate(when, ARGS, small)).toThrow(BOUND);
  });

  test.each([
    ["a text", (name) => `${name} + ${name}`, "args.text", "size(v40) > 0"],
    ["a list", (name) => `${name} + ${name}`, "args.list", "size(v40) > 0"],
    ["a shared list", (name) => `[${name}, ${name}]`, "args.ten", "size(v40.distinct()) > 0"],
    ["an error", (name) => `${name} || ${name}`, "args.missing", "v40"],
  ])("cannot double %s without end", (_, double, v0, when) => {
    const define = { v0, ...Object.fromEntries(listOf(40, (index) => [`v${index + 1}`, double(`v${index}`)])) };
    expect(() => evaluate(when, ARGS, { define })).toThrow(BOUND);
  });

  test.each(["% || true", "!(% && false)", "[1, 2].exists(i, i == 2 || %)", "![1, 2].all(i, i == 1 && %)"])(
    "does not hide a spent budget in %s",
    (form) => expect(() => evaluate(form.replace("%", QUADRATIC), { amounts }, small)).toThrow(BOUND),
  );

  test("costs the same whether or not its pattern and zone are cached, and nothing for what it does not read", () => {
    const [first, second] = [{ steps: 0 }, { steps: 0 }];
    const args = { pattern: "^b+c{3}", zone: "Asia/Kathmandu" };
    const when = "'a'.matches(args.pattern) || now.getHours(args.zone) > 0";
    evaluate(when, args, {}, first);
    evaluate(when, { ...args, amounts }, {}, second);
    expect(first.steps).toBeGreaterThan(2000);
    expect(second).toEqual(first);
  });

  test.each([
    ["args.x.all(a, a > 0 && a * 2 < 5000)", () => listOf(100_000)],
    ["args.x.map(a, a * 1.19).sum() > 0", () => listOf(100_000)],
    ["args.x.all(to, to.matches('^[a-z.]+@example[.]com$'))", () => listOf(100_000, () => "ann.lee@example.com")],
    ["size(args.x.distinct()) == size(args.x)", () => listOf(100_000, String)],
    ["cel.bind(half, args.x.sum() / 2, args.x.all(a, a < half))", () => listOf(100_000)],
    ["!args.x.lowerAscii().contains('password')", () => "Some words. ".repeat(349_000)],
  ])("may pass once over the largest arguments: %s", (when, make) => expect(evaluate(when, { x: make() })).toBe(true));
});

describe("a rule past the budget", () => {
  const rule = { name: "outlier", tool: "pay", when: QUADRATIC, then: "allow" };
  const facts = { big: { from: "look", key: "result.id", when: "result.all.all(a, a < result.all.sum())" } };

  test("denies by name, and another tenant's calls go on beside it and beside a like fact", async () => {
    const store = ledgerPath();
    const policy = { facts, rules: [rule], limits: [{ max: 1000 }] };
    const [gate, other] = [await openGate({ tools, store, policy }), await openGate({ tools, store, policy })];
    const [costly, ...rest] = await Promise.all([
      call(gate, "pay", { amounts }),
      call(gate, "look", { gives: { id: "A1", all: amounts } }),
      ...[gate, other, gate, other].map((each, index) => call(each, "pay", { amounts: [index] }, "b")),
    ]);
    expect(rest.map(({ status, code }) => code ?? status)).toEqual(listOf(5, () => "executed"));
    expect(costly).toMatchObject({ status: "denied", code: "rule_error", rule: "outlier" });
    expect(costly.message).toMatch(/"outlier".* 1000000 steps .*bounds\.expressionSteps/);
  });

  test("denies in a policy's tests too", async () => {
    const tests = [{ tool: "pay", args: { amounts: listOf(200) }, expect: "denied", message: BOUND }];
    const report = await check({ rules: [rule], tests, bounds: { expressionSteps: 5000 } });
    expect(report).toMatchObject({ problems: [], tests: { passed: 1 } });
  });

  test("is the last to be evaluated, and many rules and sums share a budget", async () => {
    const bounds = { expressionSteps: 10_000 };
    const rules = listOf(2, () => ({ when: "args.amounts.sum() < 0", then: "deny" }));
    const limits = [{ sum: "args.amounts.sum()", max: 1e9 }];
    const under = async (policy) => call(await openGate({ tools, policy: { ...policy, bounds } }), "pay", { amounts });
    expect((await under({ rules, limits })).status).toBe("executed");
    expect((await under({ rules: [...rules, rules[0]], limits })).message).toContain("3 times the 10000 steps");
    expect((await under({ rules: [rule, { ...rule, name: "next" }] })).message).not.toContain("next");
  });

  test("a reason past the budget changes no verdict", async () => {
    const rules = [
      { then: "ask", reason: listOf(4, () => `\${${QUADRATIC}}`).join("") },
      { when: true, then: "allow" },
    ];
    const gate = await openGate({ tools, policy: { rules, bounds: { expressionSteps: 5000 } } });
    expect(await call(gate, "pay", { amounts })).toMatchObject({
      status: "pending",
      message: expect.stringContaining("????"),
    });
  });

  test("a costly rule is not run again for each fact that it asks for", async () => {
    const when = "args.amounts.sum() > 0 && !args.ids.all(id, id in facts.seen)";
    const seen = { from: "look", each: "result", key: "item" };
    const gate = await openGate({ tools, policy: { facts: { seen }, rules: [{ tool: "pay", when, then: "deny" }] } });
    const ids = listOf(10, String);
    await call(gate, "look", { gives: ids });
    const reruns = vi.spyOn(LoadedFacts.prototype, "widenedNeeds");
    onTestFinished(() => reruns.mockRestore());
    expect((await call(gate, "pay", { amounts: listOf(60_000), ids })).status).toBe("executed");
    expect(reruns).toHaveBeenCalledTimes(1);
  });
});

describe("a fact past the budget", () => {
  const value = "result.all.filter(a, a > result.all.sum() / 2).size()";
  const rules = [{ tool: "pay", when: "facts.outliers[?args.id].orValue(0) > 0", then: "deny" }];
  const policyWith = (outliers, expressionSteps = 5000) => ({
    facts: { outliers },
    rules,
    bounds: { expressionSteps },
  });
  const look = (gate, id, all) => call(gate, "look", { id, gives: { id, all } });
  const pay = async (gate, id) => (await call(gate, "pay", { id })).code ?? "paid";

  test.each([
    ["its key", { from: "look", key: "args.id", value }, "paid"],
    ["every key", { from: "look", key: "result.id", value }, "rule_error"],
    [
      "what an earlier source learnt",
      [
        { from: "look", key: "result.id", value: 0 },
        { from: "look", key: "result.id", value },
      ],
      "rule_error",
    ],
  ])("puts %s in doubt, until a later result gives it", async (_, source, other) => {
    const gate = await openGate({ tools, policy: policyWith(source) });
    for (const id of ["A", "B"]) await look(gate, id, [1, 1, 1]);
    expect(await pay(gate, "A")).toBe("paid");
    expect((await look(gate, "A", listOf(200))).status).toBe("executed");
    expect([await pay(gate, "A"), await pay(gate, "B")]).toEqual(["rule_error", other]);
    await look(gate, "A", [2, 2, 2]);
    expect(await pay(gate, "A")).toBe("paid");
  });

  test("is in doubt when learnt from history, and is learnt again under a higher bound", async () => {
    const [store, source] = [ledgerPath(), { from: "look", key: "result.id", value }];
    await look(await openGate({ tools, store }), "A", listOf(200));
    expect(await pay(await openGate({ tools, store, policy: policyWith(source) }), "A")).toBe("rule_error");
    expect(await pay(await openGate({ tools, store, policy: policyWith(source, 500_000) }), "A")).toBe("paid");
  });

  test("a result that is kept as it is costs no steps", async () => {
    const policy = {
      ...policyWith({ from: "look", key: "result.id" }, 100),
      rules: [{ tool: "pay", when: "size(facts.outliers.A.all) == 3500", then: "deny" }],
    };
    const gate = await openGate({ tools, policy });
    await look(gate, "A", amounts);
    expect(await pay(gate, "A")).toBe("rule");
  });
});

describe("a sum past the budget", () => {
  const limits = [{ name: "spend", sum: "args.amounts.filter(a, !(-a in args.amounts)).sum()", max: 3000 }];
  const ones = listOf(2100, () => 1);
  const used = async (gate) => (await gate.limits())[0].usage[0].used;

  test("denies", async () => {
    const outcome = await call(await openGate({ tools, policy: { limits } }), "pay", { amounts: ones });
    expect(outcome).toMatchObject({ code: "invalid_amount", rule: "spend", message: expect.stringContaining(BOUND) });
  });

  test.each(["history", "another policy"])(
    "fills the limit if it comes from %s, until it is measured",
    async (from) => {
      const store = ledgerPath();
      const open = (policy) => openGate({ tools, store, policy });
      const early = from === "history" ? undefined : await open({ limits });
      await early?.limits();
      expect((await call(await open({}), "pay", { amounts: ones })).status).toBe("executed");
      const outcome = await call(early ?? (await open({ limits })), "pay", { amounts: [1] });
      expect(outcome).toMatchObject({ code: "limit", message: expect.stringContaining(BOUND) });
      expect(await used(await open({ limits, bounds: { expressionSteps: 2_000_000 } }))).toBe("2100");
    },
  );

  test("is measured under its own policy's bound by a gate with a lower one", async () => {
    const store = ledgerPath();
    const high = await openGate({ tools, store, policy: { limits, bounds: { expressionSteps: 2_000_000 } } });
    await high.limits();
    const low = await openGate({ tools, store, policy: { bounds: { expressionSteps: 10 } } });
    await call(low, "pay", { amounts: ones });
    expect(await used(high)).toBe("2100");
  });
});
