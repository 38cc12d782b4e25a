import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { changesBetween } from "../../inbox/src/edit/differences.js";
import { asInTextBox, retype } from "../../inbox/src/edit/draft.js";
import { defineTool } from "../../src/index.js";
import { openShop, postsTo } from "./support.js";

test("an edit is shown before it is sent, and a refused one changes nothing", async (context) => {
  const { visit, refund, effects, gate } = await openShop(context);
  const id = await refund();
  const page = await visit(`actions/${id}`);
  const sent = postsTo(page, "approve");
  const review = async (amount) => {
    await page.getByLabel("amount").fill(amount);
    await page.confirmButton("Review changes").click();
  };
  await page.button("Edit").click();
  await page.sees("In US dollars · A number, more than 0");
  await review("140.0");
  await page.sees("Nothing has changed yet.");
  await review("1,000");
  await page.sees("amount must be a plain number");
  await review("9007199254740993");
  await page.sees("amount has more digits than can be sent exactly.");
  await review("6000");
  expect(sent).toEqual([]);
  await page.confirmButton("Approve with changes").click();
  await page.sees(/The edit was refused.*daily-refunds/);
  expect(await gate.get(id)).toMatchObject({ status: "pending", edited: false });

  await page.confirmButton("Back").click();
  await page.getByRole("button", { name: /Set.*cause/ }).click();
  await page.getByRole("combobox", { name: "cause" }).selectOption("late");
  await review("70.5");
  expect(await page.locator("dialog .changes").innerText()).toMatch(/amount.*140.*70\.5.*cause.*not set.*late/s);
  await page.confirmButton("Approve with changes").click();
  await page.sees("Done. It ran.");
  await page.sees("How it differs from the model's version");
  expect(effects.map(({ args }) => args)).toEqual([{ orderId: "A1", amount: 70.5, cause: "late" }]);
});

test("where the schema turns dollars into cents, the form shows and takes dollars", async (context) => {
  const ran = [];
  const input = z.object({ amount: z.number().transform((dollars) => dollars * 100) });
  const tool = defineTool({ name: "pay", input, execute: (args) => ran.push(args) });
  const { visit, propose } = await openShop(context, { tools: [tool], policy: {} });
  const page = await visit(`actions/${await propose("pay", { amount: 140 })}`);
  await page.button("Edit").click();
  const amount = page.getByRole("dialog").getByLabel("amount");
  expect(await amount.inputValue()).toBe("140");
  await amount.fill("99");
  await page.confirmButton("Review changes").click();
  await page.confirmButton("Approve with changes").click();
  await page.sees("9900");
  expect(ran).toEqual([]);
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("Done. It ran.");
  expect(ran).toEqual([{ amount: 9900 }]);
});

test("values that were not touched are sent as they were, through the form and as JSON", async (context) => {
  const ran = [];
  const input = {
    type: "object",
    additionalProperties: true,
    properties: { lines: { type: "array", items: { $ref: "#/$defs/line" } }, card: { type: "string" } },
    $defs: { line: { type: "object", properties: { sku: { type: "string" } }, required: ["sku"] } },
  };
  const tool = defineTool({ name: "order", input, sensitive: ["card"], execute: (args) => ran.push(args) });
  const { visit, propose } = await openShop(context, { tools: [tool], policy: {} });
  const args = {
    lines: [{ sku: "first" }, { sku: "second" }],
    card: "4242 4242",
    letter: "one\r\ntwo\nthree\r\n",
    account: "12345678901234567890",
    largest: Number.MAX_SAFE_INTEGER,
    tiny: 1e-7,
    odd: { constructor: " \u200b\r", nothing: null, none: [] },
  };
  const page = await visit(`actions/${await propose("order", args)}`);
  await page.button("Edit").click();
  await page.getByLabel("letter", { exact: true }).fill("one\n2\nthree\n");
  await page.getByRole("button", { name: /Remove.*lines\[0\]$/ }).click();
  await page.getByRole("button", { name: /Add an item.*lines/ }).click();
  await page.getByLabel("sku").last().fill("third");

  await page.confirmButton("Edit as JSON").click();
  const box = page.getByLabel("Arguments as JSON");
  const text = await box.inputValue();
  await box.fill(text.replace("{", '{"tiny": 2,'));
  await page.confirmButton("Review changes").click();
  await page.sees("tiny appears twice.");
  await box.fill(text.replace("{", '{"added": true,'));
  await page.confirmButton("Review changes").click();
  await page.confirmButton("Approve with changes").click();
  await page.sees("Done. It ran.");
  const lines = [{ sku: "second" }, { sku: "third" }];
  expect(ran).toEqual([{ ...args, lines, letter: "one\r\n2\nthree\r\n", added: true }]);
});

test("one's own edit that needs a second person is no surprise", async (context) => {
  const { visit, refund } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  await page.button("Edit").click();
  await page.getByLabel("amount").fill("1400");
  await page.confirmButton("Review changes").click();
  await page.confirmButton("Approve with changes").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.sees("Your approval is recorded. It still needs 1 person");
  expect(await page.locator("article h1").innerText()).toBe("Refund $1,400 on order A1");
});

test("retyping gives what was typed, and keeps the line endings around it", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units) });
  const stored = text("a", "\n", "\r\n", "\r", "😀");
  fc.assert(
    fc.property(stored, stored, text("a", "b", "😁"), text("a", "\n"), (head, tail, word, typed) => {
      const whole = `${head}|${tail}`;
      expect(retype(whole, asInTextBox(whole))).toBe(whole);
      expect(retype(whole, asInTextBox(`${head}<${word}>${tail}`))).toBe(`${head}<${word}>${tail}`);
      expect(asInTextBox(retype(whole, typed))).toBe(typed);
    }),
    { seed: 5, numRuns: 2000 },
  );
});

test("two values differ exactly when a change is listed", () => {
  const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(json, json, (left, right) => {
      expect(changesBetween(left, structuredClone(left))).toEqual([]);
      if (changesBetween(left, right).length === 0) expect(left).toEqual(right);
    }),
    { seed: 5 },
  );
});
