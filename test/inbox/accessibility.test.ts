import { expect, test } from "vitest";
import { fill, fillDecided, POLICY } from "./sample.js";
import { openShop, problemsOf } from "./support.js";

const LOOKS = {
  "light, on a desktop": { colorScheme: "light" },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true },
};

test.for(Object.keys(LOOKS))("every page and dialog passes axe: %s", { timeout: 300_000 }, async (look, context) => {
  const { visit, gate } = await openShop(context);
  const ids = await fill(gate);
  const page = await visit("actions", { kind: "admin" }, LOOKS[look]);
  const scan = async (place, text, ...buttons) => {
    await page.go(place);
    for (const name of buttons) await page.getByRole("button", { name }).last().click();
    await page.sees(text);
    expect.soft(await problemsOf(page), `${place} ${buttons}`).toEqual([]);
    if (await page.getByRole("dialog").count()) await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };

  await scan("actions", "Needs 1 more from finance");
  await scan(`actions/${ids.file}`, "2 added");
  await scan(`actions/${ids.arabic}`, "Approve this action?", "Approve");
  await scan(`actions/${ids.chinese}`, "Add an item", "Edit");
  await scan(`actions/${ids.refund}`, "counting this action");
  const { digest, args } = await gate.get(ids.refund);
  await gate.approve(ids.refund, { by: "auditor", roles: ["finance"], digest, args: { ...args, amount: 1300 } });
  await scan(`actions/${ids.refund}`, "This action changed");
  await scan(`actions/${ids.refund}`, "Changed since", "Show the new version");
  await scan(`unknown/${ids.unknown}`, "Why it is in doubt");
  await scan(`unknown/${ids.unknown}`, "What did you find?", "Resolve");
  await scan("history", "Rejected", "Filters");
  await scan(`history/${ids.rejected}`, "Latest note");
  await scan("session?session=chat-17&tenant=default", "Undo");
  await scan("limits", "daily-refunds");
  await scan("limits", "Pause the gate?", "Pause");
  await gate.reload({ ...POLICY, enforce: false });
  await gate.propose({ session: "observed", tool: "refund", args: { orderId: "A-1", amount: 1500 } });
  await page.go("activity");
  await page.getByText("Show each day in a table").click();
  await scan("activity", "would be held by");
  await scan("calls?verdict=held&noRule=true", "No rule");
  await fillDecided(gate);
  await scan("confidence", "meets the target of 5%");
  await scan("actions?search=nothing", "Nothing matches");
  await scan("actions", "Use single-key shortcuts", "Account");
  await scan("actions", "Sign in to the inbox", "Account", "Sign out");
});
