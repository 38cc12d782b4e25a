import { expect, test } from "vitest";
import { connect } from "../../src/client/index.js";
import { CARD, openServer } from "./support.js";

const steps = [1, 2, 3].map((amount) => ({ tool: "pay", args: { to: "a", amount, card: CARD } }));

test("a client proposes a plan, a person sees it as one entry and approves it, and the client hears how it went", async () => {
  const { url, as, paid } = await openServer();
  const [agent, ann] = [await as("agent"), await as("approver")];
  const client = await connect({ url, token: agent.token });
  const { planId } = await client.proposePlan({ session: "s", title: "Three", steps });
  const waiting = client.waitPlan(planId);

  expect((await ann.get("/v1/counts?foldPlans=true")).body.counts.pending).toBe(1);
  expect((await ann.get("/v1/counts")).body.counts.pending).toBe(3);
  const { actions } = (await ann.get("/v1/actions?status=pending&order=expiry&foldPlans=true")).body;
  expect(actions).toMatchObject([{ plan: { id: planId, position: 0, size: 3, title: "Three" }, awaitsPlan: true }]);
  expect(JSON.stringify(await client.getPlan(planId, { details: true }))).not.toContain(CARD);
  const shown = (await ann.get(`/v1/plans/${planId}?details=true`)).body;
  expect(shown.actions.map(({ args }) => args)).toEqual(steps.map(({ args }) => args));

  const alone = await ann.post(`/v1/actions/${actions[0].id}/approve`, { digest: actions[0].digest });
  expect([alone.status, alone.body.code]).toEqual([409, "in_plan"]);
  await ann.post(`/v1/plans/${planId}/approve`, { digest: shown.digest, skip: [1] });
  expect(await waiting).toMatchObject({ status: "executed", skipped: [1] });
  expect(paid.map(({ amount }) => amount)).toEqual([1, 3]);

  const other = await client.proposePlan({ session: "t", steps });
  expect((await client.cancelPlan(other.planId)).status).toBe("cancelled");
});

test("each step's arguments are read as they were sent, and a bad plan is a bad request", async () => {
  const { gate, as } = await openServer();
  const agent = await as("agent");
  for (const given of [[], Array(101).fill(steps[0]), [{ tool: "pay", context: {} }], "pay"])
    expect((await agent.post("/v1/plans", { session: "s", steps: given })).status).toBe(400);
  expect((await agent.post("/v1/plans", { session: "s", steps, context: {} })).status).toBe(400);
  expect(await gate.events()).toEqual([]);

  const step = (args) => `{"tool": "pay", "reason": "}]", "args": ${args}}`;
  const sent = [
    '{"to": "[a", "amount": 1}',
    '{"to": "a", "amount": 1, "amount": 9}',
    '"{\\"to\\":\\"b\\",\\"amount\\":2}"',
  ];
  const { body } = await agent.post("/v1/plans", `{"session": "s", "steps": [${sent.map(step)}]}`);
  expect(body.steps.map(({ status }) => status)).toEqual(["cancelled", "invalid", "cancelled"]);
});
