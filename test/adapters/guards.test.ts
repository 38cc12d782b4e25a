import { Agent, Runner, RunState, Usage } from "@openai/agents";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { openGate } from "../support/gates.js";
import { deferred } from "../support/time.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import * as langchain from "./drivers/langchain.js";
import * as agents from "./drivers/openai-agents.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, DRIVERS, held, refunds, statuses } from "./support.js";

const approver = { by: "finance-lead" };
const calls = [refundCall()];
const again = [refundCall("call_2")];
const patience = { timeout: 20_000 };
const PAYEES = z.object({ payees: z.array(z.object({ to: z.string().toLowerCase() })) });
const toBlocked = [{ id: "c1", name: "refund", args: { payees: [{ to: "Blocked" }] } }];
const isBlocked = ({ payees }) => payees.some(({ to }) => to === "blocked");
const IN_CENTS = REFUND.extend({ amount: z.number().overwrite((amount) => amount * 100) });
const PICTURE = new Uint8Array([137, 80, 78, 71]);
const BASE64 = Buffer.from(PICTURE).toString("base64");

const approveHeld = async (gate, more) => gate.approve((await held(gate))[0].id, { ...approver, ...more });

describe.each(DRIVERS)("%s", (_, driver) => {
  test("an argument that a guard could not read is not repaired behind its back", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(driver, { schema: z.object({ payment: z.object({ amount: z.number() }) }) });
    await driver.say({
      tools: gated(gate),
      calls: [{ id: "c1", name: "refund", args: { payment: '{"amount":5000}' } }],
    });
    expect([await statuses(gate), effects]).toEqual([["invalid"], []]);
  });

  test.each([
    ["new call ids", (n) => `call_${n}`],
    ["a reused call id", () => "call_0"],
  ])("lock, unlock, lock under %s ends locked, and a fourth lock is a duplicate", async (_, idOf) => {
    const gate = await openGate({ policy: { tools: { refund: { tier: 2 } } } });
    const { effects, gated } = refunds(driver, { schema: z.object({ locked: z.boolean() }) });
    const told = [];
    for (const [n, locked] of [true, false, true, true].entries()) {
      const run = await driver.say({ tools: gated(gate), calls: [{ id: idOf(n), name: "refund", args: { locked } }] });
      told.push(run.results[0].includes("Already done"));
    }
    expect(effects.map(({ locked }) => locked)).toEqual([true, false, true]);
    expect(told).toEqual([false, false, false, true]);
  });

  test("an ending that an aborted call never handed over is collected, even where repeats are allowed", async () => {
    const gate = await openGate({ policy: { tools: { refund: { tier: 2, repeat: "allow" } } } });
    const [ending, ended] = [new AbortController(), deferred()];
    const execute = () => {
      ending.abort();
      ended.resolve();
      return "R-1";
    };
    const { effects, gated } = refunds(driver, { execute });
    await driver.say({ tools: gated(gate), calls, signal: ending.signal }).catch(() => {});
    await ended.promise;
    await vi.waitUntil(async () => (await statuses(gate))[0] === "executed", patience);
    expect((await driver.say({ tools: gated(gate), calls: again })).results[0]).toMatch(/duplicate.*R-1/);
    expect(effects).toHaveLength(1);
  });
});

describe("AI SDK", () => {
  const ask = (tools, given, more) =>
    generateText({ model: aiSdk.modelOf(given).model, tools, prompt: "Pay.", stopWhen: stepCountIs(3), ...more });

  test("toolApproval sees a list as the schema transforms it", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(aiSdk, { schema: PAYEES });
    const toolApproval = { refund: (input) => (isBlocked(input) ? "denied" : "approved") };
    await ask(gated(gate), toBlocked, { toolApproval });
    await ask(gated(gate), [{ ...toBlocked[0], args: { payees: [{ to: "Ann" }] } }], { toolApproval });
    expect(effects).toEqual([{ payees: [{ to: "ann" }] }]);
  });

  test("a transform is applied once when a paused call is woken with new tools", async () => {
    const gate = await openGate();
    const { effects, gated } = refunds(aiSdk, { schema: IN_CENTS });
    const { state } = await aiSdk.say({ tools: gated(gate, { onHold: "interrupt" }), calls });
    await approveHeld(gate);
    const { results } = await aiSdk.wake({ tools: gated(gate, { onHold: "interrupt" }), state });
    expect([results, effects]).toEqual([['{"receipt":"R-1"}'], [{ orderId: "A1", amount: 1000 }]]);
  });

  test("a call that the model copies from its history is not paid with the transform applied twice", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(aiSdk, { schema: IN_CENTS });
    const { state } = await aiSdk.say({ tools: gated(gate), calls });
    const { input } = JSON.parse(state)[1].content.find(({ type }) => type === "tool-call");
    await aiSdk.say({ tools: gated(gate), state, calls: [refundCall("c2", input)] });
    expect([await statuses(gate), effects.length]).toEqual([["executed", "pending"], 1]);
  });

  test.each([
    [REFUND, [5]],
    [IN_CENTS, []],
  ])("input that the application refines runs as refined, or not at all", async (schema, amounts) => {
    const { effects, gated } = refunds(aiSdk, { schema });
    const experimental_refineToolInput = { refund: (input) => Object.assign(input, { amount: 5 }) };
    await ask(gated(await openGate({ policy: ALLOWED })), calls, { experimental_refineToolInput });
    expect(effects.map(({ amount }) => amount)).toEqual(amounts);
  });

  test.each([
    ["generateText", generateText],
    ["streamText", (options) => streamText(options).steps],
  ])("%s: approved: false cancels that call's action, and no other", async (_, request) => {
    const gate = await openGate();
    const { effects, gated } = refunds(aiSdk, { schema: IN_CENTS });
    const tools = () => gated(gate, { onHold: "interrupt" });
    const history = JSON.parse((await aiSdk.say({ tools: tools(), calls })).state);
    await aiSdk.say({ tools: tools(), calls: [refundCall("c2", { orderId: "B2" })] });
    const { approvalId } = history.at(-1).content.find(({ type }) => type === "tool-approval-request");
    const denial = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false }] };
    await request({ model: aiSdk.modelOf([]).model, tools: tools(), messages: [...history, denial] });
    await vi.waitFor(async () => expect(await statuses(gate)).toEqual(["cancelled", "pending"]), patience);
    expect(effects).toEqual([]);
  });

  test("a wait that timeout.toolMs ends tells the model that the call is pending", async () => {
    const gate = await openGate();
    const tools = refunds(aiSdk).gated(gate, { onHold: "wait" });
    const { results } = await aiSdk.say({ tools, calls, timeout: { toolMs: 200 } });
    expect([results, await statuses(gate)]).toEqual([[expect.stringContaining('"status":"pending"')], ["pending"]]);
  });

  test("a held tool's picture reaches toModelOutput as bytes", async () => {
    const gate = await openGate();
    const refund = tool({
      inputSchema: REFUND,
      execute: () => PICTURE,
      toModelOutput: ({ output }) => ({
        type: "content",
        value: [
          {
            type: "file",
            mediaType: "image/png",
            data: { type: "data", data: Buffer.from(output).toString("base64") },
          },
        ],
      }),
    });
    const tools = aiSdk.gateTools(gate, { session: "chat", tools: { refund } });
    await aiSdk.say({ tools, calls });
    await approveHeld(gate);
    expect((await aiSdk.say({ tools, calls: again })).results[0]).toMatch(/duplicate.*image\/png/);
    expect((await aiSdk.say({ tools, calls: again })).results[0]).toContain(BASE64);
  });
});

describe("OpenAI Agents", () => {
  const stopping = (test, message) => [
    {
      name: "guard",
      run: async (data) => ({ behavior: test(data) ? { type: "rejectContent", message } : { type: "allow" } }),
    },
  ];

  test("needsApproval sees a list as the schema transforms it", async () => {
    const gate = await openGate({ policy: ALLOWED });
    const { effects, gated } = refunds(agents, { schema: PAYEES, needsApproval: isBlocked });
    await agents.say({ tools: gated(gate), calls: toBlocked });
    expect([await statuses(gate), effects]).toEqual([["pending"], []]);
  });

  test("input guardrails see an approver's edit", async () => {
    const gate = await openGate();
    const inputGuardrails = stopping(({ toolCall }) => JSON.parse(toolCall.arguments).amount > 100, "Too much.");
    const { effects, gated } = refunds(agents, { inputGuardrails });
    await agents.say({ tools: gated(gate), calls });
    const { status, message } = await approveHeld(gate, { args: { orderId: "A1", amount: 5000 } });
    expect([status, message, effects]).toEqual(["failed", expect.stringContaining("Too much."), []]);
  });

  test("an output guardrail withholds the result of an edited call and of a duplicate", async () => {
    const gate = await openGate();
    const outputGuardrails = stopping(({ output }) => output.card !== undefined, "Withheld.");
    const { gated } = refunds(agents, { outputGuardrails, execute: () => ({ card: "4242 4242" }) });
    const edited = agents.say({ tools: gated(gate, { onHold: "wait" }), calls });
    await vi.waitUntil(async () => (await held(gate))[0], patience);
    await approveHeld(gate, { args: { orderId: "A1", amount: 4 } });
    const told = [await edited, await agents.say({ tools: gated(gate), calls: [refundCall("c2", { amount: 4 })] })];
    expect(told.map(({ results }) => JSON.parse(results[0]))).toMatchObject([
      { status: "executed", result: "Withheld.", message: expect.stringContaining("An approver changed") },
      { status: "duplicate", result: "Withheld." },
    ]);
  });

  test.each([
    ["a wrapped tool", undefined],
    ["the gate's own tool", "refund"],
    ["the gate's own tool under an alias", "billing.refund"],
  ])("state.reject of %s cancels that call's action, and no other", async (_, own) => {
    const { effects, gated } = refunds(agents);
    const execute = (args) => effects.push(args);
    const gate = await openGate({ tools: own && [{ name: own, tier: 3, input: REFUND, execute }] });
    const tools = gated(gate, { onHold: "interrupt", ...(own && { tools: undefined }) });
    const { name } = tools[0];
    const paused = await agents.say({ tools, calls: [{ ...refundCall(), name }] });
    await agents.say({ tools, calls: [{ ...refundCall("c2", { orderId: "B2" }), name }] });
    const output = [
      { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "No." }] },
    ];
    const agent = new Agent({
      name: "support",
      tools,
      model: { getResponse: async () => ({ usage: new Usage(), output }) },
    });
    const state = await RunState.fromString(agent, paused.state);
    state.reject(state.getInterruptions()[0]);
    await new Runner({ tracingDisabled: true }).run(agent, state);
    expect([await statuses(gate), effects]).toEqual([["cancelled", "pending"], []]);
  });

  test.each(["interrupt", "report"])("%s: a held tool's picture reaches the model as one", async (onHold) => {
    const gate = await openGate();
    const execute = () => ({ type: "image", image: { data: PICTURE, mediaType: "image/png" } });
    const tools = refunds(agents, { execute }).gated(gate, { onHold });
    const { state } = await agents.say({ tools, calls });
    await approveHeld(gate);
    const { results } = await (onHold === "report"
      ? agents.say({ tools, calls: again })
      : agents.wake({ tools, state }));
    expect(JSON.parse(results[0]).at(-1)).toEqual({ type: "input_image", image: `data:image/png;base64,${BASE64}` });
  });
});

test.each(["interrupt", "report"])("LangChain, %s: a held tool's picture reaches the model as one", async (onHold) => {
  const gate = await openGate();
  const block = { type: "image", mimeType: "image/png", data: PICTURE };
  const tools = refunds(langchain, { execute: () => [block] }).gated(gate, { onHold });
  const { state } = await langchain.say({ tools, calls });
  await approveHeld(gate);
  const run = await (onHold === "report" ? langchain.say({ tools, calls: again }) : langchain.wake({ tools, state }));
  expect(run.messages.findLast(({ type }) => type === "tool").content.at(-1)).toEqual(block);
});
