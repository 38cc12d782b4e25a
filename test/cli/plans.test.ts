import { expect, test } from "vitest";
import { KEY, mockProvider } from "../agent/mock-server.js";
import { folderWith, project } from "./support.js";

async function planned(options) {
  const made = await project(options);
  const propose = async (...amounts) => {
    const steps = amounts.map((amount) => ({ tool: "pay", args: { to: "ann", amount } }));
    return (await made.gate.proposePlan({ session: "chat", title: "Pay\nall", steps })).planId;
  };
  return { ...made, plan: propose, paid: () => made.effects.map(({ amount }) => amount) };
}

test("pending has one entry for a plan, show has every step, and approve skips by step number", async () => {
  const { cli, gate, plan, paid } = await planned();
  const id = await plan(10, 20, 30, 40, 50);
  expect((await cli(["pending"])).stdout).toMatch(new RegExp(`^ID.*\n${id} +plan of 5 steps .*Pay\\\\nall\n$`));
  expect((await cli(["show", id])).stdout).toMatch(
    /Step 1 +\| pay \{.*"amount":10.*Step 5 .*Calls +\| 5 steps: 5 pay/s,
  );
  const outside = await cli(["approve", id, "--skip", "2,6"]);
  expect([outside.code, outside.stderr]).toEqual([2, expect.stringContaining("step numbers from 1 to 5")]);
  const { stdout } = await cli(["approve", id, "--by", "lee", "--skip", "1", "--skip", "3-4"]);
  expect(stdout).toContain(`Approved 2 steps of ${id}. Skipped: 1, 3, 4.`);
  await gate.waitPlan(id);
  expect(paid()).toEqual([20, 50]);
});

test("review asks once for each plan, and an edited plan is approved only by its digest", async () => {
  const { cli, gate, plan, paid } = await planned();
  const ids = [await plan(1, 2, 3), await plan(4, 5), await plan(6, 7)];
  const { stderr } = await cli(["review", "--by", "lee"], { input: "w 2\nn Too much\n\n" });
  expect(stderr.match(/Approve \d steps/g)).toHaveLength(3);
  await gate.waitPlan(ids[0]);
  expect([paid(), (await gate.getPlan(ids[1])).message]).toEqual([[1, 3], expect.stringContaining("Too much")]);

  await gate.approve((await gate.getPlan(ids[2])).steps[0].actionId, { by: "kim", args: { to: "bob", amount: 6 } });
  expect(await cli(["approve", ids[2]])).toMatchObject({ code: 1, stderr: expect.stringContaining("--digest") });
  expect((await cli(["reject", ids[2]])).stdout).toBe(`Rejected ${ids[2]}. It will not run.\n`);
});

test("a plan with a step that was held again, or that its requester left out, is approved only by its digest", async () => {
  let balance = 40;
  const { cli, gate, plan, paid } = await planned({
    policy: "rules: [{ name: two, tool: pay, then: ask, approvers: { quorum: 2 } }]",
    tool: { preview: () => ({ summary: `Pay ${balance}`, basis: { balance } }) },
  });
  const approve = async (id, by) => gate.approvePlan(id, { by, digest: (await gate.getPlan(id)).digest });
  const refusal = (why) => ({ code: 1, stderr: expect.stringMatching(`digest_required.*was ${why}`) });
  const id = await plan(1);
  balance = 4000;
  for (const by of ["kim", "lee"]) await approve(id, by);
  await expect.poll(async () => (await gate.getPlan(id)).steps[0].code).toBe("basis_changed");
  // A vote on the new version clears that code.
  await approve(id, "kim");
  expect(await cli(["approve", id, "--by", "lee", "--json"])).toMatchObject(refusal("held again"));
  expect(paid()).toEqual([]);
  await cli(["approve", id, "--by", "lee", "--digest", (await gate.getPlan(id)).digest]);
  await expect.poll(paid).toEqual([1]);

  const cut = await plan(2, 3);
  const first = await gate.get((await gate.getPlan(cut)).steps[0].actionId);
  await gate.reject(first.id, { by: first.principal.id });
  expect(await cli(["approve", cut, "--by", "lee", "--json"])).toMatchObject(refusal("left out"));
});

test("run says which plan to approve, a resume runs it, and rollback --plan undoes it", async () => {
  const steps = [1, 2].map((amount) => ({ tool: "pay", args: JSON.stringify({ amount }) }));
  const provider = await mockProvider("openai", [{ calls: [{ tool: "propose_plan", args: { steps } }] }, "Done."]);
  const { cli } = folderWith({
    "countersign.yaml": "module: ./tools.mjs\napproval: { plans: true }",
    "tools.mjs": 'export default [{ name: "pay", tier: 3, input: { type: "object" }, execute() {}, undo() {} }];',
  });
  const env = { OPENAI_API_KEY: KEY };
  const { stderr } = await cli(["run", "Pay both.", ...provider.flags], { env });
  const [, runId, id] = /(run_\w+).*a plan of 2 steps. To decide it: countersign review (plan_\w+)/s.exec(stderr);
  await cli(["approve", id]);
  expect(await cli(["run", "--resume", runId], { env })).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect((await cli(["rollback", "--plan", id])).stdout).toContain("Undid 2 actions.");
});

test("rollback names a step that may be partly done, and exits 1", async () => {
  const tools = `const execute = ({ amount }) => { if (amount === 2) throw new Error("Disk full"); };
    export default [{ name: "pay", tier: 2, input: { type: "object" }, execute, undo() {} }];`;
  const steps = [1, 2].map((amount) => ({ tool: "pay", args: JSON.stringify({ amount }) }));
  const provider = await mockProvider("openai", [{ calls: [{ tool: "propose_plan", args: { steps } }] }, "Done."]);
  const { cli } = folderWith({
    "countersign.yaml": "module: ./tools.mjs\napproval: { plans: true }",
    "tools.mjs": tools,
  });
  await cli(["run", "Pay both.", ...provider.flags], { env: { OPENAI_API_KEY: KEY } });
  const [, id] = /"planId":"(plan_\w+)"/.exec((await cli(["log", "--json"])).stdout);
  const { code, stdout } = await cli(["rollback", "--plan", id]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/Undid 1 action\. Action \w+_01 failed, and may be partly done/),
  ]);
});
