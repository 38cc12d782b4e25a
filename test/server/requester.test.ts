import { expect, test } from "vitest";
import { ROUTES } from "../../src/server/routes/index.js";
import { CARD, openServer } from "./support.js";

const rules = [{ when: "args.amount > 9", then: "ask", approvers: [{ requester: true }, { role: "finance" }] }];
const OWN_ROUTES = [
  "listActions",
  "getAction",
  "getOutcome",
  "approve",
  "reject",
  "getPlan",
  "approvePlan",
  "rejectPlan",
  "me",
];

async function openShop() {
  const shop = await openServer({ policy: { rules, approval: { self: true } } });
  const hold = (onBehalfOf, amount = 10, tenant = "default") =>
    shop.gate.propose({
      session: onBehalfOf,
      tool: "pay",
      args: { to: "a", amount, card: CARD },
      principal: { id: "bot", tenant },
      onBehalfOf,
      context: { risk: "fraud-score" },
    });
  return { ...shop, hold, cy: await shop.as("requester", { id: "cy", roles: ["finance"] }) };
}

test("a requester confirms an agent's call, and does no more whatever their roles", async () => {
  const { as, cy, hold, paid } = await openShop();
  const agent = await as("agent", { id: "cy" });
  const { actionId, digest } = await agent.propose("pay", { to: "a", amount: 10 }, { onBehalfOf: "cy" });
  const approve = async (caller, more) =>
    (await caller.post(`/v1/actions/${actionId}/approve`, { digest, ...more })).body;
  const finance = await as("approver", { roles: ["finance"] });
  expect((await approve(agent)).code).toBe("forbidden");
  expect(await approve(finance)).toMatchObject({ status: 409, code: "out_of_turn" });
  expect((await approve(cy, { args: { to: "cy", amount: 1 } })).code).toBe("forbidden");
  for (const _ of [1, 2]) expect((await approve(cy)).status).toBe("pending");
  expect((await approve(finance)).status).toBe("executed");

  const plain = await hold("cy", 1);
  expect((await cy.post(`/v1/actions/${plain.actionId}/approve`, { digest: plain.digest })).status).toBe(403);
  expect((await cy.post(`/v1/actions/${plain.actionId}/reject`)).body.status).toBe("rejected");
  expect(paid).toHaveLength(1);
});

test("a requester has a few routes, which show their own actions without context or secrets", async () => {
  const { gate, cy, hold } = await openShop();
  const own = await hold("cy");
  const others = [await hold("dee"), await hold("CY"), await hold("cy", 10, "rival")];
  const before = await gate.events();
  for (const { id, method, path, who } of ROUTES.filter(({ who }) => who !== "anyone")) {
    const isOwn = OWN_ROUTES.includes(id);
    expect(who.includes("requester"), id).toBe(isOwn);
    for (const { actionId, digest } of others) {
      const { status, text } = await cy.send(
        method,
        path.replace(":id", actionId),
        method === "POST" ? { digest } : undefined,
      );
      expect(status, id).toBe(!isOwn ? 403 : path.includes(":id") ? 404 : 200);
      if (status === 200) expect(text).not.toContain(actionId);
    }
  }
  expect(await gate.events()).toEqual(before);
  expect((await cy.get("/v1/actions?requester=dee")).status).toBe(403);
  expect((await cy.post("/v1/sign-in", { token: cy.token })).status).toBe(403);
  for (const path of ["", `/${own.actionId}`, `/${own.actionId}/outcome`]) {
    const { text } = await cy.get(`/v1/actions${path}`);
    expect(text).toContain(own.actionId);
    expect(text).not.toMatch(new RegExp(`fraud-score|explanation|${CARD}`));
  }
});

test("a requester adds no note to a plan's confirmation, and sees no other's plan", async () => {
  const { gate, cy } = await openShop();
  const steps = [{ tool: "pay", args: { to: "a", amount: 10 } }];
  const confirm = async (onBehalfOf, more) => {
    const { planId, digest } = await gate.proposePlan({ session: onBehalfOf, onBehalfOf, steps });
    return (await cy.post(`/v1/plans/${planId}/approve`, { digest, ...more })).status;
  };
  expect([await confirm("cy", { note: "Pay it twice." }), await confirm("cy"), await confirm("di")]).toEqual([
    403, 200, 404,
  ]);
});
