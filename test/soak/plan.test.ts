import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";

const SKIPPED = [3, 20];

/** Its process dies at one ticket, before or after it pays. `minutes` moves its clock past the leases of the dead. */
function boxOffice({ store, payments }, { minutes, dies }, work) {
  return startProgram(`
    const paid = () => fs.readFileSync(${JSON.stringify(payments)}, "utf8").split("\\n");
    const dieIf = (moment) => moment === ${JSON.stringify(dies)} && process.kill(process.pid, "SIGKILL");
    const refund = defineTool({
      name: "refund",
      input: { type: "object", properties: { ticket: { type: "integer" } } },
      execute({ ticket }) {
        dieIf("before " + ticket);
        fs.appendFileSync(${JSON.stringify(payments)}, ticket + "\\n");
        dieIf("after " + ticket);
      },
      timeout: 100,
      reconcile: ({ ticket }) => ({ status: paid().includes(String(ticket)) ? "executed" : "not_executed" }),
    });
    const clock = { now: () => Date.now() + ${minutes} * 60_000 };
    const gate = await createGate({ tools: [refund], store: ${JSON.stringify(store)}, policy: {}, clock, leaseMs: 5000 });
    const steps = Array.from({ length: 40 }, (_, ticket) => ({ tool: "refund", args: { ticket } }));
    const { planId, digest } = await gate.proposePlan({ session: "concert", steps });
    ${work}
    await gate.close();
  `).ended;
}

test("40 refunds take one approval with two skipped, and through two kills 38 are paid, once each and in order", async () => {
  const place = { store: ledgerPath(), payments: join(scratch(), "payments") };
  writeFileSync(place.payments, "");
  const paid = () => readFileSync(place.payments, "utf8").split("\n").filter(Boolean).map(Number);
  const approve = `await gate.approvePlan(planId, { by: "lee", digest, skip: [${SKIPPED}] });`;
  const wait = `
    let plan;
    do plan = await gate.waitPlan(planId);
    while (plan.status === "running" && (await new Promise((resolve) => setTimeout(resolve, 100, true))));
    console.log(plan.planId, plan.message);`;

  expect((await boxOffice(place, { minutes: 0, dies: "after 15" }, approve)).signal).toBe("SIGKILL");
  expect(paid().at(-1)).toBe(15);
  expect((await boxOffice(place, { minutes: 5, dies: "before 30" }, wait)).signal).toBe("SIGKILL");
  expect(paid().at(-1)).toBe(29);
  const survivors = await Promise.all([1, 2].map(() => boxOffice(place, { minutes: 10 }, wait)));

  expect(paid()).toEqual([...Array(40).keys()].filter((ticket) => !SKIPPED.includes(ticket)));
  const told = "Ran: steps 1-3, 5-20, 22-40 (refund). Not run, skipped by a person: steps 4, 21 (refund).";
  for (const { output } of survivors) expect(output).toContain(told);
  const gate = await openGate({ store: place.store });
  expect([(await gate.list()).actions.length, (await gate.verify()).ok]).toEqual([40, true]);
}, 120_000);
