import { afterEach, describe, expect, test, vi } from "vitest";
import { openGate } from "../support/gates.js";
import { REFUND, refundCall } from "./drivers/shop.js";
import { ALLOWED, held, statuses } from "./support.js";

const OLD_LANGCHAIN = {
  "@langchain/core/messages": () => import("langchain-core-0.3/messages"),
  "@langchain/core/tools": () => import("langchain-core-0.3/tools"),
  "@langchain/core/utils/json_schema": () => import("langchain-core-0.3/utils/json_schema"),
};
globalThis.AI_SDK_LOG_WARNINGS = false;

afterEach(() => {
  for (const name of ["ai", ...Object.keys(OLD_LANGCHAIN)]) vi.doUnmock(name);
  vi.resetModules();
});

describe.each(["ai-5", "ai-6"])("%s", (version) => {
  async function load(fields, { policy = ALLOWED, onHold } = {}) {
    vi.doMock("ai", () => import(version));
    const [ai, { gateTools }] = [await import(version), await import("../../src/adapters/ai-sdk/index.js")];
    const gate = await openGate({ policy });
    const refund = ai.tool({
      inputSchema: REFUND,
      execute: ({ amount }) => ({ paid: amount, card: "4242" }),
      ...fields,
    });
    const tools = () => gateTools(gate, { session: "chat", tools: { refund }, onHold });
    /** What the model is told of one call. */
    async function told({ id, name, args } = refundCall()) {
      const content = [{ type: "tool-call", toolCallId: id, toolName: name, input: JSON.stringify(args) }];
      const doGenerate = async () => ({ content, finishReason: "tool-calls", usage: {}, warnings: [] });
      const model = {
        specificationVersion: "v2",
        provider: "scripted",
        modelId: "scripted",
        supportedUrls: {},
        doGenerate,
      };
      const { response } = await ai.generateText({ model, tools: tools(), prompt: "Refund me." });
      return response.messages.at(-1).content.at(-1).output;
    }
    return { gate, tools, told };
  }

  test("a result, and a report for a bad call", async () => {
    const { gate, told } = await load();
    expect(await told()).toEqual({ type: "json", value: { paid: 10, card: "4242" } });
    expect((await told(refundCall("c2", { amount: -1 }))).type).toBe("error-text");
    expect(await statuses(gate)).toEqual(["executed", "invalid"]);
  });

  test("toModelOutput gets this version's argument, and an edit is reported beside what it gives", async () => {
    const toModelOutput = (given) => ({
      type: "text",
      value: `Paid ${(version === "ai-5" ? given : given.output).paid}`,
    });
    const { gate, told } = await load({ toModelOutput }, { policy: {} });
    await told();
    await gate.approve((await held(gate))[0].id, { by: "lee", args: { orderId: "A1", amount: 5 } });
    expect((await told(refundCall("c2"))).value).toMatchObject({
      result: "Paid 5",
      message: expect.stringContaining("changed"),
    });
  });

  test("interrupt needs version 6", async () => {
    const { tools } = await load({}, { onHold: "interrupt" });
    if (version === "ai-5") expect(tools).toThrow(/needs version 6.*"ai"/);
    else expect(tools().refund.needsApproval).toBeTypeOf("function");
  });
});

test("@langchain/core 0.3 is refused by name, before anything runs", async () => {
  for (const [name, old] of Object.entries(OLD_LANGCHAIN)) vi.doMock(name, old);
  const { gateTools } = await import("../../src/adapters/langchain/index.js");
  const gate = await openGate();
  expect(() => gateTools(gate, { session: "chat" })).toThrow(/needs version 1.*"@langchain\/core"/);
});
