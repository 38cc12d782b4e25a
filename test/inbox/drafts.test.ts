import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileTools } from "../../src/file-tools/index.js";
import { createToken, revokeToken } from "../../src/server/index.js";
import { scratch } from "../support/gates.js";
import { openShop, postsTo } from "./support.js";

test("a draft outlives Esc, a colleague's edit and an ended sign-in, and goes when cancelled or sent", async (context) => {
  const { visit, refund, gate, url, effects } = await openShop(context);
  const id = await refund(1500);
  const page = await visit(`actions/${id}`);
  const open = (name) => page.locator(".decision").getByRole("button", { name }).click();
  const signInAs = async (person) => {
    await page
      .getByLabel("Token")
      .fill((await createToken(gate, { id: person, kind: "approver", roles: ["finance"] })).token);
    await page.button("Sign in").click();
  };

  await open("Reject");
  await page.getByLabel("Note").fill("Ask for a photo");
  await page.keyboard.press("Escape");
  await page.button("Reject Draft").click();
  expect(await page.getByLabel("Note").inputValue()).toBe("Ask for a photo");
  await page.confirmButton("Cancel").click();
  await page.button("Reject").waitFor();

  await open("Edit");
  await page.getByLabel("amount").fill("1200");
  const { digest, args } = await gate.get(id);
  await gate.approve(id, { by: "auditor", roles: ["finance"], digest, args: { ...args, orderId: "A2" } });
  await page.sees("Close this, and look at it again.");
  await page.confirmButton("Close").click();
  await page.button("Show the new version").click();
  await open("Edit");
  await page.sees("Your changes are applied to its new version");
  expect(await page.getByLabel("orderId").inputValue()).toBe("A2");

  // Others at the same address have used up the failed sign-ins.
  const fail = () => fetch(`${url}/v1/me`, { headers: { authorization: "Bearer cs_wrong" } });
  for (let failed = 0; failed < 60; failed += 1) await fail();
  expect((await fail()).status).toBe(429);
  await revokeToken(gate, "controller");
  await refund(50, "A3");
  await page.sees("What you had typed is kept");
  await signInAs("treasurer");
  await page.button("Edit").waitFor();
  await revokeToken(gate, "treasurer");
  await refund(60, "A4");
  await signInAs("controller");
  await page.button("Edit Draft").click();
  await page.confirmButton("Review changes").click();
  await page.confirmButton("Approve with changes").click();
  await page.sees("Your approval is recorded.");
  await page.button("Edit").waitFor();
  await gate.approve(id, { by: "auditor", roles: ["finance"], digest: (await gate.get(id)).digest });
  expect(effects.map(({ args }) => args)).toEqual([{ orderId: "A2", amount: 1200 }]);
});

test("resolving shows the idempotency key, and takes any text", async (context) => {
  const { visit, propose } = await openShop(context);
  const id = await propose("book_courier", { orderId: "A1" });
  const page = await visit(`unknown/${id}`);
  const sent = postsTo(page, "resolve");
  await page.button("Resolve").click();
  await page.sees(`Its idempotency key is ${id}.`);
  await page.getByRole("radio", { name: /It happened/ }).check();
  await page.getByLabel("Result").fill("[ref 7] booked");
  await page.sees("The model is shown it, as text.");
  await page.confirmButton("Record it").click();
  await page.sees("It ran, as found by controller.");
  expect(sent).toMatchObject([{ result: "[ref 7] booked" }]);
});

test("a file that changed under an approval is named, with no hashes and no mark on its CRLF lines", async (context) => {
  const root = scratch();
  const path = join(root, "a.txt");
  writeFileSync(path, "one\r\ntwo\r\n");
  const policy = { workspace: root, tools: { write_file: { tier: 3 } } };
  const { visit, propose } = await openShop(context, { tools: fileTools(), policy });
  const page = await visit(`actions/${await propose("write_file", { path, content: "one\r\n2\r\n" })}`);
  await page.button("Approve").click();
  writeFileSync(path, "one\r\ntwo\r\nthree\r\n");
  await page.confirmButton("Approve and run").click();
  await page.button("Show the new version").click();
  await page.sees(/What it relies on has changed: .*a\.txt/);
  await page.sees("The change as you first saw it");
  expect(await page.locator("article").innerText()).not.toMatch(/[0-9a-f]{64}|\\r/);
});
