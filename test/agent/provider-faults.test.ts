import { describe, expect, test, vi } from "vitest";
import { runAgent } from "../../src/agent/index.js";
import { KEY, mockProvider, PROVIDERS } from "./mock-server.js";
import { bank, look, pay, storedTurns } from "./support.js";
import { demand } from "./wires.js";

// The waits between attempts are read from the events, and not sat through.
vi.mock("node:timers/promises", async (original) => ({ ...(await original()), setTimeout: async () => {} }));

async function run(provider, script, { check, ...options } = {}) {
  const { gate, paid } = await bank();
  const mock = await mockProvider(provider, script, { check });
  const events = [];
  const result = await runAgent({
    gate,
    task: "Go.",
    ...mock.options,
    onEvent: (event) => events.push(event),
    ...options,
  });
  const resume = (more) => runAgent({ gate, resume: result.runId, apiKey: KEY, ...more });
  return { gate, paid, mock, result, resume, events, retries: events.filter(({ type }) => type === "retry") };
}

const TOO_LONG = {
  anthropic: "prompt is too long: 213462 tokens > 200000 maximum",
  openai: "Range of input length should be [1, 129024]",
  "openai-responses": "Your input exceeds the context window of this model",
  gemini: "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
};

describe.each(PROVIDERS)("%s", (provider) => {
  test("ids shared within a turn or between turns go back distinct, and broken arguments as JSON", async () => {
    const calls = [pay(1, { id: "a" }), pay(2, { id: "a" }), { tool: "pay", args: '{"to":"a "big" day"}', id: "b" }];
    const { gate, paid, mock, result } = await run(provider, [
      { calls },
      { calls: [pay(3, { id: "b" }), pay(4, { id: "a" })] },
      "Paid.",
    ]);
    expect([result.status, paid(), mock.refusals]).toEqual(["done", [1, 2, 3, 4], []]);
    expect(mock.turnsIn()[0]).toEqual(mock.turnsIn(mock.requests[1])[0]);
    expect((await storedTurns(gate, result.runId)).map(({ native }) => native)).toEqual(mock.issued);
    const texts = JSON.stringify(mock.turnsIn()).match(/"arguments":"(\\.|[^"])*"/g) ?? [];
    const sent = texts.map((text) => JSON.parse(JSON.parse(`{${text}}`).arguments));
    expect(sent[2]).toEqual(provider.startsWith("openai") ? { unparsed_arguments: calls[2].args } : undefined);
  });

  test("an empty reply is asked for again, counts its tokens, and is never done", async () => {
    const { result, resume, retries } = await run(provider, ["", " \n", "Hi."], { maxRetries: 1 });
    expect(result).toMatchObject({ code: "unknown_ending", reason: expect.stringContaining("empty"), tokens: 200 });
    expect([retries.length, (await resume()).text]).toEqual([1, "Hi."]);
  });

  test.each(["ends", "never ends"])("a stream of comments alone that %s is retried", async (how) => {
    const silent = { events: [{ comment: "keep-alive" }], next: how === "ends" ? undefined : "keep-alive" };
    const { result, retries } = await run(provider, (n) => (n === 0 ? silent : "Hi."), { idleTimeoutMs: 400 });
    expect(result).toMatchObject({ text: "Hi.", steps: 1 });
    if (how === "never ends") expect(retries[0].reason).toBe("The model sent nothing for 0.4 s.");
  });

  test("a request that is too long is trimmed until it fits, and a resume keeps to that", async () => {
    const check = (body) => demand(JSON.stringify(body).length < 9000, TOO_LONG[provider]);
    const script = (n) => (n < 12 ? { calls: [look(1500 + n)] } : "Seen.");
    const { mock, result, resume } = await run(provider, script, { check, maxSteps: 9 });
    expect([result.status, new Set(mock.refusals)]).toEqual(["step_limit", new Set([TOO_LONG[provider]])]);
    const refused = mock.refusals.length;
    expect([(await resume({ maxSteps: 20 })).text, mock.refusals.length]).toEqual(["Seen.", refused]);
  });
});

test("where no trimming helps, the run fails with the provider's words, and keeps its context", async () => {
  const tooLong = { status: 400, error: { code: "context_length_exceeded", message: "Too much" } };
  let isFull = true;
  const { mock, result, resume } = await run("openai", (n) =>
    n === 0 ? { calls: [look(5000)] } : isFull ? tooLong : "Seen.",
  );
  expect(result).toMatchObject({ code: "model_error", reason: expect.stringContaining("Too much") });
  expect(mock.requests.length).toSatisfy((made) => made > 2 && made < 8);
  isFull = false;
  expect([(await resume()).text, mock.resultsIn()[0].includes("Shortened")]).toEqual(["Seen.", false]);
});

const QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const throttle = { status: 429, error: { code: "insufficient_quota", message: QUOTA } };

test.each([
  ["anthropic", { events: [{ type: "error", error: { type: "timeout_error", message: "Late" } }] }],
  ["openai", { events: [{ error: { code: 502, message: "Upstream" } }] }],
  ["openai", { events: [{ error: { code: "503", message: "Upstream" } }] }],
  ["openai", { calls: [pay(1)], stop: "insufficient_system_resource" }],
  ["openai", { calls: [pay(1)], stop: null }],
  ["openai", throttle],
  ["openai-responses", { events: [{ type: "error", code: 502, message: "Upstream" }] }],
  ["gemini", { calls: [pay(1)], stop: "MALFORMED_FUNCTION_CALL" }],
  ["gemini", { events: [{ error: { code: 503, message: "Busy" } }] }],
])("%s: a passing fault is retried, and runs nothing: %j", async (provider, fault) => {
  const { result, paid, mock } = await run(provider, [fault, "Hi."]);
  expect([result.text, result.steps, paid(), mock.requests[1]]).toEqual(["Hi.", 1, [], mock.requests[0]]);
});

test("the waits for a rate limit outlast its minute", async () => {
  const { retries } = await run("openai", () => throttle);
  expect(retries.reduce((sum, { delayMs }) => sum + delayMs, 0)).toBeGreaterThan(60_000);
});

test("faulty turns are not retried past the token budget", async () => {
  const { mock, result } = await run("gemini", () => ({ stop: "MALFORMED_FUNCTION_CALL" }), { tokenBudget: 150 });
  expect([mock.requests.length, result.tokens]).toEqual([2, 200]);
});

test.each([
  ["anthropic", "tools.1.custom.input_schema: JSON schema is invalid", "look"],
  ["openai", "Invalid 'tools[0].function.parameters'", "pay"],
  ["openai", "not a valid moonshot flavored json schema, details: <At path 'properties.size': no>", "look"],
  ["gemini", "GenerateContentRequest.tools[0].function_declarations[1].parameters: bad", "look"],
])("%s: a tool that the provider refuses is named: %s", async (provider, message, tool) => {
  const { result } = await run(provider, [{ status: 400, error: { message } }]);
  expect(result).toMatchObject({ steps: 0, reason: expect.stringContaining(`refuses the tool ${tool}:`) });
});

test("Chat Completions: the output limit goes under the one name that the server takes", async () => {
  const check = (body) =>
    demand(!body.max_tokens, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.");
  const options = { check, maxOutputTokens: 77, params: { max_tokens: 5 } };
  const { mock } = await run("openai", [{ calls: [look()] }, "Hi."], options);
  expect([mock.requests.map((body) => body.max_completion_tokens), mock.refusals.length]).toEqual([[77, 77], 1]);
});

test("Responses: commentary is sent back, and is no part of the answer", async () => {
  const said = (phase, text) => ({
    type: "message",
    role: "assistant",
    phase,
    content: [{ type: "output_text", text }],
  });
  const first = [said("commentary", "Checking.")];
  const script = [{ native: first }, { native: [said("commentary", "Nearly."), said("final_answer", "42")] }];
  const { result, mock, events } = await run("openai-responses", script);
  expect([result.text, result.steps, mock.requests[1].input.slice(1)]).toEqual(["42", 2, first]);
  expect(events.map(({ text }) => text).join("")).toContain("Nearly.\n\n42");
});

describe("Anthropic", () => {
  test.each([
    ["is on by default", {}, { type: "ephemeral" }],
    ["can be turned off", { params: { cache_control: null } }, null],
    [
      "is dropped for a server that refuses it",
      { check: (body) => demand(!body.cache_control, "cache_control: Extra inputs") },
      undefined,
    ],
  ])("caching %s", async (_, options, sent) => {
    expect((await run("anthropic", ["Hi."], options)).mock.requests.map((body) => body.cache_control)).toEqual([sent]);
  });

  const thinking = (budget_tokens) => ({ thinking: { type: "enabled", budget_tokens } });
  test.each([
    [2000, undefined, 16_000, 2000],
    [32_000, undefined, 36_000, 32_000],
    [8000, 8000, 8000, 4000],
    [8000, 1500, 1500, 1024],
  ])(
    "a thinking budget of %i under a limit of %s is made consistent",
    async (budget, maxOutputTokens, max_tokens, sent) => {
      const { mock } = await run("anthropic", ["Hi."], { params: thinking(budget), maxOutputTokens });
      expect(mock.requests).toMatchObject([{ max_tokens, ...thinking(sent) }]);
    },
  );

  test("a limit that leaves no room to think is refused before any request", async () => {
    const { mock, result } = await run("anthropic", ["Hi."], { params: thinking(2000), maxOutputTokens: 1000 });
    expect([result.reason, mock.requests]).toEqual([expect.stringContaining("maxOutputTokens above 1024"), []]);
  });

  test("a turn cut off by the context window is asked for again with less history", async () => {
    const full = { calls: [pay(1)], stop: "model_context_window_exceeded" };
    const { result, mock, paid } = await run("anthropic", [{ calls: [look(1)] }, { calls: [look(2)] }, full, "Seen."]);
    expect([result.text, result.tokens, paid(), mock.resultsIn()]).toEqual(["Seen.", 400, [], ["look ran.\nxx"]]);
  });
});
