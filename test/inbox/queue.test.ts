import { expect, test } from "vitest";
import { POLICY } from "./sample.js";
import { openShop, problemsOf, until } from "./support.js";

test("the way through a queue passes over what waits for others, and ends", async (context) => {
  const rules = [...POLICY.rules, { tool: "delete_customer", then: "ask", approvers: { role: "legal" } }];
  const { visit, propose, refund, effects } = await openShop(context, { policy: { rules } });
  await propose("delete_customer", { customerId: "C1" });
  await refund(1200);
  await propose("delete_customer", { customerId: "C2" });
  await refund(140, "A2");
  const page = await visit("actions");
  await until(async () => expect(await page.locator(".theirs").count()).toBe(2));
  const tab = (name) => page.getByRole("navigation").getByRole("link", { name, exact: true }).waitFor();
  await tab("Queue 2");

  await page.keyboard.press("m");
  await page.button("Approve").click();
  await page.confirmButton("Add my approval").click();
  await page.getByRole("link", { name: "Next action" }).click();
  await page.getByRole("heading", { name: "Refund $140" }).waitFor();
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("None of these waits for you");
  await tab("Queue");
  expect(await page.getByRole("link", { name: "Next action" }).count()).toBe(0);
  expect(effects).toHaveLength(1);
  expect(await problemsOf(page)).toEqual([]);
});

test.for([false, true])("one's own action is resolved by keys only with approval.self: %s", async (self, context) => {
  const { visit, propose } = await openShop(context, { policy: { approval: { self } } });
  const page = await visit(`unknown/${await propose("book_courier", { orderId: "A1" }, { onBehalfOf: "controller" })}`);
  await page.sees(self ? "then say what you found" : "someone else must say what became of it");
  expect(await page.button("Resolve").count()).toBe(self ? 1 : 0);
  if (!self) return;
  await page.keyboard.press("a");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Space");
  await page.getByLabel("Result").waitFor();
  await page.keyboard.press("Control+Enter");
  await page.sees("Done. It ran, as found by controller.");
});
