import { expect, test } from "vitest";
import { openShop, until } from "./support.js";

test("keys, links, Back and a reload all keep their place in a long list", async (context) => {
  const { visit, propose, refund } = await openShop(context);
  await Promise.all(Array.from({ length: 104 }, (_, n) => propose("delete_customer", { customerId: `C${n}` })));
  const last = await refund();
  const page = await visit("actions");
  const [rows, open] = [page.locator(".row"), page.locator(".row[aria-current=true]")];
  const isOpen = (row) => row.and(open).waitFor();

  await rows.nth(49).click();
  await isOpen(rows.nth(49));
  // As Caps Lock sends it.
  await page.keyboard.press("J");
  await page.sees("Page 2");
  await isOpen(rows.first());
  await page.reload();
  await page.sees("Page 2");
  await isOpen(rows.first());
  await page.keyboard.press("k");
  await page.sees("Page 1");
  await isOpen(rows.last());
  await page.goBack();
  await page.sees("Page 2");

  await page.button("Filters").click();
  await page.getByLabel("Tool").fill("Refund ");
  await until(async () =>
    expect(await page.locator(".row-title").allInnerTexts()).toEqual(["Refund $140 on order A1"]),
  );
  await rows.click();
  await page.getByRole("heading", { name: "order A1" }).waitFor();
  await page.getByRole("link", { name: "Whole timeline" }).click();
  await page.sees("Page 3");
  expect(await page.locator(".timeline [aria-current=true] a").getAttribute("href")).toContain(last);

  await page.setViewportSize({ width: 320, height: 600 });
  const isWhole = (tabs) =>
    tabs.every((tab) => tab.getBoundingClientRect().right <= 320 && tab.scrollWidth <= tab.clientWidth);
  expect(await page.locator("nav a").evaluateAll(isWhole)).toBe(true);
});
