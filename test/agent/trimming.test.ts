import fc from "fast-check";
import { expect, test } from "vitest";
import { ContextWindow, SHORTEST_RESULT_BYTES, shorten } from "../../src/agent/run-window.js";

const PROMPT = { system: "Be brief.", task: "Count the stock.", tools: [] };

const text = (most) =>
  fc.tuple(fc.constantFrom("a", "数", "😀", '"\n'), fc.nat(most)).map(([unit, times]) => unit.repeat(times));
const histories = fc.array(
  fc.record({ said: text(40), results: fc.array(fc.oneof(text(30), text(400)), { maxLength: 3 }) }),
  {
    minLength: 1,
    maxLength: 9,
  },
);

function turnOf({ said, results }, step, view) {
  const calls = results.map((text, n) => ({
    id: `${step}.${n}`,
    tool: "look",
    args: {},
    result: { text, isError: n === 1 },
  }));
  return { step, view, native: { step, said }, ending: "complete", calls };
}

function demand(condition, what) {
  if (!condition) throw new Error(what);
}

function checkTrimming(history, contextTokens) {
  const window = new ContextWindow(PROMPT, { model: "m", contextTokens });
  const turns = [];
  const seenBy = [];
  const sent = (upTo) =>
    JSON.stringify([
      window.task,
      window.history
        .slice(0, upTo)
        .map(({ native, results, rebased }) => [native.step, results.map(({ text }) => text.length), rebased]),
    ]);
  for (const [step, given] of history.entries()) {
    seenBy.push(sent(Infinity));
    turns.push(turnOf(given, step, window.view));
    window.add(turns[step]);
    const kept = window.history;
    const first = step + 1 - kept.length;
    demand(kept.length > 0 && window.task.startsWith(PROMPT.task), "the task or the latest turn went");
    demand((window.task !== PROMPT.task) === first > 0, "the model is not told of dropped turns");

    let bytes = Buffer.byteLength(PROMPT.system + window.task);
    for (const [index, { native, calls, results, rebased }] of kept.entries()) {
      const whole = turns[first + index];
      demand(native === whole.native, "the kept turns are not the latest, in order");
      demand(
        calls.length === whole.calls.length && results.length === calls.length,
        "a call is parted from its result",
      );
      demand(rebased === (sent(index) !== seenBy[first + index]), "reasoning is wrongly kept or voided");
      bytes += Buffer.byteLength(JSON.stringify(native));
      for (const [n, { text, isError }] of results.entries()) {
        const { result } = whole.calls[n];
        const [start, mark] = text.split("\n[Shortened");
        demand(text === result.text || (mark && result.text.startsWith(start)), "a result is cut with no mark");
        demand(text.isWellFormed() && isError === result.isError, "a result is damaged");
        bytes += Buffer.byteLength(text);
      }
    }
    const isLeast =
      kept.length === 1 && kept[0].results.every(({ text }) => Buffer.byteLength(text) <= SHORTEST_RESULT_BYTES);
    demand(bytes <= window.tokens * 3 && (window.tokens <= contextTokens || isLeast), "it is over the budget");
  }
  return window;
}

test("at every budget, the task and the latest turns stay, each call with its result", () => {
  const property = fc.property(histories, (history) => {
    let budget = new ContextWindow(PROMPT, { model: "m", contextTokens: 0 }).tokens;
    const isWhole = (window) =>
      window.history.length === history.length &&
      window.history.every(({ results }, step) => results.every(({ text }, n) => text === history[step].results[n]));
    // Every budget from the least that a run accepts to the first at which nothing is trimmed.
    while (!isWhole(checkTrimming(history, ++budget)));
  });
  fc.assert(property, { seed: 7, numRuns: 20 });
});

test("a small result beside a large one stays whole", () => {
  const window = checkTrimming([{ said: "", results: ["a".repeat(90_000), "b".repeat(500)] }], 2000);
  expect(window.history[0].results.map(({ text }) => text.includes("Shortened"))).toEqual([true, false]);
});

test("most requests only add to the one before, so that a provider's cache serves them", () => {
  const window = new ContextWindow(PROMPT, { model: "m", contextTokens: 10_000 });
  const views = new Set();
  for (let step = 0; step < 1000; step++) {
    window.add(turnOf({ said: "", results: ["a".repeat(300)] }, step, window.view));
    views.add(window.view);
  }
  expect(views.size).toBeLessThan(60);
});

test("a shortened text names its whole size, and splits no character", () => {
  expect(shorten("😀".repeat(100), 203)).toMatch(/^(😀)+\n\[Shortened: the whole result is 400 bytes/u);
});
