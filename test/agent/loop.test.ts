import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { cancelRun, listRuns, runAgent } from "../../src/agent/index.js";
import { pruneRuns } from "../../src/agent/run-store.js";
import { servicesOf } from "../../src/gate/index.js";
import { defineTool, OutcomeUnknownError, ToolError } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";
import { entriesUnder } from "../support/gates.js";
import { deferred, HOUR } from "../support/time.js";
import { bank, look, pay, resultsSeen, storedTurns } from "./support.js";

const task = "Pay Ann.";
const containing = (...texts) => texts.map((text) => expect.stringContaining(text));
const aheadBy = (ms) => ({ clock: { now: () => Date.now() + ms } });

test.each([
  ["calls", undefined],
  ["calls[0].tool", [{ name: "pay", args: pay(1).args }]],
])("a model of one's own whose turn lacks %s fails the run, naming the field", async (field, calls) => {
  const { gate, paid } = await bank();
  const respond = async () => ({ native: {}, text: "", calls, ending: "complete", stopReason: "stop" });
  const run = await runAgent({ gate, model: { name: "own:model", respond }, task });
  expect(run).toMatchObject({ status: "failed", code: "model_error", reason: expect.stringContaining(`${field}: `) });
  expect(paid()).toEqual([]);
});

describe("calls", () => {
  test("carry the run's context, after a resume too, and the model is sent none of it", async () => {
    const { gate } = await bank();
    const model = scriptedModel([{ calls: [pay(200)] }, { calls: [pay(1)] }, "Done."]);
    const context = { plan: "platinum" };
    const { runId, pending } = await runAgent({ gate, model, task, context, onHold: "pause" });
    await gate.approve(pending[0], { by: "lee" });
    expect((await runAgent({ gate, model, resume: runId })).status).toBe("done");
    expect((await gate.list()).actions).toMatchObject([{ context }, { context }]);
    expect(JSON.stringify(model.requests)).toMatch(/^(?!.*platinum).*Pay Ann/);
  });

  test("an allowed, an approved, an edited and a rejected call get four results, in order", async () => {
    const { gate, paid } = await bank();
    const model = scriptedModel([{ calls: [pay(1), pay(200), pay(300), pay(400)] }, "Done."]);
    const decisions = [
      (id) => gate.approve(id, { by: "lead" }),
      (id, digest) => gate.approve(id, { by: "lead", digest, args: pay(250).args }),
      (id) => gate.reject(id, { by: "lead", note: "Too much" }),
    ];
    const onHold = ({ actionId, digest }) => decisions.shift()(actionId, digest);
    expect(await runAgent({ gate, model, task, onHold })).toMatchObject({ status: "done", text: "Done." });
    expect(paid()).toEqual([1, 200, 250]);
    expect(resultsSeen(model)).toEqual(containing('"receipt":1', '"receipt":2', '"amount":250', "Too much"));
  });

  test("errors, denials and bad arguments go back to the model", async () => {
    const execute = () => Promise.reject(new ToolError("No funds"));
    const { gate } = await bank({ tool: { execute }, policy: { allowlist: ["pay"] } });
    const model = scriptedModel([{ calls: [pay(1), look(), pay("lots")] }, "Sorry."]);
    await runAgent({ gate, model, task });
    expect(resultsSeen(model)).toEqual(containing("No funds", "allowlist", "amount"));
    expect(model.requests[1].history[0].results.map(({ isError }) => isError)).toEqual([true, true, true]);
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["pay"]);
  });

  test.each([
    [{ content: [{ type: "text", text: '{"a": 1}' }], structuredContent: { a: 1 } }, '{"a": 1}'],
    [{ content: [{ type: "image", data: "AAAA" }], structuredContent: { a: 1 } }, '[The image is left out.]\n{"a":1}'],
    [{ content: ["mine"] }, '{"content":["mine"]}'],
    [null, "null"],
  ])("a result reaches the model whole, and once: %j", async (result, text) => {
    const { gate } = await bank({ tool: { execute: () => result } });
    const model = scriptedModel([{ calls: [pay(1)] }, "Done."]);
    await runAgent({ gate, model, task });
    expect(resultsSeen(model)).toEqual([`pay ran.\n${text}`]);
  });

  test("reads run together, and nothing overtakes a write or a held call", async () => {
    const order = [];
    const both = deferred();
    const execute = async ({ n }) => {
      order.push(`read ${n}`);
      if (n === 2) both.resolve();
      await both.promise;
    };
    const read = defineTool({ name: "read", tier: 1, input: z.object({ n: z.number() }), execute });
    const { gate } = await bank({ tools: [read], tool: { execute: ({ amount }) => order.push(`pay ${amount}`) } });
    const reads = [1, 2, 3, 4].map((n) => ({ tool: "read", args: { n } }));
    const model = scriptedModel([
      { calls: [reads[0], reads[1], pay(1), reads[2], pay(200), reads[3], pay(2)] },
      "Done.",
    ]);

    const { runId, pending } = await runAgent({ gate, model, task });
    expect(await runAgent({ gate, model, resume: runId })).toMatchObject({ status: "paused", pending });
    // Reads that run together may begin in either order.
    expect([...order.slice(0, 2).sort(), ...order.slice(2)]).toEqual(["read 1", "read 2", "pay 1", "read 3"]);
    await gate.approve(pending[0], { by: "lead" });
    await runAgent({ gate, model, resume: runId });
    expect(order.slice(4)).toEqual(["pay 200", "read 4", "pay 2"]);
    expect(model.requests).toHaveLength(2);
  });

  test("a payment repeated in a later turn is a duplicate, and a rejected one asks nobody again", async () => {
    const { gate, paid } = await bank();
    const calls = [pay(1, { id: "a" }), pay(200, { id: "a" })];
    const model = scriptedModel([{ calls }, { calls }, "Done."]);
    const onHold = vi.fn(({ actionId }) => gate.reject(actionId, { by: "lead" }));
    await runAgent({ gate, model, task, onHold });
    expect(resultsSeen(model)).toEqual(containing("pay ran", "rejected", "Already done", "rejected"));
    expect([paid(), onHold.mock.calls.length]).toEqual([[1], 1]);
  });

  test("a call that may repeat runs each time, though the model reuses its id", async () => {
    const { gate, paid } = await bank({ tool: { repeat: "allow" } });
    const calls = [pay(1, { id: "a" }), pay(1, { id: "a" })];
    await runAgent({ gate, model: scriptedModel([{ calls }, { calls }, "Done."]), task });
    expect(paid()).toEqual([1, 1, 1, 1]);
  });

  test("a run that joins another principal's held action learns its status and no more", async () => {
    const { gate } = await bank({ tool: { key: ({ to }) => to } });
    const theirs = await gate.propose({ session: "other", principal: { id: "bob" }, ...pay(200) });
    const model = scriptedModel([{ calls: [pay(200)] }, "Done."]);
    await runAgent({ gate, model, task, onHold: () => gate.approve(theirs.actionId, { by: "lead" }) });
    expect(resultsSeen(model)).toEqual([expect.stringMatching(/^Already done(?!.*receipt)/s)]);
  });

  test("a write in doubt that its tool runs again is not overtaken", async () => {
    const execute = vi.fn().mockRejectedValueOnce(new OutcomeUnknownError("Lost"));
    const tool = { execute, timeout: "300ms", reconcile: () => ({ status: "not_executed" }) };
    const { gate, paid } = await bank({ tool, leaseMs: 1500 });
    const model = scriptedModel([{ calls: [pay(1), pay(2)] }, "Done."]);
    await runAgent({ gate, model, task });
    expect([paid(), resultsSeen(model)]).toEqual([[1, 1, 2], containing("pay ran", "pay ran")]);
  });
});

describe("pausing and resuming", () => {
  test("days later, an expired call is reported and not asked for again, and the prompt's tools are as they were", async () => {
    const { gate, reopen } = await bank();
    const model = scriptedModel([{ calls: [pay(200)] }, "It expired."]);
    const { runId } = await runAgent({ gate, model, task, system: "Be brief." });
    const later = await reopen(aheadBy(72 * HOUR));
    later.addTools([defineTool({ name: "extra", input: z.object({}), execute() {} })]);
    expect(await runAgent({ gate: later, model, resume: runId })).toMatchObject({ status: "done" });
    expect(resultsSeen(model)).toEqual(containing("expired"));
    expect((await later.list()).actions).toHaveLength(1);
    expect(model.requests[1]).toMatchObject({ system: "Be brief.", tools: model.requests[0].tools });
  });

  test("an approved call stays held while the gate is paused", async () => {
    const { gate, paid } = await bank();
    const model = scriptedModel([{ calls: [pay(200)] }, "Done."]);
    const { runId, pending } = await runAgent({ gate, model, task });
    await gate.pause({ by: "ops" });
    await gate.approve(pending[0], { by: "lead" });
    expect(await runAgent({ gate, model, resume: runId })).toMatchObject({ status: "paused", pending });
    await gate.resume({ by: "ops" });
    expect(await runAgent({ gate, model, resume: runId })).toMatchObject({ status: "done" });
    expect(paid()).toEqual([200]);
  });

  test("onHold: wait goes on once someone else decides", async () => {
    const { gate, reopen, paid } = await bank();
    const approver = await reopen({ tools: [] });
    const onEvent = ({ status, actionId }) => status === "pending" && approver.approve(actionId, { by: "lead" });
    const model = scriptedModel([{ calls: [pay(200)] }, "Done."]);
    expect(await runAgent({ gate, model, task, onHold: "wait", onEvent })).toMatchObject({ status: "done" });
    expect(paid()).toEqual([200]);
  });

  test("two resumes at once make one run", async () => {
    const { gate, reopen, paid } = await bank({ tool: { repeat: "allow" } });
    const waiting = deferred();
    const model = scriptedModel([
      { calls: [pay(1)] },
      () => waiting.promise.then(() => ({ calls: [pay(2)] })),
      "Done.",
    ]);
    const { runId } = await runAgent({ gate, model, task, maxSteps: 1 });
    const onEvent = ({ type }) => type === "waiting" && waiting.resolve();
    // A clock that stands still lets no lease lapse, however slow the machine.
    const gates = await Promise.all([1, 2].map(() => reopen({ clock: { now: () => 2e12 } })));
    const results = await Promise.all(
      gates.map((gate) => runAgent({ gate, model, resume: runId, maxSteps: 9, onEvent })),
    );
    expect(results).toEqual([expect.objectContaining({ status: "done", text: "Done.", steps: 3 }), results[0]]);
    expect([paid(), model.requests.map(({ step }) => step)]).toEqual([
      [1, 2],
      [1, 2, 3],
    ]);
  });

  test("a process that stalled past its lease stores and proposes nothing more", async () => {
    // By its own clock, which stands still, its lease never lapses.
    const now = Date.now();
    const { gate, reopen, paid } = await bank({ clock: { now: () => now } });
    const [asked, answer] = [deferred(), deferred()];
    const stalled = runAgent({ gate, task, model: scriptedModel([() => asked.resolve() ?? answer.promise]) });
    await asked.promise;
    const [{ runId, status }] = await listRuns(gate);
    expect(status).toBe("running");
    const later = await reopen(aheadBy(HOUR));
    expect(await listRuns(later)).toMatchObject([{ status: "paused", code: "interrupted" }]);

    const done = await runAgent({ gate: later, resume: runId, model: scriptedModel([{ calls: [pay(1)] }, "Done."]) });
    answer.resolve({ calls: [pay(2)] });
    expect([await stalled, paid()]).toEqual([done, [1]]);
    expect((await storedTurns(gate, runId))[0].calls).toMatchObject([pay(1)]);
  });

  test("a lease from a clock that was ahead does not keep a run from being resumed", async () => {
    const { gate, reopen } = await bank();
    const [asked, answer] = [deferred(), deferred()];
    const model = scriptedModel([() => asked.resolve() ?? answer.promise]);
    const stalled = runAgent({ gate: await reopen(aheadBy(9000 * HOUR)), task, model });
    await asked.promise;
    const [{ runId, status }] = await listRuns(gate);
    expect(status).toBe("paused");
    const done = await runAgent({ gate, resume: runId, model: scriptedModel(["Done."]) });
    answer.resolve("Too late.");
    expect([done.status, await stalled]).toEqual(["done", done]);
  });

  test("an abort lets the running tool finish, and starts no other", async () => {
    const controller = new AbortController();
    const { gate, paid } = await bank({ tool: { execute: () => controller.abort() } });
    const model = scriptedModel([{ calls: [pay(1), pay(2)] }, "Done."]);
    const stopped = await runAgent({ gate, model, task, signal: controller.signal });
    expect([stopped.status, stopped.code, paid()]).toEqual(["paused", "interrupted", [1]]);
    await runAgent({ gate, model, resume: stopped.runId });
    expect(paid()).toEqual([1, 2]);
  });

  test("the step limit and the token budget hold over resumes, until they are raised", async () => {
    const { gate } = await bank();
    const model = scriptedModel(() => ({ calls: [look()], tokens: 10 }));
    const { runId: resume, ...first } = await runAgent({ gate, model, task, tokenBudget: 225 });
    expect(first).toMatchObject({ status: "step_limit", steps: 20 });
    expect(await runAgent({ gate, model, resume })).toMatchObject({ status: "step_limit", steps: 20 });
    const spent = { status: "failed", code: "token_budget", steps: 23, tokens: 230 };
    expect(await runAgent({ gate, model, resume, maxSteps: 25 })).toMatchObject(spent);
    expect(await runAgent({ gate, model, resume, tokenBudget: 999 })).toMatchObject({
      status: "step_limit",
      steps: 25,
    });
    expect(model.requests).toHaveLength(25);
  });

  test("a finished run gives its answer again, with no model", async () => {
    const { gate } = await bank();
    const done = await runAgent({ gate, model: scriptedModel(["Hello."]), task });
    expect(await runAgent({ gate, resume: done.runId })).toEqual(done);
    expect(done.tokens).toBeGreaterThan(0);
  });

  test("an error in onHold leaves the run resumable, and one in onEvent is only a warning", async () => {
    const onWarning = vi.fn();
    const { gate } = await bank({ onWarning });
    const model = scriptedModel([{ calls: [pay(200)] }]);
    const fail = () => Promise.reject(new Error("Oops"));
    await expect(runAgent({ gate, model, task, onHold: fail, onEvent: fail })).rejects.toThrow("Oops");
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("onEvent failed: Oops"));
    expect(await runAgent({ gate, model, resume: (await listRuns(gate))[0].runId })).toMatchObject({
      status: "paused",
    });
  });

  test.each([
    [{ policy: undefined }, {}, "none is loaded"],
    [{ policy: { name: "other" } }, {}, 'this is "other"'],
    [{ tools: [] }, {}, "none of its tools"],
    [{}, { model: { name: "other:model", respond() {} } }, "cannot read"],
    [{}, { contextTokens: 10 }, "too small"],
    [{}, { system: "New." }, "fixed for the run"],
    [{}, { resume: "run_0" }, "no run"],
  ])("a resume is refused, and the run is left as it was: %j %j", async (gateChanges, changes, cause) => {
    const { gate, reopen } = await bank();
    const model = scriptedModel([{ calls: [pay(200)] }]);
    const { runId } = await runAgent({ gate, model, task });
    const before = await listRuns(gate);
    await expect(runAgent({ gate: await reopen(gateChanges), model, resume: runId, ...changes })).rejects.toThrow(
      cause,
    );
    expect(await listRuns(gate)).toEqual(before);
  });
});

describe("what is kept and shown", () => {
  test("a sensitive argument reaches the tool and the model, and no event, answer or list", async () => {
    const card = "4111111111111111";
    const { gate } = await bank({ tool: { sensitive: ["to"], execute: ({ to }) => `Charged ${to}` } });
    const calls = [
      { tool: "look", args: { size: 0, note: card } },
      { tool: "pay", args: { to: card, amount: 1 } },
    ];
    const model = scriptedModel([{ text: `Using ${card}.`, calls }, `Charged ${card}.`]);
    const events = [];
    const onEvent = (event) => events.push(event);
    const { runId } = await runAgent({ gate, model, task: `Pay ${card}.`, maxSteps: 1, onEvent });
    const done = await runAgent({ gate, model, resume: runId, maxSteps: 2, onEvent });
    expect(done.text).toBe("Charged [masked].");
    expect(events).toContainEqual({ type: "text", text: "Using [masked]." });
    expect(JSON.stringify([events, await listRuns(gate)])).not.toContain(card);
    expect(resultsSeen(model)[1]).toContain(card);
  });

  test("so does one inside an object that was sent as JSON text", async () => {
    const input = z.object({ card: z.object({ number: z.string() }) });
    const { gate } = await bank({
      tool: { input, sensitive: ["card.number"] },
      policy: { rules: [{ then: "allow" }] },
    });
    const model = scriptedModel([{ calls: [{ tool: "pay", args: { card: '{"number":"4111"}' } }] }, "Charged 4111."]);
    expect(await runAgent({ gate, model, task })).toMatchObject({ text: "Charged [masked]." });
  });

  test("pruning erases the text of ended runs that match, and cancelling ends a paused one", async () => {
    const { gate } = await bank();
    const { ledger: store, entries } = servicesOf(gate);
    const start = (word, script, more) =>
      runAgent({ gate, model: scriptedModel(script), task: word, session: "s", ...more });
    const done = await start("alpha", [{ text: "alpha", calls: [look()] }, "alpha"]);
    const paused = await start("beta", [{ calls: [pay(200)] }]);
    await start("gamma", ["gamma"], { principal: { id: "a", tenant: "other" } });
    const words = async () => {
      let all = "";
      for await (const { text } of entriesUnder(store, "run")) all += text;
      return ["alpha", "beta", "gamma"].filter((word) => all.includes(word));
    };

    expect(await pruneRuns(entries, { cutOff: Date.now() - HOUR })).toEqual({ erased: 0, kept: 0 });
    expect((await gate.prune({ by: "ops", session: "s", dryRun: true })).runs).toEqual({ erased: 1, kept: 1 });
    expect(await words()).toEqual(["alpha", "beta", "gamma"]);
    expect(await pruneRuns(entries, { session: "s", tenant: "default", cutOff: Infinity })).toEqual({
      erased: 1,
      kept: 1,
    });
    expect(await words()).toEqual(["beta", "gamma"]);
    await expect(runAgent({ gate, resume: done.runId })).rejects.toThrow("pruned");

    const cancelled = await cancelRun(gate, paused.runId, { by: "ops" });
    expect([cancelled.code, (await gate.get(paused.pending[0])).status]).toEqual(["cancelled", "cancelled"]);
    expect(await runAgent({ gate, resume: paused.runId })).toEqual(cancelled);
    await pruneRuns(entries, { cutOff: Date.now() + HOUR });
    expect(await words()).toEqual([]);
    expect(await listRuns(gate, { tenant: "default" })).toMatchObject([{ erased: true }, { erased: true }]);
  });
});

describe("input", () => {
  const noCards = (text) => (/\d{16}/.test(text) ? "It holds a card number" : undefined);

  test.each([
    ["x".repeat(100_001), {}, "limit of 100000"],
    ["abcd", { maxLength: 3 }, "limit of 3"],
    [" \n", {}, "empty"],
    ["Hi\n😀 \u001b[2J", {}, "U+001B, at line 2, column 3"],
    ["pay \u202egnp.exe", {}, "U+202E"],
    ["Hi\u{e0070}\u{e0061}", {}, "U+E0070"],
    ["a\u200bb", {}, "U+200B"],
    ["See <ScRiPt\nsrc=x>", {}, "script markup at line 1, column 5"],
    ["<img src=x onerror=go()>", {}, "script markup"],
    ['<a href="javascript:go()">', {}, "script markup"],
    ["4111111111111111", { checks: [noCards] }, "It holds a card number."],
    ["Hi", { checks: [() => Promise.reject(new Error("Down"))] }, "failed: Down"],
    ["Hi", { checks: [() => false] }, "must return"],
  ])("is refused with its cause, and costs no request: %#", async (given, input, cause) => {
    const { gate } = await bank({ store: ":memory:" });
    const model = scriptedModel(["Hi."]);
    const refused = await runAgent({ gate, model, task: given, input });
    expect(refused).toMatchObject({ status: "failed", code: "input_refused", reason: expect.stringContaining(cause) });
    expect(await runAgent({ gate, model, resume: refused.runId })).toEqual(refused);
    expect(model.requests).toEqual([]);
  });

  test.each([
    ["\ufeffTabs\tand\r\nlines", {}],
    ["👨‍👩‍👧 ❤️ 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f} می\u200cخواهم שלום\u200f", {}],
    ["JavaScript: is a < b, or <b>online = yes</b>? See <scripts>.", {}],
    ["😀😀😀", { maxLength: 3, checks: [noCards] }],
    ["Fix <script>go()</script>", { allowMarkup: true }],
  ])("passes: %j", async (given, input) => {
    const { gate } = await bank({ store: ":memory:" });
    expect(await runAgent({ gate, model: scriptedModel(["Hi."]), task: given, input })).toMatchObject({
      status: "done",
    });
  });

  test.each([
    [{ model: "antropic:x" }, 'Did you mean "anthropic"'],
    [{ model: "openai" }, "PROVIDER:NAME"],
    [{ model: "openai:x", apiKey: "a\nb" }, "line break"],
    [{ baseUrl: "http://me:secret@127.0.0.1" }, "no user name or password"],
    [{ maxSteps: 0 }, "maxSteps: must be at least 1"],
    [{ maxStep: 3 }, '"maxSteps"'],
    [{ contextTokens: 50 }, "too small"],
  ])("a programmer's mistake throws, and starts no run: %j", async (options, cause) => {
    const { gate } = await bank({ store: ":memory:" });
    const given = { gate, model: scriptedModel([]), task, baseUrl: "http://127.0.0.1:1", ...options };
    await expect(runAgent(given)).rejects.toThrow(cause);
    expect(await listRuns(gate)).toEqual([]);
  });
});
