import { describe, expect, test } from "vitest";
import { agentTool, cancelRun, listRuns, runAgent } from "../../src/agent/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { DAY } from "../../src/util/duration.js";
import { MASK } from "../../src/util/hider.js";
import { recordingTool } from "../support/gates.js";
import { KEY, mockProvider } from "./mock-server.js";
import { bank, look, pay, resultsSeen } from "./support.js";
import { VENDORS } from "./vendors.js";

const lee = { by: "lee" };
const ask = (tool, task = "Pay Ann.") => ({ tool, args: { task } });
const offered = (model) => model.requests[0].tools.map(({ name }) => name).sort();
const helper = (name, model, tools = ["*"]) => agentTool({ name, description: "Helps", model, tools });

/** A parent that delegates once to `clerk`, which pays. Each turn costs 10 tokens. */
async function delegating(amount, options = {}) {
  const child = scriptedModel([
    { calls: [pay(amount)], tokens: 10 },
    { text: "Paid.", tokens: 10 },
  ]);
  const model = scriptedModel([
    { calls: [ask("clerk")], tokens: 10 },
    { text: "Done.", tokens: 10 },
  ]);
  const world = await bank({ tools: [helper("clerk", child, ["pay"])], ...options });
  const start = (more) => runAgent({ gate: world.gate, model, task: "Settle up.", ...more });
  const resume = async ({ runId }, more) => runAgent({ gate: await world.reopen(), model, resume: runId, ...more });
  return { ...world, child, model, start, resume };
}

describe("a sub-agent", () => {
  test("pauses its parent, and one approval and one resume finish both", async () => {
    const { gate, start, resume, paid, child, model } = await delegating(200);
    const principal = { id: "bot", tenant: "acme" };
    const run = await start({ principal });
    expect(run).toMatchObject({ status: "paused", tokens: 20 });
    expect(await gate.get(run.pending[0])).toMatchObject({ tool: "pay", session: run.runId, principal });
    expect((await gate.list()).actions[0].status).toBe("accepted");
    const [{ runId, parent }] = await listRuns(gate);
    expect(parent).toBe(run.runId);
    await expect(resume({ runId })).rejects.toThrow(`Resume ${run.runId}`);

    await gate.approve(run.pending[0], lee);
    expect(await resume(run)).toMatchObject({ status: "done", text: "Done.", tokens: 40 });
    expect([paid(), offered(child), resultsSeen(model)]).toEqual([[200], ["pay"], ["clerk ran.\nPaid."]]);
    expect((await gate.verify()).ok).toBe(true);
  });

  test("is finished after a pause that outlasts its action", async () => {
    let aheadMs = 0;
    const clock = { now: () => Date.now() + aheadMs };
    const { gate, start, resume, model } = await delegating(200, { clock, background: false });
    const run = await start();
    await gate.approve(run.pending[0], lee);
    for (aheadMs of [31 * DAY, 32 * DAY]) await gate.recover();
    expect((await gate.list()).actions[0].status).toBe("failed");
    expect((await resume(run)).status).toBe("done");
    expect(resultsSeen(model)).toEqual(["clerk ran.\nPaid."]);
    expect((await gate.contradictions()).length).toBe(0);
  });

  test("spends its parent's budget, and goes on when that is raised", async () => {
    const { start, resume, child, paid } = await delegating(1);
    const run = await start({ tokenBudget: 20 });
    expect(run).toMatchObject({ code: "token_budget", reason: "It has used 20 tokens of a budget of 20." });
    expect(await resume(run)).toMatchObject({ code: "token_budget", tokens: 20 });
    expect(await resume(run, { tokenBudget: 31 })).toMatchObject({ status: "done", tokens: 40 });
    expect([child.requests.length, paid()]).toEqual([2, [1]]);
  });

  test("is cancelled with its parent, and is pruned only once that cannot be resumed", async () => {
    const { gate, start } = await delegating(200);
    const run = await start();
    const erasures = async () => {
      await gate.prune({ ...lee, session: run.runId });
      return (await listRuns(gate)).map(({ erased }) => erased);
    };
    expect(await erasures()).toEqual([undefined, undefined]);
    await cancelRun(gate, run.runId, lee);
    expect((await listRuns(gate)).map(({ code }) => code)).toEqual(["cancelled", "cancelled"]);
    expect((await gate.list()).actions.map(({ status }) => status)).toEqual(["failed", "cancelled"]);
    expect(await erasures()).toEqual([true, true]);
  });

  test("has at most its parent's tools, so it cannot go round in a circle, and siblings take turns", async () => {
    const inner = scriptedModel([
      { calls: [ask("outer"), look(), pay(200)], tokens: 1 },
      { text: "In.", tokens: 1 },
    ]);
    const outer = scriptedModel([
      { calls: [ask("inner")], tokens: 1 },
      { text: "Out.", tokens: 1 },
    ]);
    const model = scriptedModel([
      { calls: [ask("outer"), ask("outer")], tokens: 1 },
      { text: "Done.", tokens: 1 },
    ]);
    const { gate, paid } = await bank({ tools: [helper("outer", outer), helper("inner", inner)] });
    const run = await runAgent({ gate, model, task: "Go.", tools: ["pay", "*er"] });
    expect([offered(outer), offered(inner), outer.requests.length]).toEqual([["inner", "pay"], ["pay"], 1]);
    await gate.approve(run.pending[0], lee);
    expect(await runAgent({ gate, model, resume: run.runId })).toMatchObject({ status: "done", tokens: 10 });
    expect(resultsSeen(inner).map((text) => text.split(":")[0])).toEqual(["Not run", "Not run", "Already done"]);
    expect(paid()).toEqual([200]);
  });

  test("has its task masked where a tool has secrets, since the task may quote one", async () => {
    const { gate, start, child } = await delegating(1, { tool: { sensitive: ["to"] } });
    await start();
    expect([(await gate.list()).actions[0].args.task, child.requests[0].task]).toEqual([MASK, "Pay Ann."]);
  });

  test.each([
    ["an unknown provider", { model: "opnai:small" }, /clerk.*opnai/],
    ["a key that could be for either of two servers", { model: "openai:small", apiKey: "other" }, /clerk.*baseUrl/],
  ])("with %s is refused before anything runs", async (_, fields, message) => {
    const tools = [agentTool({ name: "clerk", description: "Helps", tools: ["pay"], ...fields })];
    const { gate, paid } = await bank({ tools });
    const mock = await mockProvider("openai", [{ calls: [pay(1), ask("clerk")] }, "Done.", "Done."]);
    await expect(runAgent({ gate, task: "Settle up.", maxRetries: 0, ...mock.options })).rejects.toThrow(message);
    expect([paid(), mock.requests]).toEqual([[], []]);
  });

  test("meets the policy, and refuses a call from outside a run", async () => {
    const { gate, start, resume, child } = await delegating(1, { policy: { tools: { clerk: { tier: 3 } } } });
    const run = await start();
    expect([(await gate.get(run.pending[0])).tool, child.requests]).toEqual(["clerk", []]);
    await gate.approve(run.pending[0], { ...lee, args: { task: "Pay Bo." } });
    await resume(run);
    expect(child.requests[0].task).toBe("Pay Bo.");

    for (const callId of [undefined, "run_42", "run_42:call_1"]) {
      const outcome = await (await delegating(1)).gate.propose({ session: "s", callId, ...ask("clerk") });
      expect(outcome).toMatchObject({ status: "failed", message: expect.stringContaining("only runAgent") });
    }
  });
});

describe("the secret of a finished sub-agent's sub-agent stays masked", () => {
  const secret = "DE89370400440532013000";
  const [quote, masked] = [`Paid ${secret}.`, `Paid ${MASK}.`];

  async function started(turns, options) {
    const inner = scriptedModel([{ calls: [{ tool: "pay", args: { to: secret, amount: 1 } }] }, "Paid."]);
    const tools = [helper("outer", scriptedModel([{ calls: [ask("inner")] }, "Paid."])), helper("inner", inner)];
    const model = scriptedModel([{ calls: [ask("outer")] }, ...turns]);
    const { gate, reopen } = await bank({ tools, tool: { sensitive: ["to"] }, ...options });
    const { runId, pending } = await runAgent({ gate, model, task: "Go." });
    const resume = async (more, changes) =>
      (await runAgent({ gate: await reopen(changes), model, resume: runId, ...more })).text;
    return { gate, pending, resume };
  }

  test("after a pause", async () => {
    const { gate, pending, resume } = await started([{ calls: [pay(200)] }, quote]);
    await gate.approve(pending[0], lee);
    expect(await resume()).toBe(masked);
  });

  test("in a follow-up, on a gate that no longer has the sub-agents", async () => {
    const { resume } = await started(["Done.", quote]);
    const tools = [recordingTool({ sensitive: ["to"] }).tool];
    expect(await resume({ message: "Whom?" }, { tools, onWarning: () => {} })).toBe(masked);
  });

  test("after a prune that the parent is too young for", async () => {
    let aheadMs = 0;
    const clock = { now: () => Date.now() + aheadMs };
    const { gate, resume } = await started(["Done.", "Yes.", quote], { clock, background: false });
    aheadMs = 2 * DAY;
    await resume({ message: "Done?" });
    await gate.prune({ ...lee, before: new Date(Date.now() + DAY).toISOString() });
    expect(await resume({ message: "Whom?" })).toBe(masked);
  });
});

test("tools narrows what is offered and what may be called, also after a resume", async () => {
  const { gate, reopen, paid } = await bank();
  const model = scriptedModel([{ calls: [look()] }, { calls: [pay(1)] }, "Done."]);
  await expect(runAgent({ gate, model, task: "Go.", tools: ["lok"] })).rejects.toThrow(/"lok" matches none.*look/);
  const { runId } = await runAgent({ gate, model, task: "Go.", tools: ["l*"], maxSteps: 1 });
  await runAgent({ gate: await reopen(), model, resume: runId, maxSteps: 5 });
  expect([offered(model), paid()]).toEqual([["look"], []]);
  expect((await gate.list()).actions[1]).toMatchObject({ status: "denied", code: "unknown_tool" });
});

describe("a follow-up", () => {
  test("goes on from a run that is done, and from no other", async () => {
    const { gate } = await bank();
    const model = scriptedModel(["Hello.", { calls: [pay(200)] }, "Paid."]);
    const { runId: resume } = await runAgent({ gate, model, task: "Hi." });
    expect((await runAgent({ gate, model, resume, message: " " })).code).toBe("input_refused");
    expect((await runAgent({ gate, model, resume })).text).toBe("Hello.");

    const { pending } = await runAgent({ gate, model, resume, message: "Pay Ann." });
    await expect(runAgent({ gate, model, resume, message: "Well?" })).rejects.toThrow("is not done");
    await gate.approve(pending[0], lee);
    expect((await runAgent({ gate, model, resume })).text).toBe("Paid.");
    expect(model.requests.at(-1).history.map(({ followUp }) => followUp)).toEqual(["Pay Ann.", undefined]);
  });

  test("stays in the request when its turn is trimmed away", async () => {
    const { gate } = await bank();
    const model = scriptedModel(({ step }) => (step === 1 || step === 9 ? "Done." : { calls: [look(1500)] }));
    const { runId: resume } = await runAgent({ gate, model, task: "Hi.", contextTokens: 2000 });
    await runAgent({ gate, model, resume, message: "Look around." });
    expect(model.requests.at(-1).task).toMatch(/^Hi\..*left out.*Look around\.$/s);
  });
});

test.each(Object.keys(VENDORS))("%s gets a follow-up as the user's next message", async (name) => {
  const { provider, check } = VENDORS[name];
  const mock = await mockProvider(provider, ["Hello.", "Goodbye."], { check, reasoning: "Let me think." });
  const { gate } = await bank();
  const { runId: resume } = await runAgent({ gate, task: "Hi.", ...mock.options });
  expect((await runAgent({ gate, resume, message: "Bye.", apiKey: KEY })).text).toBe("Goodbye.");
  const { messages, contents, input } = mock.requests.at(-1);
  expect(JSON.stringify((messages ?? contents ?? input).at(-1))).toMatch(/(?=.*"role":"user").*Bye\./);
});
