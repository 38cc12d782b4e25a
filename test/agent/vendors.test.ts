import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { runAgent } from "../../src/agent/index.js";
import { defineTool } from "../../src/index.js";
import { sharedData } from "../support/shared.js";
import { KEY, mockProvider } from "./mock-server.js";
import { bank, look, pay, storedTurns } from "./support.js";
import { VENDORS } from "./vendors.js";

const fields = (properties, more) => ({ type: "object", properties, ...more });
const TEXT = { type: "string" };
const BROKEN = '{"to":"a "big" day"}';

/** Valid schemas that a vendor refuses as they are written. */
const AWKWARD = {
  closed: fields({ pair: { type: "array", prefixItems: [TEXT, TEXT], items: false } }),
  tuple: fields({ pair: { type: "array", items: [TEXT], additionalItems: false } }),
  booleans: fields({ anything: true, nothing: false }),
  definitions: fields({ a: { $ref: "#/definitions/a" } }, { definitions: { a: TEXT } }),
  sibling: fields({ from: TEXT, to: { $ref: "#/properties/from" } }),
  long: fields({ rows: { type: "array", items: TEXT, maxItems: 1000 } }),
  many: fields(Object.fromEntries([..."abcdefghij"].map((key) => [key, { type: "array", maxItems: 100 }]))),
  codes: fields({ code: { type: "string", enum: Array.from({ length: 1001 }, (_, n) => `c${n}`) } }),
  zod: z.object({ point: z.tuple([z.number(), z.number()]), ids: z.array(z.string()).max(5000) }),
};

test.for(Object.keys(VENDORS))("%s accepts a run with all of GitHub's tools, across a pause", async (name, context) => {
  const { provider, check, limitOf } = VENDORS[name];
  const lines = readFileSync(sharedData(context, "github-mcp/tools.jsonl"), "utf8").trim().split("\n");
  const tools = [
    ...lines.map((line) => JSON.parse(line).tool),
    ...Object.entries(AWKWARD).map(([name, inputSchema]) => ({ name, inputSchema })),
  ].map(({ name, description, inputSchema: input }) =>
    defineTool({ name, description, input, tier: name === "create_issue" ? 3 : 1, execute: () => "ok" }),
  );
  const { gate, reopen, paid } = await bank({ tools });
  const issue = { tool: "create_issue", args: { owner: "o", repo: "r", title: "T" } };
  const unreasoned = {
    role: "assistant",
    content: "",
    tool_calls: [{ id: "u", type: "function", function: { name: "get_me", arguments: "" } }],
  };
  const script = [
    provider === "openai" ? { native: unreasoned, stop: "tool_calls" } : { calls: [{ tool: "get_me" }] },
    {
      text: "Looking.",
      calls: [
        { ...look(1), id: "a" },
        { ...look(2), id: "a" },
        { tool: "pay", args: BROKEN },
      ],
    },
    { calls: [pay(10), issue] },
    "Filed.",
  ];
  const mock = await mockProvider(provider, script, { check, reasoning: "Let me think." });

  const paused = await runAgent({ gate, task: "File it.", system: "Be brief.", maxOutputTokens: 900, ...mock.options });
  expect(paused).toMatchObject({ status: "paused", steps: 3 });
  await gate.approve(paused.pending[0], { by: "lead" });
  await gate.close();
  const other = await reopen();
  expect(await runAgent({ gate: other, resume: paused.runId, apiKey: KEY })).toMatchObject({ text: "Filed." });

  expect(mock.resultsIn().map((text) => /\bran\./.test(text))).toEqual([true, true, true, false, true, true]);
  expect([paid(), mock.requests.map(limitOf)]).toEqual([[10], Array(4).fill(900)]);
  const { tools: sent } = mock.requests.at(-1);
  expect(sent[0].functionDeclarations ?? sent).toHaveLength(117 + Object.keys(AWKWARD).length + 2);
  // Each process learns once that a turn without reasoning needs some.
  const learned = ["DeepSeek", "Kimi"].includes(name) ? 2 : 0;
  expect(mock.refusals).toEqual(Array(learned).fill(expect.stringContaining("reasoning_content")));
  expect((await storedTurns(other, paused.runId)).map(({ native }) => native)).toEqual(mock.issued);
});

test.each([
  ["DeepSeek", 129],
  ["Kimi", 129],
  ["Gemini", 513],
])("%s's refusal of %i tools says what to do, and nothing runs", async (name, count) => {
  const { provider, check } = VENDORS[name];
  const tools = Array.from({ length: count - 2 }, (_, n) =>
    defineTool({ name: `t${n}`, input: fields({}), execute() {} }),
  );
  const { gate, paid } = await bank({ tools });
  const mock = await mockProvider(provider, [{ calls: [pay(1)] }], { check });
  const { code, reason } = await runAgent({ gate, task: "Pay.", ...mock.options });
  expect([code, paid()]).toEqual(["model_error", []]);
  expect(reason).toMatch(new RegExp(`${provider}:.* refuses ${count} tools.*fewer`));
});

const user = { role: "user", content: "Go." };
const chat = (more) => ({ stream: true, messages: [user], ...more });
const offering = (schemas, name = "t") =>
  chat({ tools: schemas.map((parameters, n) => ({ type: "function", function: { name: name + n, parameters } })) });
const after = (ids, args, reasoning_content) =>
  chat({
    messages: [
      user,
      { role: "assistant", reasoning_content, tool_calls: ids.map((id) => ({ id, function: { arguments: args } })) },
      ...ids.map((tool_call_id) => ({ role: "tool", tool_call_id, content: "ok" })),
    ],
  });
const declaring = (schemas) => ({
  contents: [{ role: "user", parts: [{ text: "Go." }] }],
  tools: [
    { functionDeclarations: schemas.map((parametersJsonSchema, n) => ({ name: `t${n}`, parametersJsonSchema })) },
  ],
});

test.each([
  ["DeepSeek", "must be passed back", after(["a"], "{}")],
  ["DeepSeek", "ids must be unique", after(["a", "a"], "{}", "")],
  ["DeepSeek", "128", offering(Array(129).fill(fields({})))],
  ["DeepSeek", "unknown role", chat({ messages: [{ role: "developer", content: "Go." }] })],
  ["Qwen", "JSON format", after(["a"], BROKEN)],
  ["Qwen", "JSON format", after(["a"], "")],
  ["Qwen", "stream mode", chat({ stream: false })],
  ["Kimi", "not valid JSON", after(["a"], BROKEN, "Hm.")],
  ["Kimi", "reasoning_content is missing", after(["a"], "{}", "")],
  ["Kimi", "name is invalid", offering([fields({})], "21st")],
  ["Kimi", "too many tools", offering(Array(129).fill(fields({})))],
  ["Kimi", "items must be an object", offering([AWKWARD.closed])],
  ["Kimi", "items must be an object", offering([AWKWARD.tuple])],
  ["Kimi", "property schema", offering([AWKWARD.booleans])],
  ["Kimi", "references must start", offering([AWKWARD.definitions])],
  ["Kimi", "references must start", offering([AWKWARD.sibling])],
  ["Gemini", "invalid argument", declaring([AWKWARD.long])],
  ["Gemini", "invalid argument", declaring([AWKWARD.many])],
  ["Gemini", "512", declaring(Array(513).fill(fields({})))],
])("the mock of %s refuses with '%s'", async (name, message, body) => {
  const { provider, check } = VENDORS[name];
  const { baseUrl } = await mockProvider(provider, ["Hi."], { check, key: null });
  const path = name === "Gemini" ? "/v1beta/models/test-model:streamGenerateContent?alt=sse" : "/chat/completions";
  const response = await fetch(baseUrl + path, { method: "POST", body: JSON.stringify(body) });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(message)]);
});
