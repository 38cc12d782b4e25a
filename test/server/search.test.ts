import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { titleOf } from "../../inbox/src/words.js";
import { matcherFor } from "../../src/gate/query/search.js";
import { defineTool } from "../../src/index.js";
import { openServer } from "./support.js";

const tools = [
  defineTool({
    name: "refund",
    input: z.object({ order: z.string(), amount: z.number(), card: z.string().optional() }),
    sensitive: ["card"],
    preview: ({ order, amount, card }) => `Refund $${amount.toLocaleString("en")} on ${order} to ${card}`,
    execute: () => "sent",
  }),
  defineTool({ name: "look", tier: 2, input: z.object({}), output: z.number(), execute: () => "classified" }),
];

test("search finds what people type, and nothing that the searcher may not see", async () => {
  const { gate, as } = await openServer({ tools, policy: {} });
  const propose = async (args, tenant = "default") =>
    (await gate.propose({ session: "chat-17", principal: { id: "bot", tenant }, tool: "refund", args })).actionId;
  const long = await propose({ order: "ORD-1042", amount: 1240, card: "DE89 37040044" });
  const short = await propose({ order: "ORD-104", amount: 5 });
  const other = await propose({ order: "订单已退款", amount: 5.5 }, "acme");
  await gate.approve(long, { by: "Lee" });
  await gate.reject(short, { by: "kim" });
  const agent = await as("agent");
  const withheld = (await agent.propose("look", {})).actionId;
  const [admin, ofAcme] = [await as("admin", { tenant: undefined }), await as("approver", { tenant: "acme" })];

  for (const [who, search, ids] of [
    [admin, "refund ORD-1042", [long]],
    [admin, " ＯＲＤ-1042  REFUND ", [long]],
    [admin, "Refund $1,240 on ORD-1042\nrefund · bot · chat-17", [long]],
    [admin, "acme / chat-17", [other]],
    [admin, "lee", [long]],
    [admin, "kim", [short]],
    [admin, "ord-104", [long, short]],
    [admin, '"ord-104"', [short]],
    [admin, 'amount: "5"', [short]],
    [admin, "“退款”", [other]],
    [admin, `${short} `, [short]],
    [admin, short.slice(-10), [short]],
    [admin, short.slice(-7), []],
    [admin, "37040044", []],
    [admin, '"DE89 37040044"', []],
    [ofAcme, short, []],
    [ofAcme, other, [other]],
    [agent, short, []],
    [admin, "classified", [withheld]],
    [agent, "look", [withheld]],
    [agent, "classified", []],
  ]) {
    const { body } = await who.get(`/v1/actions?${new URLSearchParams({ search })}`);
    expect([search, body.actions.map(({ id }) => id)]).toEqual([search, ids]);
  }
});

test("a row's title finds its action, whatever the arguments", () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1 ."\\\n,:[(*-已'), maxLength: 70, size: "max" });
  const args = fc.dictionary(fc.constantFrom("to", "n", "list"), fc.oneof(text, fc.integer(), fc.array(text)));
  fc.assert(
    fc.property(args, (given) => {
      const action = { id: "act_1", tool: "pay", principal: {}, votes: [], args: given };
      expect(matcherFor(titleOf(action))(action), titleOf(action)).toBe(true);
    }),
    { seed: 5, numRuns: 2000 },
  );
});
