import { expect, test } from "vitest";
import { marksOf } from "../../inbox/src/plan/marks.js";
import { totalsOf } from "../../inbox/src/plan/totals.js";

const stepsOf = (list) =>
  list.map(({ more, ...args }, position) => ({ id: position, tool: "pay", args, plan: { position }, ...more }));
const said = (summary) => ({ preview: { summary } });
const takes = (amount) => ({ explanation: { rules: [], limits: [{ name: "budget", amount }] } });

// biome-ignore format: a table
test.each([
  ["exactly", [{ amount: 0.1 }, { amount: "0.20" }], ["amount 0.3"]],
  ["beyond a double", [{ amount: "9007199254740993" }, { amount: 2 }], ["amount 9007199254740995"]],
  ["no id or rate", [{ orderId: 7, fee_id: 1, zip: 10115, feeRate: 2, unitPrice: 3, priceTotal: 4 }], ["priceTotal 4"]],
  ["what a limit sums", [{ n: 5, seat: 9, more: takes("5") }, { n: 6, seat: 6, more: takes("6") }], ["n 11"]],
  ["not what a limit counts", [{ seat: 1, more: takes("1") }], []],
  ["each currency apart", [{ amount: 1, currency: "usd" }, { amount: 2, currency: "EUR" }, { amount: 4, currency: "USD" }],
    ["amount 5 USD", "amount 2 EUR"]],
  ["nested, by any name", [{ m: { amount: 1, in: "JPY" } }, { m: { amount: 2, in: "GBP" } }], ["m.amount 1 JPY", "m.amount 2 GBP"]],
  ["by a numeric code", [{ amount: 1, currencyCode: 840 }, { amount: 2, currencyCode: 978 }], ["amount 1 840", "amount 2 978"]],
  ["by the preview's sign", [{ amount: 1, more: said("Pay $1") }, { amount: 2, more: said("Pay CA$2") }], ["amount 1 $", "amount 2 CA$"]],
  ["by the context, and not where that is silent", [{ amount: 1, more: { context: { currency: "CHF" } } }, { amount: 2 }], ["amount 1 CHF", "amount none"]],
  ["each tool apart", [{ amount: 1 }, { amount: 2, more: { tool: "charge" } }], ["amount 1", "amount 2"]],
  ["no masked amount", [{ amount: 1 }, { amount: "[masked]" }], ["amount none"]],
  ["no masked currency", [{ amount: 1, currency: "[masked]" }], ["amount none [masked]"]],
  ["no missing amount", [{ amount: 1 }, {}], ["amount none"]],
])("totals add up %s", (_, list, expected) => {
  const steps = stepsOf(list);
  expect(totalsOf(steps, steps).map(({ field, sum = "none", unit }) => `${field} ${sum} ${unit}`.trim())).toEqual(expected);
});

const usual = (n) => ({ order: `A${n}`, amount: 40 + n, cause: "late", to: `p${n}@shop.example`, currency: "USD" });
const ask = { explanation: { rules: [{ name: "large", then: "ask", reason: "Why." }], limits: [] } };

// biome-ignore format: a table
test.each([
  [{}, []],
  [{ amount: 440 }, ["Unusual amount: 10 times the typical 44"]],
  [{ amount: -40 }, ["Negative amount, which lowers the total"]],
  [{ amount: 6000, currency: "JPY" }, ["Unusual currency: JPY, where most have USD"]],
  [{ cause: undefined }, ["Unusual cause: none, where most have late"]],
  [{ to: "p@other.example" }, ["Unusual domain in to: other.example, where most have shop.example"]],
  [{ more: { tool: "erase", tier: 4 } }, ["Irreversible", "Another tool: erase"]],
  [{ more: { repeats: "act_1" } }, ["Repeats an earlier action"]],
  [{ more: ask }, ["Rule large: Why."]],
  [{ more: { ...takes("9"), verdict: { matched: ["budget"] } } }, ["Over the limit budget"]],
])("a step with %j is marked %j", (change, expected) => {
  const steps = stepsOf([...[1, 2, 3, 4, 5, 6, 7].map(usual), { ...usual(8), ...change }]);
  expect([...marksOf(steps).ofStep]).toEqual(expected.length > 0 ? [[7, expected]] : []);
});

test("an item that comes twice is marked twice, and what holds for all steps marks none", () => {
  const list = [1, 2, 3, 4].map((n) => ({ ...usual(n), order: `A${n % 3}`, more: { tier: 4 } }));
  const { ofAll, ofStep } = marksOf(stepsOf(list));
  expect(ofAll).toEqual(["Irreversible"]);
  expect(Object.fromEntries(ofStep)).toEqual({ 0: ["The same order as step 4"], 3: ["The same order as step 1"] });
});
