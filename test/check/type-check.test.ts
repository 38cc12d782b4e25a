import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadToolbox } from "../../src/check/toolbox.js";
import { typeCheck } from "../../src/check/type-check.js";
import { loadPolicy, policyFromData } from "../../src/policy/load.js";
import { check, moduleOf, object } from "./support.js";

const [string, number] = [{ type: "string" }, { type: "number" }];
const pay = object(
  {
    amount: number,
    to: string,
    currency: { enum: ["EUR", "USD"] },
    cap: { type: ["number", "null"] },
    items: { type: "array", items: object({ price: number, tax: number }, ["price"]) },
    labels: { type: "object", additionalProperties: string },
    how: { oneOf: [object({ kind: { const: "card" }, last4: string }), object({ kind: { const: "cash" } })] },
    tip: number,
    speed: { enum: ["slow", "fast"] },
    copies: { type: "number", default: 1 },
    address: { anyOf: [object({ zip: string }), { type: "null" }] },
  },
  ["amount", "to", "currency", "cap", "items", "labels", "how", "address"],
);
const TOOLS = { pay, look: object({ id: string }) };
const rule = (when, tool = "pay", more = {}) =>
  check({ rules: [{ name: "r", tool, when, then: "deny" }], ...more }, TOOLS);

describe("a condition", () => {
  test.each([
    ["args.amuont > 5", 'there is no args.amuont in pay. Did you mean "amount"? So the rule "r" can fail'],
    ["args['amuont'] > 5", "there is no args.amuont"],
    ["args.items.exists(i, i.prize > 5)", 'there is no args.items[].prize in pay. Did you mean "price"?'],
    ["args.items[0].prize > 5", "args.items[].prize"],
    ["args.address != null && args.address.zipp == ''", 'Did you mean "zip"?'],
    ["args.to.name == 'a'", "args.to is text"],
    ["int(now) > args.to", "args.to is text in pay, so it cannot be compared with a number"],
    ["args.amount > '5'", "args.amount is a number in pay, so it cannot be compared with text"],
    ["args.to < now", "cannot be compared with a timestamp"],
    ["args.to < args.amount", "args.to is text"],
    ["args.to * 2 > 1", "cannot take *"],
    ["args.amount == '5'", 'never equals "5"'],
    ["args.amount.startsWith('1')", "cannot take startsWith()"],
    ["size(args.amount) > 1", "cannot have a size"],
    ["args.amount", "cannot be a condition"],
    ["args.currency == 'eur'", 'args.currency is never "eur" in pay. It is one of "EUR", "USD".'],
    ["'eur' != args.currency", 'never "eur"'],
    ["args.currency in ['EUR', 'GBP']", 'never "GBP"'],
    ["args.?speed.orValue('none') == 'quick'", 'never "quick"'],
    ["cel.bind(a, args, a.amuont > 1)", "args.amuont"],
  ])("%s is a problem", async (when, message) => {
    expect(await rule(when)).toMatchObject({ problems: [expect.stringContaining(message)], warnings: [] });
  });

  test.each(["tool.name.matches(pattern)", "args.to.matches(pattern)"])("%s needs a valid pattern", async (when) => {
    const { problems } = await rule(when, "pay", { define: { pattern: "'('" } });
    expect(problems).toEqual([expect.stringMatching(/missing closing.*So the rule "r" can fail/)]);
  });

  test.each([
    ["args.tip > 5", "pay", "args.tip is optional in pay. Guard it"],
    ["has(args.tip) || args.tip > 5", "pay", "args.tip is optional"],
    ["args.items.all(i, i.tax > 5)", "pay", "args.items[].tax is optional"],
    ["args.how.last4 == '1'", "pay", "args.how.last4 is optional"],
    ["args.cap > 5", "pay", "args.cap may be null"],
    ["args.address.zip == ''", "pay", "args.address may be null"],
    ["has(args.address.zip)", "pay", "args.address may be null"],
    ["args.?address.zip.orValue('') == ''", "pay", "args.address may be null"],
    ["confidence < 0.5", "*", "confidence may be null"],
    ["args.amount > 5", "*", "there is no args.amount in look. So the rule"],
    ["has(args.tipp) && args.tipp > 1", "*", 'there is no args.tipp in pay, look. Did you mean "tip"?'],
    ["args.?tipp.orValue(0) > 1", "pay", "there is no args.tipp"],
    ["session.calls.lok == 0", "pay", 'no tool is named "lok". Did you mean "look"?'],
    ["tool.name in ['pay', 'lok']", "*", 'no tool is named "lok"'],
  ])("%s on %s is a warning", async (when, tool, message) => {
    expect(await rule(when, tool)).toMatchObject({ problems: [], warnings: [expect.stringContaining(message)] });
  });

  test.each([
    "has(args.tip) && args.tip > 5",
    "args.tip > 5 && has(args.tip)",
    "!has(args.tip) || args.tip > 5",
    "'tip' in args && args['tip'] > 5",
    "has(args.tip) ? args.tip > 5 : false",
    "args.?tip.orValue(0) > 5 && args.tip < 9",
    "args.?speed.orValue('none') == 'none'",
    "args.?address.?zip.orValue('') == '1'",
    "has(args.amount) && args.amount > 1.5",
    "tool.name == 'pay' && args.copies > 1 && args.labels.anything == 'a'",
    "tool.name == 'look' || args.cap != null && args.cap > 5",
    "tool.name.startsWith('p') ? args.amount > 1 : args.id == 'a'",
    "!tool.name.matches('^p') || args.amount > 1",
    "tool.tier < 4 && args.nothing",
    "tool.name != 'look' && args.how.kind == 'card' && args.how.last4 == '1'",
    "has(args.items) && args.items.filter(i, has(i.tax)).exists(j, j.tax > 1)",
    "has(args.items) && args.items.map(i, has(i.tax), i.tax).sum() > 1",
    "has(args.labels) && args.labels.exists(k, k.startsWith('a'))",
    "[{'x': 1}].exists(args2, args2.x == 1)",
    "confidence != null && confidence < 0.5",
  ])("%s raises no alarm", async (when) => {
    expect(await rule(when, "*")).toMatchObject({ problems: [], warnings: [] });
  });

  test.each([
    "has(args.items[0].tax) && args.items[0].tax > .5",
    "args.address != null && has(args.address.zip)",
    "int(now) > args.amount && string(now) > args.to && now.getHours('-05:00') > 3",
    "timestamp(args.to) > timestamp('2030-01-31T12:00:00.123456+00:00') && duration('1h') + now > now",
    "bytes(args.to) < br'\\' && int(uint(args.amount)) == 1 && args.?tip == optional.none()",
  ])("%s is accepted", async (when) => {
    expect(await rule(when)).toMatchObject({ problems: [], warnings: [] });
  });
});

test("reasons, sums, named expressions and facts are checked, each at its own line", async () => {
  const policy = `facts:
  seen: { from: look, key: args.idd }
define:
  has_tip: has(args.tip)
  total: args.amount + args.fee
  unused: args.nowhere
rules:
  - { tool: pay, when: has_tip && args.tip > total, then: ask, reason: "To \${args.too} $\${args.literal}" }
limits:
  - { tool: pay, sum: args.items, max: 1 }
`;
  const { problems, warnings } = await check(policy, TOOLS);
  expect(warnings).toEqual([]);
  expect(problems.map((line) => line.replace(/ in .*/, "")).sort()).toEqual([
    "p.yaml:10:18: limits[0].sum: args.items is a list",
    "p.yaml:2:23: facts.seen.key: there is no args.idd",
    "p.yaml:5:3: define.total: there is no args.fee",
    "p.yaml:6:3: define.unused: there is no args.nowhere",
    "p.yaml:8:64: rules[0].reason: there is no args.too",
  ]);
});

test.each(["% + %", "[%, %]"])("a name that doubles as %s is read in linear time", async (form) => {
  const define = { v0: form.startsWith("[") ? "1" : "args.amuont" };
  for (let line = 1; line <= 40; line++) define[`v${line}`] = form.replaceAll("%", `v${line - 1}`);
  const bound = Array.from({ length: 40 }, () => `cel.bind(v40, dyn(${form.replaceAll("%", "v40")}), `).join("");
  const { problems } = await rule(`args.to == v40 || ${bound}v40 == 1${")".repeat(40)}`, "pay", { define });
  expect(problems).toEqual([expect.stringMatching(/there is no args.amuont|never equals a list/)]);
});

test("rules see what a Standard Schema gives, and facts what its output does", async () => {
  const input = "z.object({ n: z.string().transform(Number), id: z.string().default(() => String(Math.random())) })";
  const output = "z.object({ rows: z.array(z.object({ id: z.string() })) })";
  const module = moduleOf(`{ name: "a", input: ${input}, output: ${output}, execute() {} }`);
  const policy = {
    module: "tools.mjs",
    facts: { rows: { from: "a", each: "result.rows", key: "item.idd" } },
    rules: [{ when: "args.n > 5 && args.id != ''", then: "deny" }],
  };
  expect(await check(policy, undefined, { module })).toMatchObject({
    problems: [expect.stringContaining('there is no result.rows[].idd in a. Did you mean "id"?')],
    warnings: [],
  });
});

test("nothing is certain of a glob while some tools are unseen, nor of a tool that takes extra keys", async () => {
  const mcpServers = { other: { command: "unused" } };
  expect(await rule("has(args.other)", "*", { mcpServers })).toMatchObject({ problems: [], warnings: [] });
  expect((await rule("args.other", "pay", { mcpServers })).problems).toHaveLength(1);
  expect((await rule("args.other", "pay", { tools: { pay: { extraArgs: "allow" } } })).problems).toEqual([]);
});

test("a condition that raises no alarm never errors, whichever optional fields a call has", async () => {
  const folder = (await check({}, { t: object({ a: number, b: number, c: { type: ["number", "null"] } }, ["c"]) }))
    .folder;
  const toolbox = await loadToolbox(await loadPolicy({}), { files: [`${folder}/tools.json`] });
  const atom = fc.constantFrom(
    ...["a", "b", "c", "d"].flatMap((key) => [`has(args.${key})`, `args.${key} > 1`]),
    ...["args.c != null", "args.c == null", "tool.name == 't'", "true", "false"],
  );
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      atom,
      tie("condition").map((one) => `!(${one})`),
      fc.tuple(tie("condition"), fc.constantFrom("&&", "||"), tie("condition")).map((parts) => `(${parts.join(" ")})`),
    ),
  }));
  const calls = [{}, { a: 0 }, { a: 2 }].flatMap((a) =>
    [{}, { b: 0 }, { b: 2 }].flatMap((b) => [null, 0, 2].map((c) => ({ ...a, ...b, c }))),
  );
  let quiet = 0;
  for (const when of fc.sample(condition, { seed: 4, numRuns: 300 })) {
    const policy = policyFromData({ rules: [{ when, then: "deny" }] });
    if (typeCheck(policy, toolbox).some(({ message }) => message.includes("can fail"))) continue;
    quiet += 1;
    const principal = { id: "a", tenant: "a", roles: [] };
    const situation = { tool: "t", tier: 4, principal, now: 0, session: "s", calls: new Map(), tainted: false };
    for (const args of calls) expect(() => policy.rules[0].matches({ ...situation, args }), when).not.toThrow();
  }
  expect(quiet).toBeGreaterThan(50);
});
