import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { expect, test } from "vitest";
import { ledgerPath, scratch } from "../support/gates.js";
import { freePort } from "../support/postgres.js";
import { startProgram } from "../support/processes.js";
import { skipWithout } from "../support/shared.js";
import { CHROMIUM } from "./chromium.js";
import { openPage, openShop, postsTo, until } from "./support.js";

const LOOKS = {
  "light, on a desktop": { colorScheme: "light" },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true },
};

const refund = (orderId, amount) => ({ tool: "refund", args: { orderId, amount } });
const tag = (orderId) => ({ tool: "tag_order", args: { orderId, tag: "refunded" } });
const tick = (page, step) => page.getByRole("checkbox", { name: `Run step ${step}:` });
const rowOf = (page, text) => page.getByRole("row").filter({ hasText: text });
const status = (page) => page.locator(".decision [role=status]").innerText();

async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const problems = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
    const frames = [...document.querySelectorAll("html, .action-body, .dialog-body")];
    return [
      ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`)),
      ...frames.filter((each) => each.scrollWidth > each.clientWidth).map((each) => `too wide: ${each.className}`),
    ];
  });
  expect.soft(problems).toEqual([]);
}

async function pressUntilFocused(page, key, control) {
  await control.waitFor();
  for (let presses = 0; !(await control.evaluate((each) => each === document.activeElement)); presses++) {
    expect(presses).toBeLessThan(40);
    await page.keyboard.press(key);
  }
}

/** The first server proposes the plan, and hangs once it has paid the 15th refund. The second takes over its port. */
async function startServer({ store, payments, port }) {
  const program = startProgram(`
    import { createToken, serve } from "countersign/server";
    import { z } from "zod";
    const file = ${JSON.stringify(payments)};
    const paid = () => fs.readFileSync(file, "utf8").split("\\n").slice(0, -1);
    const refund = defineTool({
      name: "refund",
      input: z.object({ ticket: z.string(), amount: z.number(), currency: z.string() }),
      tier: 3,
      preview: ({ ticket }) => "Refund ticket " + ticket,
      async execute({ ticket }) {
        fs.appendFileSync(file, ticket + "\\n");
        if (paid().length === 15) await new Promise(() => {});
      },
      reconcile: ({ ticket }) => ({ status: paid().includes(ticket) ? "executed" : "not_executed" }),
    });
    const gate = await createGate({ tools: [refund], store: ${JSON.stringify(store)}, leaseMs: 2000 });
    const steps = Array.from({ length: 40 }, (_, n) => ({
      tool: "refund",
      args: { ticket: "T" + (n + 1), amount: n === 6 ? 455 : 45.5, currency: "EUR" },
    }));
    if (paid().length === 0) await gate.proposePlan({ session: "event", title: "Refund the concert", steps });
    const { token } = await createToken(gate, { id: "lee", kind: "approver" });
    const { url } = await serve(gate, { port: ${port} });
    console.log(JSON.stringify({ url, token }));
  `);
  return { ...program, ...(await until(() => JSON.parse(program.output()))) };
}

test.for(Object.keys(LOOKS))(
  "40 refunds take one decision by keyboard, and outlive a kill: %s",
  async (look, context) => {
    skipWithout(context, "Chromium", CHROMIUM);
    const place = { store: ledgerPath(), payments: join(scratch(), "payments"), port: await freePort() };
    writeFileSync(place.payments, "");
    const { url, token, child, ended } = await startServer(place);
    const page = await openPage(context, url, LOOKS[look]);
    const { keyboard } = page;
    const votes = postsTo(page, "approve");
    await page.goto(url);
    await pressUntilFocused(page, "Tab", page.getByLabel("Token"));
    await keyboard.insertText(token);
    await keyboard.press("Enter");
    await page.getByRole("link", { name: "Queue 1", exact: true }).waitFor();
    await page.sees("40 steps");
    expect(await page.locator(".rows li").count()).toBe(1);

    await keyboard.press("j");
    await page.sees("2,229.5 EUR");
    expect(await page.locator("tr.marked").allInnerTexts()).toEqual([
      expect.stringMatching(/T7.*10 times the typical 45.5/s),
    ]);
    await pressUntilFocused(page, "Tab", tick(page, 1));
    for (const step of [7, 9]) {
      await pressUntilFocused(page, "ArrowDown", tick(page, step));
      await keyboard.press("Space");
    }
    await page.sees("38 of 40 steps ticked. Total amount: 1,729 EUR.");
    await expectAccessible(page);
    await keyboard.press("a");
    await page.confirmButton("Approve and run 38 steps").waitFor();
    await page.sees("Left out for good (2)");
    await expectAccessible(page);
    await keyboard.press("Control+Enter");

    await page.getByRole("dialog").waitFor({ state: "detached" });
    await until(async () => expect(await status(page)).toMatch(/under way.* 23 to run, 14 ran, 2 left out, 1 running/));
    child.kill("SIGKILL");
    await ended;
    await page.sees("Offline");
    await startServer(place);
    await page.sees("Done. Of 40 steps: 38 ran, 2 left out.");
    await page.sees("1,729 EUR");
    expect(await rowOf(page, "ticket T7").innerText()).toContain("Left out by lee");
    expect(await page.getByRole("alert").allInnerTexts()).toEqual([]);
    await expectAccessible(page);

    const tickets = Array.from({ length: 40 }, (_, n) => `T${n + 1}`).filter((each) => !["T7", "T9"].includes(each));
    expect(readFileSync(place.payments, "utf8").trim().split("\n")).toEqual(tickets);
    expect(votes).toEqual([{ digest: expect.any(String), skip: [6, 8] }]);
  },
);

test("a vote is on the version that was shown, and the page says who must still approve", async (context) => {
  const { gate, visit, effects, refund: propose } = await openShop(context);
  const steps = [refund("A", 100), refund("B", 1200), refund("C", 110), refund("D", 120)];
  const { planId, steps: outcomes } = await gate.proposePlan({ session: "s", steps });
  await propose(90, "Lone");
  const page = await visit(`actions/${planId}`);
  const votes = postsTo(page, "approve");
  await page.getByLabel("Select all on this page").click();
  await page.sees("1 selected");
  await page.sees("Needs 2 people with the role finance");
  await tick(page, 2).click();
  await page.sees("Needs 1 person");
  await tick(page, 2).click();
  await tick(page, 4).click();

  await page.getByRole("link", { name: "Refund $110 on order C" }).click();
  await page.sees("Step 3 of 4 in the plan");
  await page.sees("It is decided with its plan.");
  expect(await page.locator(".decision .buttons > *").allInnerTexts()).toEqual(["Reject", "Edit", "Open the plan"]);
  await page.getByRole("link", { name: "Open the plan" }).click();
  await page.button("Approve 3 steps").click();

  const { digest, args } = await gate.get(outcomes[0].actionId);
  await gate.approve(outcomes[0].actionId, { by: "auditor", digest, args: { ...args, amount: 130 } });
  await page.sees("Close this, and look at it again");
  await page.keyboard.press("Control+Enter");
  await page.confirmButton("Close").click();
  await page.sees("Refund $100 on order A");
  await page.button("Show the new version").click();
  await rowOf(page, "$130").getByText("Changed since you looked").waitFor();
  await page.button("Approve 3 steps").click();
  await page.confirmButton("Add my approval").click();
  await page.sees("Your approval is recorded. It still needs 1 person with the role finance.");
  const shown = await gate.getPlan(planId);
  expect([votes, effects]).toEqual([[{ digest: shown.digest, skip: [3] }], []]);

  await page.button("Reject").click();
  await page.confirmButton("Reject the plan").click();
  await page.sees("It was rejected.");
  expect((await gate.getPlan(planId)).status).toBe("rejected");
});

test("a plan that is held up says where and why, and can be stopped and rolled back", async (context) => {
  const { gate, visit, effects, world } = await openShop(context);
  const steps = [tag("A"), tag("B"), refund("A", 100), tag("C")];
  const { planId } = await gate.proposePlan({ session: "s", title: "<b>Tidy</b> up", steps });
  const page = await visit(`actions/${planId}`, { kind: "admin" });
  await page.getByRole("heading", { name: "<b>Tidy</b> up" }).waitFor();
  world.refunded = 50;
  await page.button("Approve 4 steps").click();
  await page.confirmButton("Approve and run 4 steps").click();
  await page.sees("It waits at step 3, which is held again");
  await page.getByRole("link", { name: "Open step 3" }).click();
  await page.button("Approve").waitFor();
  await page.getByRole("link", { name: "<b>Tidy</b> up" }).last().click();

  await page.button("Stop").click();
  await page.confirmButton("Stop the plan").click();
  await page.sees("Only part of it is in effect. Of 4 steps: 2 ran, 2 rejected.");
  expect(await rowOf(page, "tag_order").last().innerText()).toContain("Rejected by controller");
  await page.button("Roll back").click();
  await page.confirmButton("Undo 2 steps").waitFor();
  await expectAccessible(page);
  await page.confirmButton("Undo 2 steps").click();
  await page.sees("What it ran was undone.");
  expect(effects.map(({ tool, args }) => `${tool} ${args.orderId}`)).toEqual([
    ...["tag_order A", "tag_order B"],
    ...["untag_order B", "untag_order A"],
  ]);
});

test("a rollback's dialog names a step that may be partly done, and offers the rest", async (context) => {
  const { gate, visit } = await openShop(context);
  const execute = () => Promise.reject(new Error("The disk is full."));
  gate.addTools([{ name: "save_label", tier: 2, input: { type: "object" }, execute }]);
  const { planId } = await gate.proposePlan({ session: "s", steps: [tag("A"), tag("B"), { tool: "save_label" }] });
  const page = await visit(`actions/${planId}`, { kind: "admin" });
  await page.button("Roll back").click();
  await page.confirmButton("Undo 2 steps").waitFor();
  await page.sees("Step 3 failed, and may be partly done.");
});
