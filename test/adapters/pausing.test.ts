// Pausing the framework at a held call changes nothing about who may approve it.
import { describe, expect, test } from "vitest";
import { openGate } from "../support/gates.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import { refundCall } from "./drivers/shop.js";
import { ALLOWED, DRIVERS, held, refunds, statuses } from "./support.js";

const calls = [refundCall()];
const tools = { refund: { tier: 3 } };

describe.each(DRIVERS)("%s", (_, driver) => {
  test("the requester's confirmation is enough where the rule asks for no more", async () => {
    const rules = [{ name: "confirm", tool: "refund", then: "ask", approvers: [{ requester: true }] }];
    const gate = await openGate({ policy: { tools, rules } });
    const { effects, gated } = refunds(driver);
    const options = { onHold: "interrupt", onBehalfOf: "cy" };
    const { state } = await driver.say({ tools: gated(gate, options), calls });
    const [{ id, digest }] = await held(gate);
    await gate.approve(id, { by: "cy", digest });
    await driver.wake({ tools: gated(gate, options), state });
    expect([await statuses(gate), effects.length]).toEqual([["executed"], 1]);
  });

  test("a grant made on the paused call covers the next one", async () => {
    const gate = await openGate({ policy: { tools, approval: { grants: "1h" } } });
    const { effects, gated } = refunds(driver);
    const request = () => ({ tools: gated(gate, { onHold: "interrupt" }) });
    const { state } = await driver.say({ ...request(), calls });
    const [{ id, digest }] = await held(gate);
    await gate.approve(id, { by: "lee", digest, grant: { for: "1h" } });
    const woken = await driver.wake({ ...request(), state });
    await driver.say({ ...request(), state: woken.state, calls: [refundCall("call_2", { orderId: "B2" })] });
    expect([await statuses(gate), effects.length]).toEqual([["executed", "executed"], 2]);
  });
});

test("a call that the policy has come to allow does not run inside the framework's hook", async () => {
  const rules = [{ name: "once", when: "context.isFirstLook", then: "ask" }, ...ALLOWED.rules];
  const gate = await openGate({ policy: { tools, rules } });
  const { effects, gated } = refunds(aiSdk);
  let looks = 0;
  const settings = { refund: { context: () => ({ isFirstLook: looks++ === 0 }) } };
  await aiSdk.say({ tools: gated(gate, { onHold: "interrupt", settings }), calls });
  expect([await statuses(gate), effects]).toEqual([["pending"], []]);
});
