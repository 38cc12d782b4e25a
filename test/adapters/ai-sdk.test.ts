import { convertToModelMessages, generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { answerHeldCalls, OutcomeError } from "countersign/ai-sdk";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { openGate } from "../support/gates.js";
import * as driver from "./drivers/ai-sdk.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, held, refunds, statuses } from "./support.js";

const calls = [refundCall()];
const gated = (gate, fields) =>
  driver.gateTools(gate, { session: "chat", tools: { refund: tool({ inputSchema: REFUND, ...fields }) } });

const cents = (amount) => amount * 100;
const json = { type: "object", properties: { orderId: { type: "string" }, amount: { type: "number" } } };
const validate = (value) =>
  typeof value.amount === "number"
    ? { success: true, value: { ...value, amount: cents(value.amount) } }
    : { success: false, error: new Error("amount must be a number") };

test.each([
  ["zod 4", z.object({ orderId: z.string(), amount: z.number().transform(cents) }), 1000],
  ["zod 3", z3.object({ orderId: z3.string(), amount: z3.number().transform(cents) }), 1000],
  ["jsonSchema", jsonSchema(json), 10],
  ["a promised jsonSchema that validates", jsonSchema(Promise.resolve(json), { validate }), 1000],
])("%s: the gate validates, and the tool and its hooks get the schema's output", async (_, inputSchema, amount) => {
  const warnings = [];
  const gate = await openGate({ policy: ALLOWED, onWarning: (warning) => warnings.push(warning) });
  const got = [];
  const tools = gated(gate, {
    inputSchema,
    onInputAvailable: ({ input }) => void (typeof input.amount === "number" && got.push(input.amount)),
    execute: (args) => got.push(args.amount),
  });
  await driver.say({ tools, calls: [refundCall("c1", { amount: "lots" })] });
  await driver.say({ tools, calls });
  expect([await statuses(gate), got, warnings]).toEqual([["invalid", "executed"], [amount, amount], []]);
});

test("a streaming tool is run to its end, so a late error is not a success", async () => {
  const gate = await openGate({ policy: ALLOWED });
  async function* execute({ amount }) {
    yield "paying";
    if (amount > 5) throw new Error("Connection lost.");
    yield "paid";
  }
  const { results } = await driver.say({
    tools: gated(gate, { execute }),
    calls: [refundCall(), refundCall("c2", { amount: 1 })],
  });
  expect(results).toEqual([expect.stringContaining('"status":"unknown"'), "paid"]);
});

test("an MCP client's tool that returns isError has failed", async () => {
  const gate = await openGate({ policy: ALLOWED });
  const execute = () => ({ content: [{ type: "text", text: "Card declined." }], isError: true });
  const { results } = await driver.say({ tools: gated(gate, { execute }), calls });
  expect([await statuses(gate), results]).toEqual([["failed"], [expect.stringContaining("Card declined.")]]);
});

test("toModelOutput still decides what the model sees, of a duplicate too", async () => {
  const tools = gated(await openGate({ policy: ALLOWED }), {
    execute: () => ({ receipt: "R-1", card: "4242" }),
    toModelOutput: ({ output }) => ({ type: "text", value: output.receipt }),
  });
  expect((await driver.say({ tools, calls })).results).toEqual(["R-1"]);
  const [again] = (await driver.say({ tools, calls: [refundCall("c2")] })).results;
  expect(JSON.parse(again)).toMatchObject({ status: "duplicate", result: "R-1" });
});

test("streamText: a result keeps its own form, and a held call is an OutcomeError", async () => {
  const rules = [{ name: "small", tool: "refund", when: "args.amount < 5", then: "allow" }];
  const tools = gated(await openGate({ policy: { ...ALLOWED, rules } }), { execute: () => new Date(0) });
  const { model } = driver.modelOf([refundCall(), refundCall("c2", { amount: 1 })]);
  const [{ content }] = await streamText({ model, tools, prompt: "Refund me.", stopWhen: stepCountIs(1) }).steps;
  expect(content.find(({ type }) => type === "tool-result").output).toEqual(new Date(0));
  const { error } = content.find(({ type }) => type === "tool-error");
  expect(error).toBeInstanceOf(OutcomeError);
  expect(error.outcome.status).toBe("pending");
});

test("answerHeldCalls: wake-ups that come after a customer's message still give the agent its results", async () => {
  const gate = await openGate();
  const { effects, gated } = refunds(driver);
  const tools = gated(gate, { onHold: "interrupt" });
  let run = await driver.say({ tools, calls: [refundCall(), refundCall("c2", { orderId: "B2" })] });
  run = await driver.say({ tools, state: run.state, text: "Any news?" });
  for (const { id } of await held(gate)) await gate.approve(id, { by: "finance-lead" });
  run = await driver.wake({ tools, state: run.state });
  expect(run.results.slice(2).sort()).toEqual(['{"receipt":"R-1"}', '{"receipt":"R-2"}']);
  const after = await driver.say({ tools, state: run.state, text: "Thanks." });
  expect([after.results, after.said.length, effects.length]).toEqual([run.results, 3, 2]);
});

test("a wrapped tool is disabled by a near miss in the policy, and not by the name of a tool that is wrapped later", async () => {
  const run = async (named, wrapped) => {
    const gate = await openGate({ policy: { rules: [{ tool: named, then: "deny" }] } });
    const tools = { [wrapped]: tool({ inputSchema: z.object({}), execute: () => "done" }) };
    const gatedTools = driver.gateTools(gate, { session: "chat", tools });
    await Promise.allSettled([gatedTools[wrapped].execute({}, { toolCallId: "c1", messages: [] })]);
    const [{ status, code }] = (await gate.list()).actions;
    return code ?? status;
  };
  expect([await run("refunds", "refund"), await run("get_user", "set_user")]).toEqual(["tool_disabled", "pending"]);
});

describe("approved: false that is not the last message", () => {
  async function paused() {
    const gate = await openGate();
    const tools = refunds(driver).gated(gate, { onHold: "interrupt" });
    const say = async (history, calls) => {
      const run = await driver.say({ tools, calls, state: JSON.stringify(history), text: "Well?" });
      return { ...run, history: JSON.parse(run.state) };
    };
    return { gate, say, history: (await say([], calls)).history };
  }
  function refusalOf({ content }) {
    const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
    return { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false, reason: "No." }] };
  }

  test("cancels the action, and the model is told of the refusal", async () => {
    const { gate, say, history } = await paused();
    await say([...history, refusalOf(history.at(-1))]);
    expect(answerHeldCalls([...history, refusalOf(history.at(-1)), history[0]])[2].content).toMatchObject([
      { output: { type: "execution-denied", reason: "No." } },
    ]);
    await expect.poll(() => statuses(gate)).toEqual(["cancelled"]);
  });

  test.each([
    ["the call", [calls[0].id]],
    ["a repeat of the call", [calls[0].id, "repeat"]],
  ])("cancels the action where a UI marks %s in an earlier turn", async (_, ids) => {
    const { gate, say } = await paused();
    const turns = ids.map((toolCallId) => {
      const part = { type: "tool-refund", toolCallId, input: calls[0].args };
      return toolCallId === ids.at(-1)
        ? { ...part, state: "approval-responded", approval: { id: toolCallId, approved: false } }
        : { ...part, state: "output-error", errorText: "Pending." };
    });
    const text = [{ type: "text", text: "Any news?" }];
    const chat = [...turns.map((part) => [part]), text].flatMap((parts) => [
      { role: "user", parts: text },
      { role: "assistant", parts },
    ]);
    await say(await convertToModelMessages(chat));
    await expect.poll(() => statuses(gate)).toEqual(["cancelled"]);
  });

  test.each([
    ["a new id", "newer", true],
    ["the same id", calls[0].id, true],
    ["a turn that a UI drops", "newer", false],
  ])("spares a newer identical call with %s", async (_, id, isShown) => {
    const { gate, say, history } = await paused();
    const again = await say([...history, refusalOf(history.at(-1))], [refundCall(id)]);
    expect(await statuses(gate)).toEqual(["cancelled", "pending"]);
    // A call is judged only after its request's refusals. The scripted model takes no history with one id twice.
    const { model } = driver.modelOf([refundCall("other", { orderId: "B2" })]);
    const doGenerate = (options) => model.doGenerate({ ...options, prompt: [] });
    const messages = answerHeldCalls([...(isShown ? again.history : again.history.slice(0, -1)), history[0]]);
    const tools = refunds(driver).gated(gate, { onHold: "interrupt" });
    await generateText({ model: { ...model, doGenerate }, tools, messages });
    expect(await statuses(gate)).toEqual(["cancelled", "pending", "pending"]);
  });
});
