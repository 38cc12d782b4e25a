import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CountersignError, createGate, OutcomeUnknownError, ToolError } from "../../src/index.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { deferred } from "../support/time.js";

const open = (options = {}) => openGate({ tools: [recordingTool({ tier: 2 }).tool], ...options });

describe("a model's mistake is an outcome", () => {
  test.each([
    ["an unknown tool", pay(1, { tool: "pya" }), "denied", "no such tool"],
    ["a near miss", pay(1, { tool: "Pay" }), "denied", 'Did you mean "pay"'],
    ["an empty name", pay(1, { tool: "" }), "denied", "no such tool"],
    ["a huge, broken name", pay(1, { tool: "\0\ud800".repeat(1e5) }), "denied", "no such tool"],
    ["a prototype's name", pay(1, { tool: "constructor" }), "denied", "no such tool"],
    ["a confidence out of range", pay(1, { confidence: 80 }), "invalid", "confidence"],
  ])("%s", async (_, proposal, status, text) => {
    const gate = await open();
    const outcome = await gate.propose(proposal);
    expect(outcome).toMatchObject({ status, message: expect.stringContaining(text) });
    expect((await gate.get(outcome.actionId)).status).toBe(status);
  });

  test("a tool off the allowlist is denied, and never suggested", async () => {
    const gate = await open({ policy: { allowlist: [] } });
    expect(await gate.propose(pay())).toMatchObject({ status: "denied", code: "not_allowed" });
    expect((await gate.propose(pay(1, { tool: "Pay" }))).message).not.toContain('"pay"');
  });
});

describe("a programmer's mistake throws", () => {
  test.each([
    ["no session", (gate) => gate.propose({ tool: "pay" }), "invalid_usage", "session"],
    ["a misspelt option", (gate) => gate.propose(pay(1, { dryrun: true })), "invalid_usage", '"dryRun"'],
    ["no approver", (gate) => gate.approve("act_1", {}), "invalid_usage", "by"],
    ["a bad status", (gate) => gate.list({ status: "pendng" }), "invalid_usage", '"pending"'],
    ["a bad cursor", (gate) => gate.list({ cursor: "x" }), "invalid_usage", "cursor"],
    ["an unknown id", (gate) => gate.get("act_1"), "not_found", "act_1"],
    ["a closed gate", (gate) => gate.close().then(() => gate.propose(pay())), "gate_closed", "closed"],
  ])("%s", async (_, act, code, text) => {
    const error = await act(await open()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(CountersignError);
    expect(error).toMatchObject({ code, message: expect.stringContaining(text) });
  });

  test("a store URL is refused without its password", async () => {
    const error = await createGate({ store: "mysql://app:hunter2@127.0.0.1/db" }).catch((thrown) => thrown);
    expect(error.code).toBe("store_unavailable");
    expect(error.message).not.toContain("hunter2");
  });
});

test("the ledger is made beside the policy file, for its owner alone", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "countersign.yaml"), "name: a\n");
  vi.stubEnv("NODE_ENV", undefined);
  onTestFinished(() => vi.unstubAllEnvs());
  await open({ policy: join(folder, "countersign.yaml"), store: undefined });
  const path = join(folder, ".countersign/ledger.db");
  expect(existsSync(path)).toBe(true);
  if (process.platform !== "win32") expect(statSync(path).mode & 0o077).toBe(0);
});

test("list filters, and pages oldest first", async () => {
  const gate = await open();
  for (let n = 0; n < 7; n++) await gate.propose(pay(n, { session: `s${n % 2}`, hold: n > 2 }));
  const amounts = async (filter) => {
    const pages = [];
    let cursor = null;
    do {
      const page = await gate.list({ ...filter, cursor });
      pages.push(page.actions.map(({ args }) => args.amount).join(""));
      cursor = page.cursor;
    } while (cursor !== null);
    return pages;
  };
  expect(await amounts({ limit: 3 })).toEqual(["012", "345", "6"]);
  expect(await amounts({ limit: 2, status: "pending" })).toEqual(["34", "56"]);
  expect(await amounts({ status: ["executed", "denied"], session: "s0" })).toEqual(["02"]);
  expect(await amounts({ tenant: "other" })).toEqual([""]);
  expect(await amounts({ tool: "other" })).toEqual([""]);
});

test("each change of state is an event in its session's chain", async () => {
  const gate = await open();
  const { actionId } = await gate.propose(pay(1, { hold: true }));
  await gate.propose(pay(2, { session: "other" }));
  await gate.approve(actionId, { by: "lead", note: "Fine" });
  const events = await gate.events({ session: "s1" });
  expect(events.map(({ type, status, by }) => [type, status, by])).toEqual([
    ["proposed", "pending", undefined],
    ["voted", "approved", "lead"],
    ["started", "running", undefined],
    ["executed", "executed", undefined],
  ]);
  expect(events.map(({ prev }) => prev)).toEqual(["", ...events.slice(0, -1).map(({ hash }) => hash)]);
  const streamed = [];
  for await (const event of gate.events({ actionId, after: events[0].seq, limit: 2 })) streamed.push(event);
  expect(streamed).toEqual(events.slice(1, 3));
});

test("text of any kind comes back whole", async () => {
  const gate = await open({ store: ledgerPath() });
  const to = "退款 \0 '); DROP TABLE actions; -- \u202e 👩‍👩‍👧";
  const { actionId } = await gate.propose(pay(1, { to, session: "会话'%" }));
  expect((await gate.list({ session: "会话'%" })).actions).toMatchObject([{ id: actionId, args: { to } }]);
});

describe("close", () => {
  async function running() {
    const [store, answer] = [ledgerPath(), deferred()];
    const { tool, effects } = recordingTool({ tier: 2, execute: () => answer.promise });
    const warnings = [];
    const gate = await openGate({ tools: [tool], store, onWarning: (warning) => warnings.push(warning) });
    const outcome = gate.propose(pay());
    await expect.poll(() => effects.length).toBe(1);
    return { gate, store, answer, outcome, warnings };
  }

  test("waits for a running action", async () => {
    const { gate, store, answer, outcome } = await running();
    const closed = gate.close();
    setTimeout(answer.resolve, 30);
    await closed;
    expect((await (await openGate({ store })).get((await outcome).actionId)).status).toBe("executed");
  });

  test("gives up at its bound, and a later answer is reported as unrecorded", async () => {
    const { gate, answer, outcome, warnings } = await running();
    await gate.close({ timeoutMs: 10 });
    answer.resolve("paid");
    expect(await outcome).toMatchObject({ status: "executed", code: "unrecorded", result: "paid" });
    expect(warnings.join()).toContain("not recorded");
  });

  test("a retry's unrecorded refusal leaves the first attempt in doubt", async () => {
    const refusal = deferred();
    const execute = async () => {
      if (effects.length === 1) throw new OutcomeUnknownError("No answer.");
      await refusal.promise;
      throw new ToolError("Too many requests.");
    };
    const { tool, effects } = recordingTool({ tier: 2, retrySafe: true, execute });
    const gate = await openGate({ tools: [tool], policy: { recovery: { backoff: "1ms" } }, onWarning() {} });
    const outcome = gate.propose(pay());
    await expect.poll(() => effects.length).toBe(2);
    await gate.close({ timeoutMs: 10 });
    refusal.resolve();
    expect(await outcome).toMatchObject({ status: "unknown", code: "unrecorded" });
  });
});
