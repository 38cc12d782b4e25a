import { describe, expect, test } from "vitest";
import { runAgent } from "../../src/agent/index.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";
import { resultsSeen } from "../agent/support.js";
import { until } from "../server/support.js";
import { openGate, recordingTool } from "../support/gates.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, DRIVERS, refunds } from "./support.js";

const external = { name: "refund", external: true, input: REFUND };
const defer = (context) => context.defer({ within: "3d", ref: "re_1" });

/** Waits for an action that may run, and runs it. */
async function work(gate) {
  const { id } = await until(async () => (await gate.list({ status: "approved" })).actions[0] ?? expect.fail("none"));
  const { claim } = await gate.claim(id, { by: "worker" });
  await gate.settle(id, { by: "worker", attempt: claim.attempt, status: "executed", result: { receipt: "R-9" } });
}

describe.each(DRIVERS)("%s", (_, driver) => {
  const say = async (tools, id) => (await driver.say({ tools, calls: [refundCall(id)] })).results[0];

  test("a wrapped tool defers through currentAction, and the same call later gets its result", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(driver, { execute: () => defer(driver.currentAction()) });
    for (const id of ["call_1", "call_2"]) expect(await say(gated(gate), id)).toMatch(/"status":"accepted".*under way/);
    const [{ id }] = (await gate.list({ ref: "re_1" })).actions;
    await gate.settle(id, { by: "bank", status: "executed", result: { receipt: "R-9" } });
    expect([await say(gated(gate), "call_3"), effects.length]).toEqual([expect.stringContaining("R-9"), 1]);
  });

  test("if its webhook comes first, the model gets that result", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const execute = async () => {
      const context = driver.currentAction();
      await gate.settle(context.actionId, { by: "bank", status: "executed", result: { receipt: "R-9" } });
      return defer(context);
    };
    expect(await say(refunds(driver, { execute }).gated(gate))).toContain("R-9");
  });

  test("an external tool is reported as not run, or waited for", async () => {
    const gate = await openGate({ tools: [external], policy: ALLOWED });
    const tools = (onHold) => driver.gateTools(gate, { session: "chat", onHold });
    for (const onHold of ["report", "interrupt"]) expect(await say(tools(onHold))).toMatch(/"approved".*Not run yet/);
    const waiting = say(tools("wait"));
    await work(gate);
    expect(await waiting).toContain("R-9");
  });
});

describe("the agent loop", () => {
  const script = () => scriptedModel([{ calls: [{ tool: "refund", args: refundCall().args }] }, "Noted."]);

  test("pauses at an external call until its worker has settled it", async () => {
    const [gate, model] = [await openGate({ tools: [external], policy: ALLOWED }), script()];
    const { status, runId } = await runAgent({ gate, model, task: "Refund me." });
    expect([status, model.requests.length]).toEqual(["paused", 1]);
    await Promise.all([runAgent({ gate, model, resume: runId, onHold: "wait" }), work(gate)]);
    expect(resultsSeen(model)).toEqual([expect.stringContaining("R-9")]);
  });

  test("goes on after a deferred call, and says that it is under way", async () => {
    const { tool } = recordingTool({ name: "refund", input: REFUND, execute: (_, context) => defer(context) });
    const model = script();
    await runAgent({ gate: await openGate({ tools: [tool], policy: ALLOWED }), model, task: "Refund me." });
    expect(resultsSeen(model)).toEqual([expect.stringMatching(/^Not finished yet/)]);
  });
});
