import { expect, onTestFinished, test } from "vitest";
import { amountsIn } from "../../inbox/src/grants/amounts.js";
import { compileSum } from "../../src/policy/expressions.js";
import { serve } from "../../src/server/index.js";
import { POLICY } from "./sample.js";
import { openPage, openShop, postsTo, problemsOf } from "./support.js";

const PHONE = { colorScheme: "dark", viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true };
const WITH_GRANTS = { ...POLICY, approval: { grants: "8h" } };
const approvers = [{ requester: true }, { role: "finance", quorum: 2 }, { role: "legal" }];
const STAGED = { ...WITH_GRANTS, rules: [{ name: "staged", tool: "refund", then: "ask", approvers }] };
const OFFER = "Also allow later calls like this";

async function look(page, name) {
  expect.soft(await problemsOf(page), name).toEqual([]);
}

test.for([
  ["desktop", {}],
  ["phone", PHONE],
])("a grant is read before it is made, shows its use, and is revoked: %s", async ([, device], context) => {
  const { visit, refund, gate, effects } = await openShop(context, { policy: WITH_GRANTS });
  const page = await visit(`actions/${await refund()}`, {}, device);
  const sent = postsTo(page, "approve");
  const confirm = page.confirmButton("Approve and make the grant");
  await page.button("Approve").click();
  await page.getByLabel(OFFER).check();
  await page.sees(/For 1h, later calls of refund .* any number of calls, with no limit on their total/);
  expect(await page.getByLabel("For the next").locator("option").last().innerText()).toBe("8 hours");
  for (const [label, text, problem] of [
    ["Up to, in all", "1,000", "with no separators"],
    ["Most calls", "2.5", "a whole number"],
    ["Only where", "args.amuont < 300", "cannot be worked out for this call"],
  ]) {
    await page.getByLabel(label).fill(text);
    await page.sees(problem);
    expect(await confirm.isDisabled()).toBe(true);
    await page.keyboard.press("Control+Enter");
    await page.getByLabel(label).fill("");
  }

  // New terms cannot be confirmed on the words for the old ones.
  await page.sees("whatever their arguments");
  let answer = () => {};
  const answered = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/preview-grant", (route) => answered.then(() => route.continue()));
  await page.getByLabel("Up to, in all").fill("500");
  await page.sees("Working out what this covers");
  await page.keyboard.press("Control+Enter");
  answer();
  await page.sees("up to 500 in all, adding up args.amount");
  await look(page, "offer");
  expect(sent).toEqual([]);
  await confirm.click();
  await page.sees("Done. It ran.");
  expect(sent).toMatchObject([{ grant: { for: "1h", sum: "args.amount", max: "500" } }]);

  await refund(300, "A2");
  const beyond = await refund(201, "A3");
  expect([effects.length, (await gate.get(beyond)).status]).toEqual([2, "pending"]);
  await page.go("history");
  await page.getByRole("link", { name: /order A2.*On a grant/ }).click();
  await page.sees("Done. It ran, on a grant by controller.");
  await look(page, "ran");
  await page.getByRole("link", { name: "A grant by controller" }).click();
  await page.sees("300 of 500 used");
  await page.getByRole("navigation").getByRole("link", { name: "Grants" }).click();
  await page.sees("Standing approvals");
  await refund(200, "A4");
  await page.sees("Used up");
  await look(page, "grants");
  await page.button("Revoke").click();
  await look(page, "revoke");
  await page.confirmButton("Revoke").click();
  await page.getByText("Revoked", { exact: true }).waitFor();
  expect(await gate.grants()).toMatchObject([{ status: "revoked", revokedBy: "controller" }]);
  await page.button("Revoke").waitFor({ state: "detached" });
});

test("a grant is offered only where this person's could approve such a call", async (context) => {
  const tools = { tag_order: { minConfidence: 0.9 } };
  const { visit, refund, propose, gate } = await openShop(context, { policy: { ...WITH_GRANTS, tools } });
  const lastOfTwo = await refund(1500, "B1");
  await gate.approve(lastOfTwo, { by: "auditor", roles: ["finance"] });
  const plain = await refund();
  const page = await visit("actions");
  async function isOffered(id) {
    await page.go(`actions/${id}`);
    await page.getByRole("heading", { level: 1, name: (await gate.get(id)).preview.summary }).waitFor();
    await page.button("Approve").click();
    await page.sees("Approve this action?");
    const offers = await page.getByLabel(OFFER).count();
    await page.confirmButton("Cancel").click();
    return offers === 1;
  }
  expect(await isOffered(plain)).toBe(true);
  expect(await isOffered(lastOfTwo)).toBe(false);
  expect(await isOffered(await propose("delete_customer", { customerId: "C1" }))).toBe(false);
  expect(await isOffered(await propose("tag_order", { orderId: "A1", tag: "late" }))).toBe(false);
  await gate.reload(POLICY);
  await page.reload();
  expect(await isOffered(plain)).toBe(false);
});

test("each amount that is offered adds up its own argument", () => {
  const args = { amount: 1.5, in: 2, 'a "b"\\': { 金额: "3.10" }, list: [4], text: "A1", debt: -5, none: null };
  const sums = amountsIn(args).map(({ expression }) =>
    compileSum(expression, 1000)({ args, tier: 3, principal: { id: "a" } }),
  );
  expect(sums).toEqual(["1.5", "2", "3.1"]);
});

test("stages say who is needed now, and offer no vote before its turn", async (context) => {
  const { visit, propose, gate } = await openShop(context, { policy: STAGED });
  const id = await propose("refund", { orderId: "A1", amount: 140 }, { onBehalfOf: "cy" });
  const page = await visit(`actions/${id}`);
  const open = page.locator(".stages [aria-current]");
  await page.sees("It is not your turn yet. It first needs the requester's confirmation.");
  await page.sees("Proposed by support-agent for cy");
  await page.getByRole("link", { name: /Needs the requester$/ }).waitFor();
  expect(await open.innerText()).toMatch(/Stage 1.*Open now.*That is cy/s);
  expect(await page.button("Approve").count()).toBe(0);

  const requester = await visit(`actions/${id}`, { id: "cy" }, PHONE);
  await requester.button("Approve").click();
  await requester.sees("You confirm it as its requester.");
  await requester.confirmButton("Add my approval").click();
  await page.getByRole("link", { name: /Needs 2 from finance$/ }).waitFor();
  await page.button("Approve").click();
  await page.sees("After yours, it still needs 1 person with the role finance, then 1 person with the role legal.");
  await page.confirmButton("Add my approval").click();
  await page.sees("Your approval is recorded.");
  expect(await open.innerText()).toMatch(/Stage 2.*controller.*Needs 1 person with the role finance/s);
  await requester.locator(".stages").scrollIntoViewIfNeeded();
  for (const each of [page, requester]) await look(each, "stages");

  await page.button("Edit").click();
  await page.getByRole("dialog").getByLabel("amount").fill("70");
  await page.confirmButton("Review changes").click();
  await page.sees("The stages start again");
  await page.confirmButton("Send the changes").click();
  await page.sees("It is not your turn yet.");
  expect(await gate.get(id)).toMatchObject({ args: { amount: 70 }, votes: [] });
});

test("a requester whom the application signs in gets only their own requests, to confirm or decline", async (context) => {
  const { propose, gate } = await openShop(context, { policy: STAGED });
  const ask = (orderId, onBehalfOf) => propose("refund", { orderId, amount: 140 }, { onBehalfOf });
  const [first] = [await ask("A1", "cy"), await ask("B1", "dee")];
  const server = await serve(gate, { port: 0, authenticate: () => ({ id: "cy", kind: "requester" }) });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  const page = await openPage(context, server.url, PHONE);
  page.on("response", (response) => response.status() >= 400 && page.faults.push(response.url()));
  await page.goto(server.url);
  await page.button("Confirm").click();
  await look(page, "confirm");
  await page.confirmButton("Confirm").click();
  await page.sees("You confirmed it. It waits for approval.");
  expect((await gate.get(first)).votes).toMatchObject([{ by: "cy", requester: true }]);

  const second = await ask("A2", "cy");
  await page.sees("on order A2");
  await look(page, "requests");
  await page.button("Decline").first().click();
  await page.confirmButton("Decline").click();
  await page.sees("Rejected");
  expect(await gate.get(second)).toMatchObject({ status: "rejected", endedBy: "cy" });

  const steps = ["P1", "P2"].map((orderId) => ({ tool: "refund", args: { orderId, amount: 50 } }));
  const { planId } = await gate.proposePlan({ session: "plan", onBehalfOf: "cy", steps });
  await page.button("Confirm").first().click();
  await page.getByRole("dialog").getByText("on order P1").waitFor();
  await page.confirmButton("Confirm").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  const { actions } = await gate.getPlan(planId, { details: true });
  expect(actions).toMatchObject(steps.map(() => ({ votes: [{ by: "cy", requester: true }] })));
  expect(await page.locator("body").innerText()).not.toContain("B1");
});
