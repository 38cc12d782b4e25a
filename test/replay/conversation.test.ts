import { describe, expect, it } from "vitest";
import { readConversation } from "../../src/replay/conversation.js";

const read = (...messages) => readConversation({ messages }, "log:1").calls;
const results = (...messages) => read(...messages).map(({ result }) => result?.text);
const calls = (...pairs) => ({
  role: "assistant",
  tool_calls: pairs.map(([id, name]) => ({ id, function: { name, arguments: "{}" } })),
});
const answer = (content, fields) => ({ role: "tool", content, ...fields });

describe("pairing results with calls", () => {
  it("goes by id, whatever the order", () => {
    const answers = [answer("second", { tool_call_id: "b" }), answer("first", { tool_call_id: "a" })];
    expect(results(calls(["a", "get"], ["b", "get"]), ...answers)).toEqual(["first", "second"]);
  });

  it("keeps a reused id within its own turn", () => {
    const turns = [calls(["a", "get"]), { role: "user", content: "Again" }, calls(["a", "get"])];
    expect(results(...turns, answer("late", { tool_call_id: "a" }))).toEqual([undefined, "late"]);
  });

  it("goes by name, then by order, and never takes the call of an exact answer", () => {
    const answers = [answer("vague"), answer("named", { name: "put" }), answer("exact", { tool_call_id: "a" })];
    expect(results(calls(["a", "get"], ["", "put"], [null, "get"]), ...answers)).toEqual(["exact", "named", "vague"]);
  });

  it("takes the model's consecutive messages as one turn", () => {
    const answers = [answer("1", { tool_call_id: "a" }), answer("2", { tool_call_id: "b" })];
    expect(results(calls(["a", "get"]), calls(["b", "get"]), ...answers)).toEqual(["1", "2"]);
  });

  it("finds a call whose result comes after the model's next calls", () => {
    const [a, b, c] = ["a", "b", "c"].map((id) => answer(id, { tool_call_id: id }));
    expect(results(calls(["a", "get"], ["b", "get"]), a, calls(["c", "get"]), b, c)).toEqual(["a", "b", "c"]);
  });

  it("ignores a result that answers nothing", () => {
    expect(results(answer("early"), calls(["a", "get"]), answer("right"), answer("extra"))).toEqual(["right"]);
  });
});

describe("formats", () => {
  it("reads Anthropic's blocks, and leaves out the tools that the provider runs", () => {
    const uses = [
      { type: "server_tool_use", id: "s", name: "web_search", input: {} },
      { type: "tool_use", id: "t", name: "pay", input: { amount: 5 } },
    ];
    const result = { type: "tool_result", tool_use_id: "t", is_error: true, content: [{ type: "text", text: "No" }] };
    expect(read({ role: "assistant", content: uses }, { role: "user", content: [result] })).toEqual([
      { callId: "t", tool: "pay", args: { amount: 5 }, result: { value: "No", text: "No", isError: true } },
    ]);
  });

  it("reads OpenAI's older function calls, and not the empty ones that some servers add", () => {
    const found = read(
      { role: "assistant", function_call: { name: "pay", arguments: "{}" } },
      { role: "function", name: "pay", content: "paid" },
      { role: "assistant", function_call: { name: "", arguments: "" }, tool_calls: null },
    );
    expect(found).toMatchObject([{ tool: "pay", args: "{}", result: { text: "paid" } }]);
  });

  it("reads the items of OpenAI's Responses", () => {
    const found = read(
      { type: "function_call", id: "item", call_id: "a", name: "pay", arguments: "{}" },
      { type: "function_call_output", call_id: "a", output: "paid" },
    );
    expect(found).toMatchObject([{ callId: "a", tool: "pay", result: { text: "paid" } }]);
  });

  it("names a conversation by its place when it has no id", () => {
    expect(readConversation({ messages: [] }, "log:7").id).toBe("log:7");
  });
});

it.each([
  [42, 'must be an object with a list of "messages"'],
  [{ Messages: [] }, 'has no "messages", only "Messages"'],
  [{ role: "user", content: "Hi" }, "is a single message"],
  [{ messages: "[]" }, '"messages" must be a list'],
  [{ messages: [{ from: "gpt" }] }, 'messages[0] has no "role"'],
  [{ messages: [{ role: "assistant", tool_calls: "[]" }] }, "messages[0].tool_calls must be a list"],
  [{ messages: [{ role: "assistant", content: [{ toolUse: { name: "pay" } }] }] }, "a call in an unknown format"],
  [{ messages: [{ role: "assistant", content: [{ type: "toolCall" }] }] }, "a call in an unknown format"],
  [{ messages: [{ role: "assistant", toolCalls: [{ name: "pay" }] }] }, "a call in an unknown format"],
  [{ messages: [{ type: "teleport_call" }] }, "a call in an unknown format"],
  [{ resourceSpans: [] }, "the row is a trace"],
  [{ messages: [], tools: [{ description: "Pays" }] }, 'a tool has no "name"'],
  [{ messages: [], tools: [{ name: "pay", input_schema: "{}" }] }, 'the schema of the tool "pay" must be an object'],
])("says what is wrong with the row %j", (row, fault) => {
  expect(() => readConversation(row, "log:1")).toThrow(fault);
});
