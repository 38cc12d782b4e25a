import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ToolError } from "../../src/index.js";
import { pay } from "../support/calls.js";
import { scratch } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { eventually, loseAnswer, site, TIMEOUT } from "./support.js";

describe.each([
  ["that is blocked", {}, {}],
  ["under a key, from another session", { key: ({ to }) => to }, { session: "s2" }],
  ["that is allowed", { repeat: "allow" }, {}],
])("a repeat %s", (_, fields, more) => {
  async function undoing(undo) {
    const { open, advance } = site();
    const { gate, effects } = await open({ ...fields, undo });
    const { actionId } = await gate.propose(pay());
    return { gate, effects, advance, actionId, inverse: gate.undo(actionId, { by: "ops" }) };
  }

  test("waits for a running inverse, and is then held as the repeat of an undone call", async () => {
    const [begun, answer] = [deferred(), deferred()];
    const { gate, effects, inverse } = await undoing(() => begun.resolve() ?? answer.promise);
    await begun.promise;
    const repeat = gate.propose(pay(10, more));
    // Steps run in order, so this one is judged after the repeat.
    await gate.propose(pay(1, { to: "other", dryRun: true }));
    answer.resolve();
    await inverse;
    expect(await repeat).toMatchObject({ status: "pending", message: expect.stringContaining("undone before") });
    expect(effects).toHaveLength(1);
  });

  test("reports the doubt of an unknown inverse, until that is settled", async () => {
    const { gate, effects, advance, actionId, inverse } = await undoing(loseAnswer);
    const inverseId = (await inverse).actionId;
    expect(await gate.propose(pay(10, more))).toMatchObject({
      status: "unknown",
      actionId: inverseId,
      message: expect.stringContaining(`${actionId} may still stand, or may have been undone`),
    });
    expect(effects).toHaveLength(1);
    advance(TIMEOUT);
    await gate.resolve(inverseId, { by: "ops", executed: false });
    expect((await gate.propose(pay(10, more))).status).toBe(fields.repeat ? "executed" : "duplicate");
  });
});

describe("a session that writes during its rollback", () => {
  /** It has written a, b and c to a file. `during` runs once, as the inverse of that text ends. */
  async function writer(during) {
    const file = join(scratch(), "note.txt");
    writeFileSync(file, "");
    const { gate } = await site().open({
      tier: 2,
      input: z.object({ text: z.string() }),
      execute({ text }) {
        if (text === "refused") throw new ToolError("No.");
        const before = readFileSync(file, "utf8");
        writeFileSync(file, text);
        return { before };
      },
      async undo({ text }, { before }) {
        writeFileSync(file, before);
        await during[text]?.(write);
      },
    });
    const write = (text) => gate.propose({ session: "s1", tool: "pay", args: { text } });
    for (const text of "abc") await write(text);
    return {
      gate,
      rollback: () => gate.rollback({ session: "s1", by: "ops" }),
      text: () => readFileSync(file, "utf8"),
    };
  }

  test.each([
    ["c", ["undone", "newer_write", "not_reached", "not_reached"]],
    ["a", ["undone", "undone", "undone", "newer_write"]],
  ])("stops it after %s, at the newer write, and a second rollback takes back everything", async (last, statuses) => {
    const newer = deferred();
    const { rollback, text } = await writer({ [last]: (write) => write("d").then(newer.resolve) });
    const { ok, steps, stoppedAt } = await rollback();
    const { actionId } = await newer.promise;
    expect([ok, steps.map(({ status }) => status), text()]).toEqual([false, statuses, "d"]);
    expect(stoppedAt).toMatchObject({ actionId, message: expect.stringContaining(actionId) });
    expect([(await rollback()).ok, text()]).toEqual([true, ""]);
  });

  test("does not stop it with a write that was refused", async () => {
    const { rollback, text } = await writer({ c: (write) => write("refused") });
    expect([(await rollback()).ok, text()]).toEqual([true, ""]);
  });
});

describe("the inverse of an action whose result did not come from its tool", () => {
  const output = z.object({ id: z.string() });

  async function undoAfter(fields, ruling) {
    const sent = [];
    const undo = (_args, result) => void sent.push(`/refunds/${result?.id}`);
    const { gate } = await site().open({ execute: loseAnswer, undo, ...fields });
    const { actionId } = await gate.propose(pay());
    if (ruling) await gate.resolve(actionId, { by: "ops", executed: true, ...ruling });
    const ending = await gate.undo(actionId, { by: "ops" }).catch(({ code }) => ({ status: code }));
    return [ending.status, (await gate.get(actionId)).status, sent];
  }

  test.each([
    ["a ruling with no result", {}, {}],
    ["a ruling whose result nothing can check", {}, { result: { id: "re_1" } }],
    ["a ruling with no result, against an output schema", { output }, {}],
    ["a ruling whose result breaks the output schema", { output }, { result: "It is on the statement" }],
    ["a reconcile that gave no result", { reconcile: () => ({ status: "executed" }) }, undefined],
  ])("is refused after %s", async (_, fields, ruling) => {
    expect(await undoAfter(fields, ruling)).toEqual(["not_undoable", "executed", []]);
  });

  test("runs where the ruling's result passes the output schema", async () => {
    expect(await undoAfter({ output }, { result: { id: "re_1" } })).toEqual(["executed", "undone", ["/refunds/re_1"]]);
  });

  test("runs where it takes only the arguments", async () => {
    expect(await undoAfter({ undo: ({ to }) => to }, {})).toEqual(["executed", "undone", []]);
  });

  test("runs once the tool's own answer has come late", async () => {
    const answer = deferred();
    const { gate } = await site().open({ execute: () => answer.promise, timeout: 10, undo: (_args, { id }) => id });
    const { actionId } = await gate.propose(pay());
    await gate.resolve(actionId, { by: "ops", executed: true, result: "It is on the statement" });
    answer.resolve({ id: "re_1" });
    await eventually(async () => (await gate.get(actionId)).result).toEqual({ id: "re_1" });
    expect((await gate.undo(actionId, { by: "ops" })).result).toBe("re_1");
  });
});
