import { generateText } from "ai";
import { describe, expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.js";
import { openServer } from "../server/support.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import { DRIVERS, held, refunds } from "./support.js";

const calls = [{ id: "call_1", name: "pay", args: { to: "shop", amount: 5 } }];
const approver = { by: "finance-lead" };

async function remote() {
  const { gate, url, as, paid } = await openServer();
  return { gate, paid, client: await connect({ url, token: (await as("agent")).token }) };
}

describe.each(DRIVERS)("%s with a remote client", (_, driver) => {
  test("report: a read runs, a payment is held, and the same call later collects its result", async () => {
    const { gate, client, paid } = await remote();
    const tools = driver.gateTools(client, { session: "chat" });
    const { results } = await driver.say({ tools, calls: [{ id: "c0", name: "look", args: {} }, ...calls] });
    expect(results).toEqual(['{"receipt":1}', expect.stringContaining('"status":"pending"')]);
    await gate.approve((await held(gate))[0].id, approver);
    const [again] = (await driver.say({ tools, calls })).results;
    expect(JSON.parse(again)).toMatchObject({ status: "duplicate", result: { receipt: 1 } });
    expect(paid).toHaveLength(1);
  });

  test("wait: the call returns once it is approved", async () => {
    const { gate, client } = await remote();
    const run = driver.say({ tools: driver.gateTools(client, { session: "chat", onHold: "wait" }), calls });
    const { id } = await vi.waitUntil(async () => (await held(gate))[0], { timeout: 60_000 });
    await gate.approve(id, approver);
    expect((await run).results[0]).toContain('{"receipt":1}');
  });

  test("interrupt: two wake-ups pay once", async () => {
    const { gate, client, paid } = await remote();
    const tools = driver.gateTools(client, { session: "chat", onHold: "interrupt" });
    const { state, paused } = await driver.say({ tools, calls });
    await gate.approve((await held(gate))[0].id, approver);
    const woken = [await driver.wake({ tools, state }), await driver.wake({ tools, state })];
    expect([paused, ...woken.flatMap(({ results }) => results)]).toEqual([true, '{"receipt":1}', '{"receipt":1}']);
    expect(paid).toHaveLength(1);
  });

  test("interrupt: the agent hears of a cancellation during the pause", async () => {
    const { gate, client } = await remote();
    const tools = driver.gateTools(client, { session: "chat", onHold: "interrupt" });
    const { state } = await driver.say({ tools, calls });
    await gate.cancel((await held(gate))[0].id, approver);
    expect((await driver.wake({ tools, state })).results[0]).toContain('"status":"cancelled"');
    expect(await held(gate)).toEqual([]);
  });

  test("it cannot wrap local tools", async () => {
    const { client } = await remote();
    expect(() => refunds(driver).gated(client)).toThrow("a remote client serves the server's tools");
  });
});

test("AI SDK's approved: false cancels the action on the server", async () => {
  const { gate, client, paid } = await remote();
  const tools = aiSdk.gateTools(client, { session: "chat", onHold: "interrupt" });
  const history = JSON.parse((await aiSdk.say({ tools, calls })).state);
  const [{ id }] = await held(gate);
  const { approvalId } = history.at(-1).content.find(({ type }) => type === "tool-approval-request");
  const denial = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false }] };
  await generateText({ model: aiSdk.modelOf([]).model, tools, messages: [...history, denial] });
  expect([(await gate.wait(id, { timeoutMs: 60_000 })).status, paid]).toEqual(["cancelled", []]);
});
