import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { recordingTool } from "../support/gates.js";
import { openShop } from "./support.js";

test("an approver sees the context, and the limits that depend on the call", async (context) => {
  const { tool } = recordingTool({ tier: 2, context: () => ({ risk: 0.91, cap: 500 }) });
  const perPayee = { name: "per-payee", by: "args.to", sum: "args.amount", max: 300, per: "tenant" };
  const policy = {
    rules: [{ name: "fraud", when: "args.amount > 100", then: "ask", reason: `The risk is \${context.risk}` }],
    limits: [
      { ...perPayee, period: "month", timeZone: "Europe/Berlin" },
      {
        name: "capped",
        when: "args.to != 'staff'",
        sum: "args.amount",
        max: "context.cap",
        per: "tenant",
        enforce: false,
      },
    ],
  };
  // The month must not end between the calls and the look at them.
  const clock = { now: () => Date.parse("2099-01-15") };
  const { gate, visit } = await openShop(context, { tools: [tool], policy, clock });
  await gate.propose(pay(40, { to: "ann" }));
  const page = await visit(`actions/${(await gate.propose(pay(140, { to: "bob" }))).actionId}`);
  await page.sees("What the application knows");
  await page.sees("The risk is 0.91.");
  await page.sees("140 of 300 per tenant and args.to, in a calendar month (Europe/Berlin)");
  await page.sees("capped (not enforced)");
  await page.go("limits");
  await page.sees("It starts again");
  const figures = await page.locator(".figures").allInnerTexts();
  expect(figures).toEqual(["140 used, 160 left", "40 used, 260 left", "180 used"]);
  expect(await page.locator(".usage a").allInnerTexts()).toEqual(["bob", "ann"]);
  await page.sees("Beyond that, a call would be denied, but this limit is not enforced.");
});
