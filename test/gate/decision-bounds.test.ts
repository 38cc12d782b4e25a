// What one party to a plan or a grant must not be able to do to another.
import { expect, test } from "vitest";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const LEE = { by: "lee", roles: ["finance"] };
const CUSTOMER = { by: "cy", asRequester: true };
const LARGE = { name: "large", when: "args.amount > 100", then: "ask", approvers: { role: "finance" } };
const CONFIRMED = { name: "own", when: "args.amount == 50", then: "ask", approvers: { requester: true } };
const POLICY = { approval: { grants: "1h", plans: true }, rules: [LARGE, CONFIRMED] };

const pay = (amount, to = "ann") => ({ tool: "pay", args: { to, amount } });

async function shop() {
  const { tool, effects } = recordingTool({ tier: 2 });
  const setup = { tools: [tool], policy: POLICY, store: ledgerPath(), background: false };
  const gate = await openGate(setup);
  const call = (step, more) => gate.propose({ session: "s", onBehalfOf: "cy", ...step, ...more });
  return {
    gate,
    setup,
    call,
    plan: (...amounts) => gate.proposePlan({ session: "s", onBehalfOf: "cy", steps: amounts.map((each) => pay(each)) }),
    approve: ({ planId, digest }, voter) => gate.approvePlan(planId, { digest, ...voter }),
    grant: async (terms) => gate.approve((await call(pay(101))).actionId, { ...LEE, grant: { for: "1h", ...terms } }),
    paid: () => effects.map(({ amount }) => amount),
  };
}

test.each([
  ["its rule is changed", { ...POLICY, rules: [{ ...LARGE, when: "true" }] }, "policy_changed", "pending"],
  ["grants are turned off", { rules: [LARGE] }, "policy_changed", "pending"],
  ["another rule is changed", { ...POLICY, rules: [LARGE] }, "active", "executed"],
])("after %s and the policy is put back, a grant is as that left it", async (_, policy, status, outcome) => {
  const { gate, setup, call, grant } = await shop();
  await grant();
  const other = await openGate(setup);
  await other.reload(policy);
  await other.reload(POLICY);
  expect(await gate.grants()).toMatchObject([{ status }]);
  expect((await call(pay(200))).status).toBe(outcome);
  expect((await gate.verify()).ok).toBe(true);
});

test("a policy of another name ends no grant", async () => {
  const { gate, setup, grant } = await shop();
  await grant();
  const other = await openGate({ ...setup, policy: { name: "other", approval: { grants: "1h" } } });
  await other.propose({ session: "t", ...pay(1) });
  expect(await gate.grants()).toMatchObject([{ status: "active" }]);
});

test("no Unicode form gets round a grant's condition", async () => {
  const { call, grant } = await shop();
  await grant({ when: 'args.to != "Zo\u00eb"' });
  expect((await call(pay(200, "Zoe\u0308"))).status).toBe("pending");
  expect((await call(pay(200, "Zoe"))).status).toBe("executed");
});

test("a requester cannot take a step out of a plan that an approver has voted for", async () => {
  const { gate, plan, approve, paid } = await shop();
  const held = await plan(50, 5, 200);
  await approve(held, LEE);
  await expect(approve(held, { ...CUSTOMER, skip: [0] })).rejects.toMatchObject({ code: "in_plan" });
  for (const { actionId } of held.steps)
    await expect(gate.reject(actionId, { by: "cy" })).rejects.toMatchObject({ code: "in_plan" });
  expect(paid()).toEqual([]);
  expect((await gate.rejectPlan(held.planId, { by: "cy" })).status).toBe("rejected");
});

test("a requester's skip voids the version that an approver is looking at", async () => {
  const { plan, approve, paid } = await shop();
  const seen = await plan(50, 200);
  const shorter = await approve(seen, { ...CUSTOMER, skip: [0] });
  expect(await approve(seen, { ...CUSTOMER, skip: [0] })).toEqual(shorter);
  await expect(approve(seen, LEE)).rejects.toMatchObject({ code: "stale_digest" });
  await approve(shorter, LEE);
  expect(paid()).toEqual([200]);
});

test("someone with no say in a plan cannot skip one of its allowed steps", async () => {
  const { gate, plan } = await shop();
  const [{ actionId }] = (await plan(5, 200)).steps;
  await expect(gate.reject(actionId, { by: "kim" })).rejects.toMatchObject({ code: "missing_role" });
  expect((await gate.reject(actionId, LEE)).status).toBe("rejected");
});

test("the requester alone does not answer a caller's hold on propose_plan", async () => {
  const { call, approve, paid } = await shop();
  const { plan } = await call({ tool: "propose_plan", args: { steps: [pay(50), pay(5)] } }, { hold: true });
  expect((await approve(plan, CUSTOMER)).status).toBe("pending");
  await approve(plan, LEE);
  expect(paid()).toEqual([50, 5]);
});

test.each([
  [50, { holdIfAllowed: "Paused." }, [{ requester: true, quorum: 1 }]],
  [5, { holdIfAllowed: "Paused." }, [{ quorum: 1 }]],
  [5, { holdIfAllowed: "Paused.", hold: false }, [{ quorum: 1 }]],
])("a payment of %d with %j needs the same people alone and in a plan", async (amount, more, needs) => {
  const { gate, call } = await shop();
  const alone = await call(pay(amount), more);
  const { plan } = await call({ tool: "propose_plan", args: { steps: [pay(amount, "bo")] } }, more);
  expect([(await gate.get(alone.actionId)).approvers, plan.needs]).toEqual([needs, needs]);
});

test("a call whose id merely looks like a run's starts in its turn", async () => {
  const { gate, call, paid } = await shop();
  const first = await call(pay(200));
  await call(pay(5), { after: [first.actionId], callId: "run_1" });
  await gate.approve(first.actionId, LEE);
  await gate.recover();
  expect(paid()).toEqual([200, 5]);
});
