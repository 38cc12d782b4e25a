import { describe, expect, test } from "vitest";
import { openGate } from "../support/gates.js";
import { gateWith } from "../tools/support.js";

const input = { type: "object" };
const ARGS = {
  n: 3,
  dime: 0.1,
  price: "0.20",
  text: "abc",
  list: [1, 2, 3],
  odd: { constructor: "x", none: null },
  empty: "",
  soon: "as soon as you can 1",
  leap: "2030-02-30T12:00:00Z",
  precise: "2030-01-31T12:00:00.123456+00:00",
  rows: [{ x: 1 }],
  stall: `${"a".repeat(5000)}!`,
};

async function outcomeUnder(rules, rest = {}, tier = 1) {
  const { call } = await gateWith({ input, tier }, { policy: { rules } });
  return call(ARGS, { principal: { id: "ann", tenant: "acme", roles: ["clerk"] }, confidence: 0.8, ...rest });
}

describe("a condition", () => {
  test.each([
    "args.n == 3 && 3 == args.n && args.n == 3.0 && args.n != 4",
    "args.n in [1, 3] && !(args.n in [1.5, 2]) && 3 in args.list",
    "args.n + 1 == 4 && 1 - args.n == -2 && args.n * 2.0 == 6 && args.n / 2 == 1.5",
    "args.n % 2 == 1 && args.n % 2.5 == 0.5 && args.n * -1.5 == -4.5 && args.n + 1e1 == 13",
    "args.n > 2 && args.n <= 3 && args.dime < 1 && size(args.list) > 2.5",
    "double(args.n) == 3 && double(args.n) in [3] && double(args.n) != 4 && int(args.n) == 3.0",
    "args.dime + 0.2 == 0.3 && args.dime * 3 == 0.3 && double(args.price) + double(args.dime) == 0.3",
    "(args.n > 2 ? 1.5 : 0) > 1 && args.list == [1, 2, 3] && args.list.exists(x, x * 1.5 == 3)",
    "args.text.matches('^a') && (args.text) . matches('(?i)C$') && matches(args.text, 'b')",
    "'😀 1.5 matches'.matches('1.5') && args.text != '.matches(1.5)'",
    "!args.stall.matches('^(a+)+$') && ![args.stall].exists(s, matches(s, '^(a+)+$'))",
    "has(args.n) && !has(args.missing) && has(args.odd.none) && args.?missing.orValue(0) == 0",
    "args.odd.constructor == 'x' && !has(args.constructor) && args.odd.none == null",
    "size(args.list) == args.n && args.text.size() == 3",
    "now > timestamp('2020-01-01T00:00:00Z') && now - duration('1h') < now && now.getHours('Asia/Tokyo') < 24",
    `duration('30d') == duration('720h') && duration("1w1d12h") == duration('204h')`,
    "session.id == 's' && session.calls.pay == 0 && session.calls['other'] == 0 && session.calls.constructor == 0",
    "'clerk' in principal.roles && principal.id == 'ann' && principal.tenant == 'acme'",
    "confidence > 0.5 && confidence < 1",
    "tool.name == 'pay' && tool.tier == 1",
    "timestamp(args.precise) > timestamp('2030-01-31T12:00:00.123Z') && int(now) > 1500000000",
    "has(args.rows[0].x) && !has(args.rows[0].y)",
  ])("holds: %s", async (when) => {
    expect(await outcomeUnder([{ when, then: "deny" }])).toMatchObject({ status: "denied", code: "rule" });
    expect((await outcomeUnder([{ when: `!(${when})`, then: "deny" }])).status).toBe("executed");
  });

  test("sees no roles and a null confidence where none are given", async () => {
    const rules = [{ when: "size(principal.roles) == 0 && confidence == null", then: "ask" }];
    expect((await outcomeUnder(rules, { principal: undefined, confidence: undefined })).status).toBe("pending");
  });

  test("counts the session's earlier calls", async () => {
    const { call } = await gateWith(
      { input },
      { policy: { rules: [{ when: "session.calls.pay >= 2", then: "deny" }] } },
    );
    const statuses = [];
    for (const session of ["a", "a", "a", "b"]) statuses.push((await call({}, { session })).status);
    expect(statuses).toEqual(["executed", "executed", "denied", "executed"]);
  });

  test.each([
    ["args.missing > 1", /No such key: missing/],
    ["args.text > 1", /overload/],
    ["args.n", /neither true nor false/],
    ["args.n % 0 == 1", /Division by zero/],
    ["timestamp(args.soon) < now", /timestamp\(\) takes a real date/],
    ["timestamp(args.leap) > timestamp(0)", /timestamp\(\) takes a real date/],
    ["int(args.empty) < 100", /not a whole number/],
    ["args.n.matches('a')", /double\.matches\(string\)/],
  ])("that errors denies, even in an allow rule: %s", async (when, message) => {
    const outcome = await outcomeUnder([{ then: "allow" }, { name: "faulty", when, then: "allow" }]);
    expect(outcome).toMatchObject({ status: "denied", code: "rule_error", rule: "faulty" });
    expect(outcome.message).toMatch(message);
  });

  test.each([
    ["arg.n > 1", /Did you mean "args"\?/],
    ["args.n = 1", /operators are ==/],
    ["args.n > 1 and true", /operators are ==, &&/],
    ["args.currency == USD", /Put text in quotes/],
    ["principal.role == 'a'", /No such key: role/],
    ["size(args)", /gives int, not true or false/],
    ["args.text.matches('(?=a)')", /regexp/],
    ["duration('3 days') > duration('1h')", /3 days/],
    ["now > timestamp('soon')", /timestamp/],
    ["now > timestamp('2030-02-30T12:00:00Z')", /2030-02-30.*a real date/],
    ["now > date('31/01/2030')", /date\(\) takes/],
    ["now.getHours('Europe/Pariss') > 3", /Europe\/Pariss/],
    ["!has(session.calls.look)", /Compare the count with 0/],
    ["!('look' in session.calls)", /Compare the count with 0/],
  ])("that cannot work opens no gate: %s", async (when, message) => {
    const opening = openGate({ policy: { rules: [{ when, then: "deny" }] } });
    await expect(opening).rejects.toMatchObject({ code: "invalid_policy", message: expect.stringMatching(message) });
  });
});

test.each([
  ["denied", ["allow", "ask", "deny"]],
  ["pending", ["allow", "ask", "allow"]],
  ["executed", ["allow", "allow", "allow"]],
])("a tier 3 call is %s under %j, in any order", async (status, [a, b, c]) => {
  for (const order of [
    `${a} ${b} ${c}`,
    `${a} ${c} ${b}`,
    `${b} ${a} ${c}`,
    `${b} ${c} ${a}`,
    `${c} ${a} ${b}`,
    `${c} ${b} ${a}`,
  ]) {
    const rules = order.split(" ").map((then) => ({ then }));
    expect((await outcomeUnder(rules, {}, 3)).status).toBe(status);
  }
});

test.each([
  ["*", "files/read.v2", true],
  ["get_*", "get_order", true],
  ["get_*", "forget_order", false],
  ["{get,list}_*", "list_orders", true],
  ["[!g]*", "get_order", false],
  ["stock.move", "stock_move", false],
  ["pay", "Pay", false],
  [["refund", "pa?"], "pay", true],
])("whether %j covers %s", async (tool, name, covers) => {
  const { call } = await gateWith({ name, input }, { policy: { rules: [{ tool, then: "deny" }] } });
  // A near miss disables the tool, but its rule does not apply.
  expect((await call({})).code === "rule").toBe(covers);
});

describe("a sum", () => {
  const limited = (sum) => gateWith({ input }, { policy: { limits: [{ sum, max: 0.3 }] } });

  test.each([
    ["args.price * args.qty", { price: 0.1, qty: 3 }],
    ["args.total - args.paid", { total: 300.3, paid: 300 }],
    ["args.amount", { amount: "0.30" }],
  ])("is exact: %s", async (sum, args) => {
    const { call } = await limited(sum);
    expect((await call(args)).status).toBe("executed");
    expect(await call(args)).toMatchObject({ status: "denied", code: "limit" });
  });

  test.each([[-1], ["-1"], ["1,200"], [null], [true], [[1]], [undefined]])("denies the amount %j", async (amount) => {
    const { call } = await limited("args.amount");
    expect(await call({ amount })).toMatchObject({ status: "denied", code: "invalid_amount" });
  });
});
