import { expect, test } from "vitest";
import { CARD, openServer } from "./support.js";

const LIMITS = [
  { name: "card", tool: "pay", by: "args.card", max: 5 },
  { name: "payee", tool: "pay", by: "args.to", max: 5, enforce: false },
];

test("an auditor sees which payee is counted, and cannot test a guess at a card", async () => {
  const { as } = await openServer({ policy: { limits: LIMITS } });
  const [agent, auditor, admin] = [await as("agent"), await as("auditor"), await as("admin")];
  const { actionId } = await agent.propose("pay", { to: "Acme", amount: 1, card: CARD });
  const use = { actionId, used: "1", left: "4" };
  const { limits } = (await auditor.get("/v1/limits")).body;
  expect(limits.map(({ enforce, usage }) => [enforce, usage])).toEqual([
    [undefined, [use]],
    [false, [{ ...use, by: "Acme" }]],
  ]);
  expect((await auditor.get(`/v1/limits?by=${CARD}`)).status).toBe(403);
  expect((await admin.get(`/v1/limits?by=${CARD}`)).body.limits[0].usage).toEqual([use]);
});
