import { describe, expect, test } from "vitest";
import { z } from "zod";
import { cancelRun, listRuns, runAgent } from "../../src/agent/index.js";
import { defineTool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";
import { DRIVERS } from "../adapters/support.js";
import { deferred } from "../support/time.js";
import { bank, pay, resultsSeen } from "./support.js";

const task = "Pay Ann.";
const ada = { id: "ada", tenant: "acme", roles: ["clerk"] };

test("cancelRun cancels a proposal that was still on its way to the ledger", async () => {
  const [started, mayGoOn] = [deferred(), deferred()];
  const preview = () => {
    started.resolve();
    return mayGoOn.promise;
  };
  const { gate } = await bank({ tool: { preview } });
  const run = runAgent({ gate, task, model: scriptedModel([{ calls: [pay(200)] }, "Done."]) });
  await started.promise;
  await cancelRun(gate, (await listRuns(gate))[0].runId, { by: "ops" });
  mayGoOn.resolve("Pay Ann 200");
  expect((await run).code).toBe("cancelled");
  expect((await gate.list()).actions).toMatchObject([{ status: "cancelled" }]);
});

test("lock, unlock, lock under one reused call id ends locked, and a fourth lock is a duplicate", async () => {
  const states = [];
  const input = z.object({ locked: z.boolean() });
  const door = defineTool({ name: "door", tier: 2, input, execute: ({ locked }) => void states.push(locked) });
  const { gate } = await bank({ tools: [door] });
  const turns = [true, false, true, true].map((locked) => ({
    calls: [{ id: "call_0", tool: "door", args: { locked } }],
  }));
  const model = scriptedModel([...turns, "Locked."]);
  await runAgent({ gate, task, model });
  expect(states).toEqual([true, false, true]);
  expect(resultsSeen(model).map((text) => text.startsWith("Already done"))).toEqual([false, false, false, true]);
});

describe("a run that a tool starts", () => {
  const child = (gate, more) =>
    runAgent({ gate, task, model: scriptedModel([{ calls: [pay(10)] }, "Paid."]), ...more });
  const payment = async (gate) => (await gate.list({ tool: "pay" })).actions[0];

  async function delegating(tier, execute) {
    const delegate = defineTool({ name: "delegate", tier, input: z.object({}), execute: () => execute(gate) });
    const { gate } = await bank({ tools: [delegate] });
    await gate.propose({ session: "chat", principal: ada, tool: "delegate", args: {} });
    return gate;
  }

  test.each([1, 2])("has the session and principal of a tier %i tool", async (tier) => {
    expect(await payment(await delegating(tier, child))).toMatchObject({ session: "chat", principal: ada });
  });

  test("keeps a session or a principal that it names", async () => {
    const inOwn = await delegating(2, (gate) => child(gate, { session: "own" }));
    expect(await payment(inOwn)).toMatchObject({ session: "own", principal: ada });
    const asBob = await delegating(2, (gate) => child(gate, { principal: { id: "bob" } }));
    expect(await payment(asBob)).toMatchObject({ session: "chat", principal: { id: "bob" } });
  });

  test.each([
    ["nothing", {}, "bo"],
    ["a principal", { principal: { id: "helper" } }, "bo"],
    ["a person", { onBehalfOf: "cy" }, "cy"],
  ])("that names %s has a requester, who cannot approve its calls", async (_, more, by) => {
    const model = scriptedModel([{ calls: [pay(200)] }, "Paid."]);
    const execute = () => child(gate, { model, ...more });
    const { gate } = await bank({ tools: [defineTool({ name: "delegate", tier: 1, input: z.object({}), execute })] });
    await gate.propose({ session: "chat", onBehalfOf: "bo", tool: "delegate", args: {} });
    await expect(gate.approve((await payment(gate)).id, { by })).rejects.toMatchObject({ code: "self_approval" });
  });

  test("inherits nothing from a tool that has returned", async () => {
    const later = deferred();
    let run: Promise<{ runId: string }>;
    const gate = await delegating(2, (gate) => {
      run = later.promise.then(() => child(gate));
    });
    later.resolve();
    const { runId } = await run;
    expect(await payment(gate)).toMatchObject({ session: runId, principal: { id: "agent" } });
  });

  test.each(DRIVERS.flatMap((each) => [1, 2].map((tier) => [each[0], tier, each[1]])))(
    "has those of a wrapped tool of %s, at tier %i",
    async (_, tier, driver) => {
      const { gate } = await bank();
      const own = driver.toolsOf([{ name: "delegate", schema: z.object({}), execute: () => child(gate) }]);
      const settings = { delegate: { tier } };
      const tools = driver.gateTools(gate, { session: "chat", principal: ada, tools: own, settings });
      await driver.say({ tools, calls: [{ id: "c1", name: "delegate", args: {} }] });
      expect(await payment(gate)).toMatchObject({ session: "chat", principal: ada });
    },
  );
});
