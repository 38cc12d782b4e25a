import { deepStrictEqual } from "node:assert";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type } from "arktype";
import axios from "axios";
import * as v from "valibot";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/gate/index.js";
import { revivedResult } from "../../src/tools/results/json.js";
import { fields, gateWith } from "./support.js";

const ARGS = { to: "a", amount: 1 };

describe.each([
  ["zod", z.object({ id: z.number() })],
  ["valibot", v.object({ id: v.number() })],
  ["arktype", type({ id: "number" })],
  ["JSON Schema", fields({ id: { type: "number" } }, { required: ["id"] })],
])("an output schema in %s", (_name, output) => {
  test("passes a good result", async () => {
    const { call } = await gateWith({ output, execute: () => ({ id: 7 }) });
    expect(await call(ARGS)).toMatchObject({ status: "executed", result: { id: 7 } });
  });

  test.each([[{ id: "leaked" }], [undefined]])("withholds %j, and the write is not repeated", async (returned) => {
    const { gate, call, effects } = await gateWith({ tier: 2, output, execute: () => returned });
    const outcome = await call(ARGS);
    expect(outcome).toMatchObject({ status: "executed", code: "invalid_output" });
    expect(outcome.message).toContain("withheld");
    const again = await call(ARGS);
    expect(again.status).toBe("duplicate");
    expect(JSON.stringify([outcome, again, await gate.wait(outcome.actionId)])).not.toContain("leaked");
    expect((await gate.get(outcome.actionId)).result).toEqual(returned);
    expect(effects).toHaveLength(1);
  });
});

const cycle = {};
cycle.self = cycle;
const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);

test.each([
  ["a cycle", cycle],
  ["deep nesting", nested(501)],
])("withholds a result with %s", async (_what, returned) => {
  const outcome = await (await gateWith({ execute: () => returned })).call(ARGS);
  expect(outcome).toMatchObject({ status: "executed", code: "unstorable_result" });
  expect(outcome).not.toHaveProperty("result");
});

test.each([
  ["nothing", undefined, undefined],
  ["null", null, null],
  ["false", false, false],
  ["a date", { at: new Date(0) }, { at: "1970-01-01T00:00:00.000Z" }],
  ["text cut inside a character", "😀".slice(0, 1), "\ufffd"],
  ["a broken key", { "\ud800": 1 }, { "\ufffd": 1 }],
  ["BigInts", [1n, 2n ** 64n], [1, "18446744073709551616"]],
  ["Maps and a Set", [new Map([[1, 2]]), new Map([["a", new Set([3])]])], [[[1, 2]], { a: [3] }]],
  ["one object twice", [ARGS, ARGS], [ARGS, ARGS]],
  ["the deepest nesting allowed", nested(500), nested(500)],
])("stores %s", async (_what, returned, stored) => {
  const { gate, call } = await gateWith({ execute: () => returned });
  const { status, code, result, actionId } = await call(ARGS);
  expect({ status, code, result }).toEqual({ status: "executed", result: stored });
  expect((await gate.get(actionId)).result ?? null).toEqual(stored ?? null);
});

test("the caller gets a read's oversized result whole, and the ledger its start and digest", async () => {
  const whole = "x".repeat(1024 * 1024);
  const { gate, call } = await gateWith({ tier: 1, execute: () => whole });
  const { result, actionId } = await call(ARGS);
  expect(result).toBe(whole);
  expect((await gate.get(actionId)).result).toEqual({
    truncated: true,
    bytes: whole.length + 2,
    sha256: createHash("sha256").update(`"${whole}"`).digest("hex"),
    start: `"${whole}`.slice(0, 65_536),
  });
});

describe("a write's result", () => {
  const by = { by: "lead" };
  const order = { id: "tx_1", lines: [] };
  order.lines.push({ order });
  const output = z.object({ id: z.number() });

  test.each([
    ["holds a BigInt", { id: "tx_1", rows: 1n, insertId: undefined }],
    ["holds a Date, NaN and bytes", { id: "tx_1", at: new Date(5), n: Number.NaN, png: Buffer.from([137]) }],
    ["holds a Map and a Set", { id: "tx_1", old: new Map([[{ row: 1n }, new Set(["a"])]]) }],
    ["holds a cycle", order],
    ["has a key named __proto__", JSON.parse('{ "id": "tx_1", "__proto__": { "a": 1 } }')],
    ["breaks output", { id: "tx_1", rows: 1n }, output],
    ["has keys that output drops", { id: "tx_1", receipt: "r" }, z.object({ id: z.string() })],
    ["is 2 MB", { id: "tx_1", log: "x".repeat(2_000_000) }],
  ])("that %s is kept for people and for undo, until it is pruned", async (_what, returned, output = undefined) => {
    const given = [];
    const undo = (_args, result) => void given.push(result);
    const { gate, call } = await gateWith({ tier: 2, output, execute: () => returned, undo });
    const { actionId } = await call(ARGS);
    expect((await gate.get(actionId)).result.id).toBe("tx_1");
    expect((await gate.undo(actionId, by)).status).toBe("executed");
    deepStrictEqual(given, [returned]);
    expect((await gate.verify()).problems).toEqual([]);

    const store = servicesOf(gate).ledger;
    await gate.prune({ session: (await gate.get(actionId)).session, ...by });
    expect(JSON.stringify([await store.action(actionId), await store.events({ after: 0, limit: 99 })])).not.toContain(
      "tx_1",
    );
  });

  test("of 2 MB is collected whole after a hold", async () => {
    const whole = "x".repeat(2_000_000);
    const { gate, call } = await gateWith({ tier: 4, execute: () => whole });
    await gate.approve((await call(ARGS)).actionId, by);
    expect((await call(ARGS)).result === whole).toBe(true);
  });

  test("that is an HTTP client's whole response shows people its data, and nobody its credentials", async () => {
    const server = createServer((_request, response) => response.end('{"id":"tx_1"}')).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const options = { headers: { Authorization: "Bearer hunter2" }, proxy: false };
    const execute = () => axios.post(`http://127.0.0.1:${server.address().port}`, {}, options);
    const { gate, call } = await gateWith({ tier: 2, execute });
    const outcome = await call(ARGS);
    expect((await gate.get(outcome.actionId)).result.data).toEqual({ id: "tx_1" });
    expect(JSON.stringify([outcome, await gate.list(), await gate.events()])).not.toContain("hunter2");
  });
});

const picture = Uint8Array.from({ length: 3000 }, (_, index) => index * 7);

test.each([
  ["a Uint8Array", picture],
  ["part of a Buffer", { images: [Buffer.from(picture).subarray(5)] }],
  ["an ArrayBuffer", { data: picture.buffer }],
  ["what only looks like stored bytes", { $countersign: "Buffer", base64: "AA==", $$countersign: 1 }],
  ["a Buffer as format 1 stored it", { type: "Buffer", data: [1] }],
])("a held tool's result is stored compactly and revived: %s", async (_what, returned) => {
  const { gate, call } = await gateWith({ tier: 4, execute: () => returned });
  await gate.approve((await call(ARGS)).actionId, { by: "lead" });
  const { result } = await call(ARGS);
  expect(JSON.stringify(result).length).toBeLessThan(4100);
  deepStrictEqual(revivedResult(result), returned);
});

describe("sensitive arguments", () => {
  const SECRET = "4111-1111";
  const input = v.object({ cards: v.array(v.object({ number: v.pipe(v.string(), v.regex(/^[\d-]+$/)) })) });
  const tool = { input, tier: 4, sensitive: ["cards.number"], preview: (args) => `Charge ${args.cards[0].number}` };

  test("reach only the tool and the approver's view", async () => {
    const { gate, call, effects } = await gateWith({ ...tool, execute: (args) => `Charged ${args.cards[0].number}` });
    const args = { cards: [{ number: SECRET }] };
    const held = await call(args);
    expect((await gate.get(held.actionId, { reveal: true })).args).toEqual(args);
    const done = await gate.approve(held.actionId, { by: "lead" });
    expect(effects).toEqual([args]);
    expect((await gate.get(held.actionId)).result).toBe("Charged [masked]");
    expect(JSON.stringify([held, done.message, done.preview, await gate.list(), await gate.events()])).not.toContain(
      SECRET,
    );
  });

  test.each([
    ["a validator quotes them", { cards: [{ number: `${SECRET}x` }] }],
    ["a validator quotes them at length", { cards: [{ number: `${SECRET}x`.repeat(100) }] }],
    ["the text is cut off", `{"cards":[{"number":"${SECRET}"`],
    ["they are inside text that cannot be decoded", { cards: `[{"number":"${SECRET}"` }],
  ])("stay hidden when %s", async (_what, args) => {
    const { gate, call } = await gateWith(tool);
    const outcome = await call(args);
    expect(outcome.status).toBe("invalid");
    expect(JSON.stringify([outcome, await gate.list(), await gate.events()])).not.toContain(SECRET);
  });
});
