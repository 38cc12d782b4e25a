import { expect, test } from "vitest";
import { defineTool } from "../../src/index.js";
import { deferred } from "../support/time.js";
import { answered, openShop, until } from "./support.js";

const input = { type: "object" };
const policy = {
  tools: { ship: { external: true, tier: 3, input } },
  rules: [{ name: "routine", when: "!has(args.express)", then: "allow" }],
};
const ADMIN = { kind: "admin" };
const HOUR = 60 * 60 * 1000;

async function openBank(context, fields = {}) {
  const defer = (prefix) => (args, ctx) => ctx.defer({ within: "1h", ref: `${prefix}_${args.order}` });
  const refund = defineTool({
    name: "refund",
    tier: 3,
    input,
    execute: defer("re"),
    undo: (args, _result, ctx) => defer("undo")(args, ctx),
    ...fields,
  });
  // The page goes by the real time, which this clock never reaches.
  let ahead = -2 * HOUR;
  const clock = { now: () => Date.now() + ahead };
  const shop = await openShop(context, { tools: [refund], policy, clock });
  /** In steps, since a jump of the clock restarts the wait before an attempt can be ruled out. */
  async function pass(ms) {
    for (const step of [ms, ...Array(10).fill(30_000)]) {
      ahead += step;
      await shop.gate.recover();
    }
  }
  return { ...shop, pass };
}

const buttonsOf = (page) => answered(page).then(() => page.locator(".decision button").allInnerTexts());

test("an external action says who must claim it, who did, and who reported it", async (context) => {
  const { gate, visit, propose } = await openBank(context);
  const id = await propose("ship", { order: "A1", express: true });
  const page = await visit(`history/${id}`, ADMIN);
  await page.sees("The gate does not run it. A worker for support-agent must claim it.");
  await page.button("Approve").click();
  await page.sees("so a worker may then run it");
  await page.confirmButton("Approve").click();
  await page.sees("It has not run. It may, once a worker claims it.");

  await gate.claim(id, { by: "warehouse" });
  await page.sees("Claimed by warehouse on");
  await page.sees("A worker has claimed it, and has not reported yet.");
  expect(await buttonsOf(page)).toEqual([]);
  await gate.settle(id, { by: "warehouse", attempt: 1, status: "executed" });
  await page.sees("Its result was reported by warehouse.");
  await page.sees("It cannot be undone: ship has no inverse.");
  expect(await buttonsOf(page)).toEqual([]);

  // Nobody approved this one, and nothing held it.
  const allowed = await propose("ship", { order: "B2" });
  await page.go(`history/${allowed}?status=approved`);
  await page.sees(/If none has by .*, it expires/);
  await until(async () => expect(await page.locator(".row .badge").allInnerTexts()).toEqual(["Unclaimed"]));
  expect(await page.locator(".action").innerText()).not.toMatch(/Approved|held/);
  await page.button("Reject").click();
  await page.confirmButton("Reject").click();
  await page.sees("No worker claimed it.");
  expect((await gate.claim(allowed, { by: "warehouse" })).status).toBe("rejected");
});

test("a deferred action is found by its ref, only an admin records its result, and its undo may be deferred", async (context) => {
  const { gate, visit, propose } = await openBank(context);
  const [id, other] = [await propose("refund", { order: "A1" }), await propose("refund", { order: "B2" })];
  const approver = await visit("history?search=re_A1&status=accepted");
  await approver.getByRole("link", { name: /A1.*Under way/ }).click();
  expect(await approver.locator(".row").count()).toBe(1);
  for (const text of ["It is not done yet.", "The outside system calls it re_A1.", /If no result has come by .*\d/]) {
    await approver.sees(text);
  }
  expect(await buttonsOf(approver)).toEqual([]);

  const page = await visit(`history/${other}`, ADMIN);
  async function record(ending, reason?) {
    await page.button("Record its result").click();
    await page.getByLabel(ending).check();
    if (reason) await page.getByLabel("Reason").fill(reason);
    await page.confirmButton("Record it").click();
  }
  await page.sees("re_B2");
  expect(await buttonsOf(page)).toEqual(["Record its result"]);
  await record("It has failed for good", "The account is closed.");
  await page.sees("It did not take effect.");
  expect((await gate.wait(other)).message).toContain("The account is closed.");

  await page.go(`history/${id}`);
  await page.sees("re_A1");
  await record("It is complete");
  await page.sees("Its result was reported by controller.");
  await page.sees("It cannot be undone: its inverse reads the result");
  expect(await buttonsOf(page)).toEqual([]);

  const paid = await propose("refund", { order: "C3" });
  await gate.settle(paid, { by: "bank", status: "executed", result: { receipt: 7 } });
  await page.go(`history/${paid}`);
  await page.button("Undo").click();
  await page.confirmButton("Undo").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.sees("Its undo is under way.");
  expect(await buttonsOf(page)).toEqual([]);
  await gate.settle((await gate.list({ ref: "undo_C3" })).actions[0].id, { by: "bank", status: "executed" });
  await page.sees("It ran, and was later undone.");
});

test("a result that never came, and that reconcile did not find, goes to a person", async (context) => {
  const { gate, visit, propose, pass } = await openBank(context, { reconcile: () => ({ status: "not_executed" }) });
  const id = await propose("refund", { order: "A1" });
  await pass(HOUR);
  const page = await visit("unknown", {}, { viewport: { width: 390, height: 800 } });
  await page.getByRole("link", { name: /A1/ }).click();
  await page.sees("Its tool found that it has not taken effect, but it still may.");
  await page.getByText("Record", { exact: true }).click();
  await page.sees("Its result did not come in time");
  await page.button("Resolve").click();
  expect(await page.getByRole("dialog").innerText()).toContain("re_A1");
  await page.getByLabel("It did not happen").check();
  await page.confirmButton("Record it").click();
  await page.sees("It did not take effect, as found by controller.");
  expect(await gate.get(id)).toMatchObject({ status: "failed", attempts: 1 });
});

test("an acceptance that comes after the action was ruled out is shown at once, until it is acknowledged", async (context) => {
  const answer = deferred();
  const execute = (_args, ctx) => answer.promise.then(() => ctx.defer({ within: "1h", ref: "re_late" }));
  const { gate, visit, propose, pass } = await openBank(context, { execute, timeout: 50 });
  const id = await propose("refund", { order: "A1" });
  await pass(HOUR);
  await gate.resolve(id, { by: "lead", executed: false });
  const page = await visit("unknown");
  await page.sees("No answer is missing");
  answer.resolve();
  await page.getByRole("alert").getByRole("link", { name: /A1/ }).click();
  await page.sees("it may still take effect");
  await page.button("Acknowledge").click();
  await page.confirmButton("Acknowledge").click();
  await page.getByText("Late news contradicts the record").waitFor({ state: "detached" });
});
