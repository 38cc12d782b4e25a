import { describe, expect, test } from "vitest";
import { ledgerPath, openGate } from "../support/gates.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { DRIVERS, held } from "./support.js";

describe.each(DRIVERS)("%s: toolForAction", (name, driver) => {
  /** Approves, in a new gate, a refund that a closed one held. `optionsOf` gets a function that makes the tools. */
  async function approveLater(optionsOf, fields) {
    const [store, effects, warnings] = [ledgerPath(), [], []];
    const toolsOf = (more) =>
      driver.toolsOf([{ name: "refund", schema: REFUND, execute: (args) => effects.push(args), ...fields, ...more }]);
    const first = await openGate({ store });
    await driver.say({ tools: driver.gateTools(first, { session: "chat", tools: toolsOf() }), calls: [refundCall()] });
    const [{ id }] = await held(first);
    await first.close();
    const resolveTool = (action) => driver.toolForAction(action, optionsOf(toolsOf, gate));
    const onWarning = (warning) => warnings.push(warning);
    const gate = await openGate({ store, background: false, resolveTool, onWarning });
    return { status: (await gate.approve(id, { by: "lee" })).status, effects, warnings };
  }

  test("gives a tool that runs a transform once", async () => {
    const schema = REFUND.extend({ amount: REFUND.shape.amount.overwrite((amount) => amount * 100) });
    expect(await approveLater((toolsOf) => ({ tools: toolsOf() }), { schema })).toEqual({
      status: "executed",
      effects: [{ orderId: "A1", amount: 1000 }],
      warnings: [],
    });
  });

  const guarded = { inputGuardrails: [{ name: "check", run: () => ({ behavior: { type: "allow" } }) }] };
  test.each([
    ["other tools", (toolsOf) => ({ tools: toolsOf({ name: "lookup" }) }), undefined],
    ["no tools", () => ({}), /tools.*that you give to gateTools/],
    ["a misspelt setting", (toolsOf) => ({ tools: toolsOf(), settings: { refnd: {} } }), /"refnd".*refund/],
    ["an unknown option", (toolsOf) => ({ tools: toolsOf(), session: "chat" }), /toolForAction.*session/],
    [
      "tools that are already gated",
      (toolsOf, gate) => ({ tools: driver.gateTools(gate, { session: "chat", tools: toolsOf() }) }),
      /"refund" came from gateTools/,
    ],
    ...(name === "openai-agents" ? [["guardrails", (toolsOf) => ({ tools: toolsOf(guarded) }), /guardrails/]] : []),
  ])("with %s, nothing runs", async (_, optionsOf, warning) => {
    const warnings = warning ? [expect.stringMatching(warning)] : [];
    expect(await approveLater(optionsOf)).toEqual({ status: "approved", effects: [], warnings });
  });
});
