import { expect, test } from "vitest";
import { agentTool, cancelRun, runAgent } from "../../src/agent/index.js";
import { defineTool, OutcomeUnknownError, ToolError } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { bank, look, pay, resultsSeen } from "./support.js";

const lee = { by: "lee" };
const policy = { approval: { plans: true } };
const plan = (...steps) => ({
  tool: "propose_plan",
  args: { title: "Pay all", steps: steps.map(({ tool, args }) => ({ tool, args: JSON.stringify(args) })) },
});
const approve = async (gate, id, skip = []) =>
  gate.approvePlan(id, { ...lee, digest: (await gate.getPlan(id)).digest, skip });
const failsAt = (bad, error = new ToolError("No funds.")) => ({
  execute: ({ amount }) => (amount === bad ? Promise.reject(error) : `paid ${amount}`),
});

test("the tool is declared in every format, only with approval.plans, and never in place of a real one", async () => {
  const names = (gate, format) => gate.declarations(format).map((each) => (each.function ?? each).name);
  const [off, on] = [await bank(), await bank({ policy })];
  for (const format of ["openai", "anthropic", "gemini", "mcp"]) {
    expect([names(off.gate, format), names(on.gate, format)]).toEqual([
      ["pay", "look"],
      ["pay", "look", "propose_plan"],
    ]);
  }
  expect(await off.gate.propose({ session: "s", ...plan(pay(1)) })).toMatchObject({ code: "unknown_tool" });
  on.gate.addTools([defineTool({ name: "propose_plan", tier: 1, input: {}, execute: () => "mine" })]);
  expect(names(on.gate, "mcp")).toEqual(["pay", "look", "propose_plan"]);
  expect((await on.gate.propose({ session: "s", tool: "propose_plan" })).result).toBe("mine");
});

test.each([
  ["no steps", { steps: [] }, "steps: must be a list of 1 to 100 steps"],
  ["too many", plan(...Array.from({ length: 101 }, (_, n) => pay(n))).args, "Split the plan"],
  ["a misnamed key", { steps: [{ tool: "pay", arguments: {} }] }, 'nearest valid key is "args"'],
  ["text that is cut off", '{"steps":[{"tool":"pay"', "they end too early"],
  ["a rounded number", { steps: [{ tool: "pay", args: '{"to":"a","amount":9007199254740993}' }] }, "more digits"],
  ["a plan in a plan", plan(pay(1), plan(pay(2))).args, "Step 2: Not run: propose_plan was denied"],
])("a plan with %s is an outcome that names the cause", async (_, args, cause) => {
  const { gate, paid } = await bank({ policy });
  const { status, message } = await gate.propose({ session: "s", tool: "propose_plan", args });
  expect([status, message, paid()]).toEqual([
    expect.stringMatching(/invalid|denied/),
    expect.stringContaining(cause),
    [],
  ]);
});

test("a loop of one's own proposes, previews, collects and cancels a plan as it does a call", async () => {
  const { gate, paid } = await bank({ policy, tool: failsAt(300) });
  const call = (more, ...steps) => gate.propose({ session: "s", ...plan(...steps), ...more });
  expect(await call({ dryRun: true }, pay(1))).toMatchObject({ status: "previewed", verdict: "allow" });
  expect(await call({}, pay(1))).toMatchObject({ status: "executed", result: [{ step: 1, result: "paid 1" }] });
  expect((await call({}, pay(1))).status).toBe("duplicate");

  const steps = [pay(200), pay(300), pay(400)];
  const { actionId } = await call({}, ...steps);
  await expect(gate.approve(actionId, lee)).rejects.toThrow("approvePlan");
  await approve(gate, actionId);
  // The first repeat hears how it ended. Only the second is a new try.
  expect(await call({}, ...steps)).toMatchObject({ status: "partial", actionId });
  const again = await call({}, ...steps);
  expect(again.plan.steps.map(({ status }) => status)).toEqual(["duplicate", "pending", "pending"]);
  await gate.cancel(again.actionId, lee);
  expect([(await gate.wait(again.actionId)).status, paid()]).toEqual(["cancelled", [1, 200, 300]]);
});

async function start(calls, options = {}, runOptions = {}) {
  const world = await bank({ background: false, policy, ...options });
  const model = scriptedModel([{ calls }, "Done."]);
  const run = await runAgent({ gate: world.gate, model, task: "Pay.", ...runOptions });
  const resume = async () => runAgent({ gate: await world.reopen(), model, resume: run.runId });
  const approver = await world.reopen({ tools: [] });
  return { ...world, model, run, resume, approver, isError: () => model.requests.at(-1).history[0].results[0].isError };
}

test.each([
  ["all run", undefined, [], [1, 200, 300, 2], false, /Ran: steps 1-3.*\nResult of step 3: paid 300/s],
  ["one is skipped", undefined, [1], [1, 300, 2], true, /Ran: steps 1, 3.*skipped by a person: step 2/],
  ["one fails", 200, [], [1, 200, 2], true, /Ran: step 1.*Failed: step 2.*cancelled: step 3.*No funds/],
])("a run pauses once for a plan and resumes elsewhere: %s", async (_, bad, skip, paidInAll, isError, told) => {
  const world = await start([plan(pay(1), pay(200), pay(300)), pay(2)], { tool: failsAt(bad) });
  expect([world.run.pending, world.paid()]).toEqual([[expect.stringMatching(/^plan_/)], []]);
  await approve(world.approver, world.run.pending[0], skip);
  expect((await world.resume()).status).toBe("done");
  expect([world.paid(), world.isError()]).toEqual([paidInAll, isError]);
  expect(resultsSeen(world.model)[0]).toMatch(told);
});

test("a run stays paused at a step in doubt, and cancelling it cancels the rest", async () => {
  const tool = failsAt(200, new OutcomeUnknownError("Lost"));
  const { approver, gate, run, resume, paid } = await start([plan(pay(200), pay(300))], { tool });
  const { steps } = await approve(approver, run.pending[0]);
  expect(await resume()).toMatchObject({ status: "paused", pending: [steps[0].actionId] });
  await cancelRun(gate, run.runId, lee);
  expect([(await gate.get(steps[1].actionId)).status, paid()]).toEqual(["cancelled", [200]]);
});

test.each(["wait", "a function"])("with onHold as %s, the run goes on by itself and shows no secret", async (mode) => {
  const { gate, paid } = await bank({ policy, tool: { sensitive: ["to"] } });
  const events = [];
  const decide = ({ status, actionId }) => status === "pending" && approve(gate, actionId);
  const onEvent = (event) => events.push(event) && mode === "wait" && decide(event);
  const secret = { tool: "pay", args: { to: "DE44500105175407324931", amount: 200 } };
  const model = scriptedModel([{ calls: [plan(secret, pay(300))] }, `Paid ${secret.args.to}.`]);
  const run = await runAgent({ gate, model, task: "Pay.", onEvent, onHold: mode === "wait" ? mode : decide });
  expect([run.status, paid()]).toEqual(["done", [200, 300]]);
  expect(JSON.stringify([events, run])).not.toContain(secret.args.to);
});

test("a step can name only what its model is offered, and no sub-agent", async () => {
  const child = scriptedModel([{ calls: [plan(look(), pay(1))] }, "No."]);
  const tools = [agentTool({ name: "reader", description: "Reads.", model: child, tools: ["look"] })];
  const reader = { tool: "reader", args: { task: "Read." } };
  const { model, paid } = await start([plan(pay(1)), plan(reader), reader], { tools }, { tools: ["look", "reader"] });
  expect(child.requests[0].tools.map(({ name }) => name)).toEqual(["look", "propose_plan"]);
  const [unoffered, delegated] = resultsSeen(model);
  expect([unoffered, resultsSeen(child)[0]]).toEqual(Array(2).fill(expect.stringContaining("no such tool")));
  expect([delegated, paid()]).toEqual([expect.stringContaining("because it starts a sub-agent"), []]);
});
