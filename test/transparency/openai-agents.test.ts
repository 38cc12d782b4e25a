import { Agent, MemorySession, Runner, setTraceProcessors, tool, toolNamespace, Usage } from "@openai/agents";
import { ToolError } from "countersign";
import { gateTools } from "countersign/openai-agents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ARGS, aborting, bothWays, expectSame, listOf, PNG, RESULTS, SCHEMA } from "./frameworks.js";

setTraceProcessors([]);
const runner = new Runner({ tracingDisabled: true });
const callOf = (name, args = {}) => ({ type: "function_call", callId: name, name, arguments: JSON.stringify(args) });

/** An agent whose model makes `calls`, one in each turn, and then answers. */
function agentOf(wrap, { execute, ...fields }, { calls = [callOf("refund", ARGS)], answer = "Noted.", ...more } = {}) {
  const seen = { model: [], tool: [], hooks: [] };
  const turns = [...calls];
  const getResponse = async ({ input, tools, handoffs, outputType }) => {
    seen.model.push(JSON.parse(JSON.stringify({ input, tools, handoffs, outputType })));
    const content = [{ type: "output_text", text: answer }];
    const output = [turns.shift() ?? { type: "message", role: "assistant", status: "completed", content }];
    return { usage: new Usage(), output };
  };
  async function* getStreamedResponse(request) {
    yield { type: "response_done", response: { id: "r", ...(await getResponse(request)) } };
  }
  const refund = tool({
    name: "refund",
    description: "Refund an order",
    parameters: SCHEMA,
    ...fields,
    execute(args, { context }, details) {
      seen.tool.push([args, context, details.toolCall]);
      return execute(args, details);
    },
  });
  const model = { getResponse, getStreamedResponse };
  const agent = new Agent({ name: "support", model, tools: wrap([refund]), ...more });
  agent.on("agent_tool_start", (_, { name }) => seen.hooks.push(name));
  agent.on("agent_tool_end", (_, __, result) => seen.hooks.push(result));
  return { seen, agent, model };
}

const context = { user: "ada" };
const ran = (fields, agentFields, options) => async (wrap) => {
  const { seen, agent } = agentOf(wrap, fields, agentFields);
  const app = await runner.run(agent, "Refund me.", { context, ...options }).then(
    (result) => {
      const { newItems, history, interruptions } = result;
      const finalOutput = interruptions.length === 0 ? result.finalOutput : undefined;
      return { finalOutput, history, outputs: newItems.map(({ output }) => output), pauses: interruptions.length };
    },
    (error) => ({ error: error.message }),
  );
  return { ...seen, app };
};

const paid = () => ({ receipt: "R-1" });
const broken = () => Promise.reject(new Error("No route to db-7."));

describe("the same with the gate", () => {
  test.each(RESULTS)("a result: %s", async (_, execute) => {
    const { tool } = await expectSame(gateTools, ran({ execute }));
    expect(tool[0].slice(0, 2)).toEqual([{ order: "A1", cents: 500 }, context]);
  });

  test("a stream", async () => {
    const { app } = await expectSame(gateTools, async (wrap) => {
      const { seen, agent } = agentOf(wrap, { execute: paid });
      const events = await listOf(await runner.run(agent, "Refund me.", { stream: true }));
      return { ...seen, app: events.map(({ type, name, item }) => [name ?? type, item?.rawItem]) };
    });
    expect(app.map(([name]) => name)).toContain("tool_output");
  });

  test("a picture", async () => {
    const execute = () => ({ type: "image", image: { data: Buffer.from(PNG, "base64"), mediaType: "image/png" } });
    expect(JSON.stringify((await expectSame(gateTools, ran({ execute }))).model[1])).toContain("input_image");
  });

  test("structured output", async () => {
    const agent = { outputType: z.object({ receipt: z.string() }), answer: '{"receipt":"R-1"}' };
    expect((await expectSame(gateTools, ran({ execute: paid }, agent))).app.finalOutput).toEqual(paid());
  });

  test("stop_on_first_tool", async () => {
    const scenario = ran({ execute: () => "Paid." }, { toolUseBehavior: "stop_on_first_tool" });
    expect((await expectSame(gateTools, scenario)).app.finalOutput).toBe("Paid.");
  });

  test("an abort", async () => {
    const scenario = async (wrap) => {
      const { signal, work, heard } = aborting();
      const { app, model } = await ran({ execute: (_, details) => work(details.signal) }, {}, { signal })(wrap);
      return { app, model, tool: await heard };
    };
    expect((await expectSame(gateTools, scenario, ["unknown"])).tool).toBe("The customer left.");
  });

  test.each([
    ["inputGuardrails", "allow", ["executed"]],
    ["inputGuardrails", "rejectContent", []],
    ["inputGuardrails", "throwException", []],
    ["outputGuardrails", "allow", ["executed"]],
    ["outputGuardrails", "rejectContent", ["executed"]],
    ["outputGuardrails", "throwException", ["executed"]],
  ])("%s: %s", async (kind, type, statuses) => {
    const scenario = async (wrap) => {
      const asked = [];
      const run = async ({ toolCall, output }) =>
        asked.push([toolCall, output]) && { behavior: { type, message: "No." } };
      return { ...(await ran({ execute: paid, [kind]: [{ name: "guard", run }] })(wrap)), asked };
    };
    expect((await expectSame(gateTools, scenario, statuses)).asked).toHaveLength(1);
  });

  test("isEnabled", async () => {
    const scenario = ran(
      { execute: paid, isEnabled: ({ runContext }) => runContext.context.user !== "ada" },
      { calls: [] },
    );
    expect((await expectSame(gateTools, scenario, [])).model[0].tools).toEqual([]);
  });

  test("a handoff", async () => {
    const { app } = await expectSame(gateTools, async (wrap) => {
      const calls = [callOf("transfer_to_support"), callOf("refund", ARGS)];
      const { seen, agent, model } = agentOf(wrap, { execute: paid }, { calls });
      const { lastAgent, history } = await runner.run(new Agent({ name: "triage", model, handoffs: [agent] }), "Hi.");
      return { ...seen, app: [lastAgent.name, history] };
    });
    expect(app[0]).toBe("support");
  });

  test("a session's history on the next request", async () => {
    const { model } = await expectSame(gateTools, async (wrap) => {
      const session = new MemorySession();
      await ran({ execute: paid }, {}, { session })(wrap);
      return ran({ execute: paid }, { calls: [] }, { session })(wrap);
    });
    expect(JSON.stringify(model[0].input)).toContain("R-1");
  });
});

describe("different on purpose", () => {
  const toldOf = ({ model }, turn = 1) => model[turn].input.at(-1).output.text;
  const TWICE = [callOf("refund", ARGS), { ...callOf("refund", ARGS), callId: "again" }];

  test("a thrown error gives a report, even with errorFunction: null", async () => {
    const { direct, gated } = await bothWays(gateTools, ran({ execute: broken, errorFunction: null }));
    expect([direct.app.error, gated.tool]).toEqual([expect.stringContaining("db-7"), direct.tool]);
    expect(toldOf(gated)).toMatch(/"unknown".*db-7/);
  });

  test.each([
    ["an error", broken],
    ["bare text", () => Promise.reject("No route to db-7.")],
  ])("an errorFunction's text stands for %s in every report", async (_, execute) => {
    const scenario = ran({ execute, errorFunction: () => "Try later." }, { calls: TWICE });
    const { direct, gated } = await bothWays(gateTools, scenario);
    const report = expect.stringMatching(/"unknown".*Try later/);
    expect([toldOf(direct), toldOf(gated), toldOf(gated, 2)]).toEqual(["Try later.", report, report]);
    expect(JSON.stringify(gated)).not.toContain("No route");
  });

  test("a duplicate has a report beside its result", async () => {
    const { direct, gated } = await bothWays(gateTools, ran({ execute: paid }, { calls: TWICE }));
    expect([direct.tool.length, gated.tool.length]).toEqual([2, 1]);
    expect(JSON.parse(toldOf(gated, 2))).toMatchObject({ status: "duplicate", result: paid() });
  });

  test("where the output ends the run, the report is words", async () => {
    const { gated } = await bothWays(gateTools, ran({ execute: broken }, { toolUseBehavior: "stop_on_first_tool" }));
    expect(gated.app.finalOutput).toBe("It is not known whether refund took effect.");
  });

  test("rules and approvers see arguments before the schema's transforms", async () => {
    const { gated, gate } = await bothWays(gateTools, ran({ execute: paid }));
    expect([(await gate.list()).actions[0].args.cents, gated.tool[0][0].cents]).toEqual([5, 500]);
  });

  test("a namespaced tool goes by its full name, and is held if the policy has only the short one", async () => {
    const calls = [{ ...callOf("refund", ARGS), namespace: "crm" }];
    const inCrm = (wrap) => (tools) => wrap(toolNamespace({ name: "crm", description: "Customers", tools }));
    const { direct, gate } = await bothWays(gateTools, (wrap) => ran({ execute: paid }, { calls })(inCrm(wrap)));
    expect([direct.tool.length, (await gate.list()).actions]).toMatchObject([
      1,
      [{ tool: "crm.refund", status: "pending" }],
    ]);
  });

  test("a result that breaks the outputSchema leaves a write unknown", async () => {
    const { ledger } = await bothWays(gateTools, ran({ execute: paid, outputSchema: z.object({ id: z.number() }) }));
    expect(await ledger()).toEqual(["unknown"]);
  });

  test.each([
    [null, "failed"],
    [undefined, "unknown"],
  ])("a refusal inside a wrapped invoke, with errorFunction %s, is %s", async (errorFunction, status) => {
    const logged = (each) => ({ ...each, invoke: (...given) => each.invoke(...given) });
    const execute = () => Promise.reject(new ToolError("Declined."));
    const scenario = (wrap) => ran({ execute, errorFunction })((tools) => wrap(tools.map(logged)));
    expect(await (await bothWays(gateTools, scenario)).ledger()).toEqual([status]);
  });

  test("bad arguments get the gate's report", async () => {
    const { direct, gated } = await bothWays(
      gateTools,
      ran({ execute: paid }, { calls: [callOf("refund", { order: 1 })] }),
    );
    expect([direct.tool, gated.tool, JSON.parse(toldOf(gated)).status]).toEqual([[], [], "invalid"]);
  });

  test("needsApproval becomes a hold", async () => {
    const { direct, gated, ledger } = await bothWays(gateTools, ran({ execute: paid, needsApproval: true }));
    expect([direct.app.pauses, gated.app.pauses, gated.tool, await ledger()]).toEqual([1, 0, [], ["pending"]]);
  });

  test("outputSchema is not declared to the model", async () => {
    const outputSchema = z.object({ receipt: z.string() });
    const { direct, gated } = await bothWays(gateTools, ran({ execute: paid, outputSchema }));
    const { outputSchema: declared, ...rest } = direct.model[0].tools[0];
    expect([declared.type, gated.model[0].tools, gated.app]).toEqual(["object", [rest], direct.app]);
  });
});
