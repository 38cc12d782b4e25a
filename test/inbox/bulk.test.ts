import axe from "axe-core";
import { expect, test } from "vitest";
import { openShop, postsTo, until } from "./support.js";

const PHONE = { hasTouch: true, isMobile: true, viewport: { width: 320, height: 640 } };

const tick = (page, name) => page.getByRole("checkbox", { name: new RegExp(`^Select .*${name}`) });
const group = (page, title) =>
  page.getByRole("dialog").locator("section", { hasText: title }).locator("li").allInnerTexts();
const paid = (effects) => effects.map(({ args }) => args.orderId);

async function editTo(gate, id, amount) {
  const { digest, args } = await gate.get(id);
  await gate.approve(id, { by: "auditor", roles: ["finance"], digest, args: { ...args, amount } });
}

async function violations(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => (await window.axe.run({ preload: false })).violations.map(({ id }) => id));
}

test("a bulk approval decides only what was shown, and keeps each one's result", async (context) => {
  const { visit, refund, gate, effects } = await openShop(context);
  for (const amount of [10, 20, 10]) await refund(amount, "R");
  effects.length = 0;
  await gate.proposePlan({ session: "event", steps: [{ tool: "refund", args: { orderId: "P", amount: 100 } }] });
  const ids = {};
  for (const order of ["A", "B", "C", "D", "E", "F", "G"]) ids[order] = await refund(100, order);
  const page = await visit("actions");
  await tick(page, "order R").click();
  await tick(page, "order G").click({ modifiers: ["Shift"] });
  await tick(page, "order G").click();
  // The range passes over the plan, whose row has no tick.
  await page.sees("7 selected");

  await refund(100, "Late");
  await editTo(gate, ids.B, 1100);
  await page.sees("Changed, so unselected");
  await page.sees("order Late");
  await page.button("Approve 6").click();
  await gate.reject(ids.C, { by: "auditor" });
  await page.confirmButton("Approve 4 actions").waitFor();
  expect(await group(page, "Left out")).toEqual([
    expect.stringMatching(/order R.*repeats an earlier action/s),
    expect.stringMatching(/\$100 on order B.*changed after you selected it/s),
    expect.stringMatching(/order C.*no longer waiting/s),
  ]);
  expect(await violations(page)).toEqual([]);

  // These two go wrong after the last look that the page can take.
  await page.route(`**/${ids.D}/approve`, (route) => editTo(gate, ids.D, 1200).then(() => route.continue()));
  await page.route(`**/${ids.E}/approve`, (route) => route.abort());
  const digests = await Promise.all(
    [..."ADEF"].map(async (order) => ({ digest: (await gate.get(ids[order])).digest })),
  );
  const sent = postsTo(page, "approve");
  await page.confirmButton("Approve 4 actions").click();
  await page.sees(/^2 approved, 2 to check, 3 left out$/);
  expect(sent).toEqual(digests);
  expect(paid(effects)).toEqual(["A", "F"]);

  await page.confirmButton("Close").click();
  await page.button("2 approved, 2 to check, 3 left out").click();
  await page.getByRole("dialog").waitFor();
  expect(await group(page, "To check (")).toEqual([
    expect.stringMatching(/order D.*has changed, so nothing was recorded/s),
    expect.stringMatching(/order E.*may or may not be recorded/s),
  ]);
});

test("by keyboard alone, and by touch on a phone, where a batch outlives its dialog", async (context) => {
  const { visit, refund, gate, effects } = await openShop(context);
  const ids = [];
  for (const order of "ABCDE") ids.push(await refund(100, order));
  const page = await visit("actions");
  await page.mouse.move(5, 5);
  await page.sees("order E");
  for (const order of "AB") {
    await page.keyboard.press("j");
    await page.getByRole("heading", { name: `order ${order}` }).waitFor();
    await page.keyboard.press("x");
  }
  await page.sees("2 selected");
  const sent = postsTo(page, "reject");
  await page.keyboard.press("n");
  await page.getByLabel("Note").pressSequentially("Not due");
  await page.keyboard.press("Control+Enter");
  await page.sees(/^2 rejected$/);
  expect(sent[0].ifDigest).toBe((await gate.get(ids[0])).digest);
  expect((await gate.list({ status: "rejected" })).actions).toMatchObject(
    ids.slice(0, 2).map((id) => ({ id, note: "Not due", endedBy: "controller" })),
  );
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("*");
  await page.sees("3 selected");

  const phone = await visit("actions", {}, PHONE);
  await phone.sees("order E");
  await phone.getByLabel("Select all on this page").tap();
  await phone.button("Approve 3").waitFor();
  expect(await phone.locator(".bulk-bar").evaluate((bar) => bar.scrollWidth - bar.clientWidth)).toBe(0);
  await phone.button("Approve 3").tap();
  const held = new Promise((resolve) => phone.route(`**/${ids[3]}/approve`, resolve));
  await phone.confirmButton("Approve 3 actions").waitFor();
  await phone.confirmButton("Approve 3 actions").tap();
  const route = await held;
  await phone.confirmButton("Stop").tap();
  await phone.confirmButton("Close").tap();
  await phone.getByRole("link", { name: "History" }).tap();
  await route.continue();
  await phone.sees("Of your bulk decision: 2 approved, 1 not sent.");
  await until(() => expect(paid(effects)).toEqual(["C", "D"]));
});
