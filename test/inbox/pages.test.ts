import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { steadyRows } from "../../inbox/src/list/steady.js";
import { readDiff } from "../../inbox/src/parts/diff-lines.js";
import { createToken, revokeToken } from "../../src/server/index.js";
import { signIn } from "./chromium.js";
import { fill, POLICY } from "./sample.js";
import { openPage, openShop, until } from "./support.js";

const titles = (page) => page.locator(".row-title").allInnerTexts();

test("signing in keeps the link, leaves no token for scripts, and ends with the token", async (context) => {
  const { gate, url, refund } = await openShop(context);
  const tokenOf = async (kind) => (await createToken(gate, { id: kind, kind })).token;
  const page = await openPage(context, url);
  const submit = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await page.go(`actions/${await refund()}`);
  await submit("cs_wrong");
  await page.sees("That token is unknown");
  await submit(await tokenOf("agent"));
  await page.sees("An agent's token cannot sign in.");
  const token = await tokenOf("approver");
  await submit(` ${token} `);
  await page.button("Approve").waitFor();
  expect(await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length])).toEqual(["", 0, 0]);
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  await page.reload();
  await page.getByRole("button", { name: /Account/ }).click();
  await page.confirmButton("Sign out").click();
  await submit(token);
  await page.button("Approve").waitFor();
  await revokeToken(gate, "approver");
  await refund(50, "A2");
  await page.sees("Sign in to the inbox");
});

test("markup in a model's text stays text, and hidden characters are shown", async (context) => {
  const { visit, propose, url } = await openShop(context);
  const markup = `<img src="${url}/x" onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const args = { to: ["a@example.com\u200b"], subject: markup, body: `pay \u202egnp.exe ${"x".repeat(5000)} end` };
  const id = await propose("send_email", args, { reason: "[here](javascript:alert(1))", session: "<b>a&b?#/</b>" });
  const page = await visit(`actions/${id}`);
  await page.sees("[here](javascript:alert(1))");
  expect(await page.locator("article h1").innerText()).toBe(markup);
  expect(await page.locator(".call mark").allInnerTexts()).toEqual(["\\u200b", "\\u202e"]);
  await page.getByRole("button", { name: /characters not shown/ }).click();
  await page.sees(/x end$/);
  await page.button("Edit").click();
  await page.sees("It has hidden characters");
  expect(await page.locator("main :is(img, script, b, [href^='javascript'])").count()).toBe(0);
  expect(await page.locator("main").textContent()).not.toMatch(/[\u200b\u202e]/);

  await page.confirmButton("Cancel").click();
  await page.getByRole("link", { name: "Whole timeline" }).click();
  await page.sees("Session <b>a&b?#/</b>");
  await page.locator(".timeline").getByText(markup).waitFor();
  expect(await page.title()).toBe("Session · Countersign");
});

test("the tests would notice a breach of the content security policy", async (context) => {
  const page = await (await openShop(context)).visit("actions");
  await page.evaluate(() => document.body.setAttribute("style", "color: red"));
  await until(() => expect(page.faults).toHaveLength(1));
  page.faults.length = 0;
});

test("the queue is live, soonest expiry first, and holds still under a pointer", async (context) => {
  const { visit, refund, gate } = await openShop(context);
  const page = await visit("actions");
  await page.mouse.move(5, 5);
  await page.sees("Nothing is waiting");
  const first = await refund(100, "A1");
  await refund(200, "A2");
  const row = page.getByRole("link", { name: /order A2/ });
  await row.hover();
  const before = await row.boundingBox();

  await gate.reject(first, { by: "auditor" });
  await gate.reload({ ...POLICY, approval: { expires: "5m" } });
  await refund(300, "A3");
  await gate.pause({ by: "auditor" });
  await page.button("Show 1 new").waitFor();
  await page.button("Paused").waitFor();
  await page.sees("Closed");
  expect(await row.boundingBox()).toEqual(before);

  await page.mouse.move(5, 5);
  await until(async () => expect(await titles(page)).toEqual(["Refund $300 on order A3", "Refund $200 on order A2"]));
});

test("a row that was only pushed onto the next page is not called closed", () => {
  const shown = [..."abc"].map((id) => ({ item: { id }, isGone: false }));
  const goneAfter = (ids) =>
    steadyRows(
      shown,
      [...ids].map((id) => ({ id })),
      { isStill: true, hasMore: true },
    ).flatMap(({ item, isGone }) => (isGone ? item.id : []));
  expect(goneAfter("xab")).toEqual([]);
  expect(goneAfter("abd")).toEqual(["c"]);
});

test("on a touch screen, rows move only when asked", async (context) => {
  const { visit, refund, gate } = await openShop(context);
  const first = await refund(100, "A1");
  await refund(200, "A2");
  const page = await visit("actions", {}, { hasTouch: true, isMobile: true, viewport: { width: 375, height: 700 } });
  await page.sees("order A1");
  await gate.reject(first, { by: "auditor" });
  await page.sees("Closed");
  expect(await titles(page)).toHaveLength(2);
  await page.button("Refresh the list").tap();
  await until(async () => expect(await titles(page)).toEqual(["Refund $200 on order A2"]));
});

test("a long queue comes in pages, and can be filtered", async (context) => {
  const { visit, propose, refund } = await openShop(context);
  await Promise.all(Array.from({ length: 110 }, (_, n) => propose("delete_customer", { customerId: `C${n}` })));
  await refund();
  const page = await visit("actions");
  await page.getByRole("link", { name: "Queue 111" }).waitFor();
  await page.button("Next page").click();
  await page.sees("Page 2");
  await page.button("Next page").click();
  await until(async () => expect(await titles(page)).toHaveLength(11));
  await page.button("Filters").click();
  await page.getByLabel("Tool").fill("refund");
  await until(async () => expect(await titles(page)).toEqual(["Refund $140 on order A1"]));
  await page.getByLabel("Session").fill("other");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await until(async () => expect(await titles(page)).toHaveLength(50));
});

test("offline, it says so and takes no decision; back online, it catches up", async (context) => {
  const { visit, refund } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  await page.button("Approve").waitFor();
  await page.context().setOffline(true);
  await page.sees("Offline.");
  await page.locator("button:disabled", { hasText: "Approve" }).waitFor();
  await page.getByRole("link", { name: "History" }).click();
  await page.sees("The server cannot be reached");

  await refund(200, "A2");
  await page.context().setOffline(false);
  await page.sees("order A2");
  await page.getByText("Offline.").waitFor({ state: "detached" });
});

test("when the answer to an approval is lost, the page finds out that it ran", async (context) => {
  const { visit, refund, effects } = await openShop(context);
  const page = await visit(`actions/${await refund()}`);
  await page.route("**/approve", (route) => route.fetch().then(() => route.abort()));
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("There is no longer anything to confirm. Done. It ran.");
  expect(effects).toHaveLength(1);
});

test("it works behind a proxy that adds a path", async (context) => {
  const { gate, url, refund } = await openShop(context);
  const proxy = createServer((from, to) => {
    if (!from.url.startsWith("/gate/")) return to.writeHead(404).end();
    const onward = request(url + from.url.slice(5), { method: from.method, headers: from.headers }, (answer) =>
      answer.pipe(to.writeHead(answer.statusCode, answer.headers)).on("close", () => answer.destroy()),
    );
    return from.pipe(onward.on("error", () => to.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  const outer = `http://127.0.0.1:${proxy.address().port}/gate/`;
  const page = await openPage(context, outer);
  await signIn(page, outer, (await createToken(gate, { id: "controller", kind: "approver" })).token);
  await refund();
  await page.sees("order A1");
});

test("a file's change is a diff, limits are in words too, and a wrong link says so", async (context) => {
  const { visit, gate } = await openShop(context);
  const page = await visit(`actions/${(await fill(gate)).file}`);
  await page.sees("2 added");
  expect(await page.locator(".line.removed").textContent()).toBe("3−  window_days: 30");
  await page.go("limits");
  await page.sees("1,783 used, 3,217 left");
  await page.go("actions/act_missing");
  await page.sees("Nothing is here");
  await page.go("elsewhere");
  await page.sees("There is no such page");
});

test("a changed line that looks like a diff's header is still shown as a change", () => {
  const lines = readDiff("--- a\n+++ b\n@@ -4,2 +4,2 @@\n kept\n--- gone\n+++ come\n+stray\n");
  expect(lines.slice(3)).toEqual([
    { kind: "same", text: "kept", number: 4 },
    { kind: "removed", text: "-- gone", number: 5 },
    { kind: "added", text: "++ come", number: 5 },
    { kind: "added", text: "stray" },
  ]);
});
