import { expect, test, vi } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { eventually, loseAnswer } from "../recovery/support.js";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

// The gate gives a resolver 10 seconds, which are cut short here.
vi.mock("../../src/util/ends-within.js", async (original) => {
  const { endsWithin } = await original();
  return { endsWithin: (work, timeoutMs) => endsWithin(work, timeoutMs === 10_000 ? 200 : timeoutMs) };
});

const lead = { by: "lead" };

/** An action made by a gate that has closed, and a gate with no tools that asks `resolveTool`. */
async function left({ policy = {}, ...fields }, resolveTool) {
  const store = ledgerPath();
  const first = await openGate({ store, policy, tools: [recordingTool({ tier: 3, ...fields }).tool] });
  const { actionId } = await first.propose(pay());
  await first.close();
  const warnings = [];
  const gate = await openGate({ store, policy, resolveTool, onWarning: (warning) => warnings.push(warning) });
  return { gate, actionId, warnings, store };
}

test("it is asked for the tool of an approved action, and of its undo", async () => {
  const undone = [];
  const { tool, effects } = recordingTool({ tier: 3, undo: (args) => void undone.push(args) });
  const asked = [];
  const { gate, actionId } = await left({ sensitive: ["to"] }, async (action) => {
    asked.push([action.id, action.tool, action.args.to]);
    return tool;
  });
  expect((await gate.approve(actionId, lead)).status).toBe("executed");
  expect((await gate.undo(actionId, lead)).status).toBe("executed");
  expect([effects, undone]).toEqual([[pay().args], [pay().args]]);
  expect(asked[0]).toEqual([actionId, "pay", "[masked]"]);
});

test("it is asked in the background, for what another gate approves and for what is in doubt", async () => {
  const { tool, effects } = recordingTool({ tier: 3, reconcile: () => ({ status: "executed" }) });
  const held = await left({}, () => tool);
  await (await openGate({ store: held.store, policy: {} })).approve(held.actionId, lead);
  await eventually(() => effects.length).toBe(1);

  const lost = await left({ policy: ALLOW, execute: loseAnswer }, () => tool);
  await servicesOf(lost.gate).jobs.run("start-actions");
  await eventually(async () => (await lost.gate.get(lost.actionId)).code).toBe("reconciled");
  expect(effects).toHaveLength(1);
});

test.each([
  ["gives nothing", () => undefined, undefined],
  ["throws", () => Promise.reject(new Error("No module")), /resolveTool failed for action act_.*No module/],
  ["throws at once", () => JSON.parse("{"), /resolveTool failed for action act_.*JSON/],
  ["hangs", () => new Promise(() => {}), /resolveTool failed for action act_.*no answer within 10s/],
  ["gives no tool", () => ({ name: "pay" }), /resolveTool failed.*input/],
  [
    "gives another tool",
    () => recordingTool({ name: "wipe" }).tool,
    /gave the tool "wipe", and the action needs "pay"/,
  ],
])("when it %s, the action stays approved", async (_, resolveTool, warning) => {
  const { gate, actionId, warnings } = await left({}, resolveTool);
  expect((await gate.approve(actionId, lead)).status).toBe("approved");
  expect(warnings[0]).toEqual(warning && expect.stringMatching(warning));
});

test.each([
  ["throws", () => Promise.reject(new Error("No module"))],
  ["hangs", () => new Promise(() => {})],
])("when it %s, doubt stays and undo is refused, until it answers", async (_, broken) => {
  const undone = [];
  const { tool } = recordingTool({ reconcile: () => ({ status: "executed" }), undo: (args) => void undone.push(args) });
  let resolveTool = broken;
  const { gate, actionId } = await left({ policy: ALLOW, execute: loseAnswer }, () => resolveTool());
  expect(await gate.recover()).toEqual({ ran: 0, expired: 0, reconciled: 0 });
  expect((await gate.wait(actionId)).status).toBe("unknown");
  resolveTool = () => tool;
  await gate.recover();
  expect((await gate.get(actionId)).code).toBe("reconciled");

  resolveTool = broken;
  await expect(gate.undo(actionId, lead)).rejects.toMatchObject({ code: "not_undoable" });
  resolveTool = () => tool;
  expect((await gate.undo(actionId, lead)).status).toBe("executed");
  expect(undone).toHaveLength(1);
});

test("it gives a proposal no tool", async () => {
  const gate = await openGate({ policy: ALLOW, resolveTool: () => recordingTool().tool });
  expect(await gate.propose(pay())).toMatchObject({ status: "denied", code: "unknown_tool" });
});
