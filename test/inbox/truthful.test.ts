// What the inbox must not say wrongly, or drop without a word.
import { expect, test } from "vitest";
import { createToken } from "../../src/server/index.js";
import { recordingTool } from "../support/gates.js";
import { POLICY, shop } from "./sample.js";
import { openShop } from "./support.js";

const finance = { roles: ["finance"] };

/** Holds the page's next POST to a route back, and gives it. */
const intercept = (page, route) => new Promise((resolve) => page.route(`**/${route}`, resolve, { times: 1 }));

test("a decision that is not recorded never closes as a success", async (context) => {
  const { visit, refund, gate, url, effects } = await openShop(context);
  const [first, second, third] = [await refund(100, "A"), await refund(100, "B"), await refund(100, "C")];
  const page = await visit(`actions/${first}`);

  let held = intercept(page, "reject");
  await page.button("Reject").click();
  await page.confirmButton("Reject").click();
  await held;
  await gate.reject(first, { by: "auditor" });
  await (await held).continue();
  await page.sees(/yours was not recorded.*Rejected by auditor/);
  await page.confirmButton("Close").click();

  await page.go(`actions/${second}`);
  held = intercept(page, "approve");
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await held;
  await page.confirmButton("Close").click();
  await page.go(`actions/${third}`);
  await gate.reject(second, { by: "auditor" });
  await (await held).continue();
  await page.sees(/"Approve and run" did not go through.*is rejected/);
  expect(await page.getByRole("link", { name: "Go back to it" }).getAttribute("href")).toContain(second);
  await page.button("Dismiss").click();

  // Another tab signs in, and this page has not heard of it.
  const me = await (await page.request.get(`${url}/v1/me`)).json();
  await page.route("**/v1/me", (route) => route.fulfill({ json: me }));
  await page.button("Approve").click();
  const { token } = await createToken(gate, { id: "treasurer", kind: "approver" });
  await page.request.post(`${url}/v1/sign-in`, { data: { token }, headers: { origin: url } });
  await page.confirmButton("Approve and run").click();
  await page.sees("The sign-in has changed, and is now that of treasurer. Nothing was recorded.");
  expect([effects, (await gate.get(third)).votes]).toEqual([[], []]);
});

test("an approver is offered only votes that count, and is told what a pause covers", async (context) => {
  const rules = [
    { name: "two", tool: "refund", then: "ask", approvers: { quorum: 2 } },
    { name: "finance", tool: "refund", then: "ask", approvers: { role: "finance" } },
  ];
  const { visit, refund, propose, gate } = await openShop(context, { policy: { rules } });
  const id = await refund();
  const page = await visit(`actions/${id}`, { id: "clerk", roles: [] });
  await page.locator(".votes").getByText("Needs 2 people, including 1 with the role finance").waitFor();
  await page.button("Approve").waitFor();
  await gate.approve(id, { by: "intern", note: "140 is right" });
  await page.sees(/Note from intern\s*140 is right/);
  await page.sees("Your approval would add nothing now. It needs 1 person with the role finance.");
  expect(await page.button("Approve").count()).toBe(0);

  const { digest, args } = await gate.get(id);
  await gate.approve(id, { by: "auditor", ...finance, digest, args: { ...args, amount: 900 } });
  await page.button("Show the new version").click();
  await page.getByRole("heading", { name: "Refund $900" }).waitFor();
  expect(await page.locator("article").innerText()).not.toContain("140 is right");

  await page.go(`actions/${await propose("refund", { orderId: "B", amount: 99 }, { principal: { id: "Clerk" } })}`);
  await page.sees("You asked for this, so you cannot approve it.");
  expect(await page.locator(".decision button").allInnerTexts()).toEqual(["Reject"]);

  await page.go(`history/${await propose("tag_order", { orderId: "A1", tag: "late" })}`);
  await page.sees("Undo takes an admin.");
  await page.button("Pause").click();
  await page.sees("This covers only the tenant default.");
  await page.confirmButton("Cancel").click();

  await page.route("**/v1/pauses", (route) => route.fulfill({ status: 503, json: { detail: "The ledger is busy." } }));
  await gate.pause({ by: "operator" });
  await page.button("May be paused").click();
  await page.sees("The ledger is busy.");
});

test("an admin of all tenants is told the tenant, who undid what, and what resuming does", async (context) => {
  const { tool: broken } = recordingTool({ tier: 3, preview: () => Promise.reject(new Error("No answer.")) });
  const limits = [{ name: "daily", tool: "refund", sum: "args.amount", max: 500, per: "tenant", then: "ask" }];
  const { visit, propose, gate } = await openShop(context, {
    tools: [...shop().tools, broken],
    policy: { ...POLICY, limits },
  });
  const acme = { principal: { id: "agent", tenant: "acme" } };
  const held = await propose("refund", { orderId: "A", amount: 400 }, acme);
  const other = await propose("refund", { orderId: "B", amount: 400 }, acme);
  const page = await visit(`actions/${held}`, { id: "operator", kind: "admin" });
  await page.button("Reject").click();
  await page.getByRole("dialog").getByText("Tenant acme").waitFor();
  await page.confirmButton("Cancel").click();
  await page.go("limits");
  await page.sees("800 of 500 used, over the limit");

  await page.go(`history/${await propose("pay", { to: "ann", amount: 1 })}`);
  await page.sees("Its tool could not make a preview. It did not run.");
  const tagged = await propose("tag_order", { orderId: "A", tag: "late" }, acme);
  await page.go(`history/${(await gate.undo(tagged, { by: "supervisor" })).actionId}`);
  await page.sees("An undo by supervisor of an action of agent");

  await propose("tag_order", { orderId: "B", tag: "late" }, acme);
  const erasure = await propose("delete_customer", { customerId: "C" }, acme);
  await gate.pause({ by: "operator" });
  await gate.pause({ by: "operator", tool: "delete_*" });
  for (const id of [held, other, erasure]) await gate.approve(id, { by: "auditor", ...finance });
  await page.getByRole("link", { name: "Whole timeline" }).click();
  await page.sees("for the tenant acme");
  await page.sees("It cannot be undone while the gate is paused.");
  await page.button("Paused").click();
  await page.confirmButton("Resume…").first().click();
  await page.sees("This releases 2 approved actions");
  await page.sees("Still paused: delete_*, for all tenants. That keeps 1 approved action waiting.");
  expect(await gate.pauses()).toHaveLength(2);
});

test("Confidence counts one tenant, rounds a wait up, and says when it is behind", async (context) => {
  let now = Date.now() - 112_000;
  const { visit, propose, gate } = await openShop(context, { clock: { now: () => now } });
  const refund = (orderId, tenant) =>
    propose("refund", { orderId, amount: 50 }, { principal: { id: "agent", tenant } });
  const [first, second] = [await refund("A", "acme"), await refund("B", "acme"), await refund("C", "globex")];
  now += 112_000;
  await gate.approve(first, { by: "auditor" });
  const page = await visit("confidence", { kind: "admin" });
  await page.sees("2 held: 1 approved, 1 waiting. Half were decided within 2 min.");
  await gate.reject(second, { by: "auditor" });
  await page.sees("There are newer calls or decisions.");
  await page.button("Count again").click();
  await page.sees("2 held: 1 approved, 1 rejected.");
  await page.getByRole("combobox", { name: "Tenant" }).selectOption("");
  await page.sees("3 held");
});

test.for(["call", "decision"])(
  "Confidence says that it is behind a %s that no stream brought",
  async (news, context) => {
    const { visit, refund, gate } = await openShop(context);
    const id = await refund();
    const page = await visit("confidence");
    await page.sees("1 held: 1 waiting.");
    const setHidden = (value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    };
    expect(await page.getByText("There are newer").count()).toBe(0);
    await page.evaluate(setHidden, true);
    await (news === "call" ? refund(5, "B") : gate.reject(id, { by: "auditor" }));
    await page.evaluate(setHidden, false);
    await page.sees("There are newer calls or decisions.");
  },
);
