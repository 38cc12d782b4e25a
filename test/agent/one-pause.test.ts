import { expect, test } from "vitest";
import { cancelRun, runAgent } from "../../src/agent/index.js";
import { defineTool, OutcomeUnknownError } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { bank, look, pay, resultsSeen } from "./support.js";

const lee = { by: "lee" };

async function paused(calls, options, runOptions) {
  const world = await bank({ background: false, ...options });
  const model = scriptedModel([{ calls }, "Done."]);
  const run = await runAgent({ gate: world.gate, model, task: "Pay.", ...runOptions });
  const resume = async () => runAgent({ gate: await world.reopen(), model, resume: run.runId });
  const statuses = async () => (await world.gate.list()).actions.map(({ status }) => status);
  return { ...world, model, run, resume, statuses };
}

test("a turn's held calls take one pause, and its writes run in order however they are approved", async () => {
  const calls = [pay(1), pay(200), look(), pay(2), pay(300), pay(3)];
  const { gate, run, resume, paid, statuses, model } = await paused(calls);
  expect(await statuses()).toEqual(["executed", "pending", "approved", "approved", "pending"]);
  expect(run.pending).toHaveLength(2);
  await gate.approve(run.pending[1], lee);
  expect(await resume()).toMatchObject({ status: "paused", pending: [run.pending[0]] });
  expect(paid()).toEqual([1]);
  await gate.approve(run.pending[0], lee);
  expect((await resume()).status).toBe("done");
  expect(paid()).toEqual([1, 200, 2, 300, 3]);
  expect(resultsSeen(model).filter((text) => / ran\./.test(text))).toHaveLength(6);
});

test("a call that is refused or a duplicate for now is judged only when its turn comes", async () => {
  const policy = { limits: [{ name: "cap", tool: "pay", sum: "args.amount", max: 400, per: "session" }] };
  const limited = await paused([pay(200), pay(300)], { policy });
  expect(await limited.statuses()).toEqual(["pending"]);
  await limited.gate.reject(limited.run.pending[0], lee);
  await limited.resume();
  expect(await limited.statuses()).toEqual(["rejected", "pending"]);

  const repeated = await paused([pay(1), pay(200), pay(1), pay(300)]);
  await repeated.gate.approve(repeated.run.pending[0], lee);
  const { pending } = await repeated.resume();
  expect((await repeated.gate.get(pending[0])).repeats).toBeDefined();
});

test("cancelling the run starts none of the calls that waited for their turn", async () => {
  const { gate, run, paid, statuses } = await paused([pay(200), pay(1), pay(300)], { background: true });
  await cancelRun(gate, run.runId, lee);
  await gate.recover();
  expect([await statuses(), paid()]).toEqual([["cancelled", "cancelled", "cancelled"], []]);
});

test.each(["approve", "reject"])("a write that nobody was asked about starts only on a resume: %s", async (verb) => {
  const { gate, run, resume, paid } = await paused([pay(200), pay(1), pay(300)], { background: true });
  await gate[verb](run.pending[0], lee);
  await gate.approve(run.pending[1], lee);
  await gate.recover();
  const first = verb === "approve" ? [200] : [];
  expect(paid()).toEqual(first);
  expect((await resume()).status).toBe("done");
  expect(paid()).toEqual([...first, 1, 300]);
});

test("a write that a worker could take unasked is not proposed ahead", async () => {
  const tools = [defineTool({ name: "ship", tier: 2, external: true, input: { type: "object" } })];
  const { statuses } = await paused([pay(200), { tool: "ship" }, pay(300)], { tools });
  expect(await statuses()).toEqual(["pending"]);
});

test("a run names the call in doubt that holds the next one back", async () => {
  const execute = ({ amount }) => (amount === 200 ? Promise.reject(new OutcomeUnknownError("Lost")) : "paid");
  const { gate, run, resume, paid } = await paused([pay(200), pay(300)], { tool: { execute } });
  for (const id of run.pending) await gate.approve(id, lee);
  expect(await resume()).toMatchObject({ status: "paused", pending: run.pending });
  await gate.resolve(run.pending[0], { ...lee, executed: true });
  expect((await resume()).status).toBe("done");
  expect(paid()).toEqual([200, 300]);
});

test("a run that waits shows every question at once", async () => {
  const { gate, paid } = await bank();
  const asked = [];
  const onEvent = async ({ status, actionId }) => {
    if (status === "pending" && !asked.includes(actionId) && asked.unshift(actionId) === 2)
      for (const id of asked) await gate.approve(id, lee);
  };
  const model = scriptedModel([{ calls: [pay(200), pay(1), pay(300)] }, "Done."]);
  expect((await runAgent({ gate, model, task: "Pay.", onHold: "wait", onEvent })).status).toBe("done");
  expect(paid()).toEqual([200, 1, 300]);
});
