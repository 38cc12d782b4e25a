import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool, OutcomeUnknownError } from "../../src/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const lee = { by: "lee" };

/** `pay` is held above 100. */
async function bank({ tool: fields, tools = [], rules = [], ...options } = {}) {
  const { tool, effects } = recordingTool({ tier: 2, ...fields });
  const policy = { rules: [{ tool: "pay", when: "args.amount > 100", then: "ask" }, ...rules] };
  const settings = { tools: [tool, ...tools], policy, store: ledgerPath(), background: false, ...options };
  const gate = await openGate(settings);
  const propose = async (tool, args, after) => {
    const outcome = await gate.propose({ session: "s", tool, args, after: after.length > 0 ? after : undefined });
    return outcome.actionId;
  };
  return {
    gate,
    propose,
    reopen: (changes) => openGate({ ...settings, ...changes }),
    pay: (amount, ...after) => propose("pay", { to: "ann", amount }, after),
    paid: () => effects.map(({ amount }) => amount),
    statusOf: async (id) => (await gate.get(id)).status,
  };
}

test("actions that are approved out of order run in order, and one that needs no vote waits its turn", async () => {
  const { gate, pay, paid, reopen } = await bank();
  const first = await pay(200);
  const second = await pay(5, first);
  const third = await pay(300, first, second);
  expect(await gate.get(second)).toMatchObject({ status: "approved", after: [first], votes: [] });
  expect((await gate.approve(third, lee)).message).toContain("once the calls before it have ended");
  expect((await gate.recover()).ran).toBe(0);

  await (await reopen({ tools: [] })).approve(first, lee);
  expect(paid()).toEqual([]);
  expect((await (await reopen()).wait(third)).status).toBe("executed");
  expect(paid()).toEqual([200, 5, 300]);
  expect((await gate.verify()).ok).toBe(true);
});

test("a gate in the background starts an action once another process has ended the one before it", async () => {
  const { gate, pay, paid, reopen } = await bank({ background: true });
  const first = await pay(200);
  const second = await pay(5, first);
  await gate.recover();
  await (await reopen({ tools: [] })).reject(first, lee);
  expect((await gate.wait(second)).status).toBe("executed");
  expect(paid()).toEqual([5]);
});

test.each([
  ["unknown", () => Promise.reject(new OutcomeUnknownError("Lost"))],
  ["accepted", (context) => context.defer({ within: "1h" })],
])("an earlier action that is %s has not ended", async (status, answer) => {
  const { gate, pay, paid, statusOf } = await bank({
    tool: { execute: ({ amount }, context) => (amount === 1 ? answer(context) : "paid") },
  });
  const first = await pay(1);
  const second = await pay(2, first);
  await gate.recover();
  expect([await statusOf(first), await statusOf(second)]).toEqual([status, "approved"]);
  const waiting = gate.wait(second);
  await gate.settle(first, { by: "bank", status: "executed" });
  expect((await waiting).status).toBe("executed");
  expect(await statusOf(await pay(3, first, second))).toBe("executed");
  expect(paid()).toEqual([1, 2, 3]);
});

test("a worker cannot claim before its turn, and its wait ends when the turn comes", async () => {
  const ship = defineTool({ name: "ship", tier: 2, external: true, input: z.object({}) });
  const { gate, pay, propose } = await bank({ tools: [ship] });
  const first = await pay(200);
  const second = await propose("ship", {}, [first]);
  expect((await gate.claim(second, { by: "worker" })).claim).toBeUndefined();
  const claiming = gate.wait(second).then(() => gate.claim(second, { by: "worker" }));
  await gate.get(second);
  await gate.approve(first, lee);
  expect((await claiming).claim).toMatchObject({ attempt: 1 });
});

test.each([
  ["deny", { status: "denied", code: "rule" }],
  ["ask", { status: "pending", preview: { summary: "Pay 5" }, approvers: [{ quorum: 1 }] }],
])("it is judged again with what the earlier ones did: %s", async (then, expected) => {
  const fetch = defineTool({ name: "fetch", tier: 3, untrusted: true, input: z.object({}), execute: () => "text" });
  const { gate, pay, paid, propose } = await bank({
    tool: { preview: ({ amount }) => `Pay ${amount}` },
    tools: [fetch],
    rules: [{ tool: "pay", when: "session.tainted", then }],
  });
  const first = await propose("fetch", {}, []);
  const second = await pay(5, first);
  await gate.approve(first, lee);
  await gate.recover();
  const action = await gate.get(second);
  expect(action).toMatchObject(expected);
  expect(paid()).toEqual([]);
  if (then === "ask") expect((await gate.approve(second, { ...lee, digest: action.digest })).status).toBe("executed");
});

test("an action cannot wait for one that does not exist", async () => {
  const { pay } = await bank();
  await expect(pay(5, "act_none")).rejects.toMatchObject({ code: "not_found" });
});

test("a tool learns who decided, and what the model had proposed", async () => {
  const { gate } = await bank({ tool: { execute: (_args, { approval }) => approval } });
  const call = { session: "s", tool: "pay", confidence: 0.4, reason: "A guess" };
  const held = await gate.propose({ ...call, args: { to: "ann", amount: 200 } });
  const { result } = await gate.approve(held.actionId, { ...lee, roles: ["finance"], args: { to: "bo", amount: 200 } });
  expect(result).toEqual({
    votes: [{ by: "lee", roles: ["finance"], at: expect.stringMatching(/Z$/) }],
    proposedArgs: { to: "ann", amount: 200 },
    confidence: 0.4,
    reason: "A guess",
  });
  expect((await gate.propose({ ...call, args: { to: "cy", amount: 1 } })).result.votes).toEqual([]);
});
