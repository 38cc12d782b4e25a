import { expect, test } from "vitest";
import { openShop, postsTo, until } from "./support.js";

async function editTo(gate, id, amount) {
  const { digest, args } = await gate.get(id);
  return gate.approve(id, { by: "auditor", roles: ["finance"], digest, args: { ...args, amount } });
}

test("an action's page says what will happen and why, and approving pays once", async (context) => {
  const { visit, propose, effects, gate } = await openShop(context);
  await propose("get_order", { orderId: "A1" });
  const id = await propose("refund", { orderId: "A1", amount: 140 }, { reason: "It broke.", confidence: 0.8 });
  const page = await visit("actions");
  await page.getByRole("link", { name: /Refund \$140 on order A1/ }).click();

  for (const text of ["Proposed by support-agent", "A tier 3 tool needs a person", "4,860 left", "23 h left"]) {
    await page.sees(text);
  }
  await page.sees('get_order (orderId: "A1")');
  expect(await page.locator(".models-word").innerText()).toMatch(/The model says.*unverified.*It broke\..*80%/s);

  const { digest } = await gate.get(id);
  const sent = postsTo(page, "approve");
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("Done. It ran.");
  await page.getByText("Record", { exact: true }).click();
  await page.sees("Approved by controller");
  expect(sent).toEqual([{ digest }]);
  expect(effects).toEqual([{ tool: "refund", args: { orderId: "A1", amount: 140 } }]);
});

test("a rejection's note reaches the model", async (context) => {
  const { visit, refund, effects, gate } = await openShop(context);
  const id = await refund();
  const page = await visit(`actions/${id}`);
  await page.button("Reject").click();
  await page.getByLabel("Note").fill("已经换货了");
  await page.confirmButton("Reject").click();
  await page.sees("Rejected by controller");
  expect((await gate.wait(id)).message).toContain("已经换货了");
  expect(effects).toEqual([]);
});

test("a quorum of two: each sees the other's vote, and one without the role is offered nothing", async (context) => {
  const { visit, refund, effects } = await openShop(context);
  const place = `actions/${await refund(1500)}`;
  const outsider = await visit(place, { id: "intern", roles: [] });
  await outsider.sees("You cannot decide this. It needs 2 people with the role finance.");
  expect(await outsider.locator(".decision button").count()).toBe(0);

  const [first, second] = [await visit(place), await visit(place, { id: "treasurer" })];
  await first.button("Approve").click();
  await first.confirmButton("Add my approval").click();
  await first.sees("Your approval is recorded. It still needs 1 person with the role finance.");
  expect(await first.button("Approve").count()).toBe(0);
  expect(effects).toEqual([]);

  await second.sees(/controller approved/);
  await second.button("Approve").click();
  await second.confirmButton("Approve and run").click();
  await first.sees("Done. It ran.");
  expect(effects).toHaveLength(1);
});

test("an open dialog says that it will run, once another vote has come in", async (context) => {
  const { visit, refund, gate } = await openShop(context);
  const id = await refund(1500);
  const page = await visit(`actions/${id}`);
  await page.button("Approve").click();
  await page.sees("After yours, it still needs 1 person");
  await gate.approve(id, { by: "treasurer", roles: ["finance"] });
  await page.sees("Yours is the last approval that it needs");
  await page.confirmButton("Approve and run").click();
  await page.sees("Done. It ran.");
  expect((await gate.get(id)).votes).toHaveLength(2);
});

test("a held repeat warns its approver, and links the first", async (context) => {
  const { visit, refund } = await openShop(context);
  const first = await refund(10);
  await refund(20);
  const page = await visit(`actions/${await refund(10)}`);
  const warning = page.getByRole("alert").filter({ hasText: "This repeats" });
  expect(await warning.innerText()).toBe(
    "This repeats an earlier action. Approve it only if it is wanted a second time.",
  );
  await page.button("Approve").click();
  const link = page.getByRole("dialog").getByRole("link", { name: "an earlier action" });
  expect(await link.getAttribute("href")).toContain(first);
});

test("an action that changes on screen must be looked at again", async (context) => {
  const { visit, refund, effects, gate } = await openShop(context);
  const id = await refund(1500);
  const page = await visit(`actions/${id}`);
  await page.button("Approve").click();
  await editTo(gate, id, 1900);

  await page.sees("Close this, and look at it again.");
  const sent = postsTo(page, "approve");
  await page.keyboard.press("Control+Enter");
  await page.confirmButton("Close").click();
  expect(await page.locator("article h1").innerText()).toBe("Refund $1,500 on order A1");
  expect(await page.button("Approve").count()).toBe(0);

  await page.button("Show the new version").click();
  expect(await page.getByRole("alert").innerText()).toMatch(/Changed since.*amount.*1500.*1900/s);
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("Done. It ran.");
  expect(sent).toHaveLength(1);
  expect(effects.map(({ args }) => args.amount)).toEqual([1900]);
});

test("a stale page that heard of no change cannot approve", async (context) => {
  const { visit, refund, effects, gate } = await openShop(context);
  const id = await refund(1500);
  const page = await visit(`actions/${id}`);
  await page.button("Approve").click();
  const old = await gate.get(id);
  await page.route(`**/v1/actions/${id}`, (route) => route.fulfill({ json: old }));
  await editTo(gate, id, 1900);

  await page.confirmButton("Add my approval").click();
  await page.sees("Look at it again before you decide.");
  expect((await gate.get(id)).votes.map(({ by }) => by)).toEqual(["auditor"]);
  expect(effects).toEqual([]);
});

test("an approval whose basis has changed runs nothing, and says so", async (context) => {
  const { visit, refund, effects, world } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  await page.button("Approve").click();
  world.refunded = 90;
  await page.confirmButton("Approve and run").click();
  await page.button("Show the new version").click();
  expect(await page.getByRole("alert").innerText()).toMatch(/alreadyRefunded.*0.*90/s);
  expect(effects).toEqual([]);
});

test("a double click never confirms a dialog that it opened, and sends one vote", async (context) => {
  const { visit, refund, effects } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  const sent = postsTo(page, "approve");
  await page.button("Approve").dblclick();
  const confirm = page.confirmButton("Approve and run");
  await confirm.click({ trial: true });
  await confirm.dispatchEvent("click", { detail: 2 });
  await page.evaluate(() => fetch("healthz"));
  expect(sent).toEqual([]);

  await confirm.dblclick();
  await page.sees("Done. It ran.");
  expect(sent).toHaveLength(1);
  expect(effects).toHaveLength(1);
});

test("by keyboard: no single key approves, however often it is pressed", async (context) => {
  const { visit, refund, effects, gate } = await openShop(context);
  const [first, second] = [await refund(100, "A1"), await refund(200, "A2")];
  const page = await visit("actions");
  const sent = postsTo(page, "approve");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const opened = (name) => page.getByRole("heading", { name }).waitFor();
  await page.mouse.move(5, 5);
  await page.sees("order A2");
  await press("j");
  await opened("order A1");
  await press("a", "a", "Enter", "Enter", "Space");
  await page.confirmButton("Approve and run").click({ trial: true });
  await page.mouse.move(5, 5);
  await press("Enter", "Space", "a");
  await page.evaluate(() => fetch("healthz"));
  expect(sent).toEqual([]);
  await press("Control+Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });

  expect(await page.locator(":focus").innerText()).toBe("Done. It ran.");

  await press("j");
  await opened("order A2");
  await press("r");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("a rare case");
  await press("Control+Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await gate.get(first)).toMatchObject({ status: "executed" });
  expect(await gate.get(second)).toMatchObject({ status: "rejected", note: "a rare case" });
  expect(effects).toHaveLength(1);

  await press("Escape");
  await page.sees("Nothing is waiting");
  await press("/");
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Search");
});

test("an unknown action is resolved, for the attempt that was on screen", async (context) => {
  const { visit, propose, gate } = await openShop(context);
  const id = await propose("book_courier", { orderId: "A1" });
  const page = await visit("unknown");
  const sent = postsTo(page, "resolve");
  await page.getByRole("link", { name: /book_courier/ }).click();
  await page.button("Resolve").click();
  await page.confirmButton("Record it").click();
  await page.sees("Choose whether it happened.");
  await page.getByRole("radio", { name: /It happened/ }).check();
  await page.getByLabel("Result").fill('{"booking": 7}');
  await page.confirmButton("Record it").click();
  await page.sees("It ran, as found by controller.");
  expect(sent).toEqual([{ executed: true, attempt: 1, result: { booking: 7 } }]);
  expect(await gate.get(id)).toMatchObject({ status: "executed", result: { booking: 7 } });
});

test("an action cannot be ruled out while it may still land, and the page says until when", async (context) => {
  const { visit, propose, gate } = await openShop(context);
  const id = await propose("book_courier", { orderId: "A1" });
  const page = await visit(`unknown/${id}`);
  await page.button("Resolve").click();
  const dialog = page.getByRole("dialog");
  await dialog.locator(`time[datetime="${(await gate.get(id)).quietAt}"]`).waitFor();
  expect(await dialog.getByRole("radio", { name: /It did not happen.*may still take effect/ }).isDisabled()).toBe(true);
});

test("a contradiction is counted and listed until it is acknowledged", async (context) => {
  let skew = -60_000;
  const { visit, propose, gate } = await openShop(context, { clock: { now: () => Date.now() + skew } });
  const id = await propose("book_courier", { orderId: "A1" });
  skew = 0;
  const page = await visit(`unknown/${id}`);
  await page.button("Resolve").click();
  await page.getByRole("radio", { name: /It did not happen/ }).check();
  await page.confirmButton("Record it").click();
  await page.sees("It did not take effect, as found by controller.");

  await page.go("actions");
  await gate.resolve(id, { by: "auditor", executed: true });
  await page.getByRole("link", { name: "Unknown 1" }).click();
  await page
    .getByRole("alert")
    .getByRole("link", { name: /book_courier/ })
    .click();
  await page.sees("It took effect after all");
  await page.button("Acknowledge").click();
  await page.confirmButton("Acknowledge").click();
  await page.getByRole("link", { name: "Unknown", exact: true }).waitFor();
  expect((await gate.events({ actionId: id })).at(-1)).toMatchObject({ type: "acknowledged", by: "controller" });
});

test("an admin finds an action in the history, and undoes it from its session's timeline", async (context) => {
  const { visit, propose, refund, effects } = await openShop(context);
  await refund(5);
  await propose("tag_order", { orderId: "A1", tag: "fragile" });
  const page = await visit("history", { kind: "admin" });
  await page.getByRole("link", { name: /amount: 5/ }).click();
  await page.sees("It cannot be undone: refund has no inverse.");
  await page.getByRole("searchbox").fill("FRAGILE");
  await until(async () => expect(await page.locator(".row").allInnerTexts()).toEqual([expect.stringMatching(/^tag_/)]));

  await page.getByRole("link", { name: "Whole timeline" }).click();
  await page.button("Undo").click();
  await page.confirmButton("Undo").click();
  await page.sees(/^Undone$/);
  expect(effects.map(({ tool }) => tool)).toEqual(["refund", "tag_order", "untag_order"]);
});

test("a pause is chosen from the known tools and tenants, and a typed near miss pauses nothing", async (context) => {
  const { visit, refund, gate } = await openShop(context);
  await refund();
  const page = await visit("limits", { id: "operator", kind: "admin" });
  await page.button("Pause").click();
  const [tool, tenant] = ["Tool", "Tenant"].map((name) => page.getByRole("dialog").getByRole("combobox", { name }));
  await tenant.selectOption("default");
  expect(await tenant.getByRole("option").allTextContents()).toEqual(["All tenants", "default", "Another tenant…"]);
  await tool.selectOption({ label: "A pattern, or another tool…" });
  await page.getByLabel("Its name").fill("Refund");
  await page.confirmButton("Pause").click();
  await page.sees('Did you mean "refund"?');
  expect(await gate.pauses()).toEqual([]);

  await tool.selectOption("refund");
  await page.confirmButton("Pause").click();
  await page.button("Partly paused").waitFor();
  expect(await gate.pauses()).toMatchObject([{ tool: "refund", tenant: "default" }]);
});

test("an approver pauses, what is approved waits, and an admin resumes", async (context) => {
  const { visit, refund, effects } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  await page.button("Pause").click();
  await page.getByLabel("Reason").fill("The bank is down.");
  await page.confirmButton("Pause").click();
  await page.button("Paused").click();
  await page.sees("An admin can resume it");
  await page.confirmButton("Close").click();
  await page.button("Approve").click();
  await page.sees("it waits until an admin resumes");
  await page.confirmButton("Approve and run").click();
  await page.sees("Approved. It runs once");
  expect(effects).toEqual([]);

  const admin = await visit("limits", { id: "operator", kind: "admin" });
  await admin.button("Partly paused").click();
  await admin.sees("The bank is down.");
  await admin.confirmButton("Resume…").click();
  await admin.confirmButton("Resume").click();
  await page.sees("Done. It ran.");
  expect(effects).toHaveLength(1);
});
