import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runAgent } from "../../src/agent/index.js";
import { openModel } from "../../src/agent/providers/index.js";
import { ContextWindow } from "../../src/agent/run-window.js";
import { openGate } from "../support/gates.js";
import { sharedData } from "../support/shared.js";
import { mockProvider } from "./mock-server.js";
import { storedTurns } from "./support.js";

const FORMS = {
  anthropic: {
    file: "anthropic.jsonl",
    turns: 100,
    nativeOf: ({ content }) => content,
    callsOf: (blocks) => blocks.filter(({ type }) => type === "tool_use").map(({ name, input }) => [name, input]),
    streamed: (blocks) => blocks,
  },
  openai: {
    file: "openai-compatible.jsonl",
    turns: 123,
    nativeOf: (message) => message,
    callsOf: (message) =>
      (message.tool_calls ?? []).map((call) => [call.function.name, JSON.parse(call.function.arguments)]),
    // In a stream, `index` says which call a piece belongs to, and is no part of the message.
    streamed: (message) => ({
      ...message,
      tool_calls: message.tool_calls?.map(({ index: _, ...call }) => call) ?? message.tool_calls,
    }),
  },
};

test.for([
  ["anthropic", "streamed"],
  ["anthropic", "whole"],
  ["openai", "streamed"],
  ["openai", "whole"],
])("every recorded %s turn, %s, is read, stored and sent back unchanged", async ([provider, how], context) => {
  const { file, turns, nativeOf, callsOf, streamed } = FORMS[provider];
  const natives = readFileSync(sharedData(context, `provider-recordings/${file}`), "utf8")
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).messages.filter(({ role }) => role === "assistant"))
    .map(nativeOf);
  expect(natives).toHaveLength(turns);

  const gate = await openGate();
  const script = [];
  const mock = await mockProvider(provider, () => script.shift() ?? "Done.");
  const model = await openModel(mock.options.model, mock.options);
  for (const native of natives) {
    const calls = callsOf(native);
    const stop = { anthropic: ["end_turn", "tool_use"], openai: ["stop", "tool_calls"] }[provider][
      Math.sign(calls.length)
    ];
    script.push({ native, stop, whole: how === "whole" });
    const { runId, status } = await runAgent({ gate, model, task: "Go." });
    const [stored] = await storedTurns(gate, runId);
    expect(status).toBe("done");
    expect(stored.calls.map(({ tool, args }) => [tool, typeof args === "string" ? JSON.parse(args) : args])).toEqual(
      calls,
    );

    // A final answer ends its run, so it is sent back from the ledger here.
    if (calls.length === 0) {
      const window = new ContextWindow({ task: "Go.", tools: [] }, { model: model.name, contextTokens: 100_000 });
      window.add(stored);
      const { signal } = context;
      await model.respond({ task: "Go.", tools: [], signal, history: window.history, onText() {}, onCall() {} });
    }
    expect(mock.turnsIn()).toEqual([how === "whole" ? native : streamed(native)]);
  }
});
