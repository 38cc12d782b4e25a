import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/util/duration.js";
import { loaded } from "./chromium.js";
import { fill, POLICY } from "./sample.js";
import { openShop } from "./support.js";

// The page goes by the real time, so the viewer lives where the day will not end during these tests.
const [timezoneId, offset] = [
  ["Asia/Kathmandu", 5.75 * HOUR],
  ["Pacific/Marquesas", -9.5 * HOUR],
].find(([, offset]) => (Date.now() + offset) % DAY < 23 * HOUR);
const ZONE = { timezoneId, locale: "en-US" };

test("each figure opens a list of exactly that many, and days are the viewer's", async (context) => {
  // The last minute of the day before yesterday for the viewer, which is far from midnight in UTC.
  const lateEvening = Math.floor((Date.now() + offset) / DAY) * DAY - offset - DAY - 60_000;
  const clock = { time: lateEvening, now: () => clock.time || Date.now() };
  const { gate, visit, refund } = await openShop(context, { clock });
  await refund(5, "before midnight");
  clock.time += 60_000;
  await refund(6, "at midnight");
  clock.time = 0;
  await fill(gate);
  await gate.reload({ ...POLICY, enforce: false });
  await refund(1500, "observed");
  const page = await visit("activity", {}, ZONE);
  await page.sees(`Times are for ${timezoneId.slice(0, 8)}`);
  await page.getByText("Show each day in a table").press("Enter");
  const rows = await page.locator(".as-table tbody tr").allInnerTexts();
  expect(rows.map((row) => row.split("\t").slice(1, 3).join())).toEqual(["1,0", "1,0", "5,8"]);

  const figures = await page
    .locator(".sheet a")
    .evaluateAll((links) =>
      links.map((link) => [link.getAttribute("href"), (link.querySelector("strong") ?? link).textContent]),
    );
  const counts = new Map(
    figures.flatMap(([href, text]) => {
      const [, count] = /(?:^|: )(\d+)(?: calls?)?$/.exec(text) ?? [];
      return count ? [[href, Number(count)]] : [];
    }),
  );
  expect(counts.size).toBeGreaterThan(15);
  await refund(7, "after the figures were counted");
  for (const [href, count] of counts) {
    await page.go("nowhere");
    await page.sees("There is no such page");
    await page.go(href.slice(2));
    await page.getByText(new RegExp(`^${count} calls?$`)).waitFor();
    await loaded(page);
    expect(await page.locator(".row").count(), href).toBe(count);
  }
});

test("by keyboard: from a rule to a held call and back, with the period kept", async (context) => {
  const { gate, visit, refund } = await openShop(context);
  const id = await refund(1500);
  const page = await visit("activity");
  await page.getByLabel("Period").selectOption("Last 30 days");
  await page.locator(".bar[href*='days=30']", { hasText: "large-refund" }).press("Enter");
  await page.sees("Rule large-refund");
  await page.locator(".row").press("Enter");
  await page.button("Reject").waitFor();
  await gate.reject(id, { by: "lead", roles: ["finance"] });
  await page.locator(".row", { hasText: "Rejected" }).waitFor();
  await page.getByRole("link", { name: "Back to Activity" }).press("Enter");
  await page.getByRole("link", { name: /^Rejected 1 call/ }).waitFor();
  expect(await page.getByLabel("Period").inputValue()).toBe("30");
});

test("an empty period, a refresh, one tenant's calls, and a server that does not answer", async (context) => {
  const { visit, propose } = await openShop(context);
  const page = await visit("activity?days=1", { kind: "admin" }, ZONE);
  await page.sees("No calls in this period");
  for (const tenant of ["acme", "acme", "birch"])
    await propose("get_order", { orderId: "A" }, { principal: { id: "bot", tenant } });
  await page.button("Refresh").click();
  await page.getByRole("link", { name: "All calls 3" }).waitFor();
  expect(await page.locator(".column-chart rect").count()).toBeGreaterThan(0);

  await page.route("**/v1/activity?*", (route) => route.abort());
  await page.reload();
  await page.sees("The server cannot be reached");
  await page.unrouteAll();
  await page.button("Try again").click();
  await page.getByRole("link", { name: "All calls 3" }).waitFor();
  await page.getByLabel("Tenant").selectOption("acme");
  await page.getByRole("link", { name: "All calls 2" }).click();
  await page.sees("Tenant acme");
  await page.sees("2 calls");
});
