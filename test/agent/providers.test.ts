import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { runAgent } from "../../src/agent/index.js";
import { defineTool } from "../../src/index.js";
import { openGate } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { KEY, mockProvider, PROVIDERS } from "./mock-server.js";
import { bank, look, pay, storedTurns } from "./support.js";
import { WIRES } from "./wires.js";

const task = "Pay Ann.";
const NOW = { "retry-after": "0" };

const ENDINGS = {
  anthropic: {
    max_tokens: "cut_off",
    model_context_window_exceeded: "cut_off",
    refusal: "refused",
    schema_enforcement_failed: "unknown_ending",
  },
  openai: { length: "cut_off", content_filter: "refused", constructor: "unknown_ending" },
  "openai-responses": { max_output_tokens: "cut_off", content_filter: "refused", cancelled: "unknown_ending" },
  gemini: { MAX_TOKENS: "cut_off", SAFETY: "refused", MALFORMED_FUNCTION_CALL: "unknown_ending" },
};

describe.each(PROVIDERS)("%s", (provider) => {
  test("a run pauses, and another gate sends back every turn as it came, with one result for each call", async () => {
    const { gate, reopen, paid } = await bank();
    const mock = await mockProvider(provider, [
      { text: "Let me look. 你好", calls: [look(1), look(2)] },
      { calls: [pay(10), pay(200), { tool: "wire", args: {} }] },
      "Paid.",
    ]);
    const paused = await runAgent({ gate, task, system: "Be brief.", ...mock.options });
    expect(paused).toMatchObject({ status: "paused", text: "", pending: [expect.any(String)] });
    await gate.approve(paused.pending[0], { by: "lead" });
    await gate.close();

    const done = await runAgent({ gate: await reopen(), resume: paused.runId, apiKey: KEY });
    expect(done).toEqual({ runId: paused.runId, status: "done", text: "Paid.", pending: [], steps: 3, tokens: 300 });
    expect(paid()).toEqual([10, 200]);
    expect(mock.turnsIn()).toEqual(mock.issued.slice(0, 2));
    expect(mock.resultsIn()).toEqual([
      "look ran.\nx",
      "look ran.\nxx",
      'pay ran.\n{"receipt":1}',
      'pay ran.\n{"receipt":2}',
      expect.stringContaining("no such tool"),
    ]);
    expect(JSON.stringify(mock.requests.at(-1))).toContain("Be brief.");
  });

  test("a server that was given its own key gets none from the environment, at the start or on a resume", async () => {
    const names = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY"];
    for (const name of names) vi.stubEnv(name, "environment-key");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { gate } = await bank();
    const mock = await mockProvider(provider, ["Hello.", "Goodbye."]);
    const { runId: resume } = await runAgent({ gate, task, ...mock.options });
    for (const more of [{}, { apiKey: " " }, { baseUrl: mock.baseUrl }, { baseUrl: `${mock.baseUrl}/` }]) {
      await expect(runAgent({ gate, resume, message: "Bye.", ...more })).rejects.toThrow("Pass apiKey again");
    }
    expect((await runAgent({ gate, resume, message: "Bye.", apiKey: KEY })).text).toBe("Goodbye.");
    expect(JSON.stringify(mock.headers)).not.toContain("environment-key");
  });

  test.each([...Object.entries(ENDINGS[provider]), [null, "unknown_ending"]])(
    "a turn that ends with %s runs nothing, and is not sent back",
    async (stop, code) => {
      const { gate, paid } = await bank();
      const cutOff = { tool: "pay", args: '{"amount":2,"to":"an' };
      const mock = await mockProvider(provider, [{ calls: [pay(1), cutOff], stop }, "Gave up."]);
      const failed = await runAgent({ gate, task, ...mock.options, maxRetries: 0 });
      expect(failed).toMatchObject({
        status: "failed",
        code,
        reason: expect.stringContaining(stop ?? "no stop reason"),
      });
      expect(await runAgent({ gate, resume: failed.runId, apiKey: KEY })).toMatchObject({ status: "done" });
      expect(mock.requests[1]).toEqual(mock.requests[0]);
      expect(await storedTurns(gate, failed.runId)).toHaveLength(2);
      expect([paid(), (await gate.list()).actions]).toEqual([[], []]);
    },
  );

  test("a number too large to keep is invalid, and never rounded", async () => {
    const { gate, paid } = await bank({ policy: { rules: [{ then: "allow" }] } });
    const mock = await mockProvider(provider, [
      { calls: [{ tool: "pay", args: '{"to":"a","amount":1234567890123456781}' }] },
      "No.",
    ]);
    await runAgent({ gate, task, ...mock.options });
    expect([paid(), mock.resultsIn()]).toEqual([[], [expect.stringContaining("invalid")]]);
  });

  test("names that the provider would refuse travel as aliases, and a gate with no tools declares none", async () => {
    const names = ["stock.move", "stock_move", "9".repeat(70)];
    const tools = names.map((name) => defineTool({ name, tier: 1, input: z.object({}), execute: () => name }));
    const gate = await openGate({ tools });
    const calls = gate.declarations("anthropic").map(({ name }) => ({ tool: name }));
    const mock = await mockProvider(provider, [{ calls }, "Moved.", "Hello."]);
    await runAgent({ gate, task, ...mock.options });
    expect(mock.resultsIn().map((text) => text.split("\n")[1])).toEqual(names);
    expect(await runAgent({ gate: await openGate(), task, ...mock.options })).toMatchObject({ text: "Hello." });
  });

  test("a long run is trimmed within the provider's rules, across a resume with a smaller context", async () => {
    const { gate } = await bank();
    const mock = await mockProvider(provider, (n) =>
      n < 24 ? { calls: [look(n === 9 ? 50_000 : 300), look(n)] } : "Seen.",
    );
    const { runId } = await runAgent({ gate, task, ...mock.options, contextTokens: 3000, maxSteps: 14 });
    await runAgent({ gate, resume: runId, apiKey: KEY, maxSteps: 16 });
    const done = await runAgent({ gate, resume: runId, apiKey: KEY, contextTokens: 2000, maxSteps: 30 });
    expect([done.status, mock.refusals]).toEqual(["done", []]);
    expect(mock.resultsIn(mock.requests[10]).at(-2)).toContain("[Shortened");
    expect(mock.turnsIn().length).toBeLessThan(10);
    for (const [n, body] of mock.requests.entries()) {
      expect(JSON.stringify(body)).toContain(task);
      expect(JSON.stringify(body).length).toBeLessThan(3 * (n < 16 ? 3000 : 2000));
    }
    const turns = await storedTurns(gate, runId);
    expect(turns.map(({ native }) => native)).toEqual(mock.issued);
    expect(turns[9].calls[0].result.text.length).toBeGreaterThan(50_000);
  });

  test("text and calls show before the turn has ended", async () => {
    const { gate } = await bank();
    const seen = deferred();
    const mock = await mockProvider(provider, [
      {
        text: "Looking now.",
        calls: [look()],
        cut: provider === "openai" ? 3 : 2 - Number(provider === "gemini"),
        next: seen.promise,
      },
      "Ok.",
    ]);
    const events = [];
    const onEvent = (event) => events.push(event) && event.type === "call" && seen.resolve();
    await runAgent({ gate, task, ...mock.options, onEvent });
    expect(events.slice(1).map((event) => event.text ?? event.type)).toEqual([
      "Looking",
      " now.",
      "call",
      "result",
      "Ok.",
    ]);
  });

  test("rate limits, server errors and a lost stream are retried, as retry-after asks", async () => {
    const { gate, paid } = await bank();
    const mock = await mockProvider(provider, [
      { status: 429, headers: { "retry-after": "0.03" } },
      { status: 503, headers: { "retry-after": new Date(0).toUTCString() } },
      { calls: [pay(1)] },
      { calls: [pay(2)], cut: 3, next: "reset" },
      "Paid.",
    ]);
    const delays = [];
    const onEvent = ({ type, delayMs }) => type === "retry" && delays.push(delayMs);
    expect(await runAgent({ gate, task, ...mock.options, onEvent })).toMatchObject({ status: "done", steps: 2 });
    expect(delays).toEqual([30, 0, expect.toSatisfy((ms) => ms >= 375 && ms <= 500)]);
    expect(paid()).toEqual([1]);
  });

  test.each([
    ["a bad request", { status: 400, error: { message: "No such model" } }, 1, "No such model"],
    ["a lasting fault", { status: 500, headers: NOW }, 3, "Try later"],
    ["a very long wait", { status: 429, headers: { "retry-after": "3600" } }, 1, "60 minutes"],
  ])("%s fails the run, and the SDK adds no retries of its own", async (_, answer, requests, cause) => {
    const mock = await mockProvider(provider, () => answer);
    const failed = await runAgent({ gate: await openGate(), task, ...mock.options, maxRetries: 2 });
    expect(failed).toMatchObject({ status: "failed", code: "model_error", reason: expect.stringContaining(cause) });
    expect(mock.requests).toHaveLength(requests);
  });

  test("a server that ignores stream is read, whatever content type it names", async () => {
    const { gate, paid } = await bank();
    const mock = await mockProvider(provider, [
      { calls: [pay(1)], whole: true },
      { text: "Paid.", whole: true, headers: { "content-type": "text/plain" } },
    ]);
    expect(await runAgent({ gate, task, ...mock.options })).toMatchObject({ status: "done", text: "Paid." });
    expect(paid()).toEqual([1]);
  });

  test.each(["", "/", "/v1", "/v1/"])("the base URL may end in '%s'", async (path) => {
    const { gate } = await bank();
    const mock = await mockProvider(provider, [{ calls: [look()] }, "Hi."]);
    const baseUrl = new URL(mock.baseUrl).origin + path;
    expect(await runAgent({ gate, task, ...mock.options, baseUrl })).toMatchObject({ status: "done" });
  });

  test.each([200, 401])("an error under HTTP %i is named, without the key that it quotes", async (status) => {
    const mock = await mockProvider(provider, [{ status, error: { message: `No credit for ${KEY}` } }]);
    const failed = await runAgent({ gate: await openGate(), task, ...mock.options });
    expect(failed).toMatchObject({ code: "model_error", reason: expect.stringContaining("No credit for [the key]") });
    expect(/The key was refused\. Set \w+_API_KEY/.test(failed.reason)).toBe(status === 401);
  });

  test("an abort in the middle of a stream stores no turn", async () => {
    const { gate } = await bank();
    const mock = await mockProvider(provider, [
      { text: "Let me", calls: [pay(1)], cut: 3 - 2 * Number(provider === "gemini"), next: "hang" },
    ]);
    const controller = new AbortController();
    const onEvent = ({ type }) => type === "call" && controller.abort();
    const result = await runAgent({ gate, task, ...mock.options, signal: controller.signal, onEvent });
    expect(result).toMatchObject({ status: "paused", code: "interrupted", steps: 0 });
  });

  test("params and the output limit reach the request", async () => {
    const mock = await mockProvider(provider, ["Hi."]);
    await runAgent({
      gate: await openGate(),
      task,
      ...mock.options,
      params: { temperature: 0.25 },
      maxOutputTokens: 77,
    });
    expect(JSON.stringify(mock.requests[0])).toMatch(/"temperature":0.25/);
    expect(JSON.stringify(mock.requests[0])).toMatch(/"max\w+":77/);
  });

  test("a missing key is named", async ({ onTestFinished }) => {
    for (const name of ["ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE"]) vi.stubEnv(`${name}_API_KEY`, undefined);
    onTestFinished(() => vi.unstubAllEnvs());
    const mock = await mockProvider(provider, ["Hi."]);
    const ending = await runAgent({ gate: await openGate(), task, ...mock.options, apiKey: undefined }).catch(
      (error) => error,
    );
    expect(ending.reason ?? ending.message).toContain(`Set ${provider.split("-")[0].toUpperCase()}_API_KEY`);
  });

  test("the mock refuses orphan results, unanswered calls, dropped signatures and bad names", () => {
    const wire = WIRES[provider]();
    const opening = {
      max_tokens: 1,
      store: false,
      include: ["reasoning.encrypted_content"],
      messages: [{ role: "user", content: task }],
    };
    const native = wire.compose({ calls: [{ id: "c1", tool: "pay", args: "{}" }], number: 0 }, opening);
    const unsigned = JSON.parse(JSON.stringify(native), (key, value) =>
      /signature|encrypted/i.test(key) ? undefined : value,
    );
    const [key, wrap, result, tool] = {
      anthropic: [
        "messages",
        (content) => [{ role: "assistant", content }],
        { role: "user", content: [{ type: "tool_result", tool_use_id: "c1" }] },
        { name: "a.b" },
      ],
      openai: [
        "messages",
        (message) => [message],
        { role: "tool", tool_call_id: "c1", content: "" },
        { function: { name: "a.b" } },
      ],
      "openai-responses": ["input", (items) => items, { type: "function_call_output", call_id: "c1" }, { name: "a.b" }],
      gemini: [
        "contents",
        (parts) => [{ role: "model", parts }],
        { role: "user", parts: [{ functionResponse: { name: "pay", response: {} } }] },
        { functionDeclarations: [{ name: "9" }] },
      ],
    }[provider];
    const user = provider === "gemini" ? { role: "user", parts: [{ text: task }] } : opening.messages[0];
    const check = (history, tools) => () => wire.check({ ...opening, tools, [key]: [user, ...history] });
    expect(check([...wrap(native), result])).not.toThrow();
    expect(check([result])).toThrow("orphan result");
    expect(check([...wrap(native), user])).toThrow("unanswered call");
    expect(check([...wrap(unsigned), result])).toThrow("signature");
    expect(check([], [tool])).toThrow("bad tool name");
  });
});

describe("Anthropic", () => {
  test("a paused turn is sent back to be continued, and an overload in mid-stream is retried", async () => {
    const overloaded = { events: [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }] };
    const mock = await mockProvider("anthropic", [{ text: "Searching.", stop: "pause_turn" }, overloaded, "Found."]);
    expect(await runAgent({ gate: await openGate(), task, ...mock.options })).toMatchObject({
      text: "Found.",
      steps: 2,
    });
    expect(mock.requests[2].messages.at(-1)).toEqual({ role: "assistant", content: mock.issued[0] });
  });

  test("arguments that are not whole JSON are invalid, even where the turn says that it is complete", async () => {
    const { gate, paid } = await bank();
    const mock = await mockProvider("anthropic", [
      { calls: [{ tool: "pay", args: '{"to":"ann","amount":12' }] },
      "No.",
    ]);
    await runAgent({ gate, task, ...mock.options });
    expect(paid()).toEqual([]);
    expect(mock.requests[1].messages.at(-1).content).toMatchObject([{ is_error: true }]);
  });
});

describe("servers compatible with Chat Completions", () => {
  const chunks = (deltas, finish_reason = "stop") => ({
    events: [...deltas.map((delta) => ({ choices: [{ delta }] })), { choices: [{ delta: {}, finish_reason }] }],
  });
  const whole = (amount, more) => ({
    tool_calls: [{ function: { name: "pay", arguments: JSON.stringify(pay(amount).args) }, ...more }],
  });

  test.each([
    ["share an id", { calls: [pay(1, { id: "a" }), pay(2, { id: "a" })] }],
    ["have empty ids", { calls: [pay(1, { id: "" }), pay(2, { id: "" })] }],
    ["end with stop", { calls: [pay(1), pay(2)], stop: "stop" }],
    ["come all at once", { calls: [pay(1), pay(2)], whole: true }],
    ["have no index or id", chunks([whole(1), whole(2)])],
    ["share an index", chunks([whole(1, { index: 0, id: "a" }), whole(2, { index: 0, id: "b" })])],
  ])("two calls that %s are two actions, with two results in order", async (_, turn) => {
    const { gate, paid } = await bank();
    const mock = await mockProvider("openai", [turn, "Paid."]);
    expect(await runAgent({ gate, task, ...mock.options })).toMatchObject({ status: "done" });
    expect([paid(), mock.resultsIn()]).toEqual([
      [1, 2],
      ['pay ran.\n{"receipt":1}', 'pay ran.\n{"receipt":2}'],
    ]);
  });

  const opens = (index, id) => ({ tool_calls: [{ index, id, function: { name: "pay", arguments: "" } }] });
  const piece = (index, text) => ({ tool_calls: [{ index, function: { arguments: text } }] });
  const argsOf = (amount) => JSON.stringify(pay(amount).args);

  test.each([
    [[1], [opens(0, "a"), piece(1, argsOf(1).slice(0, 5)), piece(1, argsOf(1).slice(5))]],
    [
      [1, 2],
      [opens(0, "a"), piece(1, argsOf(1)), opens(1, "b"), piece(2, argsOf(2))],
    ],
  ])("arguments that come under the next index are joined to their call: %j", async (amounts, deltas) => {
    const { gate, paid } = await bank();
    const mock = await mockProvider("openai", [chunks(deltas), "Paid."]);
    await runAgent({ gate, task, ...mock.options });
    expect([paid(), (await gate.list()).actions.length]).toEqual([amounts, amounts.length]);
  });

  const strayBlocks = [
    { type: "content_block_start", index: 0, content_block: { type: "tool_use", id: "a", name: "pay", input: {} } },
    { type: "content_block_delta", index: 1, delta: { type: "input_json_delta", partial_json: argsOf(1) } },
    { type: "message_delta", delta: { stop_reason: "tool_use" } },
  ];
  test.each([
    ["openai", chunks([opens(0, "a"), opens(1, "b"), piece(2, argsOf(1))])],
    ["openai", chunks([opens(0, "a"), opens(1, "b"), piece(1, argsOf(1)), piece(2, argsOf(2))])],
    ["anthropic", { events: strayBlocks }],
  ])("%s: where it is not clear whose the arguments are, nothing is proposed", async (provider, turn) => {
    const { gate } = await bank();
    const run = await runAgent({ gate, task, ...(await mockProvider(provider, [turn, "Paid."])).options });
    expect(run).toMatchObject({ code: "unknown_ending", reason: expect.stringContaining("no named call") });
    expect((await gate.list()).actions).toEqual([]);
  });

  test("reasoning that comes in parts is joined, and a name that is repeated is not", async () => {
    const { gate } = await bank();
    const detail = (more) => ({ reasoning_details: [{ type: "reasoning.text", format: "v1", index: 0, ...more }] });
    const part = (text) => ({ tool_calls: [{ index: 0, id: "a", function: { name: "look", arguments: text } }] });
    const deltas = [
      detail({ text: "One " }),
      detail({ text: "two" }),
      detail({ signature: "s" }),
      part('{"size"'),
      part(":1}"),
    ];
    const mock = await mockProvider("openai", [chunks(deltas), "Seen."]);
    await runAgent({ gate, task, ...mock.options });
    expect(mock.turnsIn()).toEqual([
      {
        role: "assistant",
        ...detail({ text: "One two", signature: "s" }),
        tool_calls: [{ id: "a", function: { name: "look", arguments: '{"size":1}' } }],
      },
    ]);
  });

  test.each([
    [chunks([{ refusal: "I cannot." }]), "refused"],
    [chunks([{ content: "<tool_call>" }], "tool_calls"), "unknown_ending"],
    [{ status: 429, error: { code: "insufficient_quota", message: "See platform.openai.com/docs" } }, "model_error"],
    [{ status: 429, error: { type: "exceeded_current_quota_error", message: "No balance" } }, "model_error"],
  ])("a refusal, a lost call or an empty account fails at once: %#", async (turn, code) => {
    const mock = await mockProvider("openai", [turn]);
    expect(await runAgent({ gate: await openGate(), task, ...mock.options })).toMatchObject({ status: "failed", code });
    expect(mock.requests).toHaveLength(1);
  });

  test("a local server needs no key, and a model's name may hold colons", async () => {
    const mock = await mockProvider("openai", ["Hi."], { key: null });
    await runAgent({ gate: await openGate(), task, model: "openai:qwen3:8b", baseUrl: mock.baseUrl, apiKey: "" });
    expect(mock.requests[0].model).toBe("qwen3:8b");
  });
});

test("Responses: a response that fails on the server's side is retried", async () => {
  const response = { status: "failed", error: { code: "server_error", message: "Oops" } };
  const mock = await mockProvider("openai-responses", [
    { events: [{ type: "response.failed", response }] },
    { text: "Hi.", whole: true },
  ]);
  expect(await runAgent({ gate: await openGate(), task, ...mock.options })).toMatchObject({ text: "Hi.", steps: 1 });
});

test("Gemini: the delay in an error's body is honoured, and a blocked prompt is a refusal", async () => {
  const limited = { status: 429, error: { message: "Quota", details: [{ retryDelay: "0.02s" }] } };
  const mock = await mockProvider("gemini", [limited, { events: [{ promptFeedback: { blockReason: "OTHER" } }] }]);
  const onEvent = vi.fn();
  expect(await runAgent({ gate: await openGate(), task, ...mock.options, onEvent })).toMatchObject({ code: "refused" });
  expect(onEvent).toHaveBeenCalledWith(expect.objectContaining({ type: "retry", delayMs: 20 }));
});
