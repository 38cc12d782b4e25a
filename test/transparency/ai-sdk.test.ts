import { convertToModelMessages, generateText, Output, readUIMessageStream, stepCountIs, streamText, tool } from "ai";
import { gateTools, OutcomeError } from "countersign/ai-sdk";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { modelOf } from "../adapters/drivers/ai-sdk.js";
import { ARGS, aborting, bothWays, expectSame, listOf, PNG, RESULTS, SCHEMA } from "./frameworks.js";

/** One request, whose model calls `refund` and then answers. */
function request(wrap, { execute, ...fields }, { args = ARGS, answer = "Noted." } = {}) {
  const seen = { model: [], tool: [] };
  const { model } = modelOf([{ id: "c1", name: "refund", args }]);
  const recorded = (method) => async (options) => {
    seen.model.push(JSON.parse(JSON.stringify({ prompt: options.prompt, tools: options.tools })));
    const reply = await model[method](options);
    if (reply.content?.[0].type === "text") reply.content[0].text = answer;
    return reply;
  };
  const watched = (input, options) => {
    seen.tool.push([input, options.toolCallId, options.messages, options.context]);
    return execute(input, options);
  };
  const own = tool({
    description: "Refund an order",
    inputSchema: SCHEMA,
    ...fields,
    execute: execute === steps ? steps : watched,
  });
  const options = {
    model: { ...model, doGenerate: recorded("doGenerate"), doStream: recorded("doStream") },
    tools: wrap({ refund: own }),
    toolsContext: { refund: { user: "ada" } },
    prompt: "Refund me.",
    stopWhen: stepCountIs(3),
  };
  return { seen, options };
}

const generated = (fields, more, script) => async (wrap) => {
  const { seen, options } = request(wrap, fields, script);
  const result = await generateText({ ...options, ...more });
  const parts = result.steps.flatMap(({ content }) => content).map(({ approvalId: _, ...part }) => part);
  return { ...seen, app: { parts, output: more?.output && result.output } };
};

const streamed = (fields) => async (wrap) => {
  const { seen, options } = request(wrap, fields);
  const parts = await listOf(streamText(options).fullStream);
  return { ...seen, app: parts.filter(({ type }) => type.startsWith("tool-")) };
};

const paid = () => ({ receipt: "R-1" });
const picture = {
  execute: () => ({ png: PNG }),
  toModelOutput: ({ output }) => ({
    type: "content",
    value: [{ type: "file", mediaType: "image/png", data: { type: "data", data: output.png } }],
  }),
};
async function* steps() {
  yield "paying";
  yield "paid";
}

describe("the same with the gate", () => {
  test.each(RESULTS)("a result: %s", async (_, execute) => {
    const { tool } = await expectSame(gateTools, generated({ execute }));
    expect(tool[0][0]).toEqual({ order: "A1", cents: 500 });
  });

  test("a stream, with the tool's preliminary results", async () => {
    const { app } = await expectSame(gateTools, streamed({ execute: steps }));
    expect(app.filter(({ preliminary }) => preliminary).map(({ output }) => output)).toEqual(["paying", "paid"]);
  });

  test("a picture", async () => {
    expect(JSON.stringify((await expectSame(gateTools, generated(picture))).model[1])).toContain("image/png");
  });

  test("structured output, of the tool and of the run", async () => {
    const schema = z.object({ receipt: z.string() });
    const more = { output: Output.object({ schema }) };
    const scenario = generated({ execute: paid, outputSchema: schema }, more, { answer: '{"receipt":"R-1"}' });
    expect((await expectSame(gateTools, scenario)).app.output).toEqual(paid());
  });

  test("an abort", async () => {
    const scenario = async (wrap) => {
      const { signal, work, heard } = aborting();
      const run = generated({ execute: (_, { abortSignal }) => work(abortSignal) }, { abortSignal: signal })(wrap);
      return { app: await run.catch((error) => error.message), tool: await heard };
    };
    expect((await expectSame(gateTools, scenario, ["unknown"])).app).toBe("The customer left.");
  });

  test.each([
    ["approved", ["executed"]],
    ["denied", []],
  ])("toolApproval: %s", async (verdict, statuses) => {
    const scenario = async (wrap) => {
      const asked = [];
      const toolApproval = { refund: (input) => asked.push(input) && verdict };
      const { model, tool } = await generated({ execute: paid }, { toolApproval })(wrap);
      return { model, tool, asked };
    };
    expect((await expectSame(gateTools, scenario, statuses)).asked).toEqual([{ order: "A1", cents: 500 }]);
  });

  test("a handoff, as a tool that runs another agent", async () => {
    const scenario = (wrap) => {
      const inner = async () => {
        const { options } = request((tools) => ({ refund: wrap({ inner: tools.refund }).inner }), { execute: paid });
        return (await generateText(options)).toolResults.map(({ output }) => output);
      };
      return generated({ execute: inner })(wrap);
    };
    await expectSame(gateTools, scenario, ["executed", "executed"]);
  });

  test.each([
    ["an object", { execute: paid }],
    ["a picture", picture],
  ])("a chat's history on the next request: %s", async (_, fields) => {
    const history = await expectSame(gateTools, async (wrap) => {
      const stream = streamText(request(wrap, fields).options).toUIMessageStream();
      const stored = JSON.parse(JSON.stringify((await listOf(readUIMessageStream({ stream }))).slice(-1)));
      return convertToModelMessages(stored, { tools: request(wrap, fields).options.tools });
    });
    expect(history.map(({ role }) => role)).toEqual(["assistant", "tool"]);
  });
});

describe("different on purpose", () => {
  const toldOf = ({ model }) => model[1].prompt.at(-1).content[0].output;

  test("a thrown error comes inside an OutcomeError, which says what became of the call", async () => {
    const error = new Error("Connection lost.");
    const { direct, gated } = await bothWays(gateTools, generated({ execute: () => Promise.reject(error) }));
    const errorOf = ({ app }) => app.parts.find(({ type }) => type === "tool-error").error;
    expect([errorOf(direct), errorOf(gated).cause, gated.tool]).toEqual([error, error, direct.tool]);
    expect(errorOf(gated)).toBeInstanceOf(OutcomeError);
    expect(toldOf(gated)).toEqual({ type: "error-text", value: expect.stringMatching(/"unknown".*Connection lost/) });
  });

  test("bad arguments get the gate's report", async () => {
    const { direct, gated, ledger } = await bothWays(
      gateTools,
      generated({ execute: paid }, {}, { args: { order: 1 } }),
    );
    expect([direct.tool, gated.tool, await ledger()]).toEqual([[], [], ["invalid"]]);
    expect([toldOf(direct).type, toldOf(gated)]).toEqual([
      "error-text",
      { type: "error-text", value: expect.stringContaining('"invalid"') },
    ]);
  });

  test("needsApproval becomes a hold", async () => {
    const { direct, gated, ledger } = await bothWays(gateTools, generated({ execute: paid, needsApproval: true }));
    expect(direct.app.parts.at(-1).type).toBe("tool-approval-request");
    expect([gated.tool, await ledger()]).toEqual([[], ["pending"]]);
  });

  test("a plain function that returns a stream gives only its last value", async () => {
    const { direct, gated } = await bothWays(gateTools, streamed({ execute: () => steps() }));
    expect([gated.model, gated.app]).toEqual([direct.model, direct.app.filter(({ preliminary }) => !preliminary)]);
    expect(direct.app.length - gated.app.length).toBe(2);
  });

  const outputOf = ({ app }) => app.parts.find(({ type }) => type === "tool-result").output;

  test("a duplicate's output gains the gate's key, and its result is JSON", async () => {
    const once = generated({ execute: () => ({ at: new Date(0) }) });
    const { direct, gated } = await bothWays(gateTools, async (wrap) => (await once(wrap)) && once(wrap));
    expect([outputOf(direct), outputOf(gated)]).toEqual([
      { at: new Date(0) },
      { at: new Date(0).toISOString(), countersign: expect.objectContaining({ status: "duplicate" }) },
    ]);
  });

  test("an edited call's result moves under a key, unless it is a plain object", async () => {
    const { gate, gating } = await bothWays(gateTools, generated({ execute: () => "Paid.", needsApproval: true }));
    const [{ id, digest }] = (await gate.list()).actions;
    const edited = await gate.approve(id, { by: "lee", digest, args: { ...ARGS, cents: 1 } });
    await gate.approve(id, { by: "lee", digest: edited.digest });
    expect(outputOf(await generated({ execute: paid })(gating))).toEqual({
      countersign: expect.objectContaining({ message: expect.stringContaining("changed the arguments") }),
      "countersign.result": "Paid.",
    });
  });

  test("a call that copies transformed arguments from the history is held", async () => {
    const { ledger } = await bothWays(gateTools, async (wrap) => {
      const { responseMessages } = await generateText(request(wrap, { execute: paid }).options);
      const args = responseMessages[0].content[0].input;
      const history = JSON.parse(JSON.stringify(responseMessages).replaceAll('"c1"', '"c0"'));
      const messages = [...history, { role: "user", content: "Again." }];
      await generated({ execute: paid }, { prompt: undefined, messages }, { args })(wrap);
    });
    expect(await ledger()).toEqual(["executed", "pending"]);
  });

  test.each([
    [true, "cancelled"],
    [false, "pending"],
  ])("with telemetry %s, approved: false leaves the action %s", async (isEnabled, status) => {
    const { gate, gating, ledger } = await bothWays(gateTools, async () => {});
    const wrap = (tools) => gating(tools, { onHold: "interrupt" });
    const { options } = request(wrap, { execute: paid, needsApproval: true });
    const { responseMessages, content } = await generateText(options);
    const denial = { type: "tool-approval-response", approvalId: content.at(-1).approvalId, approved: false };
    const messages = [...responseMessages, { role: "tool", content: [denial] }];
    await generateText({ ...options, prompt: undefined, messages, telemetry: { isEnabled } });
    await gate.recover();
    await expect.poll(ledger).toEqual(["previewed", status]);
  });
});
