import { expect, test } from "vitest";
import { openServer } from "./support.js";

test("a ruling takes the token's role and waits, and a contradiction is listed to its tenant until acknowledged", async () => {
  let skew = 0;
  const policy = { rules: [{ tool: "lose", then: "ask", approvers: { role: "finance" } }] };
  const { as } = await openServer({ policy, clock: { now: () => Date.now() + skew } });
  const [agent, lead, clerk, stranger, admin] = await Promise.all([
    as("agent", { tenant: "acme" }),
    as("approver", { id: "lead", tenant: "acme", roles: ["finance"] }),
    as("approver", { id: "clerk", tenant: "acme" }),
    as("approver", { id: "stranger", tenant: "rival" }),
    as("admin"),
  ]);
  const { actionId, digest } = await agent.propose("lose");
  const send = async (caller, route, body) => {
    const answer = await caller.post(`/v1/actions/${actionId}/${route}`, body);
    return [answer.status, answer.status === 200 ? answer.body.status : answer.body.code];
  };
  const listed = async (caller) => (await caller.get("/v1/contradictions")).body.actions.map(({ id }) => id);

  expect(await send(lead, "approve", { digest })).toEqual([200, "unknown"]);
  expect(await send(clerk, "resolve", { executed: true })).toEqual([403, "missing_role"]);
  expect(await send(clerk, "resolve", { executed: true, roles: ["finance"] })).toEqual([400, "invalid_usage"]);
  expect(await send(lead, "resolve", { executed: false })).toEqual([409, "too_early"]);
  skew = 60_000;
  expect(await send(lead, "resolve", { executed: false })).toEqual([200, "failed"]);
  expect(await send(clerk, "acknowledge", {})).toEqual([409, "not_contradicted"]);

  await send(lead, "resolve", { executed: true });
  expect([await listed(clerk), await listed(admin), await listed(stranger)]).toEqual([[actionId], [actionId], []]);
  expect((await admin.get("/metrics")).text).toContain("countersign_contradictions 1");
  expect(await send(clerk, "acknowledge", { note: "Refunded the second" })).toEqual([200, "executed"]);
  expect(await listed(admin)).toEqual([]);
});
