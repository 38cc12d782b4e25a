import { expect, test } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { ToolError } from "../../src/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const HOUR = 3_600_000;
const LEE = { by: "lee", roles: ["finance"] };
const MONEY = { for: "1h", sum: "args.amount" };
const LARGE = { name: "large", when: "args.amount > 100", then: "ask", approvers: { role: "finance" } };
const policyWith = (more) => ({ approval: { grants: "24h" }, ...more });

/** A gate, and one call that it holds. `pay` makes a call to a new payee, and gives its outcome. */
async function openShop({ policy, tool, first = 5, ...options } = {}) {
  const clock = { time: Date.now(), now: () => clock.time };
  const { tool: pay, effects } = recordingTool({ tier: 3, ...tool });
  const setup = { tools: [pay], policy: policyWith(policy), clock, store: ledgerPath(), ...options };
  const gate = await openGate(setup);
  let payees = 0;
  const call = (amount, more, through = gate) =>
    through.propose({ session: "s", tool: "pay", args: { to: `p${++payees}`, amount }, ...more });
  const { actionId: id, digest } = await call(first);
  const grant = (terms, voter = LEE) => gate.approve(id, { ...voter, digest, grant: terms });
  const statuses = async (...amounts) => {
    const found = [];
    for (const amount of amounts) found.push((await call(amount)).status);
    return found.join(" ");
  };
  return { gate, setup, clock, effects, id, pay: call, grant, statuses };
}

test("a grant approves later calls within its terms, and all of it is on record", async () => {
  const { gate, id, grant, statuses, effects, pay } = await openShop();
  const notices = [];
  for (const type of ["granted", "decided", "revoked"]) gate.on(type, (notice) => notice.grant && notices.push(notice));
  const terms = { ...MONEY, when: "args.amount <= 0.2", max: 0.3 };
  const { covers } = await servicesOf(gate).previewGrant(id, { ...LEE, grant: terms });
  expect(covers).toBe(
    'For 1h, later calls of pay by agent in the session "s" are approved in the name of lee without asking, where ' +
      "args.amount <= 0.2. It allows any number of calls, up to 0.3 in all, adding up args.amount. It answers only the " +
      "usual hold on this tool. Other rules, limits, repeats and rejections still stop a call.",
  );
  expect(await gate.grants()).toEqual([]);
  const made = await grant(terms);
  expect(made).toMatchObject({ status: "executed", grant: { status: "active", covers, used: { calls: 0, sum: "0" } } });
  expect((await grant(terms)).grant.id).toBe(made.grant.id);
  await expect(grant({ ...terms, max: 9 })).rejects.toThrow("already made");

  expect(await pay(0.1, { dryRun: true })).toMatchObject({ status: "previewed", verdict: "allow" });
  expect(await statuses(0.25, 0.1, 0.1, 0.2, 0.1, 0.1)).toBe("pending executed executed pending executed pending");
  expect(effects).toHaveLength(4);
  expect(await gate.grants()).toMatchObject([{ status: "used_up", used: { calls: 3, sum: "0.3" } }]);
  expect(await gate.revoke(made.grant.id, { by: "ada" })).toMatchObject({ status: "revoked", revokedBy: "ada" });
  await gate.revoke(made.grant.id, { by: "bob" });

  const events = (await gate.events()).filter((event) => event.grant);
  expect(events.map(({ type }) => type).join()).toBe("granted,proposed,proposed,proposed,revoked");
  expect(events[0].grant).toEqual({ id: made.grant.id, by: "lee", covers });
  expect((await gate.get(events[1].actionId)).votes).toMatchObject([{ by: "lee", grant: made.grant.id }]);
  await expect
    .poll(() => notices.map(({ type, by }) => `${type} ${by}`).join())
    .toBe("granted lee,decided lee,decided lee,decided lee,revoked ada");
  expect((await gate.verify()).ok).toBe(true);
});

test.each([
  ["another session", 5, { session: "t" }],
  ["another principal", 5, { principal: { id: "other" } }],
  ["another tenant", 5, { principal: { id: "agent", tenant: "rival" } }],
  ["the caller's hold", 5, { hold: true }],
  ["a call for the granter", 5, { onBehalfOf: "Lee" }],
  ["a rule that did not hold the first call", 101, {}],
  ["the requester's stage", 7, {}],
  ["a limit that asks", 8, {}],
  ["low confidence", 5, { confidence: 0.1 }],
  ["a condition that fails", 9, {}],
  ["a denial", 6, {}, "denied"],
  ["nothing else", 5, {}, "executed"],
])("a grant gives way to %s", async (_, amount, more, status = "pending") => {
  const rules = [
    LARGE,
    { when: "args.amount == 6", then: "deny" },
    { when: "args.amount == 7", then: "ask", approvers: { requester: true } },
  ];
  const limits = [{ when: "args.amount == 8", max: 0, then: "ask" }];
  const { grant, pay } = await openShop({ policy: { rules, limits }, tool: { minConfidence: 0.5 } });
  await grant({ for: "1h", when: "args.amount != 9 || args.missing" });
  expect((await pay(amount, { confidence: 1, ...more })).status).toBe(status);
});

test("a repeat is held, and a rejection beats a grant under any request key, other arguments for its item, or age", async () => {
  const tool = { repeat: "ask", key: ({ to }) => (to === "keyed" ? to : null) };
  const { gate, grant, pay, clock } = await openShop({ tool, policy: { approval: { grants: "7d" } } });
  const [plain, keyed, old] = ["plain", "keyed", "old"].map((to) => ({ args: { to, amount: 1 } }));
  for (const call of [plain, keyed, old]) await gate.reject((await pay(0, call)).actionId, { by: "ann" });
  await grant({ for: "7d" });
  expect((await pay(0, plain)).status).toBe("rejected");
  const rekeyed = await pay(0, { ...plain, requestKey: "new" });
  expect(rekeyed.status).toBe("pending");
  expect((await pay(0, { args: { to: "keyed", amount: 2 } })).status).toBe("pending");
  clock.time += 25 * HOUR;
  expect((await pay(0, old)).status).toBe("pending");
  const again = { args: { to: "again", amount: 1 } };
  expect([(await pay(0, again)).status, (await pay(0, again)).status]).toEqual(["executed", "pending"]);
});

test("it covers the rules that held the call only if the granter alone can approve them", async () => {
  const pair = { name: "pair", when: "args.amount > 500", then: "ask", approvers: { quorum: 2 } };
  const { grant, statuses, gate, id } = await openShop({ policy: { rules: [LARGE, pair] }, first: 600 });
  expect(await grant({ for: "1h" })).toMatchObject({ status: "pending", grant: { rules: ["large"] } });
  expect(await statuses(5, 200, 600)).toBe("executed executed pending");
  expect((await gate.get(id)).votes).toHaveLength(1);
});

test.each([
  ["its time is up", "expired", ({ clock }) => (clock.time += HOUR)],
  ["it is revoked", "revoked", ({ gate }, id) => gate.revoke(id, { by: "ada" })],
  [
    "its rule changes",
    "policy_changed",
    ({ gate }) => gate.reload(policyWith({ rules: [{ ...LARGE, when: "true" }] })),
  ],
  ["grants are turned off", "policy_changed", ({ gate }) => gate.reload({ rules: [LARGE] })],
  ["its terms are erased", "erased", ({ gate }) => gate.prune({ by: "ada", session: "s" })],
])("once %s, what it approved goes back to a person at the claim", async (_, status, end) => {
  const shop = await openShop({ policy: { rules: [LARGE] }, first: 200, background: false });
  const { gate, pay, effects } = shop;
  const { grant } = await shop.grant({ ...MONEY, max: 1000 });
  const blocker = await pay(1, { hold: true });
  const queued = await pay(300, { after: [blocker.actionId] });
  expect(queued.status).toBe("approved");
  await end(shop, grant.id);
  await gate.cancel(blocker.actionId, { by: "agent" });
  expect(await gate.wait(queued.actionId, { timeoutMs: 300 })).toMatchObject({
    status: "pending",
    code: "grant_ended",
  });
  expect((await pay(300)).status).toBe("pending");
  expect(await gate.grants({ since: 0 })).toMatchObject([{ status, used: { calls: 0, sum: "0" } }]);
  expect(await gate.grants()).toHaveLength(status === "expired" ? 0 : 1);
  expect(effects).toHaveLength(1);
  expect((await gate.verify()).ok).toBe(true);
});

test("a plan runs under a grant that has room for every step, and otherwise uses none of it", async () => {
  const { gate, grant, effects } = await openShop();
  const { grant: made } = await grant({ ...MONEY, max: 100 });
  const plan = (...amounts) =>
    gate.proposePlan({ session: "s", steps: amounts.map((amount) => ({ tool: "pay", args: { to: "p", amount } })) });
  expect((await plan(30, 31)).status).toBe("executed");
  const { status, planId, digest, steps } = await plan(20, 21);
  expect([status, (await gate.grants())[0].used.sum]).toEqual(["pending", "61"]);
  await expect(servicesOf(gate).previewGrant(steps[0].actionId, { ...LEE, grant: { for: "1h" } })).rejects.toThrow(
    "its plan",
  );
  await gate.revoke(made.id, { by: "ada" });
  expect((await gate.approvePlan(planId, { ...LEE, digest })).status).toBe("executed");
  expect(effects).toHaveLength(5);
});

test("a failure gives back its amount and still counts as a use, as with a limit", async () => {
  const execute = ({ amount }) => (amount === 9 ? Promise.reject(new ToolError("Declined.")) : "paid");
  const { gate, grant, statuses } = await openShop({ tool: { execute } });
  await grant({ ...MONEY, max: 10, uses: 3 });
  expect(await statuses(9, 8, 1, 1)).toBe("failed executed executed pending");
  expect((await gate.grants())[0].used).toEqual({ calls: 3, sum: "9" });
});

test("a call that has come to cost more by its claim goes to a person", async () => {
  let rate = 0;
  const { grant, pay } = await openShop({ tool: { context: () => ({ rate: ++rate }) } });
  await grant({ for: "1h", sum: "args.amount * context.rate", max: 1000 });
  expect(await pay(1)).toMatchObject({ status: "pending", code: "grant_ended" });
});

test.each([
  [{ uses: 7 }, 7],
  [{ sum: "args.amount", max: 100 }, 9],
])("parallel calls through three gates do not pass %j", async (bound, most) => {
  const { gate, setup, grant, pay, effects } = await openShop();
  const gates = [gate, await openGate(setup), await openGate(setup)];
  await grant({ for: "1h", ...bound });
  const outcomes = await Promise.all(Array.from({ length: 30 }, (_, index) => pay(11, {}, gates[index % 3])));
  expect(outcomes.filter(({ status }) => status === "executed")).toHaveLength(most);
  expect(outcomes.filter(({ status }) => status === "pending")).toHaveLength(30 - most);
  expect(effects).toHaveLength(most + 1);
});

test.each([
  [{}, /for: must say how long/],
  [{ for: "ever" }, /for: must be a duration/],
  [{ for: "25h" }, /at most 24h/],
  [{ for: "1h", when: "args.amount <" }, /when: /],
  [{ for: "1h", when: "args.amont < 5" }, /when: it cannot be worked out.*amont/],
  [{ for: "1h", when: "1 + 1" }, /not true or false/],
  [{ for: "1h", sum: "args.to", max: 5 }, /sum: it cannot be worked out/],
  [{ for: "1h", max: 5 }, /needs a sum/],
  [MONEY, /needs a max/],
  [{ ...MONEY, max: "1,000" }, /max: must be a number/],
  [{ for: "1h", uses: 0 }, /uses: must be at least 1/],
  [{ for: "1h" }, /no approval.grants/, { policy: { approval: {} } }],
  [{ for: "1h" }, /tier 4/, { tool: { tier: 4 } }],
  [{ for: "1h" }, /cover nothing/, { tool: { tier: 2, minConfidence: 0.5 } }],
])("the grant %j is refused with %s, and no vote is cast", async (terms, message, options) => {
  const { gate, id, grant } = await openShop(options);
  const before = await gate.events();
  await expect(servicesOf(gate).previewGrant(id, { ...LEE, grant: terms })).rejects.toThrow(message);
  await expect(grant(terms)).rejects.toThrow(message);
  expect(await gate.events()).toEqual(before);
});

test("no grant comes from an edit, a requester, or a vote that came too late", async () => {
  const rules = [{ then: "ask", approvers: [{ requester: true }, {}] }];
  const { gate, id, grant } = await openShop({ policy: { rules } });
  const terms = { for: "1h" };
  await expect(gate.approve(id, { ...LEE, args: { to: "x" }, grant: terms })).rejects.toThrow("cannot go with an edit");
  await expect(grant(terms, { by: "agent" })).rejects.toThrow("A requester confirms");
  await expect(grant(terms)).rejects.toMatchObject({ code: "out_of_turn" });
  for (const by of ["agent", "ann"]) await gate.approve(id, { by });
  await expect(grant(terms)).rejects.toThrow("is executed");
  await expect(gate.revoke(id, { by: "ada" })).rejects.toMatchObject({ code: "not_found" });
  expect(await gate.grants()).toEqual([]);
});
