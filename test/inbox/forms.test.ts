import fc from "fast-check";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { inPlainWords } from "../../inbox/src/data/plain-words.js";
import { changesBetween } from "../../inbox/src/edit/differences.js";
import { finishArguments, rebase, Typed } from "../../inbox/src/edit/draft.js";
import { readDiff, withoutCrlf } from "../../inbox/src/parts/diff-lines.js";
import { defineTool } from "../../src/index.js";
import { openGate } from "../support/gates.js";
import { openShop } from "./support.js";

const SHIPMENT = z.object({
  code: z.string(),
  remark: z.string(),
  weight: z.number().positive(),
  queue: z.string().nullable(),
  labels: z.record(z.string(), z.number()),
  speed: z.union([z.enum(["slow", "fast"]), z.literal("overnight")]),
  limit: z.union([z.literal("none"), z.number()]),
  to: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("home"), name: z.string(), street: z.string() }),
    z.object({ kind: z.literal("locker"), name: z.string(), number: z.int() }),
  ]),
  currency: z.string().default("USD"),
  items: z.array(z.string()),
  delivery_instructions_reference: z.string(),
  delivery_instructions: z.object({ contactPreferences: z.object({ notification_channel: z.string() }) }),
});

const ARGS = {
  code: "E0",
  remark: "Fragile",
  weight: 2,
  queue: "main",
  labels: { floor: 1 },
  speed: "slow",
  limit: "none",
  to: { kind: "home", name: "Depot", street: "1 Main St" },
  items: ["bolt", "nut", "washer", "screw"],
  delivery_instructions_reference: "Leave it at the door, under the mat",
  delivery_instructions: { contactPreferences: { notification_channel: "one\r\ntwo\r\n" } },
};

test("the form can give each kind of value, and its review marks just what changed", async (context) => {
  const ran = [];
  const execute = (args) => ran.push(args);
  const tool = defineTool({ name: "ship", tier: 4, input: SHIPMENT, preview: () => "Ship the parts", execute });
  const { visit, propose } = await openShop(context, { tools: [tool], policy: {} });
  const page = await visit(`actions/${await propose("ship", ARGS)}`, {}, { viewport: { width: 320, height: 480 } });
  const field = (name) => page.getByLabel(name, { exact: true });
  const link = (name) => page.getByRole("button", { name });

  await page.sees("notification_channel");
  const brokenWords = (names) =>
    names.flatMap((name) =>
      [...name.childNodes].flatMap((word) => {
        const range = document.createRange();
        range.selectNodeContents(word);
        return range.getClientRects().length > 1 ? word.textContent : [];
      }),
    );
  expect(await page.locator(".call dt bdi").evaluateAll(brokenWords)).toEqual([]);
  expect(await page.locator(".call mark").count()).toBe(0);

  await page.button("Edit").click();
  await page.sees('Default: "USD"');
  await field("code").fill("E2\n");
  expect(await field("code").inputValue()).toBe("E2");
  await field("code").fill("E1");
  await field("code").press("Enter");
  await field("remark").press("End");
  await field("remark").press("Shift+Enter");
  await field("remark").pressSequentially("Up");
  await link(/Make null.*queue/).click();
  await field("A new key in labels").fill("room ");
  await field("A new key in labels").press("Enter");
  await field("room").fill("１２");
  await field("speed").selectOption("overnight");
  await field("Kind of limit").selectOption("a number");
  await field("limit").fill("7");
  await field("Kind of to").selectOption("locker");
  await field("number").fill("9");
  await link(/Remove.*items\[1\]/).dblclick();
  await field("weight").fill("0");
  await page.confirmButton("Review changes").click();
  await page.confirmButton("Approve with changes").click();
  await page.sees("weight: must be more than 0.");
  await page.confirmButton("Back").click();
  await field("weight").fill(".5");
  await field("Item 3").scrollIntoViewIfNeeded();
  await page.confirmButton("Review changes").click();

  const review = page.locator(".dialog-body");
  await page.confirmButton("Approve with changes").waitFor();
  expect(await review.evaluate((body) => [body.scrollTop, body.scrollHeight > body.clientHeight])).toEqual([0, true]);
  const said = await review.innerText();
  expect(said).toMatch(/^Ship the parts\s+It is irreversible.*items › item 2\s+removed\s+nut.*can no longer decide/s);
  expect(said).not.toMatch(/bolt|washer/);
  await page.confirmButton("Approve with changes").click();
  await page.sees("Done. It ran.");
  expect(ran).toEqual([
    {
      ...ARGS,
      code: "E1",
      remark: "Fragile\nUp",
      weight: 0.5,
      queue: null,
      labels: { floor: 1, room: 12 },
      speed: "overnight",
      limit: 7,
      to: { kind: "locker", name: "Depot", number: 9 },
      currency: "USD",
      items: ["bolt", "washer", "screw"],
    },
  ]);
});

test("a number is read as keyboards type it, and nothing doubtful is guessed", () => {
  const read = (text) => finishArguments({ n: new Typed("number", text) }).n;
  expect([".5", "-.5", "5.", "+5", "１２．５", "１。５", "−3", "٤٢", "۴٫۵", " 7　"].map(read)).toEqual([
    0.5, -0.5, 5, 5, 12.5, 1.5, -3, 42, 4.5, 7,
  ]);
  for (const text of ["", ".", "1,000", "１，５", "10²", "+-5", "1.2.", "1 000", "0x10"])
    expect(() => read(text), text).toThrow("must be a plain number");
});

test("a list's changes name the items, and applying them gives the new list", () => {
  expect(changesBetween([{ n: 1 }, { n: 2 }, "a", "b"], [{ n: 1 }, { n: 3 }, "a", "new", "b"])).toEqual([
    { path: [1, "n"], before: 2, after: 3 },
    { path: [3], after: "new" },
  ]);
  const list = fc.array(fc.nat(4));
  fc.assert(
    fc.property(list, list, (before, after) => {
      const changes = changesBetween(before, after);
      const isRemoved = (index) => changes.some((change) => change.after === undefined && change.path[0] === index);
      const applied = before.filter((_, index) => !isRemoved(index));
      for (const { path, before: old, after: item } of changes)
        if (item !== undefined) expect(applied.splice(path[0], old === undefined ? 0 : 1, item)[0]).toBe(old);
      expect(applied).toEqual(after);
    }),
    { seed: 5, numRuns: 1000 },
  );
});

test("a draft that is carried over keeps the person's changes, and takes the colleague's others", () => {
  const base = { mine: 1, theirs: 1, both: 1, dropped: 1, gone: 1, deep: { a: 1, b: 1 } };
  const unfinished = new Typed("number", "1,");
  const draft = { mine: unfinished, theirs: new Typed("number", "1"), both: 2, gone: 1, deep: { a: 2, b: 1 } };
  const newer = { mine: 1, theirs: 3, both: 3, dropped: 1, deep: { a: 1, b: 3 }, added: 3 };
  expect(rebase(draft, base, newer)).toEqual({ mine: unfinished, theirs: 3, both: 2, deep: { a: 2, b: 3 }, added: 3 });
  const asText = new Typed("json", JSON.stringify({ ...base, mine: 2 }));
  expect(rebase(asText, base, newer)).toEqual({ ...newer, mine: 2 });
});

test("in a CRLF diff, only a line that ends otherwise is marked", () => {
  const read = (body) => withoutCrlf(readDiff(`@@ -1,3 +1,3 @@\n${body}`)).lines.slice(1);
  expect(read(" a\r\n-b\r\n+c\n d\n\\ No newline at end of file\n").slice(0, 4)).toMatchObject([
    { text: "a" },
    { text: "b" },
    { text: "c", isOddEnding: true },
    expect.not.objectContaining({ isOddEnding: true }),
  ]);
  expect(read(" a\n-b\n+b\r\n d\n").map(({ text }) => text)).toEqual(["a", "b", "b\r", "d"]);
});

const inJsonSchema = {
  type: "object",
  properties: {
    n: { type: "number", exclusiveMinimum: 0 },
    code: { type: "string", pattern: "^E\\d.$" },
    name: { type: "string" },
    long: { type: "string", maxLength: 2 },
  },
};
const CODE = /^E\d.$/;

test.for([
  ["zod", z.object({ n: z.number().gt(0), code: z.string().regex(CODE), name: z.string(), long: z.string().max(2) })],
  [
    "valibot",
    v.object({
      n: v.pipe(v.number(), v.gtValue(0)),
      code: v.pipe(v.string(), v.regex(CODE)),
      name: v.string(),
      long: v.pipe(v.string(), v.maxLength(2)),
    }),
  ],
  ["JSON Schema", inJsonSchema],
])("%s's refusals are put in plain words", async ([, input]) => {
  const gate = await openGate({ tools: [defineTool({ name: "t", input, execute() {} })] });
  const { actionId } = await gate.propose({
    session: "s",
    tool: "t",
    args: { n: -1.5, code: "x", name: [], long: "abc" },
  });
  expect(inPlainWords((await gate.get(actionId)).detail)).toMatch(
    /n: must be more than 0\. code: is not written as this field needs\. name: must be text\. long: must (have|not have) [a-z ]+2( characters)?\./,
  );
});
