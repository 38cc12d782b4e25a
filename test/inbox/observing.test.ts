import { expect, test } from "vitest";
import { POLICY } from "./sample.js";
import { openShop } from "./support.js";

test("every page says so from the moment that the policy only observes, and an auditor gets no buttons", async (context) => {
  const { gate, visit, refund } = await openShop(context, { onWarning() {} });
  const held = await refund();
  const page = await visit(`actions/${held}`, { kind: "auditor" });
  await page.sees("You cannot decide this");
  expect(await page.locator("footer button, button.pause").count()).toBe(0);
  const banner = page.getByRole("complementary", { name: "Observe mode" });
  expect(await banner.count()).toBe(0);

  await gate.reload({ ...POLICY, enforce: false });
  await page.sees("Observe mode is on");
  for (const place of ["unknown", "limits", "confidence", `history/${await refund(150, "A2")}`]) {
    await page.go(place);
    expect(await banner.isVisible(), place).toBe(true);
  }
  await page.sees("Enforcing would have held it.");
  await gate.reload(POLICY);
  await banner.waitFor({ state: "detached" });
});
