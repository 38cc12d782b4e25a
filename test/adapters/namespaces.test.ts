import { toolNamespace } from "@openai/agents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { OutcomeUnknownError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { ledgerPath, openGate } from "../support/gates.js";
import * as driver from "./drivers/openai-agents.js";
import { held, statuses } from "./support.js";

const approver = { by: "lead" };
const schema = z.object({ id: z.string(), text: z.string() });
const save = (namespace, id = namespace, text = "Hello") => ({ id, namespace, name: "save", args: { id: "7", text } });
const inNamespace = (name, tools) => toolNamespace({ name, description: name, tools });
const saver = (execute) => driver.toolsOf([{ name: "save", schema, execute }]);

describe.each(["before", "after"])("tools that are put in a namespace %s they are wrapped", (when) => {
  function office(gate, { setting, ...options } = {}) {
    const saved = [];
    const tools = ["crm", "billing"].flatMap((name) => {
      const own = saver(() => `Saved in ${name}, number ${saved.push(name)}`);
      const gated = (tools, key) =>
        driver.gateTools(gate, { session: "chat", tools, settings: { [key]: setting }, ...options });
      return when === "before" ? gated(inNamespace(name, own), `${name}.save`) : inNamespace(name, gated(own, "save"));
    });
    return { saved, tools };
  }

  test("are two tools, in the ledger and the policy", async () => {
    const rules = [{ tool: "billing.save", when: 'args.text == "Free"', then: "deny" }];
    const gate = await openGate({ policy: { rules } });
    const { saved, tools } = office(gate, { setting: { tier: 2 } });
    const calls = [save("crm"), save("billing"), save("billing", "c3", "Free"), save("crm", "c4", "Free")];
    for (const call of calls) await driver.say({ tools, calls: [call] });
    expect(saved).toEqual(["crm", "billing", "crm"]);
    expect((await gate.list()).actions.map(({ tool, status }) => `${tool} ${status}`)).toEqual([
      "crm.save executed",
      "billing.save executed",
      "billing.save denied",
      "crm.save executed",
    ]);
  });

  test("pause, and resume after a restart, each with its own decision", async () => {
    const [store, clock] = [ledgerPath(), fakeClock()];
    const first = await openGate({ store, clock });
    const calls = [save("crm"), save("billing")];
    const { state } = await driver.say({ tools: office(first, { onHold: "interrupt" }).tools, calls });
    await first.close();

    const gate = await openGate({ store, clock });
    const ids = Object.fromEntries((await held(gate)).map(({ tool, id }) => [tool, id]));
    await gate.reject(ids["crm.save"], { ...approver, note: "Not there." });
    clock.advance("23h");
    await gate.approve(ids["billing.save"], approver);
    const { saved, tools } = office(gate, { onHold: "interrupt" });
    const expected = [expect.stringContaining("Not there."), expect.stringContaining("Saved in billing, number 1")];
    expect((await driver.wake({ tools, state })).results).toEqual(expected);
    // By now, only a call that is known to be resumed is not put to a person again.
    clock.advance("2d");
    expect((await driver.wake({ tools, state })).results).toEqual(expected);
    expect([saved, await held(gate)]).toEqual([["billing"], []]);
  });

  test.each([
    ["executed", () => "Saved.", { tier: 2 }, "chat"],
    ["unknown", () => Promise.reject(new OutcomeUnknownError("Lost.")), { tier: 2 }, "chat"],
    ["executed", () => "Saved.", { tier: 2, key: ({ id }) => id }, "another chat"],
    ["pending", () => "Saved.", { tier: 4 }, "chat"],
  ])("an action that is %s under the short name holds the same call: %#", async (status, execute, setting, session) => {
    const gate = await openGate();
    const earlier = driver.gateTools(gate, { session, tools: saver(execute), settings: { save: setting } });
    await driver.say({ tools: earlier, calls: [save(undefined, "c0")] });
    const [{ id }] = (await gate.list({ tool: "save" })).actions;

    const { saved, tools } = office(gate, { setting: { ...setting, tier: 2 } });
    expect((await driver.say({ tools, calls: [save("crm")] })).results[0]).toContain(`Action ${id} is ${status}.`);
    expect([await statuses(gate), saved]).toEqual([[status, "pending"], []]);
    await driver.say({ tools, calls: [{ ...save("crm", "c2"), args: { id: "8", text: "Hello" } }] });
    expect(saved).toEqual(["crm"]);
  });

  test("a rule that names only the short name does not lapse unseen", async () => {
    const gate = await openGate({ policy: { rules: [{ tool: "save", then: "deny" }] } });
    const { saved, tools } = office(gate, { setting: { tier: 2 } });
    const { results } = await driver.say({ tools, calls: [save("crm")] });
    expect([JSON.parse(results[0]).message, saved]).toEqual([expect.stringContaining('must name "crm.save"'), []]);
  });
});

test("one list may hold a name with and without namespaces, and settings take the full names", async () => {
  const gate = await openGate({ policy: { tools: { "*": { tier: 2 } } } });
  const own = () => saver(() => "Saved.");
  const spaced = [...inNamespace("crm", own()), ...inNamespace("billing", own())];
  const tools = driver.gateTools(gate, { session: "chat", tools: [...own(), ...spaced] });
  for (const call of [save(undefined, "c0"), save("crm"), save("billing")]) await driver.say({ tools, calls: [call] });
  expect(await statuses(gate)).toEqual(["executed", "executed", "executed"]);
  expect(() => driver.gateTools(gate, { session: "chat", tools: spaced, settings: { save: {} } })).toThrow(
    'settings name "save", which is not in tools',
  );
});
