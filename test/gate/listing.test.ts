import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

async function amountsOf(gate, filter) {
  const amounts = [];
  let cursor = null;
  do {
    const page = await gate.list({ ...filter, limit: 2, cursor });
    amounts.push(...page.actions.map(({ args }) => args.amount));
    cursor = page.cursor;
  } while (cursor !== null);
  return amounts;
}

test("pages follow each order, and each filter", async () => {
  const store = ledgerPath();
  const clock = { now: () => 1_900_000_000_000 };
  const open = (expires) =>
    openGate({ store, clock, tools: [recordingTool().tool], policy: { approval: { expires } } });
  const [slow, quick] = [await open("2h"), await open("1h")];
  for (const amount of [1, 2, 3, 4, 5]) {
    const principal = { id: amount > 3 ? "bot" : "agent", tenant: amount === 5 ? "acme" : "default" };
    await (amount % 2 ? quick : slow).propose(pay(amount, { principal, to: amount === 3 ? 'Café "Nord"' : "x" }));
  }
  expect(await amountsOf(slow, {})).toEqual([1, 2, 3, 4, 5]);
  expect(await amountsOf(slow, { order: "newest" })).toEqual([5, 4, 3, 2, 1]);
  expect(await amountsOf(slow, { order: "expiry", status: "pending" })).toEqual([1, 3, 5, 2, 4]);
  expect(await amountsOf(slow, { principal: "bot" })).toEqual([4, 5]);
  expect(await amountsOf(slow, { tenant: "acme" })).toEqual([5]);
  expect(await amountsOf(slow, { search: 'CAFÉ "n' })).toEqual([3]);
});

test("a secret cannot be found by searching, nor under a misspelt tool's name", async () => {
  const gate = await openGate({ tools: [recordingTool({ sensitive: ["to"] }).tool] });
  await gate.propose(pay(1, { to: "DE-4711" }));
  await gate.propose(pay(1, { to: "DE-4711", tool: "pya" }));
  expect((await gate.list({ search: "DE-47" })).actions).toEqual([]);
  expect((await gate.list({ search: "masked" })).actions).toHaveLength(1);
});

test("a page of very large actions ends early, and the next goes on from there", async () => {
  const gate = await openGate({ tools: [{ name: "keep", tier: 1, input: { type: "object" }, execute() {} }] });
  const text = "x".repeat(3_500_000);
  for (let n = 0; n < 6; n += 1) await gate.propose({ session: "s", tool: "keep", args: { n, text } });
  const first = await gate.list();
  const second = await gate.list({ cursor: first.cursor });
  expect([first, second].map(({ actions }) => actions.map(({ args }) => args.n))).toEqual([[0, 1, 2, 3, 4], [5]]);
});

test("input that would be slow to handle is refused briefly", async () => {
  const gate = await openGate();
  await expect(gate.pause({ by: "ops", tool: "*a*a*a*a*b" })).rejects.toThrow("at most three");
  const strays = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`k${n}`, 1]));
  const { message } = await gate.list(strays).catch((error) => error);
  expect(message.match(/unknown key/g)).toHaveLength(20);
});
