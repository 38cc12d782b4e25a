import { expect, test } from "vitest";
import { runAgent } from "../../src/agent/index.js";
import { combineApprovers, describeApprovers } from "../../src/core/approvers.js";
import { approversOf } from "../../src/policy/approvers.js";
import { scriptedModel } from "../../src/testing/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const CONFIRM = { requester: true };
const FINANCE = { role: "finance" };
const ask = (approvers, more) => ({ then: "ask", approvers, ...more });

async function hold(policy, proposal, options) {
  const { tool, effects } = recordingTool();
  const gate = await openGate({ tools: [tool], policy, ...options });
  const args = { to: "a", amount: 5 };
  const held = await gate.propose({ session: "s", tool: "pay", args, onBehalfOf: "cy", ...proposal });
  const id = held.actionId;
  /** The status after a vote, or the code that refused it. */
  const vote = async (by, roles = [], more = {}) =>
    gate.approve(id, { by, roles, digest: (await gate.get(id)).digest, ...more }).then(
      ({ status }) => status,
      ({ code }) => code,
    );
  return { gate, id, held, vote, effects };
}

test("the requester confirms, and then finance approves", async () => {
  const { gate, id, held, vote, effects } = await hold({ rules: [ask([CONFIRM, { ...FINANCE, quorum: 2 }])] });
  expect(held.message).toContain("the requester's confirmation, then 2 people with the role finance");
  expect(await vote("ann", ["finance"])).toBe("out_of_turn");
  expect(await vote("bob")).toBe("missing_role");
  expect(await vote("agent")).toBe("self_approval");
  expect(await vote("CY", ["finance"])).toBe("self_approval");
  expect((await gate.get(id)).votes).toEqual([]);

  for (const _ of [1, 2]) expect(await vote("cy", ["finance"])).toBe("pending");
  expect(await vote("ann", ["finance"])).toBe("pending");
  expect((await gate.get(id)).stages).toMatchObject([
    { status: "done", votes: ["cy"] },
    { status: "open", votes: ["ann"] },
  ]);
  expect(await vote("bea", ["finance"])).toBe("executed");
  expect(effects).toHaveLength(1);
  expect((await gate.verify()).ok).toBe(true);
});

test("nobody counts in two stages, under any spelling or with further roles", async () => {
  const { gate, id, vote } = await hold({ rules: [ask([{ role: "lead" }, FINANCE])] });
  expect(await vote("ann", ["lead"])).toBe("pending");
  for (const by of ["ann", " ANN"]) expect(await vote(by, ["lead", "finance"])).toBe("pending");
  expect(await vote("lee", ["lead"])).toBe("out_of_turn");
  expect((await gate.get(id)).votes).toMatchObject([{ by: "ann", roles: ["lead"] }]);
  expect(await vote("bea", ["finance"])).toBe("executed");
});

test("with approval.self, the requester's one vote is still kept for their own stage", async () => {
  const { vote } = await hold({ approval: { self: true }, rules: [ask([FINANCE, CONFIRM])] });
  expect(await vote("cy", ["finance"])).toBe("out_of_turn");
  expect(await vote("ann", ["finance"])).toBe("pending");
  expect(await vote("cy")).toBe("executed");
});

test.each([
  ["the principal is the requester by default", [ask(CONFIRM)], { onBehalfOf: undefined }, "agent", "executed"],
  ["the requester cannot approve", [], {}, "cy", "self_approval"],
  ["no approver can confirm", [ask(CONFIRM)], {}, "ann", "missing_role"],
  ["confirming does not answer the caller's own hold", [ask(CONFIRM)], { hold: true }, "cy", "pending"],
  ["confirming does not answer another rule", [ask(CONFIRM), ask()], {}, "cy", "pending"],
])("%s", async (_, rules, proposal, by, expected) => {
  expect(await (await hold({ rules }, proposal)).vote(by)).toBe(expected);
});

test.each([
  [[[CONFIRM, FINANCE], { role: "law" }], "C and law, then finance"],
  [[[CONFIRM, FINANCE], undefined], "C, then finance"],
  [[CONFIRM, [{ role: "lead" }, CONFIRM, FINANCE]], "C and lead, then finance"],
  [[CONFIRM, undefined], "C, then 1 person"],
])("stages merge by position: %j", (lists, expected) => {
  const text = describeApprovers(combineApprovers(lists.flatMap((list) => approversOf(list) ?? [undefined])));
  expect(text.replaceAll("1 person with the role ", "").replace("the requester's confirmation", "C")).toBe(expected);
});

test("an edit starts the stages again, and each is announced as it opens", async () => {
  const notices = [];
  const { gate, id, vote, effects } = await hold({ rules: [ask([CONFIRM, FINANCE])] });
  gate.on("held", ({ needs, onBehalfOf }) => notices.push(`${onBehalfOf}: ${describeApprovers(needs)}`));
  await vote("cy");
  expect(await vote("ann", ["finance"], { args: { to: "a", amount: 4 } })).toBe("pending");
  expect(await gate.get(id)).toMatchObject({ votes: [], stages: [{ status: "open" }, { status: "waiting" }] });
  await expect.poll(() => notices).toEqual(["cy: 1 person with the role finance", "cy: the requester's confirmation"]);
  await vote("cy");
  expect(await vote("ann", ["finance"])).toBe("executed");
  expect(effects).toEqual([{ to: "a", amount: 4 }]);
});

test.each([
  ["cy", []],
  ["ann", ["finance"]],
])("%s may reject before their stage", async (by, roles) => {
  const { gate, id } = await hold({ rules: [ask([{ role: "lead" }, CONFIRM, FINANCE])] });
  await expect(gate.reject(id, { by: "bob" })).rejects.toMatchObject({ code: "missing_role" });
  expect((await gate.reject(id, { by, roles })).status).toBe("rejected");
});

test("a stage that the policy gains before the claim is asked first, and later votes are asked for again", async () => {
  const { gate, vote } = await hold({ rules: [ask(FINANCE)] }, {}, { store: ledgerPath() });
  await gate.reload({ rules: [ask([CONFIRM, FINANCE])] });
  expect(await vote("ann", ["finance"])).toBe("pending");
  expect(await vote("cy")).toBe("pending");
  expect(await vote("ann", ["finance"])).toBe("executed");
});

test.each([
  [["4h"], 4],
  [["7d"], 168],
  [["7d", "2h"], 2],
  [["7d", undefined], 24],
])("rules that expire in %j hold for %i hours", async (waits, hours) => {
  const { gate, id } = await hold({ rules: waits.map((expires) => ask(undefined, { expires })) });
  const { createdAt, expiresAt } = await gate.get(id);
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(hours * 3_600_000);
});

test.each([
  [ask([]), /approvers/],
  [ask({ ...CONFIRM, ...FINANCE }), /cannot go with "role"/],
  [ask([CONFIRM, FINANCE, CONFIRM]), /only once/],
  [ask([{ requestor: true }]), /nearest valid key is "requester"/],
  [{ then: "deny", expires: "1h" }, /expires: applies only with/],
])("the rule %j is refused", async (rule, message) => {
  await expect(openGate({ policy: { rules: [rule] } })).rejects.toThrow(message);
});

test("a plan goes through the stages of its steps", async () => {
  const { gate } = await hold({ rules: [ask([CONFIRM, FINANCE])] });
  const steps = [1, 2].map((amount) => ({ tool: "pay", args: { to: "b", amount } }));
  const { planId, digest } = await gate.proposePlan({ session: "s", onBehalfOf: "cy", steps });
  const vote = (by) => gate.approvePlan(planId, { by, roles: ["finance"], digest });
  await expect(vote("ann")).rejects.toMatchObject({ code: "out_of_turn" });
  for (const _ of [1, 2]) expect((await vote("cy")).status).toBe("pending");
  expect((await vote("ann")).status).toBe("executed");
});

test("a run's calls are made on behalf of its person", async () => {
  const gate = await openGate({ tools: [recordingTool().tool], policy: { rules: [ask(CONFIRM)] } });
  const model = scriptedModel([{ calls: [{ tool: "pay", args: { to: "a", amount: 1 } }] }, { text: "Paid." }]);
  const run = await runAgent({ gate, model, task: "Pay.", onBehalfOf: "cy" });
  expect((await gate.list({ requester: "cy" })).actions.map(({ id }) => id)).toEqual(run.pending);
  expect((await gate.list({ requester: "agent" })).actions).toEqual([]);
  expect((await gate.approve(run.pending[0], { by: "cy" })).status).toBe("executed");
});
